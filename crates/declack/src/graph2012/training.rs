//! The training set: frames of the taught hits, sorted into types, each with a local model.

use faer::{Col, Mat, MatRef, Side};
use fastrand::Rng;

use super::features::LogSpectrum;
use super::kmeans::{columns, kmeans};
use crate::graph::coarse::Coarse;

/// The paper's examples have three kinds of hit. Attack and decay make two types of each.
const KINDS: usize = 3;
/// Hits come at many levels, so the taught ones are set from the peak to this far below it.
const LEVEL_SPREAD_DB: f32 = 18.0;
/// A decay ends 25 dB below its hit's peak.
const DECAY_DEPTH: f32 = 0.003;
/// The most training frames. Half as many would do for one object; these leave room for several.
const MOST_FRAMES: usize = 256;
/// If there are too many frames, each is sampled with a weight of its energy to this power.
const ENERGY_EXPONENT: f32 = 0.3;
/// L, the dimension of a local model.
pub const DIRECTIONS: usize = 3;
pub const TYPES: usize = 2 * KINDS;

pub struct TrainingSet {
    /// A frame's features in each column.
    pub frames: Mat<f32>,
    pub types: Vec<usize>,
    /// For each type, the principal directions of (13) as columns; zeros where it has too few frames.
    pub directions: [Mat<f32>; TYPES],
}

impl TrainingSet {
    pub fn new(hits: &[Vec<Coarse>], features: LogSpectrum, rng: &mut Rng) -> Self {
        let energy = |frame: &Coarse| features.total(frame);
        let peaks: Vec<usize> = (hits.iter())
            .map(|hit| (0..hit.len()).max_by(|&a, &b| energy(&hit[a]).total_cmp(&energy(&hit[b]))))
            .map(Option::unwrap_or_default)
            .collect();
        // Hits are grouped by the shape of their attack's spectrum, whatever its level.
        let attacks = hits.iter().zip(&peaks).map(|(hit, &peak)| &hit[peak]);
        let shapes = attacks.map(|frame| (frame, energy(frame).max(f32::MIN_POSITIVE)));
        let (_, kinds) = kmeans(features.matrix(shapes).as_ref(), KINDS, rng);

        let mut frames = Vec::new();
        for ((hit, &peak), kind) in hits.iter().zip(&peaks).zip(kinds) {
            let loudest = energy(&hit[peak]).max(f32::MIN_POSITIVE);
            let level = loudest * 10f32.powf(rng.f32() * LEVEL_SPREAD_DB / 10.0);
            for (index, frame) in hit.iter().enumerate() {
                if energy(frame) >= DECAY_DEPTH * energy(&hit[peak]) {
                    // The least of these keys are a weighted sample without replacement.
                    let key = -rng.f32().ln() / (energy(frame) / level).powf(ENERGY_EXPONENT);
                    frames.push((
                        key,
                        (frame, level),
                        2 * kind + usize::from(index > peak + 1),
                    ));
                }
            }
        }
        frames.sort_by(|a, b| a.0.total_cmp(&b.0));
        frames.truncate(MOST_FRAMES);

        let types: Vec<usize> = frames.iter().map(|&(_, _, kind)| kind).collect();
        let frames = features.matrix(frames.iter().map(|&(_, frame, _)| frame));
        let directions = std::array::from_fn(|which| {
            let members: Vec<usize> = (0..types.len()).filter(|&m| types[m] == which).collect();
            principal_directions(columns(frames.as_ref(), &members).as_ref())
        });
        Self {
            frames,
            types,
            directions,
        }
    }
}

fn principal_directions(points: MatRef<f32>) -> Mat<f32> {
    let mean = mean_column(points);
    let centred = Mat::from_fn(points.nrows(), points.ncols(), |r, c| {
        points[(r, c)] - mean[r]
    });
    left_singular_vectors(centred.as_ref(), DIRECTIONS).0
}

pub fn mean_column(matrix: MatRef<f32>) -> Col<f32> {
    Col::from_fn(matrix.nrows(), |row| {
        matrix.row(row).sum() / matrix.ncols().max(1) as f32
    })
}

/// The leading `count` left singular vectors and their squared singular values, from the matrix
/// times its transpose. Beyond the matrix's rank both are zero.
pub fn left_singular_vectors(matrix: MatRef<f32>, count: usize) -> (Mat<f32>, Vec<f32>) {
    /// An eigenvalue below this share of the largest is rounding error.
    const RESOLUTION: f32 = 1e-5;
    let size = matrix.nrows();
    let (mut vectors, mut values) = (Mat::zeros(size, count), vec![0.0; count]);
    if let Ok(eigen) = (matrix * matrix.transpose()).self_adjoint_eigen(Side::Lower) {
        for (rank, index) in (0..size).rev().take(count).enumerate() {
            if eigen.S()[index] > RESOLUTION * eigen.S()[size - 1] {
                values[rank] = eigen.S()[index];
                vectors.col_mut(rank).copy_from(eigen.U().col(index));
            }
        }
    }
    (vectors, values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_model_recovers_a_planted_plane() {
        let mut rng = Rng::with_seed(1);
        let mut random = |rows, columns| Mat::from_fn(rows, columns, |_, _| rng.f32() - 0.5);
        let plane = random(20, 2);
        let points = &plane * random(2, 50) + random(20, 1) * Mat::<f32>::ones(1, 50);
        let directions = principal_directions(points.as_ref());
        let outside = &plane - &directions * (directions.transpose() * &plane);
        assert!(outside.norm_l2() < 1e-3 * plane.norm_l2());
        assert_eq!(directions.col(2).norm_l2(), 0.0);
    }

    #[test]
    fn kinds_of_hit_and_their_attacks_and_decays_are_told_apart() {
        // A dull hit has nothing in its upper bands, and here a decay has nothing in the first.
        let hit = |top: usize| -> Vec<Coarse> {
            let sounds = |frame: i32, band: usize| band < top && (frame < 2 || band > 0);
            let power = |frame, band| f32::from(sounds(frame, band)) * 0.7f32.powi(frame);
            (0..5)
                .map(|frame| std::array::from_fn(|band| power(frame, band)))
                .collect()
        };
        let hits = [10, 32, 10, 32].map(hit);
        let set = TrainingSet::new(&hits, LogSpectrum::at_rate(16_000), &mut Rng::with_seed(1));
        let class = |m: usize| [0, 20].map(|band| set.frames[(band, m)] > -13.0);
        assert_eq!(set.types.len(), 20);
        for (a, b) in (0..20).flat_map(|a| (0..20).map(move |b| (a, b))) {
            assert_eq!(set.types[a] == set.types[b], class(a) == class(b));
        }
    }
}
