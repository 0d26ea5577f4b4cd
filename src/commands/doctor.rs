use anyhow::{Error, Result};
use canvas_chat::voice::Role;
use canvas_engine::Home;
use canvas_render::{Gpu, PointPath};
use serde_json::json;

use super::{say, say_field};
use crate::app::{
    self,
    capture::ffmpeg::{self, Encoder, Format},
};

#[derive(clap::Args)]
pub struct Doctor {
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let (home, adapter) = (Home::locate()?, Gpu::adapter());
        let info = adapter.as_ref().ok().map(wgpu::Adapter::get_info);
        let on_path = |name| {
            std::env::var_os("PATH")
                .is_some_and(|path| std::env::split_paths(&path).any(|folder| folder.join(name).is_file()))
        };
        let zenity = json!({
            "name": "zenity",
            "found": on_path("zenity"),
            "for": "the Open dialog, on desktops that have no file portal",
            "install": "apt install zenity",
        });
        let chromium = json!({
            "name": "chromium",
            "found": canvas_browser::find().is_some(),
            "for": "running embeds",
            "install": canvas_browser::INSTALL_HINT,
        });
        let (writes, lacks): (Vec<_>, Vec<_>) =
            Format::ALL.into_iter().partition(|format| Encoder::find(*format).is_ok());
        let endings = |formats: &[Format]| formats.iter().map(|format| format.ending()).collect::<Vec<_>>();
        let ffmpeg = json!({
            "name": "ffmpeg",
            "found": lacks.is_empty(),
            "writes": endings(&writes),
            "for": format!("videos as .{}", endings(if lacks.is_empty() { &writes } else { &lacks }).join(", .")),
            "install": ffmpeg::INSTALL_HINT,
        });
        let sound = |role: Role, purpose: &str| {
            let found = role.commands(home.path());
            json!({
                "name": role.setting(),
                "found": found.is_ok(),
                "commands": found.as_ref().ok(),
                "for": purpose,
                "install": found.as_ref().map_or_else(|why| format!("{why:#}"), |_| Role::INSTALL_HINT.into()),
            })
        };
        let mut programs =
            if cfg!(target_os = "linux") { vec![chromium, zenity, ffmpeg] } else { vec![chromium, ffmpeg] };
        programs.extend([sound(Role::Recorder, "speaking to the assistant"), sound(Role::Player, "spoken replies")]);
        let report = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "program": std::env::current_exe()?.to_string_lossy(),
            "adapter": info.as_ref().map(|info| &info.name),
            "backend": info.as_ref().map(|info| info.backend.to_str()),
            "driver": info.as_ref().map(|info| format!("{} {}", info.driver, info.driver_info).trim().to_owned()),
            "software": info.as_ref().map(Gpu::is_software),
            "point_path": adapter.as_ref().ok().map(|adapter| PointPath::choose(adapter.features()).name()),
            "display": app::has_display(),
            "home": home.path().to_string_lossy(),
            "engine_running": canvas_gateway::is_running(&home),
            "assistant": super::assistant::readiness(&home),
            "programs": programs,
        });
        if self.json {
            say(&report);
        } else {
            for (name, value) in report
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(name, _)| !["programs", "assistant"].contains(&name.as_str()))
            {
                let flag = value.as_bool().map(|flag| if flag { "yes" } else { "no" });
                say_field(&name.replace('_', " "), value.as_str().or(flag).unwrap_or("none"));
            }
            let assistant = &report["assistant"];
            say_field("assistant", assistant["problem"].as_str().or(assistant["model"].as_str()).unwrap_or_default());
            for program in report["programs"].as_array().into_iter().flatten() {
                let [name, purpose, install] =
                    ["name", "for", "install"].map(|key| program[key].as_str().unwrap_or_default());
                say_field(
                    name,
                    if program["found"] == true {
                        "found".into()
                    } else {
                        format!("missing; for {purpose}: {install}")
                    },
                );
            }
        }
        adapter.map(drop).map_err(Error::msg)
    }
}
