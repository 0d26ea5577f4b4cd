//! The text that heads a PCD file.

use crate::{
    error::{Result, ensure, fault, quote},
    input::Input,
    number::{Number, parse_count},
    vertex::Column,
};

#[derive(Clone, Copy)]
pub enum Encoding {
    Ascii,
    Binary,
    Compressed,
}

pub struct Field {
    pub name: String,
    pub number: Number,
    pub count: usize,
}

impl Field {
    pub fn bytes(&self) -> usize {
        self.number.bytes() * self.count
    }

    pub fn is_padding(&self) -> bool {
        self.name == "_"
    }

    /// A name for each of its first values that is kept.
    pub fn column_names(&self) -> Vec<String> {
        match self.count {
            _ if self.is_padding() => Vec::new(),
            count if count == 1 || Column::named(&self.name, self.number).role.is_some() => vec![self.name.clone()],
            ..=MOST_KEPT_VALUES => (0..self.count).map(|index| format!("{}_{index}", self.name)).collect(),
            _ => Vec::new(),
        }
    }
}

pub struct Header {
    pub fields: Vec<Field>,
    pub points: u64,
    /// WIDTH × HEIGHT.
    pub grid: Option<u64>,
    pub is_organised: bool,
    pub encoding: Encoding,
}

/// Keeps sums of sizes far from overflow. The longest descriptors in use have a few thousand values.
const MOST_VALUES_PER_FIELD: u64 = 1 << 20;
/// Fields longer than a quaternion are descriptors, which mean nothing to the eye.
const MOST_KEPT_VALUES: usize = 4;

#[derive(Default)]
struct Declarations {
    names: Vec<String>,
    sizes: Vec<u64>,
    types: Vec<String>,
    counts: Vec<u64>,
    width: Option<u64>,
    height: Option<u64>,
    points: Option<u64>,
}

impl Header {
    pub fn read(input: &mut Input) -> Result<Self> {
        let mut declarations = Declarations::default();
        while let Some(line) = input.line()? {
            if let Some(encoding) = line.parse(|text| declarations.add(text))? {
                return line.parse(|_| declarations.into_header(encoding));
            }
        }
        Err(fault!("line {}: the PCD header ends without a DATA line", input.lines_read()))
    }
}

impl Declarations {
    /// Gives the encoding on the header's last line.
    fn add(&mut self, line: &str) -> Result<Option<Encoding>> {
        let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        let Some(keyword) = words.next() else { return Ok(None) };
        match keyword.to_ascii_uppercase().as_str() {
            // Points are shown in the file's own frame, wherever the sensor stood.
            "VERSION" | "VIEWPOINT" => {}
            "FIELDS" | "COLUMNS" => self.names = words.map(Into::into).collect(),
            "SIZE" => self.sizes = words.map(parse_count).collect::<Result<_>>()?,
            "TYPE" => self.types = words.map(str::to_ascii_uppercase).collect(),
            "COUNT" => self.counts = words.map(parse_count).collect::<Result<_>>()?,
            "WIDTH" => self.width = words.next().map(parse_count).transpose()?,
            "HEIGHT" => self.height = words.next().map(parse_count).transpose()?,
            "POINTS" => self.points = words.next().map(parse_count).transpose()?,
            "DATA" => {
                return match words.next().unwrap_or_default().to_ascii_lowercase().as_str() {
                    "ascii" => Ok(Some(Encoding::Ascii)),
                    "binary" => Ok(Some(Encoding::Binary)),
                    "binary_compressed" => Ok(Some(Encoding::Compressed)),
                    other => Err(fault!("DATA {} is not ascii, binary or binary_compressed", quote(other))),
                };
            }
            _ => return Err(fault!("{} does not belong in a PCD header", quote(keyword))),
        }
        Ok(None)
    }

    fn into_header(self, encoding: Encoding) -> Result<Header> {
        let fields = self.names.len();
        ensure!(fields > 0, "the header has no FIELDS line");
        for (keyword, given) in [("SIZE", self.sizes.len()), ("TYPE", self.types.len()), ("COUNT", self.counts.len())] {
            ensure!(given == 0 || given == fields, "the header has {fields} FIELDS, but {given} under {keyword}");
        }
        let height = self.height.unwrap_or(1);
        let grid = self.width.map(|width| width.saturating_mul(height));
        let points = self.points.or(grid).ok_or_else(|| fault!("the header has neither POINTS nor WIDTH"))?;
        let fields = (0..fields).map(|index| self.field(index)).collect::<Result<_>>()?;
        Ok(Header { fields, points, grid, is_organised: height > 1, encoding })
    }

    /// The oldest files leave out SIZE, TYPE and COUNT, and hold single floats.
    fn field(&self, index: usize) -> Result<Field> {
        let name = &self.names[index];
        let (kind, size) = (self.types.get(index).map_or("F", String::as_str), self.sizes.get(index).unwrap_or(&4));
        let number = (kind.parse().ok().and_then(|letter| Number::coded(letter, *size)))
            .ok_or_else(|| fault!("field {}: no TYPE {} has SIZE {size}", quote(name), quote(kind)))?;
        let count = self.counts.get(index).copied().unwrap_or(1);
        ensure!(count <= MOST_VALUES_PER_FIELD, "field {}: COUNT {count} is over {MOST_VALUES_PER_FIELD}", quote(name));
        Ok(Field { name: name.clone(), number, count: count as usize })
    }
}
