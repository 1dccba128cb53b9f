//! The optimally modified log-spectral amplitude gain (Cohen and Berdugo 2001), changed in two
//! ways so that it can follow a transient:
//!
//! - the last frame's speech is measured against this frame's noise, or a high SNR would carry
//!   over into a hit;
//! - the gain floor falls with the transient, so that a hit sinks to the residual background.

use std::f32::consts::{LN_10, PI};

use super::lsa::{Lsa, presence};
use crate::simd::*;

const PRIOR_AVERAGING: f32 = 0.64;
/// An averaged prior SNR from −10 dB to −5 dB takes speech from this unlikely to certain.
const LEAST_LIKELIHOOD: f32 = 0.005;
const LOW_SNR: f32 = 0.1;
const LN_SNR_SPAN: f32 = LN_10 / 2.0;
/// At this prior probability of absence, speech is ruled out.
const SURE_ABSENCE: f32 = 0.9;
/// Bins on each side in the wide average of the prior SNR.
const REACH: usize = 15;
/// The frame's mean SNR leaves out the bins below 50 Hz.
const FIRST_SPEECH_BIN: usize = 2;

/// The constants that trade noise left against speech lost.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The last frame's weight in the prior SNR.
    pub smoothing: f32,
    /// The least prior SNR, as a power ratio.
    pub least_prior: f32,
    /// The gain where there is no speech, in decibels.
    pub floor_db: f32,
}

impl Tuning {
    /// The published values, converted to a 10 ms hop.
    pub const PUBLISHED: Self = Self {
        smoothing: 0.938,
        least_prior: 0.0158,
        floor_db: -18.0,
    };
}

/// Gains from a frame's power and its noise.
#[derive(Clone)]
pub struct OmLsa {
    tuning: Tuning,
    /// The bins whose mean SNR says whether the frame has speech.
    speech_bins: usize,
    taps: [f32; REACH + 1],
    speech_power: Buffer,
    /// The prior SNR averaged over time, with a vector of zeros at each end.
    mean_prior: Buffer,
    absence_ratio: Buffer,
    /// The logarithms of the gains with speech present and absent.
    ln_gain: Buffer,
    ln_floor: Buffer,
    presence: Buffer,
    frame_snr: f32,
    peak_snr: f32,
}

