//! Well-formed messages of each wire, for the fuzzer to start from.

use canvas_fuzz::seed;
use canvas_model::{Entry, Message, Request, Row, Span, WorldInfo};
use rmpv::Value;
use serde::{Serialize, de::DeserializeOwned};

use crate::{invent::invent, remote};

const TRIES: u64 = 3000;

/// Does nothing unless `FUZZ_SEEDS` names a folder.
pub fn save() {
    if std::env::var_os("FUZZ_SEEDS").is_none() {
        return;
    }
    let greeting = [&b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL"[..], &[0; 48]].concat();
    let frames = b"\x04\x06\x05READY\x04\x09\x04PING\0\0hi\x01\x01\x80\x03\0\0\0\0\0\0\0\x02ab\0\0";
    put("zmtp", &[&greeting, &frames[..]].concat());
    put("lines", "\u{feff}{\"action\":\"sync\",\"_rid\":[1]}\r\n\n{\"a\":\"\\ud800,\"_rid\":2}".as_bytes());
    put("request", &pack(&remote::FromViewer::Ping { taken: 1 }));
    put("event", &pack(&remote::ToViewer::Bytes { size: 1, error: None }));
    invented::<Request>().for_each(|request| put("request", &pack(&request)));
    invented::<Message>().for_each(|message| put("event", &pack(&message)));
    workers();
    replies();
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for folder in ["examples/graphs", "crates/graph/tests/released"] {
        let files = root.join(folder).read_dir().unwrap();
        files.for_each(|file| put("graph", &std::fs::read(file.unwrap().path()).unwrap()));
    }
}

fn workers() {
    let header = |key, value| put("worker", &pack(&map([("v", 1.into()), (key, value)])));
    let list = |one| Value::Array(vec![one]);
    for entry in invented::<Entry>().filter(|entry| entry.check().is_ok()) {
        let entry = match entry {
            Entry::Declare(spec) => map([("declare", value(&spec))]),
            Entry::Row(Row { path, data, .. }) => {
                map([("path", path.into()), ("step", 1.into()), ("nanos", 2.into()), ("data", value(&data))])
            }
        };
        header("entries", list(entry));
    }
    let (four, frame) = (Value::Binary(vec![1; 4]), || Value::Ext(1, vec![0; 4]));
    header("entries", list(map([("path", "a".into()), ("steps", four), ("times", frame()), ("values", frame())])));
    invented::<WorldInfo>().take(30).for_each(|info| header("info", value(&info)));
    invented::<Span>().take(30).for_each(|span| header("spans", list(value(&span))));
    put("worker", &pack(&map([("stream", "a".repeat(32).into()), ("name", "a".into()), ("tool", "a".into())])));
}

fn replies() {
    let array = |dtype: &str, shape: &[usize]| Value::Ext(1, pack(&(dtype, shape, 0)));
    let arrays = [array("|u1", &[1, 2, 4]), array("<f4", &[2, 1]), array("<f8", &[1]), array("<i2", &[4])];
    let numbers = |count| Value::Array(vec![0.5.into(); count]);
    let pose = map([("position", numbers(3)), ("orientation", numbers(4))]);
    let others = invented::<serde_json::Value>().take(30).map(|json| value(&json));
    for output in arrays.into_iter().chain([pose]).chain(others) {
        put("reply", &pack(&map([("value", value(&[("out", output)]))])));
    }
}

/// With a raw frame of eight bytes.
fn put(wire: &str, bytes: &[u8]) {
    seed::save(&[seed::part(wire, bytes), seed::part("frame", &[0; 8])].concat());
}

fn invented<T: DeserializeOwned>() -> impl Iterator<Item = T> {
    (0..TRIES).filter_map(invent)
}

fn pack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).unwrap()
}

fn value(value: &impl Serialize) -> Value {
    rmp_serde::from_slice(&pack(value)).unwrap()
}

fn map<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Map(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
}
