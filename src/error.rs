//! The one error that covers the others.

/// Any error of this library, for callers that treat them alike.
///
/// ```
/// use schemalect::{Document, Error, Profile, Assumptions};
///
/// fn first_wire_name(tools: &str) -> Result<String, Error> {
///     let compiled = Document::parse(tools, None)?.compile(&Profile::load("openai")?, Assumptions::default())?;
///     Ok(compiled.toolset.whole()?.tools.remove(0).wire_name)
/// }
///
/// assert_eq!(first_wire_name(r#"[{"name": "files.read"}]"#)?, "files_read");
/// assert!(matches!(first_wire_name("[1]"), Err(Error::Document(_))));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target is unknown, or its file is faulty.
    #[error(transparent)]
    Profile(#[from] crate::ProfileError),
    /// The system refused something, such as a port for the mock.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A text is not JSON.
    #[error(transparent)]
    Syntax(#[from] crate::SyntaxError),
    /// The schema cannot be read or normalized.
    #[error(transparent)]
    Schema(#[from] crate::SchemaError),
    /// A document holds no usable schema or tool.
    #[error(transparent)]
    Document(#[from] crate::DocumentError),
    /// A list of tools cannot be sent.
    #[error(transparent)]
    Toolset(#[from] crate::ToolsetError),
    /// A value cannot be parsed without loss.
    #[error(transparent)]
    Value(#[from] crate::FieldError),
    /// A value has no wire form.
    #[error(transparent)]
    Encode(#[from] crate::EncodeError),
    /// A reply gave no value.
    #[error(transparent)]
    Decode(#[from] crate::DecodeError),
    #[cfg(feature = "client")]
    /// A call to a provider gave no result.
    #[error(transparent)]
    Call(#[from] crate::client::CallError),
    #[cfg(feature = "project")]
    /// A project's file cannot be read, used or written.
    #[error(transparent)]
    Project(#[from] crate::project::Error),
    /// An MCP server cannot be reached or relayed.
    #[cfg(feature = "relay")]
    #[error(transparent)]
    Relay(#[from] crate::relay::RelayError),
    /// A recording cannot be replayed.
    #[cfg(feature = "harness")]
    #[error(transparent)]
    Replay(#[from] crate::replay::UnknownWire),
}
