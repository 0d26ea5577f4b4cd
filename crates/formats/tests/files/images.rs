use std::io::Cursor;

use canvas_formats::decode_image;
use canvas_model::{Image, ImageEncoding};
use image::{ImageFormat, Rgb, RgbImage};

use crate::{map, try_read_among};

pub fn encoded(width: u32, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_pixel(width, 1, Rgb([90; 3])).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn decode(encoding: ImageEncoding, data: Vec<u8>) -> Result<Vec<u8>, String> {
    decode_image(&Image { width: 2, height: 1, encoding, data: data.into() }).map(|pixels| pixels.into_raw())
}

#[test]
fn every_encoding_gives_the_same_pixels() {
    let rgba = [90, 90, 90, 255].repeat(2);
    assert_eq!(decode(ImageEncoding::Rgb8, vec![90; 6]).unwrap(), rgba);
    assert_eq!(decode(ImageEncoding::Rgba8, rgba.clone()).unwrap(), rgba);
    assert_eq!(decode(ImageEncoding::Png, encoded(2, ImageFormat::Png)).unwrap(), rgba);
    assert_eq!(decode(ImageEncoding::Jpeg, encoded(2, ImageFormat::Jpeg)).unwrap(), rgba);
}

#[test]
fn misfitting_damaged_and_oversized_images_are_refused() {
    assert!(decode(ImageEncoding::Rgb8, vec![0; 7]).unwrap_err().contains("7 bytes"));
    assert!(decode(ImageEncoding::Jpeg, vec![0; 7]).is_err());
    assert!(decode(ImageEncoding::Png, encoded(16_385, ImageFormat::Png)).unwrap_err().contains("limit"));
}

#[test]
fn a_header_cannot_claim_more_pixels_than_its_bytes_hold() {
    let mut jpeg = encoded(2, ImageFormat::Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&[0x40, 0, 0x40, 0]);
    let as_map = try_read_among(&[("a.yaml", map::YAML.as_bytes()), ("a.pgm", &jpeg)], None);
    for refusal in [as_map.unwrap_err(), decode(ImageEncoding::Jpeg, jpeg).unwrap_err()] {
        assert!(refusal.contains("claims to be 16384×16384, too large for its"), "{refusal}");
    }
}
