@group(0) @binding(0) var larger: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;

@fragment
fn fragment(screen: Screen) -> @location(0) vec4f {
    return textureSampleLevel(larger, bilinear, screen.ndc * vec2f(0.5, -0.5) + 0.5, 0.0);
}
