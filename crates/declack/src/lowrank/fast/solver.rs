//! Problem (7) for one band of one block, solved on its Gram matrices.
//!
//! With Z the block, D the dictionary and σ the RMS norm of the frames of Z − D, it minimises
//! ν‖S‖∗ + β‖S‖₁ + γ‖L‖∗/σ + ‖E‖²/2σ² subject to Z = DS + L + E. The best L is (Z − DS)W for a
//! square W, so after three products over the bins nothing depends on their number.

use super::FRAMES;
use super::matrix::{Square, gram};
use crate::lowrank::proximal::shrink;

/// The starting point's ridge; half of it is the ADMM penalty ρ on each of S = A and S = J.
const RIDGE: f32 = 0.17;
/// β/ρ: activations under this are dropped.
const SPARSITY_THRESHOLD: f32 = 0.01;
/// ν/ρ: taken off the activations' singular values.
const RANK_THRESHOLD: f32 = 0.1;
/// γ: just over the singular values of the noise's own fluctuation, so L keeps its shape alone.
const NOISE_THRESHOLD: f32 = 0.7;
/// The least σ² as a share of the frames' power, which keeps the inverse within single precision.
const LEAST_VARIANCE: f32 = 1e-3;
/// From the ridge solution, more iterations than this change no score.
pub const ITERATIONS: usize = 2;

/// A band's Gram matrices, over σ², and its activations.
#[derive(Clone, Copy)]
pub struct Solution {
    dictionary_gram: Square,
    cross_gram: Square,
    noisy_gram: Square,
    /// S.
    pub activations: Square,
}

impl Solution {
    pub const EMPTY: Self = Self {
        dictionary_gram: Square::ZERO,
        cross_gram: Square::ZERO,
        noisy_gram: Square::ZERO,
        activations: Square::ZERO,
    };

    /// Runs ADMM from the ridge solution. `noisy` must not be all zero.
    pub fn new(noisy: &[f32], dictionary: &[f32], iterations: usize) -> Self {
        let own = gram(dictionary, dictionary);
        let (cross, whole) = (gram(dictionary, noisy), gram(noisy, noisy));
        let masked_out = whole.trace() - 2.0 * cross.trace() + own.trace();
        let unit = FRAMES as f32 / masked_out.max(LEAST_VARIANCE * whole.trace());
        let inverse = (own * unit + Square::IDENTITY * RIDGE).inverse();
        let mut solution = Self {
            dictionary_gram: own * unit,
            cross_gram: cross * unit,
            noisy_gram: whole * unit,
            activations: inverse * (cross * unit),
        };
        let (mut sparse_dual, mut rank_dual) = (Square::ZERO, Square::ZERO);
        for _ in 0..iterations {
            let to_sparse = solution.activations + sparse_dual;
            let sparse = to_sparse.map(|value| shrink(value, SPARSITY_THRESHOLD));
            let to_rank = solution.activations + rank_dual;
            let low_rank = to_rank * gram(&to_rank, &to_rank).shrinker(RANK_THRESHOLD);
            (sparse_dual, rank_dual) = (to_sparse - sparse, to_rank - low_rank);
            let pull = (sparse - sparse_dual + low_rank - rank_dual) * (RIDGE / 2.0);
            let noise = solution.unexplained() * solution.noise_weights();
            solution.activations = inverse * (solution.cross_gram - noise + pull);
        }
        solution
    }

    /// Dᵀ(Z − DS).
    fn unexplained(&self) -> Square {
        self.cross_gram - self.dictionary_gram * self.activations
    }

    /// W.
    pub fn noise_weights(&self) -> Square {
        let residual_gram = self.noisy_gram
            - gram(&self.cross_gram, &self.activations)
            - gram(&self.activations, &self.unexplained());
        ((residual_gram + residual_gram.transposed()) * 0.5).shrinker(NOISE_THRESHOLD)
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;
    use fastrand::Rng;

    use super::*;
    use crate::lowrank::fast::matrix::tests::{from_rows, to_rows};
    use crate::lowrank::planted::{Planted, random, relative_error, shrunk_by_svd};

    fn problem() -> (Planted, Mat<f32>) {
        let mut rng = Rng::with_seed(11);
        let planted = Planted::new(128, FRAMES, &mut rng);
        let fluctuation = faer::Scale(0.05) * random(128, FRAMES, &mut rng);
        let noisy = &planted.speech + &planted.noise + fluctuation;
        (planted, noisy)
    }

    fn solve(planted: &Planted, noisy: &Mat<f32>, iterations: usize) -> Solution {
        Solution::new(&to_rows(noisy), &to_rows(&planted.dictionary), iterations)
    }

    #[test]
    fn recovers_planted_speech_and_a_noise_of_rank_one() {
        let (planted, noisy) = problem();
        let solution = solve(&planted, &noisy, ITERATIONS);
        let speech = &planted.dictionary * from_rows(&solution.activations);
        assert!(relative_error(&speech, &planted.speech) < 0.06);

        // The nuclear norm shrinks the noise, so its shape is what can be recovered.
        let noise = (&noisy - speech) * from_rows(&solution.noise_weights());
        let level = faer::Scale(planted.noise.norm_l2() / noise.norm_l2());
        assert!(relative_error(&(level * noise), &planted.noise) < 0.3);
    }

    #[test]
    fn converges_to_the_minimum_of_its_objective() {
        let (planted, noisy) = problem();
        let unit = faer::Scale((FRAMES as f32).sqrt() / (&noisy - &planted.dictionary).norm_l2());
        let nuclear = |x: &Mat<f32>| x.thin_svd().unwrap().S().column_vector().sum();
        let cost = |activations: &Mat<f32>| {
            let residual = unit * (&noisy - &planted.dictionary * activations);
            let noise = shrunk_by_svd(&residual, NOISE_THRESHOLD);
            let penalties =
                RANK_THRESHOLD * nuclear(activations) + SPARSITY_THRESHOLD * activations.norm_l1();
            RIDGE / 2.0 * penalties
                + NOISE_THRESHOLD * nuclear(&noise)
                + 0.5 * (residual - noise).squared_norm_l2()
        };
        let [ridge, shipped, converged] = [0, ITERATIONS, 200]
            .map(|count| from_rows(&solve(&planted, &noisy, count).activations));
        assert!(cost(&shipped) < cost(&ridge) && cost(&converged) <= cost(&shipped));
        let mut rng = Rng::with_seed(12);
        for _ in 0..100 {
            let moved = &converged + faer::Scale(0.003) * random(FRAMES, FRAMES, &mut rng);
            assert!(cost(&moved) > cost(&converged));
        }
    }
}
