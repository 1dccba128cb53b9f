//! Sparse, low-rank and dictionary decomposition (after Chen and Ellis 2013).

use anyhow::Result;
use declack::internals::proximal::SingularValues;
use faer::linalg::solvers::Solve;
use faer::{Mat, Scale, Side, unzip, zip};

use crate::Dictionary;
use crate::spectrogram::{framing, magnitudes, resynthesise};

/// λ and g, over √frames. Tuned, like the floor.
const SPARSITY: f32 = 2.8;
const RESIDUAL_WEIGHT: f32 = 25.0;
const LEAST_GAIN: f32 = 0.05;
/// The ADMM penalty ρ, over √frames.
const PENALTY: f32 = 2.0;
const ITERATIONS: usize = 40;

/// Keeps the WH of min ‖L‖∗ + λ‖H‖₁ + g‖E‖²/2 subject to Y = WH + L + E and H ≥ 0.
pub fn nmf_rpca(samples: &[f32], rate: u32, dictionary: &Dictionary) -> Result<Vec<f32>> {
    let (framing, bases) = (framing(rate)?, dictionary.bases(rate)?);
    let noisy = magnitudes(samples, &framing);
    let (bins, frames) = noisy.shape();
    let regularised = &bases * bases.transpose() + Mat::<f32>::identity(bins, bins);
    let projection = regularised.llt(Side::Lower)?.solve(&bases);
    let mut singular_values = SingularValues::new(bins, frames);
    let zeros = |rows| Mat::<f32>::zeros(rows, frames);
    let [mut speech, mut low_rank, mut residual, mut fit_dual] = [bins; 4].map(zeros);
    let [mut activations, mut sparse, mut split_dual] = [bases.ncols(); 3].map(zeros);
    for _ in 0..ITERATIONS {
        let rest = &noisy - &speech + &fit_dual;
        let threshold = (frames as f32).sqrt() / PENALTY;
        singular_values.shrink((&rest - &residual).as_ref(), threshold, low_rank.as_mut());
        residual = Scale(PENALTY / (PENALTY + RESIDUAL_WEIGHT)) * (rest - &low_rank);
        sparse = zip!(&activations, &split_dual)
            .map(|unzip!(h, dual)| (h + dual - SPARSITY / PENALTY).max(0.0));
        let (start, target) = (
            &sparse - &split_dual,
            &noisy - &low_rank - &residual + &fit_dual,
        );
        activations = projection.transpose() * (&target - &bases * &start) + &start;
        speech = &bases * &activations;
        (fit_dual, split_dual) = (target - &speech, &activations - start);
    }
    resynthesise(samples, &framing, [&(bases * sparse), &noisy], LEAST_GAIN)
}
