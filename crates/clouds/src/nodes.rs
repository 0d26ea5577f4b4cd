//! Chooses the nodes that stand in for trees, and loads them off the caller's thread.

use std::{collections::BinaryHeap, sync::Arc};

use canvas_recording::{Cache, Weigh};
use canvas_spatial::cloud::Cloud;

use crate::{Node, Tree, Wake};

/// Of the nodes that the last frame did not use.
const CACHE_BYTES: usize = 160 << 20;

/// Nodes of which none descends from another, in order, each as a cloud of one batch.
pub type Cut = Vec<(u32, Arc<Cloud>)>;

/// A node's children, which are loaded together.
struct Brood(Vec<Arc<Cloud>>);

impl Weigh for Brood {
    fn bytes(&self) -> usize {
        self.0.iter().map(|child| child.bytes()).sum()
    }
}

pub struct Nodes(Cache);

impl Nodes {
    pub fn new(wake: Wake) -> Self {
        Self(Cache::new(CACHE_BYTES, wake))
    }

    /// Starts a frame. A node that could not be read has marked its tree as damaged, so there is nothing to report.
    pub fn collect(&mut self) {
        self.0.collect();
    }

    pub fn is_busy(&self) -> bool {
        self.0.is_busy()
    }

    /// Opens the most urgent nodes of all the trees, as far as they are loaded and `budget` points allow.
    /// `urgency` is given a tree's index. It returns `None` to leave a node out, and up to 1 for one that is fine enough.
    pub fn cut(
        &mut self,
        trees: &[&Arc<Tree>],
        budget: usize,
        urgency: impl Fn(usize, &Node) -> Option<f64>,
    ) -> Vec<Cut> {
        // Positive floats are ordered as their bits are.
        let rank = |tree: usize, index: u32| Some(urgency(tree, trees[tree].nodes.get(index as usize)?)?.to_bits());
        let count = |tree: usize, index: u32| trees[tree].nodes[index as usize].count as usize;
        let (mut queue, mut clouds, mut points) = (BinaryHeap::new(), Vec::new(), 0);
        for (tree, rank) in (0..trees.len()).filter_map(|tree| Some((tree, rank(tree, 0)?))) {
            queue.push((rank, tree, 0, clouds.len()));
            clouds.push(trees[tree].overview.clone());
            points += count(tree, 0);
        }
        let mut cuts = vec![Cut::new(); trees.len()];
        while let Some((urgency, tree, index, cloud)) = queue.pop() {
            let children = trees[tree].children(index).enumerate();
            let wanted = children.filter_map(|(order, child)| Some((rank(tree, child)?, child, order)));
            let is_coarse = f64::from_bits(urgency) > 1.0 && !trees[tree].is_leaf(index);
            let wanted: Vec<_> = if is_coarse { wanted.collect() } else { Vec::new() };
            let opened = points - count(tree, index) + wanted.iter().map(|child| count(tree, child.1)).sum::<usize>();
            // Children that are still on their way count too, or what was loaded in their place would go again.
            let brood =
                (is_coarse && opened <= budget).then(|| points = opened).and_then(|()| self.brood(trees[tree], index));
            let Some(brood) = brood else {
                cuts[tree].push((index, clouds[cloud].clone()));
                continue;
            };
            for (rank, child, order) in wanted {
                queue.push((rank, tree, child, clouds.len()));
                clouds.push(brood.0[order].clone());
            }
        }
        cuts.iter_mut().for_each(|cut| cut.sort_by_key(|(index, _)| *index));
        cuts
    }

    fn brood(&mut self, tree: &Arc<Tree>, index: u32) -> Option<Arc<Brood>> {
        let plan = || {
            let tree = tree.clone();
            move || {
                let child = |child| Some(Cloud { batches: vec![tree.read(child, true)?], ..Default::default() }.into());
                tree.children(index).map(child).collect::<Option<_>>().map(Brood).ok_or_else(String::new)
            }
        };
        self.0.fetch((tree.serial, index), plan).ready()
    }
}
