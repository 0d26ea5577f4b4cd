//! Trace files: what collectors, SDKs and tracing services save.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::Read,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use canvas_model::{Span, Spending, TraceId};
use canvas_traces::{PriceList, Tree, known_dollars, word_spending};
use serde_json::{Value, json};

use crate::{Batch, Unreadable, json, protobuf};

const MOST_BYTES: u64 = 1 << 30;
const HEAD_BYTES: u64 = 128 << 10;
const KEYS: [&str; 5] =
    ["\"resourceSpans\"", "\"resource_spans\"", "\"scopeSpans\"", "\"scope_spans\"", "\"instrumentationLibrarySpans\""];
/// No other format that we open has these.
const ENDINGS: [&str; 5] = ["jsonl", "ndjson", "pb", "binpb", "otlp"];

pub struct TraceFile {
    pub spans: Vec<Span>,
    pub warnings: Vec<String>,
    first_trace_id: String,
}

/// By how it starts, or else by its name.
pub fn is_trace_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ending = name.trim_end_matches(".gz").rsplit_once('.').map(|(_, ending)| ending);
    let head = head(path).unwrap_or_default();
    let has = |bytes: &[u8], wanted: &str| memchr::memmem::find(bytes, wanted.as_bytes()).is_some();
    let text = encoding_rs::UTF_8.decode(&head).0;
    let by_content = match is_json(text.as_bytes()) {
        true => KEYS.iter().any(|key| text.contains(key)),
        false => matches!(head[..], [0x0a, ..] | [0..=3, _, _, _, 0x0a, ..]) && has(&head, "\x0a\x0cservice.name\x12"),
    };
    by_content || path.is_file() && ending.is_some_and(|ending| ENDINGS.contains(&ending))
}

/// Unpacked. A pipe is not opened, since that may never return.
fn head(path: &Path) -> Option<Vec<u8>> {
    let (mut plain, mut unpacked) = (Vec::new(), Vec::new());
    File::open(path.is_file().then_some(path)?).ok()?.take(HEAD_BYTES).read_to_end(&mut plain).ok()?;
    // The head of a packed file ends in an error.
    flate2::read::MultiGzDecoder::new(&*plain).take(HEAD_BYTES).read_to_end(&mut unpacked).ok();
    Some(if unpacked.is_empty() { plain } else { unpacked })
}

/// Protobuf starts with a line feed, and its next byte may be a brace too. But it soon has bytes that no text has.
fn is_json(bytes: &[u8]) -> bool {
    let is_text = bytes.iter().take(256).all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    is_text && matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..])
}

/// One message, or many with each one's length before it, as the Collector's file exporter writes them.
fn read_protobuf(bytes: &[u8], batch: &mut Batch) -> Result<Option<String>, Unreadable> {
    if bytes.first() == Some(&0x0a) {
        return protobuf::read(bytes, 0..bytes.len(), batch).map(|()| None);
    }
    let mut place = 0;
    while place < bytes.len() {
        let end = bytes[place..].first_chunk().map(|length| place + 4 + u32::from_be_bytes(*length) as usize);
        match end.filter(|end| *end <= bytes.len()) {
            Some(end) => protobuf::read(bytes, std::mem::replace(&mut place, end) + 4..end, batch)?,
            None if place == 0 => return Err(Unreadable("byte 0: this is not OTLP, or it is cut short".into())),
            None => return Ok(Some(format!("byte {place}: the file is cut short; what comes before is read"))),
        }
    }
    Ok(None)
}

impl TraceFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string().replace(char::is_control, " ");
        let too_large = || format!("{name}: a trace file holds at most {} GB; split it", MOST_BYTES >> 30);
        ensure!(path.metadata().map_or(0, |file| file.len()) <= MOST_BYTES, too_large());
        let bytes = canvas_formats::read_bytes(path)?;
        ensure!(bytes.len() as u64 <= MOST_BYTES, too_large());

        let mut batch = Batch::default();
        let read = if is_json(&bytes) { json::read_file } else { read_protobuf };
        let mut warnings = Vec::from_iter(read(&bytes, &mut batch).context(name.clone())?);
        let Some(first) = batch.spans.first() else {
            bail!("{name}: {}", batch.why.as_deref().unwrap_or("it holds no spans in OTLP's form"));
        };
        warnings.extend(batch.why.map(|why| format!("left out {} of its spans; the first is {why}", batch.rejected)));
        let first_trace_id = batch.first_trace_id.unwrap_or_else(|| first.trace.to_string());
        Ok(Self { spans: batch.spans, warnings, first_trace_id })
    }

    /// What `info` prints.
    pub fn describe(self, prices: &PriceList) -> Value {
        let mut trees = HashMap::<TraceId, Tree>::new();
        self.spans.into_iter().for_each(|span| _ = trees.entry(span.trace).or_default().insert(span));
        let trees = BTreeMap::from_iter(trees);
        let spans = || trees.values().flat_map(Tree::nodes).map(|node| &node.span);
        let (mut kinds, mut models) = (BTreeMap::<_, u64>::new(), BTreeMap::<_, u64>::new());
        let mut spending = Spending::default();
        for span in spans() {
            let keys = ["openinference.span.kind", "gen_ai.operation.name"];
            let kind = keys.iter().find_map(|key| span.attributes.get(*key)?.as_str());
            kind.into_iter().for_each(|kind| *kinds.entry(kind).or_default() += 1);
        }
        for call in trees.values().flat_map(Tree::calls) {
            spending += call.spending(prices);
            *models.entry(call.model.unwrap_or("unnamed".into())).or_default() += 1;
        }
        let extent = trees.values().filter_map(Tree::extent).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        json!({
            "kind": "traces",
            "spans": spans().count(),
            "traces": trees.len(),
            "first_trace_id": self.first_trace_id,
            "duration_s": extent.map(|(start, end)| (end - start) as f64 / 1e9),
            "errors": spans().filter(|span| span.error.is_some()).count(),
            "kinds": kinds,
            "model_calls": spending.calls,
            "models": models,
            "tokens": spending.tokens,
            "cost": word_spending(&spending),
            "cost_usd": known_dollars(&spending),
            "unpriced_calls": spending.unpriced,
        })
    }
}
