//! sRGB bytes to and from linear light, by table.

use std::sync::LazyLock;

use glam::Vec3;

const LEVELS: usize = 4096;

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| match byte as f32 / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    })
});

static ENCODED: LazyLock<[u8; LEVELS]> = LazyLock::new(|| {
    std::array::from_fn(|level| {
        let encoded = match level as f32 / (LEVELS - 1) as f32 {
            dark @ ..=0.003_130_8 => dark * 12.92,
            value => 1.055 * value.powf(1.0 / 2.4) - 0.055,
        };
        (encoded * 255.0).round() as u8
    })
});

pub fn to_linear(srgb: [u8; 3]) -> Vec3 {
    let table = &*LINEAR;
    Vec3::from(srgb.map(|byte| table[usize::from(byte)]))
}

#[inline]
pub fn to_srgb(linear: Vec3) -> [u8; 3] {
    let table = &*ENCODED;
    (linear * (LEVELS - 1) as f32 + 0.5).to_array().map(|level| table[(level as usize).min(LEVELS - 1)])
}
