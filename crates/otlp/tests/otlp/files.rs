use std::path::Path;

use canvas_otlp::{Batch, Encoding, TraceFile, is_trace_file};
use canvas_traces::{PriceList, read_prices};

use crate::*;

/// Absent if it is not taken for a trace file.
fn open(name: &str, bytes: impl AsRef<[u8]>) -> Option<Result<TraceFile, String>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    seed::save_files(&path);
    is_trace_file(&path).then(|| TraceFile::read(&path).map_err(|error| format!("{error:#}")))
}

fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_be_bytes(), message].concat()
}

#[test]
fn every_form_of_a_file_gives_the_same_span() {
    let (request, protobuf) = (as_json(), as_protobuf(&[expected()]));
    let (text, resources) = (request.to_string(), &request["resourceSpans"]);
    let printed = text
        .replace(&TRACE.to_uppercase(), "Bbjv/3mAOBA9JptjOBP8YA==")
        .replace("eee19b7ec3c1b174", "7uGbfsPBsXQ=")
        .replace(r#""code":2"#, r#""code":"STATUS_CODE_ERROR""#);
    let tempo = text
        .replace("resourceSpans", "batches")
        .replace("scopeSpans", "instrumentationLibrarySpans")
        .replace("\"05B8", "\"5b8");
    let snakes = text
        .replace("eSpans", "e_spans")
        .replace("Id\"", "_id\"")
        .replace("tSpan", "t_span")
        .replace("Value", "_value");
    let utf16 =
        format!("\u{feff}{request:#}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [(&str, Vec<u8>); 13] = [
        ("plain.json", text.clone().into()),
        ("notepad.TXT", utf16),
        ("array.json", json!([request]).to_string().into()),
        ("resources.json", resources.to_string().into()),
        ("wrapped.json", json!({"trace": request}).to_string().into()),
        ("lines.jsonl", format!("{{\"resourceMetrics\": []}}\r\n\n{text}\n").into()),
        ("packed.json.gz", gzip(text.as_bytes())),
        ("printed.json", printed.into()),
        ("tempo.json", tempo.into()),
        ("snakes.json", snakes.into()),
        ("request.bin", protobuf.clone()),
        ("packed.pb.gz", gzip(&protobuf)),
        ("collector.pb", framed(&protobuf)),
    ];
    for (name, bytes) in forms {
        let file = open(name, bytes).expect(name).unwrap();
        assert_eq!((file.spans, file.warnings), (vec![expected()], vec![]), "{name}");
    }
}

#[test]
fn other_json_is_left_to_its_own_reader() {
    let quoting = json!({"episodes": [{"instruction": as_json().to_string()}]}).to_string();
    for text in [r#"{"keyframes": []}"#, r#"{"batches": [1, 2]}"#, &quoting, "\n#\n1 2 3\n", ""] {
        assert!(open("other.json", text).is_none(), "{text}");
    }
}

#[test]
fn a_file_that_is_still_being_written_opens_as_far_as_it_goes() {
    let (line, message) = (as_json().to_string(), framed(&as_protobuf(&[expected()])));
    let lines = open("a.jsonl", format!("{line}\n{}", &line[..99])).unwrap().unwrap();
    let frames = open("a.pb", [&message, &message[..99]].concat()).unwrap().unwrap();
    assert!(lines.spans.len() == 1 && lines.warnings[0].starts_with("line 2, column 99: the JSON is cut short"));
    assert!(frames.spans.len() == 1 && frames.warnings[0].starts_with(&format!("byte {}: ", message.len())));
}

#[test]
fn a_bad_file_is_refused_by_place_and_cause() {
    let (text, protobuf) = (format!("{:#}", as_json()), as_protobuf(&[expected()]));
    let cases: [(&str, Vec<u8>, &str); 6] = [
        ("a.json", text[..500].into(), "the JSON is cut short"),
        ("a.json", text.replace("\"7\"", "\"noon\"").into(), "a time is a count of nanoseconds"),
        ("a.json", text.replace("eee19b7ec3c1b174", "nope").into(), "a.json: span \"chat gpt-4o\": its id is not"),
        ("a.jsonl", "{\"step\": 1}\n".into(), "a.jsonl: it holds no spans"),
        ("a.pb", protobuf[..50].into(), "a.pb: byte 0: the protobuf is damaged or cut short"),
        ("a.pb", "hello".into(), "a.pb: byte 0: this is not OTLP"),
    ];
    for (name, bytes, cause) in cases {
        let error = open(name, bytes).unwrap().err().expect(cause);
        assert!(error.contains(cause) && error.contains(name), "{error}");
    }
}

#[test]
fn half_a_character_does_not_lose_a_request() {
    let text = as_json().to_string().replace("chat gpt-4o", r"cut \ud83d");
    let batch = Batch::of_request(text.as_bytes(), Encoding::Json, None).unwrap();
    assert!(batch.spans[0].name.starts_with("cut \u{fffd}"));
}

#[test]
fn damage_gives_an_error_or_checked_spans() {
    let mut random = fastrand::Rng::with_seed(3);
    for (encoding, whole) in
        [(Encoding::Json, as_json().to_string().into()), (Encoding::Protobuf, as_protobuf(&[expected()]))]
    {
        let outcomes = (0..3000).map(|_| {
            let mut bytes: Vec<u8> = whole.clone();
            bytes[random.usize(..whole.len())] = random.u8(..);
            let batch = Batch::of_request(&bytes, encoding, None);
            batch.map(|batch| batch.spans.iter().for_each(|span| span.check().unwrap())).is_ok()
        });
        assert!((1..3000).contains(&outcomes.filter(|is_read| *is_read).count()));
    }
}

#[test]
fn the_reference_files_give_what_another_reader_found() {
    let data = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../shared/data");
    let Ok(reference) = std::fs::read(data.join("expected.json")) else {
        return println!("skipped: there is no reference data in {}", data.display());
    };
    let (reference, prices) =
        (serde_json::from_slice::<Value>(&reference).unwrap(), PriceList::new(&read_prices("").unwrap()));
    // The second repeats each call's tokens on three spans, one inside another.
    let cases = [
        ("otlp/rag_earnings_agent.json", 1, 629, 19, (629.0 * 0.5 + 19.0 * 1.5) / 1e6),
        ("otlp/tempo_export_with_batches.json", 2, 2256 + 2392, 13 + 116, (4648.0 * 0.4 + 129.0 * 1.6) / 1e6),
    ];
    for (name, calls, input, output, dollars) in cases {
        assert!(is_trace_file(&data.join(name)));
        let found = TraceFile::read(&data.join(name)).unwrap().describe(&prices);
        let entry = reference["files"].as_array().unwrap().iter().find(|entry| entry["file"] == name).unwrap();
        entry["expect"]
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&found[key], value, "{name}: {key}"));
        assert_eq!(
            [&found["model_calls"], &found["tokens"]["input"], &found["tokens"]["output"]],
            [calls, input, output]
        );
        assert!((found["cost_usd"].as_f64().unwrap() - dollars).abs() < 1e-12);
    }
}
