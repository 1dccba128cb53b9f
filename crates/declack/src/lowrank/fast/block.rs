//! One block, from its magnitudes to its decomposition and gains.

use std::ops::Range;

use super::FRAMES;
use super::floor::Floor;
use super::matrix::{multiply, transpose};
use super::presence::{Presence, own_level};
use super::solver::{ITERATIONS, Solution};
use crate::Estimate;
use crate::simd::*;

/// Bins at which a new band starts, near 4.5 and 8.5 kHz. Each band has its own activations, so
/// that vowels and fricatives are rebuilt from different frames, and alike at every rate.
const BAND_STARTS: [usize; 3] = [0, 144, 272];
/// Whitened magnitudes are kept within ±80 dB, where the gain has long since saturated.
const WHITENED_RANGE: f32 = 1e4;
/// The dictionary's mask is a sharper and more generous form of the log odds.
const MASK_SLOPE: f32 = 3.74;
const MASK_BIAS: f32 = 2.56;
/// The prior SNR's logarithm is this sum of the log odds and the logarithms of the speech term
/// and of the whitened magnitude.
const ODDS_WEIGHT: f32 = 0.55;
const SPEECH_WEIGHT: f32 = 0.87;
const MAGNITUDE_WEIGHT: f32 = -0.79;
const SNR_BIAS: f32 = -0.73;
/// Added to the speech term, so that a bin that the dictionary lacks is not ruled out.
const SPEECH_OFFSET: f32 = 0.01;
/// −34 dB. An even bed of noise hides what is left of its peaks.
const LEAST_GAIN: f32 = 0.02;

#[derive(Clone)]
pub struct Block {
    bands: Vec<Range<usize>>,
    solutions: Vec<Solution>,
    /// Each bin's RMS magnitude of noise, and its mean magnitude over that in the long term.
    noise: Buffer,
    long_term: Buffer,
    /// Z: the square root of the whitened magnitude, so that loud bins do not decide alone.
    noisy: Buffer,
    /// D, as in (2).
    dictionary: Buffer,
    /// DS.
    speech: Buffer,
    log_odds: Buffer,
    /// Unlike the matrices above, frame after frame.
    gains: Buffer,
}

impl Block {
    pub fn new(bins: usize) -> Self {
        let padded = bins.next_multiple_of(LANES);
        let ends = BAND_STARTS[1..].iter().chain([&padded]);
        let bands: Vec<_> = (BAND_STARTS.iter().zip(ends))
            .filter(|(start, _)| **start < padded)
            .map(|(&start, &end)| start..end.min(padded))
            .collect();
        let zeros = || Buffer::zeros(padded * FRAMES);
        Self {
            solutions: vec![Solution::EMPTY; bands.len()],
            bands,
            noise: Buffer::zeros(bins),
            long_term: Buffer::zeros(bins),
            noisy: Buffer::filled(padded * FRAMES, 1.0),
            dictionary: zeros(),
            speech: zeros(),
            log_odds: zeros(),
            gains: zeros(),
        }
    }

    /// Decomposes these frames' magnitudes, which lie as far back as the floor looks ahead.
    pub fn decompose(
        &mut self,
        frames: [&[f32]; FRAMES],
        floor: &mut Floor,
        presence: &mut Presence,
    ) {
        floor.advance(&mut self.noise, &mut self.long_term);
        run!(simd => self.whiten(simd, frames, presence.bins()));
        presence.judge(
            &self.noisy,
            &self.long_term,
            &self.bands,
            &mut self.log_odds,
        );
        run!(simd => for at in starts(self.noisy.len()) {
            let noisy = load(simd, &self.noisy, at).sqrt();
            // Beyond these odds nothing changes but that denormals appear in the products.
            let odds = load(simd, &self.log_odds, at).mul_add(MASK_SLOPE, MASK_BIAS).max(-9.0);
            store(noisy, &mut self.noisy, at);
            store(noisy * sigmoid(odds), &mut self.dictionary, at);
        });
        for (band, solution) in self.bands.iter().zip(&mut self.solutions) {
            let band = band.start * FRAMES..band.end * FRAMES;
            let dictionary = &self.dictionary[band.clone()];
            *solution = Solution::new(&self.noisy[band.clone()], dictionary, ITERATIONS);
            multiply(dictionary, &solution.activations, &mut self.speech[band]);
        }
        run!(simd => self.find_gains(simd));
    }

