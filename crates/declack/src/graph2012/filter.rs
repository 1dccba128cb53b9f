//! The graph-based filter: the training stage of Algorithm 1, and steps 2 to 4 of its enhancement.

use faer::{Mat, MatRef};
use fastrand::Rng;

use super::Repair;
use super::features::LogSpectrum;
use super::kernel::{Kernel, KernelScratch, Widths, quantile};
use super::kmeans::{columns, kmeans};
use super::linear::Linear;
use super::onsets::Onsets;
use super::training::{TrainingSet, left_singular_vectors};
use crate::graph::coarse::{COARSE, Coarse};
use crate::graph::synthesis::Measured;
use crate::simd::Buffer;

/// ℓ, as published.
const EIGENVECTORS: usize = 20;
/// Twice as many gain 0.1 dB, and take half as long again to fit.
const SPEECH_NODES: usize = 256;
/// Shares of a frame's power above which it holds a transient, and below which it holds none.
const TRANSIENT_SHARE: f32 = 0.25;
const FREE_SHARE: f32 = 1e-3;
/// The hard threshold stops this share of the frames that hold no transient.
const THRESHOLD_QUANTILE: f32 = 0.97;

/// From a frame's power to its transient power.
pub struct EigenFilter {
    pub features: LogSpectrum,
    kernel: Kernel,
    extension: Linear,
    expansion: Linear,
    threshold: f32,
    heeds_onsets: bool,
}

/// Room for [`EigenFilter::estimate`].
#[derive(Clone)]
pub struct Scratch {
    kernel: KernelScratch,
    eigenvectors: Buffer,
    estimate: Buffer,
}

impl EigenFilter {
    /// `measurement` is the paper's initial measurement, with these hits in it.
    pub fn fit(
        hits: &[Vec<Coarse>],
        measurement: &[Measured],
        features: LogSpectrum,
        repair: Repair,
    ) -> Self {
        let (rng, all) = (&mut Rng::with_seed(0), 0..measurement.len());
        let mut peak = 0.0;
        let peaks: Vec<f32> = (measurement.iter())
            .map(|frame| {
                peak = features.next_peak(peak, &frame.total, &[0.0; COARSE]);
                peak
            })
            .collect();
        let frames = features.matrix(all.clone().map(|l| (&measurement[l].total, peaks[l])));
        let share = |l: usize| {
            features.total(&measurement[l].transient) / features.total(&measurement[l].total)
        };
        let hit: Vec<usize> = all
            .clone()
            .filter(|&l| share(l) > TRANSIENT_SHARE)
            .collect();
        let free: Vec<usize> = all.clone().filter(|&l| share(l) < FREE_SHARE).collect();

        let set = TrainingSet::new(hits, features, rng);
        let alone = features.matrix(hit.iter().map(|&l| (&measurement[l].transient, peaks[l])));
        let noisy = columns(frames.as_ref(), &hit);
        let widths = Widths::fit(
            &set,
            noisy.as_ref(),
            alone.as_ref(),
            repair >= Repair::KernelScale,
        );
        let speech = if repair >= Repair::SpeechNodes {
            kmeans(columns(frames.as_ref(), &free).as_ref(), SPEECH_NODES, rng).0
        } else {
            Mat::zeros(COARSE, 0)
        };
        let kernel = Kernel::new(&set, speech.as_ref(), &widths);

        // Aᵀ, without the speech nodes.
        let (taught, mut scratch) = (set.types.len(), kernel.scratch());
        let mut transitions = Mat::zeros(taught, all.len());
        for l in all.clone() {
            let row = kernel.transitions(frames.col_as_slice(l), &mut scratch);
            transitions
                .col_as_slice_mut(l)
                .copy_from_slice(&row[..taught]);
        }
        let (extension, eigenvalues) = extension(transitions.transpose());
        let eigenvectors = &extension * &transitions;

        let spectra = Mat::from_fn(COARSE, all.len(), |band, l| {
            let Measured {
                total, transient, ..
            } = &measurement[l];
            (if repair >= Repair::TransientTarget {
                transient
            } else {
                total
            })[band]
                / peaks[l]
        });
        let mut expansion = spectra * eigenvectors.transpose();
        if repair < Repair::Projection {
            expansion = expansion * faer::ColRef::from_slice(&eigenvalues).as_diagonal();
        }

        let leftovers = &expansion * columns(eigenvectors.as_ref(), &free);
        let sizes = (0..free.len()).map(|l| features.total(&positive(leftovers.col_as_slice(l))));
        Self {
            features,
            kernel,
            extension: Linear::new(extension.as_ref()),
            expansion: Linear::new(expansion.as_ref()),
            threshold: quantile(sizes.collect(), THRESHOLD_QUANTILE),
            heeds_onsets: repair >= Repair::Onsets,
        }
    }

