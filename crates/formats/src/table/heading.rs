//! What the names in a header line mean.

use std::{collections::HashMap, iter::repeat, sync::LazyLock};

use super::dialect::{Dialect, filled, without_comment};
use crate::trajectory::stamp::Unit;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Time,
    Date,
    Frame,
    Position(usize),
    /// X, Y, Z, W.
    Quaternion(usize),
    Roll,
    Pitch,
    Yaw,
    Color(usize),
    PackedColor,
    Normal(usize),
    Intensity,
    /// Something else that only a scan's points have.
    OfScan,
    Latitude,
}

/// In lower case, without punctuation. Those after a bar count only if no column has one of those before it.
const NAMES: &[(Role, &str)] = &[
    (
        Role::Time,
        "timestamp time stamp t ts timestamps | gpstime simtime rostime unixtime epoch elapsed elapsedtime utc",
    ),
    (Role::Date, "date datetime"),
    (Role::Frame, "frame step timestep frameindex frameidx framenumber frameid"),
    (Role::Quaternion(0), "q1"),
    (Role::Quaternion(1), "q2"),
    (Role::Quaternion(2), "q3"),
    (Role::Quaternion(3), "q0 | w"),
    (Role::Position(0), "points0 | easting east"),
    (Role::Position(1), "points1 | northing north"),
    (Role::Position(2), "points2 | elevation elev height altitude alt up"),
    (Role::Roll, "roll"),
    (Role::Pitch, "pitch"),
    (Role::Yaw, "yaw psi | theta heading th"),
    (Role::Color(0), "r red rf colorr colourr"),
    (Role::Color(1), "g green gf colorg colourg"),
    (Role::Color(2), "b blue bf colorb colourb"),
    (Role::PackedColor, "rgb rgba"),
    (Role::Intensity, "intensity | i reflectance reflectivity remission"),
    (Role::OfScan, "classification ring laserid returnnumber scanangle"),
    (Role::Latitude, "lat latitude"),
];
/// The same for what may stand before or after an axis, as in `pos_x` and `x_pos`.
const STEMS: &[(fn(usize) -> Role, &str)] = &[
    (Role::Position, "t p pos position translation trans | loc location"),
    (Role::Quaternion, "q quat quaternion orientation | rotation rot ori o r"),
    (Role::Normal, "n normal"),
];
/// Words that say whose value it is, not what it is.
const OWNERS: &str = "field header pose transform rs gt est estimate estimated true truth ground ref robot base body \
    cam camera world map odom local global agent ego vehicle drone coord coordinate utm point scalar current actual";
const METRES: &[(&str, f64)] = &[
    ("m meter meters metre metres", 1.0),
    ("mm millimeters millimetres", 0.001),
    ("cm centimeters centimetres", 0.01),
    ("km", 1000.0),
    ("ft feet", 0.3048),
    ("in inch inches", 0.0254),
];
const RADIANS: &[(&str, f64)] = &[("rad radian radians", 1.0), ("deg degree degrees °", std::f64::consts::PI / 180.0)];

#[derive(Clone, Default)]
pub struct Heading {
    /// As written, less a unit in brackets.
    pub name: String,
    pub unit: Option<String>,
    pub role: Option<Role>,
    /// The name could mean something else, so another column with the same role comes first.
    pub is_doubtful: bool,
}

pub fn lists(words: &str, word: &str) -> bool {
    words.contains(word) && words.split(' ').any(|listed| listed == word)
}

/// Each word, and whether it is one of the doubtful ones.
fn with_doubt(names: &str) -> impl Iterator<Item = (&str, bool)> {
    names.split(" | ").zip([false, true]).flat_map(|(words, doubt)| words.split(' ').map(move |word| (word, doubt)))
}

fn factor(units: &[(&str, f64)], unit: &str) -> Option<f64> {
    let unit = unit.to_lowercase();
    units.iter().find(|(names, _)| lists(names, &unit)).map(|(_, factor)| *factor)
}

pub fn is_unit(word: &str) -> bool {
    factor(METRES, word).or(factor(RADIANS, word)).is_some() || Unit::from_symbol(word).is_some()
}

/// Also whether it is doubtful.
fn role_of(name: &str) -> Option<(Role, bool)> {
    static ROLES: LazyLock<HashMap<String, (Role, bool)>> = LazyLock::new(|| {
        let mut roles = HashMap::new();
        for (axis, letter) in ["x", "y", "z", "w"].into_iter().enumerate() {
            roles.insert(letter.into(), (Role::Position(axis), false));
            for (role, (stem, doubt)) in STEMS.iter().flat_map(|(role, stems)| repeat(role).zip(with_doubt(stems))) {
                roles.insert(format!("{stem}{letter}"), (role(axis), doubt));
                roles.extend((stem.len() > 1).then(|| (format!("{letter}{stem}"), (role(axis), doubt))));
            }
        }
        for (role, names) in NAMES {
            roles.extend(with_doubt(names).map(|(name, doubt)| (name.into(), (*role, doubt))));
        }
        roles
    });
    ROLES.get(name).copied()
}

