//! Audio that arrives in blocks.

use declack::{Config, Controls, Method, Output, Regions};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::audio::Layout;
use crate::config::{Options, profiles};
use crate::value_error;

const OUTPUTS: [(&str, Output); 3] = [
    ("cleaned", Output::Cleaned),
    ("removed", Output::Removed),
    ("bypass", Output::Bypass),
];

/// Cleans audio block by block, `latency` frames late. The arguments are those of `clean`,
/// without `only` and `except_`, and the default method is "neural".
///
/// The other options, and `output`, may be set while it runs, and change without a click.
#[pyclass(module = "declack")]
pub struct Stream {
    stream: declack::Stream,
    method: Method,
    /// That of the latest block, so that `flush` matches it.
    layout: Layout,
}

#[pymethods]
impl Stream {
    #[new]
    #[pyo3(signature = (rate, channels = 1, profile = None, **options))]
    fn new(
        py: Python<'_>,
        rate: u32,
        channels: usize,
        profile: Option<&Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let Options { config, regions } = Options::new(profile, options)?;
        if regions != Regions::all() {
            let message = "`only` and `except_` are for recordings: use `clean` or `Cleaner`";
            return Err(PyTypeError::new_err(message));
        }
        let stream = py.detach(|| declack::Stream::new(rate, channels, &config));
        Ok(Self {
            stream: stream.map_err(value_error)?,
            method: config.method,
            layout: Layout::float32(channels),
        })
    }

    /// Takes any number of frames, and returns as many in a new array of the same type.
    fn process<'py>(&mut self, block: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let samples = self.layout.follow(block)?;
        self.run(block.py(), samples)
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

    /// Changes the taught noises while the stream runs. They fade in a second later.
    fn set_profile(&mut self, py: Python<'_>, profile: Option<&Bound<'_, PyAny>>) -> PyResult<()> {
        let config = Config {
            method: self.method,
            profiles: profiles(profile)?,
            controls: self.stream.controls(),
        };
        py.detach(|| {
            let next = declack::Stream::new(self.stream.rate(), self.stream.channels(), &config)?;
            self.stream.replace(&mut next.into())
        })
        .map_err(value_error)
    }

    /// The fixed delay, in frames.
    #[getter]
    fn latency(&self) -> usize {
        self.stream.latency()
    }

    /// The most that anything is turned down, in dB, or None.
    #[getter]
    fn limit(&self) -> Option<f32> {
        Some(self.stream.controls().limit_db).filter(|limit| limit.is_finite())
    }

    #[setter]
    fn set_limit(&mut self, limit: Option<f32>) -> PyResult<()> {
        self.change(|controls| controls.limit_db = limit.unwrap_or(f32::INFINITY))
    }

    /// Whether only transients are removed.
    #[getter]
    fn keep_background(&self) -> bool {
        self.stream.controls().keep_background
    }

    #[setter]
    fn set_keep_background(&mut self, keep: bool) -> PyResult<()> {
        self.change(|controls| controls.keep_background = keep)
    }

    /// Whether "studio" removes music.
    #[getter]
    fn remove_music(&self) -> bool {
        self.stream.controls().remove_music
    }

    #[setter]
    fn set_remove_music(&mut self, remove: bool) -> PyResult<()> {
        self.change(|controls| controls.remove_music = remove)
    }

    /// How readily a sound is taken for a hit, from 0 to 1.
    #[getter]
    fn sensitivity(&self) -> f32 {
        self.stream.controls().sensitivity
    }

    #[setter]
    fn set_sensitivity(&mut self, sensitivity: f32) -> PyResult<()> {
        self.change(|controls| controls.sensitivity = sensitivity)
    }

    /// Whether channels are cleaned "together", "apart", or as suits them ("auto").
    #[getter]
    fn link(&self) -> &'static str {
        self.stream.controls().link.name()
    }

    #[setter]
    fn set_link(&mut self, name: &str) -> PyResult<()> {
        let link = name.parse().map_err(value_error)?;
        self.change(|controls| controls.link = link)
    }

    /// What comes out: "cleaned", "removed", or "bypass" for the input with the same delay.
    #[getter]
    fn output(&self) -> Option<&'static str> {
        let current = OUTPUTS
            .iter()
            .find(|(_, it)| *it == self.stream.controls().output);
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
        let mut controls = self.stream.controls();
        edit(&mut controls);
        self.stream.set_controls(controls).map_err(value_error)
    }
}
