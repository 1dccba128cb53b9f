//! Improved minima-controlled recursive averaging (Cohen 2003).
//!
//! The published time constants are for an 8 ms hop; these are the same times at 10 ms.

use super::lsa::{Lsa, presence};
use crate::simd::*;
use crate::stft::POWER_FLOOR;

const POWER_SMOOTHING: f32 = 0.877;
const NOISE_SMOOTHING: f32 = 0.816;
const PRIOR_SMOOTHING: f32 = 0.938;
const LEAST_PRIOR_SNR: f32 = 0.0158;
/// The minimum is taken over this many sub-windows: about a second, longer than a syllable.
const WINDOWS: usize = 8;
const WINDOW_FRAMES: usize = 12;
/// Mean noise power over its minimum.
const MINIMUM_BIAS: f32 = 1.66;
/// How far a bin's power, and its smoothed power, may exceed the noise and still be noise.
const POWER_THRESHOLD: f32 = 4.6;
const SMOOTHED_THRESHOLD: f32 = 1.67;
/// Makes up for averaging only the frames that look like noise.
const AVERAGE_BIAS: f32 = 1.47;
/// The average is held within this factor of the minimum, so that audio which starts in
/// mid-speech sheds its first estimate at the first dip.
const MOST_OVER_MINIMUM: f32 = 2.0 * MINIMUM_BIAS;

/// A smoothed power and its minimum over the last second.
#[derive(Clone)]
struct Track {
    smoothed: Buffer,
    minimum: Buffer,
    window_minima: [Buffer; WINDOWS + 1],
}

impl Track {
    fn new(bins: usize) -> Self {
        let unset = || Buffer::filled(bins, f32::MAX);
        Self {
            smoothed: Buffer::zeros(bins),
            minimum: unset(),
            window_minima: std::array::from_fn(|_| unset()),
        }
    }

    /// Records sixteen smoothed powers and returns their minima.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, at: usize, smoothed: Vector<S>) -> Vector<S> {
        let minimum = load(simd, &self.minimum, at).min(smoothed);
        let current = &mut self.window_minima[0];
        store(load(simd, current, at).min(smoothed), current, at);
        store(smoothed, &mut self.smoothed, at);
        store(minimum, &mut self.minimum, at);
        minimum
    }

    #[inline(always)]
    fn next_window<S: Simd>(&mut self, simd: S) {
        self.window_minima.rotate_right(1);
        self.window_minima[0].fill(f32::MAX);
        for at in starts(self.minimum.len()) {
            let mut minimum = splat(simd, f32::MAX);
            for window in &self.window_minima[1..] {
                minimum = minimum.min(load(simd, window, at));
            }
            store(minimum, &mut self.minimum, at);
        }
    }

    fn restart(&mut self, smoothed: &[f32]) {
        self.smoothed.copy_from_slice(smoothed);
        self.minimum.copy_from_slice(smoothed);
        self.window_minima
            .iter_mut()
            .for_each(|window| window.copy_from_slice(smoothed));
    }
}

/// Tracks the power of steady noise in each bin, through speech.
#[derive(Clone)]
pub struct Imcra {
    all: Track,
    /// The second pass, over the bins that the first pass takes for noise.
    quiet: Track,
    is_quiet: Buffer,
    quiet_power: Buffer,
    speech_snr: Buffer,
    noise_power: Buffer,
    frames: u64,
}

impl Imcra {
    /// A tracker for this many bins.
    pub fn new(bins: usize) -> Self {
        Self {
            all: Track::new(bins),
            quiet: Track::new(bins),
            is_quiet: Buffer::zeros(bins),
            quiet_power: Buffer::zeros(bins),
            speech_snr: Buffer::zeros(bins),
            noise_power: Buffer::filled(bins, POWER_FLOOR),
            frames: 0,
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.speech_snr.fill(0.0);
        self.noise_power.fill(POWER_FLOOR);
        self.frames = 0;
    }

    /// The current estimate, always positive.
    #[inline]
    pub fn noise_power(&self) -> &[f32] {
        &self.noise_power
    }

    /// How many frames the estimate rests on.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Takes a frame's positive powers. Leave out digital silence.
    pub fn update(&mut self, power: &[f32]) {
        self.frames += 1;
        if self.frames <= WINDOW_FRAMES as u64 {
            run!(simd => self.start(simd, power));
        } else {
            run!(simd => self.track(simd, power));
        }
    }

    /// Until there is a sub-window to take minima over, the noise is the mean so far.
    #[inline(always)]
    fn start<S: Simd>(&mut self, simd: S, power: &[f32]) {
        for at in starts(power.len()) {
            let so_far = load(simd, &self.noise_power, at);
            let mean = mix(so_far, smooth3(simd, power, at), 1.0 / self.frames as f32);
            store(mean.max(POWER_FLOOR), &mut self.noise_power, at);
        }
        self.all.restart(&self.noise_power);
        self.quiet.restart(&self.noise_power);
    }

    #[inline(always)]
    fn track<S: Simd>(&mut self, simd: S, power: &[f32]) {
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        for at in starts(power.len()) {
            let here = load(simd, power, at);
            let smoothed = mix(
                smooth3(simd, power, at),
                load(simd, &self.all.smoothed, at),
                POWER_SMOOTHING,
            );
            let noise = self.all.update(simd, at, smoothed) * MINIMUM_BIAS;
            let is_quiet = here.simd_lt(noise * POWER_THRESHOLD)
                & smoothed.simd_lt(noise * SMOOTHED_THRESHOLD);
            store(is_quiet.select(one, zero), &mut self.is_quiet, at);
            store(is_quiet.select(here, zero), &mut self.quiet_power, at);
        }
        for at in starts(power.len()) {
            let here = load(simd, power, at);
            let (weight, held) = (
                smooth3(simd, &self.is_quiet, at),
                load(simd, &self.quiet.smoothed, at),
            );
            let heard = smooth3(simd, &self.quiet_power, at) / weight.max(0.25);
            let smoothed = weight
                .simd_gt(0.0)
                .select(mix(heard, held, POWER_SMOOTHING), held);
            let noise = self.quiet.update(simd, at, smoothed) * MINIMUM_BIAS;
            let absence = (here / noise).mul_add(-0.5, 1.5).max(0.0).min(1.0);
            let is_quiet = load(simd, &self.all.smoothed, at).simd_lt(noise * SMOOTHED_THRESHOLD);

            let estimate = load(simd, &self.noise_power, at);
            let last_snr = load(simd, &self.speech_snr, at);
            let lsa =
                Lsa::decision_directed(here / estimate, last_snr, PRIOR_SMOOTHING, LEAST_PRIOR_SNR);
            store(lsa.speech_snr, &mut self.speech_snr, at);
            let speech = presence(is_quiet.select(absence, zero), lsa.absence_ratio);
            let estimate = mix(
                estimate,
                here * AVERAGE_BIAS,
                (1.0 - speech) * (1.0 - NOISE_SMOOTHING),
            );
            let most = load(simd, &self.all.minimum, at) * (MOST_OVER_MINIMUM * AVERAGE_BIAS);
            store(
                estimate.min(most).max(POWER_FLOOR),
                &mut self.noise_power,
                at,
            );
        }
        if self.frames.is_multiple_of(WINDOW_FRAMES as u64) {
            self.all.next_window(simd);
            self.quiet.next_window(simd);
        }
    }
}
