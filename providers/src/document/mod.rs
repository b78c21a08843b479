//! Schemas as users have them: bare, as tools in any provider's form, or inside a request body.

mod compile;
mod error;
mod fields;
mod guess;
mod slips;
mod subject;

use schemalect_normalizer::{Arena, Json, ensure_schema};

pub use compile::CompiledDocument;
pub use error::DocumentError;
pub use fields::OtherFields;
pub use slips::Slip;
pub use subject::Subject;

use crate::path::Place;
use crate::request::places::{LONE_OUTPUTS, OLD_TOOL_LIST, TOOL_LISTS};
use crate::request::slots::{List, add_list, find_output, find_tools};
use crate::request::{Located, SentSchemas, Slot, SlotKind, model_in, slots_of};
use crate::{MessagesMethod, Profile, Wire};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// What a document is, for when its keys leave a doubt.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum InputKind {
    /// One JSON Schema.
    Schema,
    /// A tool, a list of tools or a request body.
    Tools,
}

impl InputKind {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// The schemas that one request would carry, with the JSON that they stand in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// The schemas: the output's first, then the tools' in the order written.
    pub subjects: Vec<Subject>,
    /// Whether it has a list of tools, even an empty one.
    pub lists_tools: bool,
    /// Whether its tools are for an app to choose from, as an API's operations are. They then need not
    /// fit in one request.
    pub is_catalogue: bool,
    /// The keys of its tools that seem misspelt.
    pub slips: Vec<Slip>,
    /// The JSON as it came; empty for a bare schema.
    pub(crate) text: String,
    /// The names of the provider's own tools.
    pub(crate) hosted_names: Vec<String>,
    pub(crate) request: Option<RequestOutline>,
    /// The positions, among its tools, of those whose schemas are not rewritten.
    pub(crate) kept_tools: Vec<usize>,
    given_fields: Option<OtherFields>,
}

/// What a document that is a request has besides its schemas.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RequestOutline {
    /// The JSON Pointer of the body, which is not the root in a line of a batch file.
    pub pointer: String,
    /// The wires that it may be meant for. There is at least one.
    pub wires: Vec<Wire>,
    pub model: Option<String>,
    /// Its first entry that is no tool. It can be checked all the same, but not rewritten.
    pub malformed_tool: Option<DocumentError>,
}

impl Document {
    /// Reads JSON text. Without a `kind`, its keys tell what it is. With [`InputKind::Schema`],
    /// any object is taken for a schema.
    ///
    /// ```
    /// use schemalect_providers::Document;
    ///
    /// let tools = r#"[{"name": "search", "input_schema": {"type": "object"}}]"#;
    /// let document = Document::parse(tools, None)?;
    /// assert_eq!(document.subjects[0].spec.name, "search");
    /// assert_eq!(document.subjects[0].pointer, "/0/input_schema");
    /// # Ok::<(), schemalect_providers::DocumentError>(())
    /// ```
    pub fn parse(text: &str, kind: Option<InputKind>) -> Result<Self, DocumentError> {
        Document::parse_on(text, kind, None)
    }

    /// The same where a request is known to be on this `wire`, whatever its keys suggest.
    pub fn parse_on(
        text: &str,
        kind: Option<InputKind>,
        wire: Option<Wire>,
    ) -> Result<Self, DocumentError> {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let arena = Arena::new();
        let json = Json::parse(&arena, text)?;
        let request = Located::in_document(json, wire);
        let is_known_request = wire.is_some() && request.is_some();
        match kind {
            Some(InputKind::Schema) => Ok(Document::of_schema(json.to_string())),
            None if !is_known_request && guess::input_kind(json)? == InputKind::Schema => {
                match (ensure_schema_at("", json), wire) {
                    (Ok(()), _) => Ok(Document::of_schema(json.to_string())),
                    // The caller has said what it is, however little it looks like one.
                    (Err(_), Some(wire)) => Document::of_request(text, wire),
                    (Err(error), None) => Err(error),
                }
            }
            Some(InputKind::Tools) | None => Document::read(&arena, text, json, request),
        }
    }

