//! Reads a network's file, which `docs/model-format.md` describes, and checks what it holds.

use super::layers::ROW_BLOCK;
use super::packed::PACKED;

const MAGIC: &[u8] = b"DCLKMODL";
const VERSION: u16 = 1;
/// With activations within ±8, a row whose weights' sizes sum to no more cannot overflow.
const LARGEST_ROW_SUM: u64 = (1 << 17) - 1;
/// No scale or bias is larger, so that no value in a network can become infinite.
const LARGEST_FLOAT: f32 = 1e4;

/// Why a model could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The bytes are something else.
    #[error("this is not a declack model")]
    NotAModel,
    /// Another release wrote it.
    #[error("the model has format version {0}, and this release reads version {VERSION}")]
    Version(u16),
    /// It is cut short or altered.
    #[error("the model is damaged or cut short")]
    Damaged,
    /// More follows the networks that this build runs.
    #[error("the model holds more than this build can run")]
    TooLong,
    /// It holds another network, or one that was trained on top of another `neural`.
    #[error("the model's `{0}` network does not belong at its place")]
    Misplaced(String),
    /// An array is missing, or does not suit the network.
    #[error("the model's `{0}` is missing, or has a shape or values that do not suit the network")]
    Array(String),
}

/// A layer: whole-number weights row by row, and a scale and a bias for each row.
pub struct Matrix {
    pub columns: usize,
    weights: Vec<i16>,
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Matrix {
    pub fn rows(&self) -> usize {
        self.scales.len()
    }

    pub fn row(&self, row: usize) -> &[i16] {
        &self.weights[row * self.columns..][..self.columns]
    }

    /// The matrix with each row taken from the place given.
    pub fn with_rows_from(&self, place: impl Fn(usize) -> usize) -> Self {
        let places = || (0..self.rows()).map(&place);
        Self {
            columns: self.columns,
            weights: places()
                .map(|row| self.row(row))
                .collect::<Vec<_>>()
                .concat(),
            scales: places().map(|row| self.scales[row]).collect(),
            biases: places().map(|row| self.biases[row]).collect(),
        }
    }

    /// The matrix with each column taken from the place given.
    pub fn with_columns_from(mut self, place: impl Fn(usize) -> usize) -> Self {
        let places: Vec<usize> = (0..self.columns).map(place).collect();
        for row in self.weights.chunks_mut(self.columns) {
            let moved: Vec<i16> = places.iter().map(|&column| row[column]).collect();
            row.copy_from_slice(&moved);
        }
        self
    }
}

struct Array<'a> {
    name: &'a [u8],
    item_size: usize,
    shape: Vec<usize>,
    bytes: &'a [u8],
}

/// One network's arrays, by name.
pub struct Arrays<'a> {
    arrays: Vec<Array<'a>>,
    pub checksum: u32,
}

impl<'a> Arrays<'a> {
    /// Takes a network from the front of `bytes`. It must have this name, and have been trained on
    /// top of the network with the checksum `follows`, or 0 for none.
    pub fn read(bytes: &mut &'a [u8], name: &str, follows: u32) -> Result<Self, ModelError> {
        let whole = *bytes;
        *bytes = whole.strip_prefix(MAGIC).ok_or(ModelError::NotAModel)?;
        let version = u16::from_le_bytes(number(bytes)?);
        if version != VERSION {
            return Err(ModelError::Version(version));
        }
        let header = (text(bytes)?, u32::from_le_bytes(number(bytes)?));
        let count = u16::from_le_bytes(number(bytes)?);
        let arrays = (0..count).map(|_| array(bytes)).collect::<Result<_, _>>()?;
        let checksum = crc32fast::hash(&whole[..whole.len() - bytes.len()]);
        if checksum != u32::from_le_bytes(number(bytes)?) {
            return Err(ModelError::Damaged);
        }
        if header != (name.as_bytes(), follows) {
            return Err(ModelError::Misplaced(
                String::from_utf8_lossy(header.0).into(),
            ));
        }
        Ok(Self { arrays, checksum })
    }

