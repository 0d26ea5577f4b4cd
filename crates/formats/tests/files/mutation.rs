//! Whatever the damage, a file gives either checked entries or one line; `try_read_among` asserts both.

use crate::{gltf, las, lidar_bin, map, npy, pcd, ply, trajectory, try_read_among};

const EXTREMES: [&str; 8] = ["0", "-1", "4294967295", "18446744073709551615", "1e308", "nan", "\n", "é"];

fn mutate(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let at = random.usize(..bytes.len());
    let digit = bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |offset| at + offset);
    match random.u8(..6) {
        0 => bytes.truncate(at + 1),
        1 => bytes[at] = random.u8(..),
        2 => bytes.insert(at, bytes[at]),
        3 => drop(bytes.splice(digit..=digit, EXTREMES[random.usize(..EXTREMES.len())].bytes())),
        // Keeps the length, so that the damage gets past a GLB's framing.
        _ => bytes[digit] = random.u8(b'0'..=b'9'),
    }
}

#[test]
fn damaged_files_never_panic() {
    let rounds = std::env::var("MUTATION_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let fixtures = [
        ("a.pcd", pcd::ASCII.into()),
        ("b.pcd", pcd::binary()),
        ("c.pcd", pcd::compressed()),
        ("d.ply", ply::ASCII_MESH.into()),
        ("e.ply", ply::binary_mesh()),
        ("f.glb", gltf::textured()),
        ("g.glb", gltf::sparse()),
        ("h.txt", trajectory::PLAIN.into()),
        ("i.las", las::survey(7).las()),
        ("j.laz", las::survey(3).laz(false)),
        ("k.laz", las::survey(8).laz(true)),
        ("l.npy", npy::plain("2, 7", &[1.0; 14])),
        ("m.npy", npy::structured()),
        ("n.bin", lidar_bin::kitti()),
        ("o.yaml", map::YAML.into()),
        ("p.pgm", map::pgm(&[0; 6])),
        ("p.pgm", map::bmp()),
    ];
    let (image, yaml) = (map::pgm(&[0; 6]), map::YAML.replace("a.pgm", "p.pgm"));
    let mut random = fastrand::Rng::with_seed(7);
    for (name, fixture) in fixtures {
        // Each chunk of a LAZ file sets up its decoder anew, which is slow unoptimised.
        let rounds = if name.ends_with(".laz") { rounds / 10 } else { rounds };
        let survives = |_: &usize| {
            let mut bytes = fixture.clone();
            (0..random.u8(1..4)).for_each(|_| mutate(&mut bytes, &mut random));
            try_read_among(&[(name, &bytes), ("a.pgm", &image), ("p.yaml", yaml.as_bytes())], None).is_ok()
        };
        let survivors = (0..rounds).filter(survives).count();
        assert!((1..rounds).contains(&survivors), "{name}: the damage should be sometimes fatal and sometimes not");
    }
}
