use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use canvas_model::{World, WorldId};
use canvas_system::files::{create_private_folder, identity_at};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

const IMPORT_ENDING: &str = ".agent-canvas-copy.mcap";
const OPENED_ENDING: &str = ".opened";
const LISTED_RECORDINGS: usize = 20;

/// The folder that one engine serves.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// `AGENT_CANVAS_HOME`, or the platform's data folder.
    pub fn locate() -> Result<Self> {
        match std::env::var_os("AGENT_CANVAS_HOME").filter(|path| !path.is_empty()) {
            Some(path) => Ok(Self(std::path::absolute(path)?)),
            None => Self::usual(),
        }
    }

    fn usual() -> Result<Self> {
        let platform = etcetera::base_strategy::choose_native_strategy()
            .context("there is no home folder; set AGENT_CANVAS_HOME")?;
        // Windows copies its other data folder from machine to machine.
        Ok(Self(if cfg!(windows) { platform.cache_dir() } else { platform.data_dir() }.join("agent-canvas")))
    }

    /// Each home has a service of its own. The home must exist.
    pub fn service_name(&self) -> String {
        let real = |home: &Self| home.0.canonicalize().unwrap_or(home.0.clone());
        match Self::usual().is_ok_and(|usual| real(&usual) == real(self)) {
            true => "agent-canvas".into(),
            false => format!("agent-canvas-{}", tag(real(self).as_os_str().as_encoded_bytes())),
        }
    }

    pub fn at(path: &Path) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn create(&self) -> Result<()> {
        create_private_folder(&self.0).with_context(|| self.0.display().to_string())
    }

    /// The lock that makes an engine this home's only one, unless another holds it.
    pub fn try_lock(&self) -> Result<Option<File>> {
        self.create()?;
        let path = self.0.join("engine.lock");
        let file = File::create(&path).with_context(|| path.display().to_string())?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => bail!(
                "{}: this file system gives no locks ({error}), so it cannot hold a home safely; \
                 set AGENT_CANVAS_HOME to a folder on another",
                path.display()
            ),
        }
    }

    pub fn store(&self) -> PathBuf {
        self.0.join("store.sqlite")
    }

    /// Holds the path of the engine's socket, which cannot lie here: a socket's path is limited to 104 bytes.
    pub fn address_file(&self) -> PathBuf {
        self.0.join("engine.address")
    }

    /// Records where the engine listens. Only the holder of the lock may call it.
    pub fn publish_socket(&self, socket: &Path) -> Result<()> {
        let text = format!("{}\n{}", self.lock_identity()?, socket.display());
        canvas_files::write(&self.address_file(), text)
    }

    /// Where an engine of this home last listened. A copy of a home does not inherit its original's.
    pub fn socket(&self) -> Option<PathBuf> {
        let text = std::fs::read_to_string(self.address_file()).ok()?;
        let (identity, socket) = text.split_once('\n')?;
        (identity == self.lock_identity().ok()?).then(|| socket.into())
    }

    fn lock_identity(&self) -> Result<String> {
        let (device, number) = identity_at(&self.0.join("engine.lock"))?;
        Ok(format!("{device}:{number}"))
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("settings.toml")
    }

    /// The folder whose files an agent may show, unless a person names another.
    pub fn workspace(&self, agent: &str) -> PathBuf {
        // A name of dots alone would climb out.
        self.0.join("workspaces").join(if agent.trim_matches('.').is_empty() {
            format!("_{agent}")
        } else {
            agent.replace(|letter| std::path::is_separator(letter) || cfg!(windows) && letter == ':', "_")
        })
    }

    /// The folder of workers' manifests.
    pub fn workers(&self) -> PathBuf {
        self.0.join("workers")
    }

    pub fn worker_logs(&self) -> PathBuf {
        self.workers().join("logs")
    }

    pub fn worker_log(&self, name: &str) -> PathBuf {
        self.worker_logs().join(format!("{name}.log"))
    }

    pub fn refresh_commands(&self) -> PathBuf {
        self.0.join("refresh-commands.toml")
    }

    /// What the latest command that refreshed a board printed.
    pub fn refresh_log(&self, board: &str) -> PathBuf {
        self.0.join("refresh-logs").join(format!("{}-{}.log", file_stem(board), tag(board.as_bytes())))
    }

    pub fn log_file(&self) -> PathBuf {
        self.0.join("engine.log")
    }

    /// Where the converted copy of a world's file goes.
    pub(crate) fn import(&self, world: WorldId) -> PathBuf {
        self.0.join("imports").join(format!("{}{IMPORT_ENDING}", world.0))
    }

    /// The copies that exist. Any folder can be made a home, so other files there are someone else's.
    pub(crate) fn imports(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let entries = std::fs::read_dir(self.0.join("imports")).into_iter().flatten().flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(IMPORT_ENDING)).map(|entry| entry.path())
    }

    /// Holds what canvas files bring, until all of it has been checked.
    pub(crate) fn unpacking(&self) -> PathBuf {
        self.0.join("imports").join("agent-canvas-unpacking")
    }

    /// Removes what a killed engine left there.
    pub fn clear_unpacking(&self) {
        std::fs::remove_dir_all(self.unpacking()).ok();
    }

    pub fn new_recording(&self, name: &str) -> PathBuf {
        self.free_among_recordings(name, ".mcap")
    }

    /// A folder for the recordings of a canvas file, which lie one level further down.
    pub(crate) fn new_opened_folder(&self, name: &str) -> PathBuf {
        self.free_among_recordings(name, OPENED_ENDING)
    }

    fn free_among_recordings(&self, name: &str, ending: &str) -> PathBuf {
        let stem = format!("{}-{}", jiff::Zoned::now().strftime("%Y-%m-%d-%H%M%S"), file_stem(name));
        let folder = self.0.join("recordings");
        let mut path = folder.join(format!("{stem}{ending}"));
        for number in 2.. {
            if !path.exists() {
                break;
            }
            path = folder.join(format!("{stem}-{number}{ending}"));
        }
        path
    }

    pub(crate) fn latest_recordings(&self) -> Vec<PathBuf> {
        let within = |path: PathBuf| match path.to_string_lossy().ends_with(OPENED_ENDING) {
            true => last_first(&path).iter().flat_map(|folder| last_first(folder)).collect(),
            false => vec![path],
        };
        let paths = last_first(&self.0.join("recordings")).into_iter().flat_map(within);
        let is_listed = |path: &PathBuf| path.extension().is_some_and(|end| end == "mcap") && path.to_str().is_some();
        paths.filter(is_listed).take(LISTED_RECORDINGS).collect()
    }
}

fn last_first(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

/// Whether its recording is a copy that the engine made for it, and so goes with it.
pub(crate) fn has_own_copy(world: &World) -> bool {
    world.imported_from.is_some()
        || world.contrast.is_some() && world.recording.to_string_lossy().ends_with(IMPORT_ENDING)
}

/// Tells apart names that look alike as part of a file's.
pub(crate) fn tag(name: &[u8]) -> String {
    Sha256::digest(name).iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}

/// A name as part of a file name.
pub(crate) fn file_stem(name: &str) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase().chars().take(48).collect()
}
