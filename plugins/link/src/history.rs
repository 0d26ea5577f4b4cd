//! Undo and redo. The engine answers each edit with the steps that take it back.

use std::collections::VecDeque;

use canvas_model::Step;

const KEPT: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Done,
    Undone,
    Redone,
}

#[derive(Default)]
pub(crate) struct History {
    undo: Vec<Vec<Step>>,
    redo: Vec<Vec<Step>>,
    wishes: VecDeque<Way>,
}

impl History {
    pub fn remember(&mut self, way: Way, inverse: Vec<Step>) {
        if way == Way::Done {
            self.redo.clear();
        }
        let stack = if way == Way::Undone { &mut self.redo } else { &mut self.undo };
        stack.push(inverse);
        stack.drain(..stack.len().saturating_sub(KEPT));
    }

    pub fn wish(&mut self, way: Way) {
        self.wishes.push_back(way);
    }

    pub fn next(&mut self) -> Option<(Way, Vec<Step>)> {
        while let Some(way) = self.wishes.pop_front() {
            if let Some(steps) = if way == Way::Undone { self.undo.pop() } else { self.redo.pop() } {
                return Some((way, steps));
            }
        }
        None
    }
}
