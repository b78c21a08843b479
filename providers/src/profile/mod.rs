//! A provider as data: how to reach it, and a dialect for each use.

mod api;
mod compile;
mod condition;
pub(crate) mod errors;
mod file;
mod load;
mod placement;
mod replies;
mod request_fact;
mod resolved;

use std::convert::Infallible;
use std::sync::Arc;

use schemalect_normalizer::{Dialect, Options};

pub use api::{Api, MessagesMethod, Mode, Quirk, Reasoning, StrictTools, Wire};
pub use condition::{Condition, JsonType};
pub use load::ProfileError;
pub use placement::{Assumptions, Placement, SchemaField, SchemaUse, Strictness};
pub use replies::{ReplyFields, ReplyForm};
pub use request_fact::{RequestFact, RequestRule};

use resolved::Resolved;

/// A file or one of its `[[models]]` tables. A later layer overrides an earlier one.
type Layer = file::File<toml::Table>;

/// What a schema is for. A provider has a dialect for each.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// Structured output.
    #[default]
    Output,
    /// Structured output with `strict: false`, where the provider has that flag.
    PlainOutput,
    /// The arguments of a strict tool.
    Tool,
    /// The arguments of a tool that the provider does not enforce.
    PlainTool,
}

/// One provider, perhaps narrowed to one model. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Profile {
    resolved: Arc<Resolved>,
}

impl Profile {
    /// The profile with its overrides for a model.
    ///
    /// ```
    /// use schemalect_providers::Profile;
    ///
    /// let profile = Profile::load("openai")?.for_model("gpt-5.4-mini");
    /// assert_eq!(profile.model(), "gpt-5.4-mini");
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn for_model(&self, model: &str) -> Profile {
        let narrow = || Ok::<_, Infallible>(self.resolved.for_model(model).into_profile());
        let Ok(profile) = self.resolved.by_model.get_or_make((), model, narrow);
        profile
    }

    /// The profile with the user's choices, which hold for all that is compiled with it.
    ///
    /// ```
    /// use schemalect_normalizer::{Nulls, Options};
    /// use schemalect_providers::{Profile, Purpose};
    ///
    /// let options = Options { nulls: Nulls::Merge, repairs: false, ..Options::default() };
    /// let profile = Profile::load("openai")?.with_options(options);
    /// assert_eq!(profile.dialect(Purpose::Tool).options, options);
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn with_options(&self, options: Options) -> Profile {
        if options == self.resolved.options {
            return self.clone();
        }
        self.resolved.with_options(options).into_profile()
    }

    /// The user's choices.
    pub fn options(&self) -> Options {
        self.resolved.options
    }

    /// The short name, such as `openai`.
    pub fn name(&self) -> &str {
        &self.resolved.name
    }

    /// The model that it was narrowed to; empty if none.
    pub fn model(&self) -> &str {
        self.resolved.model.as_deref().unwrap_or_default()
    }

    /// The name for people.
    pub fn title(&self) -> &str {
        self.resolved
            .files
            .last()
            .and_then(|file| file.title.as_deref())
            .unwrap_or(self.name())
    }

    /// The pages and code that its facts come from.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.resolved
            .files
            .iter()
            .rev()
            .flat_map(|file| &file.sources)
            .map(String::as_str)
    }

    /// How to reach the provider.
    pub fn api(&self) -> &Api {
        &self.resolved.api
    }

    /// The wires that the provider has, even if the profile's model is on only some of them.
    pub fn served_wires(&self) -> &[Wire] {
        &self.resolved.served_wires
    }

    /// What the provider takes for one use.
    pub fn dialect(&self, purpose: Purpose) -> &Dialect {
        let purpose = match (purpose, self.api().strict_tools) {
            (Purpose::Tool, StrictTools::Never) => Purpose::PlainTool,
            (Purpose::PlainTool, StrictTools::Always) => Purpose::Tool,
            (Purpose::PlainOutput, _) if !self.api().has_output_flag() => Purpose::Output,
            _ => purpose,
        };
        let dialects = &self.resolved.dialects;
        let dialect = match purpose {
            Purpose::Output => &dialects.output,
            Purpose::PlainOutput => &dialects.plain_output,
            Purpose::Tool => &dialects.tool,
            Purpose::PlainTool => &dialects.plain_tool,
        };
        dialect.get_or_init(|| self.resolved.build_dialect(purpose))
    }

    /// The facts on whole requests, from the general to the particular.
    pub fn request_facts(&self) -> impl Iterator<Item = &RequestFact> {
        let resolved = &*self.resolved;
        let collect = || {
            let layers = resolved
                .with_overrides(load::layer_of_wires())
                .chain(resolved.layers());
            layers.flat_map(|layer| layer.request.clone()).collect()
        };
        resolved.request_facts.get_or_init(collect).iter()
    }

    /// Whether a request that breaks a rule on this wire is unsafe, whatever else it holds.
    pub fn objects_to(&self, rule: RequestRule, wire: Wire) -> bool {
        let facts = self.request_facts();
        let last = facts
            .filter(|fact| fact.is_about(rule, wire) && fact.is_unconditional())
            .last();
        last.is_some_and(|fact| !fact.verdict.is_safe())
    }
}
