//! Puts this program in a Linux desktop's menu, and has the desktop hand `agent-canvas://` links to it.

use std::{path::PathBuf, process::Command};

use anyhow::{Context, Result, ensure};
use canvas_engine::Home;
use etcetera::BaseStrategy;

const ENTRY: &str = "agent-canvas.desktop";
const ENTRY_TEXT: &str = include_str!("../../assets/desktop/agent-canvas.desktop");
const ICON: &str = include_str!("../../assets/desktop/agent-canvas.svg");
const SCHEME: &str = "x-scheme-handler/agent-canvas";

#[derive(clap::Subcommand)]
pub enum Links {
    /// Register this program and home with the desktop
    Install,
    Uninstall,
}

/// As an argument in a desktop entry's `Exec`, which is unescaped twice.
fn quoted(path: PathBuf) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.with_context(|| format!("{path:?} cannot be written in a desktop entry"))?;
    let escaped = |letter: char| match letter {
        '\\' => r"\\\\".into(),
        '"' | '`' | '$' => format!(r"\\{letter}"),
        '%' => "%%".into(),
        _ => letter.to_string(),
    };
    Ok(format!("\"{}\"", text.chars().map(escaped).collect::<String>()))
}

impl Links {
    pub fn run(self) -> Result<()> {
        ensure!(
            cfg!(target_os = "linux"),
            "macOS hands links only to application bundles; use `agent-canvas open LINK`, or paste one into Search"
        );
        let data = etcetera::base_strategy::Xdg::new()?.data_dir();
        let (path, icon) =
            (data.join("applications").join(ENTRY), data.join("icons/hicolor/scalable/apps/agent-canvas.svg"));
        if let Self::Uninstall = self {
            std::fs::remove_file(icon).ok();
            return std::fs::remove_file(&path).with_context(|| path.display().to_string());
        }
        let mut home = std::ffi::OsString::from("AGENT_CANVAS_HOME=");
        home.push(Home::locate()?.path());
        let (home, program) = (quoted(home.into())?, quoted(std::env::current_exe()?)?);
        let entry = ENTRY_TEXT.replace("Exec=agent-canvas", &format!("Exec=env {home} {program}"));
        for (path, text) in [(&path, entry.as_str()), (&icon, ICON)] {
            let written =
                path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text));
            written.with_context(|| path.display().to_string())?;
        }
        let registered = Command::new("xdg-mime").args(["default", ENTRY, SCHEME]).status();
        ensure!(registered.context("xdg-mime is missing; install xdg-utils")?.success(), "xdg-mime failed");
        eprintln!("agent-canvas:// links now open here ({})", path.display());
        Ok(())
    }
}
