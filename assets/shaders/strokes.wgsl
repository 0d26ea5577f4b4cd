// Puts lines that the processor has painted into the picture, at their depths.

struct Area {
    corner: vec2i,
    // This pass draws the parts that lie behind surfaces.
    is_hidden: u32,
}

@group(0) @binding(0) var<uniform> area: Area;
// Colour, then depth, whose low four bits are how strongly it shows through.
@group(0) @binding(1) var pixels: texture_2d<u32>;

struct Painted {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(screen: Screen) -> Painted {
    let pixel = textureLoad(pixels, vec2i(screen.position.xy) - area.corner, 0).xy;
    if pixel.y == 0u {
        discard;
    }
    let opacity = select(1.0, f32(pixel.y & 15u) / 15.0, area.is_hidden != 0u);
    return Painted(unpack4x8unorm(pixel.x) * opacity, bitcast<f32>(pixel.y));
}
