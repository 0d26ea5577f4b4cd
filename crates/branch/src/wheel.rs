//! How another thread steers a branch, and sees how far it is.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use anyhow::{Result, anyhow};
use canvas_model::Control;
use crossbeam_channel::{Receiver, Sender};

type Respond = Box<dyn FnOnce(Result<()>) + Send>;

/// Dropping it stops the branch.
pub struct Wheel {
    orders: Sender<Order>,
    gauge: Arc<Gauge>,
}

#[derive(Default)]
pub struct Gauge {
    pub(crate) step: AtomicU32,
    pub(crate) is_restored: AtomicBool,
    pub(crate) has_run_out: AtomicBool,
    is_let_go: AtomicBool,
}

/// It is answered even if the branch ends first.
pub(crate) struct Order {
    pub control: Control,
    respond: Option<Respond>,
}

impl Wheel {
    pub(crate) fn new() -> (Self, Receiver<Order>) {
        let (orders, queue) = crossbeam_channel::unbounded();
        (Self { orders, gauge: Arc::default() }, queue)
    }

    pub fn gauge(&self) -> Arc<Gauge> {
        self.gauge.clone()
    }

    /// Returns at once. An action is answered when its turn has come.
    pub fn control(&self, control: Control, respond: impl FnOnce(Result<()>) + Send + 'static) {
        self.orders.send(Order { control, respond: Some(Box::new(respond)) }).ok();
    }
}

impl Drop for Wheel {
    fn drop(&mut self) {
        self.gauge.is_let_go.store(true, Relaxed);
    }
}

impl Gauge {
    pub fn step(&self) -> u32 {
        self.step.load(Relaxed)
    }

    /// It has reached the step from which it goes on, and stands as the original did.
    pub fn is_restored(&self) -> bool {
        self.is_restored.load(Relaxed)
    }

    /// It stopped because it has no graph, and no action was left.
    pub fn has_run_out(&self) -> bool {
        self.has_run_out.load(Relaxed)
    }

    /// Its wheel has been dropped.
    pub fn is_let_go(&self) -> bool {
        self.is_let_go.load(Relaxed)
    }
}

impl Order {
    pub fn answer(&mut self, result: Result<()>) {
        self.respond.take().into_iter().zip([result]).for_each(|(respond, result)| respond(result));
    }
}

impl Drop for Order {
    fn drop(&mut self) {
        self.answer(Err(anyhow!("the branch is over")));
    }
}
