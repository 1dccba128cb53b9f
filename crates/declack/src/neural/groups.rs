//! The 128 bands as sixteen groups of eight, one group to a lane.

use fearless_simd::i32x16;

use super::packed::{Packed, pair};
use crate::bands::BANDS;
use crate::simd::*;

/// The groups of bands.
pub const GROUPS: usize = LANES;
pub const GROUP_BANDS: usize = BANDS / LANES;
/// A group also sees this many bands on each side.
const HALO: usize = 2;
/// The bands that a group sees.
pub const WINDOW: usize = GROUP_BANDS + 2 * HALO;

/// Packs an even number of rows of bands as the input of a grouped layer, band by band.
#[inline(always)]
pub fn pack_windows<S: Simd>(simd: S, rows: &[f32], packed: &mut [Packed]) {
    let (zero, pairs) = (i32x16::splat(simd, 0), rows.len() / BANDS / 2);
    for (index, rows) in rows.chunks_exact(2 * BANDS).enumerate() {
        let mut bands = [zero; GROUP_BANDS];
        for (vector, at) in bands.iter_mut().zip(starts(BANDS)) {
            *vector = pair(load(simd, rows, at), load(simd, rows, BANDS + at));
        }
        let bands = by_group(bands);
        for place in 0..WINDOW {
            let vector = match place {
                0..HALO => zero.slide::<15>(bands[place + GROUP_BANDS - HALO]),
                _ if place < HALO + GROUP_BANDS => bands[place - HALO],
                _ => bands[place - HALO - GROUP_BANDS].slide::<1>(zero),
            };
            packed[place * pairs + index].store::<S>(vector.bitcast());
        }
    }
}

/// Puts eight rows of a grouped layer's output in the order of the bands, as far as `bands` goes.
#[inline(always)]
pub fn ungroup<S: Simd>(simd: S, rows: &[f32], bands: &mut [f32]) {
    for (vector, at) in by_band(vectors(simd, rows))
        .into_iter()
        .zip(starts(bands.len()))
    {
        store(vector, bands, at);
    }
}

#[inline(always)]
fn vectors<S: Simd>(simd: S, bands: &[f32]) -> [Vector<S>; GROUP_BANDS] {
    let mut vectors = [splat(simd, 0.0); GROUP_BANDS];
    for (vector, at) in vectors.iter_mut().zip(starts(BANDS)) {
        *vector = load(simd, bands, at);
    }
    vectors
}

/// From bands in order to a vector for each place within a group, with one group to a lane.
#[inline(always)]
fn by_group<S: Simd, V: SimdBase<S>>(mut vectors: [V; GROUP_BANDS]) -> [V; GROUP_BANDS] {
    for _ in 0..GROUP_BANDS.ilog2() {
        let old = vectors;
        for index in 0..GROUP_BANDS / 2 {
            (vectors[index], vectors[index + GROUP_BANDS / 2]) =
                old[2 * index].deinterleave(old[2 * index + 1]);
        }
    }
    vectors
}

/// The reverse of [`by_group`].
#[inline(always)]
fn by_band<S: Simd>(mut vectors: [Vector<S>; GROUP_BANDS]) -> [Vector<S>; GROUP_BANDS] {
    for _ in 0..GROUP_BANDS.ilog2() {
        let old = vectors;
        for index in 0..GROUP_BANDS / 2 {
            (vectors[2 * index], vectors[2 * index + 1]) =
                old[index].interleave(old[index + GROUP_BANDS / 2]);
        }
    }
    vectors
}

/// Packs a value for each band as eight inputs of a grouped layer.
#[inline(always)]
pub fn pack_bands<S: Simd>(simd: S, bands: &[f32], packed: &mut [Packed]) {
    let rows = by_group(vectors(simd, bands));
    for index in 0..GROUP_BANDS / 2 {
        packed[index].store::<S>(pair(rows[2 * index], rows[2 * index + 1]).bitcast());
    }
}

/// Turns a table with a row for each group into a vector for each of its columns.
pub fn transposed(table: &[f32]) -> Buffer {
    let columns = table.len() / GROUPS;
    let values = (0..table.len()).map(|index| table[index % GROUPS * columns + index / GROUPS]);
    Buffer::padded(&values.collect::<Vec<_>>())
}
