//! Searches in the real simulator, among walkers whose best is known.

mod choosing;
mod proposing;
mod resuming;
mod spaces;

use std::{
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
};

use anyhow::Result;
use canvas_eval::{Keep, Request, Site};
use canvas_runs::Summary;
use canvas_search::{Order, Record, Search, Source};
use serde_json::{Value, json};

fn repository() -> PathBuf {
    Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap()).join("../..")
}

/// A workspace with the walker, its hall, twelve episodes and a space.
struct Lab(tempfile::TempDir);

impl Lab {
    fn new() -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        for file in repository().join("tests/walker").read_dir().unwrap().flatten() {
            std::fs::copy(file.path(), lab.0.path().join(file.file_name())).unwrap();
        }
        lab
    }

    /// With these lines in place of the space's own, after its version and graph.
    fn with_space(rest: &str) -> Self {
        let lab = Self::new();
        lab.write("space.toml", format!("version = 1\ngraph = 'walker.json'\n{rest}"));
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn site(&self) -> Site {
        Site { home: self.path("home"), workspace: Some(self.0.path().into()), ..Site::default() }
    }

    fn prepare(&self, out: &str, confirms: bool) -> Result<Search> {
        let episodes = Some("episodes.json".into());
        let request = Request { out: out.into(), episodes, keep: Keep::None, workers: Some(1), ..Request::default() };
        let order = Order::Begin { space: Source::File("space.toml".into()), request: request.into(), confirms };
        Ok(order.prepare(&self.site())?.0)
    }

    #[track_caller]
    fn search(&self, out: &str) -> Record {
        finish(self.prepare(out, true).unwrap()).unwrap()
    }

    #[track_caller]
    fn refusal(&self, out: &str) -> String {
        format!("{:#}", self.prepare(out, true).and_then(finish).unwrap_err())
    }

    fn run(&self, name: &str) -> Summary {
        Summary::read(&self.path(name)).unwrap()
    }
}

fn finish(mut search: Search) -> Result<Record> {
    search.run(&AtomicBool::new(false), &mut |_, _| {})?;
    Record::read(search.folder())
}

fn winner(record: &Record) -> String {
    record.name_of(record.contest().winner().unwrap())
}

/// All that it says but for times.
fn outcome(record: &Record) -> Value {
    let mut told = record.to_json(Path::new("search"), usize::MAX);
    told["variants"].as_array_mut().unwrap().iter_mut().for_each(|variant| variant["cost"]["seconds"] = json!(0));
    told
}

#[track_caller]
fn mentions(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "{part:?} is not in {}", text.to_string());
}
