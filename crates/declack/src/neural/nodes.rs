//! The taught graph: its nodes are frames of the hits, and its affinity is learned.

use super::groups::{GROUP_BANDS, WINDOW, grouped, pair_rows, pair_windows, ungroup};
use super::layers::{pack, rectify};
use super::network::LOCAL;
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
/// From each group's part of a node: a correction to its spectrum, another to the nodes' mean
/// spectrum, and a bias for the first layer.
const PATCH_VALUES: usize = 2 * GROUP_BANDS + LOCAL;
/// The corrections are held within this, so that the spectra fit the network's fixed point.
const LARGEST_CORRECTION: f32 = 4.0;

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
    /// The bias of the network's first layer, which the nodes adjust for each group.
    pub(super) local_bias: Buffer,
}

impl Graph {
    /// Takes [`NODES`] nodes from each of any number of profiles.
    pub fn new(nodes: &[[Bands; NODE_FRAMES]]) -> Self {
        let mut graph = Self {
            keys: Buffer::zeros(nodes.len() * KEY),
            known: Buffer::zeros(nodes.len() * KNOWN),
            mean: Buffer::zeros(KNOWN),
            local_bias: WEIGHTS.local_bias.clone(),
        };
        let add_share = |mean: &mut [f32], values: &[f32]| {
            for (mean, value) in mean.iter_mut().zip(values) {
                *mean += value / nodes.len() as f32;
            }
        };
        let mut typical = [[0.0; BANDS]; NODE_FRAMES];
        for node in nodes {
            add_share(typical.as_flattened_mut(), node.as_flattened());
        }
        for (index, (node, known)) in nodes.iter().zip(graph.known.chunks_mut(KNOWN)).enumerate() {
            let (whole, patches) = (encode_whole(node), encode_patches(&[*node, typical]));
            for number in 0..KEY {
                graph.keys[(index / LANES * KEY + number) * LANES + index % LANES] = whole[number];
                known[number] = whole[KEY + number].tanh();
            }
            known[KEY..].copy_from_slice(&corrected(&node[NODE_FRAMES / 2], &patches));
            add_share(&mut graph.mean[..KEY], known);
            add_share(
                &mut graph.mean[KEY..],
                &corrected(&node[NODE_FRAMES / 2], &patches[BANDS..]),
            );
            add_share(&mut graph.local_bias, &patches[2 * BANDS..]);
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

/// A node's key, then its value.
fn encode_whole(node: &[Bands; NODE_FRAMES]) -> Buffer {
    let (mut input, mut output) = (
        Buffer::zeros(NODE_FRAMES * BANDS / 2),
        Buffer::zeros(HIDDEN),
    );
    run!(simd => {
        pack(simd, node.as_flattened(), &mut input);
        WEIGHTS.node.apply(simd, &input, &mut output);
        rectify(simd, &mut output);
        pack(simd, &output, &mut input);
        WEIGHTS.key_value.apply(simd, &input[..HIDDEN / 2], &mut output);
    });
    output
}

/// Each group's [`PATCH_VALUES`], from its bands of a node and of the nodes' mean.
fn encode_patches(nodes: &[[Bands; NODE_FRAMES]; 2]) -> Buffer {
    let mut input = Buffer::zeros(grouped(WINDOW * 2 * NODE_FRAMES));
    let (mut hidden, mut output) = (
        Buffer::zeros(HIDDEN * LANES),
        Buffer::zeros(PATCH_VALUES * LANES),
    );
    run!(simd => {
        pair_windows(simd, nodes.as_flattened().as_flattened(), &mut input);
        WEIGHTS.patch.apply(simd, &input, &mut hidden);
        rectify(simd, &mut hidden);
        pair_rows(simd, &hidden, &mut input);
        WEIGHTS.patch_values.apply(simd, &input[..grouped(HIDDEN)], &mut output);
    });
    output
}

fn corrected(spectrum: &Bands, rows: &[f32]) -> Bands {
    let mut corrections = [0.0; BANDS];
    run!(simd => ungroup(simd, rows, &mut corrections));
    std::array::from_fn(|band| {
        spectrum[band] + corrections[band].clamp(-LARGEST_CORRECTION, LARGEST_CORRECTION)
    })
}
