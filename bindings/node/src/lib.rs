//! `schemalect.node`: the bridge, as Node sees it. The package around it is the interface.

#![allow(unsafe_code, missing_docs, reason = "napi's macros write such code")]

pub mod intercept;
pub mod mock;

use napi::{Either, Error, Result};
use napi_derive::napi;
use schemalect::bridge::{
    self, Answer, BridgeError, CompiledTools, EncodeOptions, Reply, TargetOptions,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The value, the notes on it, and the raw reply. See [`Reply`].
type ReplyTuple = (String, String, String);

/// An error whose message is JSON, from which the package makes the error that users see.
fn throw(failure: BridgeError) -> Error {
    Error::from_reason(failure.to_json())
}

#[napi]
pub struct Target {
    inner: bridge::Target,
}

#[napi]
impl Target {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        target: String,
        purpose: String,
        model: Option<String>,
        nulls: String,
        repairs: bool,
    ) -> Result<Self> {
        let options = TargetOptions {
            purpose: &purpose,
            model: model.as_deref(),
            nulls: &nulls,
            repairs,
        };
        let inner = bridge::Target::new(&target, options).map_err(throw)?;
        Ok(Target { inner })
    }

    #[napi(catch_unwind)]
    pub fn naming_branches(&self) -> Target {
        Target {
            inner: self.inner.naming_branches(),
        }
    }

    #[napi(catch_unwind)]
    pub fn normalize(&self, schema: String) -> Result<String> {
        self.inner.normalize(&schema).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn compile(&self, schema: String) -> Result<Schema> {
        let inner = self.inner.compile(&schema).map_err(throw)?;
        Ok(Schema { inner })
    }

    #[napi(catch_unwind)]
    pub fn compile_array(&self, element: String) -> Result<Schema> {
        let inner = self.inner.compile_array(&element).map_err(throw)?;
        Ok(Schema { inner })
    }

    #[napi(catch_unwind)]
    pub fn compile_tools(
        &self,
        tools: String,
        wire: Option<String>,
    ) -> Result<(String, Vec<Schema>)> {
        let CompiledTools { summary, schemas } = self
            .inner
            .compile_tools(&tools, wire.as_deref())
            .map_err(throw)?;
        let schemas = schemas.into_iter().map(|inner| Schema { inner });
        Ok((summary, schemas.collect()))
    }
}

#[napi]
pub struct Schema {
    inner: bridge::Schema,
}

#[napi]
impl Schema {
    #[napi(catch_unwind)]
    pub fn wire(&self) -> &str {
        self.inner.wire()
    }

    #[napi(catch_unwind)]
    pub fn changes(&self) -> String {
        self.inner.changes()
    }

    #[napi(catch_unwind)]
    pub fn encode(&self, value: String, has_receiver: bool) -> Result<String> {
        let options = EncodeOptions { has_receiver };
        self.inner.encode(&value, options).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn decode(&self, reply: String) -> Result<Option<Either<String, ReplyTuple>>> {
        Ok(match self.inner.decode(&reply).map_err(throw)? {
            Answer::AsWritten => None,
            Answer::Rewritten(text) => Some(Either::A(text)),
            Answer::WithNotes(noted) => Some(Either::B(noted.into_tuple())),
        })
    }

    #[napi(catch_unwind)]
    pub fn stream(&self) -> Stream {
        Stream {
            inner: self.inner.stream(),
        }
    }
}

#[napi]
pub struct Stream {
    inner: bridge::Stream,
}

#[napi]
impl Stream {
    #[napi(catch_unwind)]
    pub fn push(&mut self, piece: &[u8]) -> Result<()> {
        self.inner.push(piece).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn take_patches(&mut self) -> Option<String> {
        self.inner.take_patches()
    }

    #[napi(catch_unwind)]
    pub fn take_growth(&mut self) -> Option<(String, String)> {
        self.inner.take_growth()
    }

    #[napi(catch_unwind)]
    pub fn next_element(&mut self) -> Result<Option<ReplyTuple>> {
        let element = self.inner.next_element().map_err(throw)?;
        Ok(element.map(Reply::into_tuple))
    }

    #[napi(catch_unwind)]
    pub fn finish(&mut self) -> Result<ReplyTuple> {
        Ok(self.inner.finish().map_err(throw)?.into_tuple())
    }
}

#[napi(catch_unwind)]
pub fn check(
    document: String,
    targets: Vec<String>,
    purpose: String,
    model: Option<String>,
    input: Option<String>,
    wire: Option<String>,
    strict: Option<bool>,
) -> Result<String> {
    let options = bridge::CheckOptions {
        purpose: &purpose,
        model: model.as_deref(),
        input: input.as_deref(),
        wire: wire.as_deref(),
        strict,
    };
    bridge::check(&document, &targets, options).map_err(throw)
}

#[napi(catch_unwind)]
pub fn breaks(old: String, new: String, targets: Vec<String>) -> Result<Option<String>> {
    bridge::breaks(&old, &new, &targets).map_err(throw)
}

#[napi(catch_unwind)]
pub fn snapshot_mismatch(
    file: String,
    document: String,
    targets: Vec<String>,
) -> Result<Option<String>> {
    bridge::snapshot_mismatch(&file, &document, &targets).map_err(throw)
}

#[napi(catch_unwind)]
pub fn run(arguments: Vec<String>) -> u8 {
    bridge::run(arguments)
}
