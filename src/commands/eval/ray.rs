use std::path::PathBuf;

use anyhow::Result;
use canvas_eval::Cluster;

#[derive(clap::Args)]
#[command(next_help_heading = "On a Ray cluster")]
pub struct Ray {
    /// Play the episodes as tasks on this cluster: auto, or HOST:PORT. --workers is then for each task
    #[arg(long, value_name = "ADDR")]
    ray: Option<String>,
    /// GPUs for each task, such as 0.5 or 2
    #[arg(long, value_name = "N", default_value_t = 0.0, requires = "ray", value_parser = gpus)]
    ray_gpus: f64,
    /// Episodes in each task
    #[arg(long, value_name = "N", default_value_t = 8, requires = "ray", value_parser = clap::value_parser!(u32).range(1..))]
    ray_batch: u32,
    /// How often to try a task again that fails or loses its node
    #[arg(long, value_name = "N", default_value_t = 3, requires = "ray")]
    ray_retries: u16,
    /// An interpreter that has the cluster's version of Ray
    #[arg(long, value_name = "FILE", default_value = canvas_system::processes::PYTHON, requires = "ray")]
    ray_python: PathBuf,
}

fn gpus(text: &str) -> Result<f64, &'static str> {
    let is_fit = |gpus: &f64| (0.0..=1.0).contains(gpus) || *gpus > 1.0 && gpus.fract() == 0.0;
    text.parse().ok().filter(is_fit).ok_or("give a share of one GPU, or a whole number")
}

impl Ray {
    pub fn cluster(self) -> Result<Option<Cluster>> {
        let Some(address) = self.ray else { return Ok(None) };
        Ok(Some(Cluster {
            address,
            python: self.ray_python,
            program: std::env::current_exe()?,
            gpus: self.ray_gpus,
            retries: self.ray_retries.into(),
            episodes: self.ray_batch as usize,
        }))
    }
}
