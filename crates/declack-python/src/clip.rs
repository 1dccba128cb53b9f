//! Whole clips: cleaning, and cleaning with every intermediate result kept.

use declack::{Estimate, Frame};
use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::audio::Audio;
use crate::config::Options;
use crate::value_error;

/// Returns `samples` without the noise: a new array of the same shape and type, with no delay.
///
/// `samples` is (frames,) or (frames, channels); float32 or float64 in -1 to 1, or int16.
/// `profile` is a taught noise: a `Profile`, a path, or a list of them. The options are:
///
/// - `method`: one of `METHODS`.
/// - `limit`: the most that anything is turned down, in dB.
/// - `keep_background`: remove transients only.
/// - `remove_music`: "studio" keeps music unless this is set.
/// - `sensitivity`: how readily a sound is taken for a hit, from 0 to 1; 0.5 by default.
/// - `link`: clean channels "together", "apart", or by default as suits them ("auto").
/// - `only`, `except_`: clean only inside, or only outside, these stretches. Give (start, end)
///   pairs in seconds or as "1:05", or the path of an Audacity label track.
#[pyfunction]
#[pyo3(signature = (samples, rate, profile = None, **options))]
pub fn clean<'py>(
    samples: &Bound<'py, PyAny>,
    rate: u32,
    profile: Option<&Bound<'py, PyAny>>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, audio) = (samples.py(), Audio::clip(samples)?);
    let options = Options::new(profile, options)?;
    let (slice, layout) = (audio.slice()?, audio.layout);
    let cleaned = py.detach(|| {
        let mut cleaner = options.cleaner(rate, layout.channels())?;
        cleaner.clean_clip(&slice.to_f32(), &mut |_| {})
    });
    layout.array(py, cleaned.map_err(value_error)?.samples)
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
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, audio) = (samples.py(), Audio::clip(samples)?);
    let options = Options::new(profile, options)?;
    let (slice, layout) = (audio.slice()?, audio.layout);
    if layout.channels() != 1 {
        return Err(value_error(
            "analyse takes one channel; pass samples[:, 0] and so on",
        ));
    }
    let mut track = Track::default();
    let (cleaner, cleaned) = py
        .detach(|| {
            let mut cleaner = options.cleaner(rate, 1)?;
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
