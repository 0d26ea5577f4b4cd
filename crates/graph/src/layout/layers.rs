//! Sugiyama's method: columns by longest path, order by barycentres, and heights by isotonic regression.

use super::{COLUMN_GAP, ROW_GAP};
use crate::Position;

const SWEEPS: usize = 12;
/// Beyond so many lanes, long wires are not given room of their own.
const MOST_LANES: usize = 20_000;
const LANE_GAP: f64 = 14.0;

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    /// Of its ends, below their nodes' tops.
    pub offsets: [f64; 2],
}

/// Its items are the nodes, and then the lanes that long wires keep free in the columns they cross.
pub(super) struct Layers {
    sizes: Vec<[f64; 2]>,
    columns: Vec<Vec<usize>>,
    /// For each item, its links to the left and to the right.
    links: Vec<[Vec<Link>; 2]>,
    tops: Vec<f64>,
}

/// Each node's column. A wire that closes a circle is ignored, and a source stands just before its first consumer.
fn columns(count: usize, links: &[Link]) -> Vec<usize> {
    let mut after = vec![Vec::new(); count];
    links.iter().for_each(|link| after[link.from].push(link.to));
    let (mut is_seen, mut finished) = (vec![false; count], Vec::new());
    for first in 0..count {
        let mut path = Vec::from_iter((!std::mem::replace(&mut is_seen[first], true)).then_some((first, 0)));
        while let Some((node, tried)) = path.pop() {
            let Some(&next) = after[node].get(tried) else {
                finished.push(node);
                continue;
            };
            path.push((node, tried + 1));
            path.extend((!std::mem::replace(&mut is_seen[next], true)).then_some((next, 0)));
        }
    }
    let mut finish = vec![0; count];
    finished.iter().enumerate().for_each(|(at, node)| finish[*node] = at);
    let (mut column, mut feeders) = (vec![0; count], vec![0; count]);
    for &node in finished.iter().rev() {
        after[node].retain(|next| finish[*next] < finish[node]);
        for &next in &after[node] {
            column[next] = column[next].max(column[node] + 1);
            feeders[next] += 1;
        }
    }
    for &node in finished.iter().filter(|node| feeders[**node] < after[**node].len()) {
        column[node] = after[node].iter().map(|next| column[*next] - 1).min().unwrap_or(0);
    }
    column
}

impl Layers {
    /// Where each wired node goes.
    pub fn place(sizes: &[[f64; 2]], links: Vec<Link>) -> Vec<Option<Position>> {
        let mut layers = Self::new(sizes, links);
        let mut best = (usize::MAX, layers.columns.clone());
        for sweep in 0..SWEEPS {
            layers.sweep(sweep % 2, true);
            let crossings = layers.crossings();
            if crossings < best.0 {
                best = (crossings, layers.columns.clone());
            }
        }
        layers.columns = best.1;
        (0..=SWEEPS).for_each(|sweep| layers.sweep(sweep % 2, false));

        let is_node = |item: &&usize| **item < sizes.len();
        let top =
            layers.columns.iter().flatten().filter(is_node).map(|node| layers.tops[*node]).fold(f64::MAX, f64::min);
        let (mut placed, mut x) = (vec![None; sizes.len()], 0.0);
        for column in &layers.columns {
            let nodes = || column.iter().filter(is_node);
            nodes().for_each(|node| placed[*node] = Some(Position { x, y: (layers.tops[*node] - top).round() }));
            x += nodes().map(|node| sizes[*node][0] + COLUMN_GAP).fold(0.0, f64::max);
        }
        placed
    }

