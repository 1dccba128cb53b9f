//! The network of `neural`, which hears the past and one frame more. `studio` goes on from it.

use std::sync::Arc;

use super::features::FEATURES;
use super::file::{Arrays, ModelError};
use super::groups::{GROUP_BANDS, GROUPS, WINDOW, pack_bands, pack_windows};
use super::layers::Grouped;
use super::nodes::Node;
use super::packed::{Packed, pack};
use super::readout::{Outputs, ROWS};
use super::taught::{LEARNED, Taught, TaughtLayers};
use super::tier::{Added, Tier, TierState};
use crate::bands::BANDS;
use crate::simd::*;

const INPUTS: usize = WINDOW * FEATURES;
/// Each group is shown its bands of the nodes' weighted spectrum, then of their mean spectrum.
const TAUGHT: Added = Added {
    full_band: LEARNED,
    each_group: 2 * GROUP_BANDS,
};

/// The layers of `Neural` in `training/network.py`.
pub struct NeuralLayers {
    tier: Tier,
    taught: TaughtLayers,
    readout: Grouped,
}

impl NeuralLayers {
    pub fn read(arrays: &Arrays) -> Result<Self, ModelError> {
        let tier = Tier::read(arrays, "tier", INPUTS, TAUGHT)?;
        Ok(Self {
            taught: TaughtLayers::read(arrays, &tier)?,
            readout: Grouped::new(&arrays.grouped("readout", Some(ROWS), tier.head_size())?),
            tier,
        })
    }

    /// The last layer's rows for this head.
    pub fn rows(&self, head: &[Packed]) -> [f32; ROWS * GROUPS] {
        let mut rows = [0.0; ROWS * GROUPS];
        self.readout.apply(head, &mut rows);
        rows
    }

    /// Where the head lies among each group's findings, and how many those are.
    #[cfg(feature = "studio")]
    pub fn findings(&self) -> (std::ops::Range<usize>, usize) {
        let head = INPUTS..INPUTS + self.tier.head_size();
        (head.clone(), head.end + TAUGHT.each_group)
    }
}

/// The network's state for one channel.
#[derive(Clone)]
pub struct Network {
    layers: Arc<NeuralLayers>,
    taught: Arc<Taught>,
    input: Box<[Packed]>,
    affinities: Buffer,
    state: TierState,
}

impl Network {
    /// A network that has been taught these nodes.
    pub fn new(layers: &Arc<NeuralLayers>, nodes: &[Node]) -> Self {
        let taught = Taught::new(&layers.taught, &layers.tier, nodes);
        let added = if nodes.is_empty() {
            Added::default()
        } else {
            TAUGHT
        };
        let mut state = TierState::new(&layers.tier, added);
        let (learned, spectrum) = taught.mean_value.split_at(LEARNED);
        if !nodes.is_empty() {
            run!(simd => {
                pack(simd, learned, state.added_to_summary());
                pack_bands(simd, spectrum, &mut state.added_to_groups()[GROUP_BANDS / 2..]);
            });
        }
        Self {
            layers: Arc::clone(layers),
            input: Packed::zeros(INPUTS / 2),
            affinities: Buffer::zeros(taught.node_count()),
            taught: Arc::new(taught),
            state,
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.state.reset();
    }

    /// Takes a frame's features.
    pub fn step(&mut self, features: &[f32]) {
        let (layers, taught, affinities) = (&*self.layers, &*self.taught, &mut *self.affinities);
        run!(simd => pack_windows(simd, features, &mut self.input));
        let consult = |context: &[Packed], to_message: &mut [Packed], to_groups: &mut [Packed]| {
            if !affinities.is_empty() {
                let value = taught.consult(&layers.taught, context, &features[..BANDS], affinities);
                run!(simd => {
                    pack(simd, &value[..LEARNED], to_message);
                    pack_bands(simd, &value[LEARNED..], to_groups);
                });
            }
        };
        self.state
            .step(&layers.tier, &self.input, &taught.bias, consult);
    }

    /// Says what to do with the last frame.
    pub fn read_out(&self, outputs: &mut Outputs) {
        outputs.read(&self.layers.rows(self.state.head()));
    }

    /// Keeps the last frame's input, head and any taught spectra.
    #[cfg(feature = "studio")]
    pub fn keep_findings(&mut self, findings: &mut [Packed]) {
        let (input, rest) = findings.split_at_mut(self.input.len());
        let (head, taught) = rest.split_at_mut(self.state.head().len());
        input.copy_from_slice(&self.input);
        head.copy_from_slice(self.state.head());
        for (kept, value) in taught.iter_mut().zip(self.state.added_to_groups()) {
            *kept = *value;
        }
    }
}
