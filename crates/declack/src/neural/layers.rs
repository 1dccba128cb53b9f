//! Linear layers in fixed point, and the functions between them.
//!
//! A layer's input may stop short of its columns. The rest then count as zeros, and cost nothing.

use fearless_simd::{i16x32, i32x16};

use super::file::Matrix;
use super::packed::{ONE, Packed};
use crate::simd::*;

/// WebAssembly on x86 has registers for only two [`Vector`]s of running sums.
const FEW_REGISTERS: bool = cfg!(target_family = "wasm");

fn output_scales(matrix: &Matrix) -> Vec<f32> {
    matrix.scales.iter().map(|scale| scale / ONE).collect()
}

/// A layer with one input vector. Its cost is reading the weights, so they are 8-bit.
pub struct Dense {
    /// For each 32 rows and two columns, 32 words. A word's high byte is a weight in the first
    /// sixteen rows, and its low byte one in the other sixteen, plus 128.
    weights: Box<[Packed]>,
    columns: usize,
    scales: Buffer,
    biases: Buffer,
}

impl Dense {
    /// Takes 8-bit weights, in multiples of 32 rows and 32 columns.
    pub fn new(matrix: &Matrix) -> Self {
        let mut weights = Packed::zeros(matrix.rows() / (2 * LANES) * matrix.columns / 2);
        for (block, words) in weights.chunks_mut(matrix.columns / 2).enumerate() {
            for lane in 0..LANES {
                let [high, low] = [0, LANES].map(|half| {
                    matrix
                        .row(2 * LANES * block + half + lane)
                        .as_chunks::<2>()
                        .0
                });
                for (words, (high, low)) in words.iter_mut().zip(high.iter().zip(low)) {
                    bytemuck::must_cast_mut::<_, [[i16; 2]; LANES]>(words)[lane] =
                        [0, 1].map(|at| (high[at] << 8) + (low[at] + 128));
                }
            }
        }
        Self {
            weights,
            columns: matrix.columns,
            scales: Buffer::padded(&output_scales(matrix)),
            biases: Buffer::padded(&matrix.biases),
        }
    }

    pub fn apply(&self, input: &[Packed], output: &mut [f32]) {
        run!(simd => self.apply_with(simd, input, output));
    }

    #[inline(always)]
    fn apply_with<S: Simd>(&self, simd: S, input: &[Packed], output: &mut [f32]) {
        // As many running sums as the registers hold, to hide the multiplier's latency.
        if S::f32s::LEN == LANES {
            self.apply_unrolled::<S, 4>(simd, input, output);
        } else if FEW_REGISTERS {
            self.apply_unrolled::<S, 1>(simd, input, output);
        } else {
            self.apply_unrolled::<S, 2>(simd, input, output);
        }
    }

    #[inline(always)]
    fn apply_unrolled<S: Simd, const SUMS: usize>(
        &self,
        simd: S,
        input: &[Packed],
        output: &mut [f32],
    ) {
        let mut offset = i32x16::splat(simd, 0);
        for packed in input {
            offset += packed.load(simd).pairwise_dot_product(128);
        }
        let offset = offset.reduce_sum();
        let pairs = bytemuck::must_cast_slice::<_, i32>(input)
            .as_chunks::<SUMS>()
            .0;
        let words = self.weights.as_chunks::<SUMS>().0;
        for (block, words) in words.chunks_exact(self.columns / 2 / SUMS).enumerate() {
            let [mut high, mut whole] = [[i32x16::splat(simd, 0); SUMS]; 2];
            for (words, pairs) in words.iter().zip(pairs) {
                for sum in 0..SUMS {
                    let words = words[sum].load(simd);
                    let pair: i16x32<S> = i32x16::splat(simd, pairs[sum]).bitcast();
                    high[sum] += (words >> 8).pairwise_dot_product(pair);
                    whole[sum] += words.pairwise_dot_product(pair);
                }
            }
            for sum in 1..SUMS {
                (high[0], whole[0]) = (high[0] + high[sum], whole[0] + whole[sum]);
            }
            // The whole words' sum may wrap, but this difference is exact, and it spares
            // unpacking the low bytes.
            let low = whole[0] - (high[0] << 8) - offset;
            for (sums, at) in [
                (high[0], 2 * LANES * block),
                (low, 2 * LANES * block + LANES),
            ] {
                let (scale, bias) = (load(simd, &self.scales, at), load(simd, &self.biases, at));
                store(
                    sums.to_float::<Vector<S>>().mul_add(scale, bias),
                    output,
                    at,
                );
            }
        }
    }
}

