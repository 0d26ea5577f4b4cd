use canvas_formats::{Contents, decode_image};
use canvas_model::ImageEncoding;
use serde_json::json;

use super::glb;
use crate::{
    episodes::{shared, survives_damage},
    images, mesh, read,
};

const RED: [u8; 4] = [255, 0, 0, 255];
const CLEAR_BLUE: [u8; 4] = [0, 0, 255, 64];
const KHR: &str = "KHR_texture_basisu";
const GOOGLE: &str = "GOOGLE_texture_basis";

/// A UASTC block of one colour: five bits of mode, and then the channels.
fn block(rgba: [u8; 4]) -> [u8; 16] {
    (0x17 | u128::from(u32::from_le_bytes(rgba)) << 5).to_le_bytes()
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn ktx2(blocks: &[[u8; 4]], [width, height]: [u32; 2], orientation: &[u8; 2]) -> Vec<u8> {
    let length = 16 * blocks.len() as u32;
    let header =
        words(&[0, 1, width, height, 0, 0, 1, 1, 0, 104, 44, 148, 24, 0, 0, 0, 0, 172, 0, length, 0, length, 0]);
    let descriptor = words(&[44, 0, 2 | 40 << 16, 166 | 1 << 8 | 2 << 16, 0x303, 16, 0, 127 << 16 | 3 << 24, 0, 0, !0]);
    let pairs = [&words(&[18])[..], b"KTXorientation\0", orientation, &[0; 3]].concat();
    let level: Vec<u8> = blocks.iter().copied().flat_map(block).collect();
    [b"\xABKTX 20\xBB\r\n\x1A\n", &header[..], &descriptor, &pairs, &level].concat()
}

/// 4×8 pixels, stored red first.
fn basis(flags: u8) -> Vec<u8> {
    let mut bytes = [0; 100];
    let header = [(0, b's'), (1, b'B'), (2, 0x13), (4, 77), (8, 55), (14, 1), (17, 1), (20, 1), (21, flags), (65, 77)];
    let slice = [(4, 1), (5, 4), (7, 8), (9, 1), (11, 2), (13, 100), (17, 32)].map(|(at, value)| (77 + at, value));
    header.into_iter().chain(slice).for_each(|(at, value)| bytes[at] = value);
    [&bytes[..], &block(RED), &block(CLEAR_BLUE)].concat()
}

fn model(extension: &str, image: &[u8]) -> Vec<u8> {
    let changes = json!({
        "extensionsRequired": [extension],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"extensions": {extension: {"source": 0}}}],
        "images": [{"bufferView": 1}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": image.len()}],
    });
    glb(changes, image)
}

#[track_caller]
fn top_and_bottom(contents: &Contents) -> [[u8; 4]; 2] {
    assert_eq!((&contents.warnings[..], mesh(contents).parts[0].texture), (&[][..], Some(0)));
    let pixels = decode_image(&mesh(contents).textures[0]).unwrap();
    [0, pixels.height() - 1].map(|row| pixels[(0, row)].0)
}

#[test]
fn both_containers_give_their_colours_top_row_first() {
    let ends = |extension, image: Vec<u8>| top_and_bottom(&read("a.glb", model(extension, &image)));
    assert_eq!(ends(KHR, ktx2(&[RED, CLEAR_BLUE], [4, 8], b"rd")), [RED, CLEAR_BLUE]);
    assert_eq!(ends(KHR, ktx2(&[RED, CLEAR_BLUE], [3, 7], b"ru")), [CLEAR_BLUE, RED]);
    assert_eq!(ends(GOOGLE, basis(4)), [RED, CLEAR_BLUE]);
    assert_eq!(ends(GOOGLE, basis(4 | 2)), [CLEAR_BLUE, RED]);
    assert_eq!(ends("EXT_texture_webp", images::encoded(2, image::ImageFormat::WebP)), [[90, 90, 90, 255]; 2]);
}

#[test]
fn a_large_opaque_texture_is_kept_as_jpeg() {
    let contents = read("a.glb", model(KHR, &ktx2(&[RED; 65 * 65], [260, 260], b"rd")));
    assert_eq!(mesh(&contents).textures[0].encoding, ImageEncoding::Jpeg);
    assert!(top_and_bottom(&contents)[0].iter().zip(RED).all(|(found, wanted)| found.abs_diff(wanted) < 3));
}

#[test]
fn a_texture_that_makes_false_claims_costs_a_warning() {
    let whole = ktx2(&[RED], [4, 4], b"rd");
    let mut bomb = whole.clone();
    bomb[101] = 1;
    let cases = [
        (whole[..180].to_vec(), "cut short"),
        (bomb, "claims more data"),
        (ktx2(&[RED], [4, 1 << 20], b"rd"), "each side must be"),
        (basis(0)[..110].to_vec(), "damaged"),
    ];
    for (image, cause) in cases {
        let contents = read("a.glb", model(KHR, &image));
        assert!(mesh(&contents).textures.is_empty() && mesh(&contents).parts[0].texture.is_none());
        assert!(contents.warnings[0].contains(cause), "{:?}", contents.warnings);
    }
    survives_damage("a.glb", &model(KHR, &whole));
    survives_damage("a.glb", &model(GOOGLE, &basis(0)));
}

#[test]
fn a_real_etc1s_texture_is_decoded() {
    let Some(contents) = shared("gltf/google_basis/AgiHqSmall.gltf") else { return };
    assert!(contents.warnings.is_empty() && mesh(&contents).parts.iter().all(|part| part.texture == Some(0)));
    let pixels = decode_image(&mesh(&contents).textures[0]).unwrap();
    assert!(pixels.pixels().any(|pixel| pixel[1] > 200) && pixels.pixels().any(|pixel| pixel[1] < 50));
}

#[test]
fn a_texture_that_claims_a_vast_size_is_left_out() {
    let contents = read("a.glb", model(KHR, &ktx2(&[RED], [16_384; 2], b"rd")));
    assert!(mesh(&contents).textures.is_empty());
    assert!(contents.warnings[0].contains("too large for its 188 bytes"), "{:?}", contents.warnings);
}
