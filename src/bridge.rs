//! What the Python and Node packages call. JSON text goes in and comes out, so no number is rounded.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Branch, Change, Compiled, DecodeError, Decoded, Document, DocumentError, EncodeError,
    FieldError, InputKind, Keyword, Layer, Options, Profile, ProfileError, Purpose, Repair,
    SchemaError, StreamDecoder, ToolsetError, Wire,
};

/// The result of any call.
pub type Result<T> = std::result::Result<T, BridgeError>;

/// Any error, from which the host makes an exception of its own.
#[derive(Debug, Serialize)]
pub struct BridgeError {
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

impl BridgeError {
    fn new(kind: Kind, message: impl ToString, errors: Vec<FieldError>) -> Self {
        BridgeError {
            kind,
            message: message.to_string(),
            layer: None,
            errors,
            raw: String::new(),
        }
    }

    /// `{"kind", "message", "layer", "errors", "raw"}`.
    pub fn to_json(&self) -> String {
        text(self)
    }
}

impl From<ProfileError> for BridgeError {
    fn from(error: ProfileError) -> Self {
        BridgeError::new(Kind::Option, error, Vec::new())
    }
}

impl From<SchemaError> for BridgeError {
    fn from(error: SchemaError) -> Self {
        BridgeError::new(
            Kind::Schema,
            &error,
            vec![FieldError::new(error.location(), error.to_string())],
        )
    }
}

impl From<DocumentError> for BridgeError {
    fn from(error: DocumentError) -> Self {
        let message = match error {
            DocumentError::Ambiguous => {
                "this could be a schema or a tool; say which with `input`".to_owned()
            }
            _ => error.to_string(),
        };
        BridgeError::new(Kind::Schema, message, Vec::new())
    }
}

impl From<ToolsetError> for BridgeError {
    fn from(error: ToolsetError) -> Self {
        BridgeError::new(Kind::Schema, error, Vec::new())
    }
}

impl From<EncodeError> for BridgeError {
    fn from(error: EncodeError) -> Self {
        BridgeError::new(Kind::Encode, error.to_string(), error.errors)
    }
}

impl From<DecodeError> for BridgeError {
    fn from(error: DecodeError) -> Self {
        let failure = BridgeError::new(Kind::Decode, error.to_string(), error.errors);
        BridgeError {
            layer: Some(error.layer),
            raw: error.raw,
            ..failure
        }
    }
}

/// A provider, perhaps narrowed to one model, and what the schemas are for.
pub struct Target {
    profile: Profile,
    purpose: Purpose,
}

impl Target {
    /// `purpose` is `output`, `tool` or `plain-tool`, and `nulls` is `auto`, `merge` or `distinct`.
    pub fn new(
        target: &str,
        purpose: &str,
        model: Option<&str>,
        nulls: &str,
        repairs: bool,
    ) -> Result<Self> {
        let options = Options {
            nulls: option("nulls", nulls)?,
            repairs,
            ..Options::default()
        };
        Ok(Target {
            profile: profile(target, model)?.with_options(options),
            purpose: option("use", purpose)?,
        })
    }

    /// The same target, whose replies name the branches that the model chose.
    pub fn naming_branches(&self) -> Self {
        let options = Options {
            names_branches: true,
            ..self.profile.options()
        };
        Target {
            profile: self.profile.with_options(options),
            purpose: self.purpose,
        }
    }

    /// The wire schema alone.
    pub fn normalize(&self, schema: &str) -> Result<String> {
        let mut wire = String::with_capacity(schema.len());
        crate::normalize_into(schema, self.profile.dialect(self.purpose), &mut wire)?;
        Ok(wire)
    }

    /// Compiles a schema.
    pub fn compile(&self, schema: &str) -> Result<Schema> {
        Ok(Schema(
            Compiled::from_text(schema, self.profile.dialect(self.purpose))?.for_decoding()?,
        ))
    }

    /// Compiles the schema of a list, from that of one element.
    pub fn compile_array(&self, element: &str) -> Result<Schema> {
        Ok(Schema(Compiled::array_of(
            element,
            self.profile.dialect(self.purpose),
        )?))
    }

