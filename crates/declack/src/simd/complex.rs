use std::ops::Deref;

use super::*;

/// Sixteen complex numbers.
#[derive(Clone, Copy)]
pub struct Complex<S: Simd> {
    pub re: Vector<S>,
    pub im: Vector<S>,
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    pub fn load(simd: S, [re, im]: &[impl Deref<Target = [f32]>; 2], at: usize) -> Self {
        Self {
            re: load(simd, re, at),
            im: load(simd, im, at),
        }
    }

    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self {
            re: self.re,
            im: -self.im,
        }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self {
            re: self.re.mul_sub(other.re, self.im * other.im),
            im: self.re.mul_add(other.im, self.im * other.re),
        }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            re: self.re + other.re,
            im: self.im + other.im,
        }
    }

    /// The squared magnitude.
    #[inline(always)]
    pub fn power(self) -> Vector<S> {
        self.re.mul_add(self.re, self.im * self.im)
    }
}
