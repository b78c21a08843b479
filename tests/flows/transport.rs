//! Where requests go, and how they are retried. Every response here is synthetic.
//!
//! The paths are those that openai 3.77, anthropic 2.25, google-genai 3.12 and botocore 1.45 request
//! of a local server, and that the sources of the Groq, Cerebras and Mistral SDKs name.

use std::time::{Duration, Instant};

use assert_cmd::cargo::cargo_bin_cmd;
use rstest::rstest;
use schemalect::client::{CallError, Client};
use schemalect::wire::Request;
use schemalect::{Profile, Wire};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::folder::{Folder, Run};
use crate::support::{KEY, profile};

async fn answering(response: ResponseTemplate) -> MockServer {
    let server = MockServer::start().await;
    Mock::given(any())
        .respond_with(response)
        .mount(&server)
        .await;
    server
}

/// The path and query of each request so far.
async fn requested(server: &MockServer) -> Vec<String> {
    let requests = server.received_requests().await.unwrap();
    let target = |request: &wiremock::Request| match request.url.query() {
        Some(query) => format!("{}?{query}", request.url.path()),
        None => request.url.path().to_owned(),
    };
    requests.iter().map(target).collect()
}

async fn fail(client: Client, url: String) -> CallError {
    let client = client.base_url(url).api_key(KEY);
    client
        .send(&client.outgoing(Request::default()))
        .await
        .unwrap_err()
}

/// Each line has a target, a model, the base URL's path, and the path that is requested.
const PATHS: &str = "
    openai m / /v1/chat/completions
    openai m /gw /gw/chat/completions
    openai+responses m /gw/v1/ /gw/v1/responses
    anthropic m / /v1/messages
    anthropic m /v1 /v1/messages
    anthropic m /anthropic/ /anthropic/v1/messages
    anthropic m /v1/team/claude /v1/team/claude/v1/messages
    groq m /gw /gw/openai/v1/chat/completions
    groq m /openai/v1 /openai/v1/chat/completions
    cerebras m /gw /gw/v1/chat/completions
    mistral m /gw /gw/v1/chat/completions
    gemini m / /v1beta/models/m:generateContent
    gemini models/m /gw /gw/v1/models/m:generateContent
    gemini tunedModels/t /gw/v1alpha /gw/v1alpha/tunedModels/t:generateContent
    gemini models/../x /v1 /v1/models/models%2F..%2Fx:generateContent
    vertex m / /v1beta1/publishers/google/models/m:generateContent
    vertex m /v1/projects/p/locations/l /v1/projects/p/locations/l/publishers/google/models/m:generateContent
    vertex acme/m /v1/projects/p/locations/l /v1/projects/p/locations/l/publishers/acme/models/m:generateContent
    vertex models/1@2 /v1/projects/p/locations/l /v1/projects/p/locations/l/models/1@2:generateContent
    vertex m /v1/publishers/google /v1/publishers/google/models/m:generateContent
    vertex publishers/acme/models/m /v1/publishers/google /v1/publishers/acme/models/m:generateContent
    vertex projects/q/locations/r/endpoints/7 /gw /gw/v1beta1/projects/q/locations/r/endpoints/7:generateContent
    vertex projects/q/locations/r/endpoints/7 /v1/projects/p/locations/l/publishers/google /v1/projects/q/locations/r/endpoints/7:generateContent
    azure m / /openai/v1/chat/completions
    azure m /?api-version=preview /openai/v1/chat/completions?api-version=preview
    azure m /gw/openai?api-version=2025-01-01 /gw/openai/deployments/m/chat/completions?api-version=2025-01-01
    azure m /openai/deployments/d?api-version=2025-01-01 /openai/deployments/d/chat/completions?api-version=2025-01-01
    azure m /models?api-version=2025-01-01 /models/chat/completions?api-version=2025-01-01
    azure+responses m /openai/deployments/d?api-version=2025-01-01 /openai/responses?api-version=2025-01-01
    azure+responses m /?api-version=2025-01-01 /openai/responses?api-version=2025-01-01
    bedrock arn:aws:x/y.z:0 /gw /gw/model/arn%3Aaws%3Ax%2Fy.z%3A0/converse";