    #[inline(always)]
    fn whiten<S: Simd>(&mut self, simd: S, frames: [&[f32]; FRAMES], bins: usize) {
        for at in starts(self.noise.len()) {
            let mut tile = [1.0 / load(simd, &self.noise, at); FRAMES];
            for (row, frame) in tile.iter_mut().zip(frames) {
                *row = (*row * load(simd, frame, at))
                    .max(1.0 / WHITENED_RANGE)
                    .min(WHITENED_RANGE);
            }
            for (bin, row) in transpose(tile).into_iter().enumerate() {
                store(row, &mut self.noisy, (at + bin) * FRAMES);
            }
        }
        self.noisy[bins * FRAMES..].fill(1.0 / WHITENED_RANGE);
    }

    /// The Wiener gain ξ/(1 + ξ), which is the sigmoid of the prior SNR's logarithm.
    #[inline(always)]
    fn find_gains<S: Simd>(&mut self, simd: S) {
        let padded = self.noise.len();
        for first in starts(padded) {
            let mut tile = [splat(simd, 0.0); LANES];
            for (bin, gain) in tile.iter_mut().enumerate() {
                let at = (first + bin) * FRAMES;
                let (noisy, speech) = (load(simd, &self.noisy, at), load(simd, &self.speech, at));
                let snr = load(simd, &self.log_odds, at).mul_add(ODDS_WEIGHT, SNR_BIAS);
                let snr = ln(speech.max(0.0) + SPEECH_OFFSET).mul_add(SPEECH_WEIGHT, snr);
                let snr = own_level(noisy * noisy).mul_add(MAGNITUDE_WEIGHT, snr);
                *gain = sigmoid(snr).mul_add(1.0 - LEAST_GAIN, LEAST_GAIN);
            }
            for (frame, gains) in transpose(tile).into_iter().enumerate() {
                store(gains, &mut self.gains, frame * padded + first);
            }
        }
    }

    /// Each bin's RMS magnitude of noise.
    pub fn noise(&self) -> &[f32] {
        &self.noise
    }

    pub fn gains(&self, frame: usize) -> &[f32] {
        &self.gains[frame * self.noise.len()..][..self.noise.len()]
    }

    /// Adds `weight` times an estimate for one frame. Terms are given as shares of the magnitude.
    pub fn add_estimate(&self, what: Estimate, frame: usize, weight: f32, out: &mut [f32]) {
        for (band, solution) in self.bands.iter().zip(&self.solutions) {
            let noise_weights = matches!(what, Estimate::LowRankNoise | Estimate::Outliers)
                .then(|| solution.noise_weights());
            for (bin, out) in band.clone().zip(&mut out[band.start..]) {
                let residual =
                    |frame| self.noisy[bin * FRAMES + frame] - self.speech[bin * FRAMES + frame];
                let low_rank = noise_weights.as_ref().map_or(0.0, |weights| {
                    (0..FRAMES)
                        .map(|from| residual(from) * weights[from * FRAMES + frame])
                        .sum()
                });
                let at = bin * FRAMES + frame;
                *out += weight
                    * match what {
                        Estimate::NoisePower => self.noise[bin].powi(2),
                        Estimate::SpeechPresence => self.dictionary[at] / self.noisy[at],
                        Estimate::Speech => self.speech[at] / self.noisy[at],
                        Estimate::LowRankNoise => low_rank / self.noisy[at],
                        Estimate::Outliers => (residual(frame) - low_rank) / self.noisy[at],
                        Estimate::TransientPower => 0.0,
                    };
            }
        }
    }
}
