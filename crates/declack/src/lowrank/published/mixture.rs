//! Algorithm 1 for sixteen bins at once: a Rayleigh and Gamma mixture of each bin's magnitudes.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, TAU};

use crate::simd::*;

const K_MEANS_ITERATIONS: usize = 10;
/// The least ratio of the speech's mean to the noise's. Without it, a bin that holds only noise
/// splits into two classes of noise; with much less, babble's peaks count as speech.
const LEAST_SEPARATION: f32 = 7.0;
/// The range of the Gamma's shape ν, outside which it collapses onto a few frames.
const SHAPE_RANGE: (f32, f32) = (0.3, 20.0);
/// Neither class may die out.
const LEAST_WEIGHT: f32 = 0.02;
/// Keeps an empty class's sums from dividing by zero.
const TINY: f32 = 1e-12;
/// Magnitudes are kept within ±120 dB of their bin's mean, so that their squares stay finite.
pub const MAGNITUDE_RANGE: f32 = 1e6;

/// The parameter set λ.
#[derive(Clone, Copy)]
pub struct Mixture<S: Simd> {
    pub speech_weight: Vector<S>,
    pub noise_mean: Vector<S>,
    pub speech_mean: Vector<S>,
    pub speech_variance: Vector<S>,
}

impl<S: Simd> Mixture<S> {
    /// Step 1: two-means from the given centres. `frames` holds one vector for each frame.
    #[inline(always)]
    pub fn from_clusters(frames: &[f32], low: Vector<S>, high: Vector<S>) -> Self {
        let simd = low.simd;
        let mut mixture = Self {
            speech_weight: splat(simd, 0.5),
            noise_mean: low,
            speech_mean: high,
            speech_variance: high * high,
        };
        for _ in 0..K_MEANS_ITERATIONS {
            let border = (mixture.noise_mean + mixture.speech_mean) * 0.5;
            mixture = Self::maximise(
                simd,
                frames,
                #[inline(always)]
                |y| y.simd_gt(border).select(splat(simd, 1.0), splat(simd, 0.0)),
            );
        }
        mixture.guarded()
    }

    /// Step 2: one iteration of EM.
    #[inline(always)]
    pub fn refined(&self, frames: &[f32]) -> Self {
        let densities = self.densities();
        Self::maximise(
            self.noise_mean.simd,
            frames,
            #[inline(always)]
            |y| densities.presence(y),
        )
        .guarded()
    }

    /// Step 3: the online update, with `memory` as α.
    #[inline(always)]
    pub fn updated(&self, y: Vector<S>, presence: Vector<S>, memory: f32) -> Self {
        let speech_weight = mix(presence, self.speech_weight, memory);
        let speech_share = presence * (1.0 - memory) / speech_weight;
        let noise_share = (1.0 - presence) * (1.0 - memory) / (1.0 - speech_weight);
        let speech_mean = mix(self.speech_mean, y, speech_share);
        let deviation = y - speech_mean;
        Self {
            speech_weight,
            noise_mean: mix(self.noise_mean, y, noise_share),
            speech_mean,
            speech_variance: mix(self.speech_variance, deviation * deviation, speech_share),
        }
        .guarded()
    }

    /// (9) to (11).
    #[inline(always)]
    fn maximise(simd: S, frames: &[f32], presence: impl Fn(Vector<S>) -> Vector<S>) -> Self {
        let [mut speech, mut noise] = [splat(simd, TINY); 2];
        let [mut speech_sum, mut noise_sum, mut squares] = [splat(simd, 0.0); 3];
        for at in starts(frames.len()) {
            let y = load(simd, frames, at);
            let p = presence(y);
            speech += p;
            noise += 1.0 - p;
            speech_sum += p * y;
            noise_sum += (1.0 - p) * y;
            squares += p * y * y;
        }
        let speech_mean = speech_sum / speech;
        Self {
            speech_weight: speech / (speech + noise),
            noise_mean: noise_sum / noise,
            speech_mean,
            speech_variance: squares / speech - speech_mean * speech_mean,
        }
    }

    #[inline(always)]
    fn guarded(self) -> Self {
        let noise_mean = self.noise_mean.max(1.0 / MAGNITUDE_RANGE);
        let speech_mean = self.speech_mean.max(noise_mean * LEAST_SEPARATION);
        Self {
            speech_weight: self.speech_weight.max(LEAST_WEIGHT).min(1.0 - LEAST_WEIGHT),
            noise_mean,
            speech_mean,
            speech_variance: self
                .speech_variance
                .max(speech_mean * speech_mean / SHAPE_RANGE.1),
        }
    }

    /// (6).
    #[inline(always)]
    pub fn densities(&self) -> Densities<S> {
        let shape = (self.speech_mean * self.speech_mean / self.speech_variance).max(SHAPE_RANGE.0);
        let rate = shape / self.speech_mean;
        let inverse_square = 1.0 / (self.noise_mean * self.noise_mean);
        Densities {
            noise_mean: self.noise_mean,
            noise_offset: ln((1.0 - self.speech_weight) * inverse_square * FRAC_PI_2),
            noise_curve: inverse_square * FRAC_PI_4,
            speech_offset: ln(self.speech_weight) + shape * ln(rate) - ln_gamma(shape),
            shape,
            rate,
        }
    }
}

/// The two weighted densities, with all that does not depend on the frame worked out.
pub struct Densities<S: Simd> {
    noise_mean: Vector<S>,
    noise_offset: Vector<S>,
    noise_curve: Vector<S>,
    speech_offset: Vector<S>,
    shape: Vector<S>,
    rate: Vector<S>,
}

