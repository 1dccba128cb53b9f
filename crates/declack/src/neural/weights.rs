//! The embedded weights, as `training/export.py` writes them.

use std::sync::LazyLock;

use super::layers::{Dense, Grouped, Matrix};
use crate::simd::Buffer;

pub static WEIGHTS: LazyLock<Weights> =
    LazyLock::new(|| Weights::read(include_bytes!("../../data/network.bin")));

/// The layers, under their names in `training/model.py`.
pub struct Weights {
    pub node: Dense,
    pub key_value: Dense,
    pub no_node: Buffer,
    pub patch: Grouped,
    pub patch_values: Grouped,
    pub local: Grouped,
    pub local_bias: Buffer,
    pub summary: Dense,
    pub memory: Dense,
    pub query: Dense,
    /// The messages, then a row for the hit.
    pub message: Dense,
    pub group_memory: Grouped,
    pub head: Grouped,
    /// The gains, then the taps.
    pub gains: Grouped,
}

impl Weights {
    fn read(bytes: &[u8]) -> Self {
        let mut reader = Reader(bytes);
        Self {
            node: Dense::new(&reader.matrix()),
            key_value: Dense::new(&reader.matrix()),
            no_node: Buffer::padded(&reader.floats()),
            patch: Grouped::new(&reader.matrix()),
            patch_values: Grouped::new(&reader.matrix()),
            local: Grouped::new(&reader.matrix()),
            local_bias: Buffer::padded(&reader.floats()),
            summary: Dense::new(&reader.matrix()),
            memory: Dense::new(&reader.matrix()),
            query: Dense::new(&reader.matrix()),
            message: Dense::new(&reader.matrix()),
            group_memory: Grouped::new(&reader.matrix()),
            head: Grouped::new(&reader.matrix()),
            gains: Grouped::new(&reader.matrix()),
        }
    }
}

/// Reads little-endian arrays, each after its count and the size of one item.
pub struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    fn array(&mut self) -> (&[u8], usize) {
        let [count, size] =
            [0, 1].map(|index| u32::from_le_bytes(self.0.as_chunks().0[index]) as usize);
        let (array, rest) = self.0[8..].split_at(count * size);
        self.0 = rest;
        (array, size)
    }

    pub fn floats(&mut self) -> Vec<f32> {
        self.array()
            .0
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect()
    }

    pub fn integers(&mut self) -> Vec<i16> {
        match self.array() {
            (bytes, 1) => bytes.iter().map(|&byte| i16::from(byte as i8)).collect(),
            (bytes, _) => bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(i16::from_le_bytes)
                .collect(),
        }
    }

    fn matrix(&mut self) -> Matrix {
        let (weights, scales, biases) = (self.integers(), self.floats(), self.floats());
        Matrix {
            columns: weights.len() / scales.len(),
            weights,
            scales,
            biases,
        }
    }
}
