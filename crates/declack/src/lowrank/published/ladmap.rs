//! Algorithm 2: the linearised alternating direction method with adaptive penalty.

use faer::{Mat, unzip, zip};

use super::proximal::{SingularValues, multiply, shrink, shrink_columns};

/// The dictionary's largest singular value after scaling. Much above it the linearised step
/// crawls; much below, the constraint S = A outweighs the data.
const DICTIONARY_NORM: f32 = 2.0;
/// μ, by which the penalty ρ grows in each iteration from 1.
const PENALTY_GROWTH: f32 = 1.1;
const MOST_ITERATIONS: usize = 60;
/// ε: the relative errors in Y = Y₁S + L + E and in S = A at which to stop.
const FIT_TOLERANCE: f32 = 1e-4;
const SPLIT_TOLERANCE: f32 = 1e-3;

/// The weights in (7), for a block whose frames have a mean squared norm of 1.
#[derive(Clone, Copy)]
pub struct Weights {
    /// β, on the activations' ℓ₁ norm.
    pub sparsity: f32,
    /// γₗ, on the noise's nuclear norm.
    pub low_rank: f32,
    /// γₑ, on the outliers' ℓ₂,₁ norm.
    pub outliers: f32,
}

/// Problem (7) for blocks of one size: fill the two inputs, solve, read the three terms.
#[derive(Clone)]
pub struct Ladmap {
    /// Y, with a column for each frame.
    pub noisy: Mat<f32>,
    /// Y₁.
    pub dictionary: Mat<f32>,
    /// Y₁S.
    pub speech: Mat<f32>,
    /// L.
    pub low_rank: Mat<f32>,
    /// E.
    pub outliers: Mat<f32>,
    /// S.
    activations: Mat<f32>,
    /// A.
    sparse: Mat<f32>,
    /// Y + Δ₁/ρ, which is the only form in which the steps use either.
    target: Mat<f32>,
    /// Δ₂/ρ.
    split_multiplier: Mat<f32>,
    residual: Mat<f32>,
    step: Mat<f32>,
    singular_values: SingularValues,
}

impl Ladmap {
    /// There must be no fewer bins than frames.
    pub fn new(bins: usize, frames: usize) -> Self {
        let (tall, square) = (|| Mat::zeros(bins, frames), || Mat::zeros(frames, frames));
        Self {
            noisy: tall(),
            dictionary: tall(),
            speech: tall(),
            low_rank: tall(),
            outliers: tall(),
            activations: square(),
            sparse: square(),
            target: tall(),
            split_multiplier: square(),
            residual: tall(),
            step: square(),
            singular_values: SingularValues::new(bins, frames),
        }
    }

    /// Decomposes `noisy`. The inputs and the terms are left multiplied by one common factor.
    pub fn solve(&mut self, weights: Weights) {
        for unknown in [
            &mut self.speech,
            &mut self.low_rank,
            &mut self.outliers,
            &mut self.activations,
            &mut self.sparse,
            &mut self.split_multiplier,
        ] {
            unknown.fill(0.0);
        }
        let level = self.noisy.norm_l2() / (self.noisy.ncols() as f32).sqrt();
        if level == 0.0 {
            return;
        }
        self.scale_inputs(1.0 / level);
        let norm = self.singular_values.largest(self.dictionary.as_ref());
        let scale = DICTIONARY_NORM / norm.max(1e-3);
        self.scale_inputs(scale);
        self.target.copy_from(&self.noisy);

        // η: the paper leaves out the 1, which the constraint S = A adds.
        let curvature = (norm * scale).powi(2) + 1.0;
        let allowed_error = FIT_TOLERANCE * self.noisy.norm_l2();
        let mut penalty = 1.0;
        for _ in 0..MOST_ITERATIONS {
            self.update_activations(curvature, penalty, weights.sparsity);
            let unit = 1.0 / (scale * penalty);
            self.update_noise(weights.low_rank * unit, weights.outliers * unit);
            let (fit_error, split_error) = self.update_multipliers();
            penalty *= PENALTY_GROWTH;
            if fit_error < allowed_error
                && split_error < SPLIT_TOLERANCE * self.activations.norm_l2()
            {
                break;
            }
        }
    }

    fn scale_inputs(&mut self, factor: f32) {
        zip!(&mut self.noisy, &mut self.dictionary).for_each(|unzip!(noisy, dictionary)| {
            *noisy *= factor;
            *dictionary *= factor;
        });
    }