    /// A request's body on a known wire, whatever it holds.
    pub(crate) fn of_request(text: &str, wire: Wire) -> Result<Self, DocumentError> {
        let arena = Arena::new();
        let json = Json::parse(&arena, text)?;
        let request = Located {
            body: Place::root(json),
            wires: vec![wire],
        };
        Document::read(&arena, text, json, Some(request))
    }

    fn read<'a>(
        arena: &'a Arena,
        text: &str,
        json: Json<'a>,
        request: Option<Located<'a>>,
    ) -> Result<Self, DocumentError> {
        let mut document = Document {
            text: text.to_owned(),
            request: request.map(|request| RequestOutline {
                model: model_in(request.body.value).map(str::to_owned),
                pointer: request.body.pointer,
                wires: request.wires,
                malformed_tool: None,
            }),
            ..Document::default()
        };
        let slots = document.slots(arena, json)?;
        let has_tools = slots.iter().any(|slot| slot.kind != SlotKind::Output);
        document.lists_tools = has_tools
            || (slots.is_empty() && (document.request.is_none() || has_list(&Place::root(json))));
        for slot in slots {
            document.add(&slot)?;
        }
        Ok(document)
    }

    /// The slots of the document's own JSON, which the caller has parsed.
    pub(crate) fn slots<'a>(
        &self,
        arena: &'a Arena,
        json: Json<'a>,
    ) -> Result<Vec<Slot<'a>>, DocumentError> {
        let mut slots = match &self.request {
            Some(request) => slots_of(arena, &request.body_in(json)),
            None => slots_outside_requests(arena, Place::root(json)),
        };
        for slot in &mut slots {
            if slot.kind == SlotKind::Tool && slot.schema.is_none() {
                slips::find_stray_schema(slot)?;
            }
        }
        Ok(slots)
    }

    fn add(&mut self, slot: &Slot) -> Result<(), DocumentError> {
        match slot.kind {
            SlotKind::Hosted if slot.name.is_empty() => {}
            SlotKind::Hosted => self.hosted_names.push(slot.name.to_owned()),
            SlotKind::Malformed(cause) => {
                let location = slot.holder.pointer.clone();
                let error = DocumentError::NotATool { location, cause };
                match &mut self.request {
                    Some(request) => _ = request.malformed_tool.get_or_insert(error),
                    None => return Err(error),
                }
            }
            SlotKind::Output | SlotKind::Tool => {
                if let Some(schema @ Json::Object(_)) = slot.schema {
                    ensure_schema_at(&slot.pointer, schema)?;
                }
                if slot.kind == SlotKind::Tool {
                    // Providers take such a request, so there it is a slip.
                    if let Some(key) =
                        slips::informal_arguments(slot).filter(|_| self.request.is_none())
                    {
                        return Err(slips::stray_arguments(slot, key, "parameters"));
                    }
                    self.slips
                        .extend(slips::slips_of(slot, self.subjects.len()));
                }
                let mut subject = Subject::of_slot(slot);
                if self.request.is_some() && slips::has_library_schema(slot) {
                    subject.has_schema = false;
                }
                self.subjects.push(subject);
            }
        }
        Ok(())
    }

    /// Whether a text may hold schemas, unlike a `package.json`. Broken JSON counts, so that its
    /// error is reported.
    pub fn is_plausible(text: &str) -> bool {
        let arena = Arena::new();
        let Ok(json) = Json::parse(&arena, text) else {
            return true;
        };
        guess::is_plausible(json) || guess::allows_anything(json) || guess::is_misspelt_schema(json)
    }

    /// Whether a text is a request, on this `wire` if one is given, or a line of a batch file.
    pub fn is_request(text: &str, wire: Option<Wire>) -> bool {
        let arena = Arena::new();
        Json::parse(&arena, text).is_ok_and(|json| Located::in_document(json, wire).is_some())
    }

    /// A document of one bare schema, from its JSON text.
    pub fn of_schema(schema: String) -> Self {
        Document::of_subjects(vec![Subject::bare(schema)])
    }

    /// A document of schemas that stand in no JSON, and so cannot be rewritten in place.
    pub fn of_subjects(mut subjects: Vec<Subject>) -> Self {
        // Findings are told apart by their place.
        for (index, subject) in subjects
            .iter_mut()
            .enumerate()
            .filter(|(_, subject)| subject.is_tool())
        {
            subject.pointer = format!("/{index}/schema");
            subject.name_pointer = format!("/{index}/name");
        }
        Document {
            subjects,
            ..Document::default()
        }
    }

    /// The wires that it may be a request on; none if it is no request.
    pub fn wires(&self) -> &[Wire] {
        self.request.as_ref().map_or(&[], |request| &request.wires)
    }

    /// The first of its [wires](Self::wires) that a provider serves.
    pub fn wire_at(&self, profile: &Profile) -> Option<Wire> {
        let mut wires = self.wires().iter().copied();
        // A cloud serves Messages beside a wire of its own, so the body has to show that it is one.
        let is_meant = |wire: Wire| {
            wire != Wire::AnthropicMessages
                || profile.api().messages_method == MessagesMethod::Messages
                || self.wires() == [wire]
        };
        wires.find(|&wire| profile.served_wires().contains(&wire) && is_meant(wire))
    }

    /// The model that a request names.
    pub(crate) fn model(&self) -> Option<&str> {
        self.request.as_ref()?.model.as_deref()
    }

    /// The profile for the model that a request is meant for, unless it has a model already.
    pub fn narrowed(&self, profile: &Profile) -> Profile {
        // At a cloud only the path names the model, but a body on this wire is meant for some Claude.
        let is_at_a_cloud = profile.api().messages_method != MessagesMethod::Messages
            && self.wire_at(profile) == Some(Wire::AnthropicMessages);
        match self.model().or(is_at_a_cloud.then_some("claude")) {
            Some(model) if profile.model().is_empty() => profile.for_model(model),
            _ => profile.clone(),
        }
    }

    /// Its schemas as they would be sent. Their findings have the index of a subject.
    pub fn schemas<'a>(&'a self, arena: &'a Arena) -> SentSchemas<'a> {
        let sent = self.subjects.iter().map(|subject| subject.sent(arena));
        SentSchemas::new(arena, sent.enumerate())
    }
}

