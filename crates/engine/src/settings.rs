//! The home's `settings.toml`.

use anyhow::{Context, Result, bail};
use canvas_model::limits;
use serde::Deserialize;

use crate::Home;

/// A file that states none has this one.
const VERSION: i64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub limits: Limits,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub components_per_board: usize,
    pub boards_per_agent: usize,
    /// As JSON, with its images.
    pub component_mb: u16,
    /// All boards together, which a viewer gets in one message.
    pub canvas_mb: u16,
    pub versions_per_board: u32,
    /// All boards' earlier versions together.
    pub versions_mb: u32,
    /// The least time from one version of a board to the next that is kept before a patch.
    pub version_minutes: u32,
    /// All spans together, packed.
    pub traces_mb: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            components_per_board: limits::COMPONENTS_PER_BOARD,
            boards_per_agent: 100,
            component_mb: 64,
            canvas_mb: 1024,
            versions_per_board: 50,
            versions_mb: 512,
            version_minutes: 10,
            traces_mb: 8192,
        }
    }
}

impl Settings {
    pub fn read(home: &Home) -> Result<Self> {
        let path = home.settings();
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Self::default()),
            text => text.with_context(|| path.display().to_string())?,
        };
        let stated = text.parse::<toml::Table>().ok().and_then(|all| all.get("version")?.as_integer());
        if let Some(newer) = stated.filter(|stated| *stated > VERSION) {
            bail!("{}: it is of version {newer}, which needs a newer Agent Canvas", path.display());
        }
        toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            anyhow::anyhow!("{}: line {line}: {}", path.display(), error.message())
        })
    }
}
