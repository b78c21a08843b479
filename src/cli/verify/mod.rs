//! `schemalect verify`.

mod report;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use schemalect::client::Client;
use schemalect::verify::{Cell, Flow, Status, Verifier, built_in, probe, probes, profile_of};
use schemalect::wire::Recording;
use schemalect::{Document, Profile, Purpose};

use super::endpoint::{Endpoint, block_on};
use super::input::{Input, Inputs, Source};
use super::project::{Project, Scope};
use super::{Outcome, io};

/// Run schemas and tools through whole generate, stream and tool flows, against the mock or live
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect verify schemas/ --target openai --target gemini")]
pub struct Verify {
    #[command(flatten)]
    scope: Scope,
    /// Run only this flow: generate, stream, elements, tool or streamed-tool; may be repeated
    #[arg(long = "flow", value_name = "FLOW", value_delimiter = ',')]
    flows: Vec<Flow>,
    /// Run only the schema or tool of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// The seed of the mock's values
    #[arg(long, default_value = "0")]
    seed: u64,
    /// Call the real endpoint of the one target, with --model
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    endpoint: Endpoint,
    /// Add the live exchanges, without keys, to TARGET.jsonl in this folder
    #[arg(long, value_name = "DIR", requires = "live")]
    record: Option<PathBuf>,
    /// Send one raw schema for each rule, and print a profile of where the endpoint differs
    #[arg(long, requires = "live", conflicts_with_all = ["paths", "flows", "record", "format"])]
    probe: bool,
    #[arg(long, default_value = "text")]
    format: VerifyFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum VerifyFormat {
    Text,
    Json,
    Junit,
    Html,
}

/// A cell, with its input and its provider.
struct Placed<'r> {
    input: &'r Input,
    target: usize,
    cell: Cell,
}

impl Verify {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = self.scope.targets.project()?;
        ensure!(
            self.live || self.endpoint.base_url.is_none(),
            "--base-url needs --live"
        );
        if self.probe {
            return block_on(self.probe(&project));
        }
        let inputs = self.scope.inputs(&project).unwrap_or_else(|| {
            let mut inputs = Inputs::default();
            built_in().into_iter().for_each(|(name, text)| {
                inputs.push(
                    Source::new(name.into(), text)
                        .and_then(|own| Input::of(own, PathBuf::new(), None)),
                )
            });
            inputs
        });
        let is_asked = |input: &Input, subject: usize| {
            self.only.is_empty()
                || self.only.contains(&input.name())
                || self
                    .only
                    .contains(&input.document.subjects[subject].spec.name)
        };
        let asked: Vec<&Input> = inputs
            .read
            .iter()
            .filter(|own| (0..own.document.subjects.len()).any(|subject| is_asked(own, subject)))
            .collect();
        ensure!(
            !asked.is_empty() || !inputs.failures.is_empty(),
            "there is no schema or tool to verify"
        );
        let cells = block_on(self.run_all(&project, &asked))?;

