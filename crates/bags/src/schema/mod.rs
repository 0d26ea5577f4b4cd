//! Messages to values, by their schemas.
//!
//! The decoders are our own because a large message must cost little: they borrow its arrays where they lie, can stop
//! after its first fields, and bound what they allocate.

mod cdr;
mod definitions;
mod idl;
mod json;
mod protobuf;
mod value;

use std::sync::OnceLock;

pub(crate) use value::{Number, Value};

use crate::Result;

const LONGEST_NAME: usize = 512;
const LARGEST_DEFINITION: usize = 8 << 20;
/// Of records and lists in a message.
const DEEPEST: usize = 64;
/// In one message. An array of numbers counts as one.
const MOST_VALUES: usize = 8 << 20;

/// How many more values a message may hold. Some take no bytes, so its length alone is no bound.
struct Allowance(usize);

impl Allowance {
    fn of(message: &[u8]) -> Self {
        Self((message.len() * 16 + 4096).min(MOST_VALUES))
    }

    fn spend(&mut self, values: usize, depth: usize) -> Result<()> {
        self.0 = self.0.checked_sub(values).ok_or("it holds more values than the limit")?;
        if depth > DEEPEST { Err(format!("it is nested deeper than the limit of {DEEPEST}")) } else { Ok(()) }
    }
}

pub(crate) struct Schema {
    pub name: String,
    /// Tells schemas apart.
    pub checksum: u32,
    language: String,
    definition: Vec<u8>,
    /// The forms that the type may have, newest first.
    ros: OnceLock<Result<Vec<definitions::Types>>>,
    protobuf: OnceLock<Result<protobuf::Types>>,
}

impl std::fmt::Debug for Schema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl Schema {
    pub fn new(name: &str, language: &str, definition: &[u8]) -> Self {
        Self {
            name: name[..name.floor_char_boundary(LONGEST_NAME)].into(),
            checksum: crc32fast::hash(&[name.as_bytes(), definition].concat()),
            language: language.into(),
            definition: definition.into(),
            ros: OnceLock::new(),
            protobuf: OnceLock::new(),
        }
    }

    pub fn decode<'a>(&'a self, encoding: &str, bytes: &'a [u8], is_whole: bool) -> Result<Value<'a>> {
        let unusable = |cause: &String| format!("its messages are not decoded: {cause}");
        let decoded = match encoding {
            "json" => json::decode(bytes),
            _ if self.definition.len() > LARGEST_DEFINITION => {
                Err("its schema is larger than the limit of 8 MiB".into())
            }
            "cdr" | "ros1" => {
                let link = || definitions::link(&self.name, &self.language, &String::from_utf8_lossy(&self.definition));
                let forms = self.ros.get_or_init(link).as_ref().map_err(unusable)?;
                let mut attempts = forms.iter().map(|types| cdr::decode(types, bytes, encoding == "ros1", is_whole));
                let first = attempts.next().ok_or("its type has no definition")?;
                first.or_else(|cause| attempts.find(Result::is_ok).unwrap_or(Err(cause)))
            }
            "protobuf" => {
                let types = self.protobuf.get_or_init(|| protobuf::Types::parse(&self.name, &self.definition));
                types.as_ref().map_err(unusable)?.decode(bytes, is_whole)
            }
            other => return Err(format!("messages in the encoding {other:?} are not decoded")),
        };
        decoded.map_err(|cause| format!("a message is left out: {cause}"))
    }
}
