//! A recording that is too long to hold, or whose hits are wanted.

use declack::Hits;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::audio::Layout;
use crate::config::Options;
use crate::labels::hit_tuples;
use crate::value_error;

/// Cleans a recording block by block, to the samples that `clean` gives, and gathers its hits.
/// The arguments are those of `clean`.
#[pyclass(module = "declack")]
pub struct Cleaner {
    cleaner: declack::Cleaner,
    /// That of the latest block, so that `finish` matches it.
    layout: Layout,
    hits: Hits,
}

#[pymethods]
impl Cleaner {
    #[new]
    #[pyo3(signature = (rate, channels = 1, profile = None, **options))]
    fn new(
        py: Python<'_>,
        rate: u32,
        channels: usize,
        profile: Option<&Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let options = Options::new(profile, options)?;
        let cleaner = py.detach(|| options.cleaner(rate, channels));
        Ok(Self {
            cleaner: cleaner.map_err(value_error)?,
            layout: Layout::float32(channels),
            hits: Hits::default(),
        })
    }

    /// Takes the next frames, and returns the output that is ready: at first fewer frames, or none.
    fn process<'py>(&mut self, block: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut samples) = (block.py(), self.layout.follow(block)?);
        let ready = py.detach(|| self.cleaner.process(&mut samples).map(|ready| ready.len()));
        samples.drain(..samples.len() - ready.map_err(value_error)?);
        self.layout.array(py, samples)
    }

    /// Returns the rest of the output, sets `hits`, and gets ready for another recording.
    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let ending = py.detach(|| self.cleaner.finish());
        self.hits = ending.hits;
        self.layout.array(py, ending.samples)
    }

    /// What was removed from the last recording that was finished.
    #[getter]
    fn hits<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        hit_tuples(py, &self.hits)
    }
}
