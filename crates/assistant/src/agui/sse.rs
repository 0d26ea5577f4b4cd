//! Server-sent events' data, in linear time and bounded memory.

use anyhow::{Result, ensure};

pub(super) const EVENT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Splitter {
    line: Vec<u8>,
    data: Vec<u8>,
    is_after_return: bool,
}

impl Splitter {
    /// Takes bytes from the front, up to the end of the next event.
    pub fn next(&mut self, bytes: &mut &[u8]) -> Result<Option<Vec<u8>>> {
        while let Some(&first) = bytes.first() {
            if std::mem::take(&mut self.is_after_return) && first == b'\n' {
                *bytes = &bytes[1..];
                continue;
            }
            let length = bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(bytes.len());
            let size = self.data.len() + self.line.len() + length;
            ensure!(size <= EVENT_BYTES, "an event is larger than {} MB", EVENT_BYTES >> 20);
            self.line.extend_from_slice(&bytes[..length]);
            let ending = bytes.get(length).copied();
            *bytes = bytes.get(length + 1..).unwrap_or_default();
            let Some(ending) = ending else { break };
            self.is_after_return = ending == b'\r';
            let line = std::mem::take(&mut self.line);
            if let Some(more) = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).strip_prefix(b"data:") {
                self.data.extend(more.iter().chain(b"\n"));
            } else if line.is_empty() {
                let data = std::mem::take(&mut self.data);
                if !data.trim_ascii().is_empty() {
                    return Ok(Some(data));
                }
            }
        }
        Ok(None)
    }
}
