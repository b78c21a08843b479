//! Between Python's values and JSON, several times as fast as the `json` module.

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
/// Room for the keywords, types and descriptions that most wire schemas add.
const USUAL_NEW_STRINGS: usize = 32;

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

/// Reads a schema as [`Json`], with no text between.
pub struct Reader<'a> {
    arena: &'a Arena,
    strings: &'a Strings,
    seen: Vec<&'a PyBackedStr>,
    /// How much more text there may be before the limit has to be checked exactly.
    bytes_left: usize,
}

impl<'a> Reader<'a> {
    pub fn new(arena: &'a Arena, strings: &'a Strings) -> Self {
        strings.reserve_extend(USUAL_STRINGS);
        Reader {
            arena,
            strings,
            seen: Vec::with_capacity(USUAL_STRINGS),
            bytes_left: MAX_SCHEMA_BYTES,
        }
    }

    /// `None` if the value holds what `json.loads` could not have made, or may be past a limit.
    pub fn read(&mut self, value: &Bound<'_, PyAny>) -> Option<Json<'a>> {
        self.read_value(value.clone(), MAX_NESTING)
    }

    fn read_value(&mut self, value: Bound<'_, PyAny>, levels_left: usize) -> Option<Json<'a>> {
        self.bytes_left = self.bytes_left.checked_sub(LONGEST_SCALAR)?;
        Some(if value.is_exact_instance_of::<PyString>() {
            Json::String(self.read_string(value)?)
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
        dict: &Bound<'_, PyDict>,
        levels_left: usize,
    ) -> Option<&'a [Member<'a>]> {
        let members = self
            .arena
            .alloc_slice_fill_copy(dict.len(), ("", Json::Null));
        for (member, (key, value)) in members.iter_mut().zip(dict) {
            let key = self.read_string(key)?;
            *member = (key, self.read_value(value, levels_left)?);
        }
        Some(members)
    }

    fn read_list(
        &mut self,
        list: &Bound<'_, PyList>,
        levels_left: usize,
    ) -> Option<&'a [Json<'a>]> {
        let items = self.arena.alloc_slice_fill_copy(list.len(), Json::Null);
        for (item, value) in items.iter_mut().zip(list) {
            *item = self.read_value(value, levels_left)?;
        }
        Some(items)
    }

    fn read_string(&mut self, value: Bound<'_, PyAny>) -> Option<&'a str> {
        let string = value.cast_into_exact::<PyString>().ok()?;
        let kept: &PyBackedStr = self.strings.alloc(string.try_into().ok()?);
        self.bytes_left = self.bytes_left.checked_sub(kept.len() * LONGEST_ESCAPE)?;
        self.seen.push(kept);
        Some(kept)
    }

    /// A writer that gives back the strings that were read, and no copies of them.
    pub fn into_writer<'py>(self, py: Python<'py>) -> Writer<'a, 'py> {
        let room = self.seen.len() + USUAL_NEW_STRINGS;
        let mut by_address = HashMap::with_capacity_and_hasher(room, Default::default());
        by_address.extend(self.seen.into_iter().map(|seen| (seen.as_ptr(), seen)));
        Writer {
            py,
            strings: self.strings,
            by_address,
            items: Vec::new(),
        }
    }
}

/// Makes Python's values of [`Json`].
pub struct Writer<'a, 'py> {
    py: Python<'py>,
    strings: &'a Strings,
    /// Python's string for each piece of text that has been seen, by where that starts.
    by_address: HashMap<*const u8, &'a PyBackedStr>,
    /// The items of the open lists, so that each list is made at its full length.
    items: Vec<Bound<'py, PyAny>>,
}

impl<'a, 'py> Writer<'a, 'py> {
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
                let start = self.items.len();
                for &item in items {
                    let value = self.write(item)?;
                    self.items.push(value);
                }
                Ok(PyList::new(py, self.items.drain(start..))?.into_any())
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
        // A prefix has the address of its whole string, so the lengths are compared too.
        if let Some(known) = self.by_address.get(&text.as_ptr())
            && known.len() == text.len()
        {
            return Ok(known.as_py_str());
        }
        let new: &PyBackedStr = self
            .strings
            .alloc(cached_py_string(self.py, text).try_into()?);
        self.by_address.insert(text.as_ptr(), new);
        Ok(new.as_py_str())
    }
}
