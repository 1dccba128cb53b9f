//! The log odds of speech in each bin of a block, from the bin's surroundings.
//!
//! This stands in for (3), which judges each magnitude alone. It is a weighted sum of the
//! logarithms of the whitened magnitude, averaged in several ways.

use std::f32::consts::TAU;
use std::ops::Range;

use super::FRAMES;
use super::matrix::{Square, multiply};
use super::smoother::{Smoother, weights};
use crate::simd::*;

const BIAS: f32 = -2.63;
/// The weight on the magnitude itself. It is negative: a peak that its neighbours lack is the noise's.
const OWN_WEIGHT: f32 = -2.06;
/// Added to the magnitude before its logarithm, since a dip in noise says nothing.
const OWN_OFFSET: f32 = 0.3;
/// The weight on its average over neighbouring frames, whose weights fall by e in this many frames.
const LOCAL_WEIGHT: f32 = 3.2;
const FRAMES_BEHIND: f32 = 1.43;
const FRAMES_AHEAD: f32 = 1.09;
/// The weight on the average of that over neighbouring bins, whose weights fall by e in this many bins.
const BROAD_WEIGHT: f32 = 2.56;
const BROAD_BINS: f32 = 5.5;
/// The weight on its average over seconds: a bin where speech has not been is unlikely to hold any now.
const LONG_TERM_WEIGHT: f32 = 2.48;
/// The weight on the frame's mean over its bins of noise, which rises with each blow of a pulsing noise.
const PULSE_WEIGHT: f32 = -1.95;
/// Added to the log odds in choosing those bins, so that only the plainest noise counts.
const PULSE_MARGIN: f32 = 3.51;
/// The weight on the pattern of harmonics in the lowest 2 kHz, where a voice's are clearest.
const HARMONIC_WEIGHT: f32 = 7.42;
const HARMONIC_BINS: usize = 64;
/// Combs for pitches of 400 down to 70 Hz: from this many teeth in those bins, in steps of a half.
const COMBS: usize = 48;
const FEWEST_TEETH: f32 = 5.0;
/// The spectral envelope, which the combs must not see, is smoothed over this many bins.
const ENVELOPE_BINS: f32 = 0.9;
/// A comb's response counts as far as it exceeds this, which noise alone seldom does.
const COMB_THRESHOLD: f32 = 0.427;

/// The logarithm of a whitened magnitude, as the log odds and the gain use it.
#[inline(always)]
pub fn own_level<S: Simd>(magnitude: Vector<S>) -> Vector<S> {
    ln(magnitude + OWN_OFFSET)
}

#[derive(Clone)]
pub struct Presence {
    bins: usize,
    across_frames: Square,
    broad: Smoother,
    /// From bins to combs, without the envelope, and from combs back to bins.
    comb_analysis: Vec<f32>,
    comb_synthesis: Vec<f32>,
    local: Buffer,
}

impl Presence {
    pub fn new(bins: usize) -> Self {
        let frame_weights: Vec<_> = (0..FRAMES)
            .map(|frame| weights(frame, FRAMES, FRAMES_BEHIND, FRAMES_AHEAD))
            .collect();
        let comb = |index: usize, bin: usize| {
            let teeth = FEWEST_TEETH + 0.5 * index as f32;
            0.25 * (TAU * teeth * bin as f32 / HARMONIC_BINS as f32).cos()
        };
        let mut comb_analysis = vec![0.0; COMBS * HARMONIC_BINS];
        let mut comb_synthesis = Vec::with_capacity(HARMONIC_BINS * COMBS);
        for bin in 0..HARMONIC_BINS {
            let envelope = weights(bin, HARMONIC_BINS, ENVELOPE_BINS, ENVELOPE_BINS);
            for (index, row) in comb_analysis.chunks_mut(HARMONIC_BINS).enumerate() {
                let tooth = comb(index, bin);
                row[bin] += tooth;
                row.iter_mut()
                    .zip(&envelope)
                    .for_each(|(entry, weight)| *entry -= tooth * weight);
                comb_synthesis.push(tooth * HARMONIC_WEIGHT);
            }
        }
        Self {
            bins,
            across_frames: Square::from_fn(|from, to| frame_weights[to][from]),
            broad: Smoother::new(bins, BROAD_BINS),
            comb_analysis,
            comb_synthesis,
            local: Buffer::zeros(bins.next_multiple_of(LANES) * FRAMES),
        }
    }