impl<S: Simd> Densities<S> {
    /// The logarithms of (4) and (5), each times its weight.
    #[inline(always)]
    fn logarithms(&self, y: Vector<S>) -> (Vector<S>, Vector<S>) {
        let ln_y = ln(y);
        (
            self.noise_offset + ln_y - self.noise_curve * y * y,
            self.speech_offset + (self.shape - 1.0) * ln_y - self.rate * y,
        )
    }

    /// (3). A magnitude under the noise's mean counts as that mean: a Gamma of low shape would
    /// otherwise claim the quietest frames.
    #[inline(always)]
    pub fn presence(&self, y: Vector<S>) -> Vector<S> {
        let (noise, speech) = self.logarithms(y.max(self.noise_mean));
        // Beyond these odds nothing changes but that denormals appear downstream.
        sigmoid((speech - noise).max(-16.0))
    }
}

/// ln Γ(x): Stirling's series at x + 3, stepped back down.
#[inline(always)]
fn ln_gamma<S: Simd>(x: Vector<S>) -> Vector<S> {
    let shifted = x + 3.0;
    let series = (1.0 / 12.0 - (1.0 / 360.0) / (shifted * shifted)) / shifted;
    (shifted - 0.5) * ln(shifted) - shifted + 0.5 * TAU.ln() + series
        - ln(x * (x + 1.0) * (x + 2.0))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const FRAMES: usize = 4000;

    /// Rayleigh noise of mean 1, and in a `weight` of the frames Gamma speech of mean 12, shape 4.
    fn planted(weight: f32, seed: u64) -> Vec<f32> {
        let mut rng = Rng::with_seed(seed);
        let mut draw = || {
            let is_speech = rng.f32() < weight;
            let mut exponential = || -(1.0 - rng.f32()).ln() + 1e-9;
            if is_speech {
                (0..4).map(|_| 3.0 * exponential()).sum()
            } else {
                (exponential() / FRAC_PI_4).sqrt()
            }
        };
        (0..FRAMES * LANES).map(|_| draw()).collect()
    }

    fn start<S: Simd>(simd: S, frames: &[f32]) -> Mixture<S> {
        Mixture::from_clusters(frames, splat(simd, 0.7), splat(simd, 3.0))
    }

    fn vectors<S: Simd>(simd: S, frames: &[f32]) -> impl Iterator<Item = Vector<S>> {
        starts(frames.len()).map(move |at| load(simd, frames, at))
    }

    fn mean<S: Simd>(vector: Vector<S>) -> f32 {
        vector.reduce_sum() / LANES as f32
    }

    fn assert_planted<S: Simd>(mixture: &Mixture<S>, level: f32) {
        for (found, truth, tolerance) in [
            (mixture.speech_weight, 0.3, 0.05),
            (mixture.noise_mean, level, 0.03),
            (mixture.speech_mean, 12.0 * level, 0.05),
            (mixture.speech_variance, 36.0 * level * level, 0.1),
        ] {
            let found = mean(found);
            assert!(
                (found / truth - 1.0).abs() < tolerance,
                "{found}, not {truth}"
            );
        }
    }

    /// The logarithm of (8), for each frame.
    fn likelihood<S: Simd>(mixture: &Mixture<S>, frames: &[f32]) -> f64 {
        let densities = mixture.densities();
        let each = vectors(mixture.noise_mean.simd, frames).map(|y| {
            let (noise, speech) = densities.logarithms(y);
            f64::from(mean(ln(exp(noise) + exp(speech))))
        });
        each.sum::<f64>() / FRAMES as f64
    }

    #[test]
    fn em_recovers_a_planted_mixture_and_its_likelihood_does_not_fall() {
        run!(simd => {
            let frames = planted(0.3, 5);
            let mut mixture = start(simd, &frames);
            let first = likelihood(&mixture, &frames);
            let mut last = first;
            for _ in 0..10 {
                mixture = mixture.refined(&frames);
                let now = likelihood(&mixture, &frames);
                assert!(now > last - 1e-5, "fell from {last} to {now}");
                last = now;
            }
            assert!(last > first + 0.01);
            assert_planted(&mixture, 1.0);
        });
    }

    #[test]
    fn the_online_update_follows_a_change_of_level() {
        run!(simd => {
            let mut mixture = start(simd, &planted(0.3, 6));
            for y in vectors(simd, &planted(0.3, 7)).map(|y| y * 0.5) {
                mixture = mixture.updated(y, mixture.densities().presence(y), 0.997);
            }
            assert_planted(&mixture, 0.5);
        });
    }

    #[test]
    fn noise_alone_is_not_split_into_two_classes() {
        run!(simd => {
            let frames = planted(0.0, 8);
            let mixture = (0..10).fold(start(simd, &frames), |mixture, _| mixture.refined(&frames));
            let densities = mixture.densities();
            let presence: f32 = vectors(simd, &frames).map(|y| mean(densities.presence(y))).sum();
            assert!(presence < 0.03 * FRAMES as f32);
        });
    }

    #[test]
    fn ln_gamma_matches_known_values() {
        run!(simd => {
            let known = [(0.5, 0.572_365), (1.0, 0.0), (5.0, 24f32.ln()), (20.0, 39.339_88)];
            for (x, truth) in known {
                assert!((ln_gamma(splat(simd, x))[0] - truth).abs() < 5e-4);
            }
        });
    }
}
