//! Between Python's values and JSON, several times as fast as the `json` module.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use jiter::{PythonParse, StringCacheMode, cached_py_string};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use schemalect_normalizer::{Arena, Json, MAX_NESTING, MAX_SCHEMA_BYTES, Member, with_stack};

/// The most bytes of JSON text for one byte of a string, as in `\u0000`.
const LONGEST_ESCAPE: usize = 6;
/// The most bytes of JSON text for a number, or for what stands around any other value.
const LONGEST_SCALAR: usize = 26;
/// Room for the strings of most schemas.
const USUAL_STRINGS: usize = 200;

/// The value of a JSON text. It reads up to 200 levels: any reply, but not every wire schema.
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

/// Keeps Python's strings alive while [`Json`] borrows their bytes.
pub type Strings = typed_arena::Arena<PyBackedStr>;

/// Turns a schema into [`Json`] and back, with no text between. A string that comes back is not copied.
pub struct Converter<'a, 'py> {
    py: Python<'py>,
    arena: &'a Arena,
    strings: &'a Strings,
    /// Python's string for each piece of memory that has been seen.
    by_address: HashMap<*const str, &'a PyBackedStr>,
    /// How much more text there may be before the limit has to be checked exactly.
    bytes_left: usize,
}

impl<'a, 'py> Converter<'a, 'py> {
    pub fn new(py: Python<'py>, arena: &'a Arena, strings: &'a Strings) -> Self {
        strings.reserve_extend(USUAL_STRINGS);
        Converter {
            py,
            arena,
            strings,
            by_address: HashMap::with_capacity_and_hasher(USUAL_STRINGS, Default::default()),
            bytes_left: MAX_SCHEMA_BYTES,
        }
    }

    /// `None` if the value holds what `json.loads` could not have made, or may be past a limit.
    pub fn read(&mut self, value: &Bound<'py, PyAny>) -> Option<Json<'a>> {
        self.read_value(value, MAX_NESTING)
    }

    fn read_value(&mut self, value: &Bound<'py, PyAny>, levels_left: usize) -> Option<Json<'a>> {
        self.bytes_left = self.bytes_left.checked_sub(LONGEST_SCALAR)?;
        Some(if let Ok(text) = value.cast_exact::<PyString>() {
            Json::String(self.read_string(text.clone())?)
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            Json::Object(self.read_dict(dict, levels_left.checked_sub(1)?)?)
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            Json::Array(self.read_list(list, levels_left.checked_sub(1)?)?)
        } else if let Ok(flag) = value.cast_exact::<PyBool>() {
            Json::Bool(flag.is_true())
        } else if value.is_none() {
            Json::Null
        } else if value.is_exact_instance_of::<PyInt>() {
            let digits = value.extract::<i64>().ok()?.to_string();
            Json::Number(self.arena.alloc_str(&digits))
        } else if value.cast_exact::<PyFloat>().ok()?.value().is_finite() {
            // Python's own spelling, since it may end up in a description.
            Json::Number(self.arena.alloc_str(value.repr().ok()?.to_str().ok()?))
        } else {
            return None;
        })
    }

    fn read_dict(
        &mut self,
        dict: &Bound<'py, PyDict>,
        levels_left: usize,
    ) -> Option<&'a [Member<'a>]> {
        let members = self
            .arena
            .alloc_slice_fill_copy(dict.len(), ("", Json::Null));
        for (member, (key, value)) in members.iter_mut().zip(dict) {
            let key = self.read_string(key.cast_into_exact().ok()?)?;
            *member = (key, self.read_value(&value, levels_left)?);
        }
        Some(members)
    }

    fn read_list(
        &mut self,
        list: &Bound<'py, PyList>,
        levels_left: usize,
    ) -> Option<&'a [Json<'a>]> {
        let items = self.arena.alloc_slice_fill_copy(list.len(), Json::Null);
        for (item, value) in items.iter_mut().zip(list) {
            *item = self.read_value(&value, levels_left)?;
        }
        Some(items)
    }

    fn read_string(&mut self, string: Bound<'py, PyString>) -> Option<&'a str> {
        let kept: &PyBackedStr = self.strings.alloc(string.try_into().ok()?);
        self.bytes_left = self.bytes_left.checked_sub(kept.len() * LONGEST_ESCAPE)?;
        self.by_address.insert(kept.as_str(), kept);
        Some(kept)
    }

    /// Every dict and list of the result is new.
    pub fn write(&mut self, json: Json<'a>) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        match json {
            Json::String(text) => self.write_string(text)?.into_bound_py_any(py),
            Json::Object(members) => with_stack(|| {
                let dict = PyDict::new(py);
                for &(key, member) in members {
                    let key = self.write_string(key)?;
                    match member {
                        // The usual case, which so needs no reference of its own.
                        Json::String(text) => dict.set_item(key, self.write_string(text)?)?,
                        _ => dict.set_item(key, self.write(member)?)?,
                    }
                }
                Ok(dict.into_any())
            }),
            Json::Array(items) => {
                let list = PyList::empty(py);
                for &item in items {
                    list.append(self.write(item)?)?;
                }
                Ok(list.into_any())
            }
            Json::Number(text) => match text.parse::<i64>() {
                Ok(integer) => integer.into_bound_py_any(py),
                Err(_) => loads(py, text),
            },
            Json::Bool(flag) => flag.into_bound_py_any(py),
            Json::Null => Ok(py.None().into_bound(py)),
        }
    }

    fn write_string(&mut self, text: &'a str) -> PyResult<&'a Py<PyString>> {
        let string = match self.by_address.entry(text) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let new = cached_py_string(self.py, text).try_into()?;
                *unknown.insert(self.strings.alloc(new))
            }
        };
        Ok(string.as_py_str())
    }
}
