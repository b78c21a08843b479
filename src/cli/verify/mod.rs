//! `schemalect verify`.

mod junit;
mod report;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use schemalect::client::Client;
use schemalect::verify::{Cell, Flow, Status, Verifier, built_in, probe, probes, profile_of};
use schemalect::wire::Recording;
use schemalect::{Document, Profile, Strictness, Subject};
use schemalect_project::{Input, Inputs, Project, Source, recordings};

use super::endpoint::{Endpoint, block_on};
use super::options::by_name;
use super::project::ProjectOptions;
use super::{Outcome, io};
use report::Report;

/// Run schemas and tools through whole generate, stream and tool flows, against the mock or live
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect verify schemas/ --target openai --target gemini")]
pub struct Verify {
    #[command(flatten)]
    project: ProjectOptions,
    /// Run only this flow; may be repeated
    #[arg(long = "flow", value_name = "FLOW", value_delimiter = ',', value_parser = by_name::<Flow>())]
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
    cell: Cell,
    input: &'r Input,
    /// The input's position among those of the run.
    input_index: usize,
    profile: &'r Profile,
    /// The provider as it was named.
    target: &'r str,
}

impl Placed<'_> {
    fn subject(&self) -> &Subject {
        &self.input.document.subjects[self.cell.subject]
    }

    fn label(&self) -> String {
        self.input.label(self.subject())
    }
}

/// What each provider is put through.
struct Work {
    documents: Vec<Document>,
    flows: Vec<Flow>,
    progress: ProgressBar,
}

impl Work {
    /// The most calls that it can take, apart from retries.
    fn calls(&self, verifier: &Verifier) -> usize {
        let documents = self.documents.iter();
        documents
            .map(|document| verifier.calls(document, &self.flows))
            .sum()
    }

    /// The cells of each document.
    async fn run(self: Arc<Self>, verifier: Verifier) -> Vec<Vec<Cell>> {
        let mut cells = Vec::new();
        for document in &self.documents {
            cells.push(verifier.run(document, &self.flows).await);
            self.progress.inc(1);
        }
        cells
    }
}

impl Verify {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = Project::find(self.project.settings())?;
        ensure!(
            self.live || self.endpoint.base_url.is_none(),
            "--base-url needs --live"
        );
        if self.probe {
            return block_on(self.probe(&project));
        }
        let inputs = self
            .project
            .inputs(&project)
            .unwrap_or_else(built_in_inputs);
        let asked: Vec<&Input> = inputs
            .read
            .iter()
            .filter(|input| self.asks_for(input))
            .collect();
        ensure!(
            !asked.is_empty() || !inputs.failures.is_empty(),
            "there is no schema or tool to verify"
        );
        let cells = block_on(self.run_all(&project, &asked))?;

