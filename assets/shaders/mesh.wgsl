struct Mesh {
    clip_from_local: mat4x4f,
    // What is kept: where each plane's value is from zero to its depth.
    planes: mat3x4f,
    depths: vec4f,
    // In the mesh's own frame.
    up: vec4f,
    light: vec4f,
    // Alpha is how much of the colour it replaces.
    solid: vec4f,
    veil: vec4f,
}

@group(0) @binding(0) var<uniform> mesh: Mesh;
@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var trilinear: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) local: vec3f,
    @location(1) @interpolate(perspective, centroid) color: vec4f,
    @location(2) uv: vec2f,
}

fn lighting(normal: vec3f) -> f32 {
    return 0.62 + 0.14 * dot(normal, mesh.up.xyz) + 0.3 * max(dot(normal, mesh.light.xyz), 0.0);
}

// The normal's w is 1 where there is one. The colour's alpha is 1 where each face needs lighting of its own.
@vertex
fn vertex(@location(0) local: vec3f, @location(1) normal: vec4f, @location(2) color: vec4f, @location(3) uv: vec2f) -> Corner {
    let place = vec4f(local, 1.0);
    let light = mix(1.0, lighting(normal.xyz), normal.w);
    let own = mix(color.rgb, mesh.solid.rgb, mesh.solid.a);
    return Corner(mesh.clip_from_local * place, local, vec4f(own * light, color.a), uv);
}

fn shade(corner: Corner, under: vec4f) -> vec4f {
    let across = cross(dpdy(corner.local), dpdx(corner.local));
    let facet = lighting(across * inverseSqrt(max(dot(across, across), 1e-36)));
    let color = corner.color.rgb * under.rgb * mix(1.0, facet, corner.color.a);
    // What is faded also turns a cool grey, so that it reads as a backdrop and not as a dark room.
    let cool = dot(color, vec3f(0.3, 0.55, 0.15)) * vec3f(0.78, 0.88, 1.08);
    return vec4f(mix(mix(color, cool, saturate(mesh.veil.a * 1.4)), mesh.veil.rgb, mesh.veil.a), under.a);
}

fn texel(corner: Corner) -> vec4f {
    let texel = textureSample(picture, trilinear, corner.uv);
    return vec4f(mix(texel.rgb, vec3f(1.0), mesh.solid.a), texel.a);
}

fn cut(corner: Corner, color: vec4f) -> vec4f {
    let values = vec4f(corner.local, 1.0) * mesh.planes;
    if any(min(values, mesh.depths.xyz - values) < vec3f()) || color.a < 0.5 {
        discard;
    }
    return vec4f(color.rgb, 1.0);
}

@fragment
fn plain(corner: Corner) -> @location(0) vec4f {
    return shade(corner, vec4f(1.0));
}

@fragment
fn plain_cut(corner: Corner) -> @location(0) vec4f {
    return cut(corner, shade(corner, vec4f(1.0)));
}

@fragment
fn textured(corner: Corner) -> @location(0) vec4f {
    return vec4f(shade(corner, texel(corner)).rgb, 1.0);
}

@fragment
fn textured_cut(corner: Corner) -> @location(0) vec4f {
    return cut(corner, shade(corner, texel(corner)));
}
