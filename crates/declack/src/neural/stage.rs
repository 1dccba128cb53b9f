use super::features::Features;
use super::neighbours::FILTERED_BINS;
use super::network::Network;
use super::nodes::{Graph, taught_nodes};
use crate::bands::{BANDS, Bands, spread};
use crate::gate::Gate;
use crate::simd::*;
use crate::stage::{Framing, Spectrum, Stage};
use crate::{Estimate, Profile};

/// The probabilities of a transient at which a hit begins and ends.
const HIT: Gate = Gate::new(0.7, 0.35);
/// A hit begins only if it averages 5 dB over the steady noise; less is the noise's own roughness.
const LEAST_HEIGHT: f32 = 3.0;
/// The step into a stream's first frames is not a hit.
const OPENING_FRAMES: u64 = 3;
/// A hit is reported until its power is this share (−13 dB) of its peak, though its tail is
/// removed for longer. The peak fades by this much a frame, so that a softer hit can follow.
const REPORTED_SHARE: f32 = 0.05;
const PEAK_KEPT: f32 = 0.93;
/// −21 dB: much higher, and the noise that it lets through begins to cost quality.
const LEAST_OF_CLASSICAL: f32 = 0.09;
/// IMCRA overstates the noise a little, and more so among hits.
const ROOM_SHARE: f32 = 0.7;
/// After this many frames of digital silence nothing is left in the window, and the network waits.
const SILENT_FRAMES: usize = 5;

/// The `neural` method.
#[derive(Clone)]
pub struct NeuralStage {
    features: Features,
    network: Network,
    turns: [[f32; FILTERED_BINS]; 2],
    is_turning: bool,
    gate: Gate,
    hit_peak: f32,
    silent_frames: usize,
}

impl NeuralStage {
    pub fn new(framing: &Framing, profiles: &[Profile]) -> Self {
        let nodes: Vec<_> = profiles.iter().flat_map(taught_nodes).collect();
        Self {
            features: Features::new(framing),
            network: Network::new(Graph::new(&nodes)),
            turns: [[0.0; FILTERED_BINS]; 2],
            is_turning: false,
            gate: HIT,
            hit_peak: 0.0,
            silent_frames: SILENT_FRAMES,
        }
    }

    /// In very loud noise the network may mute speech that it is unsure of. So, away from
    /// transients, its gains are not let fall far below OM-LSA's.
    fn speech_gains(&self) -> Bands {
        let (network, classical) = (&self.network, self.features.classical_gains());
        let mut gains = [0.0; BANDS];
        run!(simd => for at in starts(BANDS) {
            let steady = load(simd, network.background_gains(), at);
            let floor = load(simd, classical, at) * steady * steady * LEAST_OF_CLASSICAL;
            store(load(simd, network.speech_gains(), at).max(floor), &mut gains, at);
        });
        gains
    }

    /// The gains that leave the background, but never dig below the steady noise: that would
    /// leave a hole in the room tone.
    fn room_gains(&self) -> Bands {
        let (power, noise) = (self.features.power(), self.features.noise_power());
        let mut gains = [0.0; BANDS];
        run!(simd => for at in starts(BANDS) {
            let floor = (load(simd, noise, at) * ROOM_SHARE / load(simd, power, at)).sqrt();
            store(load(simd, self.network.background_gains(), at).max(floor), &mut gains, at);
        });
        gains
    }

    /// The transient's power, and its mean height over the steady noise.
    fn transient(&self) -> (f32, f32) {
        let (power, noise) = (self.features.power(), self.features.noise_power());
        run!(simd => {
            let [mut total, mut heights] = [splat(simd, 0.0); 2];
            for at in starts(BANDS) {
                let cut = 1.0 - load(simd, self.network.background_gains(), at);
                let removed = cut * cut * load(simd, power, at);
                total += removed;
                heights += removed / load(simd, noise, at);
            }
            (total.reduce_sum(), heights.reduce_sum() / BANDS as f32)
        })
    }
}

impl Stage for NeuralStage {
    fn lookahead(&self) -> usize {
        1
    }

    fn step(&mut self, spectrum: &Spectrum, keep_background: bool, gains: &mut [f32]) -> bool {
        self.silent_frames = if spectrum.is_silent() {
            self.silent_frames + 1
        } else {
            0
        };
        self.is_turning = !keep_background && self.silent_frames <= SILENT_FRAMES;
        if self.silent_frames > SILENT_FRAMES {
            (self.silent_frames, self.gate) = (SILENT_FRAMES, HIT);
            gains.fill(1.0);
            return false;
        }
        self.network.step(self.features.step(spectrum));
        let (removed, height) = self.transient();
        let may_begin = self.features.frames() > OPENING_FRAMES && height > LEAST_HEIGHT;
        let hit = (may_begin || self.gate.is_open()) && self.gate.update(self.network.hit());
        match (keep_background, hit) {
            (false, _) => {
                spread(&self.speech_gains(), gains);
                let neighbours = &self.features.neighbours;
                neighbours.filter(self.network.taps(), gains, &mut self.turns);
            }
            (true, true) => spread(&self.room_gains(), gains),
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

    fn turns(&self) -> [&[f32]; 2] {
        let count = if self.is_turning { FILTERED_BINS } else { 0 };
        self.turns.each_ref().map(|part| &part[..count])
    }

    fn estimate(&self, what: Estimate, power: &[f32], out: &mut [f32]) -> bool {
        match what {
            Estimate::NoisePower => spread(self.features.noise_power(), out),
            Estimate::SpeechPresence => spread(self.network.speech_gains(), out),
            Estimate::TransientPower if !self.gate.is_open() => out.fill(0.0),
            Estimate::TransientPower => {
                spread(self.network.background_gains(), out);
                out.iter_mut()
                    .zip(power)
                    .for_each(|(gain, power)| *gain = power * (1.0 - *gain * *gain));
            }
            _ => return false,
        }
        true
    }

    fn reset(&mut self) {
        self.features.reset();
        self.network.reset();
        (self.gate, self.hit_peak, self.silent_frames) = (HIT, 0.0, SILENT_FRAMES);
    }
}
