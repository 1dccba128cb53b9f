//! Linear layers in fixed point.
//!
//! Activations are 16-bit, two to a lane, so one instruction does 32 multiply-adds. They are kept
//! in [`Buffer`]s, whose floats then only carry bits.

use fearless_simd::{i16x32, i32x16};

use crate::simd::*;

/// The fixed-point value of 1. With activations within ±8, no layer's sum can overflow.
const ONE: f32 = 2048.0;

/// A layer as it is stored: whole-number weights row by row, and a scale and a bias for each row.
pub struct Matrix {
    pub columns: usize,
    pub weights: Vec<i16>,
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Matrix {
    fn at(&self, row: usize, column: usize) -> i16 {
        self.weights
            .get(row * self.columns + column)
            .copied()
            .unwrap_or(0)
    }

    fn output_scales(&self) -> Vec<f32> {
        self.scales.iter().map(|scale| scale / ONE).collect()
    }
}

#[inline(always)]
fn fixed<S: Simd>(values: Vector<S>) -> i32x16<S> {
    (values * ONE).round_ties_even().to_int()
}

/// Two activations for each lane.
#[inline(always)]
pub fn pair<S: Simd>(first: Vector<S>, second: Vector<S>) -> Vector<S> {
    ((fixed(first) & 0xffff) | (fixed(second) << 16)).bitcast()
}

/// Converts activations, a multiple of 32, for a [`Dense`] layer: they fill half as many floats.
#[inline(always)]
pub fn pack<S: Simd>(simd: S, values: &[f32], packed: &mut [f32]) {
    for at in starts(values.len() / 2) {
        let (first, second) = (
            load(simd, values, 2 * at),
            load(simd, values, 2 * at + LANES),
        );
        store(fixed(first).narrow(fixed(second)).bitcast(), packed, at);
    }
}

/// A layer with one input vector. Its cost is reading the weights, so they are 8-bit.
pub struct Dense {
    /// For each 32 rows and two columns, 32 words. A word's high byte is a weight in the first
    /// sixteen rows, and its low byte one in the other sixteen, plus 128.
    weights: Buffer,
    scales: Buffer,
    biases: Buffer,
}

impl Dense {
    pub fn new(matrix: &Matrix) -> Self {
        let rows = matrix.scales.len().next_multiple_of(2 * LANES);
        let mut weights = Buffer::zeros(rows * matrix.columns / 4);
        let blocks = bytemuck::cast_slice_mut::<f32, [i16; 2]>(&mut weights)
            .chunks_mut(LANES * matrix.columns / 2);
        for (block, words) in blocks.enumerate() {
            for (index, words) in words.iter_mut().enumerate() {
                let (row, column) = (2 * LANES * block + index % LANES, index / LANES * 2);
                *words = [column, column + 1]
                    .map(|at| (matrix.at(row, at) << 8) + matrix.at(row + LANES, at) + 128);
            }
        }
        let padded = |mut values: Vec<f32>| {
            values.resize(rows, 0.0);
            Buffer::padded(&values)
        };
        Self {
            weights,
            scales: padded(matrix.output_scales()),
            biases: padded(matrix.biases.clone()),
        }
    }

    /// `input` is [`pack`]ed; `output` has room for the rows, rounded up to a multiple of 32.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, input: &[f32], output: &mut [f32]) {
        // As many running sums as the registers hold, to hide the multiplier's latency.
        if S::f32s::LEN == LANES {
            self.apply_unrolled::<S, 4>(simd, input, output);
        } else {
            self.apply_unrolled::<S, 2>(simd, input, output);
        }
    }

