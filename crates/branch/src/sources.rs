//! Finding the files that a recording's run read. It may name any, so one counts only if the recording has its fingerprint.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use canvas_graph::Settings;
use canvas_nodes::{
    Lent, Place,
    script::{Source, fingerprint},
};

use crate::Original;

const MOST_SOURCES: usize = 1000;
/// How many of a path's last parts are looked for around the recording.
const TAIL_PARTS: usize = 8;
const SCENES: &str = "scenes";

/// Where a person says that the episode's files are now. These need no fingerprint.
#[derive(Clone, Default)]
pub struct Moved {
    pub episodes: Option<PathBuf>,
    pub scene: Option<PathBuf>,
    pub scenes: Option<PathBuf>,
}

impl Original {
    /// Has a run play this recording's episode, and read nothing else.
    pub fn lend(&self, place: Place, moved: &Moved, worker: Option<String>) -> Result<Place> {
        let lent = || {
            let mut episode = self.environment.clone().context("it has no episode: its run reset no environment")?;
            ensure!(self.sources.len() <= MOST_SOURCES, "it names more than {MOST_SOURCES} files");
            let mut lent = Lent { worker, ..Lent::default() };
            let files = self.sources.iter().filter(|source| source.fingerprint.is_some());
            lent.files.extend(files.filter_map(|source| Some((source.named.clone(), self.find(source)?))));
            for (key, given) in [("episodes", &moved.episodes), ("scene", &moved.scene)] {
                let named = settle(&mut episode, key, given.as_deref())?;
                lent.files.extend(given.iter().map(|_| (named.clone(), PathBuf::from(&named))));
                let was = self.source(&named).map_or(Path::new(&named), |source| &source.path).display();
                let advice = format!("`branch --{key}` says where it is now");
                ensure!(named.is_empty() || lent.files.contains_key(&named), "{was} has gone or changed: {advice}");
            }
            let named = episode.get(SCENES).and_then(|named| named.as_str());
            let found = named.and_then(|named| self.find(self.source(named)?));
            // Without it, the scenes may yet be beside the episodes.
            episode.shift_remove(SCENES);
            settle(&mut episode, SCENES, moved.scenes.as_deref().or(found.as_deref()))?;
            Ok(Place { episode, lent: Some(lent), ..place })
        };
        lent().with_context(|| self.path.display().to_string())
    }

    fn source(&self, named: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.named == named)
    }

    /// Where it was or, if it has moved along with the recording, in one of the folders around that.
    fn find(&self, source: &Source) -> Option<PathBuf> {
        let parts: Vec<_> = source.path.iter().filter(|part| *part != "/").collect();
        let tails =
            (1..=parts.len().min(TAIL_PARTS)).rev().map(|count| PathBuf::from_iter(&parts[parts.len() - count..]));
        let nearby = tails.flat_map(|tail| self.path.ancestors().skip(1).map(move |folder| folder.join(&tail)));
        std::iter::once(source.path.clone()).chain(nearby).find(|path| match &source.fingerprint {
            // The length is compared first, so that no other file is opened.
            Some(known) => {
                path.metadata().is_ok_and(|file| file.len() > 0 && known.starts_with(&format!("{}:", file.len())))
                    && fingerprint(path).as_ref() == Some(known)
            }
            None => path.is_dir(),
        })
    }
}

/// Gives the setting, which is now there even if it is empty, so that the graph's own does not count.
fn settle(episode: &mut Settings, key: &str, given: Option<&Path>) -> Result<String> {
    let given = given.map(|path| path.canonicalize().with_context(|| path.display().to_string())).transpose()?;
    let recorded = || episode.get(key).and_then(|named| named.as_str()).unwrap_or_default().to_owned();
    let named = given.map_or_else(recorded, |path| path.display().to_string());
    episode.insert(key.into(), named.as_str().into());
    Ok(named)
}
