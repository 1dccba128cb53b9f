use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

use super::LANES;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; LANES]);

/// Floats that start on a cache line and fill whole vectors, so kernels need no remainder loop.
#[derive(Clone, Debug)]
pub struct Buffer(Box<[CacheLine]>);

impl Buffer {
    /// At least `len` copies of `value`.
    pub fn filled(len: usize, value: f32) -> Self {
        Self(vec![CacheLine([value; LANES]); len.div_ceil(LANES)].into())
    }

    /// At least `len` zeros.
    pub fn zeros(len: usize) -> Self {
        Self::filled(len, 0.0)
    }

    /// The values, then zeros.
    pub fn padded(values: &[f32]) -> Self {
        let mut buffer = Self::zeros(values.len());
        buffer[..values.len()].copy_from_slice(values);
        buffer
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        bytemuck::must_cast_slice(&self.0)
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::must_cast_slice_mut(&mut self.0)
    }
}
