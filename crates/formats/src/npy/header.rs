//! The dictionary that heads a NumPy file: the array's shape, order and type.

use super::literal::Literal;
use crate::{
    error::{Result, ensure, fault, quote},
    input::{Input, text},
    number::{ByteOrder, Number},
};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const MOST_HEADER_BYTES: usize = 1 << 20;

/// One number of each item.
pub struct Field {
    /// Empty, unless the items are structured.
    pub name: String,
    pub number: Number,
    pub order: ByteOrder,
    pub start: usize,
}

#[derive(Default)]
pub struct Header {
    pub shape: Vec<usize>,
    pub is_fortran: bool,
    pub is_structured: bool,
    pub fields: Vec<Field>,
    pub item_bytes: usize,
}

impl Header {
    pub fn read(input: &mut Input) -> Result<Self> {
        ensure!(input.head().starts_with(MAGIC), "byte 0: a NumPy file starts with \"\\x93NUMPY\"");
        let length = match input.bytes(MAGIC.len() + 2)?[MAGIC.len()] {
            1 => Number::U16,
            2 | 3 => Number::U32,
            version => return Err(fault!("byte 6: version {version} of NumPy's format is not known")),
        };
        let length = length.little_endian(input.bytes(length.bytes())?) as usize;
        ensure!(length <= MOST_HEADER_BYTES, "byte 8: a header of {length} bytes is over {MOST_HEADER_BYTES}");
        let start = input.position();
        Self::parse(&text(input.bytes(length)?)).map_err(|fault| fault.at(format_args!("byte {start}: the header")))
    }

    fn parse(text: &str) -> Result<Self> {
        let dictionary = Literal::parse(text)?;
        let kind = dictionary.get("descr")?;
        let mut header = Self {
            shape: dictionary.get("shape")?.shape()?,
            is_fortran: matches!(dictionary.get("fortran_order")?, Literal::Word("True")),
            is_structured: matches!(kind, Literal::Items(_)),
            ..Default::default()
        };
        header.add("", kind, 1)?;
        ensure!(!header.fields.is_empty(), "the array does not hold real numbers");
        Ok(header)
    }

    /// Adds `count` values of a type, which may be a list of named ones.
    fn add(&mut self, name: &str, kind: &Literal, count: usize) -> Result<()> {
        let start = self.item_bytes;
        let size = if let Literal::Text(code) = kind {
            let (number, order, size) = scalar(code)?;
            let field = |(index, name)| Some(Field { name, number: number?, order, start: start + index * size });
            self.fields.extend(value_names(name, count).into_iter().enumerate().filter_map(field));
            size
        } else {
            for member in kind.items() {
                let [name, kind, shape @ ..] = member.items() else { return Err(fault!("a field has no type")) };
                // A name may come with a title before it.
                let Literal::Text(name) = name.items().last().unwrap_or(name) else {
                    return Err(fault!("a field has no name"));
                };
                let repeats =
                    shape.first().map_or(Ok(Vec::new()), Literal::shape)?.into_iter().fold(1, usize::saturating_mul);
                if count > 0 {
                    self.add(name, kind, repeats)?;
                }
            }
            self.item_bytes - start
        };
        self.item_bytes = start.saturating_add(size.saturating_mul(count));
        ensure!(self.item_bytes <= u32::MAX as usize, "an item is over 4 GiB");
        Ok(())
    }
}

/// A name for each value of a field that is kept. Longer fields are descriptors, which mean nothing to the eye.
fn value_names(name: &str, count: usize) -> Vec<String> {
    let known = match (name.to_ascii_lowercase().as_str(), count) {
        (_, 1) => &[name][..],
        ("xyz" | "point" | "points" | "pos" | "position" | "positions", 3) => &["x", "y", "z"],
        ("rgb" | "rgba" | "color" | "colors" | "colour", 3 | 4) => &["red", "green", "blue"],
        (_, 2..=4) => return (0..count).map(|index| format!("{name}_{index}")).collect(),
        _ => &[],
    };
    known.iter().map(ToString::to_string).collect()
}

/// From a code such as `<f4`: its number, unless it is text or the like, its byte order and its size.
fn scalar(code: &str) -> Result<(Option<Number>, ByteOrder, usize)> {
    let order = if code.starts_with('>') { ByteOrder::Big } else { ByteOrder::Little };
    let mut rest = code.trim_start_matches(['<', '>', '|', '=']).chars();
    let kind = rest.next();
    ensure!(kind != Some('O'), "the array holds pickled Python objects, which are never loaded; save the points alone");
    let size = rest.as_str().split('[').next().and_then(|size| size.parse::<u32>().ok());
    let (kind, size) = kind.zip(size).ok_or_else(|| fault!("{} is not a NumPy type", quote(code)))?;
    let number = match (kind, size) {
        ('b', 1) => Some(Number::U8),
        ('M' | 'm', 8) => Some(Number::I64),
        ('i' | 'u' | 'f', size) => Number::coded(kind, size.into()),
        _ => None,
    };
    Ok((number, order, size as usize * if kind == 'U' { 4 } else { 1 }))
}