        let report = Report {
            command: &self,
            project: &project,
            cells: &cells,
        };
        match self.format {
            VerifyFormat::Text => io::print_styled(&report.text())?,
            VerifyFormat::Json => io::print_json(&report.json())?,
            VerifyFormat::Html => io::print(report.page().render()?)?,
            VerifyFormat::Junit => io::print(junit::junit(&report)?.trim_end())?,
        }
        let has_failed = report.count(Status::Failed) > 0;
        Ok(io::note_failures(&inputs.failures).worse(Outcome::finding_if(has_failed)))
    }

    /// Whether `--only` leaves any schema of an input.
    fn asks_for(&self, input: &Input) -> bool {
        let asks_for_all = self.only.is_empty() || self.only.contains(&input.name());
        let mut subjects = input.document.subjects.iter();
        subjects.any(|subject| asks_for_all || self.only.contains(&subject.spec.name))
    }

    fn live_client(&self, project: &Project) -> Result<Client> {
        let [profile] = project.profiles() else {
            bail!("--live needs exactly one --target")
        };
        ensure!(!profile.model().is_empty(), "--live needs --model");
        Ok(self.endpoint.client(profile.clone(), profile.model()))
    }

    async fn mocked_verifier(&self, profile: &Profile) -> Result<Verifier> {
        let model = match profile.model() {
            "" => "mock",
            model => model,
        };
        let verifier = Verifier::mocked(profile.clone(), profile.clone(), model).await?;
        Ok(match self.endpoint.wire {
            Some(wire) => verifier.wire(wire),
            None => verifier,
        })
    }

    async fn verifier(&self, project: &Project, profile: &Profile) -> Result<Verifier> {
        let mut verifier = if self.live {
            Verifier::live(self.live_client(project)?)
        } else {
            self.mocked_verifier(profile).await?
        };
        verifier.seed = self.seed;
        verifier.strict = project.assumptions().strictness != Strictness::Plain;
        verifier.only.clone_from(&self.only);
        Ok(verifier)
    }

    fn work(&self, project: &Project, inputs: &[&Input]) -> Work {
        let flows = if self.flows.is_empty() {
            Flow::ALL
        } else {
            &self.flows
        };
        Work {
            documents: inputs.iter().map(|input| input.document.clone()).collect(),
            flows: flows.to_vec(),
            progress: ProgressBar::new((inputs.len() * project.profiles().len()) as u64),
        }
    }

    /// Runs the providers side by side, and saves the exchanges if `--record` asks for that.
    async fn run_all<'r>(
        &self,
        project: &'r Project,
        inputs: &[&'r Input],
    ) -> Result<Vec<Placed<'r>>> {
        let work = Arc::new(self.work(project, inputs));
        let (recorder, recorded) = mpsc::channel();
        let mut runs = Vec::new();
        for profile in project.profiles() {
            let mut verifier = self.verifier(project, profile).await?;
            if self.live {
                let calls = io::counted(work.calls(&verifier), "live call");
                let target = profile.name();
                io::note(format_args!(
                    "making up to {calls} to {target}, apart from retries"
                ));
                record_exchanges(&mut verifier, recorder.clone());
            }
            runs.push(tokio::spawn(Arc::clone(&work).run(verifier)));
        }
        let mut placed = Vec::new();
        let providers = project.profiles().iter().zip(project.targets());
        for ((profile, target), run) in providers.zip(runs) {
            for (input_index, cells) in run.await?.into_iter().enumerate() {
                let input = inputs[input_index];
                placed.extend(cells.into_iter().map(|cell| Placed {
                    cell,
                    input,
                    input_index,
                    profile,
                    target,
                }));
            }
        }
        work.progress.finish_and_clear();
        if let Some(folder) = &self.record {
            let target = project.profiles()[0].name();
            recordings::append(folder, target, recorded.try_iter().collect())?;
        }
        Ok(placed)
    }

    async fn probe(&self, project: &Project) -> Result<Outcome> {
        let client = self.live_client(project)?.tries(1);
        let probes = probes();
        let calls = io::counted(probes.len(), "live call");
        io::note(format_args!(
            "making {calls} to {}",
            client.profile().name()
        ));
        let mut results = Vec::new();
        for question in &probes {
            let result = probe(&client, question)
                .await
                .with_context(|| format!("probing `{}`", question.about))?;
            let live = result.live.map_or("unclear", |verdict| verdict.name());
            io::note(format_args!(
                "{:<22}profile {:<10}live {live}{}",
                question.about.name(),
                result.profile.name(),
                if result.differs() { "  (differs)" } else { "" }
            ));
            results.push(result);
        }
        let today = jiff::Zoned::now().date().to_string();
        let profile = profile_of(&results, client.profile(), &project.targets()[0], &today);
        io::print(profile.trim_end())?;
        Ok(Outcome::finding_if(
            results.iter().any(|result| result.differs()),
        ))
    }
}

fn record_exchanges(verifier: &mut Verifier, recorder: mpsc::Sender<Recording>) {
    verifier.on_exchange = Some(Box::new(move |exchange| {
        // This fails only once the run has been given up.
        _ = recorder.send(exchange.clone());
    }));
}

/// The schemas that are verified if the user names none.
fn built_in_inputs() -> Inputs {
    let mut inputs = Inputs::default();
    for (name, text) in built_in() {
        let source = Source::new(name.into(), text);
        inputs.push(source.and_then(|source| Input::of(source, PathBuf::new(), None)));
    }
    inputs
}
