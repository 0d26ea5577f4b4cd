// Segments of constant screen width, with round ends and soft edges.

struct Lines {
    clip_from_local: mat4x4f,
    // Alpha is how much of the colour it replaces.
    veil: vec4f,
    half_viewport: vec2f,
    radius: f32,
    opacity: f32,
}

// A draw's four vertices are numbered from four times its place here.
@group(0) @binding(0) var<storage, read> all_lines: array<Lines>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(linear) color: vec3f,
    // Pixels along the segment and across it, and its length.
    @location(1) @interpolate(linear) place: vec3f,
    // Radius and opacity.
    @location(2) @interpolate(flat) pen: vec2f,
}

@vertex
fn vertex(
    @builtin(vertex_index) index: u32,
    @location(0) start: vec3f,
    @location(1) start_color: vec4f,
    @location(2) end: vec3f,
    @location(3) end_color: vec4f,
) -> Corner {
    let lines = all_lines[index >> 2u];
    var a = lines.clip_from_local * vec4f(start, 1.0);
    var b = lines.clip_from_local * vec4f(end, 1.0);
    // Trim at the near plane: what lies behind the camera has no place on screen.
    let ahead = vec2f(a.w - a.z * 1.01, b.w - b.z * 1.01);
    if max(ahead.x, ahead.y) <= 0.0 {
        return Corner(vec4f(2.0, 2.0, 2.0, 1.0), vec3f(), vec3f(), vec2f());
    }
    let trimmed = mix(a, b, ahead.x / (ahead.x - ahead.y));
    a = select(a, trimmed, ahead.x < 0.0);
    b = select(b, trimmed, ahead.y < 0.0);

    let run = (b.xy / b.w - a.xy / a.w) * lines.half_viewport;
    let span = length(run);
    let along = select(vec2f(1.0, 0.0), run / span, span > 1e-4);
    let at_end = (index & 2u) != 0u;
    let out = vec2f(select(-1.0, 1.0, at_end), f32(index & 1u) * 2.0 - 1.0) * (lines.radius + 1.0);
    let tip = select(a, b, at_end);
    let ndc = tip.xy / tip.w + (along * out.x + vec2f(-along.y, along.x) * out.y) / lines.half_viewport;
    let color = mix(select(start_color.rgb, end_color.rgb, at_end), lines.veil.rgb, lines.veil.a);
    let place = vec3f(out.x + select(0.0, span, at_end), out.y, span);
    return Corner(vec4f(ndc, tip.z / tip.w, 1.0), color, place, vec2f(lines.radius, lines.opacity));
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    let beyond = corner.place.x - clamp(corner.place.x, 0.0, corner.place.z);
    let alpha = saturate(corner.pen.x + 0.5 - length(vec2f(beyond, corner.place.y))) * corner.pen.y;
    return vec4f(corner.color * alpha, alpha);
}
