//! What the engine reads when it starts is never written in a form that it would refuse.

use serde::Serialize;

use crate::Attempt;

/// `serde_json` writes any depth, and reads no more than this.
const DEEPEST: usize = 127;

pub(crate) fn to_text(value: &(impl Serialize + ?Sized)) -> Attempt<String> {
    let text = serde_json::to_string(value)?;
    let (mut depth, mut is_quoted, mut bytes) = (0, false, text.bytes());
    while let Some(byte) = bytes.next() {
        match (byte, is_quoted) {
            (b'\\', true) => _ = bytes.next(),
            (b'"', _) => is_quoted = !is_quoted,
            (b'[' | b'{', false) if depth == DEEPEST => return Err("the data is nested too deeply to be stored".into()),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth -= 1,
            _ => {}
        }
    }
    Ok(text)
}
