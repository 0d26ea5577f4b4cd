//! The parts are the files of a log, or its channels and messages.

#![no_main]

use std::{collections::BTreeMap, io::Cursor, path::Path};

use canvas_fuzz::{Part, check_info, check_message, parts, write};
use canvas_model::{Entry, Time};
use canvas_recording::{Recording, Result, Scanner, Survey, describe, is_foreign};
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use mcap::{WriteOptions, records::MessageHeader};

const ROWS_READ: usize = 8;
const FIELDS_ASKED: usize = 4;

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { canvas_fuzz::mutate(data, size, most, seed) });
fuzz_target!(init: canvas_fuzz::set_up(), |input: &[u8]| -> Corpus { open(input).map_or(Corpus::Reject, |()| Corpus::Keep) });

fn open(input: &[u8]) -> Option<()> {
    let parts = parts(input)?;
    let wrapped = wrap(&parts);
    let (_folder, path) = wrapped.as_ref().map_or_else(|| write(&parts), |log| write(&[("a.mcap", log)]))?;
    is_foreign(&path).then_some(())?;
    // Each reads the whole log, so they take turns.
    let outcome = match input.iter().fold(0, |sum, byte| sum ^ byte) % 8 {
        0 => describe(&path).map(|(_, warnings)| warnings.iter().for_each(check_message)),
        1 => survey(&path).and_then(|()| Recording::by_stamps(&path).map(drop)),
        _ => scan(&path),
    };
    outcome.unwrap_or_else(check_message);
    Some(())
}

/// A part named `TOPIC TYPE LANGUAGE ENCODING` is a definition. One named by a time is a message of the last such.
fn wrap(parts: &[Part]) -> Option<Vec<u8>> {
    let options = WriteOptions::new().use_chunks(false).calculate_data_section_crc(false);
    let (mut log, mut channel) = (options.create(Cursor::new(Vec::new())).ok()?, None);
    for (name, bytes) in parts {
        if let [topic, kind, language, encoding] = name.split(' ').collect::<Vec<_>>()[..] {
            let schema = log.add_schema(kind, language, bytes).ok()?;
            channel = log.add_channel(schema, topic, encoding, &BTreeMap::new()).ok();
        } else {
            let log_time = name.parse().unwrap_or(0);
            let header = MessageHeader { channel_id: channel?, sequence: 0, log_time, publish_time: log_time };
            log.write_to_known_channel(&header, bytes).ok()?;
        }
    }
    log.finish().ok()?;
    Some(log.into_inner().into_inner())
}

fn survey(path: &Path) -> Result<()> {
    let survey = Survey::read(path)?;
    check_info(&survey.info);
    survey.warnings.iter().for_each(check_message);
    assert!(survey.time_range.is_none_or(|(start, end)| start <= end), "{:?}", survey.time_range);
    survey.layers.into_iter().for_each(|spec| Entry::Declare(spec).check().unwrap());
    Ok(())
}

/// Reads the log as a viewer does, and then some of its fields.
fn scan(path: &Path) -> Result<()> {
    let mut scanner = Scanner::open(path)?;
    check_info(&scanner.info);
    scanner.glimpse(scanner.time_range().map_or(0, |(start, end)| start.midpoint(end)));
    for _ in 0..2 {
        let mut asked = 0;
        for (key, (spec, samples)) in scanner.advance(u64::MAX)? {
            Entry::Declare(spec).check().unwrap();
            if samples.is_empty() && asked < FIELDS_ASKED {
                scanner.ask_for(&key);
                asked += 1;
            }
            for sample in samples.iter().rev().take(ROWS_READ) {
                let check = |(time, data): (Time, _)| Entry::row(&key.path, time, data).check().unwrap();
                sample.read().map_or_else(check_message, check);
            }
        }
    }
    scanner.warnings.iter().for_each(check_message);
    Ok(())
}
