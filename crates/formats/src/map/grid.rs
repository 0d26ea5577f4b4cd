//! From shades to cells, by the rules of ROS's `map_server`.

use std::f64::consts::FRAC_PI_2;

use canvas_model::{Bounds, Entry, LayerData, Occupancy, Pose, Style, UpAxis, ValueMap};
use glam::{DAffine3, DQuat, DVec3};

use super::{
    AS_WRITTEN, CORRECTION,
    description::{Description, Mode, USUAL_FREE_THRESHOLD},
    picture::Picture,
};
use crate::{
    Contents,
    error::{Result, ensure},
    origin::is_placeable,
};

/// What map savers write for an unknown cell.
const UNKNOWN_GREY: f64 = 205.0;

fn is_unknown_grey(brightness: f64) -> bool {
    (brightness * 255.0).round() == UNKNOWN_GREY
}

/// How likely a cell is to be occupied, from 0 to 100, if that is known.
fn percent(description: &Description, brightness: f64, is_opaque: bool) -> Option<u8> {
    let Description { occupied_threshold, free_threshold, mode, negate, .. } = *description;
    let occupancy = if negate { brightness } else { 1.0 - brightness };
    match mode {
        Mode::Raw => Some((brightness * 255.0).round() as u8).filter(|percent| *percent <= 100),
        _ if !is_opaque => None,
        _ if occupancy > occupied_threshold => Some(100),
        _ if occupancy < free_threshold => Some(0),
        Mode::Trinary => None,
        Mode::Scale => {
            Some((100.0 * (occupancy - free_threshold) / (occupied_threshold - free_threshold)).round() as u8)
        }
    }
}

pub fn contents(description: Description, picture: &Picture, grey_is_unknown: bool) -> Result<Contents> {
    let Picture { width: columns, height: rows, ref shades, .. } = *picture;
    let mut pixels_by_shade = vec![0u64; 1 << 16];
    shades.iter().for_each(|shade| pixels_by_shade[usize::from(*shade)] += 1);
    let (mut percents, mut pixels_by_percent, mut free_grey) = (Vec::new(), [0; 101], 0);
    for ((brightness, is_opaque), pixels) in picture.palette().zip(pixels_by_shade) {
        let is_grey = is_unknown_grey(brightness);
        let percent = percent(&description, brightness, is_opaque).filter(|_| !(is_grey && grey_is_unknown));
        percent.inspect(|percent| pixels_by_percent[usize::from(*percent)] += pixels);
        free_grey += if is_grey && percent == Some(0) { pixels } else { 0 };
        percents.push(percent);
    }
    let percents = || shades.iter().map(|shade| percents[usize::from(*shade)]);

    // The grid's Y becomes the world's Z, so its rows run towards −Y from the top left, as the image's do.
    let ([x, y, yaw], resolution) = (description.origin, description.resolution as f32);
    let size = DVec3::new(columns.into(), rows.into(), 0.0) * f64::from(resolution);
    let origin = Pose { position: DVec3::new(x, y, 0.0), rotation: DQuat::from_rotation_z(yaw) };
    let position = origin.affine().transform_point3(size.with_x(0.0));
    let corner = Pose { position, rotation: origin.rotation * DQuat::from_rotation_x(FRAC_PI_2) };
    let bounds = Bounds { min: DVec3::ZERO, max: size }.transformed(&origin.affine());
    ensure!(is_placeable(bounds.min) && is_placeable(bounds.max), "the origin and resolution put the map too far away");

    // A map is often a small island in a sea of unknown cells, and it is the island that frames it.
    let known = percents().zip(0..).filter(|(percent, _)| percent.is_some());
    let known = Bounds::around(
        known.map(|(_, cell)| DVec3::new((cell % columns).into(), (rows - 1 - cell / columns).into(), 0.0)),
    );
    let scaled = origin.affine() * DAffine3::from_scale(DVec3::splat(resolution.into()));
    let known = known.map(|cells| Bounds { max: cells.max + DVec3::new(1.0, 1.0, 0.0), ..cells }.transformed(&scaled));
    let mut contents = Contents::new("map", UpAxis::Z, known.unwrap_or(bounds));
    let [free, between @ .., occupied] = pixels_by_percent;
    let partial: u64 = between.iter().sum();
    contents.state("width", columns);
    contents.state("height", rows);
    contents.state("resolution", description.resolution);
    contents.state("origin", description.origin);
    contents.state("occupied", occupied);
    contents.state("free", free);
    contents.state("unknown", shades.len() as u64 - occupied - free - partial);

    let cell = |percent| match percent {
        Some(100) => Occupancy::OCCUPIED,
        Some(0) => Occupancy::FREE,
        // The value map shows those in between.
        _ => Occupancy::UNKNOWN,
    };
    let map = Occupancy { corner, resolution, columns, rows, cells: percents().map(cell).collect() };
    contents.entries.extend(Entry::fixed("map", LayerData::Occupancy(map), Style::default()));
    if partial > 0 {
        contents.state("partly_occupied", partial);
        let value =
            |percent: Option<u8>| percent.filter(|percent| (1..100).contains(percent)).map_or(f32::NAN, f32::from);
        let map = ValueMap {
            corner,
            resolution,
            columns,
            rows,
            values: percents().map(value).collect(),
            range: Some([0.0, 100.0]),
        };
        contents.entries.extend(Entry::fixed("occupancy_percent", LayerData::ValueMap(map), Style::default()));
    }

    contents.warnings = description.warnings;
    if free_grey > 0 && description.mode == Mode::Trinary {
        contents.warnings.push(format!(
            "free_thresh {} makes {free_grey} cells of grey {UNKNOWN_GREY} free, though map savers mean unknown by it; \
             set free_thresh to {USUAL_FREE_THRESHOLD}, choose Unknown in Properties, or pass --as {CORRECTION}",
            description.free_threshold
        ));
    }
    if free_grey > 0 || grey_is_unknown {
        let chosen = if grey_is_unknown { CORRECTION } else { AS_WRITTEN };
        contents.offer("Grey 205", chosen, [(AS_WRITTEN, "As the YAML says"), (CORRECTION, "Unknown")]);
    }
    Ok(contents)
}
