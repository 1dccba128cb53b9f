//! Activations in 16-bit fixed point, so that one instruction does 32 multiply-adds.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{i16x32, i32x16};

use crate::simd::*;

/// The fixed-point value of 1. Every activation lies within ±8.
pub const ONE: f32 = 2048.0;
/// Activations in a [`Packed`].
pub const PACKED: usize = 2 * LANES;

/// For a dense layer, 32 activations in a row. For a grouped layer, two for each of the groups.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Packed([i16; PACKED]);

impl Packed {
    pub fn zeros(count: usize) -> Box<[Self]> {
        bytemuck::zeroed_slice_box(count)
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> i16x32<S> {
        i16x32::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, values: i16x32<S>) {
        values.store_slice(&mut self.0);
    }
}

#[inline(always)]
fn fixed<S: Simd>(values: Vector<S>) -> i32x16<S> {
    // Adding 1.5 × 2²³ leaves the nearest integer in the low bits. WebAssembly's conversion is slow.
    const ROUND: f32 = 12_582_912.0;
    values.mul_add(ONE, ROUND).bitcast::<i32x16<S>>() - ROUND.to_bits() as i32
}

/// Two activations in each lane.
#[inline(always)]
pub fn pair<S: Simd>(first: Vector<S>, second: Vector<S>) -> i32x16<S> {
    (fixed(first) & 0xffff) | (fixed(second) << 16)
}

/// Packs a multiple of 32 activations for a dense layer.
#[inline(always)]
pub fn pack<S: Simd>(simd: S, values: &[f32], packed: &mut [Packed]) {
    for (values, packed) in values.chunks_exact(PACKED).zip(packed) {
        packed.store(fixed(load(simd, values, 0)).narrow(fixed(load(simd, values, LANES))));
    }
}

/// Packs an even number of rows, each with a value for every group, for a grouped layer.
#[inline(always)]
pub fn pack_rows<S: Simd>(simd: S, rows: &[f32], packed: &mut [Packed]) {
    for (rows, packed) in rows.chunks_exact(PACKED).zip(packed) {
        packed.store::<S>(pair(load(simd, rows, 0), load(simd, rows, LANES)).bitcast());
    }
}