#[tokio::test]
async fn a_base_url_gets_the_path_that_the_sdk_gives_it() {
    let server = answering(ResponseTemplate::new(404)).await;
    for line in PATHS.trim().lines() {
        let [target, model, base, path] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let client = match target.strip_suffix("+responses") {
            Some(target) => Client::new(profile(target), model).wire(Wire::OpenaiResponses),
            None => Client::new(profile(target), model),
        };
        fail(client, server.uri() + base).await;
        assert_eq!(requested(&server).await.pop().unwrap(), path, "{line}");
    }
}

/// Runs the command with only these variables.
fn run(variables: &[(&str, &str)], arguments: &[&str]) -> Run {
    let mut command = cargo_bin_cmd!("schemalect");
    command
        .env_clear()
        .envs(std::env::var("SystemRoot").map(|root| ("SystemRoot", root)));
    command.envs(variables.iter().copied()).args(arguments);
    command.output().unwrap().into()
}

fn generate(target: &str, variables: &[(&str, &str)], more: &[&str]) -> Run {
    let arguments = [
        "generate",
        "Go",
        "-t",
        target,
        "-m",
        "m",
        "-s",
        "examples/event.json",
    ];
    run(variables, &[&arguments, more].concat())
}

#[tokio::test]
async fn the_commands_of_the_clouds_page_request_the_sdks_paths() {
    let server = answering(ResponseTemplate::new(404)).await;
    let page = include_str!("../../docs/clouds.md")
        .replace("\r\n", "\n")
        .replace("\\\n", " ");
    for command in page.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let (key, arguments) = command.split_once(" schemalect ").unwrap();
        // Only the path of the page's URL is kept, so that the request stays on this machine.
        let localized = |word: &str| match word.strip_prefix("https://") {
            Some(url) => server.uri() + url.find('/').map_or("", |start| &url[start..]),
            None => word.to_owned(),
        };
        let arguments: Vec<String> = arguments.split_whitespace().map(localized).collect();
        assert!(arguments.iter().any(|word| word.starts_with(&server.uri())));
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        run(&[(key.split_once('=').unwrap().0, KEY)], &arguments).assert(1, &["404"]);
    }
    assert_eq!(
        requested(&server).await,
        [
            "/v1beta1/projects/my-project/locations/us-central1/publishers/google/models/gemini-2.5-flash:generateContent",
            "/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse",
            "/openai/v1/chat/completions",
        ]
    );
}

#[rstest]
#[case("openai", "OPENAI_BASE_URL", "/gw/chat/completions")]
#[case("anthropic", "ANTHROPIC_BASE_URL", "/gw/v1/messages")]
#[case("gemini", "GOOGLE_GEMINI_BASE_URL", "/gw/v1/models/m:generateContent")]
#[case(
    "vertex",
    "GOOGLE_VERTEX_BASE_URL",
    "/gw/v1beta1/publishers/google/models/m:generateContent"
)]
#[case("azure", "AZURE_OPENAI_ENDPOINT", "/gw/openai/v1/chat/completions")]
#[case("bedrock", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "/gw/model/m/converse")]
#[case("groq", "GROQ_BASE_URL", "/gw/openai/v1/chat/completions")]
#[tokio::test]
async fn the_sdks_variable_counts_unless_a_url_is_given(
    #[case] target: &str,
    #[case] variable: &str,
    #[case] path: &str,
) {
    let server = answering(ResponseTemplate::new(404)).await;
    let profile = profile(target);
    let gateway = server.uri() + "/gw";
    // Should the variable be ignored, the proxy keeps the request from reaching the provider.
    let variables = [
        (variable, &*gateway),
        (&profile.api().key_variable, KEY),
        ("https_proxy", &server.uri()),
    ];
    generate(target, &variables, &[]);
    generate(
        target,
        &variables,
        &["--base-url", &(server.uri() + "/given")],
    );
    let paths = requested(&server).await;
    assert_eq!((paths.len(), &*paths[0]), (2, path));
    assert!(paths[1].starts_with("/given/"));
}

