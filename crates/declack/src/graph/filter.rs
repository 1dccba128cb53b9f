//! The fitted graph, and the pass from features to each band's shares of transient and background.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::coarse::{COARSE, LOW};
use super::context::FEATURES;
use super::softmax::{Graphs, softmax};
use crate::simd::*;

/// Dimensions of the space in which distances are measured.
pub const METRIC: usize = 48;
/// The nodes form sixteen graphs of eight, one graph to a lane, and their outputs are summed.
/// Together they tell apart far more states than one graph of as many nodes.
pub const FITTED_NODES: usize = 8 * LANES;
/// Distances use only the bands below 8 kHz, so a graph fitted at one rate works at another.
pub const COMPARED: usize = FEATURES / COARSE * LOW;
/// The transient's share of each band's power, and then the background's.
pub const SHARES: usize = 2 * COARSE;
/// Values stored at each node, its local model: the logit of each share, and then a weight for
/// each band's own features in the transient's share.
pub const KNOWN: usize = SHARES + COARSE;

const fn after(last: Range<usize>, len: usize) -> Range<usize> {
    last.end..last.end + len
}

/// Where each matrix lies among the parameters, row by row.
pub const PROJECTION: Range<usize> = 0..COMPARED * METRIC;
pub const POSITIONS: Range<usize> = after(PROJECTION, METRIC * FITTED_NODES);
pub const OFFSETS: Range<usize> = after(POSITIONS, FITTED_NODES);
pub const KNOWLEDGE: Range<usize> = after(OFFSETS, FITTED_NODES * KNOWN);
pub const OWN_WEIGHTS: Range<usize> = after(KNOWLEDGE, 2 * FEATURES);

/// Where a share's own features lie in a frame, and their weights among the parameters.
#[inline(always)]
pub fn own_features(share: usize) -> impl Iterator<Item = (usize, usize)> {
    let weights = OWN_WEIGHTS.start + share / COARSE * FEATURES;
    (0..FEATURES / COARSE)
        .map(move |kind| kind * COARSE + share % COARSE)
        .map(move |feature| (feature, weights + feature))
}

/// The weight that a frame's nodes give a share's own features. For the background it is 1.
#[inline(always)]
pub fn trust<S: Simd>(simd: S, known: &[f32], share: usize) -> Vector<S> {
    if share < COARSE {
        load(simd, known, SHARES + share)
    } else {
        splat(simd, 1.0)
    }
}

/// A fitted graph.
#[derive(Clone)]
pub struct FittedGraph {
    pub(super) parameters: Buffer,
}

/// The values at each step of the pass, with a row for each frame.
#[derive(Clone)]
pub struct Pass {
    pub features: Buffer,
    pub compared: Buffer,
    pub points: Buffer,
    pub affinities: Buffer,
    pub known: Buffer,
    /// Each share's own features, weighted and summed.
    pub own: Buffer,
    pub shares: Buffer,
}

impl Pass {
    pub fn new(frames: usize) -> Self {
        let [features, compared, points, affinities, known, own, shares] = [
            FEATURES,
            COMPARED,
            METRIC,
            FITTED_NODES,
            KNOWN,
            SHARES,
            SHARES,
        ]
        .map(|width| Buffer::zeros(frames * width));
        Self {
            features,
            compared,
            points,
            affinities,
            known,
            own,
            shares,
        }
    }
}

impl FittedGraph {
    /// Changes whenever stored parameters would no longer mean the same; profiles then refit.
    pub const VERSION: u16 = 2;
    pub const PARAMETERS: usize = OWN_WEIGHTS.end;

    /// The version and the parameters, as a profile's file stores them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let parameters = self.parameters.iter().flat_map(|value| value.to_le_bytes());
        (Self::VERSION.to_le_bytes().into_iter())
            .chain(parameters)
            .collect()
    }

    /// `None` unless the bytes could have come from a fit by this release.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (floats, _) = bytes
            .strip_prefix(&Self::VERSION.to_le_bytes())?
            .as_chunks();
        let values: Vec<f32> = floats.iter().copied().map(f32::from_le_bytes).collect();
        let is_sound =
            values.len() == Self::PARAMETERS && values.iter().all(|value| value.abs() < 1e3);
        is_sound.then(|| Self {
            parameters: Buffer::padded(&values),
        })
    }

    /// Fills in the rest of the pass from its features.
    pub(super) fn apply(&self, pass: &mut Pass) {
        run!(simd => self.apply_with(simd, pass));
    }

    #[inline(always)]
    fn apply_with<S: Simd>(&self, simd: S, pass: &mut Pass) {
        let parameters = &*self.parameters;
        for (low, all) in
            (pass.compared.chunks_exact_mut(LOW)).zip(pass.features.chunks_exact(COARSE))
        {
            low.copy_from_slice(&all[..LOW]);
        }
        product::<S, { METRIC / LANES }>(
            simd,
            &pass.compared,
            &parameters[PROJECTION],
            &mut pass.points,
        );
        // The kernel (6), normalised as in (17). Of −‖point − node‖², the point's own square
        // cancels, which leaves a product and an offset for each node.
        product::<S, { FITTED_NODES / LANES }>(
            simd,
            &pass.points,
            &parameters[POSITIONS],
            &mut pass.affinities,
        );
        for graphs in pass.affinities.chunks_exact_mut(FITTED_NODES) {
            for at in starts(FITTED_NODES) {
                store(
                    load(simd, graphs, at) + load(simd, &parameters[OFFSETS], at),
                    graphs,
                    at,
                );
            }
            softmax(simd, graphs, Graphs::OneInEachLane);
        }
        product::<S, { KNOWN / LANES }>(
            simd,
            &pass.affinities,
            &parameters[KNOWLEDGE],
            &mut pass.known,
        );
        for (frame, (features, known)) in pass
            .features
            .chunks_exact(FEATURES)
            .zip(pass.known.chunks_exact(KNOWN))
            .enumerate()
        {
            for at in starts(SHARES) {
                let mut own = splat(simd, 0.0);
                for (feature, weight) in own_features(at) {
                    own =
                        load(simd, features, feature).mul_add(load(simd, parameters, weight), own);
                }
                let logit = own.mul_add(trust(simd, known, at), load(simd, known, at));
                store(own, &mut pass.own, frame * SHARES + at);
                store(sigmoid(logit), &mut pass.shares, frame * SHARES + at);
            }
        }
    }
}

/// Rows times a matrix that is `VECTORS` vectors wide. One row, as in a stream, is too little
/// work to pay for a general product's set-up.
#[inline(always)]
fn product<S: Simd, const VECTORS: usize>(simd: S, rows: &[f32], matrix: &[f32], out: &mut [f32]) {
    let width = VECTORS * LANES;
    if out.len() == width {
        combine::<S, VECTORS>(simd, rows, matrix, out);
    } else {
        multiply(view(rows, matrix.len() / width), view(matrix, width), out);
    }
}

pub(super) fn view(values: &[f32], width: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / width, width)
}

pub(super) fn multiply(left: MatRef<f32>, right: MatRef<f32>, out: &mut [f32]) {
    let out = MatMut::from_row_major_slice_mut(out, left.nrows(), right.ncols());
    matmul(out, Accum::Replace, left, right, 1.0, Par::Seq);
}
