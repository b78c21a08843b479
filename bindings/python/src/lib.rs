//! `schemalect._native`: the bridge, as Python sees it.

use pyo3::prelude::*;

/// JSON text in and out. The package around it is the interface.
#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;
    use schemalect::bridge::{self, BridgeError, Reply};

    /// The package's own exception for a failure.
    fn raise(failure: BridgeError) -> PyErr {
        Python::attach(|py| {
            let errors = py.import("schemalect._errors");
            let error =
                errors.and_then(|errors| errors.call_method1("from_json", (failure.to_json(),)));
            error.map_or_else(|cause| cause, PyErr::from_value)
        })
    }

    #[pyclass(frozen)]
    struct Target(bridge::Target);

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
            bridge::Target::new(target, purpose, model, nulls, repairs)
                .map(Target)
                .map_err(raise)
        }

        fn naming_branches(&self) -> Self {
            Target(self.0.naming_branches())
        }

        fn normalize(&self, schema: &str) -> PyResult<String> {
            self.0.normalize(schema).map_err(raise)
        }

        fn compile(&self, schema: &str) -> PyResult<Schema> {
            self.0.compile(schema).map(Schema).map_err(raise)
        }

        fn compile_array(&self, element: &str) -> PyResult<Schema> {
            self.0.compile_array(element).map(Schema).map_err(raise)
        }

        fn compile_tools(
            &self,
            tools: &str,
            wire: Option<&str>,
        ) -> PyResult<(String, Vec<Schema>)> {
            let (summary, schemas) = self.0.compile_tools(tools, wire).map_err(raise)?;
            Ok((summary, schemas.into_iter().map(Schema).collect()))
        }
    }

    #[pyclass(frozen)]
    struct Schema(bridge::Schema);

    #[pymethods]
    impl Schema {
        fn wire(&self) -> &str {
            self.0.wire()
        }

        fn changes(&self) -> String {
            self.0.changes()
        }

        fn encode(&self, value: &str, has_receiver: bool) -> PyResult<String> {
            self.0.encode(value, has_receiver).map_err(raise)
        }

        fn decode(&self, reply: &str) -> PyResult<Reply> {
            self.0.decode(reply).map_err(raise)
        }

        fn stream(&self) -> Stream {
            Stream(self.0.stream())
        }
    }

    #[pyclass]
    struct Stream(bridge::Stream);

    #[pymethods]
    impl Stream {
        fn push(&mut self, piece: &[u8]) -> PyResult<()> {
            self.0.push(piece).map_err(raise)
        }

        fn take_patches(&mut self) -> Option<String> {
            self.0.take_patches()
        }

        fn next_element(&mut self) -> PyResult<Option<Reply>> {
            self.0.next_element().map_err(raise)
        }

        fn finish(&mut self) -> PyResult<Reply> {
            self.0.finish().map_err(raise)
        }
    }

    #[pyfunction]
    fn check(
        document: &str,
        targets: Vec<String>,
        purpose: &str,
        model: Option<&str>,
        input: Option<&str>,
    ) -> PyResult<String> {
        bridge::check(document, &targets, purpose, model, input).map_err(raise)
    }

    #[pyfunction]
    fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| bridge::run(arguments))
    }
}
