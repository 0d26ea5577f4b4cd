//! Each side first sends one greeting line, which every version understands. Then come frames:
//! a little-endian u32 length and that much MessagePack.

use anyhow::{Result, ensure};
use canvas_model::PROTOCOL_VERSION;

pub(crate) const LONGEST_GREETING: u64 = 128;
/// A snapshot holds every board.
const LARGEST_FRAME: usize = u32::MAX as usize;

/// What a client came for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Commands and events.
    Talk,
    /// Commands alone.
    Call,
    /// Works across versions, so that a new program can end an old engine.
    Stop,
}

const PURPOSES: [(Purpose, &str); 3] = [(Purpose::Talk, "talk"), (Purpose::Call, "call"), (Purpose::Stop, "stop")];

pub(crate) fn greeting(purpose: Purpose) -> String {
    format!("agent-canvas {PROTOCOL_VERSION} {}\n", PURPOSES[purpose as usize].1)
}

pub(crate) fn parse_greeting(line: &str) -> Option<(u32, Purpose)> {
    let (version, purpose) = line.trim_end().strip_prefix("agent-canvas ")?.split_once(' ')?;
    Some((
        version.parse().ok()?,
        PURPOSES.iter().find(|(_, name)| *name == purpose).map_or(Purpose::Talk, |(known, _)| *known),
    ))
}

pub(crate) fn frame(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; 4];
    rmp_serde::encode::write_named(&mut bytes, value)?;
    let length = checked_length(bytes.len() - 4)? as u32;
    bytes[..4].copy_from_slice(&length.to_le_bytes());
    Ok(bytes)
}

pub(crate) fn checked_length(length: usize) -> Result<u64> {
    ensure!(length <= LARGEST_FRAME, "a message of {length} bytes is over the limit of {LARGEST_FRAME}");
    Ok(length as u64)
}
