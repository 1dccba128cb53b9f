//! The Python module through which training gets the library's frames, features and nodes.

mod scene;

use declack::internals::{each_spectrum, taught_nodes};
use declack::stage::Framing;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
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
    let profile = declack::learn(samples.as_slice()?, rate, 1).ok();
    Ok(profile.map(|profile| {
        taught_nodes(&profile)
            .into_flattened()
            .into_flattened()
            .into_pyarray(py)
    }))
}

#[pymodule]
mod declack_training {
    #[pymodule_export]
    use super::{lesson_nodes, scene::mix, total_power};
}