    pub fn scratch(&self) -> Scratch {
        Scratch {
            kernel: self.kernel.scratch(),
            eigenvectors: self.extension.output(),
            estimate: self.expansion.output(),
        }
    }

    /// A frame's transient power (16, 18), if it passes the hard threshold.
    pub fn estimate(
        &self,
        power: &Coarse,
        peak: f32,
        threshold_scale: f32,
        onsets: &mut Onsets,
        scratch: &mut Scratch,
    ) -> Option<Coarse> {
        let transitions = self
            .kernel
            .transitions(&self.features.of(power, peak), &mut scratch.kernel);
        self.extension.apply(transitions, &mut scratch.eigenvectors);
        self.expansion
            .apply(&scratch.eigenvectors, &mut scratch.estimate);
        let mut estimate = positive(&scratch.estimate);
        if self.heeds_onsets {
            for (share, ceiling) in estimate.iter_mut().zip(onsets.step(power)) {
                *share = share.min(ceiling / peak);
            }
        }
        (self.features.total(&estimate) > self.threshold * threshold_scale)
            .then(|| estimate.map(|share| share * peak))
    }
}

/// A projection of powers can be negative.
fn positive(estimate: &[f32]) -> Coarse {
    std::array::from_fn(|band| estimate[band].max(0.0))
}

/// The SVD of the transition matrix A, as the map (16) from a row of it to that frame's entries in
/// the leading eigenvectors of AAᵀ, and their eigenvalues.
fn extension(transitions: MatRef<f32>) -> (Mat<f32>, Vec<f32>) {
    let (vectors, eigenvalues) = left_singular_vectors(transitions.transpose(), EIGENVECTORS);
    let map = Mat::from_fn(EIGENVECTORS, vectors.nrows(), |j, node| {
        vectors[(node, j)] / eigenvalues[j].max(f32::MIN_POSITIVE).sqrt()
    });
    (map, eigenvalues)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Proposition 2.
    #[test]
    fn extended_eigenvectors_equal_those_of_the_batch_kernel() {
        let (frames, nodes, mut rng) = (90, 30, Rng::with_seed(1));
        let weights = Mat::from_fn(frames, nodes, |_, m| {
            rng.f32().powi(6) * 0.9f32.powi(m as i32)
        });
        let transitions =
            Mat::from_fn(frames, nodes, |l, m| weights[(l, m)] / weights.row(l).sum());
        let batch = (&transitions * transitions.transpose())
            .self_adjoint_eigen(faer::Side::Lower)
            .unwrap();

        let (map, eigenvalues) = extension(transitions.as_ref());
        let map = Linear::new(map.as_ref());
        let (mut extended, mut entries) = (Mat::zeros(frames, EIGENVECTORS), map.output());
        for (l, row) in transitions.row_iter().enumerate() {
            map.apply(&row.iter().copied().collect::<Vec<_>>(), &mut entries);
            extended
                .row_mut(l)
                .copy_from(faer::RowRef::from_slice(&entries[..EIGENVECTORS]));
        }
        for (j, eigenvalue) in eigenvalues.into_iter().enumerate() {
            let (expected, found) = (batch.U().col(frames - 1 - j), extended.col(j));
            assert!((eigenvalue / batch.S()[frames - 1 - j] - 1.0).abs() < 1e-3);
            // An eigenvector's sign is arbitrary.
            assert!(
                (found - expected)
                    .norm_l2()
                    .min((found + expected).norm_l2())
                    < 2e-3
            );
        }
    }
}
