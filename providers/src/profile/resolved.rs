//! A profile with its layers merged for one model, and what is cached for it.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use schemalect_normalizer::{Basis, Compiled, Dialect, Fact, Options, Role, Treatment, Verdict};

use super::errors::ErrorSigns;
use super::{Api, Layer, Profile, Purpose, RequestFact, Wire};
use crate::Cache;

/// A profile with its layers merged.
#[derive(Debug)]
pub(super) struct Resolved {
    pub name: String,
    /// The files that it extends, and last the profile's file.
    pub files: Vec<Arc<Layer>>,
    pub model: Option<String>,
    pub api: Api,
    /// The wires before any model narrows them.
    pub served_wires: Vec<Wire>,
    pub options: Options,
    pub dialects: Dialects,
    pub error_signs: OnceLock<ErrorSigns>,
    pub request_facts: OnceLock<Vec<RequestFact>>,
    /// The profile that `api.other_fields` names, for the same model and options.
    pub other_fields: OnceLock<Option<Profile>>,
    pub by_model: Cache<(), Profile>,
    /// Shared by all the profiles that derive from one, so that its bound holds for them together.
    pub schemas: Arc<Cache<Dialect, Compiled>>,
}

/// The dialect for each [`Purpose`], built when it is first needed.
#[derive(Clone, Debug, Default)]
pub(super) struct Dialects {
    pub output: OnceLock<Dialect>,
    pub plain_output: OnceLock<Dialect>,
    pub tool: OnceLock<Dialect>,
    pub plain_tool: OnceLock<Dialect>,
}

impl Resolved {
    pub fn of_files(name: String, files: Vec<Arc<Layer>>) -> Result<Self, toml::de::Error> {
        let mut resolved = Resolved {
            name,
            files,
            model: None,
            api: Api::default(),
            served_wires: Vec::new(),
            options: Options::default(),
            dialects: Dialects::default(),
            error_signs: OnceLock::new(),
            request_facts: OnceLock::new(),
            other_fields: OnceLock::new(),
            by_model: Cache::default(),
            schemas: Arc::default(),
        };
        resolved.api = resolved.merged_api()?;
        resolved.served_wires.clone_from(&resolved.api.wires);
        Ok(resolved)
    }

    pub fn for_model(&self, model: &str) -> Self {
        let mut resolved = Resolved {
            model: Some(model.to_owned()),
            dialects: Dialects::default(),
            ..self.derived()
        };
        resolved.api = resolved
            .merged_api()
            .expect("each [api] table was checked on loading, and no key depends on another");
        resolved
    }

    pub fn with_options(&self, options: Options) -> Self {
        let mut resolved = Resolved {
            options,
            ..self.derived()
        };
        let Dialects {
            output,
            plain_output,
            tool,
            plain_tool,
        } = &mut resolved.dialects;
        for dialect in [output, plain_output, tool, plain_tool]
            .into_iter()
            .filter_map(OnceLock::get_mut)
        {
            dialect.options = options;
        }
        resolved
    }

    pub fn into_profile(self) -> Profile {
        Profile {
            resolved: Arc::new(self),
        }
    }

    /// A copy to change, without what was cached for this model and these options.
    fn derived(&self) -> Resolved {
        Resolved {
            name: self.name.clone(),
            files: self.files.clone(),
            model: self.model.clone(),
            api: self.api.clone(),
            served_wires: self.served_wires.clone(),
            options: self.options,
            dialects: self.dialects.clone(),
            error_signs: OnceLock::new(),
            request_facts: OnceLock::new(),
            other_fields: OnceLock::new(),
            by_model: Cache::default(),
            schemas: Arc::clone(&self.schemas),
        }
    }

    fn merged_api(&self) -> Result<Api, toml::de::Error> {
        let mut merged = toml::Table::new();
        for layer in self.layers() {
            // A layer with its own host or key must not send that key to an earlier layer's host.
            if layer.api.contains_key("base_url") || layer.api.contains_key("key_variable") {
                merged.remove("base_url_variable");
            }
            merged.extend(layer.api.clone());
        }
        merged.try_into()
    }

    /// Each file, followed by its overrides for the model.
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.files.iter().flat_map(|file| self.with_overrides(file))
    }

    pub fn with_overrides<'l>(&'l self, file: &'l Layer) -> impl Iterator<Item = &'l Layer> {
        let model = self.model.as_deref();
        let overrides = file
            .models
            .iter()
            .filter(move |table| model.is_some_and(|model| table.matches(model)));
        std::iter::once(file).chain(overrides)
    }

    pub fn build_dialect(&self, purpose: Purpose) -> Dialect {
        let verbatim = self.layers().filter_map(|layer| layer.verbatim).last();
        let treatment = match purpose {
            _ if verbatim == Some(true) => Treatment::Verbatim,
            Purpose::PlainOutput | Purpose::PlainTool => Treatment::Advice,
            Purpose::Output | Purpose::Tool => Treatment::Enforced,
        };
        let role = match purpose {
            Purpose::Output | Purpose::PlainOutput => Role::Output,
            Purpose::Tool | Purpose::PlainTool => Role::Tool,
        };
        let mut tables: Vec<Cow<[Fact]>> = Vec::new();
        for layer in self.layers() {
            if let Some(name) = &layer.like {
                tables = self.borrowed_facts(name, layer.like_refusals, purpose);
            }
            tables.extend(layer.facts(purpose).map(Cow::Borrowed));
        }
        let mut dialect = Dialect::new(role, treatment, tables.iter().map(|table| &**table));
        dialect.options = self.options;
        dialect
    }

    /// The tables of another provider's facts, which are no more than an inference here.
    fn borrowed_facts(
        &self,
        name: &str,
        refusals: Option<Verdict>,
        purpose: Purpose,
    ) -> Vec<Cow<'static, [Fact]>> {
        // A router puts the maker before a model's name, as in `openai/gpt-5.4-mini`.
        let model = self
            .model
            .as_deref()
            .and_then(|model| model.rsplit('/').next());
        let other = Profile::built_in(name)
            .expect("`like` was checked on loading")
            .for_model(model.unwrap_or_default());
        let inferred = |fact: &Fact| Fact {
            verdict: refusals
                .filter(|_| fact.verdict.is_error())
                .unwrap_or(fact.verdict),
            evidence: format!("inferred from `{name}`: {}", fact.evidence),
            basis: Basis::Nothing,
            ..fact.clone()
        };
        let tables = other
            .resolved
            .layers()
            .flat_map(|layer| layer.facts(purpose));
        tables
            .map(|table| table.iter().map(inferred).collect())
            .collect()
    }
}
