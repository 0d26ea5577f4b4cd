use std::path::{Path, PathBuf};

use crate::{RecordingError, Result, is_foreign, own::OwnScanner};

/// The files that a recording or a log is read from. They lie in one folder, and find each other by name.
pub fn files_of(path: &Path) -> Result<Vec<PathBuf>> {
    if is_foreign(path) {
        return canvas_bags::files_of(path).map_err(|cause| RecordingError::new(path, cause));
    }
    // A recording can name any file beside it as its scene.
    let scene = OwnScanner::open(path)?.shared().filter(|scene| OwnScanner::open(scene).is_ok());
    Ok(std::iter::once(path.into()).chain(scene).collect())
}
