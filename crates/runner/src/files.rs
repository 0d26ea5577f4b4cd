//! Graphs as files.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use canvas_graph::{Graph, limits};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

/// At most one byte more than a graph may have, so that parsing refuses it.
pub fn read_graph_bytes(path: &Path) -> Result<Vec<u8>> {
    let attempt = || {
        // Opening a pipe would wait for ever.
        ensure!(path.metadata()?.is_file(), "it is not a file");
        let mut bytes = Vec::new();
        File::open(path)?.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    attempt().with_context(|| path.display().to_string())
}

pub fn read_graph(path: &Path) -> Result<Graph> {
    Graph::parse(read_graph_bytes(path)?).with_context(|| path.display().to_string())
}

/// A damaged graph counts too, so that it is the graph's parser that says what is wrong.
pub fn is_graph_file(path: &Path) -> bool {
    let is_json = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
    let Some(bytes) = is_json.then(|| read_graph_bytes(path).ok()).flatten() else { return false };
    let (text, mut keys) = (encoding_rs::UTF_8.decode(&bytes).0, Vec::new());
    let is_damaged = serde_json::Deserializer::from_str(&text).deserialize_map(Keys(&mut keys)).is_err();
    let has_nodes = keys.iter().any(|key| key == "nodes") || is_damaged && text.contains(r#""sourceHandle""#);
    // glTF has nodes too.
    has_nodes && keys.iter().all(|key| key != "asset")
}

/// Notes an object's keys, as far as it can be read.
struct Keys<'a>(&'a mut Vec<String>);

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key()? {
            self.0.push(key);
            fields.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
