//! Stretches of time: as arguments, as hits, and in Audacity's label tracks.

use std::ops::Range;
use std::path::PathBuf;

use declack::{Hit, Hits, Label};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::value_error;

/// The module with the named tuples `Hit` and `Label`.
const TUPLES: &str = "declack._times";

/// From a label track's path, or from sequences that each begin with a start and an end.
pub fn ranges(object: &Bound<'_, PyAny>) -> PyResult<Vec<Range<f64>>> {
    if let Ok(path) = object.extract::<PathBuf>() {
        let labels = load(object.py(), path)?;
        return Ok(labels.iter().map(Label::range).collect());
    }
    object.try_iter()?.map(|item| range(&item?)).collect()
}

fn range(pair: &Bound<'_, PyAny>) -> PyResult<Range<f64>> {
    if pair.is_instance_of::<PyString>() || pair.len().unwrap_or(0) < 2 {
        let message = "give a list of (start, end) pairs, or the path of a label track";
        return Err(PyTypeError::new_err(message));
    }
    let start = seconds(&pair.get_item(0)?)?.unwrap_or(0.0);
    let end = seconds(&pair.get_item(1)?)?.unwrap_or(f64::INFINITY);
    if start <= end {
        Ok(start..end)
    } else {
        Err(value_error(format!("{pair} ends before it starts")))
    }
}

fn seconds(time: &Bound<'_, PyAny>) -> PyResult<Option<f64>> {
    let Ok(text) = time.extract::<&str>() else {
        return time.extract();
    };
    let parsed = declack::parse_time(text).map(Some);
    parsed.map_err(|error| value_error(format!("{text:?} is not a time; {error}")))
}

fn load(py: Python<'_>, path: PathBuf) -> PyResult<Vec<Label>> {
    let bytes = (&path).into_pyobject(py)?.call_method0("read_bytes")?;
    let (text, ..) = encoding_rs::UTF_8.decode(bytes.extract()?);
    declack::read_labels(&text).map_err(|error| value_error(format!("{}: {error}", path.display())))
}

/// Reads an Audacity label track, as Audacity or a spreadsheet saved it.
#[pyfunction]
pub fn read_labels(py: Python<'_>, path: PathBuf) -> PyResult<Vec<Bound<'_, PyAny>>> {
    let class = py.import(TUPLES)?.getattr("Label")?;
    let tuple = |label: Label| class.call1((label.start, label.end, label.text));
    load(py, path)?.into_iter().map(tuple).collect()
}

/// Writes hits as an Audacity label track, replacing any file that is there.
#[pyfunction]
pub fn write_labels(path: PathBuf, hits: &Bound<'_, PyAny>) -> PyResult<()> {
    let hit = |item: PyResult<Bound<'_, PyAny>>| {
        let (start, end, level_db) = item?.extract()?;
        Ok(Hit {
            start,
            end,
            level_db,
        })
    };
    let track = hits.try_iter()?.map(hit).collect::<PyResult<Hits>>()?;
    let path = path.into_pyobject(hits.py())?;
    path.call_method1("write_bytes", (track.to_labels().as_bytes(),))?;
    Ok(())
}

pub fn hit_tuples<'py>(py: Python<'py>, hits: &Hits) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let class = py.import(TUPLES)?.getattr("Hit")?;
    let tuple = |hit: Hit| class.call1((hit.start, hit.end, hit.level_db));
    hits.iter().map(tuple).collect()
}
