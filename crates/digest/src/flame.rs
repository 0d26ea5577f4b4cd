//! The rows of a flame graph. Children lie below their parent, and siblings that overlap each have a lane.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use crate::Item;

#[derive(Clone, Copy)]
pub struct Bar {
    pub start: u64,
    /// `u64::MAX` while it runs.
    pub end: u64,
    pub item: usize,
}

#[derive(Default)]
pub struct Flame {
    /// Row after row. Within one they are in order, and do not overlap.
    pub bars: Vec<Bar>,
    pub rows: Vec<Range<usize>>,
    /// For each item.
    pub row_of: Vec<usize>,
    /// Of each bar, and of the end: how many before it have failed.
    failed_before: Vec<u32>,
}

/// A span with all that is below it.
#[derive(Clone, Copy)]
struct Block {
    start: u64,
    end: u64,
    rows: usize,
    /// From the row below its parent's.
    offset: usize,
}

impl Flame {
    /// In `downwards`, a parent comes before its children.
    pub(crate) fn of(items: &[Item], downwards: &[usize]) -> Self {
        let bar = |item: usize| {
            let span = &items[item].entry.span;
            Bar { start: span.start, end: span.end.map_or(u64::MAX, |end| end.max(span.start)), item }
        };
        let mut bars: Vec<_> = (0..items.len()).map(bar).collect();
        let mut blocks: Vec<_> =
            bars.iter().map(|bar| Block { start: bar.start, end: bar.end, rows: 1, offset: 0 }).collect();
        let (mut children, mut roots) = (vec![Vec::new(); items.len()], Vec::new());
        for item in downwards.iter().rev().copied() {
            let mut own = std::mem::take(&mut children[item]);
            blocks[item].rows += stack(&mut own, &mut blocks);
            let Block { start, end, .. } = blocks[item];
            match items[item].parent {
                Some(parent) => {
                    children[parent].push(item);
                    (blocks[parent].start, blocks[parent].end) =
                        (start.min(blocks[parent].start), end.max(blocks[parent].end));
                }
                None => roots.push(item),
            }
        }
        let (count, mut row_of) = (stack(&mut roots, &mut blocks), vec![0; items.len()]);
        for item in downwards.iter().copied() {
            row_of[item] = items[item].parent.map_or(0, |parent| row_of[parent] + 1) + blocks[item].offset;
        }
        bars.sort_by_key(|bar| (row_of[bar.item], bar.start, bar.end));
        let first = |row: usize| bars.partition_point(|bar| row_of[bar.item] < row);
        let rows = (0..count).map(|row| first(row)..first(row + 1)).collect();
        let mut flame = Self { bars, rows, row_of, failed_before: Vec::new() };
        flame.failed_before = flame.tally(|item| items[item].entry.span.error.is_some());
        flame
    }

    /// Of each bar, and of the end: how many before it `is_one`. So a run of bars is counted by a subtraction.
    pub fn tally(&self, is_one: impl Fn(usize) -> bool) -> Vec<u32> {
        let counts = self.bars.iter().scan(0, |count, bar| {
            *count += u32::from(is_one(bar.item));
            Some(*count)
        });
        [0].into_iter().chain(counts).collect()
    }

    pub fn failures(&self, bars: &Range<usize>) -> u32 {
        self.failed_before[bars.end] - self.failed_before[bars.start]
    }

    /// The bars of a row that lie in `from..=to`. Neighbours shorter than `grain` come in runs of about that length,
    /// so the cost follows from the width on screen and not from the count.
    pub fn runs(&self, row: usize, [from, to]: [u64; 2], grain: u64) -> impl Iterator<Item = Range<usize>> {
        let Range { start, end } = self.rows[row];
        let mut next = start + self.bars[start..end].partition_point(|bar| bar.end < from);
        std::iter::from_fn(move || {
            let first = self.bars[..end].get(next).filter(|bar| bar.start <= to)?;
            // On a fixed grid, so that panning does not regroup them.
            let edge = (first.start / grain.max(1)).saturating_add(1).saturating_mul(grain.max(1));
            let within = &self.bars[next..end];
            let mut count = within.partition_point(|bar| bar.start < edge).max(1);
            if count > 1 && within[count - 1].end - within[count - 1].start >= grain {
                count -= 1;
            }
            next += count;
            Some(next - count..next)
        })
    }
}

/// Puts each of `siblings` in the first lane that is free, and returns the rows that they take together.
fn stack(siblings: &mut [usize], blocks: &mut [Block]) -> usize {
    siblings.sort_by_key(|item| (blocks[*item].start, *item));
    let (mut busy, mut free, mut heights) = (BinaryHeap::new(), BinaryHeap::new(), Vec::<usize>::new());
    for item in siblings.iter() {
        let block = &mut blocks[*item];
        while let Some(&Reverse((_, lane))) = busy.peek().filter(|Reverse((end, _))| *end <= block.start) {
            busy.pop();
            free.push(Reverse(lane));
        }
        let lane = free.pop().map_or(heights.len(), |Reverse(lane)| lane);
        heights.resize(heights.len().max(lane + 1), 0);
        heights[lane] = heights[lane].max(block.rows);
        busy.push(Reverse((block.end, lane)));
        block.offset = lane;
    }
    let mut rows = 0;
    for height in &mut heights {
        rows += std::mem::replace(height, rows);
    }
    siblings.iter().for_each(|item| blocks[*item].offset = heights[blocks[*item].offset]);
    rows
}
