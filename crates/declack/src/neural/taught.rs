//! How `neural` consults the taught sounds: it weighs the nodes by a learned likeness to what it hears.

use super::file::{Arrays, ModelError};
use super::groups::{GROUP_BANDS, GROUPS, WINDOW, pack_windows, ungroup};
use super::layers::{Dense, Grouped, rectify};
use super::nodes::{NODE_FRAMES, Node};
use super::packed::{PACKED, Packed, pack, pack_rows};
use super::tier::Tier;
use crate::bands::{BANDS, Bands};
use crate::simd::*;

/// Learned numbers in a node's key, and in its value. A number for each band follows both.
pub const LEARNED: usize = PACKED;
const WHOLE: usize = LEARNED + BANDS;
/// The corrections to a node's spectrum are held within this, so that it fits the fixed point.
const LARGEST_CORRECTION: f32 = 4.0;

/// The layers of `Taught` in `training/network.py`.
pub struct TaughtLayers {
    node: Dense,
    key_value: Dense,
    no_node: Buffer,
    detail: Vec<f32>,
    patch: Grouped,
    /// For each group: a correction to a node's spectrum, another to the nodes' mean spectrum, and
    /// a bias for the tier's first layer.
    patch_values: Grouped,
    query: Dense,
    hidden: [usize; 2],
}

impl TaughtLayers {
    pub fn read(arrays: &Arrays, tier: &Tier) -> Result<Self, ModelError> {
        let node = arrays.dense("taught.node", None, NODE_FRAMES * BANDS)?;
        let patch = arrays.grouped("taught.patch", None, WINDOW * 2 * NODE_FRAMES)?;
        let patch_values = Some(2 * GROUP_BANDS + tier.local_size());
        Ok(Self {
            key_value: Dense::new(&arrays.dense(
                "taught.key_value",
                Some(2 * LEARNED),
                node.rows(),
            )?),
            no_node: Buffer::padded(&arrays.floats("taught.no_node", &[LEARNED])?),
            detail: arrays.floats("taught.detail", &[BANDS])?,
            patch_values: Grouped::new(&arrays.grouped(
                "taught.patch_values",
                patch_values,
                patch.rows(),
            )?),
            query: Dense::new(&arrays.dense("taught.query", Some(LEARNED), tier.context_size())?),
            hidden: [node.rows(), patch.rows()],
            node: Dense::new(&node),
            patch: Grouped::new(&patch),
        })
    }

    /// The learned parts of a node's key and of its value.
    fn encode_whole(&self, node: &Node) -> Buffer {
        let mut input = Packed::zeros(NODE_FRAMES * BANDS / PACKED);
        let (mut hidden, mut packed) = (
            Buffer::zeros(self.hidden[0]),
            Packed::zeros(self.hidden[0] / PACKED),
        );
        let mut output = Buffer::zeros(2 * LEARNED);
        run!(simd => pack(simd, node.as_flattened(), &mut input));
        self.node.apply(&input, &mut hidden);
        run!(simd => {
            rectify(simd, &mut hidden);
            pack(simd, &hidden, &mut packed);
        });
        self.key_value.apply(&packed, &mut output);
        output
    }

    /// From each group's bands of a node and of the nodes' mean.
    fn encode_patches(&self, nodes: &[Node; 2], output: &mut [f32]) {
        let mut input = Packed::zeros(WINDOW * NODE_FRAMES);
        let (mut hidden, mut packed) = (
            Buffer::zeros(self.hidden[1] * GROUPS),
            Packed::zeros(self.hidden[1] / 2),
        );
        run!(simd => pack_windows(simd, nodes.as_flattened().as_flattened(), &mut input));
        self.patch.apply(&input, &mut hidden);
        run!(simd => {
            rectify(simd, &mut hidden);
            pack_rows(simd, &hidden, &mut packed);
        });
        self.patch_values.apply(&packed, output);
    }
}

/// The nodes of any number of profiles, as the network consults them.
pub struct Taught {
    /// For each sixteen nodes, a vector for each number of their keys.
    keys: Buffer,
    values: Buffer,
    pub mean_value: Buffer,
    /// What the nodes add to the tier's first layer.
    pub bias: Buffer,
}

