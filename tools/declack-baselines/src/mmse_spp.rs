//! Noise tracking by speech presence (Gerkmann and Hendriks 2012), with the LSA gain.

use anyhow::Result;
use declack::internals::Lsa;
use declack::stage::{Spectrum, Stage};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use crate::spectrogram::{framing, run};

const LANES: usize = 16;
/// The first frames' windows are mostly empty. The next few are taken to hold noise alone.
const PARTIAL_FRAMES: usize = 2;
const START_FRAMES: usize = 12;
/// The SNR that speech is assumed to have where it is present. Tuned, like the rest.
const TYPICAL_SNR: f32 = 300.0;
/// The share of the noise power that each 10 ms frame keeps.
const NOISE_MEMORY: f32 = 0.99;
/// The decision-directed rule's smoothing, and its least prior SNR.
const SNR_MEMORY: f32 = 0.98;
const LEAST_PRIOR_SNR: f32 = 0.003_16;
/// Where the presence, smoothed by this, stays above the cap, it is capped so that tracking goes on.
const PRESENCE_MEMORY: f32 = 0.94;
const PRESENCE_CAP: f32 = 0.99;

/// Tracks the noise in each bin by the probability that speech is absent.
pub fn mmse_spp(samples: &[f32], rate: u32) -> Result<Vec<f32>> {
    let framing = framing(rate)?;
    let bins = framing.padded_bins();
    run(samples, &framing, MmseSpp::new(bins))
}

#[derive(Clone)]
struct MmseSpp {
    frames: usize,
    noise_power: Vec<f32>,
    mean_presence: Vec<f32>,
    output_power: Vec<f32>,
}

impl MmseSpp {
    fn new(bins: usize) -> Self {
        Self {
            frames: 0,
            noise_power: vec![1.0; bins],
            mean_presence: vec![0.5; bins],
            output_power: vec![0.0; bins],
        }
    }

    fn track(&mut self, power: &[f32]) {
        self.frames += 1;
        let averaged = self.frames.saturating_sub(PARTIAL_FRAMES).max(1);
        let state = self.noise_power.iter_mut().zip(&mut self.mean_presence);
        for ((noise, mean_presence), &power) in state.zip(power) {
            let share = if averaged <= START_FRAMES {
                1.0 / averaged as f32
            } else {
                let evidence = power / *noise * TYPICAL_SNR / (1.0 + TYPICAL_SNR);
                let mut presence = 1.0 / (1.0 + (1.0 + TYPICAL_SNR) * (-evidence).exp());
                *mean_presence += (1.0 - PRESENCE_MEMORY) * (presence - *mean_presence);
                if *mean_presence > PRESENCE_CAP {
                    presence = presence.min(PRESENCE_CAP);
                }
                (1.0 - NOISE_MEMORY) * (1.0 - presence)
            };
            *noise = (1.0 - share) * *noise + share * power;
        }
    }
}

impl Stage for MmseSpp {
    fn lookahead(&self) -> usize {
        0
    }

    fn step(&mut self, spectrum: &Spectrum, _keep_background: bool, gains: &mut [f32]) -> bool {
        if !spectrum.is_silent() {
            self.track(spectrum.power());
        }
        dispatch!(Level::baseline(), simd => for at in (0..gains.len()).step_by(LANES) {
            let [power, noise, last] = [spectrum.power(), &self.noise_power, &self.output_power]
                .map(|values| f32x16::from_slice(simd, &values[at..at + LANES]));
            let lsa = Lsa::decision_directed(power / noise, last / noise, SNR_MEMORY, LEAST_PRIOR_SNR);
            let power_gain = lsa.power_gain().min(1.0);
            power_gain.sqrt().store_slice(&mut gains[at..at + LANES]);
            (power_gain * power).store_slice(&mut self.output_power[at..at + LANES]);
        });
        false
    }

    fn reset(&mut self) {
        *self = Self::new(self.noise_power.len());
    }
}
