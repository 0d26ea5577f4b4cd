// The baseline: each point is an instanced quad of one pixel.

struct View {
    clip_from_local: mat4x4f,
    pixel: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @location(0) position: vec3f, @location(1) color: vec4f) -> Corner {
    let center = view.clip_from_local * vec4f(position, 1.0);
    let offset = (vec2f(vec2u(index >> 1u, index & 1u)) - 0.5) * view.pixel.xy * center.w;
    return Corner(center + vec4f(offset, 0.0, 0.0), color);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    return corner.color;
}
