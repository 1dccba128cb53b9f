//! Each bin's noise power and long-term SNR, from the pauses in a window around the present block.
//!
//! It does the work of Algorithm 1's noise class, but is fitted afresh for each block, so that it
//! cannot lock onto a noise that has since changed. Levels are natural logarithms of power.

use super::fade_in;
use super::smoother::Smoother;
use crate::simd::*;
use crate::stft::POWER_FLOOR;

/// Blocks in the window: 2.6 s, in which nearly every bin has a pause.
const WINDOW: usize = 32;
/// How many of them lie ahead: 0.64 s, to see past the end of a word.
pub const BLOCKS_AHEAD: usize = 8;
/// Pauses are judged mostly by the level of about this many bins on each side. A bin judged alone
/// picks its own dips, and so underrates babble.
const LEVEL_BINS: f32 = 9.6;
const LEVEL_SHARE: f32 = 0.78;
/// The pauses' level is the mean of the levels under the window's mean.
const UNDER_THE_MEAN: Border = Border {
    margin: 0.19,
    slope: 2.7,
};
/// It is at most 6.4 dB over the lowest: noise seldom dips so far, so a deeper dip is a true pause.
const DEEPEST_DIP: f32 = 1.48;
/// The noise power is the mean power of the blocks under the pauses' level.
const UNDER_THE_PAUSES: Border = Border {
    margin: 0.15,
    slope: 5.3,
};
/// The noise's peaks are raised by this share of their height over their neighbours, since a tone
/// that gets through stands out more than a hiss.
const SHARPENING: f32 = 0.37;
const SHARPENING_BINS: f32 = 2.5;
/// Half a block's total weight: with less sound than this, a block counts as digital silence.
const LEAST_WEIGHT: f32 = 4.0;

/// A soft border between noise and speech, `margin` above some level.
struct Border {
    margin: f32,
    slope: f32,
}

impl Border {
    #[inline(always)]
    fn absence<S: Simd>(&self, level: Vector<S>, reference: Vector<S>) -> Vector<S> {
        // The limit keeps its products with the faintest powers from being denormal.
        sigmoid(((reference + self.margin - level) * self.slope).max(-30.0))
    }
}

/// Weighted sums over the frames of one block that have sound.
#[derive(Clone)]
struct Sums {
    power: Buffer,
    magnitude: Buffer,
    weight: f32,
    /// Written once the block is complete.
    level: Buffer,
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
    level_smoother: Smoother,
    sharpener: Smoother,
    scratch: Buffer,
}

impl Floor {
    pub fn new(bins: usize) -> Self {
        let empty = Sums {
            power: Buffer::zeros(bins),
            magnitude: Buffer::zeros(bins),
            weight: 0.0,
            level: Buffer::zeros(bins),
        };
        Self {
            blocks: vec![empty; WINDOW + 1],
            level_smoother: Smoother::new(bins, LEVEL_BINS),
            sharpener: Smoother::new(bins, SHARPENING_BINS),
            scratch: Buffer::zeros(bins),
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
        run!(simd => {
            self.find_newest_level(simd);
            self.average_pauses(simd, noise, long_term);
            self.sharpener.apply(noise, -SHARPENING, &mut self.scratch);
            for at in starts(noise.len()) {
                let magnitude = exp(load(simd, noise, at) * 0.5);
                store(magnitude, noise, at);
                store(load(simd, long_term, at) / magnitude, long_term, at);
            }
        });
        self.blocks.rotate_left(1);
        self.blocks[WINDOW].clear();
    }

    #[inline(always)]
    fn find_newest_level<S: Simd>(&mut self, simd: S) {
        let newest = &mut self.blocks[WINDOW - 1];
        if newest.weight >= LEAST_WEIGHT {
            for at in starts(newest.level.len()) {
                store(
                    ln(load(simd, &newest.power, at) / newest.weight),
                    &mut newest.level,
                    at,
                );
            }
            self.level_smoother
                .apply(&mut newest.level, LEVEL_SHARE, &mut self.scratch);
        }
    }

    /// Writes the noise's level and the mean magnitude.
    #[inline(always)]
    fn average_pauses<S: Simd>(&self, simd: S, noise: &mut [f32], magnitude: &mut [f32]) {
        let sounding = || {
            self.blocks[..WINDOW]
                .iter()
                .filter(|sums| sums.weight >= LEAST_WEIGHT)
        };
        let count = sounding().count() as f32;
        if count == 0.0 {
            // With nothing to learn from, any sound stands far above the noise and passes.
            noise.fill(POWER_FLOOR.ln());
            return magnitude.fill(POWER_FLOOR.sqrt());
        }
        for at in starts(noise.len()) {
            let (zero, mut lowest) = (splat(simd, 0.0), splat(simd, f32::MAX));
            let (mut levels, mut magnitudes) = (zero, zero);
            for sums in sounding() {
                levels += load(simd, &sums.level, at);
                lowest = lowest.min(load(simd, &sums.level, at));
                magnitudes += load(simd, &sums.magnitude, at) * sums.weight.recip();
            }
            store(magnitudes / count, magnitude, at);

            let (mean, mut total, mut weight) = (levels / count, zero, zero);
            for sums in sounding() {
                let level = load(simd, &sums.level, at);
                let absence = UNDER_THE_MEAN.absence(level, mean);
                (total, weight) = (absence.mul_add(level, total), weight + absence);
            }
            let pauses = (total / weight).min(lowest + DEEPEST_DIP);

            (total, weight) = (zero, zero);
            for sums in sounding() {
                let absence = UNDER_THE_PAUSES.absence(load(simd, &sums.level, at), pauses);
                total = absence.mul_add(load(simd, &sums.power, at), total);
                weight = absence.mul_add(sums.weight, weight);
            }
            store(ln(total / weight), noise, at);
        }
    }
}
