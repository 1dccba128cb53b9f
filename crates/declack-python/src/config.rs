//! Keyword arguments to the library's `Config`.

use std::path::PathBuf;

use declack::{Config, Controls};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::profile::Profile;
use crate::value_error;

pub fn config(
    profile: Option<&Bound<'_, PyAny>>,
    method: Option<&str>,
    limit: Option<f32>,
    keep_background: bool,
) -> PyResult<Config> {
    let profiles = profile.map_or(Ok(Vec::new()), one_or_many)?;
    let method = method.map(str::parse).transpose().map_err(value_error)?;
    Ok(Config {
        method: method.unwrap_or_default(),
        profiles: profiles.iter().map(taught).collect::<PyResult<_>>()?,
        controls: Controls {
            limit_db: limit.unwrap_or(f32::INFINITY),
            keep_background,
            ..Controls::default()
        },
    })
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
