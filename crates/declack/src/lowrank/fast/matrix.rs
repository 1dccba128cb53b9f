//! Algebra on row-major matrices whose rows are one vector wide.
//!
//! At this size a general library spends longer on dispatch and packing than on arithmetic.

use std::ops::{Add, Deref, DerefMut, Mul, Sub};

use crate::simd::*;

/// Rows worked on at once: enough to hide an FMA's latency, few enough for AVX2's registers.
const TILE: usize = 4;

/// `out = left × right`. Each row of `left` is as long as `right` has rows.
pub fn multiply(left: &[f32], right: &[f32], out: &mut [f32]) {
    let inner = right.len() / LANES;
    run!(simd => for (left, out) in left.chunks_exact(TILE * inner).zip(out.chunks_exact_mut(TILE * LANES)) {
        let rows: [&[f32]; TILE] = std::array::from_fn(|row| &left[row * inner..][..inner]);
        let mut sums = [splat(simd, 0.0); TILE];
        for (k, factor) in right.chunks_exact(LANES).enumerate() {
            let factor = load(simd, factor, 0);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = factor.mul_add(row[k], *sum);
            }
        }
        for (sum, at) in sums.into_iter().zip(starts(out.len())) {
            store(sum, out, at);
        }
    });
}

/// `leftᵀ × right`.
pub fn gram(left: &[f32], right: &[f32]) -> Square {
    let mut out = Square::ZERO;
    run!(simd => for first in (0..LANES).step_by(TILE) {
        let mut sums = [splat(simd, 0.0); TILE];
        for (left, right) in left.chunks_exact(LANES).zip(right.chunks_exact(LANES)) {
            let right = load(simd, right, 0);
            for (sum, &left) in sums.iter_mut().zip(&left[first..first + TILE]) {
                *sum = right.mul_add(left, *sum);
            }
        }
        for (row, sum) in sums.into_iter().enumerate() {
            store(sum, &mut out, (first + row) * LANES);
        }
    });
    out
}

/// Turns sixteen rows into sixteen columns.
#[inline(always)]
pub fn transpose<S: Simd>(mut rows: [Vector<S>; LANES]) -> [Vector<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for row in 0..LANES / 2 {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + LANES / 2]);
        }
    }
    rows
}

/// A matrix of sixteen by sixteen.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Square([f32; LANES * LANES]);

impl Square {
    pub const ZERO: Self = Self([0.0; LANES * LANES]);
    pub const IDENTITY: Self = {
        let (mut identity, mut row) = (Self::ZERO, 0);
        while row < LANES {
            identity.0[row * LANES + row] = 1.0;
            row += 1;
        }
        identity
    };

    pub fn from_fn(entry: impl Fn(usize, usize) -> f32) -> Self {
        Self(std::array::from_fn(|at| entry(at / LANES, at % LANES)))
    }

    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        self.iter_mut().for_each(|value| *value = change(*value));
        self
    }

    pub fn trace(&self) -> f32 {
        self.iter().step_by(LANES + 1).sum()
    }

    pub fn transposed(&self) -> Self {
        gram(self, &Self::IDENTITY)
    }

    /// The inverse of a positive definite matrix, by Gauss–Jordan elimination in place.
    pub fn inverse(mut self) -> Self {
        run!(simd => for pivot in 0..LANES {
            let unit = load(simd, &Self::IDENTITY, pivot * LANES);
            let others = 1.0 - unit;
            let lead = load(simd, &self, pivot * LANES);
            let lead = lead.mul_add(others, unit) / self[pivot * LANES + pivot];
            for at in starts(self.len()) {
                let row = load(simd, &self, at) * others;
                store(lead.mul_add(-self[at + pivot], row), &mut self, at);
            }
            store(lead, &mut self, pivot * LANES);
        });
        self
    }

    /// With `self` as XᵀX, the W for which XW is X with `threshold` taken off its singular values.
    ///
    /// W = I − max(XᵀX/threshold², I)^−½, from products alone: no eigenvectors, no branches on data.
    pub fn shrinker(self, threshold: f32) -> Self {
        /// How near to 1 an eigenvalue can be and still be put on the right side of it.
        const RESOLUTION: f32 = 0.2;
        let excess = self * threshold.powi(-2) - Self::IDENTITY;
        let bound = gram(&excess, &excess).trace().sqrt().max(1.0);
        let scaled = excess * (1.0 / bound);
        let sign = newton_schulz(scaled, scaled, RESOLUTION / bound);
        let raised = (excess + sign * excess) * 0.5 + Self::IDENTITY;
        let (scale, least_root) = (1.0 / (bound + 1.0), (bound + 1.0).sqrt().recip());
        Self::IDENTITY - newton_schulz(raised * scale, Self::IDENTITY, least_root) * least_root
    }
}

