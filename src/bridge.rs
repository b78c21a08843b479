//! What the Python and Node packages call. JSON text goes in and comes out, so no number is rounded.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Compiled, DecodeError, Decoded, Document, DocumentError, EncodeError, FieldError, InputKind, Layer,
    Profile, ProfileError, SchemaError, StreamDecoder, ToolsetError, Usage, Wire,
};

/// The result of any call.
pub type Result<T> = std::result::Result<T, Failure>;

/// Any error, from which the host makes an exception of its own.
#[derive(Debug, Serialize)]
pub struct Failure {
    kind: Kind,
    message: String,
    layer: Option<Layer>,
    errors: Vec<FieldError>,
    raw: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Option,
    Schema,
    Encode,
    Decode,
}

impl Failure {
    fn new(kind: Kind, message: impl ToString, errors: Vec<FieldError>) -> Self {
        Failure { kind, message: message.to_string(), layer: None, errors, raw: String::new() }
    }

    /// `{"kind", "message", "layer", "errors", "raw"}`.
    pub fn to_json(&self) -> String {
        text(self)
    }
}

impl From<ProfileError> for Failure {
    fn from(error: ProfileError) -> Self {
        Failure::new(Kind::Option, error, Vec::new())
    }
}

impl From<SchemaError> for Failure {
    fn from(error: SchemaError) -> Self {
        Failure::new(Kind::Schema, &error, vec![FieldError::new(error.location(), error.to_string())])
    }
}

impl From<DocumentError> for Failure {
    fn from(error: DocumentError) -> Self {
        let message = match error {
            DocumentError::Ambiguous => "this could be a schema or a tool; say which with `input`".to_owned(),
            _ => error.to_string(),
        };
        Failure::new(Kind::Schema, message, Vec::new())
    }
}

impl From<ToolsetError> for Failure {
    fn from(error: ToolsetError) -> Self {
        Failure::new(Kind::Schema, error, Vec::new())
    }
}

impl From<EncodeError> for Failure {
    fn from(error: EncodeError) -> Self {
        Failure::new(Kind::Encode, error.to_string(), error.errors)
    }
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        let failure = Failure::new(Kind::Decode, error.to_string(), error.errors);
        Failure { layer: Some(error.layer), raw: error.raw, ..failure }
    }
}

/// A provider, perhaps narrowed to one model, and what the schemas are for.
pub struct Target {
    profile: Profile,
    usage: Usage,
}

impl Target {
    /// `usage` is `output`, `tool` or `plain-tool`.
    pub fn new(target: &str, usage: &str, model: Option<&str>) -> Result<Self> {
        Ok(Target { profile: profile(target, model)?, usage: option("use", usage)? })
    }

    /// The wire schema alone.
    pub fn normalize(&self, schema: &str) -> Result<String> {
        let mut wire = String::with_capacity(schema.len());
        crate::normalize_into(schema, self.profile.dialect(self.usage), &mut wire)?;
        Ok(wire)
    }

    /// Compiles a schema.
    pub fn compile(&self, schema: &str) -> Result<Schema> {
        Ok(Schema(Compiled::from_text(schema, self.profile.dialect(self.usage))?))
    }

    /// Compiles the schema of a list, from that of one element.
    pub fn compile_array(&self, element: &str) -> Result<Schema> {
        Ok(Schema(Compiled::array_of(element, self.profile.dialect(self.usage))?))
    }

