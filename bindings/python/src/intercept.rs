//! What the transports call. Each call that does real work lets other threads run.

use pyo3::prelude::*;
use schemalect::bridge::{self, InterceptOptions, ReplyEnd};

use crate::raise;

/// A refusal's status and body, the body to send, the notes, and the way back.
type InterceptedTuple = (
    Option<(u16, String)>,
    Option<Vec<u8>>,
    String,
    Option<WayBack>,
);

#[pyclass(frozen)]
pub struct Interceptor {
    inner: bridge::Interceptor,
}

#[pymethods]
impl Interceptor {
    #[new]
    fn new(
        target: &str,
        model: Option<&str>,
        strict: bool,
        nulls: &str,
        repairs: bool,
    ) -> PyResult<Self> {
        let options = InterceptOptions {
            model,
            strict,
            nulls,
            repairs,
        };
        let inner = bridge::Interceptor::new(target, options).map_err(raise)?;
        Ok(Interceptor { inner })
    }

    fn concerns(&self, method: &str, path: &str) -> bool {
        self.inner.concerns(method, path)
    }

    fn request(
        &self,
        py: Python<'_>,
        path: &str,
        body: &[u8],
        authorization: &str,
    ) -> InterceptedTuple {
        let read = py.detach(|| self.inner.request(path, body, authorization));
        let way_back = read.way_back.map(|inner| WayBack { inner });
        (
            read.refusal,
            read.body.map(String::into_bytes),
            read.notes,
            way_back,
        )
    }
}

#[pyclass(frozen)]
pub struct WayBack {
    inner: bridge::WayBack,
}

#[pymethods]
impl WayBack {
    fn reply(&self, content_type: &str) -> ReplyMapper {
        ReplyMapper {
            inner: self.inner.reply(content_type),
        }
    }
}

#[pyclass]
pub struct ReplyMapper {
    inner: bridge::ReplyMapper,
}

#[pymethods]
impl ReplyMapper {
    fn is_stream(&self) -> bool {
        self.inner.is_stream()
    }

    fn push(&mut self, py: Python<'_>, bytes: &[u8]) -> PyResult<Vec<u8>> {
        py.detach(|| self.inner.push(bytes)).map_err(raise)
    }

    fn finish(&mut self, py: Python<'_>) -> ReplyEnd {
        py.detach(|| self.inner.finish())
    }
}
