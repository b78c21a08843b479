//! `schemalect check`.

mod machine;
mod page;
mod text;
mod words;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use schemalect::Wire;
use schemalect_project::check::{Baseline, Checker};
use schemalect_project::{Deny, Inputs, Project, ReadOptions, Settings};

use super::options::{by_name, one_of};
use super::project::ProjectOptions;
use super::{Outcome, io};
use text::Detail;

/// Say what each provider would do with schemas, tools and requests as they are written
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect check schemas/ tools.json --target openai --target anthropic"
)]
pub struct Check {
    #[command(flatten)]
    project: ProjectOptions,
    /// The wire that requests are on [default: told by their keys]
    #[arg(long, value_parser = by_name::<Wire>())]
    wire: Option<Wire>,
    /// Silence a rule, everywhere or as RULE@TOOL, RULE@PATH or RULE@TOOL#/pointer; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Exit 1 on these too
    #[arg(long, value_parser = one_of(&[Deny::Warnings]))]
    deny: Option<Deny>,
    /// Leave out the findings that this earlier report in JSON has
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// First make the edits that end a finding and keep the meaning
    #[arg(long)]
    fix: bool,
    /// Show every finding, also where one rule has many
    #[arg(long)]
    all: bool,
    #[arg(long, default_value = "text")]
    format: CheckFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum CheckFormat {
    Text,
    Json,
    Sarif,
    Github,
    Html,
}

impl Check {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = Project::find(Settings {
            allow: self.allow,
            deny: self.deny.into_iter().collect(),
            ..self.project.settings()
        })?;
        let mut checker = Checker::new(&project);
        if let Some(path) = &self.baseline {
            checker.baseline = Baseline::read(path)?;
        }
        let options = ReadOptions {
            wire: self.wire,
            splits_batches: true,
            ..self.project.read_options(&project)
        };
        let of_fixing = if self.fix {
            fix(&checker, &Inputs::load(project.paths(), &options))
        } else {
            Outcome::Success
        };
        let inputs = self.project.required_inputs(&project, &options)?;
        let report = checker.check(&inputs);
        match self.format {
            CheckFormat::Text if inputs.read.is_empty() => {}
            CheckFormat::Text if self.all => text::print(&report, Detail::EachFinding)?,
            CheckFormat::Text => text::print(&report, Detail::suited_to(&report))?,
            CheckFormat::Html => {
                let page = page::page(&report, project.assumptions().preferring_strict());
                io::print(
                    page.with_unreadable(io::describe_all(&inputs.failures))
                        .render()?,
                )?
            }
            CheckFormat::Json => io::print_json(&machine::json(&report, &inputs.failures))?,
            CheckFormat::Sarif => io::print_json(&machine::sarif(&report, &inputs.failures))?,
            CheckFormat::Github => {
                for located in &report.findings {
                    io::print(machine::github_command(&report, located))?;
                }
            }
        }
        Ok(io::note_failures(&inputs.failures)
            .worse(of_fixing)
            .worse(Outcome::finding_if(report.fails())))
    }
}

fn fix(checker: &Checker, inputs: &Inputs) -> Outcome {
    let mut outcome = Outcome::Success;
    for result in checker.fix(inputs) {
        match result {
            Ok(fixed) => io::note(format_args!(
                "made {} in {}",
                io::counted(fixed.edits, "edit"),
                fixed.path.display()
            )),
            Err(error) => outcome = io::fail(&error),
        }
    }
    outcome
}
