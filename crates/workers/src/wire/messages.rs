use std::path::PathBuf;

use canvas_model::limits;
use serde::Serialize;
use serde_json::Value;

use super::Header;

/// Names a stream across connections, processes and engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamId(u128);

impl std::fmt::Display for StreamId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Hello {
    pub stream: StreamId,
    pub name: String,
    pub controls: Vec<String>,
}

impl Hello {
    pub fn read(header: &Header) -> Result<Self, String> {
        let (stream, name): (String, String) = (header.get("stream")?, header.get("name")?);
        let is_hex = stream.len() == 32 && stream.bytes().all(|digit| digit.is_ascii_hexdigit());
        let stream = u128::from_str_radix(&stream, 16).ok().filter(|_| is_hex);
        let stream = StreamId(stream.ok_or("`stream` must be 32 hex digits")?);
        if !(1..=limits::PATH_BYTES).contains(&name.len()) {
            return Err(format!("`name` must be 1 to {} bytes long", limits::PATH_BYTES));
        }
        Ok(Self { stream, name, controls: header.get::<Option<_>>("controls")?.unwrap_or_default() })
    }
}

/// A worker's call of an agent tool.
#[derive(Debug)]
pub struct Call {
    pub tool: String,
    pub arguments: Value,
    pub agent: Option<String>,
    pub workspace: Option<PathBuf>,
}

impl Call {
    /// Only a worker on this machine may choose the folder whose files it shows.
    pub fn read(header: &Header, is_ipc: bool) -> Result<Self, String> {
        Ok(Self {
            tool: header.get("tool")?,
            arguments: header.get::<Option<_>>("arguments")?.unwrap_or(Value::Object(Default::default())),
            agent: header.get("agent")?,
            workspace: if is_ipc { header.get("workspace")? } else { None },
        })
    }
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Outgoing {
    Welcome {
        seq: u64,
        window: usize,
        window_messages: usize,
    },
    Opened {
        world: u64,
        recording: String,
    },
    Ack {
        seq: u64,
    },
    Error {
        error: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        seq: Option<u64>,
    },
    /// The message with this `seq` came too early, and is not acknowledged.
    #[serde(rename = "error")]
    Gap {
        error: String,
        seq: u64,
        expected: u64,
    },
    #[serde(rename = "error")]
    Fatal {
        error: String,
        fatal: bool,
    },
    #[serde(rename = "error")]
    Unknown {
        error: String,
        hello: bool,
    },
    Reply {
        id: Value,
        result: Box<Value>,
    },
    #[serde(rename = "reply")]
    Failure {
        id: Value,
        error: String,
    },
    Command {
        id: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        world: Option<u64>,
        name: String,
        argument: Value,
    },
    Pong,
    #[serde(rename = "pong")]
    Receiving {
        receiving: bool,
    },
}

impl Outgoing {
    pub fn error(error: impl Into<String>) -> Self {
        Self::Error { error: error.into(), seq: None }
    }

    pub fn fatal(error: impl Into<String>) -> Self {
        Self::Fatal { error: error.into(), fatal: true }
    }
}
