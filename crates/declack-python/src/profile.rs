//! Learning, storing and loading taught noises.

use std::path::PathBuf;

use declack::Lesson;
use pyo3::create_exception;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::audio::Audio;
use crate::config::one_or_many;
use crate::value_error;

create_exception!(
    declack,
    LearnError,
    PyValueError,
    "The recording is silent, has too few hits, or is mostly speech."
);
create_exception!(
    declack,
    ProfileError,
    PyValueError,
    "The data is not a profile that this version reads."
);

/// A taught noise, from `learn` or `Profile.load`. It never changes, and it pickles.
#[pyclass(frozen, module = "declack")]
pub struct Profile(pub declack::Profile);

/// Learns a noise from about ten seconds of it, or from a list of recordings at one rate.
///
/// With `find`, the recording may hold speech, and the noise is taken from its pauses.
#[pyfunction]
#[pyo3(signature = (samples, rate, *, find = false))]
pub fn learn(samples: &Bound<'_, PyAny>, rate: u32, find: bool) -> PyResult<Profile> {
    let py = samples.py();
    let mut lesson = if find {
        Lesson::in_pauses()
    } else {
        Lesson::new()
    };
    for recording in one_or_many(samples)? {
        let audio = Audio::clip(&recording)?;
        let (slice, channels) = (audio.slice()?, audio.layout.channels());
        py.detach(|| {
            lesson.begin(rate, channels)?;
            lesson.push(&slice.to_f32())
        })
        .map_err(value_error)?;
    }
    let learnt = py.detach(|| lesson.finish());
    learnt
        .map(Profile)
        .map_err(|error| LearnError::new_err(error.to_string()))
}

#[pymethods]
impl Profile {
    /// `Profile(data)` reads what `bytes(profile)` gives: the content of a `.declack` file.
    #[new]
    fn new(data: &[u8]) -> PyResult<Self> {
        declack::Profile::from_bytes(data)
            .map(Self)
            .map_err(|error| ProfileError::new_err(error.to_string()))
    }

    /// Reads a `.declack` file.
    #[staticmethod]
    pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        // Through pathlib, whose errors name the file. One byte too many shows a file too large.
        let file = (&path).into_pyobject(py)?.call_method1("open", ("rb",))?;
        let data = file.call_method1("read", (declack::Profile::MAX_BYTES + 1,));
        file.call_method0("close")?;
        declack::Profile::from_bytes(data?.extract()?)
            .map(Self)
            .map_err(|error| ProfileError::new_err(format!("{}: {error}", path.display())))
    }

    /// Writes a `.declack` file, replacing any that is there.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let path = path.into_pyobject(py)?;
        path.call_method1("write_bytes", (self.0.to_bytes(),))?;
        Ok(())
    }

    /// How many hits the profile keeps.
    #[getter]
    fn hits(&self) -> usize {
        self.0.summary().hits
    }

    /// The length of the lesson.
    #[getter]
    fn lesson_seconds(&self) -> f32 {
        self.0.summary().lesson_seconds
    }

    /// The highest frequency that the lesson could hold.
    #[getter]
    fn bandwidth_hz(&self) -> f32 {
        self.0.summary().bandwidth_hz
    }

    fn __bytes__(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
        (py.get_type::<Self>(), (self.0.to_bytes(),))
    }

    fn __repr__(&self) -> String {
        let (hits, seconds) = (self.hits(), self.lesson_seconds());
        format!("<declack.Profile: {hits} hits from {seconds:.1} s>")
    }
}
