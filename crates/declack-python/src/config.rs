//! Keyword arguments to the library's `Config` and `Regions`.

use std::path::PathBuf;

use declack::{Config, Regions};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::labels::ranges;
use crate::profile::Profile;
use crate::value_error;

/// What `clean`, `analyse`, `Cleaner` and `Stream` are told besides the audio.
#[derive(Default)]
pub struct Options {
    pub config: Config,
    pub regions: Regions,
}

impl Options {
    pub fn new(
        profile: Option<&Bound<'_, PyAny>>,
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let mut options = Self::default();
        options.config.profiles = profiles(profile)?;
        for (name, value) in keywords.into_iter().flatten() {
            let name: String = name.extract()?;
            options.set(&name, &value).map_err(|error| {
                if error.is_instance_of::<PyTypeError>(value.py()) {
                    PyTypeError::new_err(format!("argument '{name}': {}", error.value(value.py())))
                } else {
                    error
                }
            })?;
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let controls = &mut self.config.controls;
        match name {
            "method" | "limit" | "only" | "except_" if value.is_none() => {}
            "method" => {
                self.config.method = value.extract::<&str>()?.parse().map_err(value_error)?
            }
            "limit" => controls.limit_db = value.extract()?,
            "keep_background" => controls.keep_background = value.extract()?,
            "remove_music" => controls.remove_music = value.extract()?,
            "sensitivity" => controls.sensitivity = value.extract()?,
            "link" => controls.link = value.extract::<&str>()?.parse().map_err(value_error)?,
            "only" => self.regions = self.regions.clone().only(ranges(value)?),
            "except_" => self.regions = self.regions.clone().except(ranges(value)?),
            _ => return Err(PyTypeError::new_err("there is no such option")),
        }
        Ok(())
    }

    pub fn cleaner(self, rate: u32, channels: usize) -> Result<declack::Cleaner, declack::Error> {
        let mut cleaner = declack::Cleaner::new(rate, channels, &self.config)?;
        cleaner.set_regions(self.regions);
        Ok(cleaner)
    }
}

pub fn profiles(profile: Option<&Bound<'_, PyAny>>) -> PyResult<Vec<declack::Profile>> {
    let objects = profile.map_or(Ok(Vec::new()), one_or_many)?;
    objects.iter().map(taught).collect()
}

/// The items of a list or tuple, or else the object itself.
pub fn one_or_many<'py>(object: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        object.extract()
    } else {
        Ok(vec![object.clone()])
    }
}

fn taught(object: &Bound<'_, PyAny>) -> PyResult<declack::Profile> {
    if let Ok(profile) = object.cast::<Profile>() {
        Ok(profile.get().0.clone())
    } else if let Ok(path) = object.extract::<PathBuf>() {
        Ok(Profile::load(object.py(), path)?.0)
    } else {
        let kind = object.get_type().name()?;
        let message = format!("profile must be a Profile, a path or a list of them, not {kind}");
        Err(PyTypeError::new_err(message))
    }
}