    fn new(sizes: &[[f64; 2]], links: Vec<Link>) -> Self {
        let mut column = columns(sizes.len(), &links);
        let mut layers = Self {
            sizes: sizes.to_vec(),
            columns: Vec::new(),
            links: vec![Default::default(); sizes.len()],
            tops: Vec::new(),
        };
        // Wires from one output share their lanes.
        let mut lanes = std::collections::HashMap::new();
        for mut link in links {
            if column[link.from] > column[link.to] {
                link = Link { from: link.to, to: link.from, offsets: [link.offsets[1], link.offsets[0]] };
            }
            while column[link.from] + 1 < column[link.to] && lanes.len() < MOST_LANES {
                let lane = *lanes.entry((link.from, link.offsets[0].to_bits())).or_insert_with(|| {
                    layers.sizes.push([0.0; 2]);
                    layers.links.push(Default::default());
                    column.push(column[link.from] + 1);
                    layers.join(Link { to: column.len() - 1, offsets: [link.offsets[0], 0.0], ..link });
                    column.len() - 1
                });
                link = Link { from: lane, offsets: [0.0, link.offsets[1]], ..link };
            }
            layers.join(link);
        }
        layers.columns = vec![Vec::new(); column.iter().max().map_or(0, |last| last + 1)];
        let wired = (0..column.len()).filter(|item| layers.links[*item].iter().any(|side| !side.is_empty()));
        wired.for_each(|item| layers.columns[column[item]].push(item));
        layers.tops = vec![0.0; column.len()];
        layers
    }

    fn join(&mut self, link: Link) {
        self.links[link.from][1].push(link);
        self.links[link.to][0].push(link);
    }

    fn ends(&self, link: &Link) -> [f64; 2] {
        [self.tops[link.from] + link.offsets[0], self.tops[link.to] + link.offsets[1]]
    }

    /// Moves each column in turn towards its neighbour on this side: 0 for the left, 1 for the right.
    fn sweep(&mut self, side: usize, may_reorder: bool) {
        for step in 0..self.columns.len() {
            let at = if side == 0 { step } else { self.columns.len() - 1 - step };
            let wish = |item: &usize| {
                let links = &self.links[*item][side];
                let sum: f64 = links.iter().map(|link| self.ends(link)[side] - link.offsets[1 - side]).sum();
                (*item, if links.is_empty() { self.tops[*item] } else { sum / links.len() as f64 })
            };
            let mut wishes: Vec<_> = self.columns[at].iter().map(wish).collect();
            if may_reorder {
                let middle = |(item, top): &(usize, f64)| top + self.sizes[*item][1] / 2.0;
                wishes.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
                self.columns[at] = wishes.iter().map(|(item, _)| *item).collect();
            }
            self.stack(&wishes);
        }
    }

    /// As near to their wishes as they can be, in this order and apart.
    fn stack(&mut self, wishes: &[(usize, f64)]) {
        let mut depths = Vec::new();
        // Runs of items that touch: the sum of the shifts that they wish for, and how many they are.
        let mut runs: Vec<(f64, usize)> = Vec::new();
        let mut depth = 0.0;
        for &(item, wish) in wishes {
            let height = self.sizes[item][1];
            let gap = if height == 0.0 { LANE_GAP } else { ROW_GAP };
            depths.push(depth + gap / 2.0);
            let mut run = (wish - depth - gap / 2.0, 1);
            depth += height + gap;
            while let Some(above) = runs.pop_if(|above| above.0 / above.1 as f64 > run.0 / run.1 as f64) {
                run = (run.0 + above.0, run.1 + above.1);
            }
            runs.push(run);
        }
        let shifts = runs.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count));
        for ((&(item, _), depth), shift) in wishes.iter().zip(depths).zip(shifts) {
            self.tops[item] = depth + shift;
        }
    }

    fn crossings(&self) -> usize {
        let of_column = |column: &Vec<usize>| {
            let mut wires: Vec<_> =
                column.iter().flat_map(|item| &self.links[*item][1]).map(|link| self.ends(link)).collect();
            wires.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
            let mut seen: Vec<f64> = Vec::new();
            let crossed = |[_, end]: [f64; 2]| {
                let at = seen.partition_point(|earlier| *earlier <= end);
                seen.insert(at, end);
                seen.len() - 1 - at
            };
            wires.into_iter().map(crossed).sum::<usize>()
        };
        self.columns.iter().map(of_column).sum()
    }
}
