//! Reading a canvas file, of which nothing is trusted.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use canvas_recording::{Scanner, is_foreign};
use serde::Deserialize;
use tempfile::TempDir;
use zip::ZipArchive;

use super::{
    Progress,
    manifest::{ENTRY, Manifest, VERSION},
    redacting::redact_world,
    require_room,
};
use crate::{Home, home::file_stem};

/// We compress nothing, so these matter only for a file that another program has packed again.
const GREATEST_RATIO: u64 = 30;
const ALWAYS_ALLOWED: u64 = 16 << 20;
/// What a manifest may take beyond the limit on boards.
const BESIDE_BOARDS: u64 = 64 << 20;

type Zip = ZipArchive<BufReader<File>>;

/// One whose manifest has been checked.
pub(super) struct Archive {
    zip: Zip,
    pub manifest: Manifest,
}

pub(super) struct Unpacked {
    /// Each world's `recording` is relative to `folder`.
    pub manifest: Manifest,
    pub folder: TempDir,
}

impl Archive {
    pub fn open(path: &Path, canvas_mb: u16) -> Result<Self> {
        let about = path.metadata()?;
        ensure!(about.is_file(), "not a regular file");
        let mut zip = ZipArchive::new(BufReader::new(File::open(path)?))
            .map_err(|cause| anyhow!("it is not a canvas file of Agent Canvas, or is cut short ({cause})"))?;
        let most = about.len().saturating_mul(GREATEST_RATIO).max(ALWAYS_ALLOWED);
        let manifest = read_manifest(&mut zip, most, canvas_mb).context(ENTRY)?;
        manifest.check()?;
        ensure!(
            manifest.bytes_of_files() <= most,
            "its recordings unpack to more than {GREATEST_RATIO} times its size"
        );
        for (folder, file) in manifest.files() {
            let entry = file.entry(folder);
            let bytes = zip.by_name(&entry).with_context(|| format!("{entry:?}"))?.size();
            ensure!(bytes == file.bytes, "{entry:?} has {bytes} bytes, and should have {}", file.bytes);
        }
        Ok(Self { zip, manifest })
    }

    /// Compares every recording with its checksum.
    pub fn verify(mut self) -> Result<Manifest> {
        for (folder, file) in self.manifest.files() {
            let entry = file.entry(folder);
            let read = std::io::copy(&mut self.zip.by_name(&entry)?.take(file.bytes + 1), &mut std::io::sink());
            ensure!(read.is_ok_and(|bytes| bytes == file.bytes), "{entry:?} is damaged");
        }
        Ok(self.manifest)
    }

    /// Every folder is new and holds only plain files, so a recording or a bag finds nothing else beside it.
    pub fn unpack(self, home: &Home, reserve: u64, progress: &mut Progress) -> Result<Unpacked> {
        let Self { mut zip, mut manifest } = self;
        progress.total = manifest.bytes_of_files();
        require_room(home.path(), progress.total, reserve)?;
        std::fs::create_dir_all(home.unpacking())?;
        let root = tempfile::tempdir_in(home.unpacking())?;
        let numbered = manifest.folders.iter().zip(1..);
        let folders: Vec<PathBuf> =
            numbered.map(|(one, number)| format!("{number}-{}", file_stem(&one.name)).into()).collect();
        folders.iter().try_for_each(|folder| std::fs::create_dir(root.path().join(folder)))?;
        for (folder, file) in manifest.files() {
            let entry = file.entry(folder);
            let mut unpack = || -> Result<()> {
                let mut copy = File::create_new(root.path().join(&folders[folder]).join(&file.name))?;
                progress.copy(zip.by_name(&entry)?, &mut copy, file.bytes)?;
                Ok(copy.sync_all()?)
            };
            unpack().with_context(|| format!("unpacking {entry:?}"))?;
        }
        for packed in &mut manifest.worlds {
            let (world, folder) = (&mut packed.world, &folders[packed.folder]);
            redact_world(world);
            world.recording = packed.file.as_ref().map_or(folder.clone(), |name| folder.join(name));
            let path = root.path().join(&world.recording);
            Scanner::open(&path).map_err(|error| anyhow!("the recording of {:?}: {}", world.info.name, error.cause))?;
            (world.is_log, world.recorded_bytes) = (is_foreign(&path), path.metadata()?.len());
        }
        Ok(Unpacked { manifest, folder: root })
    }
}

fn read_manifest(zip: &mut Zip, most: u64, canvas_mb: u16) -> Result<Manifest> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let entry = zip.by_name(ENTRY)?;
    let (bytes, mut text) = (entry.size(), Vec::new());
    ensure!(bytes <= most, "it unpacks to more than {GREATEST_RATIO} times the file's size");
    ensure!(
        bytes <= (u64::from(canvas_mb) << 20) + BESIDE_BOARDS,
        "its boards are over the limit of {canvas_mb} MB (canvas_mb in settings.toml)"
    );
    entry.take(bytes + 1).read_to_end(&mut text).context("it is damaged")?;
    ensure!(text.len() as u64 == bytes, "it is damaged");
    // The version comes first, since a newer one may hold what this cannot read.
    let Versioned { version } = serde_json::from_slice(&text)?;
    ensure!(version == VERSION, "format version {version} needs a newer Agent Canvas; this one reads {VERSION}");
    Ok(serde_json::from_slice(&text)?)
}
