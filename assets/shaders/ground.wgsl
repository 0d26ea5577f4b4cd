// The grid on the ground plane, at three scales that fade into each other as the camera zooms.

struct Ground {
    // Screen position to homogeneous ground position, in fine cells from a coarse crossing near the focus.
    cells_from_ndc: mat3x3f,
    background: vec4f,
    color: vec4f,
    focus: vec2f,
    // In cells: the grid has faded out this far from the focus.
    reach: f32,
    // 1 when the fine cells are at their largest on screen, 0 just before the next scale takes over.
    fineness: f32,
    // In pixels.
    hairline: f32,
}

@group(0) @binding(0) var<uniform> ground: Ground;

fn lines(cells: vec2f, per_pixel: vec2f) -> f32 {
    let near = saturate(1.0 - abs(cells - round(cells)) / per_pixel);
    // Lines that crowd together would shimmer.
    let apart = near * saturate(1.25 - per_pixel * 6.0);
    return max(apart.x, apart.y);
}

@fragment
fn fragment(screen: Screen) -> @location(0) vec4f {
    let hit = ground.cells_from_ndc * vec3f(screen.ndc, 1.0);
    let cells = hit.xy / hit.z;
    let per_pixel = fwidth(cells) * ground.hairline + 1e-9;
    let offset = (cells - ground.focus) / ground.reach;
    let fade = saturate(1.0 - dot(offset, offset));
    let fine = lines(cells, per_pixel) * 0.5 * ground.fineness;
    let middle = lines(cells * 0.1, per_pixel * 0.1) * (0.5 + 0.5 * ground.fineness);
    let coarse = lines(cells * 0.01, per_pixel * 0.01);
    let alpha = select(0.0, max(fine, max(middle, coarse)) * fade * fade * ground.color.a, hit.z > 0.0);
    return vec4f(mix(ground.background.rgb, ground.color.rgb, alpha), 1.0);
}
