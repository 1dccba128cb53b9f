//! The native half of the Python package. Signatures are repeated in `python/declack/_native.pyi`,
//! which mypy's stubtest holds equal to these.

#![cfg(feature = "extension")]

mod audio;
mod cleaner;
mod clip;
mod config;
mod labels;
mod profile;
mod stream;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;
    use pyo3::types::PyTuple;

    #[pymodule_export]
    use crate::{
        cleaner::Cleaner,
        clip::{analyse, clean},
        labels::{read_labels, write_labels},
        profile::{LearnError, Profile, ProfileError, learn},
        stream::Stream,
    };

    #[pymodule_init]
    fn add_constants(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let methods = declack::Method::ALL.iter().map(|method| method.name());
        module.add("METHODS", PyTuple::new(module.py(), methods)?)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}

fn value_error(error: impl ToString) -> PyErr {
    pyo3::exceptions::PyValueError::new_err(error.to_string())
}
