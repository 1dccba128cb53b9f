//! Algorithm 1 on a stream: EM on the first sound, then the online update.

use std::f32::consts::FRAC_PI_4;

use super::mixture::{MAGNITUDE_RANGE, Mixture};
use crate::simd::*;
use crate::stage::Spectrum;
use crate::stft::POWER_FLOOR;

/// M, the frames that EM is fitted on and so the delay: about a sentence, with its pauses.
pub const FIT_FRAMES: usize = 256;
const EM_ITERATIONS: usize = 10;
/// α: the online update remembers about one second.
const MEMORY: f32 = 0.99;
/// The quantiles from which k-means starts.
const START_QUANTILES: [f32; 2] = [0.25, 0.9];

/// Gives the speech presence of each frame, [`FIT_FRAMES`] − 1 frames late.
#[derive(Clone)]
pub struct Presence {
    /// A ring of frames' magnitudes, each with whether it is digital silence.
    waiting: Vec<(Buffer, bool)>,
    oldest: usize,
    /// How many of the waiting frames EM has seen; `None` before the first sound.
    fitted: Option<usize>,
    /// One over each bin's mean magnitude at the fit, in which unit the parameters are.
    scale: Buffer,
    parameters: [Buffer; 4],
    /// Sixteen bins of every frame that is being fitted.
    gathered: Buffer,
    ranked: Vec<f32>,
    presence: Buffer,
    noise_power: Buffer,
}

/// What [`Presence`] knows of one frame.
pub struct Judged<'a> {
    pub magnitude: &'a [f32],
    pub presence: &'a [f32],
    pub noise_power: &'a [f32],
}

impl Presence {
    pub fn new(bins: usize) -> Self {
        let zeros = || Buffer::zeros(bins);
        Self {
            waiting: vec![(zeros(), true); FIT_FRAMES],
            oldest: 0,
            fitted: None,
            scale: zeros(),
            parameters: [zeros(), zeros(), zeros(), zeros()],
            gathered: Buffer::zeros(FIT_FRAMES * LANES),
            ranked: vec![0.0; FIT_FRAMES],
            presence: zeros(),
            noise_power: zeros(),
        }
    }

    pub fn reset(&mut self) {
        self.waiting.iter_mut().for_each(|frame| frame.1 = true);
        (self.oldest, self.fitted) = (0, None);
    }

    /// Takes the newest frame and judges the oldest, unless no sound has come that far.
    pub fn step(&mut self, spectrum: &Spectrum) -> Option<Judged<'_>> {
        let (magnitude, silent) = &mut self.waiting[self.oldest];
        for (magnitude, power) in magnitude.iter_mut().zip(spectrum.power()) {
            *magnitude = (power - POWER_FLOOR).max(0.0).sqrt();
        }
        *silent = spectrum.is_silent();
        self.oldest = (self.oldest + 1) % FIT_FRAMES;
        self.fitted = self.fitted.map(|count| count.saturating_sub(1));
        if self.fitted.is_none() {
            if self.waiting[self.oldest].1 {
                return None;
            }
            run!(simd => self.fit(simd));
            self.fitted = Some(FIT_FRAMES);
        }
        run!(simd => self.judge(simd));
        Some(Judged {
            magnitude: &self.waiting[self.oldest].0,
            presence: &self.presence,
            noise_power: &self.noise_power,
        })
    }

    /// Steps 1 and 2, on the waiting frames that have sound.
    #[inline(always)]
    fn fit<S: Simd>(&mut self, simd: S) {
        for at in starts(self.scale.len()) {
            let (mut count, mut total) = (0, splat(simd, POWER_FLOOR.sqrt()));
            for (magnitude, _) in self.waiting.iter().filter(|frame| !frame.1) {
                total += load(simd, magnitude, at);
                store(load(simd, magnitude, at), &mut self.gathered, count * LANES);
                count += 1;
            }
            let (scale, frames) = (count as f32 / total, &mut self.gathered[..count * LANES]);
            for frame in starts(frames.len()) {
                store(in_range(load(simd, frames, frame) * scale), frames, frame);
            }
            let [low, high] = START_QUANTILES.map(|q| quantiles(frames, q, &mut self.ranked));
            let mut mixture =
                Mixture::from_clusters(frames, load(simd, &low, 0), load(simd, &high, 0));
            for _ in 0..EM_ITERATIONS {
                mixture = mixture.refined(frames);
            }
            store(scale, &mut self.scale, at);
            self.keep(mixture, at);
        }
    }

    /// The oldest frame's presence, and step 3 if it has sound and EM has not seen it.
    #[inline(always)]
    fn judge<S: Simd>(&mut self, simd: S) {
        for at in starts(self.scale.len()) {
            let mixture = Mixture {
                speech_weight: load(simd, &self.parameters[0], at),
                noise_mean: load(simd, &self.parameters[1], at),
                speech_mean: load(simd, &self.parameters[2], at),
                speech_variance: load(simd, &self.parameters[3], at),
            };
            let scale = load(simd, &self.scale, at);
            let y = in_range(load(simd, &self.waiting[self.oldest].0, at) * scale);
            let (presence, noise) = (mixture.densities().presence(y), mixture.noise_mean / scale);
            store(presence, &mut self.presence, at);
            store(noise * noise / FRAC_PI_4, &mut self.noise_power, at);
            if self.fitted == Some(0) && !self.waiting[self.oldest].1 {
                self.keep(mixture.updated(y, presence, MEMORY), at);
            }
        }
    }

    #[inline(always)]
    fn keep<S: Simd>(&mut self, mixture: Mixture<S>, at: usize) {
        store(mixture.speech_weight, &mut self.parameters[0], at);
        store(mixture.noise_mean, &mut self.parameters[1], at);
        store(mixture.speech_mean, &mut self.parameters[2], at);
        store(mixture.speech_variance, &mut self.parameters[3], at);
    }
}

#[inline(always)]
fn in_range<S: Simd>(y: Vector<S>) -> Vector<S> {
    y.max(1.0 / MAGNITUDE_RANGE).min(MAGNITUDE_RANGE)
}

/// Each lane's quantile over the frames, of which there is at least one.
fn quantiles(frames: &[f32], quantile: f32, scratch: &mut [f32]) -> [f32; LANES] {
    let values = &mut scratch[..frames.len() / LANES];
    let rank = (quantile * (values.len() - 1) as f32).round() as usize;
    std::array::from_fn(|lane| {
        for (value, frame) in values.iter_mut().zip(frames.chunks(LANES)) {
            *value = frame[lane];
        }
        *values.select_nth_unstable_by(rank, f32::total_cmp).1
    })
}
