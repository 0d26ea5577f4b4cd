//! Files that come from the dialog or are dropped on the window.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use canvas_link::{Link, Notices, Waker};
use canvas_model::{Command, Level};
use crossbeam_channel::Receiver;

/// The dialog does not tell a failure from a cancellation, but nobody cancels this quickly.
pub(crate) const TOO_QUICK: Duration = Duration::from_millis(400);

/// The answer of the dialog that is open: the chosen files, or `None` if it could not be shown.
#[derive(Resource, Default)]
pub(crate) struct Dialog(Option<Receiver<Option<Vec<PathBuf>>>>);

impl Dialog {
    pub fn open(mut dialog: ResMut<Self>, waker: Res<Waker>) {
        dialog.0.get_or_insert_with(|| {
            let ((answer, answers), waker) = (crossbeam_channel::bounded(1), waker.clone());
            std::thread::spawn(move || {
                let opened = Instant::now();
                let endings: Vec<_> = canvas_formats::EXTENSIONS
                    .iter()
                    .chain(&[canvas_model::CANVAS_ENDING])
                    .flat_map(|one| [one.to_string(), one.to_uppercase()])
                    .collect();
                let dialog = rfd::FileDialog::new().set_title("Open on the canvas");
                let files = dialog
                    .add_filter("Clouds, meshes, trajectories, maps, logs, runs' summaries and canvases", &endings)
                    .pick_files();
                answer.send(files.or_else(|| (opened.elapsed() > TOO_QUICK).then(Vec::new))).ok();
                waker.wake();
            });
            answers
        });
    }
}

pub(crate) fn receive(
    mut dialog: ResMut<Dialog>,
    mut drops: MessageReader<FileDragAndDrop>,
    mut link: ResMut<Link>,
    mut notices: ResMut<Notices>,
) {
    let dropped = drops.read().filter_map(|drop| match drop {
        FileDragAndDrop::DroppedFile { path_buf, .. } => Some(path_buf.clone()),
        _ => None,
    });
    let mut files: Vec<_> = dropped.collect();
    if let Some(answer) = dialog.0.as_ref().and_then(|answers| answers.try_recv().ok()) {
        dialog.0 = None;
        match answer {
            Some(chosen) => files.extend(chosen),
            None => notices.tell(
                Level::Warning,
                "This desktop has no file dialog. Install zenity, drop a file here, or type its path in Search.",
            ),
        }
    }
    files.into_iter().for_each(|path| _ = link.send(Command::OpenFile { path, up: None, reading: None }));
}
