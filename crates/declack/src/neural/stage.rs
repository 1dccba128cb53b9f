use super::features::Features;
use super::network::Network;
use super::nodes::{Graph, taught_nodes};
use crate::bands::spread;
use crate::gate::Gate;
use crate::stage::{Framing, Spectrum, Stage};
use crate::{Estimate, Profile};

/// The probabilities of a transient at which a hit begins and ends.
const HIT: Gate = Gate::new(0.6, 0.2);
/// After this many frames of digital silence nothing is left in the window, and the network waits.
const SILENT_FRAMES: usize = 5;

/// The `neural` method.
#[derive(Clone)]
pub struct NeuralStage {
    features: Features,
    network: Network,
    gate: Gate,
    silent_frames: usize,
}

impl NeuralStage {
    pub fn new(framing: &Framing, profiles: &[Profile]) -> Self {
        let nodes: Vec<_> = profiles.iter().flat_map(taught_nodes).collect();
        Self {
            features: Features::new(framing),
            network: Network::new(Graph::new(&nodes)),
            gate: HIT,
            silent_frames: SILENT_FRAMES,
        }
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
        if self.silent_frames > SILENT_FRAMES {
            (self.silent_frames, self.gate) = (SILENT_FRAMES, HIT);
            gains.fill(1.0);
            return false;
        }
        self.network.step(self.features.step(spectrum));
        let hit = self.gate.update(self.network.hit());
        match (keep_background, hit) {
            (false, _) => spread(self.network.speech_gains(), gains),
            (true, true) => spread(self.network.background_gains(), gains),
            (true, false) => gains.fill(1.0),
        }
        hit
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
        (self.gate, self.silent_frames) = (HIT, SILENT_FRAMES);
    }
}
