//! The network of `studio`. One tier runs backwards over `neural`'s findings, so that it brings news
//! of what comes next, and another runs forwards again.

use std::ops::Range;
use std::sync::Arc;

use super::file::{Arrays, ModelError};
use super::groups::{GROUP_BANDS, GROUPS};
use super::layers::Grouped;
use super::network::{Network, NeuralLayers};
use super::packed::Packed;
use super::readout::{Outputs, ROWS};
use super::tier::{Added, Tier, TierState};
use crate::simd::*;

/// The frames that each backward pass serves.
pub const PASS_FRAMES: usize = 140;
/// A pass starts this many frames beyond them, so that each has heard some of its future.
const RUN_UP_FRAMES: usize = 50;
/// The frames that wait for their outputs.
pub const WAITING: usize = PASS_FRAMES + RUN_UP_FRAMES;

/// The layers of `Studio` in `training/network.py`.
pub struct StudioLayers {
    neural: Arc<NeuralLayers>,
    backward: Tier,
    forward: Tier,
    /// Corrections to `neural`'s rows, then music's share of each band.
    readout: Grouped,
    /// In packed pairs: where `neural`'s head lies in a frame's findings, and their length.
    head: Range<usize>,
    findings: usize,
}

impl StudioLayers {
    pub fn read(arrays: &Arrays, neural: &Arc<NeuralLayers>) -> Result<Self, ModelError> {
        let (head, findings) = neural.findings();
        let backward = Tier::read(arrays, "backward_tier", findings, Added::default())?;
        let inputs = head.len() + backward.head_size();
        let forward = Tier::read(arrays, "forward_tier", inputs, Added::default())?;
        let heads = backward.head_size() + forward.head_size();
        Ok(Self {
            neural: Arc::clone(neural),
            readout: Grouped::new(&arrays.grouped("readout", Some(ROWS + GROUP_BANDS), heads)?),
            head: head.start / 2..head.end / 2,
            findings: findings / 2,
            backward,
            forward,
        })
    }
}

/// The network's state for one channel. Frames are numbered from the last reset, and each has a
/// slot in the rings until [`WAITING`] more have come.
#[derive(Clone)]
pub struct StudioNetwork {
    layers: Arc<StudioLayers>,
    backward: TierState,
    forward: TierState,
    findings: Box<[Packed]>,
    /// The forward tier's inputs: `neural`'s head, then the backward tier's.
    heads: Box<[Packed]>,
    /// The backward tier's head, then the forward tier's.
    readout_input: Box<[Packed]>,
}

impl StudioNetwork {
    pub fn new(layers: &Arc<StudioLayers>) -> Self {
        Self {
            backward: TierState::new(&layers.backward, Added::default()),
            forward: TierState::new(&layers.forward, Added::default()),
            findings: Packed::zeros(WAITING * layers.findings),
            heads: Packed::zeros(
                PASS_FRAMES * (layers.head.len() + layers.backward.head_size() / 2),
            ),
            readout_input: Packed::zeros(
                (layers.backward.head_size() + layers.forward.head_size()) / 2,
            ),
            layers: Arc::clone(layers),
        }
    }

    pub fn reset(&mut self) {
        self.forward.reset();
    }

    /// Keeps what `neural` has found in a frame.
    pub fn keep(&mut self, frame: usize, neural: &mut Network) {
        let place = slot(&self.findings, WAITING, frame);
        neural.keep_findings(&mut self.findings[place]);
    }

    /// Runs backwards through the waiting frames from `first` on, less those that were not kept.
    pub fn look_ahead(&mut self, first: usize, was_kept: impl Fn(usize) -> bool) {
        self.backward.reset();
        for frame in (first..first + WAITING)
            .rev()
            .filter(|&frame| was_kept(frame))
        {
            let findings = &self.findings[slot(&self.findings, WAITING, frame)];
            self.backward
                .step(&self.layers.backward, findings, &[], |_, _, _| {});
            if frame < first + PASS_FRAMES {
                let place = slot(&self.heads, PASS_FRAMES, frame);
                let (neural, ahead) = self.heads[place].split_at_mut(self.layers.head.len());
                neural.copy_from_slice(&findings[self.layers.head.clone()]);
                ahead.copy_from_slice(self.backward.head());
            }
        }
    }

    /// Says what to do with the next of the frames that the last pass served.
    pub fn read_out(&mut self, frame: usize, removes_music: bool, outputs: &mut Outputs) {
        let layers = &*self.layers;
        let heads = &self.heads[slot(&self.heads, PASS_FRAMES, frame)];
        self.forward.step(&layers.forward, heads, &[], |_, _, _| {});
        let (neural, ahead) = heads.split_at(layers.head.len());
        self.readout_input[..ahead.len()].copy_from_slice(ahead);
        self.readout_input[ahead.len()..].copy_from_slice(self.forward.head());
        let mut own = [0.0; (ROWS + GROUP_BANDS) * GROUPS];
        layers.readout.apply(&self.readout_input, &mut own);
        let mut rows = layers.neural.rows(neural);
        run!(simd => for at in starts(rows.len()) {
            store(load(simd, &rows, at) + load(simd, &own, at), &mut rows, at);
        });
        outputs.read(&rows);
        if !removes_music {
            outputs.keep_music(&own[rows.len()..]);
        }
    }
}

/// A frame's place in a ring of so many slots.
fn slot(ring: &[Packed], slots: usize, frame: usize) -> Range<usize> {
    let size = ring.len() / slots;
    frame % slots * size..(frame % slots + 1) * size
}
