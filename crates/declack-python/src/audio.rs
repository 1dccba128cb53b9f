//! NumPy arrays to interleaved `f32` and back.

use std::borrow::Cow;

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArrayDyn, PyReadonlyArrayDyn, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::value_error;

const INT16_FULL_SCALE: f32 = 32768.0;

/// A second axis that is longer than this and than the first is taken to be time.
const MOST_LIKELY_CHANNELS: usize = 32;

/// The caller's array, C-contiguous and borrowed for reading.
pub struct Audio<'py> {
    samples: Samples<'py>,
    pub layout: Layout,
}

enum Samples<'py> {
    Float32(PyReadonlyArrayDyn<'py, f32>),
    Float64(PyReadonlyArrayDyn<'py, f64>),
    Int16(PyReadonlyArrayDyn<'py, i16>),
}

/// A view of the samples that may be read without the GIL.
#[derive(Clone, Copy)]
pub enum Slice<'a> {
    Float32(&'a [f32]),
    Float64(&'a [f64]),
    Int16(&'a [i16]),
}

/// What a result needs in order to look like the input.
#[derive(Clone, Copy)]
pub struct Layout {
    dtype: Dtype,
    /// `None` for a one-dimensional array.
    pub columns: Option<usize>,
}

#[derive(Clone, Copy)]
enum Dtype {
    Float32,
    Float64,
    Int16,
}

impl<'py> Audio<'py> {
    /// A recording, whose shape alone says how many channels it has.
    pub fn clip(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let audio = Self::new(object)?;
        let (rows, columns) = (object.len()?, audio.layout.channels());
        if columns > rows.max(MOST_LIKELY_CHANNELS) {
            return Err(value_error(format!(
                "samples must be (frames, channels), and ({rows}, {columns}) looks like \
                 (channels, frames): pass samples.T"
            )));
        }
        Ok(audio)
    }

    fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let Ok(array) = object.cast::<PyUntypedArray>() else {
            let kind = object.get_type().name()?;
            let message = format!("samples must be a NumPy array, not {kind}");
            return Err(PyTypeError::new_err(message));
        };
        let columns = columns(array.shape())?;
        if !(array.is_c_contiguous() && array.is_aligned()) {
            return Self::new(&array.call_method1("copy", ("C",))?);
        }
        let (dtype, samples) = if let Ok(array) = array.cast::<PyArrayDyn<f32>>() {
            (Dtype::Float32, Samples::Float32(array.try_readonly()?))
        } else if let Ok(array) = array.cast::<PyArrayDyn<f64>>() {
            (Dtype::Float64, Samples::Float64(array.try_readonly()?))
        } else if let Ok(array) = array.cast::<PyArrayDyn<i16>>() {
            (Dtype::Int16, Samples::Int16(array.try_readonly()?))
        } else {
            let dtype = array.dtype();
            let message = format!("samples must be float32, float64 or int16, not {dtype}");
            return Err(PyTypeError::new_err(message));
        };
        let layout = Layout { dtype, columns };
        Ok(Self { samples, layout })
    }

    pub fn slice(&self) -> PyResult<Slice<'_>> {
        Ok(match &self.samples {
            Samples::Float32(array) => Slice::Float32(array.as_slice()?),
            Samples::Float64(array) => Slice::Float64(array.as_slice()?),
            Samples::Int16(array) => Slice::Int16(array.as_slice()?),
        })
    }
}

fn columns(shape: &[usize]) -> PyResult<Option<usize>> {
    match *shape {
        [_] => Ok(None),
        [_, columns] => Ok(Some(columns)),
        _ => Err(value_error(format!(
            "samples must be (frames,) or (frames, channels), not {}-dimensional",
            shape.len()
        ))),
    }
}

impl<'a> Slice<'a> {
    pub fn to_f32(self) -> Cow<'a, [f32]> {
        match self {
            Self::Float32(samples) => samples.into(),
            Self::Float64(samples) => samples.iter().map(|&x| x as f32).collect(),
            Self::Int16(samples) => (samples.iter())
                .map(|&x| f32::from(x) / INT16_FULL_SCALE)
                .collect(),
        }
    }
}

impl Layout {
    pub fn float32(channels: usize) -> Self {
        Self {
            dtype: Dtype::Float32,
            columns: (channels > 1).then_some(channels),
        }
    }

    pub fn channels(self) -> usize {
        self.columns.unwrap_or(1)
    }

    /// Copies the next block of a stream, and takes on its type and number of dimensions.
    pub fn follow(&mut self, block: &Bound<'_, PyAny>) -> PyResult<Vec<f32>> {
        let audio = Audio::new(block)?;
        let (expected, given) = (self.channels(), audio.layout.channels());
        if given != expected {
            return Err(value_error(format!(
                "the stream's channel count is {expected} and the block's is {given}; \
                 blocks are (frames, channels)"
            )));
        }
        *self = audio.layout;
        Ok(audio.slice()?.to_f32().into_owned())
    }

    /// `samples` as an array of the input's type and number of dimensions.
    pub fn array(self, py: Python<'_>, samples: Vec<f32>) -> PyResult<Bound<'_, PyAny>> {
        // The cast clips.
        let to_int16 = |&x: &f32| (x * INT16_FULL_SCALE).round_ties_even() as i16;
        match self.dtype {
            Dtype::Float32 => self.shaped(py, samples),
            Dtype::Float64 => self.shaped(py, samples.iter().map(|&x| f64::from(x)).collect()),
            Dtype::Int16 => self.shaped(py, samples.iter().map(to_int16).collect()),
        }
    }

    fn shaped<T: Element>(self, py: Python<'_>, samples: Vec<T>) -> PyResult<Bound<'_, PyAny>> {
        let flat = PyArray1::from_vec(py, samples);
        Ok(match self.columns {
            None => flat.into_any(),
            Some(columns) => flat.reshape([flat.len() / columns, columns])?.into_any(),
        })
    }
}
