#[derive(clap::Args)]
pub struct Present {}

impl Present {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("not built")
    }
}
