//! A speech dictionary from sparse non-negative matrix factorisation.

use anyhow::{Context, Result, ensure};
use faer::{Mat, Scale, unzip, zip};

use crate::spectrogram::{framing, magnitudes};

/// As in Sun and Qin's comparison.
const BASES_PER_RECORDING: usize = 5;
const ITERATIONS: usize = 60;
/// The ℓ₁ weight on the activations.
const SPARSITY: f32 = 0.1;
/// Keeps silent bins and frames from dividing by zero.
const TINY: f32 = 1e-9;
const WORD: usize = 4;

/// Spectra of unit norm, from which speech is built.
#[derive(Default)]
pub struct Dictionary {
    rate: u32,
    /// One spectrum after another.
    values: Vec<f32>,
}

impl Dictionary {
    /// Adds the bases of one clean recording. All recordings must have the same rate.
    pub fn learn(&mut self, samples: &[f32], rate: u32) -> Result<()> {
        if self.values.is_empty() {
            self.rate = rate;
        }
        self.check_rate(rate)?;
        let bases = factorise(&magnitudes(samples, &framing(rate)?));
        self.values
            .extend(bases.col_iter().flat_map(|basis| basis.iter()));
        Ok(())
    }

    /// The rate and then the values, each in four little-endian bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let values = self.values.iter().flat_map(|value| value.to_le_bytes());
        self.rate.to_le_bytes().into_iter().chain(values).collect()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        const INVALID: &str = "not a dictionary from nmf-learn";
        let (rate, values) = bytes.split_first_chunk::<WORD>().context(INVALID)?;
        let rate = u32::from_le_bytes(*rate);
        let basis_bytes = framing(rate).ok().context(INVALID)?.bins() * WORD;
        ensure!(
            !values.is_empty() && values.len() % basis_bytes == 0,
            INVALID
        );
        let words = values.as_chunks::<WORD>().0.iter();
        let values: Vec<f32> = words.map(|word| f32::from_le_bytes(*word)).collect();
        ensure!(
            values.iter().all(|value| (0.0..2.0).contains(value)),
            INVALID
        );
        Ok(Self { rate, values })
    }

    /// A basis in each column, for audio at this rate.
    pub(crate) fn bases(&self, rate: u32) -> Result<Mat<f32>> {
        self.check_rate(rate)?;
        let bins = framing(rate)?.bins();
        let entry = |bin, basis| self.values[basis * bins + bin];
        Ok(Mat::from_fn(bins, self.values.len() / bins, entry))
    }

    fn check_rate(&self, rate: u32) -> Result<()> {
        ensure!(
            rate == self.rate,
            "its rate is {rate} Hz, but the dictionary's is {} Hz",
            self.rate
        );
        Ok(())
    }
}

/// The W of V ≈ WH, by multiplicative updates on the generalised Kullback–Leibler divergence.
fn factorise(magnitudes: &Mat<f32>) -> Mat<f32> {
    let (bins, frames) = magnitudes.shape();
    let target = Scale((bins * frames) as f32 / magnitudes.sum()) * magnitudes;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut random = |rows, columns| Mat::from_fn(rows, columns, |_, _| 0.1 + rng.f32());
    let mut bases = random(bins, BASES_PER_RECORDING);
    let mut activations = random(BASES_PER_RECORDING, frames);
    let ratio = |model: Mat<f32>| zip!(&target, &model).map(|unzip!(v, wh)| v / (wh + TINY));
    for _ in 0..ITERATIONS {
        let pull = bases.transpose() * ratio(&bases * &activations);
        for k in 0..BASES_PER_RECORDING {
            let push = bases.col(k).sum() + SPARSITY;
            zip!(activations.row_mut(k), pull.row(k))
                .for_each(|unzip!(h, pull)| *h = (*h * pull / push).max(TINY));
        }
        let pull = ratio(&bases * &activations) * activations.transpose();
        for k in 0..BASES_PER_RECORDING {
            let push = activations.row(k).sum();
            zip!(bases.col_mut(k), pull.col(k))
                .for_each(|unzip!(w, pull)| *w = (*w * pull / push).max(TINY));
            let norm = bases.col(k).norm_l2();
            zip!(bases.col_mut(k)).for_each(|unzip!(w)| *w /= norm);
            zip!(activations.row_mut(k)).for_each(|unzip!(h)| *h *= norm);
        }
    }
    bases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_planted_bases() {
        let spectrum = |bin: usize, basis: usize| f32::from(bin % 7 == basis);
        let planted = Mat::from_fn(70, 2, spectrum);
        let bases = factorise(&Mat::from_fn(70, 100, |bin, frame| {
            spectrum(bin, frame % 2)
        }));
        for likeness in (planted.transpose() * bases).row_iter() {
            assert!(likeness.norm_max() > 0.99 * 10f32.sqrt());
        }
    }
}
