//! What `createFetch` calls.

use napi::Result;
use napi::bindgen_prelude::Uint8Array;
use napi_derive::napi;
use schemalect::bridge::{self, InterceptOptions};

use crate::throw;

/// A refusal's status and body, the body to send, the notes, and the way back.
type InterceptedTuple = (
    Option<(u16, String)>,
    Option<String>,
    String,
    Option<WayBack>,
);

#[napi]
pub struct Interceptor {
    inner: bridge::Interceptor,
}

#[napi]
impl Interceptor {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        target: String,
        model: Option<String>,
        strict: bool,
        nulls: String,
        repairs: bool,
    ) -> Result<Self> {
        let options = InterceptOptions {
            model: model.as_deref(),
            strict,
            nulls: &nulls,
            repairs,
        };
        let inner = bridge::Interceptor::new(&target, options).map_err(throw)?;
        Ok(Interceptor { inner })
    }

    #[napi(catch_unwind)]
    pub fn concerns(&self, method: String, path: String) -> bool {
        self.inner.concerns(&method, &path)
    }

    #[napi(catch_unwind)]
    pub fn request(&self, path: String, body: &[u8], authorization: String) -> InterceptedTuple {
        let read = self.inner.request(&path, body, &authorization);
        let way_back = read.way_back.map(|inner| WayBack { inner });
        (read.refusal, read.body, read.notes, way_back)
    }
}

#[napi]
pub struct WayBack {
    inner: bridge::WayBack,
}

#[napi]
impl WayBack {
    #[napi(catch_unwind)]
    pub fn reply(&self, content_type: String) -> ReplyMapper {
        ReplyMapper {
            inner: self.inner.reply(&content_type),
        }
    }
}

#[napi]
pub struct ReplyMapper {
    inner: bridge::ReplyMapper,
}

#[napi]
impl ReplyMapper {
    #[napi(catch_unwind)]
    pub fn is_stream(&self) -> bool {
        self.inner.is_stream()
    }

    #[napi(catch_unwind)]
    pub fn push(&mut self, bytes: &[u8]) -> Result<Uint8Array> {
        Ok(self.inner.push(bytes).map_err(throw)?.into())
    }

    #[napi(catch_unwind)]
    pub fn finish(&mut self) -> (Uint8Array, String, Vec<(String, String)>) {
        let (bytes, notes, headers) = self.inner.finish();
        (bytes.into(), notes, headers)
    }
}
