//! The home's `assistant.toml`.

use std::{
    collections::BTreeMap,
    io::ErrorKind,
    num::{NonZeroU32, NonZeroU64},
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail};
use reqwest::Url;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

pub const SETTINGS_FILE: &str = "assistant.toml";
pub const SETTINGS_VERSION: u32 = 1;
/// What is said wherever a model is needed and there is none.
pub const NO_MODEL: &str = "No model is set up. For a local one, start llama.cpp's `llama-server` and run \
    `agent-canvas model add NAME --url http://127.0.0.1:8080/v1`. For a hosted one, export its key and run \
    `agent-canvas model add MODEL --provider anthropic` (or `openai`, or `gemini`).";

const MOST_BYTES: u64 = 1 << 20;
const KEY_ADVICE: &str = "keys do not belong in this file: export the key as an environment variable, \
    and give that variable's name, as in key_env = \"MY_API_KEY\"";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: u32,
    /// It may be left out while there is one model.
    default: Option<Spanned<String>>,
    pub models: BTreeMap<String, Model>,
    pub budget: Budget,
    pub mcp: BTreeMap<String, Spanned<McpServer>>,
    /// Outside tools that need no confirmation, as `server__tool` or `server__*`.
    pub allowed_tools: Vec<String>,
    /// Other agents, whose boards' refreshes and actions the assistant carries out.
    pub stands_in_for: Vec<String>,
    pub transcription: Option<Endpoint>,
    pub speech: Option<Endpoint>,
    /// Programs with their arguments, in place of those that a window finds.
    pub recorder: Vec<String>,
    pub player: Vec<String>,
    pub agents: BTreeMap<String, RemoteAgent>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// Or any server that speaks its chat completions.
    #[default]
    OpenAi,
    Anthropic,
    Gemini,
}

impl Provider {
    /// Its own address, and the variable that usually holds its key.
    fn own(self) -> (&'static str, &'static str) {
        match self {
            Self::OpenAi => ("https://api.openai.com/v1/", "OPENAI_API_KEY"),
            Self::Anthropic => ("https://api.anthropic.com/v1/", "ANTHROPIC_API_KEY"),
            Self::Gemini => ("https://generativelanguage.googleapis.com/v1beta/", "GEMINI_API_KEY"),
        }
    }

    /// As `gen_ai.provider.name` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gcp.gemini",
        }
    }

    /// It ends in a slash, so that a path can be joined to it.
    fn address(self, given: &Option<WebAddress>) -> Url {
        let mut address = given.as_ref().map_or_else(|| self.own().0.parse().unwrap(), |given| given.0.clone());
        address.set_path(&format!("{}/", address.path().trim_end_matches('/')));
        address
    }

    /// The usual key goes only to the provider's own address.
    fn variable<'a>(self, address: &Option<WebAddress>, named: &'a Option<Variable>) -> Option<&'a str> {
        let is_own = self.address(address).origin() == self.address(&None).origin();
        named.as_ref().map(|named| named.0.as_str()).or(is_own.then_some(self.own().1))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    #[serde(default)]
    pub provider: Provider,
    /// As its provider names it.
    pub model: String,
    base_url: Option<WebAddress>,
    key_env: Option<Variable>,
    context: Option<NonZeroU32>,
    max_output: Option<NonZeroU32>,
    images: Option<bool>,
    pub temperature: Option<f64>,
    /// How long the server may be silent.
    pub stall_seconds: Option<NonZeroU32>,
    pub retries: Option<u8>,
    /// Further fields of each request.
    pub extra: Option<Map<String, Value>>,
}

impl Model {
    pub fn address(&self) -> Url {
        self.provider.address(&self.base_url)
    }

    pub fn variable(&self) -> Option<&str> {
        self.provider.variable(&self.base_url, &self.key_env)
    }

    /// Of a model on another server, little is assumed.
    fn is_hosted(&self) -> bool {
        self.provider != Provider::OpenAi || self.address().origin() == self.provider.address(&None).origin()
    }

