//! Audio that arrives in blocks.

use declack::{Controls, Output};
use pyo3::prelude::*;

use crate::audio::{Audio, Layout};
use crate::config::config;
use crate::value_error;

const OUTPUTS: [(&str, Output); 3] = [
    ("cleaned", Output::Cleaned),
    ("removed", Output::Removed),
    ("bypass", Output::Bypass),
];

/// Cleans audio block by block, `latency` frames late. The arguments are those of `clean`.
///
/// `limit`, `keep_background` and `output` may be set while it runs, and change without a click.
#[pyclass(module = "declack")]
pub struct Stream {
    stream: declack::Stream,
    controls: Controls,
    /// That of the latest block, so that `flush` matches it.
    layout: Layout,
}

#[pymethods]
impl Stream {
    #[new]
    #[pyo3(signature = (rate, channels = 1, profile = None, *, method = None, limit = None, keep_background = false))]
    fn new(
        py: Python<'_>,
        rate: u32,
        channels: usize,
        profile: Option<&Bound<'_, PyAny>>,
        method: Option<&str>,
        limit: Option<f32>,
        keep_background: bool,
    ) -> PyResult<Self> {
        let config = config(profile, method, limit, keep_background)?;
        let stream = py.detach(|| declack::Stream::new(rate, channels, &config));
        Ok(Self {
            stream: stream.map_err(value_error)?,
            controls: config.controls,
            layout: Layout::float32(channels),
        })
    }

    /// Takes any number of frames, and returns as many in a new array of the same type.
    fn process<'py>(&mut self, block: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let audio = Audio::new(block)?;
        let (expected, given) = (self.layout.channels(), audio.layout.channels());
        if given != expected {
            return Err(value_error(format!(
                "the stream's channel count is {expected} and the block's is {given}; \
                 blocks are (frames, channels)"
            )));
        }
        self.layout = audio.layout;
        self.run(block.py(), audio.slice()?.to_f32().into_owned())
    }

    /// Returns the last `latency` frames, and resets the stream.
    fn flush<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let rest = self.run(py, vec![0.0; self.latency() * self.layout.channels()]);
        self.reset();
        rest
    }

    /// Forgets the audio so far, as before an unrelated recording.
    fn reset(&mut self) {
        self.stream.reset();
    }

    /// The fixed delay, in frames.
    #[getter]
    fn latency(&self) -> usize {
        self.stream.latency()
    }

    /// The most that anything is turned down, in dB, or None.
    #[getter]
    fn limit(&self) -> Option<f32> {
        Some(self.controls.limit_db).filter(|limit| limit.is_finite())
    }

    #[setter]
    fn set_limit(&mut self, limit: Option<f32>) -> PyResult<()> {
        self.change(|controls| controls.limit_db = limit.unwrap_or(f32::INFINITY))
    }

    /// Whether only transients are removed.
    #[getter]
    fn keep_background(&self) -> bool {
        self.controls.keep_background
    }

    #[setter]
    fn set_keep_background(&mut self, keep: bool) -> PyResult<()> {
        self.change(|controls| controls.keep_background = keep)
    }

    /// What comes out: "cleaned", "removed", or "bypass" for the input with the same delay.
    #[getter]
    fn output(&self) -> Option<&'static str> {
        let current = OUTPUTS.iter().find(|(_, it)| *it == self.controls.output);
        current.map(|(name, _)| *name)
    }

    #[setter]
    fn set_output(&mut self, name: &str) -> PyResult<()> {
        let Some(&(_, output)) = OUTPUTS.iter().find(|(it, _)| *it == name) else {
            let names = OUTPUTS.map(|(name, _)| name);
            let message = format!("output must be one of {names:?}, not {name:?}");
            return Err(value_error(message));
        };
        self.change(|controls| controls.output = output)
    }
}

impl Stream {
    fn run<'py>(&mut self, py: Python<'py>, mut samples: Vec<f32>) -> PyResult<Bound<'py, PyAny>> {
        py.detach(|| self.stream.process(&mut samples))
            .map_err(value_error)?;
        self.layout.array(py, samples)
    }

    fn change(&mut self, edit: impl FnOnce(&mut Controls)) -> PyResult<()> {
        let mut controls = self.controls;
        edit(&mut controls);
        self.stream.set_controls(controls).map_err(value_error)?;
        self.controls = controls;
        Ok(())
    }
}
