//! Sixteen-lane vectors, compiled for each instruction set and chosen at run time.
//!
//! A kernel is an `#[inline(always)]` function generic over [`Simd`], entered through [`run!`].
//! Closures inside one must be `#[inline(always)]` too, or they lose the instruction set.

mod buffer;
mod complex;
mod level;
mod math;

pub use fearless_simd::prelude::*;

pub use buffer::Buffer;
pub use complex::Complex;
pub use level::level;
pub(crate) use level::run;
pub use math::{exp, ln, sigmoid, within};

pub const LANES: usize = 16;
pub type Vector<S> = fearless_simd::f32x16<S>;

/// The start of each vector in a slice of this length.
#[inline(always)]
pub fn starts(len: usize) -> impl Iterator<Item = usize> {
    (0..len / LANES).map(|index| index * LANES)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> Vector<S> {
    Vector::from_slice(simd, &values[at..at + LANES])
}

/// Like [`load`], but zeros from the slice's end on.
#[inline(always)]
pub fn load_or_zero<S: Simd>(simd: S, values: &[f32], at: usize) -> Vector<S> {
    if at + LANES <= values.len() {
        load(simd, values, at)
    } else {
        splat(simd, 0.0)
    }
}

#[inline(always)]
pub fn store<S: Simd>(vector: Vector<S>, values: &mut [f32], at: usize) {
    vector.store_slice(&mut values[at..at + LANES]);
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Vector<S> {
    Vector::splat(simd, value)
}

/// `from` at a share of 0, `to` at 1.
#[inline(always)]
pub fn mix<S: Simd>(
    from: Vector<S>,
    to: Vector<S>,
    share: impl SimdInto<Vector<S>, S>,
) -> Vector<S> {
    (to - from).mul_add(share, from)
}

/// The vector at `at`, smoothed over neighbours by (¼, ½, ¼), with zeros beyond the ends.
#[inline(always)]
pub fn smooth3<S: Simd>(simd: S, values: &[f32], at: usize) -> Vector<S> {
    let here = load(simd, values, at);
    let below = if at == 0 {
        splat(simd, 0.0)
    } else {
        load(simd, values, at - LANES)
    };
    let above = load_or_zero(simd, values, at + LANES);
    (below.slide::<15>(here) + here.slide::<1>(above)).mul_add(0.25, here * 0.5)
}

/// The sum of a slice of whole vectors.
#[inline(always)]
pub fn sum<S: Simd>(simd: S, values: &[f32]) -> f32 {
    lane_sums(simd, values).reduce_sum()
}

#[inline(always)]
pub fn lane_sums<S: Simd>(simd: S, values: &[f32]) -> Vector<S> {
    let mut total = splat(simd, 0.0);
    for at in starts(values.len()) {
        total += load(simd, values, at);
    }
    total
}

/// The sum of a matrix's rows, each `VECTORS` vectors long, times their weights. The number of
/// rows is even.
#[inline(always)]
pub fn combine<S: Simd, const VECTORS: usize>(
    simd: S,
    weights: &[f32],
    rows: &[f32],
    out: &mut [f32],
) {
    // Narrow rows alternate between two sums, to hide the multiplier's latency.
    let second = usize::from(VECTORS * LANES <= 4 * S::f32s::LEN);
    let mut sums = [[splat(simd, 0.0); VECTORS]; 2];
    for (weights, rows) in weights
        .as_chunks::<2>()
        .0
        .iter()
        .zip(rows.chunks_exact(2 * VECTORS * LANES))
    {
        for (row, sum) in [(0, 0), (1, second)] {
            for (vector, sum) in sums[sum].iter_mut().enumerate() {
                *sum =
                    load(simd, rows, (row * VECTORS + vector) * LANES).mul_add(weights[row], *sum);
            }
        }
    }
    for (vector, at) in starts(VECTORS * LANES).enumerate() {
        store(sums[0][vector] + sums[1][vector], out, at);
    }
}
