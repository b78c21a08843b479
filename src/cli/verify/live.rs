//! `schemalect verify --live`.

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use schemalect::conform::{Baseline, Case, Verdict};
use schemalect::verify::Flow;
use schemalect::{Strictness, Wire};
use schemalect_project::{Input, Inputs, Project, file};

use super::live_report::Report;
use super::{Verify, VerifyFormat};
use crate::cli::{Outcome, io};

/// Where a case comes from.
pub(super) struct Origin<'r> {
    /// The names by which `--only` picks it. The last picks no more than it has to.
    names: Vec<String>,
    /// `None` for a case of the wire itself.
    pub schema: Option<SchemaOrigin<'r>>,
}

pub(super) struct SchemaOrigin<'r> {
    pub input: &'r Input,
    pub subject: usize,
    pub flow: Flow,
}

impl Origin<'_> {
    /// The arguments that run this case alone.
    pub fn arguments(&self) -> String {
        let mut words: Vec<&str> = Vec::new();
        if let Some(schema) = &self.schema {
            words.extend(schema.input.arguments.iter().map(String::as_str));
            words.extend(["--flow", schema.flow.into()]);
        }
        // A file's one schema needs no name.
        if let Some(name) = self.names.last().filter(|_| !self.is_whole_file()) {
            words.extend(["--only", name]);
        }
        shell_words::join(words)
    }

    fn is_whole_file(&self) -> bool {
        self.schema.as_ref().is_some_and(|schema| {
            !schema.input.arguments.is_empty() && schema.input.document.subjects.len() == 1
        })
    }
}

impl Verify {
    pub(super) async fn against_endpoint(&self, project: &Project) -> Result<Outcome> {
        let suite = self.suite(project)?;
        let baseline = self.baseline(suite.wire())?;
        let inputs = self.inputs(project);
        // Calls cost money, so none is made for a run that cannot pass.
        if !inputs.failures.is_empty() {
            return Ok(io::note_failures(&inputs.failures));
        }
        let (cases, origins) = self.cases(project, &inputs)?;
        let calls = io::counted(suite.calls(&cases), "live call");
        io::note(format_args!(
            "making up to {calls} to {}",
            suite.profile().name()
        ));

        let progress = ProgressBar::new(suite.trials(&cases) as u64);
        let mut run = suite.run(&cases, || progress.inc(1)).await?;
        progress.finish_and_clear();
        if let Some(baseline) = &baseline {
            run.compare_with(baseline);
        }
        let recordings = std::mem::take(&mut run.recordings);
        let report = Report {
            run: &run,
            origins: &origins,
            options: self.same_options(project, &suite),
        };
        match self.format {
            VerifyFormat::Text => io::print_styled(&report.text())?,
            VerifyFormat::Json => io::print_json(&report.json())?,
            VerifyFormat::Html => io::print(report.page().render()?)?,
            VerifyFormat::Junit => io::print(report.junit()?)?,
        }
        self.options.save(&run.target, recordings)?;
        match (run.verdict(), run.gap()) {
            (Verdict::Failed, _) => Ok(Outcome::Finding),
            (_, Some(gap)) => bail!("the run is incomplete: {gap}"),
            _ => Ok(Outcome::Success),
        }
    }

    fn baseline(&self, wire: Wire) -> Result<Option<Baseline>> {
        let Some(path) = &self.options.baseline else {
            return Ok(None);
        };
        let name = file::name_of(path);
        let baseline: Baseline = file::read(path)?.parse().with_context(|| name.clone())?;
        ensure!(
            baseline.wire == wire,
            "{name} is of a run on {}, and this one is on {wire}",
            baseline.wire
        );
        Ok(Some(baseline))
    }

    /// The cases of the wire, unless the command line asks for schemas or flows, and those of the schemas.
    fn cases<'r>(
        &self,
        project: &Project,
        inputs: &'r Inputs,
    ) -> Result<(Vec<Case>, Vec<Origin<'r>>)> {
        let mut all = Vec::new();
        if !self.project.names_inputs() && self.flows.is_empty() {
            for case in Case::of_the_wire() {
                let group = case.name.split('/').next().unwrap_or_default();
                let names = vec![group.to_owned(), case.name.clone()];
                all.push((
                    case,
                    Origin {
                        names,
                        schema: None,
                    },
                ));
            }
        }
        let strict = project.assumptions().strictness != Strictness::Plain;
        for input in &inputs.read {
            let subjects = &input.document.subjects;
            for &flow in self.flows() {
                let name_of =
                    |subject: usize| format!("{} [{flow}]", input.label(&subjects[subject]));
                for (subject, case) in Case::of_document(&input.document, flow, strict, name_of) {
                    let mut names = vec![
                        case.name.clone(),
                        input.name(),
                        subjects[subject].spec.name.clone(),
                    ];
                    names.retain(|name| !name.is_empty());
                    all.push((
                        case,
                        Origin {
                            names,
                            schema: Some(SchemaOrigin {
                                input,
                                subject,
                                flow,
                            }),
                        },
                    ));
                }
            }
        }
        for name in &self.only {
            let is_known = all.iter().any(|(_, origin)| origin.names.contains(name));
            ensure!(
                is_known,
                "--only: no case, schema or tool of this run is named `{name}`"
            );
        }
        all.retain(|(_, origin)| {
            self.only.is_empty() || origin.names.iter().any(|name| self.only.contains(name))
        });
        ensure!(!all.is_empty(), "there is no schema or tool to verify");
        Ok(all.into_iter().unzip())
    }
}
