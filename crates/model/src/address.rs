//! `agent-canvas://` links. They name a place to look at, and nothing to do.

use std::fmt;

use glam::DVec3;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::limits;

const SCHEME: &str = "agent-canvas://";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Address {
    /// A board's whole id, or a `canvas_id` that only one agent has.
    Dashboard { id: String, card: Option<String> },
    /// `name` is a file's name with no folder. `look` is an eye and its target, in the world's own frame.
    Recording { name: String, seconds: Option<f64>, look: Option<[DVec3; 2]> },
}

impl Address {
    pub fn of_board(id: &str) -> Self {
        Self::Dashboard { id: id.into(), card: None }
    }

    pub fn is_one(text: &str) -> bool {
        text.get(..SCHEME.len()).is_some_and(|start| start.eq_ignore_ascii_case(SCHEME))
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let usage = || format!("a link is {SCHEME}dashboard/ID or {SCHEME}recording/FILE?t=SECONDS");
        let rest = Some(text.trim()).filter(|text| Self::is_one(text)).ok_or_else(usage)?;
        let (path, query) = rest[SCHEME.len()..].split_once('?').unwrap_or((&rest[SCHEME.len()..], ""));
        let (kind, name) = path.split_once('/').ok_or_else(usage)?;
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let field =
            |key: &str| query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')).map(decoded);
        let numbers = |key: &str, count: usize| {
            let read = |text: String| {
                let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.parse().ok()).collect();
                let numbers =
                    numbers.filter(|all| all.len() == count && all.iter().all(|n| n.abs() <= limits::DISTANCE));
                numbers.ok_or(format!("the link's {key} must be {}", if count == 1 { "a number" } else { "X,Y,Z" }))
            };
            field(key).map(read).transpose()
        };
        let name = decoded(name.trim_end_matches('/'));
        match kind.to_ascii_lowercase().as_str() {
            _ if name.is_empty() => Err(usage()),
            "dashboard" | "canvas" => Ok(Self::Dashboard { id: name, card: field("card") }),
            "recording" => {
                let ends = numbers("eye", 3)?.zip(numbers("target", 3)?);
                let look = ends.map(|(eye, target)| [DVec3::from_slice(&eye), DVec3::from_slice(&target)]);
                Ok(Self::Recording { name, seconds: numbers("t", 1)?.map(|seconds| seconds[0].max(0.0)), look })
            }
            _ => Err(usage()),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = |text| utf8_percent_encode(text, ESCAPED);
        let mut fields = Vec::new();
        match self {
            Self::Dashboard { id, card } => {
                write!(f, "{SCHEME}dashboard/{}", escaped(id))?;
                fields.extend(card.iter().map(|card| format!("card={}", escaped(card))));
            }
            Self::Recording { name, seconds, look } => {
                write!(f, "{SCHEME}recording/{}", escaped(name))?;
                fields.extend(seconds.map(|seconds| format!("t={seconds}")));
                let ends = ["eye", "target"].into_iter().zip(look.iter().flatten());
                fields.extend(ends.map(|(key, at)| format!("{key}={:.3},{:.3},{:.3}", at.x, at.y, at.z)));
            }
        }
        if fields.is_empty() { Ok(()) } else { write!(f, "?{}", fields.join("&")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_reads_back_as_it_was_written() {
        let look = Some([DVec3::new(1.0, -2.5, 3.0), DVec3::ZERO]);
        let addresses = [
            Address::of_board("ci/main"),
            Address::Dashboard { id: "a b/50% ?#&é".into(), card: Some("x&y=1".into()) },
            Address::Recording { name: "run 1.mcap".into(), seconds: Some(12.25), look },
        ];
        for address in addresses {
            assert_eq!(Address::parse(&address.to_string()), Ok(address));
        }
        assert_eq!(Address::parse("Agent-Canvas://dashboard/main/"), Ok(Address::of_board("main")));
    }

    #[test]
    fn anything_else_is_refused() {
        let texts = ["", "dashboard/", "delete/main", "recording/a?t=NaN", "recording/a?eye=1,2", "recording/a?t=1e99"];
        for text in texts {
            assert!(Address::parse(&format!("{SCHEME}{text}")).is_err(), "{text}");
        }
    }
}