/// A layer that sixteen groups of bands share, one group to a lane.
pub struct Grouped {
    /// For each eight rows and two columns, the eight pairs of weights.
    weights: Vec<[i32; ROW_BLOCK]>,
    pairs: usize,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

/// A grouped layer's rows are a multiple of this.
pub const ROW_BLOCK: usize = 8;

impl Grouped {
    pub fn new(matrix: &Matrix) -> Self {
        let pairs = matrix.columns / 2;
        let weights = (0..matrix.rows() / ROW_BLOCK * pairs).map(|index| {
            let (first, column) = (index / pairs * ROW_BLOCK, index % pairs * 2);
            std::array::from_fn(|row| {
                bytemuck::cast([column, column + 1].map(|at| matrix.row(first + row)[at]))
            })
        });
        Self {
            weights: weights.collect(),
            pairs,
            scales: output_scales(matrix),
            biases: matrix.biases.clone(),
        }
    }

    /// `output` gets a vector for each row.
    pub fn apply(&self, input: &[Packed], output: &mut [f32]) {
        run!(simd => self.apply_with(simd, input, output));
    }

    #[inline(always)]
    fn apply_with<S: Simd>(&self, simd: S, input: &[Packed], output: &mut [f32]) {
        // As many rows at a time as the registers hold.
        if S::f32s::LEN == LANES {
            self.apply_rows::<S, ROW_BLOCK>(simd, input, output);
        } else if FEW_REGISTERS {
            self.apply_rows::<S, 2>(simd, input, output);
        } else {
            self.apply_rows::<S, 4>(simd, input, output);
        }
    }

    #[inline(always)]
    fn apply_rows<S: Simd, const AT_ONCE: usize>(
        &self,
        simd: S,
        input: &[Packed],
        output: &mut [f32],
    ) {
        let terms = self
            .scales
            .as_chunks::<ROW_BLOCK>()
            .0
            .iter()
            .zip(self.biases.as_chunks::<ROW_BLOCK>().0);
        let blocks = self.weights.chunks_exact(self.pairs).zip(terms);
        let outputs = output[..self.scales.len() * LANES]
            .as_chunks_mut::<{ ROW_BLOCK * LANES }>()
            .0;
        for ((weights, (scales, biases)), output) in blocks.zip(outputs) {
            for part in 0..ROW_BLOCK / AT_ONCE {
                let mut sums = [i32x16::splat(simd, 0); AT_ONCE];
                for (weights, pair) in weights.iter().zip(input) {
                    let pair = pair.load(simd);
                    for (sum, &weight) in sums.iter_mut().zip(&weights[part * AT_ONCE..]) {
                        *sum += pair.pairwise_dot_product(
                            i32x16::splat(simd, weight).bitcast::<i16x32<S>>(),
                        );
                    }
                }
                for (index, sum) in sums.into_iter().enumerate() {
                    let row = part * AT_ONCE + index;
                    store(
                        sum.to_float::<Vector<S>>()
                            .mul_add(scales[row], biases[row]),
                        output,
                        row * LANES,
                    );
                }
            }
        }
    }
}

/// The gate's sigmoid times the value's tanh, with one division for both.
#[inline(always)]
fn gated<S: Simd>(gate: Vector<S>, value: Vector<S>) -> Vector<S> {
    let (growth, per_sigmoid) = (exp(value + value), exp(-gate) + 1.0);
    (growth - 1.0) / growth.mul_add(per_sigmoid, per_sigmoid)
}

/// One step of an LSTM whose `gates` hold the input, forget, candidate and output parts in turn.
/// The new outputs replace the first part.
#[inline(always)]
pub fn lstm<S: Simd>(simd: S, gates: &mut [f32], cells: &mut [f32]) {
    /// Far into tanh's saturation: a cell can neither grow for an hour nor take long to come back.
    const LARGEST_CELL: f32 = 100.0;
    let size = cells.len();
    for at in starts(size) {
        let added = gated(load(simd, gates, at), load(simd, gates, 2 * size + at));
        let cell = sigmoid(load(simd, gates, size + at)).mul_add(load(simd, cells, at), added);
        store(within(cell, -LARGEST_CELL, LARGEST_CELL), cells, at);
    }
    for at in starts(size) {
        store(
            gated(load(simd, gates, 3 * size + at), load(simd, cells, at)),
            gates,
            at,
        );
    }
}

/// The network's activation: its input, held within 0 to 6.
#[inline(always)]
pub fn rectify<S: Simd>(simd: S, values: &mut [f32]) {
    for at in starts(values.len()) {
        store(within(load(simd, values, at), 0.0, 6.0), values, at);
    }
}
