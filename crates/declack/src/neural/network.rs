//! One step of the network that `training/model.py` defines.
//!
//! The 128 bands form sixteen groups of eight. A small recurrent network runs on every group, one
//! group to a lane; a larger one sees all the groups, consults the taught graph, and sends each
//! group a message.

use std::sync::Arc;

use super::features::FEATURES;
use super::groups::{GROUP_BANDS, WINDOW, grouped, pair_bands, pair_rows, pair_windows, ungroup};
use super::layers::{lstm, pack, rectify};
use super::neighbours::{FILTERED_BINS, Taps};
use super::nodes::{Graph, KEY};
use super::weights::{WEIGHTS, Weights};
use crate::bands::BANDS;
use crate::simd::*;

pub(super) const LOCAL: usize = 48;
/// Of a group's local values, those that the full-band network sees.
const SHARED: usize = 32;
const SUMMARY: usize = 160;
const MEMORY: usize = 192;
const MESSAGE: usize = 16;
const GROUP_MEMORY: usize = 32;
const HEAD: usize = 48;

/// Where each part starts in a group's input.
const MESSAGE_AT: usize = grouped(LOCAL);
const SHAPE_AT: usize = MESSAGE_AT + grouped(MESSAGE);
const MEAN_SHAPE_AT: usize = SHAPE_AT + grouped(GROUP_BANDS);
const GROUP_MEMORY_AT: usize = MEAN_SHAPE_AT + grouped(GROUP_BANDS);
/// Where each part starts in the full-band state, after the summary.
const MEMORY_AT: usize = SUMMARY / 2;
const VALUE_AT: usize = MEMORY_AT + MEMORY / 2;

/// The network's state for one channel.
#[derive(Clone)]
pub struct Network {
    weights: &'static Weights,
    graph: Arc<Graph>,
    /// Packed inputs of the layer at hand.
    input: Buffer,
    output: Buffer,
    affinities: Buffer,
    full: Buffer,
    cells: Buffer,
    groups: Buffer,
    group_cells: Buffer,
    gains: Buffer,
    taps: Taps,
    hit: f32,
}

