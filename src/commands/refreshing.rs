#[derive(clap::Subcommand)]
pub enum Commands {}

impl Commands {
    pub fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}
