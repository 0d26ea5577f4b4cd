//! JSON as Habitat's Python and C++ write it.

use std::path::Path;

use serde::{
    Deserializer,
    de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor},
};

use crate::{
    error::{Result, fault},
    input::{Input, text},
};

const SAMPLE_BYTES: usize = 1 << 18;

/// Whether the file is an object with one of these keys at its top level, as far as `head` shows it.
pub(crate) fn has_key(head: &[u8], wanted: &[&str]) -> bool {
    struct Search<'a>(&'a [&'a str], &'a mut bool);

    impl<'de> Visitor<'de> for Search<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key::<String>()? {
                *self.1 |= self.0.contains(&key.as_str());
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut found = false;
    // The head of a large file ends in an error.
    serde_json::Deserializer::from_slice(&head[..head.len().min(SAMPLE_BYTES)])
        .deserialize_map(Search(wanted, &mut found))
        .ok();
    found
}

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = text(bytes);
    let parsed = serde_json::from_str(&text).or_else(|error| {
        let may_be_python = error.is_syntax() && (text.contains("Infinity") || text.contains("NaN"));
        if may_be_python { serde_json::from_str(&with_nulls(&text)) } else { Err(error) }
    });
    parsed.map_err(|error| {
        let (line, column, message) = (error.line(), error.column(), error.to_string());
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let cause = if error.is_eof() { "the file is cut short" } else { &cause[..cause.floor_char_boundary(200)] };
        fault!("line {line}, column {column}: {cause}")
    })
}

/// The bytes of a file that another one names, unpacked.
pub(crate) fn load(path: &Path) -> Result<Vec<u8>> {
    Input::open(path, &mut |_| {})?.rest()
}

/// Python writes `NaN` and `Infinity`, as for a goal that cannot be reached, which JSON does not allow.
fn with_nulls(text: &str) -> String {
    let (mut result, mut rest) = (String::with_capacity(text.len()), text);
    let (mut in_string, mut escaped) = (false, false);
    while let Some(letter) = rest.chars().next() {
        let bare = || ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word));
        if let Some(word) = if in_string { None } else { bare() } {
            result.push_str(&format!("{:1$}", "null", word.len()));
            rest = &rest[word.len()..];
            continue;
        }
        in_string ^= letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
        result.push(letter);
        rest = &rest[letter.len_utf8()..];
    }
    result
}
