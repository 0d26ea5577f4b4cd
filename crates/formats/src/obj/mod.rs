//! Wavefront OBJ meshes and clouds, with their MTL materials.

mod materials;
mod model;
mod surface;

use canvas_model::UpAxis;

use self::model::Model;
use crate::{
    Contents,
    cloud::Cloud,
    error::Result,
    input::{Input, text},
    mesh_rows::abridged,
    number::{Number, parse_float},
    vertex::{Attributes, Vertex},
};

const SAMPLE_BYTES: usize = 1 << 16;
/// What may stand before the first vertex.
const OPENING_KEYWORDS: [&str; 7] = ["mtllib", "usemtl", "o", "g", "s", "vn", "vt"];

pub(crate) fn recognises(head: &[u8]) -> bool {
    let head = text(&head[..head.len().min(SAMPLE_BYTES)]);
    let mut statements = head.split(['\n', '\r']).map(statement);
    let is_opening =
        |keyword: &str| keyword.is_empty() || keyword.starts_with('#') || OPENING_KEYWORDS.contains(&keyword);
    statements.find(|(keyword, _)| !is_opening(keyword)).is_some_and(|(keyword, rest)| {
        keyword == "v" && rest.split_ascii_whitespace().take(3).filter(|word| number(word).is_ok()).count() == 3
    })
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let mut model = Model::read(input)?;
    let mut warnings = std::mem::take(&mut model.warnings);
    let mut contents = if model.faces.is_empty() {
        if !model.uvs.is_empty() {
            warnings.push("the file may be cut short: it has texture coordinates, but no faces".into());
        }
        cloud(&model)?
    } else {
        let library = materials::Library::read(&model, input.path, &mut warnings);
        surface::contents(&model, library, &mut warnings)?
    };
    contents.warnings = abridged(warnings);
    Ok(contents)
}

/// Spaces separate the numbers, so a comma inside one is the decimal comma of its writer's locale.
pub(crate) fn number(word: &str) -> Result<f64> {
    fast_float2::parse(word).or_else(|_| word.replacen(',', ".", 1).parse()).or_else(|_| parse_float(word))
}

/// A line's keyword, and what follows it.
fn statement(line: &str) -> (&str, &str) {
    let line = line.trim_ascii();
    line.split_once([' ', '\t']).map_or((line, ""), |(keyword, rest)| (keyword, rest.trim_ascii_start()))
}

fn cloud(model: &Model) -> Result<Contents> {
    let colors = model.vertex_colors();
    let mut cloud = Cloud::new(Attributes { color: (!colors.is_empty()).then_some(Number::U8), ..Default::default() });
    for (index, position) in model.positions.iter().enumerate() {
        let color = colors.get(index).copied().unwrap_or_default().map(f32::from);
        cloud.push(&Vertex { position: *position, color, ..Default::default() });
    }
    cloud.into_contents(UpAxis::Z)
}
