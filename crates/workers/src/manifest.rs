//! `NAME.toml`: how a worker is started.

use std::{
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_model::BUILT_IN_WORKER;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toml::Spanned;

const VERSION: i64 = 1;
const MOST_INSTANCES: u32 = 64;
const LONGEST_NAME: usize = 48;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    version: i64,
    pub interpreter: Option<String>,
    pub command: Vec<String>,
    /// From the manifest's folder.
    pub directory: Option<String>,
    pub instances: Option<u32>,
    /// It starts again whenever it ends, and with the engine, until it is stopped by name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub restart: bool,
    /// How many of its ended episodes stay. Without it, all do.
    pub keep: Option<u32>,
    #[serde(default, skip_serializing_if = "toml::Table::is_empty")]
    pub settings: toml::Table,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

impl Manifest {
    pub fn new(command: Vec<String>) -> Self {
        let (interpreter, directory, instances, restart, keep, settings, env) = Default::default();
        Self { version: VERSION, interpreter, command, directory, instances, restart, keep, settings, env }
    }

    /// Each manifest in a folder by its worker's name, or one line on what is wrong with it.
    pub fn read_all(folder: &Path) -> BTreeMap<String, Result<Self, String>> {
        let read = |path: PathBuf| {
            let name = path.file_name()?.to_str()?.strip_suffix(".toml")?;
            let manifest = || Self::read(&path, name).map_err(|error| format!("{}: {error:#}", path.display()));
            // Editors keep hidden files beside the one that is open.
            (!name.starts_with('.') && path.is_file()).then(|| (name.to_owned(), manifest()))
        };
        std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| read(entry.path())).collect()
    }

    fn read(path: &Path, name: &str) -> Result<Self> {
        check_name(name)?;
        Self::parse(&std::fs::read_to_string(path)?)
    }

    fn parse(text: &str) -> Result<Self> {
        let at = |offset: usize, cause: &str| {
            let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
            anyhow!("line {line}: {}", cause.trim().replace('\n', "; "))
        };
        let locate = |error: toml::de::Error| at(error.span().map_or(0, |span| span.start), error.message());
        let fields: BTreeMap<Spanned<String>, toml::Value> = toml::from_str(text).map_err(locate)?;
        let refuse =
            |key: &str, cause: &str| at(fields.get_key_value(key).map_or(0, |(key, _)| key.span().start), cause);
        // The version comes first, since a newer one may have fields that this does not know.
        if fields.get("version").and_then(toml::Value::as_integer) != Some(VERSION) {
            bail!(refuse("version", &format!("this program reads manifests with `version = {VERSION}`")));
        }
        let manifest: Self = toml::from_str(text).map_err(locate)?;
        if manifest.command.is_empty() {
            bail!(refuse("command", "`command` is empty"));
        }
        if !(1..=MOST_INSTANCES).contains(&manifest.instances.unwrap_or(1)) {
            bail!(refuse("instances", &format!("`instances` must be 1 to {MOST_INSTANCES}")));
        }
        Ok(manifest)
    }

    /// Takes `KEY=VALUE`. A value that is not TOML, such as a bare word or a path, is text.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let parts = assignment.split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, text) = parts.with_context(|| format!("the setting {assignment:?} is not KEY=VALUE"))?;
        let value = text.parse().ok().filter(|value: &toml::Value| !value.is_datetime());
        self.settings.insert(key.into(), value.unwrap_or_else(|| text.into()));
        Ok(())
    }

    /// Refuses to replace a file.
    pub fn write(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        check_name(name)?;
        let (path, text) = (folder.join(format!("{name}.toml")), toml::to_string(self)?);
        Self::parse(&text)?;
        ensure!(!path.exists(), "{} exists; edit it, or remove it first", path.display());
        std::fs::create_dir_all(folder)
            .and_then(|()| canvas_system::files::options(0o600).write(true).create_new(true).open(&path))
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| path.display().to_string())?;
        Ok(path)
    }

    /// What its processes are called: `name`, or `name.1`, `name.2` and so on.
    pub fn instance_names(&self, name: &str) -> Vec<String> {
        match self.instances.unwrap_or(1) {
            1 => vec![name.into()],
            count => (1..=count).map(|number| format!("{name}.{number}")).collect(),
        }
    }

    /// The command of one instance. `folder` holds the manifest.
    pub fn launcher(&self, instance: &str, folder: &Path, home: &Path) -> Result<Command> {
        let directory = self.directory.as_ref().map_or(folder.into(), |given| folder.join(expand(given)));
        ensure!(directory.is_dir(), "the directory {} does not exist", directory.display());
        let mut words = self.interpreter.iter().chain(&self.command);
        let program = words.next().context("`command` is empty")?;
        // Systems differ on what a relative program is relative to.
        let mut command = Command::new(if program.contains(std::path::is_separator) {
            directory.join(expand(program))
        } else {
            program.into()
        });
        command
            .args(words)
            .current_dir(directory)
            // Python then prints as it goes, and leaves a traceback when native code crashes.
            .envs([("PYTHONUNBUFFERED", "1"), ("PYTHONFAULTHANDLER", "1")])
            // Or it would stream to whichever engine the shell that started this one uses.
            .env_remove("AGENT_CANVAS_ADDRESS")
            .envs(&self.env)
            .env("AGENT_CANVAS_HOME", home)
            .env("AGENT_CANVAS_WORKER", instance)
            .env("AGENT_CANVAS_INSTANCE", instance.split_once('.').map_or("1", |(_, number)| number))
            .env("AGENT_CANVAS_SETTINGS", json(&self.settings.clone().into()).to_string());
        Ok(command)
    }
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    ensure!(
        is_plain && (1..=LONGEST_NAME).contains(&name.len()),
        "a worker's name is 1 to {LONGEST_NAME} letters, digits, hyphens and underscores, which {name:?} is not"
    );
    ensure!(name != BUILT_IN_WORKER, "{name} is the name of the built-in simulator");
    Ok(())
}

