//! Changing the settings' models, and leaving the rest of the file as a person wrote it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use toml::{Table, Value};

use crate::{SETTINGS_FILE, SETTINGS_VERSION, Settings};

/// Takes the place of any of that name, and becomes the default.
pub fn add_model(home: &Path, name: &str, fields: serde_json::Value) -> Result<Settings> {
    let section = toml::to_string(&serde_json::json!({"models": {name: fields}}))?;
    // So that a mistake is not given the number of a line that was never written.
    let alone = Settings::parse(&format!("version = {SETTINGS_VERSION}\n{section}"));
    alone.map_err(|error| anyhow!("{}", error.to_string().split_once(": ").unwrap_or_default().1))?;
    rewrite(home, |text, _| Ok(format!("{}\n\n{section}", with_default(&without(text, name), Some(name)).trim_end())))
}

pub fn choose_default(home: &Path, name: &str) -> Result<Settings> {
    rewrite(home, |text, old| Ok(with_default(text, Some(old.model(Some(name))?.0))))
}

pub fn remove_model(home: &Path, name: &str) -> Result<Settings> {
    rewrite(home, |text, old| {
        let name = old.model(Some(name))?.0;
        let default = old.model(None).ok().map(|(default, _)| default).filter(|default| *default != name);
        let rest = without(text, name);
        ensure!(rest != text, "{name} has no section of its own; remove it by hand");
        Ok(with_default(&rest, default))
    })
}

fn header(line: &str) -> Option<Table> {
    line.trim_start().starts_with('[').then(|| line.parse().ok())?
}

fn without(text: &str, name: &str) -> String {
    let mut is_within = false;
    let kept = text.split_inclusive('\n').filter(|line| {
        if let Some(header) = header(line) {
            is_within = header.get("models").is_some_and(|models| models.get(name).is_some());
        }
        !is_within || line.trim_start().starts_with('#')
    });
    kept.collect()
}

fn with_default(text: &str, name: Option<&str>) -> String {
    let sets = |line: &str, key| line.parse::<Table>().is_ok_and(|table| table.contains_key(key));
    let (mut changed, mut is_top) = (String::new(), true);
    for line in text.split_inclusive('\n') {
        is_top &= header(line).is_none();
        if is_top && sets(line, "version") {
            changed += &format!("{}\n", line.trim_end());
            changed.extend(name.map(|name| format!("default = {}\n", Value::from(name))));
        } else if !(is_top && sets(line, "default")) {
            changed += line;
        }
    }
    changed
}

/// A file that cannot be read is not touched, and neither is one that could not be read afterwards.
fn rewrite(home: &Path, edit: impl FnOnce(&str, &Settings) -> Result<String>) -> Result<Settings> {
    let (old, path) = (Settings::read(home)?, home.join(SETTINGS_FILE));
    let path = path.canonicalize().unwrap_or(path);
    let text = if path.exists() { std::fs::read_to_string(&path)? } else { String::new() };
    let text = text.trim_start_matches('\u{feff}');
    let is_blank = text.parse::<Table>()?.is_empty();
    let text = edit(&if is_blank { format!("version = {SETTINGS_VERSION}\n{text}") } else { text.into() }, &old)?;
    let new = Settings::parse(&text).with_context(|| format!("{} must be changed by hand", path.display()))?;
    canvas_files::write_private(&path, text).map(|()| new)
}
