use bevy::math::{DMat3, DVec2, DVec3, DVec4, Vec3Swizzles, Vec4Swizzles};
use bytemuck::{Pod, Zeroable};

use crate::{
    Grid, Lens,
    gpu::{DepthUse, Gpu, Pipeline},
    shaders,
};

/// The fine cells are between this and ten times this many logical pixels wide at the focus.
const SMALLEST_CELL: f64 = 9.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Uniform {
    cells_from_ndc: [[f32; 4]; 3],
    background: [f32; 4],
    color: [f32; 4],
    focus: [f32; 2],
    reach: f32,
    fineness: f32,
    hairline: f32,
    padding: [f32; 3],
}

pub(crate) fn draw(
    gpu: &Gpu,
    pass: &mut wgpu::RenderPass,
    samples: u32,
    lens: &Lens,
    grid: &Grid,
    background: egui::Color32,
) {
    // A camera that looks at something high up still sees the ground at a scale that suits its own height.
    let metres_per_pixel = lens.pixels_per_metre(grid.focus).recip().max(grid.focus.y.abs() / lens.span);
    let magnitude = (metres_per_pixel * SMALLEST_CELL * f64::from(lens.scale)).log10();
    let cell = 10_f64.powf(magnitude.ceil());
    let crossing = (grid.focus.xz() / (100.0 * cell)).round() * 100.0 * cell;
    let clip_from_canvas = lens.clip_from_pixel() * lens.pixel_from_canvas();
    let column = |direction: DVec4| (clip_from_canvas * direction).xyw() / cell;
    let origin = DVec3::new(crossing.x, 0.0, crossing.y).extend(1.0);
    let cells_from_ndc = DMat3::from_cols(column(DVec4::X * cell), column(DVec4::Z * cell), column(origin)).inverse();
    // Seen exactly edge-on, the ground has no lines.
    let cells_from_ndc = if cells_from_ndc.is_finite() { cells_from_ndc } else { DMat3::ZERO };
    let focus: DVec2 = (grid.focus.xz() - crossing) / cell;
    let uniform = Uniform {
        cells_from_ndc: cells_from_ndc.to_cols_array_2d().map(|[x, y, z]| [x as f32, y as f32, z as f32, 0.0]),
        background: background.to_normalized_gamma_f32(),
        color: grid.color.to_srgba_unmultiplied().map(|value| f32::from(value) / 255.0),
        focus: focus.as_vec2().into(),
        reach: (metres_per_pixel * lens.span * 2.6 / cell) as f32,
        fineness: (magnitude.ceil() - magnitude) as f32,
        hairline: lens.hairline(),
        padding: [0.0; 3],
    };
    gpu.begin(pass, Pipeline { depth: DepthUse::Test, samples, ..Pipeline::new(shaders::GROUND, &[]) }, uniform);
    pass.draw(0..3, 0..1);
}
