//! Prints a file's summary as JSON, without building the window: `read FILE [PART]`.

use std::{path::PathBuf, process::ExitCode, time::Instant};

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let Some(path) = arguments.next().map(PathBuf::from) else {
        eprintln!("usage: read FILE [PART]");
        return ExitCode::from(2);
    };
    let part = arguments.next().map(|part| part.to_string_lossy().into_owned());
    let start = Instant::now();
    match canvas_formats::read_part(&path, part.as_deref(), &mut |_| {}) {
        Ok(contents) => {
            let seconds = start.elapsed().as_secs_f64();
            println!("{}", serde_json::Value::from(contents.summary));
            contents.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
            eprintln!("read in {seconds:.3} s");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
