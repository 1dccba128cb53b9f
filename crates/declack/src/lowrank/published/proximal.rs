//! The proximal operators of the three norms in (7).

use std::mem::MaybeUninit;

use faer::diag::Diag;
use faer::dyn_stack::MemStack;
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par, unzip, zip};

/// The proximal operator of the ℓ₁ norm: the paper's 𝒮ℛ.
#[inline(always)]
pub fn shrink(value: f32, threshold: f32) -> f32 {
    (value.abs() - threshold).max(0.0).copysign(value)
}

/// The proximal operator of the ℓ₂,₁ norm, in place: the paper's Ω.
pub fn shrink_columns(matrix: &mut Mat<f32>, threshold: f32) {
    for column in matrix.col_iter_mut() {
        let share = (1.0 - threshold / column.squared_norm_l2().sqrt()).max(0.0);
        zip!(column).for_each(|unzip!(value)| *value *= share);
    }
}

/// `out = left × right`, on this thread and without allocating.
pub fn multiply(mut out: MatMut<f32>, left: MatRef<f32>, right: MatRef<f32>) {
    /// faer allocates a packing buffer in a thread's first product of larger matrices than this.
    const TILE: usize = 16;
    let tiles = |len: usize| (0..len).step_by(TILE).map(move |at| at..len.min(at + TILE));
    out.fill(0.0);
    for columns in tiles(right.ncols()) {
        for rows in tiles(left.nrows()) {
            for inner in tiles(left.ncols()) {
                matmul(
                    out.as_mut().get_mut(rows.clone(), columns.clone()),
                    Accum::Add,
                    left.get(rows.clone(), inner.clone()),
                    right.get(inner, columns.clone()),
                    1.0,
                    Par::Seq,
                );
            }
        }
    }
}

/// Room to work on the singular values of matrices of one shape.
///
/// They come from the eigenvalues of the smaller Gram matrix, at a fraction of the cost of an SVD.
#[derive(Clone)]
pub struct SingularValues {
    gram: Mat<f32>,
    vectors: Mat<f32>,
    /// In rising order.
    squares: Diag<f32>,
    scratch: Vec<MaybeUninit<u8>>,
}

impl SingularValues {
    /// For matrices of this shape or its transpose.
    pub fn new(rows: usize, columns: usize) -> Self {
        let side = rows.min(columns);
        let needs = self_adjoint_evd_scratch::<f32>(
            side,
            ComputeEigenvectors::Yes,
            Par::Seq,
            Default::default(),
        );
        Self {
            gram: Mat::zeros(side, side),
            vectors: Mat::zeros(side, side),
            squares: Diag::zeros(side),
            scratch: vec![MaybeUninit::uninit(); needs.unaligned_bytes_required()],
        }
    }

    /// The largest singular value.
    pub fn largest(&mut self, matrix: MatRef<f32>) -> f32 {
        let wide = matrix.nrows() < matrix.ncols();
        self.find_gram(if wide { matrix.transpose() } else { matrix });
        self.decompose_gram();
        self.squares[self.gram.nrows() - 1].max(0.0).sqrt()
    }

    /// The proximal operator of the nuclear norm: the paper's Θ.
    pub fn shrink(&mut self, matrix: MatRef<f32>, threshold: f32, mut out: MatMut<f32>) {
        if matrix.nrows() < matrix.ncols() {
            return self.shrink(matrix.transpose(), threshold, out.transpose_mut());
        }
        if matrix.squared_norm_l2() <= threshold * threshold {
            return out.fill(0.0);
        }
        self.find_gram(matrix);
        self.decompose_gram();
        let side = self.gram.nrows();
        let dropped = (0..side)
            .take_while(|&k| self.squares[k] <= threshold * threshold)
            .count();
        for k in dropped..side {
            let root_share = (1.0 - threshold / self.squares[k].sqrt()).max(0.0).sqrt();
            zip!(self.vectors.col_mut(k)).for_each(|unzip!(value)| *value *= root_share);
        }
        let kept = self.vectors.subcols(dropped, side - dropped);
        multiply(self.gram.as_mut(), kept, kept.transpose());
        multiply(out, matrix, self.gram.as_ref());
    }

    fn find_gram(&mut self, tall: MatRef<f32>) {
        multiply(self.gram.as_mut(), tall.transpose(), tall);
    }

    fn decompose_gram(&mut self) {
        let outcome = self_adjoint_evd(
            self.gram.as_ref(),
            self.squares.as_mut(),
            Some(self.vectors.as_mut()),
            Par::Seq,
            MemStack::new(&mut self.scratch),
            Default::default(),
        );
        // Audio must go on: a matrix that does not converge counts as zero for this one step.
        if outcome.is_err() {
            self.squares.as_mut().fill(0.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::lowrank::planted::{random, relative_error, shrunk_by_svd};

    /// `found` must minimise threshold × norm(x) + ½‖x − input‖², so no small step may lower that.
    fn assert_proximal(
        input: &Mat<f32>,
        found: &Mat<f32>,
        threshold: f32,
        norm: impl Fn(&Mat<f32>) -> f32,
    ) {
        let cost = |x: &Mat<f32>| threshold * norm(x) + 0.5 * (x - input).squared_norm_l2();
        let mut rng = Rng::with_seed(1);
        let sideways = (0..100).map(|_| random(input.nrows(), input.ncols(), &mut rng));
        for direction in sideways.chain([found.clone(), input - found]) {
            for step in [-0.02, 0.02] {
                let moved = found + faer::Scale(step) * &direction;
                assert!(cost(&moved) >= cost(found) - 1e-5);
            }
        }
    }

    #[test]
    fn each_operator_minimises_its_own_problem() {
        let input = random(6, 5, &mut Rng::with_seed(2));

        let sparse = Mat::from_fn(6, 5, |row, column| shrink(input[(row, column)], 0.4));
        assert_proximal(&input, &sparse, 0.4, |x| x.norm_l1());

        let mut columns = input.clone();
        shrink_columns(&mut columns, 1.3);
        assert_proximal(&input, &columns, 1.3, |x| {
            x.col_iter().map(|column| column.norm_l2()).sum()
        });

        let mut low_rank = input.clone();
        SingularValues::new(6, 5).shrink(input.as_ref(), 0.9, low_rank.as_mut());
        assert_proximal(&input, &low_rank, 0.9, |x| {
            x.thin_svd().unwrap().S().column_vector().sum()
        });
    }

    #[test]
    fn singular_values_match_a_full_svd_for_tall_and_wide_matrices() {
        for (rows, columns) in [(129, 32), (20, 70), (32, 32)] {
            let input = random(rows, columns, &mut Rng::with_seed(3));
            let mut values = SingularValues::new(rows, columns);
            let largest = values.largest(input.as_ref());
            assert!((largest / input.thin_svd().unwrap().S()[0] - 1.0).abs() < 1e-5);

            let mut out = input.clone();
            values.shrink(input.as_ref(), 0.6 * largest, out.as_mut());
            assert!(relative_error(&out, &shrunk_by_svd(&input, 0.6 * largest)) < 1e-4);
            values.shrink(input.as_ref(), 1.01 * largest, out.as_mut());
            assert_eq!(out.norm_l2(), 0.0);
        }
    }

    #[test]
    fn zero_columns_stay_zero() {
        let mut zeros = Mat::zeros(4, 3);
        shrink_columns(&mut zeros, 0.5);
        assert_eq!(zeros.norm_l1(), 0.0);
    }
}