/// z(zy)^−½, for commuting y and z whose product's eigenvalues have roots from `least` to 1.
///
/// Each step is scaled to lift the least root as far as it can without turning the largest over.
fn newton_schulz(mut y: Square, mut z: Square, least: f32) -> Square {
    const CONVERGED: f32 = 0.999;
    /// Caps the number of steps, and keeps rounding from flipping the largest eigenvalue's sign.
    const SMALLEST: f32 = 1e-4;
    let mut least = least.max(SMALLEST);
    while least < CONVERGED {
        let lift = 3.0 / (1.0 + least + least * least).max(1.02);
        let (linear, cubic) = (1.5 * lift.sqrt(), -0.5 * lift * lift.sqrt());
        let step = z * y * cubic + Square::IDENTITY * linear;
        (y, z) = (y * step, step * z);
        least *= linear + cubic * least * least;
    }
    z
}

impl Deref for Square {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.0
    }
}

impl DerefMut for Square {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.0
    }
}

impl Add for Square {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        self.iter_mut().zip(&*other).for_each(|(a, b)| *a += b);
        self
    }
}

impl Sub for Square {
    type Output = Self;

    #[inline(always)]
    fn sub(mut self, other: Self) -> Self {
        self.iter_mut().zip(&*other).for_each(|(a, b)| *a -= b);
        self
    }
}

impl Mul<f32> for Square {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self.map(|value| value * factor)
    }
}

impl Mul for Square {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let mut out = Self::ZERO;
        multiply(&self, &other, &mut out);
        out
    }
}

#[cfg(test)]
pub mod tests {
    use faer::{Mat, MatRef};
    use fastrand::Rng;

    use super::*;
    use crate::lowrank::planted::{random, relative_error, shrunk_by_svd};

    pub fn to_rows(matrix: &Mat<f32>) -> Vec<f32> {
        matrix
            .row_iter()
            .flat_map(|row| row.iter().copied())
            .collect()
    }

    pub fn from_rows(rows: &[f32]) -> Mat<f32> {
        MatRef::from_row_major_slice(rows, rows.len() / LANES, LANES).to_owned()
    }

    #[test]
    fn products_and_the_inverse_match_faer() {
        let mut rng = Rng::with_seed(9);
        let [wide, a, b] = [(8, 40), (40, 16), (40, 16)].map(|(m, n)| random(m, n, &mut rng));
        let mut product = vec![0.0; 8 * LANES];
        multiply(&to_rows(&wide), &to_rows(&a), &mut product);
        assert!(relative_error(&from_rows(&product), &(&wide * &a)) < 1e-6);

        let cross = gram(&to_rows(&a), &to_rows(&b));
        assert!(relative_error(&from_rows(&cross.transposed()), &(b.transpose() * &a)) < 1e-6);

        let definite = gram(&to_rows(&a), &to_rows(&a));
        let undone = from_rows(&(definite.inverse() * definite));
        assert!(relative_error(&undone, &Mat::identity(LANES, LANES)) < 1e-5);
    }

    #[test]
    fn the_shrinker_matches_a_full_svd() {
        let mut rng = Rng::with_seed(10);
        for strength in [0.0, 1.0, 10.0] {
            let strong = random(100, 2, &mut rng) * random(2, LANES, &mut rng);
            let matrix = random(100, LANES, &mut rng) + faer::Scale(strength) * strong;
            let rows = to_rows(&matrix);
            for threshold in [2.0, 6.0, 30.0, 1000.0] {
                let shrunk = &matrix * from_rows(&gram(&rows, &rows).shrinker(threshold));
                let error = (shrunk - shrunk_by_svd(&matrix, threshold)).norm_l2();
                assert!(
                    error < 0.01 * matrix.norm_l2(),
                    "{strength} {threshold}: {error}"
                );
            }
        }
    }
}
