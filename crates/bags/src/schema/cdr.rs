//! ROS 2's CDR, and ROS 1's encoding, which is the same without a header or padding.

use super::{
    Allowance, Number, Value,
    definitions::{Count, Type, Types},
};
use crate::{Result, cursor::Cursor};

struct Decoder<'a> {
    types: &'a Types,
    cursor: Cursor<'a>,
    is_big_endian: bool,
    /// Numbers are aligned to their width, up to this: 1 in ROS 1, 8 in CDR, and 4 in its second version.
    alignment: usize,
    is_whole: bool,
    allowance: Allowance,
}

pub(super) fn decode<'a>(types: &'a Types, bytes: &'a [u8], is_ros1: bool, is_whole: bool) -> Result<Value<'a>> {
    let (alignment, is_big_endian, body) = match bytes {
        _ if is_ros1 => (1, false, bytes),
        [0, kind @ (0 | 1), _, _, body @ ..] => (8, kind & 1 == 0, body),
        [0, kind @ (6 | 7 | 0x10 | 0x11), _, _, body @ ..] => (4, kind & 1 == 0, body),
        _ => return Err("it does not start as plain CDR does".into()),
    };
    let (cursor, allowance) = (Cursor::new(body), Allowance::of(bytes));
    let mut decoder = Decoder { types, cursor, is_big_endian, alignment, is_whole, allowance };
    let value = decoder.one(Type::Record(0), 0)?;
    // Middleware pads with zeros, or to four bytes. Anything else means that the definition is not this message's.
    let rest = decoder.cursor.rest();
    if is_whole && rest.len() >= 8 && rest.iter().any(|byte| *byte != 0) {
        return Err(format!("it is {} bytes longer than its definition", rest.len()));
    }
    Ok(value)
}

impl<'a> Decoder<'a> {
    fn numbers(&mut self, number: Number, count: usize) -> Result<&'a [u8]> {
        if count > 0 {
            self.cursor.at = self.cursor.at.next_multiple_of(number.width().min(self.alignment));
        }
        self.cursor.take(count.saturating_mul(number.width()))
    }

    fn number(&mut self, number: Number) -> Result<f64> {
        Ok(number.read(self.numbers(number, 1)?, self.is_big_endian))
    }

    fn count(&mut self) -> Result<usize> {
        Ok(self.number(Number::U32)? as usize)
    }

    fn one(&mut self, kind: Type, depth: usize) -> Result<Value<'a>> {
        self.allowance.spend(1, depth)?;
        Ok(match kind {
            Type::Number(number) => Value::Number(self.number(number)?),
            Type::Text => {
                let length = self.count()?;
                let bytes = self.cursor.take(length)?;
                Value::Text(String::from_utf8_lossy(bytes.strip_suffix(&[0]).unwrap_or(bytes)))
            }
            Type::WideText => {
                let length = self.count()?;
                let units = self.many(Type::Number(Number::U32), length, depth)?;
                Value::Text(
                    String::from_utf16_lossy(&units.numbers().map(|unit| unit as u16).collect::<Vec<_>>()).into(),
                )
            }
            Type::Record(index) => self.record(index, depth)?,
        })
    }

    fn record(&mut self, index: usize, depth: usize) -> Result<Value<'a>> {
        let record = &self.types[index];
        // ROS 2 gives an empty message one unused byte.
        if record.fields.is_empty() && self.alignment > 1 && depth > 0 {
            self.cursor.take(1)?;
        }

        let mut values = Vec::with_capacity(record.fields.len().min(64));
        for &(kind, count) in &record.fields {
            match self.field(kind, count, depth + 1) {
                Ok(value) => values.push(value),
                Err(_) if !self.is_whole && depth == 0 => break,
                Err(cause) => return Err(cause),
            }
        }
        Ok(Value::Record(record.names.as_slice().into(), values))
    }

    fn field(&mut self, kind: Type, count: Count, depth: usize) -> Result<Value<'a>> {
        // The second version puts the size in bytes before a list of anything but numbers.
        if self.alignment == 4 && count != Count::One && !matches!(kind, Type::Number(_)) {
            self.count()?;
        }
        match count {
            Count::One => self.one(kind, depth),
            Count::Fixed(count) => self.many(kind, count, depth),
            Count::Any => self.count().and_then(|count| self.many(kind, count, depth)),
        }
    }

    fn many(&mut self, kind: Type, count: usize, depth: usize) -> Result<Value<'a>> {
        self.allowance.spend(1, depth)?;
        let Type::Number(number) = kind else {
            return (0..count).map(|_| self.one(kind, depth + 1)).collect::<Result<_>>().map(Value::List);
        };
        let bytes = match self.numbers(number, count) {
            // The first bytes of an image tell its format.
            Err(_) if !self.is_whole => self.cursor.take(self.cursor.rest().len())?,
            bytes => bytes?,
        };
        Ok(Value::Packed { number, is_big_endian: self.is_big_endian, bytes })
    }
}