    /// In tokens.
    pub fn context(&self) -> u32 {
        self.context.map_or(if self.is_hosted() { 128_000 } else { 8192 }, NonZeroU32::get)
    }

    /// In tokens.
    pub fn max_output(&self) -> u32 {
        self.max_output.map_or((self.context() / 4).clamp(1, 16_000), NonZeroU32::get)
    }

    pub fn takes_images(&self) -> bool {
        self.images.unwrap_or(self.is_hosted())
    }
}

/// An OpenAI-compatible server for speech.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub model: String,
    base_url: Option<WebAddress>,
    key_env: Option<Variable>,
    pub voice: Option<String>,
    pub language: Option<String>,
}

impl Endpoint {
    /// It ends in a slash.
    pub fn address(&self) -> Url {
        Provider::OpenAi.address(&self.base_url)
    }

    pub fn variable(&self) -> Option<&str> {
        Provider::OpenAi.variable(&self.base_url, &self.key_env)
    }
}

/// An agent that speaks AG-UI. It needs an entry only for a token, a name, or fewer tools.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoteAgent {
    pub url: WebAddress,
    /// Holds the bearer token.
    pub key_env: Option<Variable>,
    /// The canvas tools that it is offered, if not all.
    pub tools: Option<Vec<String>>,
}

/// Tokens bound what has no known price.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub rounds: NonZeroU32,
    pub turn_tokens: NonZeroU64,
    pub day_tokens: NonZeroU64,
    pub turn_dollars: Dollars,
    pub day_dollars: Dollars,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            rounds: NonZeroU32::new(20).unwrap(),
            turn_tokens: NonZeroU64::new(500_000).unwrap(),
            day_tokens: NonZeroU64::new(5_000_000).unwrap(),
            turn_dollars: Dollars(2.0),
            day_dollars: Dollars(10.0),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct McpServer {
    /// A program and its arguments, or else `url`.
    #[serde(default)]
    pub command: Vec<String>,
    /// The variables that the program is given, beyond the few that every program needs.
    #[serde(default)]
    pub pass_env: Vec<Variable>,
    pub url: Option<WebAddress>,
    /// Holds the bearer token for `url`.
    pub key_env: Option<Variable>,
}

#[derive(Clone, Copy, Debug)]
pub struct Dollars(pub f64);

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let amount = f64::deserialize(from)?;
        (amount > 0.0).then_some(Self(amount)).ok_or_else(|| Error::custom("an amount must be above 0"))
    }
}

/// The name of an environment variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable(pub String);

impl<'de> Deserialize<'de> for Variable {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let name = String::deserialize(from)?;
        // Some keys are made of the same characters as names, but are long and of mixed case.
        let is_like_key = name.len() > 24 && name != name.to_uppercase() && name != name.to_lowercase();
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        (is_name && !is_like_key).then_some(Self(name)).ok_or_else(|| Error::custom(KEY_ADVICE))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct WebAddress(pub Url);

impl<'de> Deserialize<'de> for WebAddress {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let address =
            Url::parse(&String::deserialize(from)?).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let address = address.ok_or_else(|| Error::custom("an address looks like http://127.0.0.1:8080/v1"))?;
        let has_key = !address.username().is_empty()
            || address.password().is_some()
            || address.query_pairs().any(|(name, _)| names_key(&name));
        (!has_key).then_some(Self(address)).ok_or_else(|| Error::custom(KEY_ADVICE))
    }
}

fn names_key(name: &str) -> bool {
    let name = name.to_lowercase().replace(['-', '_'], "");
    ["key", "token", "secret", "password", "authorization"].contains(&name.as_str())
        || ["apikey", "accesstoken"].iter().any(|end| name.ends_with(end))
}

/// Where a field is named like a key. A model or a server may have any name.
fn find_key(table: &DeTable) -> Option<usize> {
    table.iter().find_map(|(name, value)| match value.get_ref() {
        DeValue::Table(inner) => find_key(inner),
        _ => names_key(name.get_ref()).then_some(name.span().start),
    })
}

