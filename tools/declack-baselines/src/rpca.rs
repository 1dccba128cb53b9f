//! Robust principal component analysis, by the inexact multiplier method (Lin, Chen and Ma 2010).

use anyhow::Result;
use declack::internals::proximal::{SingularValues, shrink};
use faer::{Mat, Scale, unzip, zip};

use crate::spectrogram::{framing, magnitudes, resynthesise};

/// λ, as a multiple of the usual 1/√max(bins, frames). Tuned, like the floor.
const SPARSITY: f32 = 1.0;
const LEAST_GAIN: f32 = 0.1;
/// The penalty's start, over the matrix's norm, and its growth in each iteration, as published.
const FIRST_PENALTY: f32 = 1.25;
const PENALTY_GROWTH: f32 = 1.5;
const MOST_ITERATIONS: usize = 40;
/// The relative error in Y = L + S at which to stop.
const TOLERANCE: f32 = 1e-3;

/// Splits the spectrogram into a low-rank part and a sparse one, and keeps the sparse one.
pub fn rpca(samples: &[f32], rate: u32) -> Result<Vec<f32>> {
    let framing = framing(rate)?;
    let noisy = magnitudes(samples, &framing);
    resynthesise(
        samples,
        &framing,
        [&sparse_part(&noisy, SPARSITY), &noisy],
        LEAST_GAIN,
    )
}

/// The S of min ‖L‖∗ + λ‖S‖₁ subject to Y = L + S.
fn sparse_part(noisy: &Mat<f32>, sparsity: f32) -> Mat<f32> {
    let (bins, frames) = noisy.shape();
    let weight = sparsity / (bins.max(frames) as f32).sqrt();
    let mut singular_values = SingularValues::new(bins, frames);
    let norm = singular_values.largest(noisy.as_ref());
    let mut multiplier = Scale(1.0 / norm.max(noisy.norm_max() / weight)) * noisy;
    let mut penalty = FIRST_PENALTY / norm;
    let (mut low_rank, mut sparse) = (Mat::zeros(bins, frames), Mat::zeros(bins, frames));
    for _ in 0..MOST_ITERATIONS {
        let target = noisy + Scale(1.0 / penalty) * &multiplier;
        sparse = zip!(&target, &low_rank).map(|unzip!(y, l)| shrink(y - l, weight / penalty));
        singular_values.shrink(
            (target - &sparse).as_ref(),
            1.0 / penalty,
            low_rank.as_mut(),
        );
        let error = noisy - &low_rank - &sparse;
        if error.norm_l2() < TOLERANCE * noisy.norm_l2() {
            break;
        }
        multiplier += Scale(penalty) * error;
        penalty *= PENALTY_GROWTH;
    }
    sparse
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_a_planted_sparse_part() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = |rows, columns| Mat::from_fn(rows, columns, |_, _| rng.f32());
        let low_rank = random(60, 2) * random(2, 80);
        let sparse = zip!(&random(60, 80)).map(|unzip!(x)| if *x < 0.05 { 100.0 * x } else { 0.0 });
        let error = sparse_part(&(low_rank + &sparse), 1.0) - &sparse;
        assert!(error.norm_l2() < 0.01 * sparse.norm_l2());
    }
}
