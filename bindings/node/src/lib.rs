//! `schemalect.node`: the bridge, as Node sees it. The package around it is the interface.

#![allow(unsafe_code, missing_docs, reason = "napi's macros write such code")]

use napi::{Error, Result};
use napi_derive::napi;
use schemalect::bridge::{self, BridgeError, Reply};

/// The package makes an error of its own from this one's message.
fn throw(failure: BridgeError) -> Error {
    Error::from_reason(failure.to_json())
}

#[napi]
pub struct Target(bridge::Target);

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
        bridge::Target::new(&target, &purpose, model.as_deref(), &nulls, repairs)
            .map(Target)
            .map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn naming_branches(&self) -> Target {
        Target(self.0.naming_branches())
    }

    #[napi(catch_unwind)]
    pub fn normalize(&self, schema: String) -> Result<String> {
        self.0.normalize(&schema).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn compile(&self, schema: String) -> Result<Schema> {
        self.0.compile(&schema).map(Schema).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn compile_array(&self, element: String) -> Result<Schema> {
        self.0.compile_array(&element).map(Schema).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn compile_tools(
        &self,
        tools: String,
        wire: Option<String>,
    ) -> Result<(String, Vec<Schema>)> {
        let (summary, schemas) = self
            .0
            .compile_tools(&tools, wire.as_deref())
            .map_err(throw)?;
        Ok((summary, schemas.into_iter().map(Schema).collect()))
    }
}

#[napi]
pub struct Schema(bridge::Schema);

#[napi]
impl Schema {
    #[napi(catch_unwind)]
    pub fn wire(&self) -> &str {
        self.0.wire()
    }

    #[napi(catch_unwind)]
    pub fn changes(&self) -> String {
        self.0.changes()
    }

    #[napi(catch_unwind)]
    pub fn encode(&self, value: String, has_receiver: bool) -> Result<String> {
        self.0.encode(&value, has_receiver).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn decode(&self, reply: String) -> Result<Reply> {
        self.0.decode(&reply).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn stream(&self) -> Stream {
        Stream(self.0.stream())
    }
}

#[napi]
pub struct Stream(bridge::Stream);

#[napi]
impl Stream {
    #[napi(catch_unwind)]
    pub fn push(&mut self, piece: &[u8]) -> Result<()> {
        self.0.push(piece).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn take_patches(&mut self) -> Option<String> {
        self.0.take_patches()
    }

    #[napi(catch_unwind)]
    pub fn next_element(&mut self) -> Result<Option<Reply>> {
        self.0.next_element().map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn finish(&mut self) -> Result<Reply> {
        self.0.finish().map_err(throw)
    }
}

#[napi(catch_unwind)]
pub fn check(
    document: String,
    targets: Vec<String>,
    purpose: String,
    model: Option<String>,
    input: Option<String>,
) -> Result<String> {
    bridge::check(
        &document,
        &targets,
        &purpose,
        model.as_deref(),
        input.as_deref(),
    )
    .map_err(throw)
}

#[napi(catch_unwind)]
pub fn run(arguments: Vec<String>) -> u8 {
    bridge::run(arguments)
}