impl Settings {
    /// Without a file, nothing is set up.
    pub fn read(home: &Path) -> Result<Self> {
        let path = home.join(SETTINGS_FILE);
        let read = || match std::fs::metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Ok(file) if !file.is_file() || file.len() > MOST_BYTES => bail!("it is not a file of at most 1 MB"),
            _ => Self::parse(&std::fs::read_to_string(&path)?),
        };
        read().map_err(|error| anyhow!("{}: {error:#}", path.display()))
    }

    /// An error names the line and does not quote it, since it may hold a key.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let at = |place: usize, why: &str| {
            anyhow!("line {}: {why}", text.bytes().take(place).filter(|&byte| byte == b'\n').count() + 1)
        };
        let placed = |error: toml::de::Error| {
            let why = error.message().split_once("string \"").and_then(|(before, rest)| {
                Some(format!("{before}a string, expected{}", rest.rsplit_once(", expected")?.1))
            });
            at(error.span().map_or(0, |span| span.start), why.as_deref().unwrap_or(error.message()))
        };
        let table = DeTable::parse(text).map_err(placed)?;
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        match toml::from_str::<Versioned>(text).map_err(placed)?.version {
            Some(SETTINGS_VERSION) => {}
            None if table.get_ref().is_empty() => {}
            Some(newer @ 2..) => bail!("it is of version {newer}, which needs a newer agent-canvas"),
            _ => bail!("line 1: it must begin with `version = {SETTINGS_VERSION}`"),
        }
        if let Some(place) = find_key(table.get_ref()) {
            return Err(at(place, KEY_ADVICE));
        }
        let settings: Self = toml::from_str(text).map_err(placed)?;
        if let Some(default) = &settings.default {
            settings.model(None).map_err(|error| at(default.span().start, &error.to_string()))?;
        }
        for (name, server) in &settings.mcp {
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
            if !(1..=24).contains(&name.len()) || !name.chars().all(is_plain) || name.contains("__") {
                return Err(at(server.span().start, "a server's name has up to 24 letters, digits, - and single _"));
            }
            if server.get_ref().command.is_empty() == server.get_ref().url.is_none() {
                return Err(at(server.span().start, "a server needs either `command` or `url`"));
            }
        }
        Ok(settings)
    }

    /// The one that has this name in the file or at its provider. Without a name, the default.
    pub fn model(&self, name: Option<&str>) -> Result<(&str, &Model)> {
        let (first, _) = self.models.first_key_value().context(NO_MODEL)?;
        let names = || self.models.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        let name = name.or(self.default.as_ref().map(|name| name.get_ref().as_str()));
        let name = name.or((self.models.len() == 1).then_some(first.as_str()));
        let name =
            name.with_context(|| format!("{SETTINGS_FILE} needs `default = \"NAME\"`, with one of {}", names()))?;
        let found = self.models.get_key_value(name).or_else(|| self.models.iter().find(|(_, one)| one.model == name));
        let (name, model) = found.with_context(|| format!("no model is named {name:?}; there are {}", names()))?;
        Ok((name, model))
    }

    /// Why the default model cannot be called, if there are any models.
    pub fn problem(&self) -> Option<String> {
        match self.model(None) {
            Ok((_, model)) => self.keys().get(model.variable()?).err(),
            Err(error) => (!self.models.is_empty()).then(|| error.to_string()),
        }
    }

    /// Those that may hold a key.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        let servers = self.mcp.values().map(Spanned::get_ref);
        let of_servers = servers.flat_map(|server| server.pass_env.iter().chain(&server.key_env));
        let of_servers = of_servers.chain(self.agents.values().filter_map(|agent| agent.key_env.as_ref()));
        let of_speech = self.transcription.iter().chain(&self.speech).filter_map(Endpoint::variable);
        self.models.values().filter_map(Model::variable).chain(of_speech).chain(of_servers.map(|name| name.0.as_str()))
    }
}
