//! A sequence's camera, and its images.

use std::{io::Cursor, path::Path};

use canvas_model::{Depth, Image, Pinhole};
use image::{DynamicImage, ImageFormat, ImageReader};

use crate::{
    error::{Fault, Result, ensure, fault},
    input::{read_whole, text},
    pixels::encoded_image,
    table::{lines, without_comment},
};

const CALIBRATION: &str = "calibration.txt";
const UNITS_PER_METRE: f32 = 5000.0;
/// The size that these are for.
const VGA: [u32; 2] = [640, 480];
/// fx, fy, cx and cy, as the benchmark publishes them.
const KINECTS: [([&str; 2], [f32; 4]); 3] = [
    (["freiburg1", "fr1"], [517.3, 516.5, 318.6, 255.3]),
    (["freiburg2", "fr2"], [520.9, 521.0, 325.1, 249.7]),
    (["freiburg3", "fr3"], [535.4, 539.2, 320.1, 247.6]),
];
const DEFAULT: [f32; 4] = [525.0, 525.0, 319.5, 239.5];

/// `size` is that of the sequence's images.
pub fn pinhole(folder: &Path, size: [u32; 2], warnings: &mut Vec<String>) -> Result<Pinhole> {
    // These files count from the middle of the first pixel, and we from its corner.
    let camera = |[width, height]: [u32; 2], [fx, fy, cx, cy]: [f32; 4]| {
        Pinhole { width, height, fx, fy, cx: cx + 0.5, cy: cy + 0.5 }.resized(size[0], size[1])
    };
    if folder.join(CALIBRATION).exists() {
        return Ok(camera(size, calibration(&folder.join(CALIBRATION)).map_err(|fault| fault.at(CALIBRATION))?));
    }
    let name = folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let known = KINECTS.iter().find(|(names, _)| names.iter().any(|kinect| name.contains(kinect)));
    if known.is_none() {
        warnings.push(format!(
            "the camera is not known, so a Kinect's is assumed; write \"fx fy cx cy\" in {CALIBRATION} to set it"
        ));
    }
    Ok(camera(VGA, known.map_or(DEFAULT, |(_, intrinsics)| *intrinsics)))
}

fn calibration(path: &Path) -> Result<[f32; 4]> {
    let bytes = read_whole(path)?;
    let content = text(&bytes);
    let words = lines(&content).flat_map(|line| without_comment(line).split([' ', '\t', ',', ';']));
    let numbers: Vec<f32> = words.filter_map(|word| word.parse().ok()).take(10).collect();
    let ([fx, fy, cx, cy] | [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]) = numbers[..] else {
        return Err(fault!("it must hold four numbers, fx fy cx cy, or a 3×3 camera matrix"));
    };
    let is_sane = [fx, fy].iter().all(|focal| (1e-3..1e9).contains(focal)) && cx.abs() < 1e9 && cy.abs() < 1e9;
    ensure!(is_sane, "the focal lengths must be positive, and all four numbers finite");
    Ok([fx, fy, cx, cy])
}

pub fn color(path: &Path) -> Result<Image> {
    encoded_image(&read_whole(path)?).map_err(Fault)
}

pub fn depth(path: &Path) -> Result<Depth> {
    // This checks its size before anything is decoded.
    let Image { width, height, data, .. } = color(path)?;
    let decoded = ImageReader::with_format(Cursor::new(data.as_slice()), ImageFormat::Png).decode();
    let DynamicImage::ImageLuma16(pixels) = decoded.map_err(|error| fault!("{error}"))? else {
        return Err(fault!("a depth image must be a 16-bit grey PNG"));
    };
    Ok(Depth { width, height, metres: pixels.iter().map(|units| f32::from(*units) / UNITS_PER_METRE).collect() })
}
