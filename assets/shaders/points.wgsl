// Projects points, a workgroup to a batch. The file that follows this one supplies `keep_nearest`.

struct Batch {
    // Gives pixels in x and y, and reversed depth in z, each times w.
    pixel_from_local: mat4x4f,
    // What is kept: where each plane's value is from zero to its depth.
    planes: mat3x4f,
    depths: vec4f,
    // Gives the place on the colour map, from the position or from the intensity in x.
    ramp: vec4f,
    first: u32,
    // The count in 13 bits, the halvings of thinning in 3, then the least and the greatest size in pixels.
    // With a count of zero this is a run of batches, and `first` is its table.
    count_and_sizes: u32,
    // The size in pixels, times w, at which neighbours touch.
    spread: f32,
    // A colour in 24 bits, then the mode.
    paint: u32,
}

const OWN_COLOR = 0u;
const SOLID = 1u;
const BY_INTENSITY = 3u;
// Marks a pixel that holds a place on the colour map.
const RAMP = 0x1000000u;
const THREADS = 64u;
// In pixels: more than half of the largest point.
const MARGIN = 64.0;

// The corner and the size of the strip that is being drawn.
@group(0) @binding(0) var<uniform> band: vec4i;
@group(0) @binding(2) var<storage, read> batches: array<Batch>;
@group(0) @binding(3) var<storage, read> points: array<vec4u>;

fn rasterise(group: vec2u, thread: u32, keeps_color: bool) {
    let batch = batches[group.x];
    let size = band.zw;
    let first = vec2f(band.xy) - MARGIN;
    let last = vec2f(band.xy + size) + MARGIN;
    var count = batch.count_and_sizes & 0x1fffu;
    var start = batch.first;
    var spread = batch.spread;
    var shift = vec3f();
    if count == 0u {
        let place = points[start + 2u * group.y];
        let extent = points[start + 2u * group.y + 1u];
        shift = bitcast<vec3f>(place.xyz);
        start = place.w;
        count = extent.x;
        spread *= bitcast<f32>(extent.y);
    }
    let halvings = (batch.count_and_sizes >> 13u) & 7u;
    let least = f32((batch.count_and_sizes >> 16u) & 0xffu);
    let most = f32(batch.count_and_sizes >> 24u);
    let mode = batch.paint >> 24u;
    for (var index = thread; index < count; index += THREADS) {
        let point = points[start + (index << halvings)];
        let local = vec4f(bitcast<vec3f>(point.xyz) + shift, 1.0);
        let clip = batch.pixel_from_local * local;
        let nearness = 1.0 / clip.w;
        let pixel = clip.xy * nearness;
        let values = local * batch.planes;
        let inside = all(min(values, batch.depths.xyz - values) >= vec3f());
        if inside & (clip.z > 0.0) & (clip.z < clip.w) & all(pixel > first) & all(pixel < last) {
            let measured = select(local, vec4f(f32(point.w >> 24u), 0.0, 0.0, 1.0), mode == BY_INTENSITY);
            let on_ramp = RAMP | u32(saturate(dot(batch.ramp, measured)) * 255.0);
            let color = select(batch.paint, point.w, mode == OWN_COLOR) & 0xffffffu;
            let payload = select(on_ramp, color, mode <= SOLID);
            let depth = bitcast<u32>(clip.z * nearness);

            // Dithered, or the step from one size to the next would show as patches.
            let dither = 0.45 + fract(f32(index) * 0.618034);
            let side = floor(clamp(spread * nearness + dither, least, most));
            let corner = vec2i(floor(pixel - side * 0.5 + 0.5)) - band.xy;
            let low = max(corner, vec2i());
            let high = min(corner + i32(side), size);
            var at = low;
            var more = all(low < high);
            while more {
                keep_nearest(u32(at.y * size.x + at.x), depth, payload, keeps_color);
                at = select(vec2i(at.x + 1, at.y), vec2i(low.x, at.y + 1), at.x + 1 == high.x);
                more = at.y < high.y;
            }
        }
    }
}

@compute @workgroup_size(THREADS)
fn colors(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    rasterise(group.xy, thread, true);
}
