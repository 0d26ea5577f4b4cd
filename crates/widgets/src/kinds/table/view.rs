//! The rows that a person sees, and those rows as CSV. A large table works both out on another thread.

use std::sync::{
    Arc, Mutex,
    mpsc::{Receiver, TryRecvError, channel},
};

use super::{order::Query, sheet::Sheet};
use crate::cards::{Stage, csv_table};

/// Up to this many bytes of cells are sorted, filtered or copied within a frame.
const SMALL: usize = 40_000;

#[derive(Clone)]
pub struct View {
    pub sheet: Arc<Sheet>,
    pub query: Query,
    /// Without it, all rows as they came.
    order: Option<Arc<Vec<usize>>>,
}

impl View {
    pub fn rows(&self) -> usize {
        self.order.as_ref().map_or(self.sheet.rows(), |order| order.len())
    }

    /// The sheet's row at this place in the view.
    pub fn row(&self, place: usize) -> usize {
        self.order.as_ref().map_or(place, |order| order[place])
    }

    pub fn csv(&self) -> String {
        let columns = &self.sheet.columns;
        let cells =
            |place| (0..columns.len()).map(|column| self.sheet.cell(self.row(place), column)).collect::<Vec<_>>();
        csv_table(
            [columns.iter().map(|column| &*column.label).collect()].into_iter().chain((0..self.rows()).map(cells)),
        )
    }
}

/// Work whose result a later drawing picks up.
pub struct Job<T>(Option<Mutex<Receiver<T>>>);

impl<T> Default for Job<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> Job<T> {
    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    pub fn start(&mut self, sheet: &Sheet, stage: &Stage, work: impl FnOnce() -> T + Send + 'static) {
        let (sender, receiver) = channel();
        self.0 = Some(receiver.into());
        if sheet.bytes + sheet.rows() * sheet.columns.len().max(1) <= SMALL {
            sender.send(work()).ok();
        } else {
            let alarm = stage.host.alarm();
            let run = move || sender.send(work()).map(|()| alarm()).ok();
            std::thread::Builder::new().name("table".into()).spawn(run).ok();
        }
    }

    pub fn result(&mut self) -> Option<T> {
        let result = self.0.as_mut()?.get_mut().ok()?.try_recv();
        self.0.take_if(|_| !matches!(result, Err(TryRecvError::Empty)));
        result.ok()
    }
}

#[derive(Default)]
pub struct Views {
    latest: Option<View>,
    pub next: Job<View>,
}

impl Views {
    /// The view for this data and query or, until that is ready, the last one, with the data that it was made from.
    /// One job runs at a time, so a stream of appends or keys never piles up threads.
    pub fn get(&mut self, sheet: &Arc<Sheet>, query: &Query, stage: &Stage) -> View {
        let whole = View { sheet: sheet.clone(), query: Query::default(), order: None };
        if *query == whole.query {
            *self = Self { latest: Some(whole.clone()), next: Job::default() };
            return whole;
        }
        self.latest = self.next.result().or(self.latest.take());
        let is_current = |view: &View| Arc::ptr_eq(&view.sheet, sheet) && view.query == *query;
        if !self.next.is_running() && !self.latest.as_ref().is_some_and(is_current) {
            let (owned, query) = (sheet.clone(), query.clone());
            self.next.start(sheet, stage, move || View { order: Some(query.rows(&owned).into()), sheet: owned, query });
            self.latest = self.next.result().or(self.latest.take());
        }
        self.latest.clone().unwrap_or(whole)
    }
}