impl Network {
    /// A network that consults this graph.
    pub fn new(graph: Graph) -> Self {
        let mut groups = Buffer::zeros(GROUP_MEMORY_AT + grouped(GROUP_MEMORY));
        run!(simd => pair_bands(simd, &graph.mean[KEY..], &mut groups[MEAN_SHAPE_AT..]));
        Self {
            weights: &WEIGHTS,
            input: Buffer::zeros(grouped(WINDOW * FEATURES)),
            output: Buffer::zeros(4 * GROUP_MEMORY * LANES),
            affinities: Buffer::zeros(graph.len()),
            full: Buffer::zeros(VALUE_AT + KEY / 2),
            cells: Buffer::zeros(MEMORY),
            groups,
            group_cells: Buffer::zeros(GROUP_MEMORY * LANES),
            gains: Buffer::zeros(2 * BANDS),
            taps: [[0.0; FILTERED_BINS]; 4],
            hit: 0.0,
            graph: Arc::new(graph),
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.full.fill(0.0);
        self.cells.fill(0.0);
        self.groups[GROUP_MEMORY_AT..].fill(0.0);
        self.group_cells.fill(0.0);
        self.gains.fill(0.0);
        self.hit = 0.0;
    }

    /// Each band's gain that leaves the speech.
    pub fn speech_gains(&self) -> &[f32] {
        &self.gains[..BANDS]
    }

    /// Each band's gain that leaves the speech and the background.
    pub fn background_gains(&self) -> &[f32] {
        &self.gains[BANDS..]
    }

    /// How much of the neighbouring frames to add to the lowest bins.
    pub fn taps(&self) -> &Taps {
        &self.taps
    }

    /// The probability that a transient is sounding.
    pub fn hit(&self) -> f32 {
        self.hit
    }

    /// Takes a frame's features.
    pub fn step(&mut self, features: &[f32]) {
        run!(simd => self.encode_groups(simd, features));
        run!(simd => self.full_band(simd));
        run!(simd => self.decode_groups(simd));
    }

    #[inline(always)]
    fn encode_groups<S: Simd>(&mut self, simd: S, features: &[f32]) {
        pair_windows(simd, features, &mut self.input);
        let local = &mut self.output[..LOCAL * LANES];
        self.weights.local.apply(simd, &self.input, local);
        for at in starts(local.len()) {
            store(
                load(simd, local, at) + load(simd, &self.graph.local_bias, at),
                local,
                at,
            );
        }
        rectify(simd, local);
        pair_rows(simd, local, &mut self.groups);
    }

    #[inline(always)]
    fn full_band<S: Simd>(&mut self, simd: S) {
        let (weights, output) = (self.weights, &mut *self.output);
        let input = &mut self.input[..grouped(SHARED) + KEY / 2];
        input[..grouped(SHARED)].copy_from_slice(&self.groups[..grouped(SHARED)]);
        pack(simd, &self.graph.mean[..KEY], &mut input[grouped(SHARED)..]);
        weights.summary.apply(simd, input, output);
        rectify(simd, &mut output[..SUMMARY]);
        pack(simd, &output[..SUMMARY], &mut self.full);

        weights.memory.apply(simd, &self.full[..VALUE_AT], output);
        lstm(simd, output, &mut self.cells);
        pack(simd, &output[..MEMORY], &mut self.full[MEMORY_AT..]);

        let (query, known) = output.split_at_mut(KEY);
        weights.query.apply(simd, &self.full[..VALUE_AT], query);
        self.graph.consult(simd, query, &mut self.affinities, known);
        pack(simd, &known[..KEY], &mut self.full[VALUE_AT..]);
        pair_bands(simd, &known[KEY..], &mut self.groups[SHAPE_AT..]);

        weights.message.apply(simd, &self.full[MEMORY_AT..], output);
        self.hit = sigmoid(load(simd, output, MESSAGE * LANES))[0];
        rectify(simd, &mut output[..MESSAGE * LANES]);
        pair_rows(
            simd,
            &output[..MESSAGE * LANES],
            &mut self.groups[MESSAGE_AT..],
        );
    }

    #[inline(always)]
    fn decode_groups<S: Simd>(&mut self, simd: S) {
        let (weights, output) = (self.weights, &mut *self.output);
        weights.group_memory.apply(simd, &self.groups, output);
        lstm(simd, output, &mut self.group_cells);
        pair_rows(
            simd,
            &output[..GROUP_MEMORY * LANES],
            &mut self.groups[GROUP_MEMORY_AT..],
        );

        weights.head.apply(simd, &self.groups, output);
        rectify(simd, &mut output[..HEAD * LANES]);
        pair_rows(simd, &output[..HEAD * LANES], &mut self.input);
        weights
            .gains
            .apply(simd, &self.input[..grouped(HEAD)], output);
        let (logits, taps) = output.split_at(2 * BANDS);
        for (rows, gains) in logits
            .chunks_exact(BANDS)
            .zip(self.gains.chunks_exact_mut(BANDS))
        {
            ungroup(simd, rows, gains);
        }
        for at in starts(2 * BANDS) {
            store(sigmoid(load(simd, &self.gains, at)), &mut self.gains, at);
        }
        for (rows, taps) in taps.chunks_exact(BANDS).zip(&mut self.taps) {
            ungroup(simd, rows, taps);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::nodes::NODE_FRAMES;
    use super::super::weights::Reader;
    use super::*;

    #[test]
    fn matches_pytorch() {
        let mut reference = Reader(include_bytes!("../../tests/data/network-reference.bin"));
        let mut next = || -> Vec<f32> {
            reference
                .integers()
                .iter()
                .map(|&value| f32::from(value) / 4096.0)
                .collect()
        };
        let (features, nodes) = (next(), next());
        for nodes in [
            nodes.as_chunks::<BANDS>().0.as_chunks::<NODE_FRAMES>().0,
            &[],
        ] {
            let mut network = Network::new(Graph::new(nodes));
            let mut outputs = Vec::new();
            for frame in features.chunks(FEATURES * BANDS) {
                network.step(frame);
                outputs.extend(network.gains.iter().chain([&network.hit]));
                outputs.extend(network.taps.as_flattened());
            }
            let expected = next();
            assert_eq!(outputs.len(), expected.len());
            let errors: Vec<f32> = outputs
                .iter()
                .zip(expected)
                .map(|(ours, theirs): (&f32, f32)| (ours - theirs).abs())
                .collect();
            let (mean, worst) = (
                errors.iter().sum::<f32>() / errors.len() as f32,
                errors.iter().copied().fold(0.0, f32::max),
            );
            assert!(
                mean < 0.0005 && worst < 0.01,
                "mean error {mean}, worst {worst}"
            );
        }
    }
}
