//! Reads a file of the workspace, and no other.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use canvas_system::files::open_without_links;

pub fn read(path: &Path, workspace: &Path, most_bytes: u64) -> Result<Vec<u8>, String> {
    let name = path.display();
    // One answer for "missing" and "outside", so that it tells nothing of what is outside.
    let file = open_within(path, workspace).ok_or_else(|| {
        format!(
            "{name} is not a readable file in the workspace, {}. Put the image there, or choose \
             another folder with --workspace.",
            workspace.display()
        )
    })?;
    if !file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        return Err(format!("{name} is not a regular file."));
    }
    crate::read_at_most(file, most_bytes).map_err(|why| format!("{name} was not read: {why}."))
}

fn open_within(path: &Path, workspace: &Path) -> Option<File> {
    let root = workspace.canonicalize().ok()?;
    let resolved = without_dots(&root.join(path)).canonicalize().ok()?;
    open_without_links(&root, resolved.strip_prefix(&root).ok()?)
}

/// Left to the system, `outside/../workspace/a.png` would tell whether `outside` exists.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_swapped_in_after_the_check_is_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        std::fs::create_dir(root.join("real")).unwrap();
        std::fs::write(root.join("real/a"), "a").unwrap();
        std::os::unix::fs::symlink("real", root.join("folder")).unwrap();
        std::os::unix::fs::symlink("real/a", root.join("file")).unwrap();
        assert!(open_without_links(root, Path::new("real/a")).is_some());
        assert!(open_without_links(root, Path::new("folder/a")).is_none());
        assert!(open_without_links(root, Path::new("file")).is_none());
    }
}
