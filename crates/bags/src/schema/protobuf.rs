//! Protobuf, by a file descriptor set. Writers' sets often lack imports or packages, which a strict pool refuses.

use std::collections::HashMap;

use prost_reflect::{
    prost::Message,
    prost_types::{
        FieldDescriptorProto, FileDescriptorSet,
        field_descriptor_proto::{Label, Type as Declared},
    },
};

use super::{Allowance, LONGEST_NAME, Number, Value};
use crate::{Result, cursor::Cursor};

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Unsigned,
    Signed,
    Zigzag,
    Fixed(Number),
    Text,
    Bytes,
    Record(usize),
    Unknown,
}

struct Field {
    kind: Type,
    is_repeated: bool,
    /// Left out, it is missing rather than zero.
    is_optional: bool,
}

struct Record {
    names: Vec<String>,
    fields: Vec<Field>,
    by_tag: HashMap<u64, usize>,
}

pub(super) struct Types {
    records: Vec<Record>,
    root: usize,
}

/// What lies after a tag.
enum Wire<'a> {
    Varint(u64),
    Fixed(&'a [u8]),
    Sized(&'a [u8]),
}

impl Types {
    pub fn parse(root: &str, definition: &[u8]) -> Result<Self> {
        let set = FileDescriptorSet::decode(definition).map_err(|error| format!("its schema is damaged: {error}"))?;
        let scoped = |scope: &str, name: &str| format!("{scope}.{name}").trim_matches('.').to_owned();
        let mut all = Vec::new();
        let mut pending: Vec<_> = set.file.iter().map(|file| (file.package().to_owned(), &file.message_type)).collect();
        while let Some((scope, messages)) = pending.pop() {
            for message in messages.iter().filter(|message| scope.len() + message.name().len() < LONGEST_NAME) {
                pending.push((scoped(&scope, message.name()), &message.nested_type));
                all.push((scoped(&scope, message.name()), message));
            }
        }
        let indexes: HashMap<_, _> = all.iter().enumerate().map(|(index, (name, _))| (name.as_str(), index)).collect();
        let find = |scope: &str, name: &str| {
            let scopes = std::iter::successors(Some(scope), |scope| scope.rsplit_once('.').map(|(outer, _)| outer));
            let mut scopes = scopes.filter(|_| !name.starts_with('.')).chain([""]);
            scopes.find_map(|scope| indexes.get(scoped(scope, name).as_str()).copied())
        };
        let records = all.iter().map(|(scope, message)| Record {
            names: message.field.iter().map(|field| field.name().into()).collect(),
            fields: message.field.iter().map(|field| Field::new(field, find(scope, field.type_name()))).collect(),
            by_tag: message.field.iter().enumerate().map(|(index, field)| (field.number() as u64, index)).collect(),
        });
        let root = find("", root).ok_or_else(|| format!("its schema does not define {root}"))?;
        Ok(Self { records: records.collect(), root })
    }

    pub fn decode<'a>(&'a self, bytes: &'a [u8], is_whole: bool) -> Result<Value<'a>> {
        self.record(self.root, bytes, is_whole, &mut Allowance::of(bytes), 0)
    }

    fn record<'a>(
        &'a self,
        index: usize,
        bytes: &'a [u8],
        is_whole: bool,
        allowance: &mut Allowance,
        depth: usize,
    ) -> Result<Value<'a>> {
        let (record, mut cursor) = (&self.records[index], Cursor::new(bytes));
        allowance.spend(record.fields.len(), depth)?;
        let mut values: Vec<_> = record.fields.iter().map(Field::default).collect();
        while !cursor.rest().is_empty() {
            let (tag, wire) = match next(&mut cursor) {
                Err(_) if !is_whole => break,
                next => next?,
            };
            let Some(&index) = record.by_tag.get(&tag) else { continue };
            let (Field { kind, is_repeated, .. }, slot) = (&record.fields[index], &mut values[index]);
            let value = match (*kind, wire) {
                (Type::Unknown, _) => continue,
                (Type::Text, Wire::Sized(bytes)) => Value::Text(String::from_utf8_lossy(bytes)),
                (Type::Bytes, Wire::Sized(bytes)) => packed(Number::U8, bytes),
                (Type::Record(index), Wire::Sized(bytes)) => self.record(index, bytes, true, allowance, depth + 1)?,
                (Type::Fixed(number), Wire::Fixed(bytes)) => Value::Number(number.read(bytes, false)),
                (Type::Unsigned | Type::Signed | Type::Zigzag, Wire::Varint(bits)) => integer(*kind, bits),
                (Type::Fixed(number), Wire::Sized(bytes)) if *is_repeated && slot.count() == 0 => {
                    *slot = packed(number, bytes);
                    continue;
                }
                (_, Wire::Sized(bytes)) if *is_repeated => {
                    let mut items = Cursor::new(bytes);
                    while !items.rest().is_empty() {
                        let item = match kind {
                            Type::Fixed(number) => Value::Number(number.read(items.take(number.width())?, false)),
                            _ => integer(*kind, varint(&mut items)?),
                        };
                        append(slot, item, allowance)?;
                    }
                    continue;
                }
                _ => {
                    return Err(format!(
                        "its field {:?} is not of the type that its schema gives",
                        record.names[index]
                    ));
                }
            };
            if *is_repeated { append(slot, value, allowance)? } else { *slot = value }
        }
        Ok(Value::Record(record.names.as_slice().into(), values))
    }
}

