use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use canvas_model::{Align, UpAxis};
use canvas_reading::{Compared, Contender, Output, Shelf};
use canvas_spatial::alignment::Statistics;
use serde_json::{Map, Value};

use super::{render::seconds, say, say_field, warn_of};

#[derive(clap::Args)]
pub struct Ape {
    /// A trajectory file, a recording or a ROS 2 log
    reference: PathBuf,
    estimate: PathBuf,
    /// How the estimate is moved onto the reference: sim3 also scales it
    #[arg(long, default_value = "se3", ignore_case = true)]
    align: Alignment,
    /// The most that the stamps of a pair may differ [default: 0.01]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_gap: Option<f64>,
    /// Which layer or topic of the reference, if it has several
    #[arg(long, value_name = "PATH")]
    reference_layer: Option<String>,
    #[arg(long, value_name = "PATH")]
    estimate_layer: Option<String>,
    /// Also record both, overlaid and coloured by error, for `open` or `render`
    #[arg(long, value_name = "OUT.mcap")]
    record: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Alignment {
    None,
    Se3,
    Sim3,
}

impl Ape {
    pub fn run(self) -> Result<()> {
        let (align, align_name) = match self.align {
            Alignment::None => (Align::None, "none"),
            Alignment::Se3 => (Align::Se3, "se3"),
            Alignment::Sim3 => (Align::Sim3, "sim3"),
        };
        let (reference, up) = contender(&self.reference, self.reference_layer.as_deref(), "--reference-layer")?;
        let (estimate, _) = contender(&self.estimate, self.estimate_layer.as_deref(), "--estimate-layer")?;
        let compared = Compared::new(reference, estimate, align, self.max_gap.map(|gap| (gap * 1e9).round() as u64))?;
        self.record.iter().try_for_each(|path| compared.record(up, path, &Default::default()))?;

        let errors = &compared.errors;
        let mut report = Map::from_iter([("pairs".into(), errors.pairs.len().into())]);
        for (name, values) in [("ape", &errors.ape), ("rpe", &errors.rpe)] {
            let figures = Statistics::of(values).map(|all| [all.rmse, all.mean, all.median, all.max]);
            for (index, figure) in ["rmse", "mean", "median", "max"].into_iter().enumerate() {
                report.insert(format!("{name}_{figure}"), figures.map(|figures| figures[index]).into());
            }
        }
        report.extend([("align".into(), align_name.into()), ("scale".into(), errors.scale.into())]);
        if self.json {
            say(Value::Object(report));
            return Ok(());
        }
        for (name, value) in report {
            match (value.as_f64(), value.as_str()) {
                (Some(metres), _) if name.contains('_') => say_field(&name, format!("{metres:.6} m")),
                (_, Some(text)) => say_field(&name, text),
                _ => say_field(&name, value),
            }
        }
        Ok(())
    }
}

fn contender(file: &Path, layer: Option<&str>, option: &str) -> Result<(Contender, UpAxis)> {
    let (shelf, named) = (Shelf::by_stamps(file)?, || file.display().to_string());
    warn_of(file, &shelf.warnings);
    let key = shelf.choose(layer, Output::Tum.kinds(), option).with_context(named)?;
    let name = if layer.is_some() { format!("{} in {}", key.path, shelf.info.name) } else { shelf.info.name.clone() };
    Ok((Contender { name, route: shelf.route(&key, u64::MAX).with_context(named)? }, shelf.info.up))
}
