//! What the graph sees of a frame: its spectrum, and how that differs from its neighbours' in time.

use super::coarse::{COARSE, Coarse};
use crate::simd::*;
use crate::steady::{Imcra, Level};
use crate::stft::POWER_FLOOR;

/// Frames by which the features lag the input.
pub const LOOKAHEAD: usize = 3;
/// The neighbours' ages in frames: 30 ms ahead to 80 ms back, enough to see an attack and a decay.
const NEIGHBOURS: [usize; 7] = [0, 1, 2, 4, 5, 7, 11];
const HISTORY: usize = 16;
/// For each band: its level, its heights over the steady noise and against the recent peak and
/// trough, and a difference for each neighbour.
pub const FEATURES: usize = (4 + NEIGHBOURS.len()) * COARSE;
/// Nepers a frame (26 dB a second) by which the recent peak and trough are forgotten.
const FORGETTING: f32 = 0.06;

/// Nothing more than 50 dB below the running level is seen, so clean, band-limited and digitally
/// silent audio stay within the range that was fitted.
const DEPTH: f32 = 1e-5;
/// A feature is a logarithm times the first of these, clamped to plus or minus the second.
const PER_NEPER: f32 = 0.3;
const LARGEST: f32 = 3.0;

/// Each band's share of steady noise, read back from a frame's features.
#[inline(always)]
pub fn steady_share<S: Simd>(simd: S, features: &[f32], at: usize) -> Vector<S> {
    exp(load(simd, features, COARSE + at) * (-1.0 / PER_NEPER))
}

#[derive(Clone)]
pub struct Context {
    imcra: Imcra,
    level: Level,
    /// A ring of log powers.
    history: Buffer,
    newest: usize,
    peaks: Coarse,
    troughs: Coarse,
}

impl Context {
    pub fn new() -> Self {
        let history = Buffer::filled(HISTORY * COARSE, POWER_FLOOR.ln());
        Self {
            imcra: Imcra::new(COARSE),
            level: Level::default(),
            history,
            newest: 0,
            peaks: [f32::MIN; COARSE],
            troughs: [f32::MAX; COARSE],
        }
    }

    pub fn reset(&mut self) {
        self.imcra.reset();
        self.level = Level::default();
        (self.peaks, self.troughs) = ([f32::MIN; COARSE], [f32::MAX; COARSE]);
        self.history.fill(POWER_FLOOR.ln());
    }

    /// Takes a frame and writes the features of the one [`LOOKAHEAD`] before it.
    pub fn step(&mut self, power: &Coarse, is_silent: bool, features: &mut [f32]) {
        run!(simd => self.step_with(simd, power, is_silent, features));
    }

    #[inline(always)]
    fn step_with<S: Simd>(
        &mut self,
        simd: S,
        power: &Coarse,
        is_silent: bool,
        features: &mut [f32],
    ) {
        let power = power.map(|power| power.max(POWER_FLOOR));
        if !is_silent {
            self.imcra.update(&power);
            self.level.update(sum(simd, &power) / COARSE as f32);
        }
        self.newest = (self.newest + 1) % HISTORY;
        let row = |age: usize| (self.newest + HISTORY - age) % HISTORY * COARSE;
        let floor = self.level.ln().exp() * DEPTH;
        for at in starts(COARSE) {
            let noise = load(simd, self.imcra.noise_power(), at) + floor;
            store(
                ln(load(simd, &power, at) + noise),
                &mut self.history,
                row(0) + at,
            );
            let ln_noise = ln(noise);
            // The past may lie below today's noise: digital silence does.
            let here = load(simd, &self.history, row(LOOKAHEAD) + at).max(ln_noise);
            let mut differences = [here - (self.level.ln() - 2.0); FEATURES / COARSE];
            let peak = (load(simd, &self.peaks, at) - FORGETTING).max(here);
            let trough = (load(simd, &self.troughs, at) + 2.0 * FORGETTING)
                .min(here)
                .max(ln_noise);
            store(peak, &mut self.peaks, at);
            store(trough, &mut self.troughs, at);
            differences[1..4].copy_from_slice(&[here - ln_noise, peak - here, here - trough]);
            for (difference, age) in differences[4..].iter_mut().zip(NEIGHBOURS) {
                *difference = load(simd, &self.history, row(age) + at).max(ln_noise) - here;
            }
            for (index, difference) in differences.into_iter().enumerate() {
                store(
                    (difference * PER_NEPER).max(-LARGEST).min(LARGEST),
                    features,
                    index * COARSE + at,
                );
            }
        }
    }
}