        let report = report::Report {
            command: &self,
            project: &project,
            cells: &cells,
        };
        match self.format {
            VerifyFormat::Text => io::print_styled(&report.text())?,
            VerifyFormat::Json => io::print_json(&report.json())?,
            VerifyFormat::Html => io::print(report.page().render()?)?,
            VerifyFormat::Junit => io::print(report.junit())?,
        }
        Ok(inputs.report_failures().max(Outcome::finding_if(
            cells.iter().any(|own| own.cell.status == Status::Failed),
        )))
    }

    fn live_client(&self, project: &Project) -> Result<Client> {
        let [profile] = &project.profiles[..] else {
            bail!("--live needs exactly one --target")
        };
        ensure!(!profile.model().is_empty(), "--live needs --model");
        Ok(self.endpoint.client(profile.clone(), profile.model()))
    }

    async fn verifier(&self, project: &Project, profile: &Profile) -> Result<Verifier> {
        let model = Some(profile.model())
            .filter(|model| !model.is_empty())
            .unwrap_or("mock");
        let mut verifier = match self.live {
            true => Verifier::live(self.live_client(project)?),
            false => self.endpoint.wire.into_iter().fold(
                Verifier::mocked(profile.clone(), profile.clone(), model).await?,
                Verifier::wire,
            ),
        };
        (verifier.seed, verifier.strict) = (self.seed, project.purpose != Purpose::PlainTool);
        verifier.only.clone_from(&self.only);
        Ok(verifier)
    }

    async fn run_all<'r>(
        &self,
        project: &Project,
        inputs: &[&'r Input],
    ) -> Result<Vec<Placed<'r>>> {
        let flows: Arc<[Flow]> = if self.flows.is_empty() {
            Flow::ALL.into()
        } else {
            self.flows[..].into()
        };
        let documents: Arc<[Document]> =
            inputs.iter().map(|input| input.document.clone()).collect();
        let (progress, recorded) = (
            ProgressBar::new((inputs.len() * project.profiles.len()) as u64),
            Arc::<Mutex<Vec<Recording>>>::default(),
        );
        let mut runs = Vec::new();
        for profile in &project.profiles {
            let mut verifier = self.verifier(project, profile).await?;
            if self.live {
                let calls: usize = documents
                    .iter()
                    .map(|document| verifier.calls(document, &flows))
                    .sum();
                io::note(format_args!(
                    "making up to {} to {}, apart from retries",
                    io::counted(calls, "live call"),
                    profile.name()
                ));
                let recorded = recorded.clone();
                verifier.on_exchange = Some(Box::new(move |own| {
                    recorded
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .push(own.clone())
                }));
            }
            let (flows, documents, progress) = (flows.clone(), documents.clone(), progress.clone());
            runs.push(tokio::spawn(async move {
                let mut cells = Vec::new();
                for document in &*documents {
                    cells.push(verifier.run(document, &flows).await);
                    progress.inc(1);
                }
                cells
            }));
        }
        let mut placed = Vec::new();
        for (target, run) in runs.into_iter().enumerate() {
            for (&input, cells) in inputs.iter().zip(run.await?) {
                placed.extend(cells.into_iter().map(|cell| Placed {
                    input,
                    target,
                    cell,
                }));
            }
        }
        progress.finish_and_clear();
        self.save(
            project.profiles[0].name(),
            std::mem::take(&mut recorded.lock().unwrap_or_else(PoisonError::into_inner)),
        )?;
        Ok(placed)
    }

    fn save(&self, target: &str, exchanges: Vec<Recording>) -> Result<()> {
        let Some(path) = self
            .record
            .as_ref()
            .map(|folder| folder.join(format!("{}.jsonl", target.replace(['/', '\\'], "-"))))
        else {
            return Ok(());
        };
        let earlier = if path.exists() {
            io::read(&path)?
        } else {
            String::new()
        };
        let mut lines: Vec<String> = earlier.lines().map(str::to_owned).collect();
        for exchange in exchanges {
            lines.push(serde_json::to_string(&Recording {
                id: format!("{target}-{}", lines.len() + 1),
                ..exchange
            })?);
        }
        io::replace_file(&path, &(lines.join("\n") + "\n"))
    }

    async fn probe(&self, project: &Project) -> Result<Outcome> {
        let (client, probes, mut results) =
            (self.live_client(project)?.tries(1), probes(), Vec::new());
        io::note(format_args!(
            "making {} to {}",
            io::counted(probes.len(), "live call"),
            client.profile().name()
        ));
        for own in &probes {
            let result = probe(&client, own)
                .await
                .with_context(|| format!("probing `{}`", own.about))?;
            let live = result.live.map_or("unclear", |verdict| verdict.name());
            io::note(format_args!(
                "{:<22}profile {:<10}live {live}{}",
                own.about.name(),
                result.profile.name(),
                if result.differs() { "  (differs)" } else { "" }
            ));
            results.push(result);
        }
        let today = jiff::Zoned::now().date().to_string();
        io::print(profile_of(&results, client.profile(), &project.targets[0], &today).trim_end())?;
        Ok(Outcome::finding_if(results.iter().any(|own| own.differs())))
    }
}
