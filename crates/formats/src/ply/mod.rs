//! PLY clouds and meshes. Our own reader, so that records stream into rows and every fault has a line or a byte.

mod body;
mod header;
pub(crate) mod polygon;
mod surface;

use canvas_model::UpAxis;

use self::{
    body::read_element,
    header::{Element, Encoding, Header},
    surface::Surface,
};
pub(crate) use self::{polygon::triangulate, surface::up_axis};
use crate::{
    Contents,
    cloud::{Cloud, Layout},
    error::{Result, ensure, fault},
    input::{Input, text},
    vertex::{Attributes, Reading, Vertex},
};

pub(crate) fn recognises(head: &[u8]) -> bool {
    text(head).split_ascii_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("ply"))
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let mut header = Header::read(input)?;
    let encoding = header.encoding.ok_or_else(|| fault!("the PLY header has no format line"))?;
    let elements = &mut header.elements;
    let mut vertex_elements = (0..elements.len()).filter(|index| elements[*index].name == "vertex");
    let vertices = vertex_elements.next().ok_or_else(|| fault!("the PLY header has no vertex element"))?;
    ensure!(vertex_elements.next().is_none(), "the PLY header has two vertex elements");
    ensure!(
        elements.iter().all(|element| element.name != "face" || element.count == 0 || element.holds_polygons()),
        "the PLY header declares faces, but no list named vertex_indices"
    );

    let is_mesh = elements.iter().any(Element::holds_polygons);
    ensure!(!(input.is_sketch() && is_mesh), "a mesh has no sketch");
    let mut contents = (if is_mesh { read_mesh } else { read_cloud })(input, encoding, elements, vertices)?;
    contents.info.up = header.up.unwrap_or(contents.info.up);
    contents.warnings.extend(match encoding {
        Encoding::Ascii => input.line()?.map(|_| "lines after those that the header declares are not shown".into()),
        Encoding::Binary(_) => input.surplus()?,
    });
    if header.names_a_texture {
        contents.warnings.push("a PLY file's texture is not shown; export the mesh as GLB to keep it".into());
    }
    Ok(contents)
}

/// `vertices` is the index of their element.
fn read_cloud(input: &mut Input, encoding: Encoding, elements: &mut [Element], vertices: usize) -> Result<Contents> {
    let Element { column_names, columns, .. } = &mut elements[vertices];
    let mut cloud = Cloud::for_columns(column_names, columns)?.bounded_as(input);
    // Splats are trained in the frame of COLMAP's cameras.
    let up =
        if columns.iter().any(|column| column.reading == Reading::Harmonic) { UpAxis::NegativeY } else { UpAxis::Z };
    let wanted = if input.is_sketch() { vertices + 1 } else { elements.len() };
    for (index, element) in elements.iter_mut().enumerate().take(wanted) {
        if index == vertices && matches!(encoding, Encoding::Ascii) {
            element.count = input.sketch_lines(element.count)?;
        }
        let (element, columns) = (&*element, &element.columns);
        match encoding {
            _ if index != vertices => read_element(input, encoding, element, 0, |_| {})?,
            Encoding::Binary(order) if columns.len() == element.properties.len() => {
                let (layout, record_bytes) = Layout::packed(columns, order);
                cloud.read_records(input, &layout, record_bytes, element.count)?;
            }
            Encoding::Binary(_) if input.is_sketch() => return Err(fault!("points that hold lists have no sketch")),
            _ => read_element(input, encoding, element, 0, |record| cloud.push_values(columns, &record.values))?,
        }
    }
    cloud.into_contents(up)
}

fn read_mesh(input: &mut Input, encoding: Encoding, elements: &mut [Element], vertices: usize) -> Result<Contents> {
    let mut surface = Surface::new(Attributes::settle(&mut elements[vertices].columns)?);
    for (index, element) in elements.iter().enumerate() {
        let (holds_polygons, is_strips) = (element.holds_polygons(), element.is_strips());
        read_element(input, encoding, element, elements[vertices].count, |record| match holds_polygons {
            _ if index == vertices => surface.push_vertex(&Vertex::of(&element.columns, &record.values)),
            true if is_strips => surface.push_strips(&record.corners),
            true => surface.push_face(&record.corners),
            false => {}
        })?;
    }
    surface.into_contents()
}
