//! `schemalect verify`, against the mock.

use std::sync::Arc;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use schemalect::verify::{Cell, Flow, Status, Verifier};
use schemalect::{Document, Profile, Strictness, Subject};
use schemalect_project::{Input, Project};

use super::mock_report::Report;
use super::{Verify, VerifyFormat};
use crate::cli::{Outcome, io};

/// A cell, with its input and its provider.
pub(super) struct Placed<'r> {
    pub cell: Cell,
    pub input: &'r Input,
    /// The input's position among those of the run.
    pub input_index: usize,
    pub profile: &'r Profile,
    /// The provider as it was named.
    pub target: &'r str,
}

impl Placed<'_> {
    pub fn subject(&self) -> &Subject {
        &self.input.document.subjects[self.cell.subject]
    }

    pub fn label(&self) -> String {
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
    pub(super) async fn against_mock(&self, project: &Project) -> Result<Outcome> {
        let inputs = self.inputs(project);
        let asked: Vec<&Input> = inputs
            .read
            .iter()
            .filter(|input| self.asks_for(input))
            .collect();
        ensure!(
            !asked.is_empty() || !inputs.failures.is_empty(),
            "there is no schema or tool to verify"
        );
        let cells = self.run_all(project, &asked).await?;

        let report = Report {
            command: self,
            project,
            cells: &cells,
        };
        match self.format {
            VerifyFormat::Text => io::print_styled(&report.text())?,
            VerifyFormat::Json => io::print_json(&report.json())?,
            VerifyFormat::Html => io::print(
                report
                    .page()
                    .with_unreadable(io::describe_all(&inputs.failures))
                    .render()?,
            )?,
            VerifyFormat::Junit => io::print(report.junit()?)?,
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

    async fn verifier(&self, project: &Project, profile: &Profile) -> Result<Verifier> {
        let model = match profile.model() {
            "" => "mock",
            model => model,
        };
        let mut verifier = Verifier::mocked(profile.clone(), profile.clone(), model).await?;
        if let Some(wire) = self.endpoint.wire {
            verifier = verifier.wire(wire);
        }
        verifier.seed = self.seed.unwrap_or(0);
        verifier.strict = project.assumptions().strictness != Strictness::Plain;
        verifier.only.clone_from(&self.only);
        Ok(verifier)
    }

    /// Runs the providers side by side.
    async fn run_all<'r>(
        &self,
        project: &'r Project,
        inputs: &[&'r Input],
    ) -> Result<Vec<Placed<'r>>> {
        let work = Arc::new(Work {
            documents: inputs.iter().map(|input| input.document.clone()).collect(),
            flows: self.flows().to_vec(),
            progress: ProgressBar::new((inputs.len() * project.profiles().len()) as u64),
        });
        let mut runs = Vec::new();
        for profile in project.profiles() {
            let verifier = self.verifier(project, profile).await?;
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
        Ok(placed)
    }
}
