//! Once it has freed a large block, glibc keeps others up to that size for good, in each thread's own arena.

/// From now on, large blocks go back to the system as they are freed.
pub fn give_back_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: these only set thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}

/// Gives back the smaller ones that are free now.
pub fn give_back_the_rest() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: it takes each arena's lock, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
