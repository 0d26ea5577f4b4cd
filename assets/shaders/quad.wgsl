// Rounded rectangles, plain or with a picture: boards, cards, maps, camera images and labels.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;

struct Quad {
    // In clip space: the top left corner, and the two sides.
    @location(0) corner: vec4f,
    @location(1) right: vec4f,
    @location(2) down: vec4f,
    // Width, height, corner radius and opacity.
    @location(3) shape: vec4f,
    // The picture's top left and size, as shares of the quad.
    @location(4) crop: vec4f,
    @location(5) fill: vec4f,
    @location(6) border: vec4f,
    // The border's width in pixels.
    @location(7) hairline: f32,
}

struct Corner {
    @builtin(position) position: vec4f,
    // From the centre.
    @location(0) place: vec2f,
    @location(1) uv: vec2f,
    @location(2) @interpolate(flat) shape: vec4f,
    @location(3) @interpolate(flat) fill: vec4f,
    @location(4) @interpolate(flat) border: vec4f,
    @location(5) @interpolate(flat) hairline: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, quad: Quad) -> Corner {
    let share = vec2f(vec2u(index >> 1u, index & 1u));
    let position = quad.corner + quad.right * share.x + quad.down * share.y;
    let uv = (share - quad.crop.xy) / quad.crop.zw;
    return Corner(position, (share - 0.5) * quad.shape.xy, uv, quad.shape, quad.fill, quad.border, quad.hairline);
}

fn framed(corner: Corner, content: vec4f) -> vec4f {
    let past = abs(corner.place) - corner.shape.xy * 0.5 + corner.shape.z;
    let outside = length(max(past, vec2f())) + min(max(past.x, past.y), 0.0) - corner.shape.z;
    let pixels = -outside / max(length(vec2f(dpdx(outside), dpdy(outside))), 1e-12);
    let border = corner.border * saturate(1.0 + corner.hairline - pixels);
    return (border + content * (1.0 - border.a)) * saturate(pixels + 0.25) * corner.shape.w;
}

@fragment
fn plain(corner: Corner) -> @location(0) vec4f {
    return framed(corner, corner.fill);
}

@fragment
fn textured(corner: Corner) -> @location(0) vec4f {
    // The bias keeps text on the sharper of two levels.
    let texel = textureSampleBias(picture, bilinear, corner.uv, -0.6);
    let shown = select(vec4f(), texel, all(abs(corner.uv - 0.5) <= vec2f(0.5)));
    return framed(corner, shown + corner.fill * (1.0 - shown.a));
}
