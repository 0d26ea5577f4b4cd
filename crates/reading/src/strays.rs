//! A world's bounds frame and place it, and a few stray points, poses or vertices would make it a speck.

use canvas_formats::Contents;
use canvas_model::{Bounds, Entry, LayerData, Mesh};
use canvas_spatial::cloud::{body, body_of};
use glam::DVec3;

/// Of a mesh's area. More than this, far from the bulk of its vertices, is a plain floor or hall and no stray.
const MOST_STRAY_AREA: f64 = 0.1;

pub(crate) fn bounds_without_strays(contents: &Contents) -> Option<Bounds> {
    let rows =
        contents.entries.iter().filter_map(|entry| if let Entry::Row(row) = entry { Some(&row.data) } else { None });
    match contents.summary["kind"].as_str()? {
        "trajectory" => {
            let paths = rows.filter_map(|data| if let LayerData::Trajectory(path) = data { Some(path) } else { None });
            body_of(&paths.flat_map(|path| path.positions.iter().copied()).collect::<Vec<_>>())
        }
        "mesh" => {
            let meshes = rows.map(|data| if let LayerData::Mesh(mesh) = data { Some(mesh) } else { None });
            of_meshes(&meshes.collect::<Option<Vec<_>>>()?)
        }
        // Its reader has done it, having seen the rows that are not held.
        "points" if contents.frames.is_some() => None,
        _ => {
            let clouds = rows.map(|data| if let LayerData::Points(points) = data { Some(points) } else { None });
            body(&clouds.collect::<Option<Vec<_>>>()?)
        }
    }
}

fn of_meshes(meshes: &[&Mesh]) -> Option<Bounds> {
    let vertices = meshes.iter().flat_map(|mesh| {
        mesh.parts.iter().flat_map(|part| part.positions.iter()).map(|offset| mesh.origin + offset.as_dvec3())
    });
    let bulk = body_of(&vertices.collect::<Vec<_>>())?;
    // By how many of a triangle's corners are outside. One alone makes a spike, whose area means nothing.
    let mut areas = [0.0; 4];
    for mesh in meshes {
        for [a, b, c] in mesh.triangles().map(|corners| corners.map(|corner| mesh.origin + DVec3::from(corner))) {
            areas[[a, b, c].iter().filter(|corner| !bulk.contains(**corner)).count()] += (b - a).cross(c - a).length();
        }
    }
    (areas[2] + areas[3] <= MOST_STRAY_AREA * areas[0]).then_some(bulk)
}
