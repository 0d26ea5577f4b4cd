//! The text that heads a PLY file.

use canvas_model::UpAxis;

use crate::{
    error::{Result, ensure, fault, quote},
    input::Input,
    number::{ByteOrder, Number, parse_count},
    vertex::Column,
};

#[derive(Clone, Copy)]
pub enum Encoding {
    Ascii,
    Binary(ByteOrder),
}

#[derive(Clone, Copy)]
pub enum Property {
    /// An index into the element's columns.
    Scalar(usize),
    List {
        length: Number,
        item: Number,
        holds_corners: bool,
    },
}

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
    pub columns: Vec<Column>,
    pub column_names: Vec<String>,
}

#[derive(Default)]
pub struct Header {
    pub encoding: Option<Encoding>,
    pub elements: Vec<Element>,
    pub names_a_texture: bool,
    pub up: Option<UpAxis>,
}

impl Header {
    pub fn read(input: &mut Input) -> Result<Self> {
        let starts_well = input.line()?.is_some_and(|line| line.text.trim().eq_ignore_ascii_case("ply"));
        ensure!(starts_well, "line {}: a PLY file starts with \"ply\", in ASCII", input.lines_read());
        let mut header = Self::default();
        while let Some(line) = input.line()? {
            if line.text.eq_ignore_ascii_case("end_header") {
                return Ok(header);
            }
            line.parse(|text| header.add(text))?;
        }
        Err(fault!("line {}: the PLY header ends without \"end_header\"", input.lines_read()))
    }

    fn add(&mut self, line: &str) -> Result<()> {
        let lowercase = line.to_ascii_lowercase();
        let words: Vec<_> = lowercase.split_ascii_whitespace().take(6).collect();
        match words[..] {
            ["format", "ascii", ..] => self.encoding = Some(Encoding::Ascii),
            ["format", "binary_little_endian", ..] => self.encoding = Some(Encoding::Binary(ByteOrder::Little)),
            ["format", "binary_big_endian", ..] => self.encoding = Some(Encoding::Binary(ByteOrder::Big)),
            ["comment", "texturefile", ..] => self.names_a_texture = true,
            // Nerfstudio's splats say so.
            ["comment", "vertical", "axis:", "y"] => self.up = Some(UpAxis::Y),
            ["comment", "vertical", "axis:", "z"] => self.up = Some(UpAxis::Z),
            ["comment" | "obj_info", ..] => {}
            ["element", name, count] => {
                self.elements.push(Element { name: name.into(), count: parse_count(count)?, ..Default::default() });
            }
            ["property", "list", length, item, name] => {
                let element = self.last_element()?;
                let holds_corners = ["face", "tristrips"].contains(&element.name.as_str())
                    && ["vertex_indices", "vertex_index"].contains(&name);
                element.properties.push(Property::List { length: number(length)?, item: number(item)?, holds_corners });
            }
            ["property", kind, name, ..] if kind != "list" => {
                let (element, number) = (self.last_element()?, number(kind)?);
                let column =
                    if element.name == "vertex" { Column::named(name, number) } else { Column::unused(number) };
                element.properties.push(Property::Scalar(element.columns.len()));
                element.columns.push(column);
                element.column_names.push(line.split_ascii_whitespace().skip(2).collect::<Vec<_>>().join(" "));
            }
            _ => return Err(fault!("{} does not belong in a PLY header", quote(line))),
        }
        Ok(())
    }

    fn last_element(&mut self) -> Result<&mut Element> {
        self.elements.last_mut().ok_or_else(|| fault!("a property comes before any element"))
    }
}

impl Element {
    /// Triangle strips are parted by the index −1.
    pub fn is_strips(&self) -> bool {
        self.name == "tristrips"
    }

    pub fn holds_polygons(&self) -> bool {
        self.count > 0 && self.properties.iter().any(|one| matches!(one, Property::List { holds_corners: true, .. }))
    }
}

fn number(name: &str) -> Result<Number> {
    Ok(match name {
        "char" | "int8" => Number::I8,
        "uchar" | "uint8" => Number::U8,
        "short" | "int16" => Number::I16,
        "ushort" | "uint16" => Number::U16,
        "int" | "int32" => Number::I32,
        "uint" | "uint32" => Number::U32,
        "int64" => Number::I64,
        "uint64" => Number::U64,
        "half" | "float16" => Number::F16,
        "float" | "float32" => Number::F32,
        "double" | "float64" => Number::F64,
        _ => return Err(fault!("{} is not a PLY type", quote(name))),
    })
}
