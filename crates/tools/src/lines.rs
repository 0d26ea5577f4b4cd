//! Reads a stream of JSON lines, whatever it holds.

use std::io::{self, BufRead, BufReader, Read};

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

/// Twice the default limit of a component, which JSON within a string can need.
pub const LINE_BYTES: usize = 128 << 20;
/// What is kept of each end of a line that is too long.
const END_BYTES: usize = 4096;

pub(crate) struct Lines<R> {
    input: BufReader<R>,
    /// The key by which a sender knows its message.
    id_key: &'static str,
    /// Of the last line read, from 1.
    pub number: u64,
}

pub(crate) struct BadLine {
    pub reason: String,
    /// Null if it could not be made out.
    pub id: Value,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R, id_key: &'static str) -> Self {
        Self { input: BufReader::with_capacity(1 << 16, input), id_key, number: 0 }
    }

    /// The next line that is not blank, or `None` at the end.
    pub fn read(&mut self) -> io::Result<Option<Result<Value, BadLine>>> {
        loop {
            let mut line = Vec::new();
            if (&mut self.input).take(LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            if line.len() > LINE_BYTES && !line.ends_with(b"\n") {
                return self.skip_rest(line).map(|bad| Some(Err(bad)));
            }
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !text.is_empty() {
                let refuse = |error| self.refuse(format!("the line is not valid JSON: {error}"), text, text);
                return Ok(Some(serde_json::from_slice(text).map_err(refuse)));
            }
        }
    }

    fn skip_rest(&mut self, mut tail: Vec<u8>) -> io::Result<BadLine> {
        let head = tail[..END_BYTES].to_vec();
        while !tail.ends_with(b"\n") {
            tail.drain(..tail.len() - END_BYTES);
            if (&mut self.input).take(1 << 20).read_until(b'\n', &mut tail)? == 0 {
                break;
            }
        }
        Ok(self.refuse(format!("the line is longer than the limit of {} MB", LINE_BYTES >> 20), &head, &tail))
    }

    /// A sender waits for its id, so it is looked for before the fault, and as the last field.
    fn refuse(&self, reason: String, head: &[u8], tail: &[u8]) -> BadLine {
        let mut id = Value::Null;
        serde_json::Deserializer::from_slice(head).deserialize_map(Field(self.id_key, &mut id)).ok();
        let tail = String::from_utf8_lossy(&tail[tail.len().saturating_sub(END_BYTES)..]);
        if let Some(at) = tail.rfind(&format!("\"{}\"", self.id_key)).filter(|_| id.is_null())
            && let Ok(mut last) = serde_json::from_str::<Value>(&format!("{{{}", &tail[at..]))
        {
            id = last[self.id_key].take();
        }
        BadLine { reason, id }
    }
}

/// Keeps one field of an object, even if the rest cannot be read.
struct Field<'a>(&'a str, &'a mut Value);

impl<'de> Visitor<'de> for Field<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == self.0 {
                *self.1 = fields.next_value()?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
