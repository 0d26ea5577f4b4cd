// As `points_u64`, for adapters that can also load 64 bits at once. Most points of a dense cloud are hidden, and a
// load is much cheaper than an atomic that changes nothing.

@group(0) @binding(1) var<storage, read_write> pixels: array<atomic<u64>>;

fn keep_nearest(pixel: u32, depth: u32, payload: u32, keeps_color: bool) {
    let word = (u64(depth) << 32u) | u64(payload);
    if word > atomicLoad(&pixels[pixel]) {
        atomicMax(&pixels[pixel], word);
    }
}
