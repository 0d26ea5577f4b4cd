//! One trace's spans, joined to their parents in whatever order they come.

use std::{collections::HashMap, ops::Index, sync::Arc};

use canvas_model::{Span, SpanId};

use crate::{Facts, Moment};

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Arc<Span>,
    pub facts: Facts,
    /// Absent for a root, for a span whose parent has not come, and for one that would close a cycle.
    pub parent: Option<usize>,
    /// In the order in which they came.
    pub children: Vec<usize>,
}

/// A span keeps its index for good. Nothing here recurses, so a trace may be of any depth.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    nodes: Vec<Node>,
    by_id: HashMap<SpanId, usize>,
    /// By the parent that they wait for.
    orphans: HashMap<SpanId, Vec<usize>>,
    /// For each node, one nearer its root, or itself. It finds cycles without climbing the whole way each time.
    shortcuts: Vec<usize>,
}

impl Tree {
    /// Gives the span's index, unless it is a running copy of one that has ended.
    pub fn insert(&mut self, span: impl Into<Arc<Span>>) -> Option<usize> {
        let span = span.into();
        let facts = Facts::of(&span);
        self.insert_with(span, facts)
    }

    /// For a span whose facts were read before.
    pub fn insert_with(&mut self, span: Arc<Span>, facts: Facts) -> Option<usize> {
        let (id, parent) = (span.id, span.parent);
        let index = match self.find(id) {
            Some(known) if span.end.is_none() && self.nodes[known].span.end.is_some() => return None,
            Some(known) => {
                let node = &mut self.nodes[known];
                let is_placed = node.parent.is_some() || node.span.parent == parent;
                (node.span, node.facts) = (span, facts);
                if is_placed {
                    return Some(known);
                }
                known
            }
            None => {
                let index = self.nodes.len();
                self.nodes.push(Node { span, facts, parent: None, children: Vec::new() });
                self.shortcuts.push(index);
                self.by_id.insert(id, index);
                for orphan in self.orphans.remove(&id).unwrap_or_default() {
                    if self.nodes[orphan].parent.is_none() && self.nodes[orphan].span.parent == Some(id) {
                        self.join(orphan, index);
                    }
                }
                index
            }
        };
        match parent.map(|parent| self.find(parent).ok_or(parent)) {
            Some(Ok(parent)) => self.join(index, parent),
            Some(Err(awaited)) => self.orphans.entry(awaited).or_default().push(index),
            None => {}
        }
        Some(index)
    }

    fn join(&mut self, child: usize, parent: usize) {
        let mut root = parent;
        while self.shortcuts[root] != root {
            self.shortcuts[root] = self.shortcuts[self.shortcuts[root]];
            root = self.shortcuts[root];
        }
        if root != child {
            self.shortcuts[child] = root;
            self.nodes[child].parent = Some(parent);
            self.nodes[parent].children.push(child);
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn find(&self, id: SpanId) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    /// Orphans too, the earliest first.
    pub fn roots(&self) -> Vec<usize> {
        let mut roots: Vec<_> = (0..self.len()).filter(|index| self.nodes[*index].parent.is_none()).collect();
        roots.sort_by_key(|index| self.rank(*index));
        roots
    }

    /// The span that names the trace: its root or, until that comes, its earliest orphan.
    pub fn head(&self) -> Option<usize> {
        let roots = (0..self.len()).filter(|index| self.nodes[*index].parent.is_none());
        roots.min_by_key(|index| (self.nodes[*index].span.parent.is_some(), self.rank(*index)))
    }

    /// Every index with its depth: a parent before its children, and the earliest of siblings first.
    pub fn walk(&self) -> Vec<(usize, usize)> {
        let mut order = Vec::with_capacity(self.len());
        let mut pending: Vec<_> = self.roots().into_iter().rev().map(|root| (root, 0)).collect();
        while let Some((index, depth)) = pending.pop() {
            order.push((index, depth));
            let from = pending.len();
            pending.extend(self.nodes[index].children.iter().map(|child| (*child, depth + 1)));
            pending[from..].sort_by_key(|(child, _)| std::cmp::Reverse(self.rank(*child)));
        }
        order
    }

    /// The span itself, then its parent, and so on.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.nodes[*index].parent)
    }

    /// With what it inherits from its ancestors.
    pub fn moment(&self, index: usize) -> Moment {
        let moments = || self.lineage(index).map(|index| &self.nodes[index].facts.moment);
        let time = moments().find(|moment| moment.step.is_some() || moment.seconds.is_some());
        Moment { world: moments().find_map(|moment| moment.world.clone()), ..time.cloned().unwrap_or_default() }
    }

    /// From the first start to the last time that any span mentions.
    pub fn extent(&self) -> Option<(u64, u64)> {
        let spans = || self.nodes.iter().map(|node| &node.span);
        let end = spans().map(|span| span.end.unwrap_or(0).max(span.start)).max()?;
        Some((spans().map(|span| span.start).min()?, end))
    }

    fn rank(&self, index: usize) -> (u64, SpanId) {
        (self.nodes[index].span.start, self.nodes[index].span.id)
    }
}

impl Index<usize> for Tree {
    type Output = Node;

    fn index(&self, index: usize) -> &Node {
        &self.nodes[index]
    }
}

impl<S: Into<Arc<Span>>> Extend<S> for Tree {
    fn extend<I: IntoIterator<Item = S>>(&mut self, spans: I) {
        for span in spans {
            self.insert(span);
        }
    }
}

impl<S: Into<Arc<Span>>> FromIterator<S> for Tree {
    fn from_iter<I: IntoIterator<Item = S>>(spans: I) -> Self {
        let mut tree = Self::default();
        tree.extend(spans);
        tree
    }
}
