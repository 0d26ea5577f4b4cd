//! What a service runs, in each manager's format. Both restart it only after a failure, so `stop` is final.

use anyhow::{Result, ensure};

pub struct Definition {
    /// A whole path, as are `log` and the home.
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    /// For launchd. systemd has its journal.
    pub log: String,
}

impl Definition {
    fn check(&self) -> Result<()> {
        let values = self.environment.iter().map(|(_, value)| value);
        for text in [&self.program, &self.log].into_iter().chain(&self.arguments).chain(values) {
            ensure!(
                !text.contains(char::is_control),
                "a service cannot be given {text:?}: it holds a control character"
            );
        }
        Ok(())
    }

    /// It takes over from an engine that was started on demand, and gives up after five failures in a row.
    pub fn unit(&self) -> Result<String> {
        self.check()?;
        let quoted = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"));
        // systemd takes only a plain path as the program. The colon stops it from expanding variables.
        let is_plain = self.program.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        let program = match is_plain {
            true => self.program.clone(),
            false => format!("/bin/sh -c {} {}", quoted(r#"exec "$0" "$@""#), quoted(&self.program)),
        };
        let word = |text: &String| match text.chars().all(|c| c.is_ascii_alphanumeric() || ".:-".contains(c)) {
            true => text.clone(),
            false => quoted(text),
        };
        let arguments = self.arguments.iter().map(word).collect::<Vec<_>>().join(" ");
        let setting =
            |(name, value): &(String, String)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
        let environment: String = self.environment.iter().map(setting).collect();
        Ok(format!(
            "[Unit]
Description=Agent Canvas engine
StartLimitIntervalSec=300
StartLimitBurst=5

[Service]
{environment}ExecStartPre=-:{program} stop
ExecStart=:{program} {arguments}
Restart=on-failure
RestartSec=2
KillMode=mixed

[Install]
WantedBy=default.target
"
        ))
    }

    /// launchd never gives up, so this one stops no other engine, and tries again each minute until that has left.
    pub fn property_list(&self, label: &str) -> Result<String> {
        self.check()?;
        let string = |text: &str| {
            format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
        };
        let arguments: String =
            std::iter::once(&self.program).chain(&self.arguments).map(|word| string(word)).collect();
        let environment: String =
            self.environment.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
        let (label, log) = (string(label), string(&self.log));
        Ok(format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>{label}
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>EnvironmentVariables</key><dict>{environment}</dict>
  <key>StandardErrorPath</key>{log}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>60</integer>
</dict>
</plist>
"#
        ))
    }
}
