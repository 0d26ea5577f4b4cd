//! A cloud that grows row by row, and is shown as of any row.
//!
//! Through a long run, a sensor's noise lets each row add a few points. Drawing costs by the piece too, so runs of
//! such rows are also kept joined.

use std::sync::Arc;

use crate::cloud::Cloud;

const ROWS_JOINED: usize = 128;
/// Rows that add more are worth a piece each, and not worth a second copy.
const MOST_POINTS_JOINED: usize = 512 * ROWS_JOINED;

/// What a row added. It is made off the frame, since joining takes a while.
pub struct Addition {
    cloud: Arc<Cloud>,
    /// Of the run that this row completes.
    run: Option<Vec<Arc<Cloud>>>,
}

#[derive(Default)]
pub struct Joiner(Vec<Arc<Cloud>>);

impl Joiner {
    /// `None` if the row added nothing.
    pub fn take(&mut self, cloud: Cloud) -> Option<Addition> {
        let cloud = Arc::new(Some(cloud).filter(|cloud| !cloud.is_empty())?);
        self.0.push(cloud.clone());
        let run = (self.0.len() == ROWS_JOINED).then(|| std::mem::take(&mut self.0)).map(|run| {
            let is_small = run.iter().map(|cloud| cloud.len()).sum::<usize>() <= MOST_POINTS_JOINED;
            if is_small { vec![Cloud::joined(&run).into()] } else { run }
        });
        Some(Addition { cloud, run })
    }
}

#[derive(Default)]
pub struct Growing {
    times: Vec<u64>,
    rows: Vec<Arc<Cloud>>,
    runs: Vec<Vec<Arc<Cloud>>>,
    /// The pieces of so many rows.
    shown: (Vec<Arc<Cloud>>, usize),
}

impl Growing {
    /// In the order in which one [`Joiner`] gave them, which is that of time.
    pub fn add(&mut self, nanos: u64, Addition { cloud, run }: Addition) {
        self.times.push(nanos);
        self.rows.push(cloud);
        self.runs.extend(run);
    }

    /// The time of the last row that added anything.
    pub fn end(&self) -> u64 {
        self.times.last().copied().unwrap_or_default()
    }

    pub fn until(&mut self, nanos: u64) -> &[Arc<Cloud>] {
        let count = self.times.partition_point(|time| *time <= nanos);
        if count != self.shown.1 {
            let (runs, rest) = (&self.runs[..count / ROWS_JOINED], &self.rows[count - count % ROWS_JOINED..count]);
            self.shown = (runs.iter().flatten().chain(rest).cloned().collect(), count);
        }
        &self.shown.0
    }
}