impl RequestOutline {
    /// The body in the document's JSON.
    pub fn body_in<'a>(&self, document: Json<'a>) -> Place<'a> {
        let value = document
            .pointer(&self.pointer)
            .expect("the body was found there");
        Place {
            pointer: self.pointer.clone(),
            value,
        }
    }
}

/// The slots of a list of tools, of an object with one, of an output format or of a single tool.
fn slots_outside_requests<'a>(arena: &'a Arena, root: Place<'a>) -> Vec<Slot<'a>> {
    let mut slots = Vec::from_iter(find_output(arena, &root, &LONE_OUTPUTS));
    if slots.is_empty() {
        slots = slots_of(arena, &root);
    } else {
        slots.extend(find_tools(&root));
    }
    if slots.is_empty() && !has_list(&root) {
        add_list(root, &List::default(), &mut slots);
    }
    slots
}

fn has_list(root: &Place) -> bool {
    root.first_below(&TOOL_LISTS).is_some() || root.first_below(&[OLD_TOOL_LIST]).is_some()
}

/// Refuses JSON that is plainly no schema. `pointer` is its place in the document.
fn ensure_schema_at(pointer: &str, json: Json) -> Result<(), DocumentError> {
    ensure_schema(json).map_err(|cause| DocumentError::NotASchema(cause.within(pointer)))
}
