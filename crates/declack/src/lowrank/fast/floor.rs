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
/// Pauses are judged partly by the level of about this many bins on each side. A bin judged alone
/// picks its own dips, and so underrates babble.
const LEVEL_BINS: f32 = 7.8;
const LEVEL_SHARE: f32 = 0.36;
/// From the window's mean level, each step averages the blocks that are not well above the last.
/// Unlike a minimum, this is not caught by a gap in the noise.
const DESCENT: Border = Border {
    margin: 0.51,
    slope: 5.2,
};
const STEPS: usize = 2;
/// The noise power is the mean power of the blocks under the level that this reaches.
const PAUSES: Border = Border {
    margin: 0.1,
    slope: 4.6,
};
/// The noise's peaks are raised by this share of their height over their neighbours, since a tone
/// that gets through stands out more than a hiss.
const SHARPENING: f32 = 0.29;
const SHARPENING_BINS: f32 = 2.6;
/// Half a block's total weight: with less sound than this, a block counts as digital silence.
const LEAST_WEIGHT: f32 = 4.0;

/// A soft border between noise and speech, `margin` above some level.
struct Border {
    margin: f32,
    slope: f32,
}

/// Weighted sums over the frames of one block that have sound.
#[derive(Clone)]
struct Sums {
    power: Buffer,
    magnitude: Buffer,
    weight: f32,
    /// Once the block is complete, the sums are means, and these two are written: the level by
    /// which pauses are judged, and the power at that level.
    level: Buffer,
    smoothed: Buffer,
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
            smoothed: Buffer::zeros(bins),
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
            self.complete_newest(simd);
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
    fn complete_newest<S: Simd>(&mut self, simd: S) {
        let newest = &mut self.blocks[WINDOW - 1];
        if newest.weight < LEAST_WEIGHT {
            return;
        }
        for at in starts(newest.level.len()) {
            let power = load(simd, &newest.power, at) / newest.weight;
            store(power, &mut newest.power, at);
            store(ln(power), &mut newest.level, at);
            store(
                load(simd, &newest.magnitude, at) / newest.weight,
                &mut newest.magnitude,
                at,
            );
        }
        self.level_smoother
            .apply(&mut newest.level, LEVEL_SHARE, &mut self.scratch);
        for at in starts(newest.level.len()) {
            store(exp(load(simd, &newest.level, at)), &mut newest.smoothed, at);
        }
    }

    #[inline(always)]
    fn sounding(&self) -> impl Iterator<Item = &Sums> {
        self.blocks[..WINDOW]
            .iter()
            .filter(|sums| sums.weight >= LEAST_WEIGHT)
    }

    /// Writes the noise's level and the mean magnitude.
    #[inline(always)]
    fn average_pauses<S: Simd>(&self, simd: S, noise: &mut [f32], magnitude: &mut [f32]) {
        let count = self.sounding().count() as f32;
        if count == 0.0 {
            // With nothing to learn from, any sound stands far above the noise and passes.
            noise.fill(POWER_FLOOR.ln());
            return magnitude.fill(POWER_FLOOR.sqrt());
        }
        for at in starts(noise.len()) {
            let [mut levels, mut magnitudes] = [splat(simd, 0.0); 2];
            for sums in self.sounding() {
                levels += load(simd, &sums.level, at);
                magnitudes += load(simd, &sums.magnitude, at);
            }
            store(magnitudes / count, magnitude, at);
            let mut level = levels / count;
            for _ in 0..STEPS {
                level = self.mean_under(level, DESCENT, at, |sums| &sums.smoothed);
            }
            store(
                self.mean_under(level, PAUSES, at, |sums| &sums.power),
                noise,
                at,
            );
        }
    }

    /// The level of the blocks' mean `power`, each weighted by the chance that it is under a border.
    #[inline(always)]
    fn mean_under<S: Simd>(
        &self,
        level: Vector<S>,
        border: Border,
        at: usize,
        power: impl Fn(&Sums) -> &Buffer,
    ) -> Vector<S> {
        /// Keeps the weights' products with the faintest powers from being denormal.
        const LEAST_LOG_ODDS: f32 = -30.0;
        let (simd, level) = (level.simd, level + border.margin);
        let [mut total, mut weight] = [splat(simd, 0.0); 2];
        for sums in self.sounding() {
            let log_odds = (level - load(simd, &sums.level, at)) * border.slope;
            let absence = sigmoid(log_odds.max(LEAST_LOG_ODDS));
            total = absence.mul_add(load(simd, power(sums), at), total);
            weight += absence;
        }
        ln(total / weight)
    }
}
