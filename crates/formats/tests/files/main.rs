//! Reads small files, built here, through the public API.

mod any_file;
mod episodes;
mod gltf;
mod images;
mod large;
mod las;
mod lidar_bin;
mod map;
mod mutation;
mod npy;
mod obj;
mod pcd;
mod ply;
mod reference;
mod replay;
mod rgbd;
#[path = "../../../../fuzz/src/seed.rs"]
mod seed;
mod stl;
mod trajectory;
mod xyz;

use canvas_formats::Contents;
use canvas_model::{Entry, LayerData, Mesh, Points};
use glam::DVec3;

fn try_read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Contents, String> {
    try_read_among(&[(name, bytes.as_ref())], None)
}

/// Reads the first of some files in a folder. Also checks what must hold of every outcome.
fn try_read_among(files: &[(&str, &[u8])], part: Option<&str>) -> Result<Contents, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let (name, mut shares) = (files[0].0, Vec::new());
    seed::save_files(&folder.path().join(name));
    let outcome = canvas_formats::read_part(&folder.path().join(name), part, &mut |share| shares.push(share));
    let outcome = outcome.map_err(|error| error.to_string());
    match &outcome {
        Ok(contents) => {
            contents.info.check().unwrap();
            contents.entries.iter().for_each(|entry| entry.check().unwrap());
            assert!(contents.info.bounds.is_some() && contents.info.name == name);
            assert_eq!(contents.summary.keys().next().unwrap(), "kind");
            if contents.summary["kind"] == "points" && !name.ends_with(".obj") {
                large::assert_same_unheld(&folder.path().join(name), part, contents);
            }
            assert!(shares.is_sorted() && shares.len() <= 102 && shares.ends_with(&[1.0]), "{shares:?}");
        }
        Err(message) => assert!(message.contains(name) && !message.contains(['\n', '\r']), "{message}"),
    }
    outcome
}

#[track_caller]
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Contents {
    try_read(name, bytes).unwrap()
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let message = try_read(name, bytes).unwrap_err();
    assert!(message.contains(cause), "{message}");
}

fn rows(contents: &Contents) -> impl Iterator<Item = &LayerData> {
    contents.entries.iter().filter_map(|entry| if let Entry::Row(row) = entry { Some(&row.data) } else { None })
}

fn clouds(contents: &Contents) -> Vec<&Points> {
    rows(contents).filter_map(|data| if let LayerData::Points(points) = data { Some(points) } else { None }).collect()
}

/// Each point's value, or none if the cloud has no such attribute.
fn attribute(contents: &Contents, name: &str) -> Vec<f64> {
    let named = clouds(contents).into_iter().flat_map(|row| &row.attributes).filter(|one| one.name == name);
    named.flat_map(|one| (0..one.values.count()).filter_map(|index| one.values.get(index))).collect()
}

fn mesh(contents: &Contents) -> &Mesh {
    rows(contents).find_map(|data| if let LayerData::Mesh(mesh) = data { Some(mesh) } else { None }).unwrap()
}

fn positions(contents: &Contents) -> Vec<[f64; 3]> {
    let place = |origin: DVec3| move |offset: &glam::Vec3| (origin + offset.as_dvec3()).to_array();
    clouds(contents).into_iter().flat_map(|row| row.positions.iter().map(place(row.origin))).collect()
}

/// Each triangle's normal, as long as its area.
fn areas(mesh: &Mesh) -> Vec<[f32; 3]> {
    mesh.triangles().map(|[a, b, c]| ((b - a).cross(c - a) / 2.0).to_array()).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