impl OmLsa {
    /// A gain stage for `bins` bins, of which the first `speech_bins` lie below 8 kHz.
    pub fn new(bins: usize, speech_bins: usize, tuning: Tuning) -> Self {
        let hann = |offset: usize| (PI * offset as f32 / (REACH + 1) as f32).cos() + 1.0;
        Self {
            tuning,
            speech_bins: speech_bins.min(bins) / LANES * LANES,
            taps: std::array::from_fn(|offset| hann(offset) / (2 * REACH + 2) as f32),
            speech_power: Buffer::zeros(bins),
            mean_prior: Buffer::zeros(bins + 2 * LANES),
            absence_ratio: Buffer::zeros(bins),
            ln_gain: Buffer::zeros(bins),
            ln_floor: Buffer::zeros(bins),
            presence: Buffer::zeros(bins),
            frame_snr: 0.0,
            peak_snr: 1.0,
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.speech_power.fill(0.0);
        self.mean_prior.fill(0.0);
        self.presence.fill(0.0);
        (self.frame_snr, self.peak_snr) = (0.0, 1.0);
    }

    /// The probability of speech in each bin of the last frame.
    pub fn presence(&self) -> &[f32] {
        &self.presence
    }

    /// Writes a frame's gains. `steady` must be positive.
    pub fn gains(
        &mut self,
        power: &[f32],
        steady: &[f32],
        transient: Option<&[f32]>,
        gains: &mut [f32],
    ) {
        run!(simd => {
            self.estimate_speech(simd, power, steady, transient);
            let frame = self.frame_likelihood(simd);
            self.weigh_by_presence(simd, frame, gains);
        });
    }

    #[inline(always)]
    fn estimate_speech<S: Simd>(
        &mut self,
        simd: S,
        power: &[f32],
        steady: &[f32],
        transient: Option<&[f32]>,
    ) {
        let Tuning {
            smoothing,
            least_prior,
            floor_db,
        } = self.tuning;
        for at in starts(power.len()) {
            let steady = load(simd, steady, at);
            let noise = match transient {
                Some(transient) => steady + load(simd, transient, at),
                None => steady,
            };
            let per_noise = 1.0 / noise;
            let last_snr = load(simd, &self.speech_power, at) * per_noise;
            let lsa = Lsa::decision_directed(
                load(simd, power, at) * per_noise,
                last_snr,
                smoothing,
                least_prior,
            );
            let mut ln_floor = splat(simd, floor_db * LN_10 / 20.0);
            if transient.is_some() {
                ln_floor = ln(steady * per_noise).mul_add(0.5, ln_floor);
            }
            let mean_prior = mix(
                lsa.prior_snr,
                load(simd, &self.mean_prior, LANES + at),
                PRIOR_AVERAGING,
            );
            store(mean_prior, &mut self.mean_prior, LANES + at);
            store(lsa.speech_snr * noise, &mut self.speech_power, at);
            store(lsa.absence_ratio, &mut self.absence_ratio, at);
            store(ln(lsa.power_gain().min(1.0)) * 0.5, &mut self.ln_gain, at);
            store(ln_floor, &mut self.ln_floor, at);
        }
    }

    /// How likely speech is in the frame as a whole: certain while its SNR rises, and fading as
    /// the SNR falls from its peak.
    #[inline(always)]
    fn frame_likelihood<S: Simd>(&mut self, simd: S) -> f32 {
        let prior = &self.mean_prior[LANES..][..self.speech_bins];
        let total = sum(simd, &prior[LANES..]) + prior[FIRST_SPEECH_BIN..LANES].iter().sum::<f32>();
        let snr = total / (prior.len() - FIRST_SPEECH_BIN) as f32;
        let last = std::mem::replace(&mut self.frame_snr, snr);
        if snr <= LOW_SNR {
            LEAST_LIKELIHOOD
        } else if snr >= last {
            self.peak_snr = snr.clamp(1.0, 10.0);
            1.0
        } else {
            likelihood(splat(simd, snr / self.peak_snr))[0]
        }
    }

    #[inline(always)]
    fn weigh_by_presence<S: Simd>(&mut self, simd: S, frame: f32, gains: &mut [f32]) {
        for at in starts(gains.len()) {
            let around = &self.mean_prior[at..at + 3 * LANES];
            let here = load(simd, around, LANES);
            let local = (load(simd, around, LANES - 1) + load(simd, around, LANES + 1))
                .mul_add(0.25, here * 0.5);
            let mut wide = [here * self.taps[0], splat(simd, 0.0)];
            for offset in 1..=REACH {
                let pair = load(simd, around, LANES - offset) + load(simd, around, LANES + offset);
                wide[offset % 2] = pair.mul_add(self.taps[offset], wide[offset % 2]);
            }
            let absence = 1.0 - likelihood(local) * likelihood(wide[0] + wide[1]) * frame;
            let speech = presence(absence, load(simd, &self.absence_ratio, at));
            let speech = absence
                .simd_lt(SURE_ABSENCE)
                .select(speech, splat(simd, 0.0));
            store(speech, &mut self.presence, at);
            store(
                exp(mix(
                    load(simd, &self.ln_floor, at),
                    load(simd, &self.ln_gain, at),
                    speech,
                )),
                gains,
                at,
            );
        }
    }
}

#[inline(always)]
fn likelihood<S: Simd>(snr: Vector<S>) -> Vector<S> {
    let share = ln(snr).mul_add(1.0 / LN_SNR_SPAN, LN_10 / LN_SNR_SPAN);
    share
        .max(0.0)
        .min(1.0)
        .mul_add(1.0 - LEAST_LIKELIHOOD, LEAST_LIKELIHOOD)
}
