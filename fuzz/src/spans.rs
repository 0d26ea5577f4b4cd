//! The first part is a trace file, and also the body of a request. All that is made of its spans is then read.

#![no_main]

use canvas_fuzz::{check_message, parts, write};
use canvas_otlp::{Batch, Encoding, TraceFile, is_trace_file};
use canvas_traces::{Content, PriceList};
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { canvas_fuzz::mutate(data, size, most, seed) });
fuzz_target!(init: canvas_fuzz::set_up(), |input: &[u8]| -> Corpus { open(input).map_or(Corpus::Reject, |()| Corpus::Keep) });

fn open(input: &[u8]) -> Option<()> {
    let parts = parts(input)?;
    for encoding in [Encoding::Protobuf, Encoding::Json] {
        match Batch::of_request(parts[0].1, encoding, None) {
            Ok(batch) => batch.why.into_iter().for_each(check_message),
            Err(error) => check_message(error),
        }
    }
    let (_folder, path) = write(&parts)?;
    match is_trace_file(&path).then(|| TraceFile::read(&path))? {
        Ok(file) => check(file),
        Err(error) => check_message(format!("{error:#}")),
    }
    Some(())
}

fn check(file: TraceFile) {
    file.warnings.iter().for_each(check_message);
    for span in &file.spans {
        span.check().unwrap();
        let content = Content(span);
        drop((content.input_messages(), content.thinking(), content.tools(), content.documents()));
    }
    file.describe(&PriceList::default());
}
