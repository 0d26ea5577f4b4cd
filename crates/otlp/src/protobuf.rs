//! OTLP's protobuf, read straight into spans. Generated types would copy each value twice, name no byte in an error,
//! and let two bytes of a request claim hundreds in memory.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use canvas_model::SpanEvent;
use serde_json::Value;

use crate::batch::{Attributes, Batch, FREE_VALUES, Sent, Unreadable, float};

const MOST_DEPTH: usize = 48;
/// Real values take more. A float in a list takes 11.
const BYTES_PER_VALUE: usize = 6;

type Result<T> = std::result::Result<T, Unreadable>;

enum Field {
    Number(u64),
    /// Where they lie in the whole.
    Bytes(Range<usize>),
}

use Field::{Bytes, Number};

struct Reader<'a> {
    whole: &'a [u8],
    values_left: usize,
}

/// Reads the `TracesData` that lies at `range`.
pub(crate) fn read(whole: &[u8], range: Range<usize>, batch: &mut Batch) -> Result<()> {
    let mut reader = Reader { whole, values_left: FREE_VALUES.min(range.len()) + range.len() / BYTES_PER_VALUE };
    reader.each(range, |reader, tag, field| match (tag, field) {
        (1, Bytes(resource_spans)) => reader.resource_spans(resource_spans, batch),
        (1, Number(_)) => Err(Unreadable("byte 0: these are not OTLP's traces".into())),
        _ => Ok(()),
    })
}

impl Reader<'_> {
    /// Fields that are not asked for are passed over, as protobuf has it.
    fn each(&mut self, range: Range<usize>, mut visit: impl FnMut(&mut Self, u64, Field) -> Result<()>) -> Result<()> {
        let mut rest = &self.whole[range.clone()];
        while !rest.is_empty() {
            let place = range.end - rest.len();
            let (tag, field) = next_field(&mut rest, range.end)
                .ok_or_else(|| Unreadable(format!("byte {place}: the protobuf is damaged or cut short")))?;
            visit(self, tag, field)?;
        }
        Ok(())
    }

    fn count_value(&mut self) -> Result<()> {
        self.values_left = self.values_left.checked_sub(1).ok_or_else(Unreadable::too_dense)?;
        Ok(())
    }

    /// An SDK that shortens a text may cut through a character.
    fn text(&self, range: Range<usize>) -> String {
        let bytes = &self.whole[range];
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned)
    }

    fn resource_spans(&mut self, range: Range<usize>, batch: &mut Batch) -> Result<()> {
        let mut resource = Attributes::new();
        self.each(range.clone(), |reader, tag, field| match (tag, field) {
            (1, Bytes(fields)) => reader.pairs(fields, &mut resource, 0),
            _ => Ok(()),
        })?;
        let Some(source) = batch.source(&resource) else { return Ok(()) };
        self.each(range, |reader, tag, field| match (tag, field) {
            // 1000 is where scopes were while they were called libraries.
            (2 | 1000, Bytes(scope)) => reader.each(scope, |reader, tag, field| match (tag, field) {
                (2, Bytes(span)) => reader.span(span).map(|sent| batch.take(&source, sent)),
                _ => Ok(()),
            }),
            _ => Ok(()),
        })
    }

    fn span(&mut self, range: Range<usize>) -> Result<Sent> {
        let mut sent = Sent { parent: Some(Vec::new()), ..Sent::default() };
        self.each(range, |reader, tag, field| {
            match (tag, field) {
                (1, Bytes(id)) => sent.trace = Some(reader.whole[id].into()),
                (2, Bytes(id)) => sent.id = Some(reader.whole[id].into()),
                (4, Bytes(id)) => sent.parent = Some(reader.whole[id].into()),
                (5, Bytes(name)) => sent.name = reader.text(name),
                (7, Number(time)) => sent.start = time,
                (8, Number(time)) => sent.end = time,
                (9, Bytes(pair)) => reader.pair(pair, &mut sent.attributes, 0)?,
                (11, Bytes(event)) => sent.events.push(reader.event(event)?),
                (15, Bytes(status)) => reader.each(status, |reader, tag, field| {
                    match (tag, field) {
                        (2, Bytes(message)) => sent.message = reader.text(message),
                        (3, Number(code)) => sent.status = code,
                        _ => {}
                    }
                    Ok(())
                })?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(sent)
    }

    fn event(&mut self, range: Range<usize>) -> Result<SpanEvent> {
        self.count_value()?;
        let mut event = SpanEvent::default();
        self.each(range, |reader, tag, field| {
            match (tag, field) {
                (1, Number(time)) => event.time = time,
                (2, Bytes(name)) => event.name = reader.text(name),
                (3, Bytes(pair)) => reader.pair(pair, &mut event.attributes, 0)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(event)
    }

    /// A `Resource` or a `KeyValueList`.
    fn pairs(&mut self, range: Range<usize>, into: &mut Attributes, depth: usize) -> Result<()> {
        self.each(range, |reader, tag, field| match (tag, field) {
            (1, Bytes(pair)) => reader.pair(pair, into, depth),
            _ => Ok(()),
        })
    }

    fn pair(&mut self, range: Range<usize>, into: &mut Attributes, depth: usize) -> Result<()> {
        let (mut key, mut value) = (0..0, 0..0);
        self.each(range, |_, tag, field| {
            match (tag, field) {
                (1, Bytes(range)) => key = range,
                (2, Bytes(range)) => value = range,
                _ => {}
            }
            Ok(())
        })?;
        into.insert(self.text(key), self.value(value, depth)?);
        Ok(())
    }

    fn value(&mut self, range: Range<usize>, depth: usize) -> Result<Value> {
        if depth > MOST_DEPTH {
            return Err(Unreadable(format!("byte {}: an attribute is nested over {MOST_DEPTH} deep", range.start)));
        }
        self.count_value()?;
        let mut value = Value::Null;
        self.each(range, |reader, tag, field| {
            value = match (tag, field) {
                (1, Bytes(text)) => reader.text(text).into(),
                (2, Number(flag)) => (flag != 0).into(),
                (3, Number(whole)) => (whole as i64).into(),
                (4, Number(bits)) => float(f64::from_bits(bits)),
                (5, Bytes(list)) => {
                    let mut items = Vec::new();
                    reader.each(list, |reader, tag, field| match (tag, field) {
                        (1, Bytes(item)) => reader.value(item, depth + 1).map(|item| items.push(item)),
                        _ => Ok(()),
                    })?;
                    items.into()
                }
                (6, Bytes(list)) => {
                    let mut fields = Attributes::new();
                    reader.pairs(list, &mut fields, depth + 1)?;
                    fields.into()
                }
                (7, Bytes(bytes)) => BASE64_STANDARD.encode(&reader.whole[bytes]).into(),
                _ => return Ok(()),
            };
            Ok(())
        })?;
        Ok(value)
    }
}

/// `rest` ends at byte `end` of the whole.
fn next_field(rest: &mut &[u8], end: usize) -> Option<(u64, Field)> {
    let varint = |rest: &mut &[u8]| prost::encoding::decode_varint(rest).ok();
    let key = varint(rest).filter(|key| key >> 3 > 0)?;
    let field = match key & 7 {
        0 => Number(varint(rest)?),
        1 => Number(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
        5 => Number(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?).into()),
        2 => {
            let length = usize::try_from(varint(rest)?).ok()?;
            let start = end - rest.len();
            Bytes(start..start + rest.split_off(..length)?.len())
        }
        _ => return None,
    };
    Some((key >> 3, field))
}
