//! The units that a LAS file's coordinate system names, as GeoTIFF keys or as well-known text.

use super::header::{Header, label, unsigned};

const USER: &str = "LASF_Projection";
const GEOGRAPHIC_MODEL: u64 = 2;
pub const METRE: &str = "metre";
pub const DEGREE: &str = "degree";
/// Each with its EPSG code, and its size in metres or radians.
const UNITS: [(&str, u64, f64); 4] = [
    (METRE, 9001, 1.0),
    ("foot", 9002, 0.3048),
    ("US survey foot", 9003, 1200.0 / 3937.0),
    (DEGREE, 9102, std::f64::consts::PI / 180.0),
];

pub fn metres(unit: &str) -> f64 {
    UNITS.iter().find(|(name, ..)| *name == unit && unit != DEGREE).map_or(1.0, |(.., size)| *size)
}

/// Of x and y, then of z.
pub fn units(header: &Header) -> [Option<&'static str>; 2] {
    let written = header.record(USER, 2112).map(label).unwrap_or_default().to_ascii_uppercase();
    let vertical = ["VERT_CS[", "VERTCS[", "VERTCRS["].iter().find_map(|keyword| written.find(keyword));
    let (plan, height) = written.split_at(vertical.unwrap_or(written.len()));

    let keys = header.record(USER, 34735).unwrap_or_default();
    let key = |id| keys.chunks_exact(8).skip(1).find(|key| unsigned(&key[..2]) == id).map(|key| unsigned(&key[6..]));
    let coded = |id| UNITS.iter().find(|(_, code, _)| key(id) == Some(*code)).map(|(name, ..)| *name);
    let angular = (key(1024) == Some(GEOGRAPHIC_MODEL)).then_some(DEGREE);
    [last_unit(plan).or(angular).or(coded(3076)), last_unit(height).or(coded(4099))]
}

/// A system's own unit follows those of the systems that it is built on.
fn last_unit(written: &str) -> Option<&'static str> {
    let size: f64 = written.rsplit_once("UNIT[")?.1.split([',', ']']).nth(1)?.trim().parse().ok()?;
    UNITS.iter().find(|(.., known)| (size / known - 1.0).abs() < 5e-7).map(|(name, ..)| *name)
}
