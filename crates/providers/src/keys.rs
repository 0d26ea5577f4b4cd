//! Keys come from the environment: this process's own, or what a client lent it. They stay in memory.

use std::{collections::BTreeMap, path::Path, sync::Mutex};

use canvas_model::{ChatOrder, Secrets};
use serde_json::Value;

use crate::Settings;

/// What is shorter is a stand-in such as `none`, and would be found in ordinary text.
const SHORTEST_KEY: usize = 8;

/// Like the environment, it is the whole process's. Unlike it, no child inherits it.
static LENT: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// These count before this process's own variables from now on.
pub fn lend(secrets: Secrets) {
    LENT.lock().unwrap().extend(secrets.0);
}

/// What a window or a command on the engine's machine sends first: those of its variables that the settings name.
/// It is absent if there are none. It reads a file.
pub fn lending(home: &Path) -> Option<ChatOrder> {
    let Keys(secrets) = Settings::read(home).ok()?.keys();
    (!secrets.0.is_empty()).then_some(ChatOrder::Lend(secrets))
}

/// The values of the variables that the settings name.
#[derive(Clone, Debug, Default)]
pub struct Keys(Secrets);

impl Settings {
    pub fn keys(&self) -> Keys {
        let lent = LENT.lock().unwrap();
        let found = self.variables().filter_map(|name| {
            let value = lent.get(name).cloned().or_else(|| std::env::var(name).ok())?;
            Some((name.to_owned(), value.trim().to_owned())).filter(|(_, value)| !value.is_empty())
        });
        Keys(Secrets(found.collect()))
    }
}

impl Keys {
    /// The error says what to do.
    pub fn get(&self, variable: &str) -> Result<&str, String> {
        let value = self.0.0.get(variable).map(String::as_str);
        value.ok_or_else(|| format!("{variable} is not set: export it, and then start agent-canvas from that shell"))
    }

    /// Puts each variable's name in the place of its value.
    pub fn scrub(&self, text: impl Into<String>) -> String {
        let keys = self.0.0.iter().filter(|(_, key)| key.len() >= SHORTEST_KEY);
        keys.fold(text.into(), |text, (name, key)| match text.contains(key) {
            true => text.replace(key, &format!("[{name}]")),
            false => text,
        })
    }

    pub fn scrub_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.scrub(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_json(item)),
            Value::Object(fields) => {
                let scrubbed = std::mem::take(fields).into_iter().map(|(name, mut field)| {
                    self.scrub_json(&mut field);
                    (self.scrub(name), field)
                });
                *fields = scrubbed.collect();
            }
            _ => {}
        }
    }
}