/// Parted at punctuation, and where a capital follows a small letter.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (letter, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

impl Heading {
    pub fn parse(cell: &str) -> Self {
        let bracketed = cell.strip_suffix([']', ')']).and_then(|cell| cell.rsplit_once(['[', '(']));
        let is_index = |inside: &str| inside.parse::<u32>().is_ok();
        let (name, unit) = bracketed.filter(|(_, inside)| !is_index(inside)).unwrap_or((cell, ""));
        let mut unit = Some(unit.trim().to_owned()).filter(|unit| !unit.is_empty());
        let mut words = words(name);
        // EuRoC names two frames between the quantity and its axis, as in p_RS_R_x.
        if words.len() == 4 && words[1].len() == 2 && words[2].len() == 1 {
            words.drain(1..3);
        }
        words.retain(|word| !lists(OWNERS, word));
        let suffix = words.pop_if(|word| is_unit(word));
        let is_clock = words.is_empty() && suffix.as_ref().is_some_and(|unit| unit.contains("sec"));
        let by_ending = |count: usize| role_of(&words.get(words.len().checked_sub(count)?..)?.concat());
        // A topic's path may come first, as in /slam/position/x. A bare axis after a path may be a velocity's.
        let by_path = by_ending(2)
            .or(by_ending(1).filter(|(role, _)| matches!(role, Role::Time | Role::Roll | Role::Pitch | Role::Yaw)));
        let found = if is_clock { Some((Role::Time, false)) } else { by_ending(words.len()) };
        let found = found.or(by_path.map(|(role, _)| (role, true)));
        // The s of speed_m_s is not its unit.
        unit = unit.or(suffix.filter(|_| found.is_some()));
        let is_doubtful = found.is_some_and(|(_, is_doubtful)| is_doubtful);
        Self { name: name.trim().into(), unit, role: found.map(|(role, _)| role), is_doubtful }
    }

    pub fn metres(&self) -> Option<f64> {
        factor(METRES, self.unit.as_ref()?)
    }

    pub fn radians(&self) -> Option<f64> {
        factor(RADIANS, self.unit.as_ref()?)
    }
}

pub struct Header {
    pub headings: Vec<Heading>,
    pub mark: Option<u8>,
    pub is_comment: bool,
}

impl Header {
    pub fn parse(line: &str) -> Self {
        let is_comment = without_comment(line).is_empty();
        let names = if is_comment { line.trim_start().trim_start_matches(['#', '%', '/', ' ']) } else { line };
        // As in "# columns: x y z".
        let names = names.split_once(": ").filter(|_| is_comment).map_or(names, |(_, names)| names);
        let parted_by = |mark: Option<u8>| {
            let cells = if mark.is_some() { Dialect::parted_by(mark).cells(names) } else { spaced_names(names) };
            Self {
                headings: cells[..filled(&cells)].iter().map(|cell| Heading::parse(cell)).collect(),
                mark,
                is_comment,
            }
        };
        let marked = parted_by(b";|\t,".iter().copied().find(|mark| names.as_bytes().contains(mark)));
        if marked.names_position() {
            marked
        } else {
            Some(parted_by(None)).filter(Self::names_position).unwrap_or(marked)
        }
    }

    /// Where spaces part the names, x and y must be neighbours, or a sentence about them would pass.
    pub fn names_position(&self) -> bool {
        let [x, y] = [0, 1].map(|axis| column(&self.headings, Role::Position(axis)));
        x.zip(y).is_some_and(|(x, y)| self.mark.is_some() || x.abs_diff(y) == 1)
    }
}

pub fn column(headings: &[Heading], role: Role) -> Option<usize> {
    (0..headings.len()).filter(|at| headings[*at].role == Some(role)).min_by_key(|at| headings[*at].is_doubtful)
}

/// A unit in brackets stays with the name before it, spaces and all.
fn spaced_names(line: &str) -> Vec<&str> {
    let (mut names, mut start, mut is_bracketed) = (Vec::new(), 0, false);
    for ((at, letter), before) in line.char_indices().zip([' '].into_iter().chain(line.chars())) {
        is_bracketed |= matches!(letter, '[' | '(');
        if before.is_whitespace() && !letter.is_whitespace() && !is_bracketed {
            names.push(&line[start..at]);
            start = at;
        }
        is_bracketed &= !matches!(letter, ']' | ')');
    }
    names.push(&line[start..]);
    names.into_iter().map(|name| name.trim().trim_matches('"')).filter(|name| !name.is_empty()).collect()
}