    /// Compiles tools in any provider's form, and gives each tool's schema after this text:
    /// `{"wire_tools", "tools": [{"name", "wire_name", "strict", "changes", "pointer"}]}`.
    ///
    /// `pointer` is where the tool's schema stood, so that the host can find its own class there.
    pub fn compile_tools(&self, tools: &str, wire: Option<&str>) -> Result<(String, Vec<Schema>)> {
        let api = self.profile.api();
        let wire: Wire = wire.map_or(Ok(api.wires[0]), |wire| option("wire", wire))?;
        let document = Document::parse(tools, Some(InputKind::Tools))?;
        let tools = document
            .compile(&self.profile, self.purpose)?
            .toolset
            .for_decoding()
            .whole()?
            .tools;
        let mut wire_tools = crate::tool_list(&tools, wire, api);
        wire_tools.extend(
            document
                .hosted_tools
                .iter()
                .filter_map(|tool| tool.parse().ok()),
        );
        let subjects = document
            .subjects
            .iter()
            .enumerate()
            .filter(|(_, subject)| subject.is_tool());
        let entries = tools.iter().zip(subjects).map(|(tool, (index, subject))| {
            let slips = document
                .slips
                .iter()
                .filter(|slip| slip.subject == index)
                .map(|slip| &slip.change);
            json!({
                "name": tool.name,
                "wire_name": tool.wire_name,
                "strict": tool.strict,
                "changes": tool.changes.iter().chain(slips).collect::<Vec<_>>(),
                "pointer": subject.pointer,
            })
        });
        let summary = text(&json!({"wire_tools": wire_tools, "tools": entries.collect::<Value>()}));
        Ok((
            summary,
            tools.into_iter().map(|tool| Schema(tool.schema)).collect(),
        ))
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

    /// A value in the form in which the model would give it. One that `has_receiver` comes from a
    /// library that has the last word on formats and patterns.
    pub fn encode(&self, value: &str, has_receiver: bool) -> Result<String> {
        let value = crate::parse_value(value).map_err(EncodeError::from)?;
        let forgives = |error: &FieldError| {
            has_receiver && matches!(error.keyword, Some(Keyword::Format | Keyword::Pattern))
        };
        Ok(text(&self.0.encode_despite(&value, forgives)?))
    }

    /// Reads a whole reply.
    pub fn decode(&self, reply: &str) -> Result<Reply> {
        reply_of(self.0.decode(reply))
    }

    /// Starts to read a reply in pieces.
    pub fn stream(&self) -> Stream {
        let mut decoder = self.0.stream();
        decoder.collect_patches();
        Stream(decoder)
    }
}

/// The value, the notes on it, and the reply as it came. The notes are empty if there is nothing to
/// say, and else `{"repairs", "unchecked", "branches", "errors", "unrepaired"}`.
///
/// A value that fails validation comes too, with its `errors`, since Pydantic or Zod may take it.
pub type Reply = (String, String, String);

#[derive(Serialize)]
struct Notes<'d> {
    repairs: &'d [Repair],
    unchecked: &'d [Change],
    branches: &'d [Branch],
    errors: &'d [FieldError],
    /// The JSON text of the value without the repairs of its fields, if it has any.
    unrepaired: Option<String>,
}

fn reply_of(result: std::result::Result<Decoded, DecodeError>) -> Result<Reply> {
    let (decoded, errors) = match result {
        Ok(decoded) => (decoded, Vec::new()),
        Err(DecodeError {
            invalid: Some(decoded),
            errors,
            ..
        }) => (*decoded, errors),
        Err(error) => return Err(error.into()),
    };
    let Decoded {
        repairs,
        unchecked,
        branches,
        ..
    } = &decoded;
    let has_notes =
        !(repairs.is_empty() && unchecked.is_empty() && branches.is_empty() && errors.is_empty());
    let notes = has_notes.then(|| {
        let unrepaired = decoded
            .unrepaired()
            .map(|unrepaired| text(&unrepaired.value));
        text(&Notes {
            repairs,
            unchecked,
            branches,
            errors: &errors,
            unrepaired,
        })
    });
    Ok((text(&decoded.value), notes.unwrap_or_default(), decoded.raw))
}

/// An element whose repairs and branches have paths from the element itself.
fn without_index(mut element: Decoded) -> Decoded {
    let repairs = element.repairs.iter_mut().map(|repair| &mut repair.path);
    for path in repairs.chain(element.branches.iter_mut().map(|branch| &mut branch.path)) {
        let index_length = path
            .match_indices('/')
            .nth(1)
            .map_or(path.len(), |(at, _)| at);
        path.drain(..index_length);
    }
    element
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

    /// The next element of a list that has closed. The paths of its errors start at the list.
    pub fn next_element(&mut self) -> Result<Option<Reply>> {
        self.0
            .next_element()
            .map(|result| {
                reply_of(result.map(without_index).map_err(|mut error| {
                    error.invalid = error
                        .invalid
                        .map(|element| Box::new(without_index(*element)));
                    error
                }))
            })
            .transpose()
    }

    /// Ends the reply, and validates it. Patches and elements may still be due afterwards.
    pub fn finish(&mut self) -> Result<Reply> {
        reply_of(self.0.finish())
    }
}

/// The list of findings for a schema, tools or a request. `input` is `schema` or `tools`.
pub fn check(
    document: &str,
    targets: &[String],
    purpose: &str,
    model: Option<&str>,
    input: Option<&str>,
) -> Result<String> {
    let profiles = targets
        .iter()
        .map(|target| profile(target, model))
        .collect::<Result<Vec<_>>>()?;
    if profiles.is_empty() {
        return Err(BridgeError::new(
            Kind::Option,
            "name at least one target",
            Vec::new(),
        ));
    }
    let document = Document::parse(
        document,
        input.map(|kind| option("input", kind)).transpose()?,
    )?;
    Ok(text(&crate::check::check(
        &document,
        &profiles,
        option("use", purpose)?,
    )))
}

/// Runs the command with the arguments that follow its name, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = impl Into<std::ffi::OsString>>) -> u8 {
    crate::cli::run(
        std::iter::once("schemalect".into()).chain(arguments.into_iter().map(Into::into)),
    )
}

fn profile(target: &str, model: Option<&str>) -> Result<Profile> {
    let profile = Profile::load(target)?;
    Ok(model
        .map(|model| profile.for_model(model))
        .unwrap_or(profile))
}

fn option<T: serde::de::DeserializeOwned>(name: &str, word: &str) -> Result<T> {
    T::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(word))
        .map_err(|error| BridgeError::new(Kind::Option, format!("`{name}`: {error}"), Vec::new()))
}

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}