impl Taught {
    /// Takes a multiple of sixteen nodes.
    pub fn new(layers: &TaughtLayers, tier: &Tier, nodes: &[Node]) -> Self {
        let mut taught = Self {
            keys: Buffer::zeros(nodes.len() * WHOLE),
            values: Buffer::zeros(nodes.len() * WHOLE),
            mean_value: Buffer::zeros(WHOLE),
            bias: Buffer::zeros(tier.local_size() * GROUPS),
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
        let mut patches = Buffer::zeros(2 * BANDS + taught.bias.len());
        for (index, (node, value)) in nodes
            .iter()
            .zip(taught.values.chunks_mut(WHOLE))
            .enumerate()
        {
            let (learned, spectrum) = (layers.encode_whole(node), &node[NODE_FRAMES / 2]);
            layers.encode_patches(&[*node, typical], &mut patches);
            let details = details(spectrum)
                .zip(&layers.detail)
                .map(|(detail, weight)| detail * weight);
            for (number, key) in learned[..LEARNED]
                .iter()
                .copied()
                .chain(details)
                .enumerate()
            {
                taught.keys[(index / LANES * WHOLE + number) * LANES + index % LANES] = key;
            }
            for (value, learned) in value.iter_mut().zip(&learned[LEARNED..]) {
                *value = learned.tanh();
            }
            value[LEARNED..].copy_from_slice(&corrected(spectrum, &patches));
            add_share(&mut taught.mean_value[..LEARNED], value);
            add_share(
                &mut taught.mean_value[LEARNED..],
                &corrected(spectrum, &patches[BANDS..]),
            );
            add_share(&mut taught.bias, &patches[2 * BANDS..]);
        }
        taught
    }

    pub fn node_count(&self) -> usize {
        self.values.len() / WHOLE
    }

    /// The nodes' values, weighted by their affinities to the tier's context and the bands' levels.
    /// One more node stands for everything that was not taught, and has a value of zero.
    pub fn consult(
        &self,
        layers: &TaughtLayers,
        context: &[Packed],
        levels: &[f32],
        affinities: &mut [f32],
    ) -> [f32; WHOLE] {
        let [mut query, mut value] = [[0.0; WHOLE]; 2];
        layers.query.apply(context, &mut query);
        query[LEARNED..].copy_from_slice(levels);
        run!(simd => {
            let mut untaught = splat(simd, 0.0);
            for at in starts(LEARNED) {
                untaught = load(simd, &query, at).mul_add(load(simd, &layers.no_node, at), untaught);
            }
            let untaught = splat(simd, untaught.reduce_sum());
            let mut largest = untaught;
            for (keys, at) in self.keys.chunks_exact(WHOLE * LANES).zip(starts(affinities.len())) {
                combine::<_, 1>(simd, &query, keys, &mut affinities[at..]);
                largest = largest.max(load(simd, affinities, at));
            }
            let largest = largest.reduce_max();
            for at in starts(affinities.len()) {
                store(exp(load(simd, affinities, at) - largest), affinities, at);
            }
            let total = exp(untaught - largest) + sum(simd, affinities);
            combine::<_, { WHOLE / LANES }>(simd, affinities, &self.values, &mut value);
            for at in starts(WHOLE) {
                store(load(simd, &value, at) / total, &mut value, at);
            }
        });
        value
    }
}

/// A spectrum's peaks and troughs: each band's height over its group's mean.
fn details(spectrum: &Bands) -> impl Iterator<Item = f32> {
    spectrum.chunks(GROUP_BANDS).flat_map(|group| {
        let mean = group.iter().sum::<f32>() / GROUP_BANDS as f32;
        group.iter().map(move |level| level - mean)
    })
}

fn corrected(spectrum: &Bands, rows: &[f32]) -> Bands {
    let mut corrections = [0.0; BANDS];
    run!(simd => ungroup(simd, rows, &mut corrections));
    std::array::from_fn(|band| {
        spectrum[band] + corrections[band].clamp(-LARGEST_CORRECTION, LARGEST_CORRECTION)
    })
}
