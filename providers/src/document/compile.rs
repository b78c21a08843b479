//! Compiling all the schemas of a document for one provider.

use schemalect_normalizer::{Compiled, ToolPlan, Toolset, ToolsetError};

use super::subject::trusting;
use super::{Document, DocumentError, Subject};
use crate::{Assumptions, Placement, Profile, Strictness, Wire};

/// A document compiled for one provider.
#[derive(Clone, Debug)]
pub struct CompiledDocument {
    /// The bare schema or the request's output schema.
    pub schema: Option<Compiled>,
    /// The tools.
    pub toolset: Toolset,
    /// The profile for the request's model.
    pub(crate) profile: Profile,
    pub(crate) strictness: Strictness,
    /// Whether a schema stays in the one of Gemini's fields that holds it.
    pub(crate) keeps_fields: bool,
}

impl Document {
    /// Leaves a tool's schema as it is if a reference in it leads nowhere, and the provider is known
    /// to pass over that. Such a request works, and to refuse it would break an app.
    #[cfg(feature = "wire")]
    pub(crate) fn keep_tools_taken_unread(&mut self, profile: &Profile, assumptions: Assumptions) {
        use schemalect_normalizer::{SchemaError, SchemaErrorKind, Shape, Verdict};

        let tools = self.subjects.iter_mut().filter(|subject| subject.is_tool());
        for (position, tool) in tools.enumerate() {
            let dialect = trusting(profile.dialect_at(tool.placement, assumptions));
            let is_passed_over = dialect
                .facts(Shape::DanglingRef)
                .any(|fact| fact.verdict == Verdict::Ignored);
            let dangles = |error: SchemaError| {
                matches!(error.kind(), SchemaErrorKind::DanglingReference { .. })
            };
            if is_passed_over
                && profile
                    .compile_cached(&tool.spec.schema, &dialect)
                    .is_err_and(dangles)
            {
                r#"{"type":"object"}"#.clone_into(&mut tool.spec.schema);
                self.kept_tools.push(position);
            }
        }
    }

    /// Compiles everything, within the limits that span a request.
    ///
    /// ```
    /// use schemalect_providers::{Assumptions, Document, Profile};
    ///
    /// let tools = r#"[{"name": "web search", "input_schema": {"type": "object"}}]"#;
    /// let document = Document::parse(tools, None)?;
    /// let compiled = document.compile(&Profile::load("openai")?, Assumptions::default())?;
    /// assert_eq!(compiled.toolset.tools[0].wire_name, "web_search");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile(
        &self,
        profile: &Profile,
        assumptions: Assumptions,
    ) -> Result<CompiledDocument, DocumentError> {
        if let Some(error) = self
            .request
            .as_ref()
            .and_then(|request| request.malformed_tool.clone())
        {
            return Err(error);
        }
        let profile = self.narrowed(profile);
        // A list of tools moves to the field that the profile describes. A request does not.
        let keeps_fields = self
            .wires()
            .iter()
            .any(|wire| matches!(wire, Wire::Gemini | Wire::GeminiInteractions));
        let placement_of = |subject: &Subject| Placement {
            field: subject.placement.field.filter(|_| keeps_fields),
            ..subject.placement
        };
        let dialect_of =
            |subject, assumptions| trusting(profile.dialect_at(placement_of(subject), assumptions));

        let schema = match self.subjects.iter().find(|subject| !subject.is_tool()) {
            Some(output) => Some(
                profile.compile_cached(&output.spec.schema, &dialect_of(output, assumptions))?,
            ),
            None => None,
        };
        // Only Responses has namespaces. Elsewhere all names have to differ.
        let has_scopes = profile.api().wires.contains(&Wire::OpenaiResponses);
        let tools = self.subjects.iter().filter(|subject| subject.is_tool());
        let plans = tools.map(|tool| ToolPlan {
            spec: &tool.spec,
            dialect: dialect_of(tool, assumptions),
            fallback: dialect_of(tool, assumptions.with(Strictness::Plain)),
            scope: if has_scopes || tool.namespace.is_empty() {
                &tool.scope
            } else {
                ""
            },
        });
        let reserved: Vec<&str> = self.hosted_names.iter().map(String::as_str).collect();
        let mut toolset =
            profile.toolset_of(&plans.collect::<Vec<_>>(), schema.as_ref(), &reserved);
        if self.is_catalogue {
            toolset
                .errors
                .retain(|error| !matches!(error, ToolsetError::TooMany { .. }));
        }
        Ok(CompiledDocument {
            schema,
            toolset,
            profile,
            strictness: assumptions.strictness,
            keeps_fields,
        })
    }
}
