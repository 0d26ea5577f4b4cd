//! Why a call failed, in a person's words, and whether another try could succeed.

use std::time::Duration;

use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

const MOST_CHARACTERS: usize = 400;

/// It holds no key.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    #[error("stopped")]
    Cancelled,
    /// The request does not fit the model's context.
    #[error("{0}")]
    TooLong(String),
    /// The same request would fail again.
    #[error("{0}")]
    Refused(String),
    #[error("{why}")]
    Passing { why: String, retry_after: Option<Duration> },
}

impl Failure {
    pub(crate) fn passing(why: String) -> Self {
        Self::Passing { why, retry_after: None }
    }

    /// Of an answer that is not a success. `body` has been scrubbed.
    pub fn of_status(server: &str, status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let said = gist(body);
        let why = format!("{server} answered {status}{}{said}", if said.is_empty() { "" } else { ": " });
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| body.to_lowercase().contains(phrase));
        let too_long = [
            "context size",
            "context length",
            "context_length",
            "context window",
            "prompt is too long",
            "input token count",
        ];
        match status.as_u16() {
            400 | 413 if mentions(&too_long) => Self::TooLong(why),
            // Waiting brings no credit.
            429 if mentions(&["insufficient_quota"]) => Self::Refused(why),
            408 | 429 | 500 | 502.. => Self::Passing { why, retry_after: retry_after(headers) },
            300..400 => Self::Refused(format!("{why}. Redirects are not followed: set base_url to the new address")),
            _ => Self::Refused(why),
        }
    }

    pub(crate) fn of_library(server: &str, error: &genai::Error, keys: &crate::Keys) -> Self {
        use genai::Error::*;
        let brief = |text: String| gist(&keys.scrub(text));
        match error {
            HttpError { status, headers, body, .. } => Self::of_status(server, *status, headers, &keys.scrub(body)),
            WebStream { error, .. } => {
                if let Some(inner) = error.downcast_ref() {
                    return Self::of_library(server, inner, keys);
                }
                let first: &dyn std::error::Error = error.as_ref();
                let cause = std::iter::successors(Some(first), |error| error.source()).last().unwrap_or(first);
                let cause = brief(cause.to_string());
                match error.downcast_ref::<reqwest::Error>() {
                    Some(error) if error.is_builder() => Self::Refused(format!("the request is not valid: {cause}")),
                    Some(error) if error.is_connect() => Self::passing(format!("{server} cannot be reached: {cause}")),
                    _ => Self::passing(format!("the answer from {server} broke off: {cause}")),
                }
            }
            ChatResponse { body, .. } => {
                Self::passing(format!("{server} failed as it answered: {}", brief(body.to_string())))
            }
            StreamParse { .. } | JsonValueExt(_) => Self::passing(format!("the answer from {server} is garbled")),
            other => Self::Refused(brief(other.to_string())),
        }
    }
}

/// The message in an error's body, on one short line.
fn gist(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/message", "/error", "/detail"];
    let said = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    let words =
        said.split(|letter: char| letter.is_whitespace() || letter.is_control()).filter(|word| !word.is_empty());
    words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).take(MOST_CHARACTERS).collect()
}

/// It is given in seconds, or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("retry-after")?.to_str().ok()?.trim();
    let seconds = text.parse().ok().or_else(|| {
        let then = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
        Some(then.duration_since(jiff::Timestamp::now()).as_secs_f64().max(0.0))
    })?;
    Duration::try_from_secs_f64(seconds).ok()
}
