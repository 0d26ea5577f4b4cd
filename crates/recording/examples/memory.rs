//! Peak memory for a stream of 50 layers at 30 Hz: `memory write FILE HOURS`, then `memory view|info FILE`.
//! `view FILE MB` uses another budget. It reads the peak from /proc, so it needs Linux.

use std::{collections::BTreeMap, error::Error, path::Path, time::Instant};

use canvas_model::*;
use canvas_recording::*;

fn write(path: &Path, hours: f64) -> Result<String> {
    let info = WorldInfo { name: "long".into(), ..Default::default() };
    let mut writer = Writer::create(path, &info, &WriterOptions::default())?;
    let steps = (hours * 3600.0 * 30.0) as u32;
    for step in 0..steps {
        let time = Time { step, nanos: u64::from(step) * 33_333_333 };
        let row = |layer: u32| match layer {
            0..3 => LayerData::Depth(Depth { width: 2, height: 2, metres: vec![1.0; 4].into() }),
            3..5 => LayerData::Text(Text { text: format!("step {step} of the episode"), ..Default::default() }),
            5..10 => LayerData::Pose(Pose::at(glam::DVec3::splat(step.into()))),
            _ => LayerData::Scalar(f64::from(step * layer).sin()),
        };
        writer.append(&Vec::from_iter((0..50).map(|layer| Entry::row(&layer.to_string(), time, row(layer)))))?;
        if step % 8 == 0 {
            writer.flush()?;
        }
    }
    Ok(format!("{} rows in {} MB", u64::from(steps) * 50, writer.finish()? >> 20))
}

fn view(path: &Path, budget: usize) -> Result<String> {
    let mut tracks = BTreeMap::new();
    Scanner::open(path)?.read_all(|spec, samples| {
        tracks.entry(spec.key.clone()).or_insert_with(|| Track::new(spec)).extend(samples);
        if let Some(key) = next_to_thin(&tracks, budget).cloned() {
            tracks.get_mut(&key).map(thin);
        }
        Ok(())
    })?;
    let sum = |of: fn(&Track) -> usize| tracks.values().map(of).sum::<usize>();
    let (held, thinned) = (sum(|track| track.samples().len()), sum(Track::thinned));
    Ok(format!("{held} rows held in {} MB, {thinned} thinned", sum(Track::bytes) >> 20))
}

fn main() -> std::result::Result<(), Box<dyn Error>> {
    let (arguments, start) = (Vec::from_iter(std::env::args().skip(1)), Instant::now());
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["write", file, hours] => write(file.as_ref(), hours.parse()?)?,
        ["view", file] => view(file.as_ref(), WORLD_BUDGET)?,
        ["view", file, megabytes] => view(file.as_ref(), megabytes.parse::<usize>()? << 20)?,
        ["info", file] => format!("{} rows", Overview::read(file.as_ref(), false)?.messages()),
        _ => return Err("usage: memory write FILE HOURS | view FILE [MB] | info FILE".into()),
    };
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default().trim();
    println!("{outcome}; peak memory {peak}; {:.1?}", start.elapsed());
    Ok(())
}
