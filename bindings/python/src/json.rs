//! Between Python's values and JSON text, several times as fast as the `json` module.

use std::fmt::Write;

use jiter::{PythonParse, StringCacheMode};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use schemalect::{Json, MAX_NESTING};

/// The value of a JSON text.
#[pyfunction]
pub fn loads<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    let parser = PythonParse {
        cache_mode: StringCacheMode::All,
        ..PythonParse::default()
    };
    parser
        .python_parse(py, text.as_bytes())
        .map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The JSON text of a value that holds only what `json.loads` could have made; `None` for any other.
pub fn plain_text(value: &Bound<PyAny>) -> Option<String> {
    let mut text = String::with_capacity(1024);
    write(value, MAX_NESTING, &mut text)?;
    Some(text)
}

fn write(value: &Bound<PyAny>, levels_left: usize, out: &mut String) -> Option<()> {
    if let Ok(text) = value.cast_exact::<PyString>() {
        Json::String(text.to_str().ok()?).print(out);
    } else if let Ok(members) = value.cast_exact::<PyDict>() {
        let levels_left = levels_left.checked_sub(1)?;
        out.push('{');
        for (index, (key, member)) in members.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            Json::String(key.cast_exact::<PyString>().ok()?.to_str().ok()?).print(out);
            out.push(':');
            write(&member, levels_left, out)?;
        }
        out.push('}');
    } else if let Ok(items) = value.cast_exact::<PyList>() {
        let levels_left = levels_left.checked_sub(1)?;
        out.push('[');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            write(&item, levels_left, out)?;
        }
        out.push(']');
    } else if let Ok(flag) = value.cast_exact::<PyBool>() {
        Json::Bool(flag.is_true()).print(out);
    } else if value.is_none() {
        Json::Null.print(out);
    } else if value.is_exact_instance_of::<PyInt>() {
        write!(out, "{}", value.extract::<i64>().ok()?).ok()?;
    } else if value.cast_exact::<PyFloat>().ok()?.value().is_finite() {
        // Python's own spelling, since it may end up in a description.
        out.push_str(value.repr().ok()?.to_str().ok()?);
    } else {
        return None;
    }
    Some(())
}
