//! `schemalect check`.

mod machine;
mod page;
mod text;
mod words;

use anyhow::Result;
use clap::{Args, ValueEnum};
use schemalect::Wire;
use schemalect_project::check::Checker;
use schemalect_project::{Deny, Project, ReadOptions, Settings};

use super::options::by_name;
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
    /// Silence a rule; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Exit 1 on these too
    #[arg(long, value_parser = by_name::<Deny>())]
    deny: Option<Deny>,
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
        let checker = Checker::new(&project)?;
        let options = ReadOptions {
            wire: self.wire,
            splits_batches: true,
            ..self.project.read_options()
        };
        let inputs = self.project.required_inputs(&project, &options)?;
        let report = checker.check(&inputs);
        match self.format {
            CheckFormat::Text if inputs.read.is_empty() => {}
            CheckFormat::Text if self.all => text::print(&report, Detail::EachFinding)?,
            CheckFormat::Text => text::print(&report, Detail::suited_to(&report))?,
            CheckFormat::Html => {
                io::print(page::page(&report, project.assumptions().preferring_strict()).render()?)?
            }
            CheckFormat::Json => io::print_json(&machine::json(&report, &inputs.failures))?,
            CheckFormat::Sarif => io::print_json(&machine::sarif(&report, &inputs.failures))?,
            CheckFormat::Github => {
                for located in &report.findings {
                    io::print(machine::github_command(located))?;
                }
            }
        }
        Ok(io::note_failures(&inputs.failures).worse(Outcome::finding_if(report.fails())))
    }
}
