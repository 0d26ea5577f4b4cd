#[derive(clap::Args)]
pub struct Figure {}

impl Figure {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("not built")
    }
}
