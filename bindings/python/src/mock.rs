//! What `schemalect.mock` calls.

use pyo3::prelude::*;
use schemalect::bridge::RunningMock;

use crate::raise;

#[pyclass]
pub struct Mock {
    inner: RunningMock,
}

#[pymethods]
impl Mock {
    #[new]
    fn new(target: &str, seed: u64) -> PyResult<Self> {
        let inner = RunningMock::start(target, seed).map_err(raise)?;
        Ok(Mock { inner })
    }

    fn base_url(&self) -> &str {
        self.inner.base_url()
    }

    fn control(&self, method: &str, subject: &str, body: &str) -> PyResult<String> {
        self.inner.control(method, subject, body).map_err(raise)
    }

    fn close(&mut self) {
        self.inner.close();
    }
}
