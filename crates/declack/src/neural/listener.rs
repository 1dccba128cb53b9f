use super::Model;
use super::features::{Features, Measured};
use super::network::Network;
use super::nodes::taught_nodes;
use super::readout::Outputs;
use crate::Profile;
use crate::stage::{Framing, Spectrum};

/// After this many frames of digital silence nothing is left in the window.
const SILENT_FRAMES: usize = 5;

/// Takes one channel's spectra through the features and `neural`'s network.
#[derive(Clone)]
pub struct Listener {
    features: Features,
    pub(super) network: Network,
    silent_frames: usize,
}

impl Listener {
    /// A listener that has been taught these profiles.
    pub fn new(framing: &Framing, model: &Model, profiles: &[Profile]) -> Self {
        let nodes: Vec<_> = profiles.iter().flat_map(taught_nodes).collect();
        Self {
            features: Features::new(framing),
            network: Network::new(&model.neural, &nodes),
            silent_frames: SILENT_FRAMES,
        }
    }

    /// Takes the next frame, and returns whether the one before it was heard. In digital silence
    /// the network waits.
    pub fn step(&mut self, next: &Spectrum) -> bool {
        self.silent_frames = match next.is_silent() {
            true if self.silent_frames == SILENT_FRAMES => return false,
            true => self.silent_frames + 1,
            false => 0,
        };
        self.network.step(self.features.step(next));
        true
    }

    /// What `neural` says of the frame that was last heard.
    pub fn read_out(&self, outputs: &mut Outputs) {
        self.network.read_out(outputs);
    }

    pub(super) fn measure(&self, measured: &mut Measured) {
        self.features.measure(measured);
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.features.reset();
        self.network.reset();
        self.silent_frames = SILENT_FRAMES;
    }
}
