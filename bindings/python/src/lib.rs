//! `schemalect._native`: the bridge, as Python sees it.

mod intercept;
mod json;
mod mock;

use pyo3::prelude::*;
use schemalect::bridge::BridgeError;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The package's exception for a failure, or else the error that kept it from being made.
fn raise(failure: BridgeError) -> PyErr {
    Python::attach(|py| {
        let exception = py
            .import("schemalect._errors")
            .and_then(|module| module.call_method1("from_json", (failure.to_json(),)));
        match exception {
            Ok(exception) => PyErr::from_value(exception),
            Err(cause) => cause,
        }
    })
}

/// JSON text in and out. The package around it is the interface.
#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::IntoPyObjectExt;
    use pyo3::prelude::*;
    use pyo3::types::PyString;
    use schemalect::bridge::{self, Answer, CompiledTools, EncodeOptions, Reply, TargetOptions};
    use schemalect_normalizer::with_arena;

    #[pymodule_export]
    use super::intercept::{Interceptor, ReplyMapper, WayBack};
    #[pymodule_export]
    use super::json::loads;
    use super::json::{Reader, Strings};
    #[pymodule_export]
    use super::mock::Mock;
    use super::raise;

    #[pymodule_export]
    const MAX_NESTING: usize = schemalect_normalizer::MAX_NESTING;

    /// The value, the notes on it, and the raw reply. See [`Reply`].
    type ReplyTuple = (String, String, String);

    #[pyclass(frozen)]
    struct Target {
        inner: bridge::Target,
    }

    #[pymethods]
    impl Target {
        #[new]
        fn new(
            target: &str,
            purpose: &str,
            model: Option<&str>,
            nulls: &str,
            repairs: bool,
        ) -> PyResult<Self> {
            let options = TargetOptions {
                purpose,
                model,
                nulls,
                repairs,
            };
            let inner = bridge::Target::new(target, options).map_err(raise)?;
            Ok(Target { inner })
        }

        fn naming_branches(&self) -> Self {
            Target {
                inner: self.inner.naming_branches(),
            }
        }

        fn normalize(&self, schema: &str) -> PyResult<String> {
            self.inner.normalize(schema).map_err(raise)
        }

        /// From dicts to dicts. `None` for a schema that has to go by way of its text.
        fn normalize_plain<'py>(
            &self,
            schema: &Bound<'py, PyAny>,
        ) -> PyResult<Option<Bound<'py, PyAny>>> {
            with_arena(|arena| {
                let strings = Strings::new();
                let mut reader = Reader::new(arena, &strings);
                let Some(plain) = reader.read(schema) else {
                    return Ok(None);
                };
                let wire = self.inner.normalize_json(arena, plain).map_err(raise)?;
                reader.into_writer(schema.py()).write(wire).map(Some)
            })
        }

        fn compile(&self, schema: &str) -> PyResult<Schema> {
            let inner = self.inner.compile(schema).map_err(raise)?;
            Ok(Schema { inner })
        }

        fn compile_array(&self, element: &str) -> PyResult<Schema> {
            let inner = self.inner.compile_array(element).map_err(raise)?;
            Ok(Schema { inner })
        }

        fn compile_tools(
            &self,
            tools: &str,
            wire: Option<&str>,
        ) -> PyResult<(String, Vec<Schema>)> {
            let CompiledTools { summary, schemas } =
                self.inner.compile_tools(tools, wire).map_err(raise)?;
            let schemas = schemas.into_iter().map(|inner| Schema { inner });
            Ok((summary, schemas.collect()))
        }
    }

    #[pyclass(frozen)]
    struct Schema {
        inner: bridge::Schema,
    }

    #[pymethods]
    impl Schema {
        fn wire(&self) -> &str {
            self.inner.wire()
        }

        fn changes(&self) -> String {
            self.inner.changes()
        }

        fn encode(&self, value: &str, has_receiver: bool) -> PyResult<String> {
            let options = EncodeOptions { has_receiver };
            self.inner.encode(value, options).map_err(raise)
        }

        /// The value's JSON text, or a [`ReplyTuple`] if there is more to say.
        fn decode<'py>(&self, reply: Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
            let py = reply.py();
            match self.inner.decode(reply.to_str()?).map_err(raise)? {
                Answer::AsWritten => Ok(reply.into_any()),
                Answer::Rewritten(text) => text.into_bound_py_any(py),
                Answer::WithNotes(noted) => noted.into_tuple().into_bound_py_any(py),
            }
        }

        fn stream(&self) -> Stream {
            Stream {
                inner: self.inner.stream(),
            }
        }
    }

    #[pyclass]
    struct Stream {
        inner: bridge::Stream,
    }

    #[pymethods]
    impl Stream {
        fn push(&mut self, piece: &[u8]) -> PyResult<()> {
            self.inner.push(piece).map_err(raise)
        }

        fn take_patches(&mut self) -> Option<String> {
            self.inner.take_patches()
        }

        fn take_growth(&mut self) -> Option<(String, String)> {
            self.inner.take_growth()
        }

        fn next_element(&mut self) -> PyResult<Option<ReplyTuple>> {
            let element = self.inner.next_element().map_err(raise)?;
            Ok(element.map(Reply::into_tuple))
        }

        fn finish(&mut self) -> PyResult<ReplyTuple> {
            Ok(self.inner.finish().map_err(raise)?.into_tuple())
        }
    }

    #[pyfunction]
    fn check(
        document: &str,
        targets: Vec<String>,
        purpose: &str,
        model: Option<&str>,
        input: Option<&str>,
        wire: Option<&str>,
        strict: Option<bool>,
    ) -> PyResult<String> {
        let options = bridge::CheckOptions {
            purpose,
            model,
            input,
            wire,
            strict,
        };
        bridge::check(document, &targets, options).map_err(raise)
    }

    #[pyfunction]
    fn breaks(old: &str, new: &str, targets: Vec<String>) -> PyResult<Option<String>> {
        bridge::breaks(old, new, &targets).map_err(raise)
    }

    #[pyfunction]
    fn snapshot_mismatch(
        file: &str,
        document: &str,
        targets: Vec<String>,
    ) -> PyResult<Option<String>> {
        bridge::snapshot_mismatch(file, document, &targets).map_err(raise)
    }

    #[pyfunction]
    fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| bridge::run(arguments))
    }
}
