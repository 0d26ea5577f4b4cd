//! Rows that fold: a tree, flattened in reading order.

use std::{collections::HashMap, sync::Arc};

use egui::{Id, Ui};
use egui_phosphor::regular as icons;

use super::{LINE, Row, Scroll};
use crate::cards::{Stage, print};

const PADDING: f32 = 2.0;
const INDENT: f32 = 16.0;
/// Levels are open at first as long as no more rows than this show.
const FIRST_ROWS: usize = 40;

pub struct Node<T> {
    pub item: T,
    pub depth: usize,
    /// Stands for its path, so that it stays folded when the data changes.
    id: Id,
    /// The index after its last descendant.
    end: usize,
    open: Option<bool>,
}

pub struct Outline<T> {
    pub nodes: Vec<Node<T>>,
    open_depth: usize,
    is_flat: bool,
    /// The nodes that show until a person folds one. Its address tells one reading of the data from the next.
    first: Arc<Vec<usize>>,
}

#[derive(Default)]
struct Folds {
    chosen: HashMap<Id, bool>,
    of: Arc<Vec<usize>>,
    shown: Option<Vec<usize>>,
    scroll: Scroll,
}

impl<T> Node<T> {
    /// Adds a node, and whatever `children` adds as its descendants.
    pub fn add(
        nodes: &mut Vec<Self>,
        item: T,
        depth: usize,
        id: Id,
        open: Option<bool>,
        children: impl FnOnce(&mut Vec<Self>),
    ) {
        let index = nodes.len();
        nodes.push(Self { item, depth, id, end: 0, open });
        children(nodes);
        nodes[index].end = nodes.len();
    }
}

impl<T> Outline<T> {
    pub fn new(nodes: Vec<Node<T>>) -> Self {
        let mut at_depth = [0; FIRST_ROWS];
        nodes.iter().for_each(|node| at_depth[node.depth.min(FIRST_ROWS - 1)] += 1);
        let fits = (1..FIRST_ROWS).take_while(|depth| at_depth[..=*depth].iter().sum::<usize>() <= FIRST_ROWS).count();
        // One closed row would say nothing.
        let open_depth = fits.max((at_depth[0] == 1).into());
        let outline = Self { is_flat: at_depth[0] == nodes.len(), nodes, open_depth, first: Arc::default() };
        Self { first: outline.showing(&HashMap::new()).into(), ..outline }
    }

    pub fn has_children(&self, index: usize) -> bool {
        self.nodes[index].end > index + 1
    }

    /// An open leaf shows all of a long text.
    fn is_open(&self, index: usize, chosen: &HashMap<Id, bool>) -> bool {
        let node = &self.nodes[index];
        let at_first = self.has_children(index) && node.open.unwrap_or(node.depth < self.open_depth);
        chosen.get(&node.id).copied().unwrap_or(at_first)
    }

    fn showing(&self, chosen: &HashMap<Id, bool>) -> Vec<usize> {
        let next = |&index: &usize| {
            let is_folded = self.has_children(index) && !self.is_open(index, chosen);
            Some(if is_folded { self.nodes[index].end } else { index + 1 }).filter(|next| *next < self.nodes.len())
        };
        std::iter::successors((!self.nodes.is_empty()).then_some(0), next).collect()
    }

    /// With room to unfold into.
    pub fn height(&self) -> f32 {
        self.first.len().max(self.nodes.len().min(8)).clamp(2, 16) as f32 * (LINE + 2.0 * PADDING)
    }

    /// `fill` is given a node's index, whether it is open, and where its content starts.
    pub fn show<'a>(&self, ui: &mut Ui, stage: &mut Stage, fill: impl Fn(usize, bool, f32, &mut Row<'a>)) {
        stage.remember(ui.id(), |folds: &mut Folds, stage| {
            if print::is_on(ui) {
                let parents = (0..self.nodes.len()).filter(|index| self.has_children(*index));
                folds.chosen = parents.map(|index| (self.nodes[index].id, true)).collect();
            }
            if !Arc::ptr_eq(&folds.of, &self.first) {
                folds.of = self.first.clone();
                folds.shown = (!folds.chosen.is_empty()).then(|| self.showing(&folds.chosen));
            }
            let (shown, area) = (folds.shown.as_ref().unwrap_or(&self.first), ui.available_rect_before_wrap());
            let clicked = folds.scroll.show(ui, stage, area, shown.len(), |place, row| {
                let index = shown[place];
                let (depth, is_open) = (self.nodes[index].depth, self.is_open(index, &folds.chosen));
                // Deep levels close up, to leave room for their text.
                let indent = |depth: usize| {
                    let (wanted, room) = (depth as f32 * INDENT, row.width * 0.35);
                    wanted.min(room + (wanted - room) / 8.0)
                };
                let (guides, x): (Vec<_>, _) = ((0..depth).map(indent).collect(), indent(depth));
                let color = row.palette.border;
                row.pad(PADDING);
                row.mark(move |painter, rect| {
                    guides.iter().for_each(|x| _ = painter.vline(rect.left() + x + 5.5, rect.y_range(), (1.0, color)));
                });
                if self.has_children(index) {
                    row.icon(
                        x + 5.5,
                        if is_open { icons::CARET_DOWN } else { icons::CARET_RIGHT },
                        11.0,
                        row.palette.muted,
                    );
                }
                fill(index, is_open, if self.is_flat { 0.0 } else { x + INDENT }, row);
                row.clickable = self.has_children(index) || is_open || row.is_cut;
            });
            if let Some(index) = clicked.map(|place| shown[place]) {
                folds.chosen.insert(self.nodes[index].id, !self.is_open(index, &folds.chosen));
                folds.shown = Some(self.showing(&folds.chosen));
                ui.ctx().request_repaint();
            }
        });
    }
}