#[tokio::test]
async fn the_mock_is_verified_whatever_the_environment_says() {
    let server = answering(ResponseTemplate::new(404)).await;
    let arguments = ["verify", "examples/event.json", "-t", "openai"];
    run(&[("OPENAI_BASE_URL", &server.uri())], &arguments).assert(0, &[]);
    assert!(requested(&server).await.is_empty());
}

#[test]
fn a_variable_that_holds_no_url_is_named() {
    generate("azure", &[("AZURE_OPENAI_ENDPOINT", "nowhere")], &[])
        .assert(2, &["in AZURE_OPENAI_ENDPOINT"]);
    generate("azure", &[("AZURE_OPENAI_ENDPOINT", "")], &[])
        .assert(2, &["or set AZURE_OPENAI_ENDPOINT"]);
}

#[rstest]
#[case("api.key_optional = true", "OPENAI_BASE_URL")]
#[case("api.base_url = 'http://127.0.0.1:1'", "")]
#[case("api.key_variable = 'MY_KEY'", "")]
#[case(
    "api = { key_variable = 'MY_KEY', base_url_variable = 'MY_URL' }",
    "MY_URL"
)]
#[case("models = [{ matching = ['m'], api.key_variable = 'MY_KEY' }]", "")]
fn a_profile_with_its_own_host_or_key_inherits_no_variable(
    #[case] line: &str,
    #[case] variable: &str,
) {
    let folder = Folder::with(&[
        ("parent.toml", &format!("extends = 'openai'\n{line}")),
        ("child.toml", "extends = 'parent.toml'"),
    ]);
    let profile = Profile::load(folder.path("child.toml").to_str().unwrap()).unwrap();
    assert_eq!(profile.for_model("m").api().base_url_variable, variable);
}

#[rstest]
#[case("", "HTTP 404 (not found), with an empty body; check the base URL")]
#[case("{}", "HTTP 404 (not found), with no message: {}; check the base URL")]
#[case("<p>Gone</p>\n", "HTTP 404 (not found): <p>Gone</p>")]
#[tokio::test]
async fn an_error_without_a_message_gives_the_status(#[case] body: &str, #[case] start: &str) {
    let server = answering(ResponseTemplate::new(404).set_body_string(body)).await;
    let error = fail(Client::new(profile("openai"), "m"), server.uri()).await;
    assert!(error.message.starts_with(start), "{error}");
}

#[tokio::test]
async fn a_hint_of_zero_still_gets_a_backoff() {
    let server = answering(ResponseTemplate::new(429).insert_header("retry-after", "0")).await;
    let start = Instant::now();
    fail(Client::new(profile("openai"), "m").tries(2), server.uri()).await;
    assert!(start.elapsed() >= Duration::from_millis(375));
    assert_eq!(requested(&server).await.len(), 2);
}

#[tokio::test]
async fn a_refusal_is_sent_once_whatever_the_headers_say() {
    let response = ResponseTemplate::new(500)
        .insert_header("x-should-retry", "true")
        .set_body_string(r#"{"error": {"code": "cyber_policy", "message": "No."}}"#);
    let server = answering(response).await;
    fail(Client::new(profile("openai"), "m"), server.uri()).await;
    assert_eq!(requested(&server).await.len(), 1);
}

/// The client takes the server's address in its IPv6 form for another machine's. The server is the
/// proxy too, so that the test needs no IPv6.
#[tokio::test]
async fn plain_http_needs_no_certificates() {
    let server = answering(ResponseTemplate::new(404)).await;
    let folder = Folder::with(&[("none/empty.pem", "")]);
    let (file, directory) = (folder.path("none/empty.pem"), folder.path("none"));
    let variables = [
        ("SSL_CERT_FILE", file.to_str().unwrap()),
        ("SSL_CERT_DIR", directory.to_str().unwrap()),
        ("http_proxy", &server.uri()),
    ];
    let url = format!("http://[::ffff:127.0.0.1]:{}", server.address().port());
    generate("vllm", &variables, &["--base-url", &url]).assert(1, &["404"]);
}
