use anyhow::Result;
use clap::CommandFactory;

use super::say;

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let all = crate::Arguments::command();
        // The generators would offer hidden commands too.
        let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        let mut command = clap::Command::new("agent-canvas").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "agent-canvas", &mut script);
        // Bash's generator spells a name with a hyphen in two ways, and would then complete no option.
        say(String::from_utf8(script)?.replace("agent__subcmd__canvas", "agent__canvas").trim_end());
        Ok(())
    }
}
