//! A tree's file: each node's points and sources, the list of nodes, what is known of the whole, and a trailer.

use std::{
    fs::File,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use canvas_model::Bounds;
use canvas_spatial::cloud::{Batch, Cloud, POINTS_PER_BATCH, Point};
use canvas_system::files::FileExt;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::Shown;

/// It is part of a file's name too, so that programs of two versions leave each other's files alone.
pub(crate) const VERSION: u32 = 1;
const MAGIC: [u8; 8] = *b"ACCLOUD\n";

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Node {
    corners: [DVec3; 2],
    pub(crate) offset: u64,
    pub count: u32,
    /// Nodes are listed depth first, and this is the first that does not descend from it.
    pub end: u32,
    spacing: f32,
    /// Of its points, and of their sources.
    checksums: [u32; 2],
    has_sources: u32,
}

/// Nodes' points and sources, which are to lie at `start`.
pub(crate) struct Packed {
    pub start: u64,
    pub bytes: Vec<u8>,
}

impl Node {
    pub(crate) fn pack(batch: &Batch, Packed { start, bytes }: &mut Packed) -> Self {
        let (offset, parts) = (*start + bytes.len() as u64, [cast_slice(&batch.points), cast_slice(&batch.sources)]);
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        Self {
            corners: [batch.bounds.min, batch.bounds.max],
            offset,
            count: batch.points.len() as u32,
            end: 0,
            spacing: batch.spacing,
            checksums: parts.map(crc32fast::hash),
            has_sources: (!batch.sources.is_empty()).into(),
        }
    }

    /// Around all the points that descend from it.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.corners[0], max: self.corners[1] }
    }
}

/// What the trees of one layer must agree on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub shown: Option<Shown>,
    pub intensity_range: Option<(f32, f32)>,
    /// That of most leaves.
    pub spacing: Option<f32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Facts {
    pub points: u32,
    pub bounds: Option<Bounds>,
    pub core: Option<Bounds>,
    pub has_colors: bool,
    pub attributes: Vec<String>,
    pub scale: Scale,
    pub row_starts: Arc<[u32]>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Trailer {
    node_count: u64,
    facts_bytes: u64,
    /// Of the nodes and the facts.
    checksum: u32,
    version: u32,
    magic: [u8; 8],
}

/// What follows the points.
pub(crate) fn ending(nodes: &[Node], facts: &Facts) -> Result<Vec<u8>> {
    let facts = serde_json::to_vec(facts)?;
    let mut bytes = [cast_slice(nodes), &facts[..]].concat();
    let (node_count, facts_bytes, checksum) = (nodes.len() as u64, facts.len() as u64, crc32fast::hash(&bytes));
    bytes.extend_from_slice(bytes_of(&Trailer { node_count, facts_bytes, checksum, version: VERSION, magic: MAGIC }));
    Ok(bytes)
}

pub struct Tree {
    /// Until it is dropped.
    file: Option<File>,
    /// The first is the root. Rows without a point have none.
    pub nodes: Vec<Node>,
    /// The root's points, with the bounds and the ranges of all.
    pub overview: Arc<Cloud>,
    pub(crate) facts: Facts,
    /// Tells open trees apart in caches.
    pub(crate) serial: u64,
    is_damaged: AtomicBool,
}

impl Drop for Tree {
    /// Closing a large file that has no name frees it, which no frame should wait for.
    fn drop(&mut self) {
        let file = self.file.take();
        std::thread::spawn(move || drop(file));
    }
}

impl Tree {
    pub(crate) fn open(file: File) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let end = file.metadata()?.len().checked_sub(size_of::<Trailer>() as u64).context("it is cut short")?;
        let mut trailer = Trailer::zeroed();
        file.read_exact_at(bytemuck::bytes_of_mut(&mut trailer), end)?;
        ensure!((trailer.magic, trailer.version) == (MAGIC, VERSION), "it is cut short, or of another version");
        let node_bytes = trailer.node_count.saturating_mul(size_of::<Node>() as u64);
        let start = end.checked_sub(node_bytes.saturating_add(trailer.facts_bytes)).context("it is cut short")?;
        let mut bytes = vec![0; (end - start) as usize];
        file.read_exact_at(&mut bytes, start)?;
        ensure!(crc32fast::hash(&bytes) == trailer.checksum, "its list of nodes fails its checksum");
        let (nodes, facts) = bytes.split_at(node_bytes as usize);
        let (nodes, facts): (Vec<Node>, Facts) = (bytemuck::pod_collect_to_vec(nodes), serde_json::from_slice(facts)?);
        let is_sound = |(index, node): (usize, &Node)| {
            (index + 1..=nodes.len()).contains(&(node.end as usize)) && node.count as usize <= POINTS_PER_BATCH
        };
        ensure!(nodes.iter().enumerate().all(is_sound), "its list of nodes is no tree");

        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let mut tree =
            Self { file: Some(file), nodes, overview: Arc::default(), facts, serial, is_damaged: false.into() };
        let root = (!tree.nodes.is_empty()).then(|| tree.read(0, true).context("its root fails its checksum"));
        tree.overview = Arc::new(Cloud {
            batches: root.transpose()?.into_iter().collect(),
            bounds: tree.facts.bounds,
            core: tree.facts.core,
            has_colors: tree.facts.has_colors,
            intensity_range: tree.facts.scale.intensity_range,
            row_starts: tree.facts.row_starts.clone(),
        });
        Ok(tree)
    }

    pub fn points(&self) -> usize {
        self.facts.points as usize
    }

    pub fn is_leaf(&self, index: u32) -> bool {
        self.nodes[index as usize].end == index + 1
    }

    pub fn children(&self, index: u32) -> impl Iterator<Item = u32> + Clone {
        let inside = move |child: u32| (child < self.nodes[index as usize].end).then_some(child);
        std::iter::successors(inside(index + 1), move |child| inside(self.nodes[*child as usize].end))
    }

    /// In order, leaving out all that descends from a node whose bounds are not wanted.
    pub fn leaves(&self, is_wanted: impl Fn(&Bounds) -> bool) -> Vec<u32> {
        let (mut leaves, mut index) = (Vec::new(), 0);
        while let Some(node) = self.nodes.get(index as usize) {
            let is_wanted = is_wanted(&node.bounds());
            leaves.extend((is_wanted && self.is_leaf(index)).then_some(index));
            index = if is_wanted { index + 1 } else { node.end };
        }
        leaves
    }

    /// Waits for the disk. A node that cannot be read, or fails its checksum, marks the tree as damaged.
    pub fn read(&self, index: u32, with_sources: bool) -> Option<Batch> {
        let node = &self.nodes[index as usize];
        let mut points = vec![Point::zeroed(); node.count as usize];
        let mut sources = vec![0; if with_sources && node.has_sources != 0 { points.len() } else { 0 }];
        let fill = |bytes: &mut [u8], at: u64, checksum: u32| {
            bytes.is_empty()
                || self.file.as_ref().is_some_and(|file| file.read_exact_at(bytes, at).is_ok())
                    && crc32fast::hash(bytes) == checksum
        };
        let is_whole = fill(cast_slice_mut(&mut points), node.offset, node.checksums[0])
            && fill(cast_slice_mut(&mut sources), node.offset + size_of_val(&*points) as u64, node.checksums[1]);
        self.is_damaged.fetch_or(!is_whole, Ordering::Relaxed);
        is_whole.then(|| Batch { bounds: node.bounds(), spacing: node.spacing, points, sources })
    }

    /// Its [`crate::Grove`] will build it again.
    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }
}