/// With `~/` as the home folder.
pub fn expand(path: &str) -> PathBuf {
    path.strip_prefix("~/").zip(std::env::home_dir()).map_or(path.into(), |(rest, home)| home.join(rest))
}

fn json(value: &toml::Value) -> Value {
    match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.iter().map(json).collect(),
        toml::Value::Table(fields) => fields.iter().map(|(key, value)| (key.clone(), json(value))).collect(),
        plain => serde_json::to_value(plain).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_line_and_the_cause() {
        let cases = [
            ("command = ['a']", "line 1: this program reads manifests with `version = 1`"),
            ("novelty = 1\nversion = 2", "line 2: this program reads"),
            ("version = 1", "missing field `command`"),
            ("version = 1\ncommand = 'a b'", "line 2: invalid type: string"),
            ("version = 1\n\ncommand = []", "line 3: `command` is empty"),
            ("version = 1\ncommand = ['a']\ninstances = 0", "line 3: `instances` must be 1 to 64"),
            ("version = 1\ncommand = ['a']\ninterpeter = 'b'", "line 3: unknown field `interpeter`"),
            ("version = 1\ncommand = ['a']\n[env]\nA = 1", "line 4: invalid type: integer"),
            ("version = 1\ncommand = ['é", "line 2: "),
        ];
        for (text, cause) in cases {
            let error = Manifest::parse(text).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains('\n'), "{error}");
        }
    }

    #[test]
    fn what_is_written_is_read_back_and_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let mut manifest = Manifest::new(vec!["a".into()]);
        for assignment in ["seed=3", "scene=/a/b=c.glb", "size=[4, 5]", "day=2026-01-02", "id='7'", "fast=true"] {
            manifest.set(assignment).unwrap();
        }
        assert!(manifest.set("seed").is_err());
        let expected = r#"{"day":"2026-01-02","fast":true,"id":"7","scene":"/a/b=c.glb","seed":3,"size":[4,5]}"#;
        assert_eq!(json(&manifest.settings.clone().into()), serde_json::from_str::<Value>(expected).unwrap());
        manifest.write(folder.path(), "one").unwrap();
        for name in ["one", "../up", "a.b", "", BUILT_IN_WORKER] {
            assert!(manifest.write(folder.path(), name).is_err(), "{name}");
        }
        assert_eq!(Manifest::read_all(folder.path()), [("one".into(), Ok(manifest))].into());
    }
}
