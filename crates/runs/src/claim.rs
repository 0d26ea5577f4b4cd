//! What a folder is for. The first writer states it, and every later one must agree.

use std::{fs::File, io::Write, path::Path};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    CLAIM, FORMAT_VERSION, SUMMARY, WRITERS,
    summary::{check_version, parse, read_bytes, refuse_newer},
};

/// How the name of a claim ends until it is whole.
const DRAFT: &str = ".draft";
/// In one refusal.
const MOST_NAMED: usize = 8;
const LONGEST_SHOWN: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// All that decides the results. A run resumes only with the same.
    pub settings: Value,
    /// What may differ when it resumes, such as the versions of programs. The first writer's is kept.
    pub about: Value,
    /// The episodes of all shards together.
    pub planned: Option<usize>,
    pub ground_truth: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: Option<u32>,
    #[serde(flatten)]
    claim: Claim,
}

impl Claim {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(CLAIM);
        refuse_newer(&path)?;
        let stored: Stored = parse(&read_bytes(&path)?).with_context(|| path.display().to_string())?;
        let version = stored.version.with_context(|| format!("{}: it is another program's file", path.display()))?;
        check_version(version, &path)?;
        Ok(stored.claim)
    }

    /// Refuses a folder that [`RunWriter::claim`](crate::RunWriter::claim) would, and changes nothing.
    /// Returns whether the run has begun.
    pub fn check(&self, folder: &Path) -> Result<bool> {
        if !folder.exists() {
            return Ok(false);
        }
        // Listed first: whatever another shard has made by now, it made after its claim.
        let mut names = folder.read_dir().with_context(|| folder.display().to_string())?.flatten();
        let other = names.find(|entry| !entry.file_name().to_string_lossy().ends_with(DRAFT));
        refuse_newer(&folder.join(SUMMARY))?;
        if !folder.join(CLAIM).exists() {
            let Some(other) = other else { return Ok(false) };
            let held = if crate::is_run(folder) {
                "a run that cannot be resumed".into()
            } else {
                format!("something else ({})", other.file_name().display())
            };
            bail!("{}: the folder holds {held}; choose another", folder.display());
        }
        let mut changes = Vec::new();
        differences("", &Self::read(folder)?.settings, &self.settings, &mut changes);
        let more =
            if changes.len() > MOST_NAMED { format!("; and {} more", changes.len() - MOST_NAMED) } else { "".into() };
        changes.truncate(MOST_NAMED);
        ensure!(
            changes.is_empty(),
            "{}: the run there has other settings: {}{more}. Give the same to resume it, or choose another folder",
            folder.display(),
            changes.join("; ")
        );
        Ok(true)
    }

    pub(crate) fn stake(&self, folder: &Path) -> Result<()> {
        if !self.check(folder)? {
            let path = folder.join(CLAIM);
            let write = || -> std::io::Result<()> {
                std::fs::create_dir_all(folder)?;
                // Made so, it is as readable to others as any file of the user's.
                let mut draft = tempfile::Builder::new()
                    .prefix(".")
                    .suffix(DRAFT)
                    .make_in(folder, |path| File::create_new(path))?;
                let stored = Stored { version: Some(FORMAT_VERSION), claim: self.clone() };
                draft.write_all((serde_json::to_string_pretty(&stored)? + "\n").as_bytes())?;
                draft.as_file().sync_data()?;
                draft.persist_noclobber(&path).map(drop).map_err(|failure| failure.error)
            };
            match write() {
                Err(_) if path.exists() => drop(self.check(folder)?),
                written => written.with_context(|| path.display().to_string())?,
            }
        }
        std::fs::create_dir_all(folder.join(WRITERS)).with_context(|| folder.display().to_string())
    }
}

fn differences(place: &str, was: &Value, is: &Value, found: &mut Vec<String>) {
    let inside = |name: &str| if place.is_empty() { name.into() } else { format!("{place}.{name}") };
    match (was, is) {
        (Value::Object(old), Value::Object(new)) => {
            for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
                differences(&inside(name), &was[name], &is[name], found);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                let id = old["id"].as_str().filter(|_| old["id"] == new["id"]);
                differences(&id.map_or_else(|| format!("{place}[{index}]"), inside), old, new, found);
            }
        }
        (Value::Number(old), Value::Number(new)) if old.is_f64() != new.is_f64() && old.as_f64() == new.as_f64() => {}
        _ if was == is => {}
        _ => found.push(format!("`{place}` was {}, and is now {}", shown(was), shown(is))),
    }
}

fn shown(value: &Value) -> String {
    match value.to_string() {
        _ if value.is_null() => "not set".into(),
        text if text.chars().count() > LONGEST_SHOWN => format!("{text:.LONGEST_SHOWN$}…"),
        text => text,
    }
}
