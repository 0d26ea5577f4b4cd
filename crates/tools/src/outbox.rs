//! Writes lines on a thread of its own, so that a client may send much before it reads anything.

use std::{
    io::{self, Write},
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread::JoinHandle,
};

use crossbeam_channel::Sender;
use serde::Serialize;

use crate::call::Call;

/// With this much unwritten, no more is read.
const BACKLOG_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(crate) struct Outbox {
    queue: Sender<(Vec<u8>, Option<Call>)>,
    /// In bytes, or `None` once the output has failed.
    backlog: Arc<(Mutex<Option<usize>>, Condvar)>,
}

pub(crate) struct Writer(JoinHandle<io::Result<()>>);

impl Outbox {
    pub fn open(mut output: impl Write + Send + 'static) -> (Self, Writer) {
        let (queue, letters) = crossbeam_channel::unbounded::<(Vec<u8>, Option<Call>)>();
        let backlog = Arc::new((Mutex::new(Some(0)), Condvar::new()));
        let outbox = Self { queue, backlog: backlog.clone() };
        let write = move || {
            let mut result = Ok(());
            for (bytes, call) in letters {
                result = result.and_then(|()| output.write_all(&bytes)).and_then(|()| output.flush());
                let mut waiting = backlog.0.lock().unwrap_or_else(PoisonError::into_inner);
                *waiting = waiting.filter(|_| result.is_ok()).map(|waiting| waiting - bytes.len());
                drop(waiting);
                backlog.1.notify_all();
                call.filter(|_| result.is_ok()).into_iter().for_each(Call::acknowledge);
            }
            result
        };
        (outbox, Writer(std::thread::spawn(write)))
    }

    /// Never waits. The events that `call` has borrowed count as read once the lines are written.
    pub fn send(&self, lines: &[impl Serialize], call: Option<Call>) {
        let mut bytes = Vec::new();
        for line in lines {
            serde_json::to_writer(&mut bytes, line).ok();
            bytes.push(b'\n');
        }
        if let Some(waiting) = &mut *self.backlog.0.lock().unwrap_or_else(PoisonError::into_inner) {
            *waiting += bytes.len();
        }
        self.queue.send((bytes, call)).ok();
    }

    /// Waits until the backlog is small. Returns whether anyone still reads.
    pub fn has_room(&self) -> bool {
        let is_full = |waiting: &mut Option<usize>| waiting.is_some_and(|waiting| waiting > BACKLOG_BYTES);
        let waiting = self.backlog.0.lock().and_then(|waiting| self.backlog.1.wait_while(waiting, is_full));
        waiting.is_ok_and(|waiting| waiting.is_some())
    }
}

impl Writer {
    /// Waits until every [`Outbox`] is dropped and all is written. A reader that has left is no failure.
    pub fn finish(self) -> io::Result<()> {
        match self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }
}
