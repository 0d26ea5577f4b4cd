//! Finds, starts and ends the browser.

use std::{
    io::{self, PipeReader, PipeWriter},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;

pub const INSTALL_HINT: &str = if cfg!(target_os = "macos") {
    "Install Google Chrome, Chromium, Edge or Brave to run embeds: brew install --cask google-chrome"
} else {
    "Install Chromium, Google Chrome, Edge or Brave to run embeds: sudo apt install chromium"
};

const COMMANDS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "brave",
    "brave-browser",
];
const APPLICATIONS: &[&str] = &["Chromium", "Google Chrome", "Microsoft Edge", "Brave Browser"];

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    // No host resolves, not even a number; and all traffic, to loopback too, must go by a proxy that is one such host.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--no-first-run",
    "--no-pings",
    "--deny-permission-prompts",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    // The first keeps the page in its holder's process, where our one DevTools session sees it.
    "--disable-features=IsolateSandboxedIframes,WebRtcHideLocalIpsWithMdns,MediaRouter,Prerender2,Translate",
    "--enable-unsafe-swiftshader",
    "--force-color-profile=srgb",
    "--force-device-scale-factor=1",
    "--disable-lcd-text",
    "--js-flags=--max-old-space-size=1024",
    // These would take a pause for a hang.
    "--disable-gpu-watchdog",
    "--disable-hang-monitor",
];

/// Its input ends when the session is dropped or this program dies, however it dies.
const WATCHDOG: &str =
    r#"trap '' HUP INT TERM; read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2"; sleep 1; rm -rf -- "$2""#;

/// The browser that embeds run in, if one is installed.
pub fn find() -> Option<PathBuf> {
    let folders = [Some(PathBuf::from("/")), std::env::home_dir()].into_iter().flatten();
    let mut applications = folders.flat_map(|folder| {
        APPLICATIONS.iter().map(move |name| folder.join(format!("Applications/{name}.app/Contents/MacOS/{name}")))
    });
    COMMANDS.iter().find_map(|name| which::which(name).ok()).or_else(|| applications.find(|path| path.is_file()))
}

/// A browser in a process group of its own, with a profile that goes when it does.
pub(crate) struct Process {
    browser: Child,
    watchdog: Option<Child>,
    folder: TempDir,
}

impl Process {
    /// Returns the two ends of the DevTools pipe too. The browser is killed when `lifeline`'s writer closes.
    pub fn start(program: &Path, lifeline: PipeReader) -> io::Result<(Self, PipeWriter, PipeReader)> {
        Self::start_with(program, lifeline, &[])
    }

    /// Each of `flags` overrides the usual one of its name.
    pub fn start_with(
        program: &Path,
        lifeline: PipeReader,
        flags: &[String],
    ) -> io::Result<(Self, PipeWriter, PipeReader)> {
        let folder = tempfile::Builder::new().prefix("canvas-embed-").tempdir()?;
        let ((its_input, commands), (replies, its_output)) = (io::pipe()?, io::pipe()?);
        let pipes = vec![
            FdMapping { parent_fd: its_input.into(), child_fd: 3 },
            FdMapping { parent_fd: its_output.into(), child_fd: 4 },
        ];
        let browser = Command::new(program)
            .args(FLAGS)
            .args(flags)
            // Chromium refuses to start as root with its sandbox.
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .arg("about:blank")
            .envs(["TMPDIR", "CHROME_CONFIG_HOME", "BREAKPAD_DUMP_LOCATION"].map(|name| (name, folder.path())))
            .envs(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"].map(|name| (name, "disabled:")))
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(std::fs::File::create(folder.path().join("log"))?)
            .process_group(0)
            .fd_mappings(pipes)
            .map_err(io::Error::other)?
            .spawn()?;
        let mut process = Self { browser, watchdog: None, folder };
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "canvas-embed-watchdog", &process.browser.id().to_string()])
            .arg(process.folder.path())
            .stdin(lifeline)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        process.watchdog = Some(watchdog);
        Ok((process, commands, replies))
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.signal(if is_paused { Signal::STOP } else { Signal::CONT });
    }

    fn signal(&self, signal: Signal) {
        _ = kill_process_group(Pid::from_child(&self.browser), signal);
    }

    /// What the browser printed that best tells why it did not start.
    pub fn complaint(&self) -> String {
        let log = std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        let line = log.lines().find(|line| line.contains("FATAL")).or(log.lines().last()).unwrap_or_default();
        line.split_once("] ").map_or(line, |(_, words)| words).chars().take(300).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        // The browser is reaped last, so that its id names no other group while the watchdog lives.
        if let Some(watchdog) = &mut self.watchdog {
            // A dying process may still add a file.
            for _ in 0..5 {
                _ = std::fs::remove_dir_all(self.folder.path());
                std::thread::sleep(std::time::Duration::from_millis(40));
            }
            _ = kill_process_group(Pid::from_child(watchdog), Signal::KILL);
            _ = watchdog.wait();
        }
        _ = self.browser.wait();
    }
}

#[cfg(test)]
#[path = "../tests/browser/listeners.rs"]
mod listeners;

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{listeners::Listeners, *};
    use crate::devtools::DevTools;

    /// With no policy, interception or guard script in the way.
    #[test]
    fn the_flags_alone_keep_a_tab_off_the_network() {
        let Some(program) = find() else { return println!("SKIPPED: {INSTALL_HINT}") };
        let (listeners, (watched, _lifeline)) = (Listeners::open(), io::pipe().unwrap());
        let (_process, commands, replies) = Process::start(&program, watched).unwrap();
        let mut tools = DevTools::attach(commands, replies).unwrap();
        let script = json!({"expression": listeners.attempts(), "awaitPromise": true, "returnByValue": true});
        let tried = tools.call("Runtime.evaluate", script).unwrap();
        assert_eq!(tried["result"]["value"].as_array().unwrap().last().unwrap(), "fulfilled");
        let went = tools.call("Page.navigate", json!({"url": listeners.url()})).unwrap();
        assert_eq!(went["errorText"], "net::ERR_PROXY_CONNECTION_FAILED");
        listeners.assert_nothing_arrived();
    }
}
