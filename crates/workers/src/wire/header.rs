use serde::de::DeserializeOwned;

use super::packed::{BROKEN, Packed, token};

const MOST_KEYS: u64 = 256;

/// A MessagePack map whose values are decoded one at a time, so that a bad one is refused by name.
pub struct Header<'a> {
    fields: Vec<(&'a [u8], Packed<'a>)>,
    /// Why it could not be read to its end. The fields before that place are still here.
    pub flaw: Option<&'static str>,
}

impl<'a> Header<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let mut fields = Vec::with_capacity(8);
        let flaw = read_fields(bytes, &mut fields).err();
        Self { fields, flaw }
    }

    /// A field that is absent reads as null, which only an `Option` accepts.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<T, String> {
        match self.packed(key) {
            Ok(value) => value.decode().map_err(|cause| format!("`{key}`: {cause}")),
            Err(missing) => rmp_serde::from_slice(&[0xc0]).map_err(|_| missing),
        }
    }

    pub(super) fn find(&self, key: &str) -> Option<Packed<'a>> {
        self.fields.iter().find(|(name, _)| *name == key.as_bytes()).map(|(_, value)| *value)
    }

    pub(super) fn packed(&self, key: &str) -> Result<Packed<'a>, String> {
        self.find(key).ok_or_else(|| format!("`{key}` is missing"))
    }
}

fn read_fields<'a>(mut bytes: &'a [u8], fields: &mut Vec<(&'a [u8], Packed<'a>)>) -> Result<(), &'static str> {
    let (head, values) = token(&mut bytes).ok_or(BROKEN)?;
    if !matches!(head[0], 0x80..=0x8f | 0xde | 0xdf) {
        return Err("it is not a MessagePack map");
    }
    for _ in 0..(values / 2).min(MOST_KEYS) {
        let (key, value) = (Packed::take(&mut bytes).ok_or(BROKEN)?, Packed::take(&mut bytes).ok_or(BROKEN)?);
        match key.bytes {
            [0xa0..=0xbf, name @ ..]
            | [0xd9, _, name @ ..]
            | [0xda, _, _, name @ ..]
            | [0xdb, _, _, _, _, name @ ..] => {
                fields.push((name, value));
            }
            _ => {}
        }
    }
    match bytes {
        [] => Ok(()),
        _ if values / 2 > MOST_KEYS => Err("it has too many keys"),
        _ => Err("bytes follow its end"),
    }
}