impl Field {
    fn new(field: &FieldDescriptorProto, record: Option<usize>) -> Self {
        let kind = match field.r#type() {
            _ if field.r#type.is_none() => record.map_or(Type::Signed, Type::Record),
            Declared::Double => Type::Fixed(Number::F64),
            Declared::Float => Type::Fixed(Number::F32),
            Declared::Fixed32 => Type::Fixed(Number::U32),
            Declared::Fixed64 => Type::Fixed(Number::U64),
            Declared::Sfixed32 => Type::Fixed(Number::I32),
            Declared::Sfixed64 => Type::Fixed(Number::I64),
            Declared::Uint32 | Declared::Uint64 | Declared::Bool => Type::Unsigned,
            Declared::Int32 | Declared::Int64 | Declared::Enum => Type::Signed,
            Declared::Sint32 | Declared::Sint64 => Type::Zigzag,
            Declared::String => Type::Text,
            Declared::Bytes => Type::Bytes,
            Declared::Message => record.map_or(Type::Unknown, Type::Record),
            Declared::Group => Type::Unknown,
        };
        Self { kind, is_repeated: field.label() == Label::Repeated, is_optional: field.oneof_index.is_some() }
    }

    fn default<'a>(&self) -> Value<'a> {
        match self.kind {
            _ if self.is_repeated => Value::List(Vec::new()),
            Type::Unsigned | Type::Signed | Type::Zigzag | Type::Fixed(_) if !self.is_optional => Value::Number(0.0),
            _ => Value::Missing,
        }
    }
}

fn packed(number: Number, bytes: &[u8]) -> Value<'_> {
    Value::Packed { number, is_big_endian: false, bytes }
}

fn append<'a>(list: &mut Value<'a>, item: Value<'a>, allowance: &mut Allowance) -> Result<()> {
    if let Value::Packed { .. } = list {
        allowance.spend(list.count(), 0)?;
        *list = Value::List(list.numbers().map(Value::Number).collect());
    }
    if let Value::List(items) = list {
        items.push(item);
    }
    allowance.spend(1, 0)
}

fn integer<'a>(kind: Type, bits: u64) -> Value<'a> {
    Value::Number(match kind {
        Type::Signed => bits as i64 as f64,
        Type::Zigzag => ((bits >> 1) as i64 ^ -((bits & 1) as i64)) as f64,
        _ => bits as f64,
    })
}

fn varint(cursor: &mut Cursor) -> Result<u64> {
    let mut bits = 0;
    for shift in (0..64).step_by(7) {
        let byte = cursor.number(1)?;
        bits |= (byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(bits);
        }
    }
    Err("a number in it is longer than ten bytes".into())
}

fn next<'a>(cursor: &mut Cursor<'a>) -> Result<(u64, Wire<'a>)> {
    let key = varint(cursor)?;
    let wire = match key & 7 {
        0 => Wire::Varint(varint(cursor)?),
        1 => Wire::Fixed(cursor.take(8)?),
        2 => Wire::Sized(varint(cursor).and_then(|length| cursor.take(length as usize))?),
        5 => Wire::Fixed(cursor.take(4)?),
        other => return Err(format!("it has the wire type {other}, which is not read")),
    };
    Ok((key >> 3, wire))
}