    /// S and A.
    fn update_activations(&mut self, curvature: f32, penalty: f32, sparsity: f32) {
        subtract(
            &mut self.residual,
            &self.target,
            &self.speech,
            &self.low_rank,
        );
        self.residual -= &self.outliers;
        multiply(
            self.step.as_mut(),
            self.dictionary.transpose(),
            self.residual.as_ref(),
        );
        let rate = 1.0 / curvature;
        zip!(
            &mut self.step,
            &self.activations,
            &self.sparse,
            &self.split_multiplier
        )
        .for_each(|unzip!(step, now, sparse, multiplier)| {
            *step = now + rate * (*step - (now - sparse + multiplier));
        });
        self.singular_values.shrink(
            self.step.as_ref(),
            rate / penalty,
            self.activations.as_mut(),
        );
        let threshold = sparsity / penalty;
        zip!(&mut self.sparse, &self.activations, &self.split_multiplier).for_each(
            |unzip!(sparse, now, multiplier)| *sparse = shrink(now + multiplier, threshold),
        );
        multiply(
            self.speech.as_mut(),
            self.dictionary.as_ref(),
            self.activations.as_ref(),
        );
    }

    /// L and E.
    fn update_noise(&mut self, low_rank_threshold: f32, outlier_threshold: f32) {
        subtract(
            &mut self.residual,
            &self.target,
            &self.speech,
            &self.outliers,
        );
        self.singular_values.shrink(
            self.residual.as_ref(),
            low_rank_threshold,
            self.low_rank.as_mut(),
        );
        subtract(
            &mut self.outliers,
            &self.target,
            &self.speech,
            &self.low_rank,
        );
        shrink_columns(&mut self.outliers, outlier_threshold);
    }

    /// Δ₁ and Δ₂, divided by the next ρ. Returns the errors in the two constraints.
    fn update_multipliers(&mut self) -> (f32, f32) {
        const DECAY: f32 = 1.0 / PENALTY_GROWTH;
        subtract(
            &mut self.residual,
            &self.noisy,
            &self.speech,
            &self.low_rank,
        );
        zip!(
            &mut self.target,
            &mut self.residual,
            &self.outliers,
            &self.noisy
        )
        .for_each(|unzip!(target, error, outlier, noisy)| {
            *error -= outlier;
            *target = noisy + (*target - noisy + *error) * DECAY;
        });
        zip!(
            &mut self.split_multiplier,
            &mut self.step,
            &self.activations,
            &self.sparse
        )
        .for_each(|unzip!(multiplier, error, now, sparse)| {
            *error = now - sparse;
            *multiplier = (*multiplier + *error) * DECAY;
        });
        (
            self.residual.squared_norm_l2().sqrt(),
            self.step.squared_norm_l2().sqrt(),
        )
    }
}

fn subtract(out: &mut Mat<f32>, from: &Mat<f32>, first: &Mat<f32>, second: &Mat<f32>) {
    zip!(out, from, first, second).for_each(|unzip!(out, from, a, b)| *out = from - a - b);
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::lowrank::planted::{Planted, random, relative_error};

    #[test]
    fn recovers_planted_speech_noise_and_outliers() {
        let mut rng = Rng::with_seed(4);
        let (bins, frames, struck) = (129, 32, 20);
        let planted = Planted::new(bins, frames, &mut rng);
        let mut outliers = Mat::zeros(bins, frames);
        outliers
            .col_mut(struck)
            .copy_from(random(bins, 1, &mut rng).col(0));
        let noisy = &planted.speech + &planted.noise + &outliers;

        let mut solver = Ladmap::new(bins, frames);
        solver.noisy.copy_from(&noisy);
        solver.dictionary.copy_from(&planted.dictionary);
        solver.solve(Weights {
            sparsity: 0.1,
            low_rank: 8.0,
            outliers: 4.0,
        });

        let unscale = faer::Scale(noisy.norm_l2() / solver.noisy.norm_l2());
        let [speech, low_rank, found] =
            [&solver.speech, &solver.low_rank, &solver.outliers].map(|term| unscale * term);
        assert!(relative_error(&(&speech + &low_rank + &found), &noisy) < 1e-3);
        assert!(relative_error(&speech, &planted.speech) < 0.05);
        assert!(relative_error(&low_rank, &planted.noise) < 0.3);
        assert!(relative_error(&found, &outliers) < 0.3);
    }
}
