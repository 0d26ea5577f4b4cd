//! Which column of a text cloud is which: by the header's names, or else by the values.

use std::path::Path;

use glam::DVec3;

use super::EXTENSIONS;
use crate::{
    error::{Result, ensure},
    input::has_extension,
    table::{Role, Shape, Table},
};

/// A first column that counts up for this many rows is not a coordinate by chance.
const FEWEST_NUMBERED: usize = 8;
const NORMAL_TOLERANCE: f64 = 0.02;
/// Colours and normals are looked for among this many columns.
const MOST_GUESSED: usize = 32;

pub struct Columns {
    pub level: [usize; 2],
    pub height: Option<usize>,
    pub color: Option<[usize; 3]>,
    pub packed_color: Option<usize>,
    pub intensity: Option<usize>,
    pub others: Vec<usize>,
    pub shape: Shape,
}

impl Columns {
    pub fn of(table: &Table, path: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let Some(level) = table.columns(Role::Position) else { return Self::guess(table, path, warnings) };
        let numeric = |role| table.column(role).filter(|column| table.values(*column).next().is_some());
        let (height, color) = (table.column(Role::Position(2)), table.columns(Role::Color));
        let (packed_color, intensity) = (numeric(Role::PackedColor), numeric(Role::Intensity));
        if height.is_none() {
            warnings.push(format!("no column of {} is z, so the points are shown level", table.quoted_names()));
        }
        let singles = [height, packed_color, intensity].into_iter().flatten();
        let mut taken: Vec<usize> = level.into_iter().chain(color.into_iter().flatten()).chain(singles).collect();
        let shape = Shape::named(table, &taken);
        taken.extend(table.columns::<3>(Role::Normal).into_iter().flatten());
        Ok(Self { level, height, color, packed_color, intensity, others: table.other_columns(&taken), shape })
    }

    fn guess(table: &Table, path: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let names = table.quoted_names();
        ensure!(
            table.headings.iter().all(|heading| heading.role != Some(Role::Latitude)),
            "the columns {names} are latitudes and longitudes, which are not read; project them to metres, as x and y"
        );
        // Any table of numbers can be drawn, but one whose header names other things is not a cloud.
        ensure!(
            !table.names_other_things() || has_extension(path, EXTENSIONS),
            "no columns are named x and y, only {names}; name them, or remove the header if they come first"
        );
        let counts_up = table.steps(0).count() + 1 >= FEWEST_NUMBERED && table.steps(0).all(|step| step > 0.0);
        // A grid's x counts up too, but its y stands still meanwhile.
        let is_suspect = table.width > 3 && counts_up && table.steps(1).any(|step| step != 0.0);
        let is_numbered = is_suspect && table.steps(0).all(|step| step == 1.0);
        if is_suspect {
            let reading = if is_numbered { "the points' numbers" } else { "x" };
            warnings
                .push(format!("the first column only rises, and was read as {reading}; a header can say otherwise"));
        }
        let x = usize::from(is_numbered);
        let mut free = table.other_columns(&Vec::from_iter(0..x + 3));
        if !has_extension(path, &["xyzrgb"]) {
            let is_declared = has_extension(path, &["xyzn"]);
            let normal = triples(&free).rfind(|start| is_declared || are_normals(table, *start));
            take_triple(&mut free, normal);
        }
        let color = likeliest_color(table, &free, has_extension(path, &["pts"]));
        let color = take_triple(&mut free, color);
        let intensity = (!free.is_empty()).then(|| free.remove(0));
        let shape = Shape::exactly(table.width.max(3), "x y z, and what the other rows have");
        Ok(Self { level: [x, x + 1], height: Some(x + 2), color, packed_color: None, intensity, others: free, shape })
    }
}

/// The first of each three neighbours.
fn triples(columns: &[usize]) -> impl DoubleEndedIterator<Item = usize> {
    columns.windows(3).take(MOST_GUESSED).filter(|run| run[2] == run[0] + 2).map(|run| run[0])
}

fn take_triple(free: &mut Vec<usize>, start: Option<usize>) -> Option<[usize; 3]> {
    let triple = start.map(|start| [start, start + 1, start + 2])?;
    free.retain(|column| !triple.contains(column));
    Some(triple)
}

/// Pure red, green and blue have unit length too, so those alone count as colours.
fn are_normals(table: &Table, start: usize) -> bool {
    let mut known = table.runs(start).map(DVec3::from).filter(|normal| *normal != DVec3::ZERO);
    let is_primary = |normal: DVec3| normal.max_element() == 1.0 && normal.min_element() == 0.0;
    known.clone().all(|normal| (normal.length() - 1.0).abs() < NORMAL_TOLERANCE) && !known.all(is_primary)
}

/// Intensity comes before colour in PTS and after it elsewhere, so the channels are told by their range and likeness.
fn likeliest_color(table: &Table, free: &[usize], is_pts: bool) -> Option<usize> {
    let misfit = |start: usize| {
        let colors = table.runs(start).map(DVec3::from);
        let peak = colors.clone().fold(DVec3::ZERO, DVec3::max);
        let are_whole = colors.clone().all(|color| color.fract() == DVec3::ZERO);
        let fits = colors.clone().all(|color| color.min_element() >= 0.0)
            && peak.max_element() <= if are_whole { 65_535.0 } else { 255.0 };
        let scale = |peak: f64| [1.0, 255.0].iter().filter(|full| peak > **full).count();
        let lit: Vec<usize> = peak.to_array().into_iter().filter(|peak| *peak > 0.0).map(scale).collect();
        let mixes_scales = lit.iter().any(|scale| *scale != lit[0]);
        let spread: f64 = colors.map(|color| color.max_element() - color.min_element()).sum();
        let is_odd = !are_whole && peak.max_element() > 1.0;
        (fits && !(is_odd && mixes_scales)).then_some((
            start,
            (is_odd, mixes_scales),
            spread / peak.max_element().max(1.0),
        ))
    };
    let better = |first: (usize, (bool, bool), f64), later: (usize, (bool, bool), f64)| {
        let is_clearly_first = first.1 < later.1 || (first.1 == later.1 && first.2 < 0.7 * later.2);
        // With more columns than intensity and colour, the colour mostly leads.
        let leads = free.len() > 4 && first.1 <= later.1;
        if (is_clearly_first || leads) && !(is_pts && first.0 == free[0]) { first } else { later }
    };
    triples(free).filter_map(misfit).reduce(better).map(|(start, ..)| start)
}