    fn find(&self, name: &str) -> Result<&Array<'a>, ModelError> {
        let found = self
            .arrays
            .iter()
            .find(|array| array.name == name.as_bytes());
        found.ok_or_else(|| unsuitable(name))
    }

    /// A layer's rows and columns.
    pub fn size(&self, layer: &str) -> Result<[usize; 2], ModelError> {
        let shape = &self.find(&format!("{layer}.weight"))?.shape;
        let size: [usize; 2] = shape[..].try_into().map_err(|_| unsuitable(layer))?;
        check(layer, !size.contains(&0)).map(|()| size)
    }

    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, ModelError> {
        let array = self.find(name)?;
        let values: Vec<f32> = array
            .bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect();
        let is_bounded = values.iter().all(|value| value.abs() <= LARGEST_FLOAT);
        check(
            name,
            array.item_size == 4 && array.shape == shape && is_bounded,
        )
        .map(|()| values)
    }

    /// A layer for [`Dense`](super::layers::Dense), with any suitable number of rows if none is given.
    pub fn dense(
        &self,
        layer: &str,
        rows: Option<usize>,
        columns: usize,
    ) -> Result<Matrix, ModelError> {
        self.matrix(layer, 1, rows, columns, [PACKED; 2])
    }

    /// The same for [`Grouped`](super::layers::Grouped).
    pub fn grouped(
        &self,
        layer: &str,
        rows: Option<usize>,
        columns: usize,
    ) -> Result<Matrix, ModelError> {
        self.matrix(layer, 2, rows, columns, [ROW_BLOCK, 2])
    }

    fn matrix(
        &self,
        layer: &str,
        item_size: usize,
        rows: Option<usize>,
        columns: usize,
        multiples: [usize; 2],
    ) -> Result<Matrix, ModelError> {
        let (array, size) = (self.find(&format!("{layer}.weight"))?, self.size(layer)?);
        let is_whole = size[0].is_multiple_of(multiples[0]) && size[1].is_multiple_of(multiples[1]);
        check(
            layer,
            array.item_size == item_size && is_whole && size == [rows.unwrap_or(size[0]), columns],
        )?;
        let weights: Vec<i16> = match item_size {
            1 => array
                .bytes
                .iter()
                .map(|&byte| i16::from(byte as i8))
                .collect(),
            _ => array
                .bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(i16::from_le_bytes)
                .collect(),
        };
        let row_sum = |row: &[i16]| {
            row.iter()
                .map(|weight| u64::from(weight.unsigned_abs()))
                .sum::<u64>()
        };
        check(
            layer,
            weights
                .chunks(columns)
                .all(|row| row_sum(row) <= LARGEST_ROW_SUM),
        )?;
        Ok(Matrix {
            columns,
            weights,
            scales: self.floats(&format!("{layer}.scale"), &size[..1])?,
            biases: self.floats(&format!("{layer}.bias"), &size[..1])?,
        })
    }
}

fn unsuitable(name: &str) -> ModelError {
    ModelError::Array(name.to_owned())
}

pub fn check(name: &str, suits: bool) -> Result<(), ModelError> {
    if suits { Ok(()) } else { Err(unsuitable(name)) }
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8], ModelError> {
    bytes.split_off(..count).ok_or(ModelError::Damaged)
}

fn number<const SIZE: usize>(bytes: &mut &[u8]) -> Result<[u8; SIZE], ModelError> {
    take(bytes, SIZE).map(|bytes| bytes.as_chunks().0[0])
}

fn text<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], ModelError> {
    let [length] = number(bytes)?;
    take(bytes, length.into())
}

fn array<'a>(bytes: &mut &'a [u8]) -> Result<Array<'a>, ModelError> {
    let name = text(bytes)?;
    let [item_size, dimensions] = number(bytes)?.map(usize::from);
    let shape =
        (0..dimensions).map(|_| number(bytes).map(|size| u32::from_le_bytes(size) as usize));
    let shape: Vec<usize> = shape.collect::<Result<_, _>>()?;
    let length = shape
        .iter()
        .fold(item_size, |length, &size| length.saturating_mul(size));
    Ok(Array {
        name,
        item_size,
        shape,
        bytes: take(bytes, length)?,
    })
}
