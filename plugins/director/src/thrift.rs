//! Keeps a show's memory level through a day of episodes.

use std::time::Duration;

use bevy::prelude::*;
use canvas_link::RowCache;

/// Nobody scrubs a show, and its live rows would otherwise fill the cache for hours.
const SHELF_LIFE: Duration = Duration::from_secs(20);

pub(crate) fn begin(mut cache: ResMut<RowCache>) {
    cache.shelf_life = Some(SHELF_LIFE);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    std::thread::spawn(give_back_free_pages);
}

/// Each episode has threads of its own, and glibc keeps the most that any thread's arena has ever held.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
fn give_back_free_pages() {
    // SAFETY: this is its signature in glibc, where it may be called from any thread at any time.
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
    }
    loop {
        std::thread::sleep(SHELF_LIFE);
        malloc_trim(0);
    }
}
