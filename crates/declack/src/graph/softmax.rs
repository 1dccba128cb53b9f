//! From the exponents of a kernel to affinities that sum to one.

use crate::simd::*;

/// Affinities stop at e⁻³⁰, so that their products are not denormal.
const LEAST_EXPONENT: f32 = -30.0;

/// Which nodes are normalised together.
#[derive(Clone, Copy)]
pub enum Graphs {
    One,
    OneInEachLane,
}

/// Replaces exponents by their exponentials, scaled to sum to one in each graph.
#[inline(always)]
pub fn softmax<S: Simd>(simd: S, values: &mut [f32], graphs: Graphs) {
    // Without this shift, every affinity of most frames would underflow.
    let mut largest = splat(simd, f32::MIN);
    for at in starts(values.len()) {
        largest = largest.max(load(simd, values, at));
    }
    if let Graphs::One = graphs {
        largest = splat(simd, largest.reduce_max());
    }
    for at in starts(values.len()) {
        store(
            exp((load(simd, values, at) - largest).max(LEAST_EXPONENT)),
            values,
            at,
        );
    }
    let scale = 1.0
        / match graphs {
            Graphs::One => splat(simd, sum(simd, values)),
            Graphs::OneInEachLane => lane_sums(simd, values),
        };
    for at in starts(values.len()) {
        store(load(simd, values, at) * scale, values, at);
    }
}
