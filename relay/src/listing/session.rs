//! Requests to one MCP server, over its pipes or HTTP.

use std::error::Error;

use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use super::McpServer;
use super::http::Endpoint;
use crate::lines::{INVALID_PARAMS, read_line, without_lone_surrogates};
use crate::process::ServerProcess;

/// The last revision of the protocol that opens with `initialize`, and the first that does not.
const LEGACY_VERSION: &str = "2025-11-25";
const MODERN_VERSION: &str = "2026-07-28";
const METHOD_NOT_FOUND: i32 = -32601;

/// Its text may hold a secret.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("it answered {0}")]
    Refused(String),
    /// A refusal of the request's parameters, such as a cursor.
    #[error("it answered {0}")]
    RefusedParams(String),
    #[error("it ended without an answer")]
    Ended,
    #[error("{0}")]
    Other(String),
}

impl Failure {
    /// An error and its causes on one line: `outer: middle: inner`.
    pub fn of(error: impl Error + 'static) -> Self {
        let chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        Failure::Other(Vec::from_iter(chain.map(ToString::to_string)).join(": "))
    }
}

enum Channel {
    Pipes(ServerProcess, ChildStdin, BufReader<ChildStdout>),
    Http(Endpoint),
}

pub(super) struct Session {
    channel: Channel,
    is_modern: bool,
    last_id: u64,
}

impl Session {
    /// Opens a session, and gives the server's name too.
    ///
    /// The older handshake comes first. A modern server refuses it in good form, whereas an older one
    /// may hang or crash on a method that it does not know.
    pub async fn begin(server: &McpServer) -> Result<(Self, Option<String>), Failure> {
        let mut session = Session::open(server)?;
        let greeting = match session.initialize().await {
            Err(Failure::Other(cause)) => return Err(Failure::Other(cause)),
            Err(first) => {
                if matches!(first, Failure::Ended) {
                    session = Session::open(server)?;
                }
                session.discover().await.or(Err(first))?
            }
            Ok(greeting) => greeting,
        };
        let infos = [
            &greeting["serverInfo"],
            &greeting["_meta"]["io.modelcontextprotocol/serverInfo"],
        ];
        let name = infos.into_iter().find_map(|info| info["name"].as_str());
        Ok((session, name.map(str::to_owned)))
    }

    fn open(server: &McpServer) -> Result<Self, Failure> {
        let channel = if server.is_remote() {
            Channel::Http(Endpoint::new(server)?)
        } else {
            let command = server
                .command()
                .map_err(|cause| Failure::Other(cause.to_owned()))?;
            let (process, input, output) = ServerProcess::start(command).map_err(Failure::of)?;
            Channel::Pipes(process, input, BufReader::new(output))
        };
        Ok(Session {
            channel,
            is_modern: false,
            last_id: 0,
        })
    }

    async fn initialize(&mut self) -> Result<Value, Failure> {
        let params = json!({"protocolVersion": LEGACY_VERSION, "capabilities": {}, "clientInfo": client_info()});
        let greeting = self.ask("initialize", params).await?;
        self.state_version(
            greeting["protocolVersion"]
                .as_str()
                .unwrap_or(LEGACY_VERSION),
        );
        self.send(json!({"method": "notifications/initialized"}))
            .await?;
        Ok(greeting)
    }

    async fn discover(&mut self) -> Result<Value, Failure> {
        self.is_modern = true;
        self.state_version(MODERN_VERSION);
        self.ask("server/discover", json!({})).await
    }

    fn state_version(&mut self, version: &str) {
        if let Channel::Http(endpoint) = &mut self.channel {
            endpoint.version = Some(version.to_owned());
        }
    }

    /// The result of one request.
    pub async fn ask(&mut self, method: &str, mut params: Value) -> Result<Value, Failure> {
        if self.is_modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN_VERSION,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}))
            .await?;
        loop {
            let mut message = self.receive().await?;
            let id = &message["id"];
            match (message["method"].as_str(), message.get("error")) {
                (Some(_), _) if id.is_null() => {}
                (Some("ping"), _) => self.send(json!({"id": id, "result": {}})).await?,
                (Some(_), _) => {
                    let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
                    self.send(json!({"id": id, "error": error})).await?
                }
                (None, Some(error))
                    if *id == self.last_id || (id.is_null() && message["jsonrpc"].is_string()) =>
                {
                    let words = format!("`{method}` with the error {error}");
                    return Err(if error["code"] == INVALID_PARAMS {
                        Failure::RefusedParams(words)
                    } else {
                        Failure::Refused(words)
                    });
                }
                _ if *id == self.last_id => return Ok(message["result"].take()),
                _ => {}
            }
        }
    }

    async fn send(&mut self, mut message: Value) -> Result<(), Failure> {
        message["jsonrpc"] = "2.0".into();
        match &mut self.channel {
            Channel::Pipes(_, input, _) => input
                .write_all(format!("{message}\n").as_bytes())
                .await
                .or(Err(Failure::Ended)),
            Channel::Http(endpoint) => endpoint.post(&message).await,
        }
    }

    /// The next message. Servers print banners too, which are passed over.
    async fn receive(&mut self) -> Result<Value, Failure> {
        loop {
            let bytes = match &mut self.channel {
                Channel::Pipes(.., output) => read_line(output).await.map_err(Failure::of)?,
                Channel::Http(endpoint) => endpoint.next_message().await?,
            };
            let text = without_lone_surrogates(&bytes.ok_or(Failure::Ended)?);
            match serde_json::from_str::<Value>(&text) {
                Ok(message) if message.is_object() => return Ok(message),
                Err(error) if text.starts_with('{') && text.contains(r#""jsonrpc""#) => {
                    return Err(Failure::Other(format!(
                        "its answer cannot be read: {error}"
                    )));
                }
                _ => {}
            }
        }
    }

    pub async fn close(self) {
        match self.channel {
            Channel::Pipes(mut process, input, _) => {
                drop(input);
                process.end().await;
            }
            Channel::Http(endpoint) => endpoint.end_session().await,
        }
    }
}

fn client_info() -> Value {
    json!({"name": "schemalect", "version": env!("CARGO_PKG_VERSION")})
}