    pub fn bins(&self) -> usize {
        self.bins
    }

    /// Writes the log odds for a block of positive magnitudes, each over its noise's RMS.
    pub fn judge(
        &mut self,
        whitened: &[f32],
        long_term: &[f32],
        bands: &[Range<usize>],
        log_odds: &mut [f32],
    ) {
        multiply(whitened, &self.across_frames, &mut self.local);
        run!(simd => {
            self.weigh_averages(simd, whitened, long_term, log_odds);
            for band in bands {
                let band = band.start * FRAMES..band.end.min(self.bins) * FRAMES;
                discount_pulses(simd, &whitened[band.clone()], &mut log_odds[band]);
            }
            self.favour_harmonics(simd, whitened, log_odds);
        });
    }

    #[inline(always)]
    fn weigh_averages<S: Simd>(
        &self,
        simd: S,
        whitened: &[f32],
        long_term: &[f32],
        out: &mut [f32],
    ) {
        let decay = self.broad.decay;
        let mut below = splat(simd, 0.0);
        for at in starts(self.bins * FRAMES) {
            below = below.mul_add(decay, load(simd, &self.local, at));
            store(below, out, at);
        }
        let mut above = splat(simd, 0.0);
        for (bin, &scale) in self.broad.scale.iter().enumerate().rev() {
            let (at, lasting) = (bin * FRAMES, splat(simd, long_term[bin]));
            let local = load(simd, &self.local, at);
            let broad = above.mul_add(decay, load(simd, out, at)) * scale;
            above = above.mul_add(decay, local);
            let odds = own_level(load(simd, whitened, at)).mul_add(OWN_WEIGHT, BIAS);
            let odds = ln(local).mul_add(LOCAL_WEIGHT, odds);
            let odds = ln(broad).mul_add(BROAD_WEIGHT, odds);
            store(ln(lasting).mul_add(LONG_TERM_WEIGHT, odds), out, at);
        }
    }

    /// Keeps the peaks of the cepstrum at the periods of a voice, and turns them back into bins.
    #[inline(always)]
    fn favour_harmonics<S: Simd>(&mut self, simd: S, whitened: &[f32], log_odds: &mut [f32]) {
        let (levels, combs) = self.local.split_at_mut(HARMONIC_BINS * FRAMES);
        let combs = &mut combs[..COMBS * FRAMES];
        for at in starts(levels.len()) {
            store(own_level(load(simd, whitened, at)), levels, at);
        }
        multiply(&self.comb_analysis, levels, combs);
        for at in starts(combs.len()) {
            store((load(simd, combs, at) - COMB_THRESHOLD).max(0.0), combs, at);
        }
        multiply(&self.comb_synthesis, combs, levels);
        for at in starts(levels.len()) {
            store(
                load(simd, log_odds, at) + load(simd, levels, at),
                log_odds,
                at,
            );
        }
    }
}

#[inline(always)]
fn discount_pulses<S: Simd>(simd: S, whitened: &[f32], log_odds: &mut [f32]) {
    /// A frame without any bin of noise has its noise at the usual level.
    const PRIOR: f32 = 0.01;
    let [mut total, mut weight] = [splat(simd, PRIOR); 2];
    for at in starts(whitened.len()) {
        let absence = sigmoid(-PULSE_MARGIN - load(simd, log_odds, at));
        total = absence.mul_add(load(simd, whitened, at), total);
        weight += absence;
    }
    let discount = ln(total / weight) * PULSE_WEIGHT;
    for at in starts(whitened.len()) {
        store(load(simd, log_odds, at) + discount, log_odds, at);
    }
}