    #[inline(always)]
    fn apply_unrolled<S: Simd, const SUMS: usize>(
        &self,
        simd: S,
        input: &[f32],
        output: &mut [f32],
    ) {
        let mut offset = i32x16::splat(simd, 0);
        for at in starts(input.len()) {
            offset += load(simd, input, at)
                .bitcast::<i16x32<S>>()
                .pairwise_dot_product(128);
        }
        let offset = offset.reduce_sum();
        let pairs = bytemuck::cast_slice::<f32, i32>(input)
            .as_chunks::<SUMS>()
            .0;
        let words = bytemuck::cast_slice::<f32, [[i16; 32]; SUMS]>(&self.weights);
        for (block, words) in words.chunks_exact(pairs.len()).enumerate() {
            let [mut high, mut whole] = [[i32x16::splat(simd, 0); SUMS]; 2];
            for (words, pairs) in words.iter().zip(pairs) {
                for sum in 0..SUMS {
                    let words = i16x32::load_array_ref(simd, &words[sum]);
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
    weights: Vec<[i32; ROWS]>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

const ROWS: usize = 8;

impl Grouped {
    pub fn new(matrix: &Matrix) -> Self {
        let pairs = matrix.columns / 2;
        let weights = (0..matrix.scales.len() / ROWS * pairs).map(|index| {
            let (first, column) = (index / pairs * ROWS, index % pairs * 2);
            std::array::from_fn(|row| {
                bytemuck::cast([column, column + 1].map(|at| matrix.at(first + row, at)))
            })
        });
        Self {
            weights: weights.collect(),
            scales: matrix.output_scales(),
            biases: matrix.biases.clone(),
        }
    }

    /// `input` has a vector for each [`pair`] of columns; `output` gets one for each row.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, input: &[f32], output: &mut [f32]) {
        // As many rows at a time as the registers hold.
        if S::f32s::LEN == LANES {
            self.apply_rows::<S, ROWS>(simd, input, output);
        } else {
            self.apply_rows::<S, 4>(simd, input, output);
        }
    }

    #[inline(always)]
    fn apply_rows<S: Simd, const AT_ONCE: usize>(
        &self,
        simd: S,
        input: &[f32],
        output: &mut [f32],
    ) {
        let pairs = bytemuck::cast_slice::<f32, [i16; 32]>(input);
        let terms = self
            .scales
            .as_chunks::<ROWS>()
            .0
            .iter()
            .zip(self.biases.as_chunks::<ROWS>().0);
        let blocks = self.weights.chunks_exact(pairs.len()).zip(terms);
        let outputs = output[..self.scales.len() * LANES]
            .as_chunks_mut::<{ ROWS * LANES }>()
            .0;
        for ((weights, (scales, biases)), output) in blocks.zip(outputs) {
            for part in 0..ROWS / AT_ONCE {
                let mut sums = [i32x16::splat(simd, 0); AT_ONCE];
                for (weights, pair) in weights.iter().zip(pairs) {
                    let pair = i16x32::load_array_ref(simd, pair);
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

/// One step of an LSTM whose `gates` hold the input, forget, candidate and output parts in turn.
/// The new outputs replace the first part.
#[inline(always)]
pub fn lstm<S: Simd>(simd: S, gates: &mut [f32], cells: &mut [f32]) {
    /// Far into tanh's saturation: a cell can neither grow for an hour nor take long to come back.
    const LARGEST_CELL: f32 = 100.0;
    let size = cells.len();
    for at in starts(size) {
        let added = sigmoid(load(simd, gates, at)) * tanh(load(simd, gates, 2 * size + at));
        let cell = sigmoid(load(simd, gates, size + at)).mul_add(load(simd, cells, at), added);
        store(cell.max(-LARGEST_CELL).min(LARGEST_CELL), cells, at);
    }
    for at in starts(size) {
        store(
            sigmoid(load(simd, gates, 3 * size + at)) * tanh(load(simd, cells, at)),
            gates,
            at,
        );
    }
}

/// The network's activation: its input, held within 0 to 6.
#[inline(always)]
pub fn rectify<S: Simd>(simd: S, values: &mut [f32]) {
    for at in starts(values.len()) {
        store(load(simd, values, at).max(0.0).min(6.0), values, at);
    }
}
