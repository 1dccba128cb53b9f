//! Each bin's noise power and long-term SNR, from a window of blocks around the present one.
//!
//! It does the work of Algorithm 1's noise class, but is fitted afresh for each block, so that it
//! cannot lock onto a noise that has since changed.

use super::fade_in;
use crate::simd::*;
use crate::stft::POWER_FLOOR;

/// Blocks in the window: 2.6 s, in which nearly every bin has a pause.
const WINDOW: usize = 32;
/// How many of them lie ahead: 0.64 s, to see past the end of a word.
pub const BLOCKS_AHEAD: usize = 8;
/// A block this much above the noise power is as likely speech as noise.
const SPEECH_RATIO: f32 = 1.32;
/// Further steps sink into the dips of babble; fewer leave speech in the estimate.
const STEPS: usize = 3;
/// Ratios to the noise power are kept within ±40 dB, where their fourth powers are still normal.
const RATIO_RANGE: f32 = 1e4;
/// Half a block's total weight: with less sound than this, a block counts as digital silence.
const LEAST_WEIGHT: f32 = 4.0;

/// Weighted sums over the frames of one block that have sound.
#[derive(Clone)]
struct Sums {
    power: Buffer,
    magnitude: Buffer,
    weight: f32,
}

impl Sums {
    fn clear(&mut self) {
        self.power.fill(0.0);
        self.magnitude.fill(0.0);
        self.weight = 0.0;
    }
}

#[derive(Clone)]
pub struct Floor {
    /// The window, oldest first, and then the block that has only its first half.
    blocks: Vec<Sums>,
}

impl Floor {
    pub fn new(bins: usize) -> Self {
        let empty = Sums {
            power: Buffer::zeros(bins),
            magnitude: Buffer::zeros(bins),
            weight: 0.0,
        };
        Self {
            blocks: vec![empty; WINDOW + 1],
        }
    }

    pub fn reset(&mut self) {
        self.blocks.iter_mut().for_each(Sums::clear);
    }

    /// Counts a frame, this far into the stride, in the two blocks that share it.
    pub fn add(&mut self, magnitude: &[f32], frame: usize) {
        let weights = [1.0 - fade_in(frame), fade_in(frame)];
        run!(simd => for (sums, weight) in self.blocks[WINDOW - 1..].iter_mut().zip(weights) {
            sums.weight += weight;
            for at in starts(magnitude.len()) {
                let y = load(simd, magnitude, at);
                store(y.mul_add(y * weight, load(simd, &sums.power, at)), &mut sums.power, at);
                store(y.mul_add(weight, load(simd, &sums.magnitude, at)), &mut sums.magnitude, at);
            }
        });
    }

    /// At the end of a stride, writes the noise's RMS magnitude and the window's mean magnitude
    /// over it, and moves the window on.
    pub fn advance(&mut self, noise: &mut [f32], long_term: &mut [f32]) {
        run!(simd => self.estimate(simd, noise, long_term));
        self.blocks.rotate_left(1);
        self.blocks[WINDOW].clear();
    }

    #[inline(always)]
    fn estimate<S: Simd>(&self, simd: S, noise: &mut [f32], long_term: &mut [f32]) {
        let sounding = || {
            self.blocks[..WINDOW]
                .iter()
                .filter(|sums| sums.weight >= LEAST_WEIGHT)
        };
        let count = sounding().count();
        if count == 0 {
            // With nothing to learn from, any sound stands far above the noise and passes.
            noise.fill(POWER_FLOOR.sqrt());
            return long_term.fill(1.0);
        }
        let mut powers = [splat(simd, 0.0); WINDOW];
        for at in starts(noise.len()) {
            let [mut logarithms, mut magnitudes] = [splat(simd, 0.0); 2];
            for (power, sums) in powers.iter_mut().zip(sounding()) {
                *power = load(simd, &sums.power, at) * sums.weight.recip();
                logarithms += ln(*power);
                magnitudes += load(simd, &sums.magnitude, at) * sums.weight.recip();
            }
            // The geometric mean, unlike the minimum, is not caught by a dropout or a fade-in.
            let mut level = exp(logarithms / count as f32);
            for _ in 0..STEPS {
                level = mean_of_noise(&powers[..count], level);
            }
            store(level.sqrt(), noise, at);
            store(magnitudes / (level.sqrt() * count as f32), long_term, at);
        }
    }
}

/// The mean of the powers, each weighted by the chance that it is noise of the given level.
#[inline(always)]
fn mean_of_noise<S: Simd>(powers: &[Vector<S>], level: Vector<S>) -> Vector<S> {
    let border = level * SPEECH_RATIO;
    let (inverse, zero) = (1.0 / border, splat(level.simd, 0.0));
    let (mut total, mut weight) = (zero, zero);
    for &power in powers {
        let ratio = (power * inverse).max(1.0 / RATIO_RANGE).min(RATIO_RANGE);
        let absence = 1.0 / (ratio * ratio).mul_add(ratio * ratio, 1.0);
        total = absence.mul_add(ratio, total);
        weight += absence;
    }
    total / weight * border
}
