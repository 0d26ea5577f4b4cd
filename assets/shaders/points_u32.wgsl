// Without 64-bit atomics, one pass finds each pixel's depth and a second its colour. The result is the same.

@group(0) @binding(1) var<storage, read_write> pixels: array<atomic<u32>>;

fn keep_nearest(pixel: u32, depth: u32, payload: u32, keeps_color: bool) {
    if !keeps_color {
        if depth > atomicLoad(&pixels[2u * pixel + 1u]) && depth > atomicMax(&pixels[2u * pixel + 1u], depth) + 2u {
            // It may hold the colour of a further point, from an earlier frame.
            atomicStore(&pixels[2u * pixel], 0u);
        }
    } else if depth + 2u >= atomicLoad(&pixels[2u * pixel + 1u]) {
        // The two passes are compiled apart, and may round the last bits differently.
        atomicMax(&pixels[2u * pixel], payload);
    }
}

@compute @workgroup_size(THREADS)
fn depths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    rasterise(group.xy, thread, false);
}
