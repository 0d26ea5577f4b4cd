//! The layouts of raw images, to RGB.

use canvas_model::{Image, ImageEncoding, limits};

use crate::{Result, schema::Number};

/// Rows of pixels or cells, which may be padded.
#[derive(Clone, Copy)]
pub(super) struct Raster<'a> {
    data: &'a [u8],
    pub width: usize,
    pub height: usize,
    step: usize,
    line: usize,
}

impl<'a> Raster<'a> {
    pub fn new(data: &'a [u8], width: usize, height: usize, step: usize, pixel_bytes: usize) -> Result<Self> {
        let allowed = 1..=limits::IMAGE_SIDE as usize;
        if !allowed.contains(&width) || !allowed.contains(&height) {
            return Err(format!("its size is {width}×{height}; each side must be 1 to {}", limits::IMAGE_SIDE));
        }
        // Some drivers leave the step at zero, count it in pixels, or give that of the whole image.
        let line = width * pixel_bytes.max(1);
        let step = if step < line || (step * height > data.len() && line * height == data.len()) { line } else { step };
        if step * (height - 1) + line > data.len() {
            return Err(format!("its {} bytes do not hold {height} rows of {step}", data.len()));
        }
        Ok(Self { data, width, height, step, line })
    }

    pub fn row(&self, y: usize) -> &'a [u8] {
        &self.data[y * self.step..][..self.line]
    }

    pub fn rows(self) -> impl DoubleEndedIterator<Item = &'a [u8]> {
        (0..self.height).map(move |y| self.row(y))
    }

    pub fn numbers(self, number: Number, is_big_endian: bool) -> impl Iterator<Item = f64> {
        self.rows()
            .flat_map(move |row| row.chunks_exact(number.width()).map(move |bytes| number.read(bytes, is_big_endian)))
    }

    fn paint(&self, color: impl Fn(usize, usize) -> [u8; 3]) -> Image {
        let mut data = Vec::with_capacity(self.width * self.height * 3);
        (0..self.height).for_each(|y| (0..self.width).for_each(|x| data.extend_from_slice(&color(x, y))));
        Image { width: self.width as u32, height: self.height as u32, encoding: ImageEncoding::Rgb8, data: data.into() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Grey(Number),
    /// Alpha is passed over: cameras leave it at zero.
    Color {
        channels: usize,
        channel_bytes: usize,
        is_blue_first: bool,
    },
    /// Pairs of pixels in four bytes, which start with brightness or with colour.
    Yuv422 {
        is_luma_first: bool,
    },
    /// A plane of brightness, then one of colour at half the size.
    Yuv420 {
        is_blue_first: bool,
    },
    /// With the red pixel at this place in each square of four.
    Bayer {
        red: (usize, usize),
        bytes: usize,
    },
}

impl Layout {
    pub fn of(encoding: &str) -> Result<Self> {
        let color = |channels, channel_bytes, is_blue_first| Self::Color { channels, channel_bytes, is_blue_first };
        let name = encoding.trim().to_ascii_lowercase();
        let bytes = if name.ends_with("16") { 2 } else { 1 };
        Ok(match name.as_str() {
            "mono8" | "8uc1" => Self::Grey(Number::U8),
            "mono16" | "16uc1" => Self::Grey(Number::U16),
            "8sc1" => Self::Grey(Number::I8),
            "16sc1" => Self::Grey(Number::I16),
            "32sc1" => Self::Grey(Number::I32),
            "32fc1" => Self::Grey(Number::F32),
            "64fc1" => Self::Grey(Number::F64),
            "rgb8" | "rgb16" => color(3, bytes, false),
            "rgba8" | "rgba16" => color(4, bytes, false),
            "bgr8" | "bgr16" | "8uc3" => color(3, bytes, true),
            "bgra8" | "bgra16" | "8uc4" => color(4, bytes, true),
            "yuv422" | "uyvy" => Self::Yuv422 { is_luma_first: false },
            "yuv422_yuy2" | "yuyv" => Self::Yuv422 { is_luma_first: true },
            "nv12" | "nv21" => Self::Yuv420 { is_blue_first: name == "nv12" },
            "bayer_rggb8" | "bayer_rggb16" => Self::Bayer { red: (0, 0), bytes },
            "bayer_grbg8" | "bayer_grbg16" => Self::Bayer { red: (1, 0), bytes },
            "bayer_gbrg8" | "bayer_gbrg16" => Self::Bayer { red: (0, 1), bytes },
            "bayer_bggr8" | "bayer_bggr16" => Self::Bayer { red: (1, 1), bytes },
            _ => return Err(format!("images in the encoding {encoding:?} are not decoded")),
        })
    }

    pub fn pixel_bytes(self) -> usize {
        match self {
            Self::Grey(number) => number.width(),
            Self::Color { channels, channel_bytes, .. } => channels * channel_bytes,
            Self::Yuv422 { .. } => 2,
            Self::Yuv420 { .. } => 1,
            Self::Bayer { bytes, .. } => bytes,
        }
    }

    pub fn to_rgb(self, raster: Raster, is_big_endian: bool) -> Result<Image> {
        // Of a sample that is so many bytes wide.
        let high_byte = |bytes: usize| if is_big_endian { 0 } else { bytes - 1 };
        Ok(match self {
            Self::Grey(Number::U8) => raster.paint(|x, y| [raster.row(y)[x]; 3]),
            Self::Grey(number) => {
                // Thermal and infrared cameras use a small part of their range.
                let finite = raster.numbers(number, is_big_endian).filter(|value| value.is_finite());
                let (low, high) =
                    finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
                let value = |x: usize, y| number.read(&raster.row(y)[x * number.width()..], is_big_endian);
                raster.paint(|x, y| [((value(x, y) - low) / (high - low) * 255.0).round() as u8; 3])
            }
            Self::Color { channels: 3, channel_bytes: 1, is_blue_first: false } => {
                let data = raster.rows().collect::<Vec<_>>().concat().into();
                Image { width: raster.width as u32, height: raster.height as u32, encoding: ImageEncoding::Rgb8, data }
            }
            Self::Color { channels, channel_bytes, is_blue_first } => {
                let order = if is_blue_first { [2, 1, 0] } else { [0, 1, 2] };
                let offsets = order.map(|channel| channel * channel_bytes + high_byte(channel_bytes));
                raster.paint(|x, y| offsets.map(|offset| raster.row(y)[x * channels * channel_bytes + offset]))
            }
            Self::Yuv422 { is_luma_first } => raster.paint(|x, y| {
                let (row, chroma) = (raster.row(y), x / 2 * 4 + usize::from(is_luma_first));
                from_yuv(
                    row[2 * x + usize::from(!is_luma_first)],
                    row[chroma],
                    row.get(chroma + 2).map_or(128, |red| *red),
                )
            }),
            Self::Yuv420 { is_blue_first } => {
                let rest = raster.data.get(raster.step * raster.height..).unwrap_or_default();
                let chroma = Raster::new(rest, raster.width.div_ceil(2), raster.height.div_ceil(2), raster.step, 2)?;
                raster.paint(|x, y| {
                    let pair = &chroma.row(y / 2)[x / 2 * 2..];
                    from_yuv(raster.row(y)[x], pair[usize::from(!is_blue_first)], pair[usize::from(is_blue_first)])
                })
            }
            Self::Bayer { red, bytes } => {
                // Each pixel takes its colours from a square of four that it is a corner of.
                let pair = |at: usize, size: usize, parity: usize| {
                    let first = at.min(size.saturating_sub(2));
                    let second = (first + 1).min(size - 1);
                    if first % 2 == parity { (first, second) } else { (second, first) }
                };
                let sample = |x: usize, y| raster.row(y)[x * bytes + high_byte(bytes)];
                raster.paint(|x, y| {
                    let ((red_x, blue_x), (red_y, blue_y)) =
                        (pair(x, raster.width, red.0), pair(y, raster.height, red.1));
                    [
                        sample(red_x, red_y),
                        sample(red_x, blue_y).midpoint(sample(blue_x, red_y)),
                        sample(blue_x, blue_y),
                    ]
                })
            }
        })
    }
}

/// BT.601 with video levels, as OpenCV reads these encodings.
fn from_yuv(luma: u8, blue: u8, red: u8) -> [u8; 3] {
    let (luma, blue, red) = (298 * (i32::from(luma) - 16), i32::from(blue) - 128, i32::from(red) - 128);
    [409 * red, -100 * blue - 208 * red, 516 * blue].map(|part| ((luma + part + 128) >> 8).clamp(0, 255) as u8)
}
