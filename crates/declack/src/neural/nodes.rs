//! The taught graph: its nodes are frames of the hits, and its affinity is learned.

use super::layers::{pack, rectify};
use super::weights::WEIGHTS;
use crate::Profile;
use crate::bands::{BANDS, Bands};
use crate::simd::*;

/// Nodes drawn from each profile.
pub const NODES: usize = 48;
/// A node holds its frame, the one before and the one after.
pub const NODE_FRAMES: usize = 3;

/// Numbers in a node's key, and in its value.
pub const KEY: usize = 32;
/// What a node knows: its value, then its spectrum.
const KNOWN: usize = KEY + BANDS;
const HIDDEN: usize = 64;

/// Frames are drawn in proportion to this power of their energy: mostly attacks, some tails.
const ENERGY_EXPONENT: f32 = 0.3;
/// A node's spectrum is floored this far (40 dB) below its own level.
const DEPTH: f32 = 1e-4;

/// A profile's nodes as log spectra, each relative to its own level.
pub fn taught_nodes(profile: &Profile) -> Vec<[Bands; NODE_FRAMES]> {
    let hits = profile.hits();
    let energy = |frame: &Bands| frame.iter().sum::<f32>();
    let mut total = 0.0;
    let mut frames = Vec::new();
    for hit in &hits {
        for (index, frame) in hit.iter().enumerate() {
            total += energy(frame).powf(ENERGY_EXPONENT);
            frames.push((total, hit, index));
        }
    }
    let node = |number: usize| {
        let mark = total * (number as f32 + 0.5) / NODES as f32;
        let (_, hit, index) = frames[frames
            .partition_point(|frame| frame.0 < mark)
            .min(frames.len() - 1)];
        let before = index
            .checked_sub(1)
            .map_or([0.0; BANDS], |before| hit[before]);
        let context = [before, hit[index], hit[(index + 1).min(hit.len() - 1)]];
        let level = context.iter().map(energy).sum::<f32>() / (NODE_FRAMES * BANDS) as f32;
        let level = level.max(f32::MIN_POSITIVE);
        context.map(|frame| frame.map(|power| (power / level + DEPTH).ln() * 0.25 + 1.0))
    };
    (0..NODES).map(node).collect()
}

/// Nodes as the network consults them.
pub struct Graph {
    /// For each sixteen nodes, a vector for each number of their keys.
    keys: Buffer,
    known: Buffer,
    /// The mean of what the nodes know.
    pub(super) mean: Buffer,
}

impl Graph {
    /// Takes [`NODES`] nodes from each of any number of profiles.
    pub fn new(nodes: &[[Bands; NODE_FRAMES]]) -> Self {
        let mut graph = Self {
            keys: Buffer::zeros(nodes.len() * KEY),
            known: Buffer::zeros(nodes.len() * KNOWN),
            mean: Buffer::zeros(KNOWN),
        };
        let (mut input, mut output) = (
            Buffer::zeros(NODE_FRAMES * BANDS / 2),
            Buffer::zeros(HIDDEN),
        );
        for (index, (node, known)) in nodes.iter().zip(graph.known.chunks_mut(KNOWN)).enumerate() {
            run!(simd => {
                pack(simd, node.as_flattened(), &mut input);
                WEIGHTS.node.apply(simd, &input, &mut output);
                rectify(simd, &mut output);
                pack(simd, &output, &mut input);
                WEIGHTS.key_value.apply(simd, &input[..HIDDEN / 2], &mut output);
            });
            for number in 0..KEY {
                graph.keys[(index / LANES * KEY + number) * LANES + index % LANES] = output[number];
                known[number] = output[KEY + number].tanh();
            }
            known[KEY..].copy_from_slice(&node[NODE_FRAMES / 2]);
            graph
                .mean
                .iter_mut()
                .zip(known)
                .for_each(|(mean, known)| *mean += *known / nodes.len() as f32);
        }
        graph
    }

    pub(super) fn len(&self) -> usize {
        self.known.len() / KNOWN
    }

    /// The graph filter: a query's affinities to the nodes, normalised, weight what is known at
    /// them. One more node stands for everything that was not taught, and knows nothing.
    #[inline(always)]
    pub(super) fn consult<S: Simd>(
        &self,
        simd: S,
        query: &[f32],
        affinities: &mut [f32],
        known: &mut [f32],
    ) {
        let mut untaught = splat(simd, 0.0);
        for at in starts(KEY) {
            untaught = load(simd, query, at).mul_add(load(simd, &WEIGHTS.no_node, at), untaught);
        }
        let untaught = splat(simd, untaught.reduce_sum());
        let mut largest = untaught;
        for (keys, at) in self
            .keys
            .chunks_exact(KEY * LANES)
            .zip(starts(affinities.len()))
        {
            combine::<S, 1>(simd, query, keys, &mut affinities[at..]);
            largest = largest.max(load(simd, affinities, at));
        }
        let largest = largest.reduce_max();
        for at in starts(affinities.len()) {
            store(exp(load(simd, affinities, at) - largest), affinities, at);
        }
        let total = exp(untaught - largest) + sum(simd, affinities);

        combine::<S, { KNOWN / LANES }>(simd, affinities, &self.known, known);
        for at in starts(KNOWN) {
            store(load(simd, known, at) / total, known, at);
        }
    }
}
