//! Times frames on the adapter. The time between frames would not do: it also counts waiting for input and for the screen.

use std::time::{Duration, Instant};

use bevy::prelude::Resource;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use crate::{Detail, Gpu};

/// An adapter says what it has done only when it is asked.
const POLL: Duration = Duration::from_micros(500);
const QUEUE: usize = 8;

/// The detail and the seconds of each frame that was timed, a frame or two late.
#[derive(Resource)]
pub struct FrameCosts(pub Receiver<(Detail, f64)>);

/// Gets the moment at which the adapter has done all that it was given so far.
struct Mark(Receiver<Instant>);

impl Mark {
    fn new(queue: &wgpu::Queue) -> Self {
        let (sender, moment) = crossbeam_channel::bounded(1);
        queue.on_submitted_work_done(move || _ = sender.send(Instant::now()));
        Self(moment)
    }

    fn wait(self, device: &wgpu::Device) -> Option<Instant> {
        loop {
            device.poll(wgpu::PollType::Poll).ok()?;
            match self.0.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                reached => return reached.ok(),
            }
        }
    }
}

pub(crate) struct Stopwatch {
    queue: wgpu::Queue,
    /// Each frame's start, and how its end will come.
    laps: Sender<(Detail, Mark, Receiver<Mark>)>,
    /// After `laps`, whose going ends the thread.
    _thread: Joined,
}

/// If the thread were the last to hold the device, it would unload the driver under a program that is exiting.
struct Joined(Option<std::thread::JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.take().map(std::thread::JoinHandle::join);
    }
}

impl Stopwatch {
    pub fn new(gpu: &Gpu) -> (Self, FrameCosts) {
        let (laps, begun) = crossbeam_channel::bounded::<(Detail, Mark, Receiver<Mark>)>(QUEUE);
        let ((costs, heard), device) = (crossbeam_channel::bounded(QUEUE), gpu.device.clone());
        let thread = std::thread::spawn(move || {
            for (detail, start, end) in begun {
                let lap = start.wait(&device).zip(end.recv().ok().and_then(|end| end.wait(&device)));
                lap.into_iter().for_each(|(start, end)| _ = costs.try_send((detail, (end - start).as_secs_f64())));
            }
        });
        (Self { queue: gpu.queue.clone(), laps, _thread: Joined(Some(thread)) }, FrameCosts(heard))
    }

    /// Never waits for the adapter.
    pub fn time(&self, detail: Detail, draw: impl FnOnce()) {
        let (ended, end) = crossbeam_channel::bounded(1);
        self.laps.try_send((detail, Mark::new(&self.queue), end)).ok();
        draw();
        ended.send(Mark::new(&self.queue)).ok();
    }
}
