//! What `startMock` calls.

use napi::Result;
use napi_derive::napi;
use schemalect::bridge::RunningMock;

use crate::throw;

#[napi]
pub struct Mock {
    inner: RunningMock,
}

#[napi]
impl Mock {
    #[napi(constructor, catch_unwind)]
    pub fn new(target: String, seed: u32) -> Result<Self> {
        let inner = RunningMock::start(&target, seed.into()).map_err(throw)?;
        Ok(Mock { inner })
    }

    #[napi(catch_unwind)]
    pub fn base_url(&self) -> &str {
        self.inner.base_url()
    }

    #[napi(catch_unwind)]
    pub fn control(&self, method: String, subject: String, body: String) -> Result<String> {
        self.inner.control(&method, &subject, &body).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.inner.close();
    }
}
