//! This program's other commands, run from the window: a show, or the making of a file.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::{Result, bail};
use bevy::{
    ecs::world::World as Ecs,
    prelude::{In, Res, ResMut, Resource},
};
use canvas_link::{Preferences, Waker};

use crate::{PopOutCommand, rendering::Job, saving::Saves};

#[derive(Default)]
pub(crate) struct Progress {
    pub label: String,
    /// The bits of a share from 0 to 1.
    share: AtomicU32,
    has_begun: AtomicBool,
    pub is_cancelled: AtomicBool,
}

#[derive(Resource, Default)]
pub(crate) struct Jobs(Vec<Arc<Progress>>);

impl Jobs {
    /// Those that are making a file now, each with its share.
    pub fn running(&self) -> impl Iterator<Item = (&Progress, f32)> {
        let running = self.0.iter().filter(|job| Arc::strong_count(job) > 1 && job.has_begun.load(Relaxed));
        running.map(|job| (&**job, f32::from_bits(job.share.load(Relaxed))))
    }

    pub fn begin(
        In(Job { subcommand, words, to }): In<Job>,
        (mut jobs, mut saves): (ResMut<Self>, ResMut<Saves>),
        (program, waker): (Res<PopOutCommand>, Res<Waker>),
    ) {
        let progress = Arc::new(Progress { label: format!("Making the {}", to.format), ..Default::default() });
        jobs.0.retain(|job| Arc::strong_count(job) > 1);
        jobs.0.push(progress.clone());
        // A figure is of files, and needs no engine.
        let (mut command, alarm) = (program.subcommand(subcommand, subcommand != "figure"), waker.clone());
        saves.start(to, &waker, move |path| {
            run(command.args(words).arg("-o").arg(path), &progress, &alarm).map(|()| None)
        });
    }

    pub fn present(ecs: &mut Ecs, words: Vec<String>) {
        let (mut command, waker) =
            (ecs.resource::<PopOutCommand>().subcommand("present", true), ecs.resource::<Waker>().clone());
        command
            .args(words)
            .args((ecs.resource::<Preferences>().theme == canvas_model::Theme::Light).then_some("--light"));
        ecs.resource_mut::<Saves>().watch(&waker.clone(), move || run(&mut command, &Progress::default(), &waker));
    }
}

/// Fails with the last line that the command complained of.
fn run(command: &mut Command, progress: &Progress, waker: &Waker) -> Result<()> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    progress.has_begun.store(true, Relaxed);
    waker.wake();
    let (shares, log) = (child.stdout.take(), child.stderr.take());
    std::thread::scope(|scope| {
        let complaint = scope.spawn(|| BufReader::new(log?).lines().map_while(Result::ok).last());
        scope.spawn(|| {
            let lines = shares.into_iter().flat_map(|shares| BufReader::new(shares).lines().map_while(Result::ok));
            lines
                .filter_map(|line| line.parse::<f32>().ok())
                .for_each(|share| progress.share.store(share.to_bits(), Relaxed));
        });
        let mut shown = 0;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            progress.is_cancelled.load(Relaxed).then(|| child.kill());
            let share = progress.share.load(Relaxed);
            (std::mem::replace(&mut shown, share) != share).then(|| waker.wake());
            std::thread::sleep(Duration::from_millis(250));
        };
        match complaint.join().ok().flatten() {
            _ if status.success() => Ok(()),
            _ if progress.is_cancelled.load(Relaxed) => bail!(crate::saving::Cancelled),
            Some(line) => bail!("{}", line.trim_start_matches("error: ")),
            None => bail!("{status}"),
        }
    })
}
