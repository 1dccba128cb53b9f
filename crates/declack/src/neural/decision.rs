//! Turns a network's outputs for a frame into the engine's gains, and says when a hit is sounding.

use bytemuck::Zeroable;

use super::features::Measured;
use super::neighbours::FILTERED_BINS;
use super::readout::Outputs;
use crate::bands::{BANDS, Bands, spread};
use crate::gate::Gate;
use crate::simd::*;
use crate::{Controls, Estimate};

/// The odds of a transient at which a hit begins and ends.
const HIT: Gate = Gate::new(2.3, 0.54);
/// A hit begins only if it averages 5 dB over the steady noise; less is the noise's own roughness.
const LEAST_HEIGHT: f32 = 3.0;
/// A hit is reported until its power is this share (−13 dB) of its peak, though its tail is
/// removed for longer. The peak fades by this much a frame, so that a softer hit can follow.
const REPORTED_SHARE: f32 = 0.05;
const PEAK_KEPT: f32 = 0.93;
/// −21 dB: much higher, and the noise that it lets through begins to cost quality.
const LEAST_OF_CLASSICAL: f32 = 0.09;
/// Talk is remembered for about a second: this much of it is left after each frame.
const TALK_KEPT: f32 = 0.99;
/// IMCRA overstates the noise a little, and more so among hits.
const ROOM_SHARE: f32 = 0.7;

#[derive(Clone)]
pub struct Decision {
    /// The network writes these before each [`decide`](Self::decide).
    pub outputs: Outputs,
    turns: [[f32; FILTERED_BINS]; 2],
    is_turning: bool,
    gate: Gate,
    hit_peak: f32,
    recent_talk: f32,
    threshold_scale: f32,
}

impl Decision {
    pub fn new() -> Self {
        Self {
            outputs: Outputs::zeroed(),
            turns: [[0.0; FILTERED_BINS]; 2],
            is_turning: false,
            gate: HIT,
            hit_peak: 0.0,
            recent_talk: 0.0,
            threshold_scale: 1.0,
        }
    }

    pub fn set_controls(&mut self, controls: &Controls) {
        self.threshold_scale = controls.threshold_scale();
    }

    pub fn reset(&mut self) {
        *self = Self {
            threshold_scale: self.threshold_scale,
            ..Self::new()
        };
    }

    /// For a frame that the network did not hear.
    pub fn leave(&mut self, gains: &mut [f32]) -> bool {
        (self.is_turning, self.gate) = (false, HIT);
        gains.fill(1.0);
        false
    }

    /// Writes each bin's gain, and returns whether a hit is to be reported.
    pub fn decide(&mut self, frame: &Measured, keep_background: bool, gains: &mut [f32]) -> bool {
        let (removed, height) = self.transient(frame);
        let may_begin = !frame.is_opening && height > LEAST_HEIGHT * self.threshold_scale;
        let odds = self.outputs.hit_odds / self.threshold_scale;
        let hit = (may_begin || self.gate.is_open()) && self.gate.update(odds);
        self.recent_talk = self
            .outputs
            .talk
            .max(self.recent_talk * TALK_KEPT + f32::EPSILON);
        self.is_turning = !keep_background;
        match (keep_background, hit) {
            (false, _) => {
                spread(&self.wanted_gains(frame), gains);
                frame
                    .neighbours
                    .filter(&self.outputs.taps, gains, &mut self.turns);
            }
            (true, true) => spread(&self.room_gains(frame), gains),
            (true, false) => gains.fill(1.0),
        }
        self.hit_peak = if hit {
            removed.max(self.hit_peak * PEAK_KEPT)
        } else {
            0.0
        };
        // With the background kept, every frame that is changed is reported.
        hit && (keep_background || removed > self.hit_peak * REPORTED_SHARE)
    }

    /// In very loud noise the network may mute speech that it is unsure of. So, around talk and
    /// away from transients, its gains are not let fall far below OM-LSA's.
    fn wanted_gains(&self, frame: &Measured) -> Bands {
        let share = LEAST_OF_CLASSICAL * self.recent_talk;
        let mut gains = [0.0; BANDS];
        run!(simd => for at in starts(BANDS) {
            let steady = load(simd, &self.outputs.background_gains, at);
            let floor = load(simd, &frame.classical_gains, at) * steady * steady * share;
            store(load(simd, &self.outputs.wanted_gains, at).max(floor), &mut gains, at);
        });
        gains
    }

    /// The gains that leave the background, but never dig below the steady noise: that would
    /// leave a hole in the room tone.
    fn room_gains(&self, frame: &Measured) -> Bands {
        let mut gains = [0.0; BANDS];
        run!(simd => for at in starts(BANDS) {
            let floor = (load(simd, &frame.noise_power, at) * ROOM_SHARE / load(simd, &frame.power, at)).sqrt();
            store(load(simd, &self.outputs.background_gains, at).max(floor), &mut gains, at);
        });
        gains
    }

    /// The transient's power, and its mean height over the steady noise.
    fn transient(&self, frame: &Measured) -> (f32, f32) {
        run!(simd => {
            let [mut total, mut heights] = [splat(simd, 0.0); 2];
            for at in starts(BANDS) {
                let cut = 1.0 - load(simd, &self.outputs.background_gains, at);
                let removed = cut * cut * load(simd, &frame.power, at);
                total += removed;
                heights += removed / load(simd, &frame.noise_power, at);
            }
            (total.reduce_sum(), heights.reduce_sum() / BANDS as f32)
        })
    }

    pub fn turns(&self) -> [&[f32]; 2] {
        let count = if self.is_turning { FILTERED_BINS } else { 0 };
        self.turns.each_ref().map(|part| &part[..count])
    }

    pub fn estimate(
        &self,
        frame: &Measured,
        what: Estimate,
        power: &[f32],
        out: &mut [f32],
    ) -> bool {
        match what {
            Estimate::NoisePower => spread(&frame.noise_power, out),
            Estimate::SpeechPresence => spread(&self.outputs.wanted_gains, out),
            Estimate::TransientPower if !self.gate.is_open() => out.fill(0.0),
            Estimate::TransientPower => {
                spread(&self.outputs.background_gains, out);
                for (gain, power) in out.iter_mut().zip(power) {
                    *gain = power * (1.0 - *gain * *gain);
                }
            }
            _ => return false,
        }
        true
    }
}
