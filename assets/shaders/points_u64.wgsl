// Depth lies above colour in one word, so one atomic keeps the nearest point's colour.

@group(0) @binding(1) var<storage, read_write> pixels: array<atomic<u64>>;

fn keep_nearest(pixel: u32, depth: u32, payload: u32, keeps_color: bool) {
    atomicMax(&pixels[pixel], (u64(depth) << 32u) | u64(payload));
}