    /// Compiles tools in any provider's form, and gives each tool's schema after this text:
    /// `{"wire_tools", "tools": [{"name", "wire_name", "strict", "changes", "pointer"}]}`.
    ///
    /// `pointer` is where the tool's schema stood, so that the host can find its own class there.
    pub fn compile_tools(&self, tools: &str, wire: Option<&str>) -> Result<(String, Vec<Schema>)> {
        let api = self.profile.api();
        let wire: Wire = wire.map_or(Ok(api.wires[0]), |wire| option("wire", wire))?;
        let document = Document::parse(tools, Some(InputKind::Tools))?;
        let tools = document.compile(&self.profile, self.usage)?.toolset.whole()?.tools;
        let mut wire_tools = crate::tool_list(&tools, wire, api);
        wire_tools.extend(document.hosted_tools.iter().filter_map(|tool| tool.parse().ok()));
        let subjects = document.subjects.iter().filter(|subject| subject.is_tool());
        let entries = tools.iter().zip(subjects).map(|(tool, subject)| {
            json!({
                "name": tool.name,
                "wire_name": tool.wire_name,
                "strict": tool.strict,
                "changes": tool.changes,
                "pointer": subject.pointer,
            })
        });
        let summary = text(&json!({"wire_tools": wire_tools, "tools": entries.collect::<Value>()}));
        Ok((summary, tools.into_iter().map(|tool| Schema(tool.schema)).collect()))
    }
}

/// A compiled schema.
pub struct Schema(Compiled);

impl Schema {
    /// The wire schema.
    pub fn wire(&self) -> &str {
        self.0.wire_text()
    }

    /// The list of changes.
    pub fn changes(&self) -> String {
        text(&self.0.changes())
    }

    /// A value in the form in which the model would give it.
    pub fn encode(&self, value: &str) -> Result<String> {
        let value = crate::parse_value(value).map_err(|error| EncodeError { errors: vec![error] })?;
        Ok(text(&self.0.encode(&value)?))
    }

    /// Reads a whole reply.
    pub fn decode(&self, reply: &str) -> Result<Reply> {
        Ok(reply_of(self.0.decode(reply)?))
    }

    /// Starts to read a reply in pieces.
    pub fn stream(&self) -> Stream {
        let mut decoder = self.0.stream();
        decoder.collect_patches();
        Stream(decoder)
    }
}

/// The value, the list of repairs, and the reply as it came.
pub type Reply = (String, String, String);

fn reply_of(decoded: Decoded) -> Reply {
    (text(&decoded.value), text(&decoded.repairs), decoded.raw)
}

/// A reply that is arriving.
pub struct Stream(StreamDecoder);

impl Stream {
    /// Takes the next piece.
    pub fn push(&mut self, piece: &[u8]) -> Result<()> {
        Ok(self.0.push(piece)?)
    }

    /// The list of JSON Patch operations since the last call, if there are any.
    pub fn take_patches(&mut self) -> Option<String> {
        let patches = self.0.take_patches();
        (!patches.is_empty()).then(|| text(&patches))
    }

    /// The next element of a list that has closed, validated.
    pub fn next_element(&mut self) -> Result<Option<String>> {
        Ok(self.0.next_element().transpose()?.map(|element| text(&element.value)))
    }

    /// Ends the reply, and validates it. Patches and elements may still be due afterwards.
    pub fn finish(&mut self) -> Result<Reply> {
        Ok(reply_of(self.0.finish()?))
    }
}

/// The list of findings for a schema, tools or a request. `input` is `schema` or `tools`.
pub fn check(
    document: &str,
    targets: &[String],
    usage: &str,
    model: Option<&str>,
    input: Option<&str>,
) -> Result<String> {
    let profiles = targets.iter().map(|target| profile(target, model)).collect::<Result<Vec<_>>>()?;
    if profiles.is_empty() {
        return Err(Failure::new(Kind::Option, "name at least one target", Vec::new()));
    }
    let document = Document::parse(document, input.map(|kind| option("input", kind)).transpose()?)?;
    Ok(text(&crate::check::check(&document, &profiles, option("use", usage)?)))
}

/// Runs the command with the arguments that follow its name, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = impl Into<std::ffi::OsString>>) -> u8 {
    crate::cli::run(std::iter::once("schemalect".into()).chain(arguments.into_iter().map(Into::into)))
}

fn profile(target: &str, model: Option<&str>) -> Result<Profile> {
    let profile = Profile::load(target)?;
    Ok(model.map(|model| profile.for_model(model)).unwrap_or(profile))
}

fn option<T: serde::de::DeserializeOwned>(name: &str, word: &str) -> Result<T> {
    T::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(word))
        .map_err(|error| Failure::new(Kind::Option, format!("`{name}`: {error}"), Vec::new()))
}

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}
