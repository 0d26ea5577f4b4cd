//! How much memory and disk a viewer's clouds may take.

use anyhow::{Context, Result};
use canvas_clouds::DiskCache;
use canvas_engine::{Home, Options};
use canvas_layers::CloudRoom;

pub fn room() -> Result<CloudRoom> {
    let bytes = |name: &str| {
        let megabytes = std::env::var(name).ok().map(|text| text.trim().parse::<u32>()).transpose();
        let megabytes = megabytes.with_context(|| format!("{name} is not a whole number"))?;
        anyhow::Ok(megabytes.map(|megabytes| u64::from(megabytes) << 20))
    };
    let mut cache =
        DiskCache::new(Home::locate()?.path().join("cloud-cache"), Options::from_environment()?.disk_reserve);
    cache.most_bytes = bytes("AGENT_CANVAS_CLOUD_CACHE_MB")?.unwrap_or(cache.most_bytes);
    let held_bytes = bytes("AGENT_CANVAS_CLOUD_MEMORY_MB")?.unwrap_or(CloudRoom::USUAL_BYTES);
    Ok(CloudRoom { held_bytes, cache: cache.into() })
}
