//! The Python module through which training gets the library's frames, features and nodes.

mod scene;

use declack::Profile;
use declack::internals::{
    Stock, band_statistics, each_spectrum, fit_built_in, observe, taught_nodes,
};
use declack::stage::Framing;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

type Floats<'py> = Bound<'py, PyArray1<f32>>;

/// The power in each bin, summed over a clip's frames.
#[pyfunction]
fn total_power<'py>(
    py: Python<'py>,
    samples: PyReadonlyArray1<f32>,
    rate: u32,
) -> PyResult<Floats<'py>> {
    let framing = Framing::low_delay(rate);
    let mut total = vec![0.0; framing.bins()];
    each_spectrum(samples.as_slice()?, &framing, |spectrum| {
        total
            .iter_mut()
            .zip(spectrum.power())
            .for_each(|(total, power)| *total += power);
    });
    Ok(total.into_pyarray(py))
}

/// The nodes that a lesson gives the network, flattened, or `None` if it teaches nothing.
#[pyfunction]
fn lesson_nodes<'py>(
    py: Python<'py>,
    samples: PyReadonlyArray1<f32>,
    rate: u32,
) -> PyResult<Option<Floats<'py>>> {
    let profile = observe(samples.as_slice()?, rate).ok();
    Ok(profile.map(|profile| {
        taught_nodes(&profile)
            .into_flattened()
            .into_flattened()
            .into_pyarray(py)
    }))
}

/// A lesson's hits as a profile file, or `None` if it teaches nothing.
#[pyfunction]
fn lesson_profile(samples: PyReadonlyArray1<f32>, rate: u32) -> PyResult<Option<Vec<u8>>> {
    Ok(observe(samples.as_slice()?, rate)
        .ok()
        .map(|profile| profile.to_bytes()))
}

/// A recording's band powers, 32 bytes to a frame.
#[pyfunction]
fn recording_bands(samples: PyReadonlyArray1<f32>, rate: u32) -> PyResult<Vec<u8>> {
    Ok(band_statistics(samples.as_slice()?, rate).into_flattened())
}

/// The hits of the first profile, with a graph fitted to all the others.
#[pyfunction]
fn built_in_profile(speech: &[u8], noise: &[u8], profiles: Vec<Vec<u8>>) -> PyResult<Vec<u8>> {
    let profiles: Result<Vec<_>, _> = profiles
        .iter()
        .map(|bytes| Profile::from_bytes(bytes))
        .collect();
    let profiles = profiles.map_err(|error| PyValueError::new_err(error.to_string()))?;
    let stock = Stock {
        speech: speech.as_chunks().0,
        noise: noise.as_chunks().0,
    };
    Ok(fit_built_in(stock, &profiles[1..], &profiles[0]).to_bytes())
}

#[pymodule]
mod declack_training {
    #[pymodule_export]
    use super::{
        built_in_profile, lesson_nodes, lesson_profile, recording_bands, scene::mix, total_power,
    };

    #[pymodule_export]
    const BANDS: usize = declack::internals::BANDS;
    #[pymodule_export]
    const FEATURES: usize = declack::internals::FEATURES;
    #[pymodule_export]
    const FILTERED_BINS: usize = declack::internals::FILTERED_BINS;
    #[pymodule_export]
    const GROUPS: usize = declack::internals::GROUPS;
    #[pymodule_export]
    const NODES: usize = declack::internals::NODES;
    #[pymodule_export]
    const NODE_FRAMES: usize = declack::internals::NODE_FRAMES;
    #[pymodule_export]
    const WINDOW: usize = declack::internals::WINDOW;
}
