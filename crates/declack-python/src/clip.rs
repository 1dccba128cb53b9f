//! Whole clips: cleaning, and cleaning with every intermediate result kept.

use declack::{Estimate, Frame};
use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::audio::Audio;
use crate::config::config;
use crate::value_error;

/// Returns `samples` without the noise: a new array of the same shape and type, with no delay.
///
/// `samples` is (frames,) or (frames, channels); float32 or float64 in -1 to 1, or int16.
/// `profile` is a taught noise: a `Profile`, a path, or a list of them. `method` is one of
/// `METHODS`. `limit` is the most that anything is turned down, in dB. `keep_background` removes
/// transients only.
#[pyfunction]
#[pyo3(signature = (samples, rate, profile = None, *, method = None, limit = None, keep_background = false))]
pub fn clean<'py>(
    samples: &Bound<'py, PyAny>,
    rate: u32,
    profile: Option<&Bound<'py, PyAny>>,
    method: Option<&str>,
    limit: Option<f32>,
    keep_background: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, audio) = (samples.py(), Audio::clip(samples)?);
    let config = config(profile, method, limit, keep_background)?;
    let (slice, layout) = (audio.slice()?, audio.layout);
    let cleaned = py.detach(|| declack::clean(&slice.to_f32(), rate, layout.channels(), &config));
    layout.array(py, cleaned.map_err(value_error)?)
}

/// One channel's intermediate results, step after step.
#[derive(Default)]
struct Track {
    positions: Vec<usize>,
    hits: Vec<bool>,
    power: Vec<f32>,
    gains: Vec<f32>,
    /// In the order of `Estimate::ALL`; empty for those that the method lacks.
    estimates: [Vec<f32>; Estimate::ALL.len()],
}

impl Track {
    fn record(&mut self, frame: &Frame) {
        self.positions.push(frame.position());
        self.hits.push(frame.hit());
        self.power.extend(frame.power());
        self.gains.extend(frame.gains());
        for (&what, values) in Estimate::ALL.iter().zip(&mut self.estimates) {
            let start = values.len();
            values.resize(start + frame.power().len(), 0.0);
            if !frame.estimate(what, &mut values[start..]) {
                values.truncate(start);
            }
        }
    }

    fn into_dict(self, py: Python<'_>, bins: usize) -> PyResult<Bound<'_, PyDict>> {
        let steps = self.positions.len();
        let spectrogram = |values| PyArray1::from_vec(py, values).reshape([steps, bins]);
        let results = PyDict::new(py);
        results.set_item("hits", PyArray1::from_vec(py, self.hits))?;
        results.set_item("power", spectrogram(self.power)?)?;
        results.set_item("gains", spectrogram(self.gains)?)?;
        for (what, values) in Estimate::ALL.iter().zip(self.estimates) {
            if !values.is_empty() {
                results.set_item(what.name(), spectrogram(values)?)?;
            }
        }
        Ok(results)
    }
}

/// The fields of `declack.Analysis`.
#[pyfunction]
pub fn analyse<'py>(
    samples: &Bound<'py, PyAny>,
    rate: u32,
    profile: Option<&Bound<'py, PyAny>>,
    method: Option<&str>,
    limit: Option<f32>,
    keep_background: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, audio) = (samples.py(), Audio::clip(samples)?);
    let config = config(profile, method, limit, keep_background)?;
    let (slice, layout) = (audio.slice()?, audio.layout);
    if layout.channels() != 1 {
        return Err(value_error(
            "analyse takes one channel; channels are independent, so pass samples[:, 0] and so on",
        ));
    }
    let mut track = Track::default();
    let (cleaner, cleaned) = py
        .detach(|| {
            let mut cleaner = declack::Cleaner::new(rate, 1, &config)?;
            let cleaned = cleaner.clean_clip(&slice.to_f32(), &mut |frame| track.record(frame));
            cleaned.map(|cleaned| (cleaner, cleaned.samples))
        })
        .map_err(value_error)?;
    let stream = cleaner.stream();

    let seconds = |&position: &usize| position as f64 / f64::from(rate);
    let times = PyArray1::from_iter(py, track.positions.iter().map(seconds));
    let hertz = (0..stream.bins()).map(|bin| bin as f64 * f64::from(stream.bin_hz()));
    let results = track.into_dict(py, stream.bins())?;
    results.set_item("cleaned", layout.array(py, cleaned)?)?;
    results.set_item("times", times)?;
    results.set_item("frequencies", PyArray1::from_iter(py, hertz))?;
    Ok(results)
}
