//! Walking MessagePack without building it, so that one part's size, depth or damage is no other part's concern.

use serde::de::DeserializeOwned;

/// A tool's arguments may nest 32 layouts, each a map and a list.
const DEEPEST: usize = 100;
/// In one field or entry. A decoded value can take a hundred times its byte.
const MOST_VALUES: u64 = 2_000_000;

pub(super) const BROKEN: &str = "it is not MessagePack, or is cut short";

/// Takes a scalar, or the head of a list or a map, from the front. Returns it, and how many values it holds.
pub(super) fn token<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], u64)> {
    let marker = *bytes.first()?;
    let number = |width: u64| {
        let digits = bytes.get(1..=width as usize)?;
        Some(digits.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
    };
    let sized = |width: u64, extra: u64| Some((width + extra + number(width)?, 0));
    let (rest, values) = match marker {
        0x00..=0x7f | 0xc0 | 0xc2 | 0xc3 | 0xe0..=0xff => (0, 0),
        0x80..=0x8f => (0, 2 * u64::from(marker & 0x0f)),
        0x90..=0x9f => (0, u64::from(marker & 0x0f)),
        0xa0..=0xbf => (u64::from(marker & 0x1f), 0),
        0xc1 => return None,
        0xc4..=0xc6 => sized(1 << (marker - 0xc4), 0)?,
        0xc7..=0xc9 => sized(1 << (marker - 0xc7), 1)?,
        0xca..=0xd3 => (1 << (marker & 3), 0),
        0xd4..=0xd8 => (1 + (1 << (marker - 0xd4)), 0),
        0xd9..=0xdb => sized(1 << (marker - 0xd9), 0)?,
        0xdc | 0xdd => (2 << (marker & 1), number(2 << (marker & 1))?),
        0xde | 0xdf => (2 << (marker & 1), 2 * number(2 << (marker & 1))?),
    };
    let token;
    (token, *bytes) = bytes.split_at_checked(1 + rest as usize)?;
    Some((token, values))
}

/// A whole value, still encoded.
#[derive(Clone, Copy)]
pub(super) struct Packed<'a> {
    pub bytes: &'a [u8],
    values: u64,
}

impl<'a> Packed<'a> {
    pub fn take(from: &mut &'a [u8]) -> Option<Self> {
        let (start, mut pending, mut values) = (*from, 1_u64, 0);
        while pending > 0 {
            pending = (pending - 1).checked_add(token(from)?.1)?;
            values += 1;
        }
        Some(Self { bytes: &start[..start.len() - from.len()], values })
    }

    pub fn items(self) -> Option<impl Iterator<Item = Packed<'a>>> {
        let mut rest = self.bytes;
        let is_list = matches!(token(&mut rest)?.0[0], 0x90..=0x9f | 0xdc | 0xdd);
        is_list.then(|| std::iter::from_fn(move || Self::take(&mut rest)))
    }

    pub fn decode<T: DeserializeOwned>(self) -> Result<T, String> {
        self.decode_from(self.bytes)
    }

    /// Decodes `bytes`, which are this value with its arrays put in place.
    pub fn decode_from<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, String> {
        if self.values > MOST_VALUES {
            return Err(format!("it holds more than {MOST_VALUES} values; send arrays as bytes"));
        }
        let mut decoder = rmp_serde::Deserializer::from_read_ref(bytes);
        decoder.set_max_depth(DEEPEST);
        T::deserialize(&mut decoder).map_err(|error| match error {
            rmp_serde::decode::Error::DepthLimitExceeded => format!("it nests more than {DEEPEST} deep"),
            // It may quote the input.
            other => other.to_string().chars().take(400).collect(),
        })
    }
}
