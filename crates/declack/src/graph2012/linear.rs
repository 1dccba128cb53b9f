//! The product that runs in every frame. faer's products may allocate, so they serve for fitting only.

use faer::MatRef;

use crate::simd::*;

/// Rows are taken four vectors at a time, which fit in any CPU's registers.
const VECTORS: usize = 4;
const BLOCK: usize = VECTORS * LANES;

/// A matrix laid out for multiplying one vector.
pub struct Linear {
    /// For each block of rows, its part of each column.
    blocks: Buffer,
    columns: usize,
}

impl Linear {
    pub fn new(matrix: MatRef<f32>) -> Self {
        let (rows, columns) = (matrix.nrows(), matrix.ncols().next_multiple_of(2));
        let mut blocks = Buffer::zeros(rows.next_multiple_of(BLOCK) * columns);
        for (index, column) in matrix.col_iter().enumerate() {
            for (row, &value) in column.iter().enumerate() {
                blocks[(row / BLOCK * columns + index) * BLOCK + row % BLOCK] = value;
            }
        }
        Self { blocks, columns }
    }

    /// Room for the output, which ends in zeros.
    pub fn output(&self) -> Buffer {
        Buffer::zeros(self.blocks.len() / self.columns)
    }

    /// `input` has an even length, and anything beyond the matrix's columns is ignored.
    pub fn apply(&self, input: &[f32], output: &mut [f32]) {
        let blocks = self.blocks.chunks_exact(self.columns * BLOCK);
        run!(simd => for (block, output) in blocks.zip(output.chunks_exact_mut(BLOCK)) {
            combine::<_, VECTORS>(simd, input, block, output);
        });
    }
}
