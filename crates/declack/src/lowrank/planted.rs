//! Seeded matrices with a known structure, for the solvers' tests.

use faer::Mat;
use fastrand::Rng;

pub fn random(rows: usize, columns: usize, rng: &mut Rng) -> Mat<f32> {
    Mat::from_fn(rows, columns, |_, _| 2.0 * rng.f32() - 1.0)
}

pub fn relative_error(found: &Mat<f32>, truth: &Mat<f32>) -> f32 {
    (found - truth).norm_l2() / truth.norm_l2()
}

/// Singular value thresholding by its definition.
pub fn shrunk_by_svd(matrix: &Mat<f32>, threshold: f32) -> Mat<f32> {
    let svd = matrix.thin_svd().unwrap();
    let scaled = Mat::from_fn(matrix.nrows(), svd.U().ncols(), |row, k| {
        svd.U()[(row, k)] * (svd.S()[k] - threshold).max(0.0)
    });
    scaled * svd.V().transpose()
}

/// A block that obeys the model: `speech` lies in the span of `dictionary`, `noise` has rank one.
pub struct Planted {
    pub dictionary: Mat<f32>,
    pub speech: Mat<f32>,
    pub noise: Mat<f32>,
}

impl Planted {
    /// Two vowels, one after the other, over a noise whose level wavers. The dictionary has the
    /// vowels at the wrong level, so that it is not itself the answer.
    pub fn new(bins: usize, frames: usize, rng: &mut Rng) -> Self {
        let mut levels = |count| -> Vec<f32> { (0..count).map(|_| 0.5 + rng.f32()).collect() };
        let (vowel, colour) = (levels(bins), levels(bins));
        let (loudness, waver, mistake) = (levels(frames), levels(frames), levels(frames));
        let speech = Mat::from_fn(bins, frames, |bin, frame| {
            let harmonic = bin % 16 == if frame < frames / 2 { 3 } else { 9 };
            f32::from(harmonic) * 8.0 * vowel[bin] * loudness[frame]
        });
        Self {
            dictionary: Mat::from_fn(bins, frames, |bin, frame| {
                speech[(bin, frame)] * 0.6 * mistake[frame]
            }),
            noise: Mat::from_fn(bins, frames, |bin, frame| 0.3 * colour[bin] * waver[frame]),
            speech,
        }
    }
}
