//! LAS and LAZ surveys.

mod chunks;
mod fields;
mod header;
mod units;

use canvas_model::{Bounds, UpAxis};
use glam::DVec3;

use self::{chunks::Chunks, header::Header};
use crate::{
    Contents,
    cloud::{Cloud, Layout},
    error::{Result, ensure, fault, quote},
    input::Input,
};

pub(crate) fn recognises(head: &[u8]) -> bool {
    head.starts_with(header::MAGIC)
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let mut header = Header::read(input)?;
    let (cloud, layout) = fields::describe(&mut header)?;
    let mut cloud = cloud.bounded_as(input);
    // The specification asks for 16 bits, but many files hold 8.
    cloud.full_color = match input.part {
        None => None,
        Some("8-bit") => Some(255.0),
        Some("16-bit") => Some(65_535.0),
        Some(other) => return Err(fault!("a LAS file's colours are \"8-bit\" or \"16-bit\", not {}", quote(other))),
    };
    ensure!(header.points > 0, "byte 107: the header declares no points");
    (if header.is_compressed { read_compressed } else { read_plain })(input, &mut header, &layout, &mut cloud)?;

    cloud.drop_zero_fields();
    let (peak, bounds) = (cloud.peak_color(), cloud.bounds());
    let mut contents = cloud.into_contents(UpAxis::Z)?;
    contents.state("version", format!("{}.{}", header.version[0], header.version[1]));
    contents.state("point_format", header.format);
    if peak > 0.0 {
        contents.state("raw_rgb_max", peak as u16);
        let depth = input.part.unwrap_or(if peak > 255.0 { "16-bit" } else { "8-bit" });
        contents.offer("Colours", depth, ["8-bit", "16-bit"].map(|name| (name, name)));
    }
    state_units(&mut contents, &header);
    if bounds.is_some_and(|bounds| !lies_within_header(bounds, &header)) {
        header.warnings.push("some points lie far outside the bounds in the header; the file may be damaged".into());
    }
    contents.warnings.append(&mut header.warnings);
    Ok(contents)
}

fn read_plain(input: &mut Input, header: &mut Header, layout: &Layout, cloud: &mut Cloud) -> Result<()> {
    let (first, declared) = (input.position(), header.points);
    let room = header.points_end.map_or(u64::MAX, |end| end - first).min(input.remaining());
    let held = room / header.record_bytes as u64;
    ensure!(declared <= held, "byte {first}: the header declares {declared} points, but the file holds {held}");
    if held > declared {
        header
            .warnings
            .push(format!("the file has room for {held} points, but only the {declared} declared are shown"));
    }
    cloud.read_records(input, layout, header.record_bytes, declared)?;
    let end = input.position();
    header.add_extended_records(&input.slab(input.remaining())?, end)
}

fn read_compressed(input: &mut Input, header: &mut Header, layout: &Layout, cloud: &mut Cloud) -> Result<()> {
    let (start, data) = (input.position(), input.slab(input.remaining())?);
    let mut done = 0;
    let chunks = Chunks::find(header, &data, start)?;
    (if input.is_sketch() { chunks.sketched()? } else { chunks }).unpack(|records| {
        let count = records.len() / header.record_bytes;
        cloud.decode(records, layout, 0..count);
        done += count as u64;
        input.report(done, header.points);
    })?;
    header.add_extended_records(&data, start)
}

/// Headers are often a little out of date, and some writers leave their bounds at zero.
fn lies_within_header(bounds: Bounds, header: &Header) -> bool {
    let slack = (header.max - header.min).max_element();
    let allowed = Bounds { min: header.min - slack, max: header.max + slack };
    slack <= header.scale.abs().max_element() || allowed.contains(bounds.min) && allowed.contains(bounds.max)
}

fn state_units(contents: &mut Contents, header: &Header) {
    let [plan, height] = units::units(header);
    for (key, unit) in [("unit", plan), ("vertical_unit", height)] {
        unit.filter(|unit| *unit != units::METRE).inspect(|unit| contents.state(key, *unit));
    }
    if plan == Some(units::DEGREE) {
        return contents
            .warnings
            .push("x and y are in degrees; project the survey, to UTM say, to see its shape".into());
    }
    // Heights whose unit is not named have that of the plan.
    let [across, up] = [plan, height.or(plan)].map(|unit| unit.map_or(1.0, units::metres));
    contents.info.unit = Some(DVec3::new(across, across, up)).filter(|unit| *unit != DVec3::ONE);
}
