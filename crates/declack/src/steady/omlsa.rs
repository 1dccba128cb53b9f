//! The optimally modified log-spectral amplitude gain (Cohen and Berdugo 2001), changed in two
//! ways so that it can follow a transient:
//!
//! - the last frame's speech is measured against this frame's noise, or a high SNR would carry
//!   over into a hit;
//! - the gain floor falls with the transient, so that a hit sinks to the residual background.

use std::f32::consts::LN_10;

use super::lsa::{Lsa, presence};
use crate::simd::*;

/// The last frame's weights in the prior SNR and in its average: the published ones at a 10 ms hop.
const PRIOR_SMOOTHING: f32 = 0.938;
const PRIOR_AVERAGING: f32 = 0.64;
/// −18 dB, as a ratio of powers.
const LEAST_PRIOR: f32 = 0.0158;
/// The gain where there is no speech.
const FLOOR_DB: f32 = -18.0;
/// The share of the coming frames in the evidence for speech, and the most that they may exceed
/// this frame by: beyond that is an onset, which should not be let in early.
const AHEAD_SHARE: f32 = 0.8;
const MOST_AHEAD: f32 = 10.0;
/// An averaged prior SNR from −10 dB to −5 dB takes speech from this unlikely to certain.
const LEAST_LIKELIHOOD: f32 = 0.005;
const LOW_SNR: f32 = 0.1;
const HIGH_SNR: f32 = 0.316_228;
/// At this prior probability of absence, speech is ruled out.
const SURE_ABSENCE: f32 = 0.9;
/// The frame's mean SNR leaves out the bins below 50 Hz.
const FIRST_SPEECH_BIN: usize = 2;

