//! Elementary functions on vectors: minimax polynomials, good to about one part in 10⁵.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::i32x16;

use super::*;

const MANTISSA_BITS: u32 = 23;

/// Holds each lane between `low`, which is zero or less, and `high`, which is positive.
#[inline(always)]
pub fn within<S: Simd>(x: Vector<S>, low: f32, high: f32) -> Vector<S> {
    if !cfg!(target_family = "wasm") {
        return x.max(low).min(high);
    }
    // WebAssembly's float `max` takes eight x86 instructions, and comparing the bits takes one.
    let raised: i32x16<S> = if low == 0.0 {
        x.bitcast::<i32x16<S>>().max(0)
    } else {
        x.to_bits().min(low.to_bits()).bitcast()
    };
    raised.min(high.to_bits() as i32).bitcast()
}

/// e^x, saturating at e^±60, well short of denormals and infinity.
#[inline(always)]
pub fn exp<S: Simd>(x: Vector<S>) -> Vector<S> {
    // Adding 1.5 × 2²³ leaves the nearest integer in the mantissa's low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = within(x, -60.0, 60.0) * LOG2_E;
    let rounded = x + ROUND;
    let part = x - (rounded - ROUND);
    let power = part
        .mul_add(0.009_582_833, 0.055_906_58)
        .mul_add(part, 0.240_241);
    let power = power.mul_add(part, 0.693_124_2).mul_add(part, 1.0);
    Vector::from_bits(power.to_bits() + (rounded.to_bits() << MANTISSA_BITS))
}

/// ln x for positive normal x; 0 gives about −88.
#[inline(always)]
pub fn ln<S: Simd>(x: Vector<S>) -> Vector<S> {
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let part = (bits - (exponent << MANTISSA_BITS)).bitcast::<Vector<S>>() - 1.0;
    let ratio = part
        .mul_add(0.175_136_1, -0.273_509_8)
        .mul_add(part, 0.337_346_8);
    let ratio = ratio.mul_add(part, -0.499_232_9).mul_add(part, 0.999_918_8);
    exponent.to_float::<Vector<S>>().mul_add(LN_2, ratio * part)
}

#[inline(always)]
pub fn sigmoid<S: Simd>(x: Vector<S>) -> Vector<S> {
    1.0 / (exp(-x) + 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn match_the_standard_library() {
        for step in -590..590 {
            let x = step as f32 * 0.1003;
            let [e, l, s] = run!(simd => {
                let v = splat(simd, x);
                [exp(v)[0], ln(splat(simd, x.exp()))[0], sigmoid(v)[0]]
            });
            assert!((e / x.exp() - 1.0).abs() < 1e-5, "exp({x})");
            assert!((l - x).abs() < 2e-5, "ln(exp({x}))");
            assert!((s - 1.0 / (1.0 + (-x).exp())).abs() < 1e-5, "sigmoid({x})");
        }
    }
}
