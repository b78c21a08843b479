//! An endpoint with a planted fault: the mock, behind a proxy that rewrites bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use regex::bytes::Regex;
use schemalect::Profile;
use schemalect::client::http_client;
use schemalect::mock::Mock;

/// In each pair of strings, a regular expression comes before its replacement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Planted {
    Nothing,
    Request(&'static str, &'static str),
    /// In any response's body.
    Reply(&'static str, &'static str),
    /// In the body of a stream alone.
    Stream(&'static str, &'static str),
    /// Leaves out the events or frames that have this text.
    Without(&'static str),
    ContentType(&'static str),
    /// Gives the second status in place of the first.
    Status(u16, u16),
    /// Gives this status to every so manyth request.
    Every(usize, u16),
    /// Refuses each request that has this text.
    Refuses(&'static str),
    /// Gives a 500 to each request that has this text.
    CrashesOn(&'static str),
    /// Never answers once it has answered so many.
    HangsAfter(usize),
    /// Answers with the request's headers, as some error pages do.
    EchoesHeaders,
}

pub struct Faulty {
    pub url: String,
    requests: Arc<AtomicUsize>,
}

impl Faulty {
    /// It serves until the test's runtime ends.
    pub async fn start(profile: Profile, planted: Planted) -> Self {
        let mock = Arc::new(Mock::new(profile).start().await.unwrap());
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&requests);
        let http = http_client(&mock.url().parse().unwrap()).unwrap();
        let relay = async move |uri: Uri, mut headers: HeaderMap, body: Bytes| {
            let number = counter.fetch_add(1, Ordering::Relaxed) + 1;
            if let Some(refusal) = planted.own_answer(number, &headers, &body).await {
                return refusal;
            }
            headers.remove(header::CONTENT_LENGTH);
            let body = match planted {
                Planted::Request(old, new) => replaced(&body, old, new),
                _ => body.to_vec(),
            };
            let post = http.post(format!("{}{uri}", mock.url())).headers(headers);
            let response = post.body(body).send().await.unwrap();
            let status = response.status().as_u16();
            let content_type = response.headers()[header::CONTENT_TYPE].clone();
            let body = response.bytes().await.unwrap();
            planted.edited(status, content_type.to_str().unwrap(), &body)
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = axum::Router::new().fallback(move |uri, headers, body| {
            let relay = relay.clone();
            async move { relay(uri, headers, body).await }
        });
        tokio::spawn(async { axum::serve(listener, router).await });
        Faulty { url, requests }
    }

    pub fn request_count(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }
}

type Answer = (StatusCode, [(&'static str, String); 1], Vec<u8>);

fn answer(status: u16, content_type: &str, body: Vec<u8>) -> Answer {
    let headers = [("content-type", content_type.to_owned())];
    (StatusCode::from_u16(status).unwrap(), headers, body)
}

impl Planted {
    async fn own_answer(self, number: usize, headers: &HeaderMap, body: &[u8]) -> Option<Answer> {
        let (status, message) = match self {
            Planted::Every(period, status) if number.is_multiple_of(period) => {
                (status, "Not now".to_owned())
            }
            Planted::Refuses(text) if has(body, text) => (400, "Not supported".to_owned()),
            Planted::CrashesOn(text) if has(body, text) => (500, "Crashed".to_owned()),
            Planted::HangsAfter(count) if number > count => std::future::pending().await,
            Planted::EchoesHeaders => (500, format!("{headers:?}")),
            _ => return None,
        };
        let body = serde_json::json!({"error": {"message": message}});
        Some(answer(status, "application/json", body.to_string().into()))
    }

    fn edited(self, status: u16, content_type: &str, body: &[u8]) -> Answer {
        let is_stream = content_type != "application/json";
        let body = match self {
            Planted::Reply(old, new) => replaced(body, old, new),
            Planted::Stream(old, new) if is_stream => replaced(body, old, new),
            Planted::Without(text) if is_stream => {
                let mut events = events(body, content_type);
                events.retain(|event| !has(event, text));
                events.concat()
            }
            _ => body.to_vec(),
        };
        match self {
            Planted::ContentType(other) if is_stream => answer(status, other, body),
            Planted::Status(old, new) if status == old => answer(new, content_type, body),
            _ => answer(status, content_type, body),
        }
    }
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let pattern = Regex::new(old).unwrap();
    pattern.replace_all(bytes, new.as_bytes()).into_owned()
}

fn has(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

fn events<'b>(mut body: &'b [u8], content_type: &str) -> Vec<&'b [u8]> {
    if content_type.starts_with("text/") {
        let event = Regex::new(r"(?s).*?\r?\n\r?\n").unwrap();
        return event.find_iter(body).map(|one| one.as_bytes()).collect();
    }
    // A frame of Bedrock starts with its length.
    let mut frames = Vec::new();
    while let Some(&length) = body.first_chunk() {
        frames.extend(body.split_off(..u32::from_be_bytes(length) as usize));
    }
    frames
}
