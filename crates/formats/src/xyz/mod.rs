//! Clouds as text, with a line for each point: XYZ, PTS, ASC and CSV.

mod columns;

use canvas_model::UpAxis;
use glam::DVec3;

use self::columns::Columns;
// Either kind of table may come under either kind of name, so one reader tells them apart.
pub(crate) use crate::trajectory::read;
use crate::{
    Contents,
    cloud::Cloud,
    error::Result,
    input::Input,
    number::Number,
    table::Table,
    vertex::{Attributes, Column, Vertex, unpack_color},
};

pub(crate) const EXTENSIONS: &[&str] = &["xyz", "xyzrgb", "xyzn", "pts", "asc"];

pub(crate) fn recognises(head: &[u8]) -> bool {
    let is_even = |table: &Table| table.sample.iter().rev().skip(1).all(|row| row.len() >= table.width);
    Table::survey(head).is_some_and(|table| table.is_plain && (table.is_named || is_even(&table)))
}

pub(crate) fn read_table(input: &mut Input, table: &Table) -> Result<Contents> {
    let mut warnings = Vec::new();
    let columns = Columns::of(table, input.path, &mut warnings)?;
    let (dialect, metres) = (table.dialect, table.metres(&mut warnings));
    let color = columns.color.map(|_| Number::F32).or(columns.packed_color.map(|_| Number::U8));
    let mut cloud =
        Cloud::new(Attributes { color, intensity: columns.intensity.is_some(), normal: false }).bounded_as(input);
    let is_kept = |column: &usize| cloud.add_extra(&table.name(*column), Number::F64).is_some();
    let others: Vec<usize> = columns.others.iter().copied().filter(is_kept).collect();
    let packed = Column::named("rgb", Number::F32);

    let mut extras = vec![0.0; others.len()];
    input.sketch_lines(0)?;
    let remarks = table.read_rows(input, &columns.shape, |cells| {
        let number = |column: usize| dialect.number(cells[column]);
        let [x, y] = columns.level.map(number);
        let position = DVec3::new(x?, y?, columns.height.map_or(Ok(0.0), number)?) * metres;
        let mut vertex = Vertex { position, ..Default::default() };
        if let Some([red, green, blue]) = columns.color {
            vertex.color = [number(red)? as f32, number(green)? as f32, number(blue)? as f32];
        } else if let Some(column) = columns.packed_color {
            vertex.color = unpack_color(packed.parse(&dialect.plain(cells[column]))?);
        }
        vertex.intensity = columns.intensity.map_or(Ok(0.0), number)? as f32;
        extras.iter_mut().zip(&others).for_each(|(extra, column)| *extra = dialect.value(cells.get(*column)));
        cloud.push_with(&vertex, &extras);
        Ok(())
    })?;
    let mut contents = cloud.into_contents(UpAxis::Z)?;
    contents.warnings.extend(warnings.into_iter().chain(remarks));
    Ok(contents)
}
