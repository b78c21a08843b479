//! `schemalect verify`: against the mock, against a real endpoint, or as probes of one.

mod junit;
mod live;
mod live_options;
mod live_report;
mod mock;
mod mock_report;
mod probe;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use schemalect::verify::{Flow, built_in};
use schemalect::wire::Recording;
use schemalect_project::{Input, Inputs, Project, Source};

use super::Outcome;
use super::endpoint::{Endpoint, block_on};
use super::options::by_name;
use super::project::ProjectOptions;
use live_options::LiveOptions;

/// How much is shown of each message, request and reply.
const MAX_QUOTED_BYTES: usize = 1500;

/// Run schemas and tools through whole flows against the mock, or test a real endpoint's conformance
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect verify schemas/ --target openai --target gemini\n  \
    schemalect verify --live --target vllm --model qwen --base-url http://127.0.0.1:8000"
)]
pub struct Verify {
    #[command(flatten)]
    project: ProjectOptions,
    /// Run only this flow of the schemas; may be repeated
    #[arg(long = "flow", value_name = "FLOW", value_delimiter = ',', value_parser = by_name::<Flow>())]
    flows: Vec<Flow>,
    /// Run only the schema, tool, live case or probe of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// The seed of the mock's values, or with --live the model's [default: 0, or none]
    #[arg(long)]
    seed: Option<u64>,
    /// Call the real endpoint of the one target, with --model
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    endpoint: Endpoint,
    #[arg(long, default_value = "text")]
    format: VerifyFormat,
    #[command(flatten)]
    options: LiveOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum VerifyFormat {
    Text,
    Json,
    Junit,
    Html,
}

impl Verify {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = Project::find(self.project.settings())?;
        ensure!(
            self.live || self.endpoint.base_url.is_none(),
            "--base-url needs --live"
        );
        if self.options.probe {
            block_on(self.probe(&project))
        } else if self.live {
            block_on(self.against_endpoint(&project))
        } else {
            block_on(self.against_mock(&project))
        }
    }

    /// The user's schemas, or else the built-in ones.
    fn inputs(&self, project: &Project) -> Inputs {
        self.project.inputs(project).unwrap_or_else(built_in_inputs)
    }

    fn flows(&self) -> &[Flow] {
        if self.flows.is_empty() {
            Flow::ALL
        } else {
            &self.flows
        }
    }
}

fn built_in_inputs() -> Inputs {
    let mut inputs = Inputs::default();
    for (name, text) in built_in() {
        let source = Source::new(name.into(), text);
        inputs.push(source.and_then(|source| Input::of(source, PathBuf::new(), None)));
    }
    inputs
}

/// The request and the reply of an exchange, as two indented lines.
fn exchange_lines(exchange: &Recording) -> String {
    let request = shortened(&exchange.request.body.to_string());
    let (_, bytes) = exchange.response.bytes();
    let reply = match exchange.response.status {
        0 => "none".to_owned(),
        status => {
            let body = shortened(String::from_utf8_lossy(&bytes).trim_end());
            format!(
                "{status} {}",
                body.replace("\n\n", "\n")
                    .replace('\n', "\n                ")
            )
        }
    };
    format!(
        "\n  request:  POST {} {request}\n  reply:    {reply}",
        exchange.request.path
    )
}

/// The start and the end of a long text, since a request's settings and a reply's ending come last.
fn shortened(text: &str) -> String {
    if text.len() <= MAX_QUOTED_BYTES {
        return text.to_owned();
    }
    let start = text.floor_char_boundary(MAX_QUOTED_BYTES / 2);
    let end = text.floor_char_boundary(text.len() - MAX_QUOTED_BYTES / 2);
    format!("{} ... {}", &text[..start], &text[end..])
}
