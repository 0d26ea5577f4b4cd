//! Times the reading of another program's log: `foreign LOG [--layers]`.

use std::{collections::BTreeMap, path::Path, time::Instant};

use canvas_recording::{Result, Sample, Scanner, Survey, describe};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let path = Path::new(arguments.first().expect("usage: foreign LOG [--layers]"));
    let start = Instant::now();
    let survey = Survey::read(path)?;
    println!("surveyed in {:.2?}: {:?}, {:?}", start.elapsed(), survey.info, survey.time_range);

    let (start, mut scanner) = (Instant::now(), Scanner::open(path)?);
    let (mut layers, mut pieces) = (BTreeMap::new(), 0);
    loop {
        let (growth, is_more) = scanner.advance_a_piece(u64::MAX)?;
        for (key, (spec, samples)) in growth {
            layers.entry(key).or_insert((spec, Vec::<Sample>::new())).1.extend(samples);
        }
        pieces += 1;
        if pieces == 1 {
            let read = layers.values().filter(|(_, rows)| rows.first().is_some_and(|row| row.read().is_ok())).count();
            println!("the first rows of {read} layers in {:.2?}", start.elapsed());
        }
        if !is_more {
            break;
        }
    }
    let memory = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = memory.lines().find(|line| line.starts_with("VmHWM")).unwrap_or_default();
    println!("{} layers in {pieces} pieces and {:.2?}; {peak}", layers.len(), start.elapsed());
    scanner.warnings.iter().for_each(|warning| println!("warning: {warning}"));

    if arguments.iter().any(|argument| argument == "--layers") {
        for (spec, rows) in layers.values().filter(|(spec, _)| !spec.style.hidden) {
            let last = rows.last().map(|row| row.read().map(|(_, data)| data).map_err(|error| error.cause));
            println!("{} in {:?}, {} rows: {:.200}", spec.key, spec.frame, rows.len(), format!("{last:?}"));
        }
        println!("{}", serde_json::Value::from(describe(path)?.0));
    }
    Ok(())
}
