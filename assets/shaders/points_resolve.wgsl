// Puts rasterised points into the picture and its depth buffer, with eye-dome shading.

struct Band {
    corner: vec2i,
    size: vec2i,
    // How far away a pixel's neighbours are taken.
    reach: i32,
    // Turns a relative step in depth into pixels.
    relief: f32,
    // Without perspective, the step is not relative.
    is_parallel: u32,
}

@group(0) @binding(0) var<uniform> band: Band;
// Colour, then depth.
@group(0) @binding(1) var<storage, read> pixels: array<u32>;
@group(0) @binding(2) var colormap: texture_2d<f32>;

struct Resolved {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

fn depth_at(pixel: vec2i) -> f32 {
    let inside = clamp(pixel, vec2i(), band.size - 1);
    return bitcast<f32>(pixels[2 * (inside.y * band.size.x + inside.x) + 1]);
}

@fragment
fn fragment(screen: Screen) -> Resolved {
    let pixel = vec2i(screen.position.xy) - band.corner;
    let depth = depth_at(pixel);
    if depth == 0.0 {
        discard;
    }
    let around = vec4f(
        depth_at(pixel + vec2i(band.reach, 0)),
        depth_at(pixel - vec2i(band.reach, 0)),
        depth_at(pixel + vec2i(0, band.reach)),
        depth_at(pixel - vec2i(0, band.reach)),
    );
    let rise = (around - depth) / select(depth, 1.0, band.is_parallel != 0u);
    let overhang = dot(clamp(rise * band.relief, vec4f(), vec4f(32.0)), vec4f(1.0));
    let payload = pixels[2 * (pixel.y * band.size.x + pixel.x)];
    var color = unpack4x8unorm(payload).rgb;
    // Photographed colours show shape by themselves, and heavy shading would only bring out the sensor's noise.
    var shading = 0.008;
    if payload >= 0x1000000u {
        shading = 0.025;
        color = textureLoad(colormap, vec2u(payload & 0xffu, 0u), 0).rgb;
    }
    return Resolved(vec4f(color / (1.0 + shading * overhang), 1.0), depth);
}
