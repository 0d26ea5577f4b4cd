use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};

use canvas_reading::{Output, Shelf};

use super::{progress_bar, render::seconds, warn_of};

#[derive(clap::Args)]
pub struct Convert {
    /// Any file that `open` takes
    file: PathBuf,
    /// Its ending gives the format: .txt or .tum, .csv, .ply or .yaml
    #[arg(short, long, value_name = "OUT", value_parser = output)]
    output: (PathBuf, Output),
    /// Which layer or topic, if several could be meant. For a table of scalars, repeat it or name their topic
    #[arg(long, value_name = "PATH")]
    layer: Vec<String>,
    /// Save a cloud or a map as it is this long after the start [default: the end]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    at: Option<f64>,
    /// How to read the file, as for `open`
    #[arg(long = "as", value_name = "READING")]
    reading: Option<String>,
}

fn output(text: &str) -> Result<(PathBuf, Output)> {
    Ok((text.into(), Output::of_name(text.as_ref())?))
}

impl Convert {
    pub fn run(self) -> Result<()> {
        let ((out, format), named) = (&self.output, || self.file.display().to_string());
        let is_source = out.canonicalize().is_ok_and(|out| self.file.canonicalize().is_ok_and(|file| file == out));
        ensure!(!is_source, "{}: saving would replace the file that is being read", named());
        let _bar = progress_bar(format!("Reading {}", named()));
        if canvas_runs::is_run(&self.file) {
            let is_whole = *format == Output::Csv && self.layer.is_empty() && self.at.is_none();
            ensure!(is_whole, "{}: a run is saved whole, as .csv; for a layer, name one of its recordings", named());
            let run = canvas_runs::Summary::read(&self.file)?;
            return canvas_files::write_whole(out, |file| run.write_csv(file).map_err(std::io::Error::other));
        }
        let shelf = Shelf::open(&self.file, self.reading.as_deref())?;
        warn_of(&self.file, &shelf.warnings);
        let chosen =
            shelf.choose(self.layer.first().map(String::as_str), format.kinds(), "--layer").with_context(named);
        let fields: Vec<_> = self.layer.iter().map(|path| shelf.scalars(path)).collect();
        if self.layer.len() > 1 || chosen.is_err() && *format == Output::Csv && !fields.concat().is_empty() {
            ensure!(*format == Output::Csv, "only scalars can be saved several at a time, as CSV");
            let missing = self.layer.iter().zip(&fields).find(|(_, fields)| fields.is_empty());
            missing.map_or(Ok(()), |(path, _)| Err(anyhow!("{}: it has no scalar layer {path:?}", named())))?;
            return canvas_reading::save_series(&shelf.recording, &fields.concat(), out);
        }
        let key = chosen?;
        let (start, end) = shelf.time_range();
        let nanos = self.at.map_or(end, |seconds| start.saturating_add((seconds * 1e9).round() as u64));
        canvas_reading::save(&shelf, &key, nanos, shelf.info.up, out)
    }
}
