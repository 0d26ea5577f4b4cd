//! The node types of a home: those built in, those of its node sets, and its saved composites.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Result, ensure};
use canvas_graph::{Graph, Registry, board::CatalogueFault};
use canvas_nodesets::{Flaw, NodeSets};

use crate::read_graph;

const SAVED_FOLDER: &str = "graph-nodes";
const SAVED_PREFIX: &str = "saved__";
const LONGEST_NAME: usize = 60;

#[derive(Clone, Default)]
pub struct Stock {
    pub registry: Registry,
    pub faults: Vec<CatalogueFault>,
    /// Those that some of the types belong to.
    pub node_sets: Option<NodeSets>,
}

pub struct Shelf {
    folder: PathBuf,
    node_sets: NodeSets,
    revision: u64,
    /// The saved composites' files, as they were when the stock was taken.
    saved: Vec<(PathBuf, Option<(SystemTime, u64)>)>,
    stock: Stock,
}

impl Shelf {
    /// With the node sets that this graph uses, once they have loaded. What they print goes to standard error.
    pub fn for_graph(home: &Path, graph: &Graph) -> Self {
        let node_sets = NodeSets::new(home, None);
        node_sets.load_for(graph);
        Self::open(home, node_sets)
    }

    /// With those of the node sets that are loaded.
    pub fn open(home: &Path, node_sets: NodeSets) -> Self {
        let (folder, revision) = (home.join(SAVED_FOLDER), node_sets.revision());
        let mut shelf = Self { folder, node_sets, revision, saved: Vec::new(), stock: Stock::default() };
        shelf.saved = shelf.list();
        shelf.take_stock();
        shelf
    }

    pub fn stock(&self) -> &Stock {
        &self.stock
    }

    /// Looks at the files again, and says whether the stock has changed. It waits for no node set.
    pub fn refresh(&mut self) -> bool {
        self.node_sets.scan();
        let (saved, revision) = (self.list(), self.node_sets.revision());
        let has_changed = saved != self.saved || revision != self.revision;
        if has_changed {
            (self.saved, self.revision) = (saved, revision);
            self.take_stock();
        }
        has_changed
    }

    /// Adds a composite to the catalogue, and returns its type. It takes the place of no other.
    pub fn save(&mut self, name: &str, inside: &Graph) -> Result<String> {
        let words: Vec<_> = name.split(|letter: char| !letter.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let stem = words.join("_").to_lowercase();
        ensure!((1..=LONGEST_NAME).contains(&stem.chars().count()), "a name has 1 to {LONGEST_NAME} letters");
        let path = self.folder.join(format!("{stem}.json"));
        ensure!(!path.exists(), "there is a saved node of that name: choose another, or remove {}", path.display());
        canvas_files::write(&path, Graph { name: name.trim().into(), is_node: true, ..inside.clone() }.to_text())?;
        Ok(format!("{SAVED_PREFIX}{stem}"))
    }

    fn list(&self) -> Vec<(PathBuf, Option<(SystemTime, u64)>)> {
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let stamped = |path: PathBuf| {
            let stamp = path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
            (path, stamp)
        };
        let is_json = |path: &PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
        let mut files: Vec<_> = paths.filter(is_json).map(stamped).collect();
        files.sort();
        files
    }

    fn take_stock(&mut self) {
        let faults =
            self.node_sets.flaws().into_iter().map(|Flaw { name, cause }| CatalogueFault { name, cause }).collect();
        let mut stock = Stock { registry: canvas_nodes::registry(), faults, node_sets: Some(self.node_sets.clone()) };
        self.node_sets.add_to(&mut stock.registry);
        for (path, _) in &self.saved {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            match read_graph(path) {
                Ok(graph) => stock.registry.add_saved(&format!("{SAVED_PREFIX}{name}"), graph),
                Err(error) => stock.faults.push(CatalogueFault { name: name.into(), cause: format!("{error:#}") }),
            }
        }
        self.stock = stock;
    }
}