/// What is known besides a frame's power and its steady noise.
#[derive(Clone, Copy)]
pub enum Evidence<'a> {
    /// Nothing.
    None,
    /// The power of a transient in the frame.
    Transient(&'a [f32]),
    /// The mean power of the next few frames, which steadies the prior SNR.
    Ahead(&'a [f32]),
}

/// Gains from a frame's power and its noise.
#[derive(Clone)]
pub struct OmLsa {
    /// The bins whose mean SNR says whether the frame has speech.
    speech_bins: usize,
    hit_smoothing: f32,
    speech_power: Buffer,
    prior_snr: Buffer,
    posterior_snr: Buffer,
    /// The prior SNR averaged over time.
    mean_prior: Buffer,
    /// The logarithms of the gains with speech present and absent.
    ln_gain: Buffer,
    ln_floor: Buffer,
    absence_ratio: Buffer,
    presence: Buffer,
    frame_snr: f32,
    peak_snr: f32,
}

impl OmLsa {
    /// A gain stage for `bins` bins, of which the first `speech_bins` lie below 8 kHz.
    pub fn new(bins: usize, speech_bins: usize) -> Self {
        let zeros = || Buffer::zeros(bins);
        Self {
            speech_bins: speech_bins.min(bins) / LANES * LANES,
            hit_smoothing: PRIOR_SMOOTHING,
            speech_power: zeros(),
            prior_snr: zeros(),
            posterior_snr: zeros(),
            mean_prior: zeros(),
            ln_gain: zeros(),
            ln_floor: zeros(),
            absence_ratio: zeros(),
            presence: zeros(),
            frame_snr: 0.0,
            peak_snr: 1.0,
        }
    }

    /// Gives the last frame another weight in the prior SNR while there is a transient.
    pub fn with_hit_smoothing(self, hit_smoothing: f32) -> Self {
        Self {
            hit_smoothing,
            ..self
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
    pub fn gains(&mut self, power: &[f32], steady: &[f32], evidence: Evidence, gains: &mut [f32]) {
        // Several short loops beat one long one, whose chain of dependent steps stalls the CPU.
        run!(simd => {
            self.estimate_snrs(simd, power, steady, evidence);
            self.estimate_speech(simd);
            self.estimate_presence(simd);
            for at in starts(gains.len()) {
                let (absent, present) = (load(simd, &self.ln_floor, at), load(simd, &self.ln_gain, at));
                store(exp(mix(absent, present, load(simd, &self.presence, at))), gains, at);
            }
        });
    }

    /// Leaves each bin's whole noise in `speech_power`, to be scaled by its SNR.
    #[inline(always)]
    fn estimate_snrs<S: Simd>(
        &mut self,
        simd: S,
        power: &[f32],
        steady: &[f32],
        evidence: Evidence,
    ) {
        for at in starts(power.len()) {
            let (power, steady) = (load(simd, power, at), load(simd, steady, at));
            let (noise, heard, smoothing) = match evidence {
                Evidence::None => (steady, power, PRIOR_SMOOTHING),
                Evidence::Transient(transient) => (
                    steady + load(simd, transient, at),
                    power,
                    self.hit_smoothing,
                ),
                Evidence::Ahead(ahead) => (
                    steady,
                    mix(
                        power,
                        load(simd, ahead, at).min(power * MOST_AHEAD),
                        AHEAD_SHARE,
                    ),
                    PRIOR_SMOOTHING,
                ),
            };
            let per_noise = 1.0 / noise;
            let last_snr = load(simd, &self.speech_power, at) * per_noise;
            let prior_snr = Lsa::prior(heard * per_noise, last_snr, smoothing).max(LEAST_PRIOR);
            let mut ln_floor = splat(simd, FLOOR_DB * LN_10 / 20.0);
            if let Evidence::Transient(_) = evidence {
                ln_floor = ln(steady * per_noise).mul_add(0.5, ln_floor);
            }
            store(prior_snr, &mut self.prior_snr, at);
            store(Lsa::bounded(power * per_noise), &mut self.posterior_snr, at);
            store(
                mix(prior_snr, load(simd, &self.mean_prior, at), PRIOR_AVERAGING),
                &mut self.mean_prior,
                at,
            );
            store(noise, &mut self.speech_power, at);
            store(ln_floor, &mut self.ln_floor, at);
        }
    }

    #[inline(always)]
    fn estimate_speech<S: Simd>(&mut self, simd: S) {
        for at in starts(self.ln_gain.len()) {
            let lsa = Lsa::new(
                load(simd, &self.posterior_snr, at),
                load(simd, &self.prior_snr, at),
            );
            store(
                lsa.speech_snr * load(simd, &self.speech_power, at),
                &mut self.speech_power,
                at,
            );
            store(lsa.absence_ratio, &mut self.absence_ratio, at);
            store(lsa.power_gain().min(1.0), &mut self.ln_gain, at);
        }
        for at in starts(self.ln_gain.len()) {
            store(
                ln(load(simd, &self.ln_gain, at)) * 0.5,
                &mut self.ln_gain,
                at,
            );
        }
    }

    /// How likely speech is in the frame as a whole: certain while its SNR rises, and fading as
    /// the SNR falls from its peak.
    #[inline(always)]
    fn frame_likelihood<S: Simd>(&mut self, simd: S) -> f32 {
        let prior = &self.mean_prior[..self.speech_bins];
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
    fn estimate_presence<S: Simd>(&mut self, simd: S) {
        let frame = self.frame_likelihood(simd);
        smooth31(simd, &self.mean_prior, &mut self.presence);
        for at in starts(self.presence.len()) {
            let (local, wide) = (
                smooth3(simd, &self.mean_prior, at),
                load(simd, &self.presence, at),
            );
            let absence = 1.0 - likelihood(local) * likelihood(wide) * frame;
            let speech = presence(absence, load(simd, &self.absence_ratio, at));
            store(
                absence
                    .simd_lt(SURE_ABSENCE)
                    .select(speech, splat(simd, 0.0)),
                &mut self.presence,
                at,
            );
        }
    }
}

/// Rises from the least likelihood to 1, evenly in decibels; a polynomial stands in for the logarithm.
#[inline(always)]
fn likelihood<S: Simd>(snr: Vector<S>) -> Vector<S> {
    let way = (snr.max(LOW_SNR).min(HIGH_SNR) - LOW_SNR) * (1.0 / (HIGH_SNR - LOW_SNR));
    let bow = way
        .mul_add(-0.3069, 0.8045)
        .mul_add(way, -0.9609)
        .mul_add(way, 0.8609);
    way.mul_add(
        bow.mul_add(1.0 - way, 1.0 - LEAST_LIKELIHOOD),
        LEAST_LIKELIHOOD,
    )
    .min(1.0)
}

/// Smooths by a triangle of 31 bins, with zeros beyond the ends: a box of 16, twice, each made by
/// adding neighbours 1, 2, 4 and 8 apart.
#[inline(always)]
fn smooth31<S: Simd>(simd: S, values: &[f32], out: &mut [f32]) {
    #[inline(always)]
    fn add_earlier<S: Simd, const SLIDE: usize>(
        here: Vector<S>,
        last: &mut Vector<S>,
    ) -> Vector<S> {
        here + std::mem::replace(last, here).slide::<SLIDE>(here)
    }
    let (mut boxes, mut last) = ([[splat(simd, 0.0); 4]; 2], splat(simd, 0.0));
    for at in starts(values.len() + LANES) {
        let mut sums = load_or_zero(simd, values, at);
        for last in &mut boxes {
            sums = add_earlier::<S, 15>(sums, &mut last[0]);
            sums = add_earlier::<S, 14>(sums, &mut last[1]);
            sums = add_earlier::<S, 12>(sums, &mut last[2]);
            sums = add_earlier::<S, 8>(sums, &mut last[3]);
        }
        // The sums are centred 15 bins back.
        let centred = std::mem::replace(&mut last, sums).slide::<15>(sums);
        if at > 0 {
            store(centred * (1.0 / 256.0), out, at - LANES);
        }
    }
}
