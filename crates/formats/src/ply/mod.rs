//! PLY clouds and meshes. Our own reader, so that records stream into rows and every fault has a line or a byte.

mod body;
mod header;
mod polygon;
mod surface;

use canvas_model::UpAxis;

use self::{
    body::read_element,
    header::{Element, Encoding, Header},
    surface::Surface,
};
use crate::{
    Contents,
    cloud::Cloud,
    error::{Result, ensure, fault},
    input::{Input, text},
    vertex::Attributes,
};

pub(crate) fn recognises(head: &[u8]) -> bool {
    text(head).split_ascii_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("ply"))
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let header = Header::read(input)?;
    let encoding = header.encoding.ok_or_else(|| fault!("the PLY header has no format line"))?;
    let mut vertex_elements = header.elements.iter().filter(|element| element.name == "vertex");
    let vertices = vertex_elements.next().ok_or_else(|| fault!("the PLY header has no vertex element"))?;
    ensure!(vertex_elements.next().is_none(), "the PLY header has two vertex elements");
    let attributes = Attributes::of(&vertices.columns())?;

    let has_faces = header.elements.iter().any(|element| element.name == "face" && element.count > 0);
    let has_corners = header.elements.iter().any(Element::holds_polygons);
    ensure!(has_faces == has_corners, "the PLY header declares faces, but no list named vertex_indices");
    let (mut cloud, mut surface) = (Cloud::new(attributes), Surface::new(attributes));
    for element in &header.elements {
        let (is_vertex, is_face) = (element.name == "vertex", element.holds_polygons());
        read_element(input, encoding, element, vertices.count, |record| match (is_vertex, has_faces) {
            (true, true) => surface.push_vertex(&record.vertex),
            (true, false) => cloud.push(&record.vertex),
            _ if is_face => surface.push_face(&record.corners),
            _ => {}
        })?;
    }

    let mut contents = if has_faces { surface.into_contents()? } else { cloud.into_contents(UpAxis::Z)? };
    if matches!(encoding, Encoding::Ascii) && input.line()?.is_some() {
        contents.warnings.push("lines after those that the header declares are not shown".into());
    }
    if header.names_a_texture {
        contents.warnings.push("a PLY file's texture is not shown; export the mesh as GLB to keep it".into());
    }
    if header.elements.iter().any(|element| element.name == "tristrips" && element.count > 0) {
        contents.warnings.push("a PLY file's triangle strips are not shown".into());
    }
    Ok(contents)
}
