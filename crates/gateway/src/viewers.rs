//! The engine's end of a window on another machine.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use canvas_engine::{Delivery, Handle};
use canvas_model::{
    Actor, Command, DemoOptions, Event, GraphOrder, Item, Message, PROTOCOL_VERSION, Request, SharingOrder, WorldId,
};
use canvas_recording::Scanner;
use canvas_system::files::FileExt;
use canvas_workers::wire::{Header, Link, Outgoing, Parcel, Reader};
use crossbeam_channel::{Receiver, Sender, select};

use crate::{
    remote::messages::{EVENT_WINDOW, FromViewer, HEARTBEAT, MOST_UNANSWERED, PIECE_BYTES, Range, ToViewer},
    wire,
};

/// A viewer that has more events waiting gets a snapshot in their place.
const QUEUE: usize = 1024;
const REQUEST_BYTES: usize = 16 << 20;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

struct Viewer<'a> {
    link: &'a Link,
    /// Of the worlds that it has been told of: the only files that it can read.
    recordings: Mutex<HashMap<WorldId, PathBuf>>,
}

/// Has a peer whose `hello` said `viewer: true` and passed the token check. It runs on that connection's own thread,
/// and the connection is closed when it returns.
pub(crate) fn serve(engine: &Handle, link: &Arc<Link>, reader: Reader, hello: &Parcel) -> io::Result<()> {
    let theirs = Header::parse(&hello.header).get::<u32>("protocol").unwrap_or(0);
    if theirs != PROTOCOL_VERSION {
        let versions = format!("the engine speaks version {PROTOCOL_VERSION} and the window {theirs}");
        return link.send(&Outgoing::fatal(format!("{versions}; use one release on both machines")), &[]);
    }
    link.send(&ToViewer::Welcome, &[])?;
    let viewer = Viewer { link, recordings: Mutex::default() };
    let ((outbox, messages), (took, taken)) = (crossbeam_channel::unbounded(), crossbeam_channel::bounded(1));
    std::thread::scope(|scope| {
        scope.spawn(|| viewer.send_all(&messages, &taken).inspect_err(|_| link.close()));
        if let Err(error) = viewer.receive_all(engine, reader, &outbox, &took, &taken) {
            link.tell(&Outgoing::fatal(format!("{error:#}")));
        }
        link.close();
        // This ends the sending thread, which must not close the link before the viewer has been told why.
        drop(took);
    });
    Ok(())
}

impl Viewer<'_> {
    fn receive_all(
        &self,
        engine: &Handle,
        mut reader: Reader,
        outbox: &Sender<Message>,
        took: &Sender<u64>,
        taken: &Receiver<u64>,
    ) -> Result<()> {
        let (session, events) = (engine.session(), outbox.clone());
        session.subscribe(move |message| match events.len() {
            ..QUEUE => events.send(message).map_or(Delivery::Gone, |()| Delivery::Sent),
            _ => Delivery::Full,
        });
        while let Ok(Parcel { header, frames, oversized }) = reader.receive(REQUEST_BYTES) {
            ensure!(!oversized, "a message is over the limit of {} MB", REQUEST_BYTES >> 20);
            match rmp_serde::from_slice(&header).context("a header is malformed")? {
                FromViewer::Request => {
                    let request = rmp_serde::from_slice(frames.first().context("a request has no frame")?);
                    let Request { id, command } = request.context("a request is malformed")?;
                    ensure!(outbox.len() <= QUEUE + MOST_UNANSWERED, "too many answers have not been taken");
                    let outbox = outbox.clone();
                    let respond = move |outcome| drop(outbox.send(Message::Outcome { id, outcome }));
                    match is_for_windows(&command) {
                        true => session.submit(command, respond),
                        false => respond(Err("only the engine's own machine may send that command".into())),
                    }
                }
                FromViewer::Read(range) => match self.read(range) {
                    Ok((size, bytes)) => self.link.send(&ToViewer::Bytes { size, error: None }, &[&bytes])?,
                    Err(error) => {
                        self.link.send(&ToViewer::Bytes { size: 0, error: Some(format!("{error:#}")) }, &[])?
                    }
                },
                FromViewer::Ping { taken: count } => {
                    // Only the newest count matters.
                    taken.try_recv().ok();
                    took.try_send(count).ok();
                }
                FromViewer::Hello { .. } => bail!("this connection has said hello already"),
                FromViewer::Bye => break,
            }
        }
        Ok(())
    }

    fn read(&self, Range { world, shared, offset, length }: Range) -> Result<(u64, Vec<u8>)> {
        let known = self.recordings().get(&world).cloned();
        let mut path = known.with_context(|| format!("there is no world {}", world.0))?;
        if shared {
            path = Scanner::open(&path)?.shared().context("the recording names no scene")?;
            // Whatever name a recording gives, only another recording is handed out.
            ensure!(!canvas_recording::is_foreign(&path), "{}: this is not a scene", path.display());
            Scanner::open(&path)?;
        }
        ensure!(!path.is_dir(), "a bag's folder opens only on its own machine; open one of its files instead");
        let read = || -> io::Result<_> {
            let file = File::open(&path)?;
            let size = file.metadata()?.len();
            let mut bytes = vec![0; size.saturating_sub(offset).min(length.min(PIECE_BYTES) as u64) as usize];
            file.read_exact_at(&mut bytes, offset.min(size)).map(|()| (size, bytes))
        };
        read().with_context(|| path.display().to_string())
    }

    /// Sends messages as one stream of bytes, as fast as the viewer takes it, until the connection ends.
    fn send_all(&self, messages: &Receiver<Message>, counts: &Receiver<u64>) -> Result<()> {
        let (beats, none) = (crossbeam_channel::tick(HEARTBEAT), crossbeam_channel::never());
        let (mut sent, mut taken) = (0_u64, 0);
        let (mut bytes, mut done, mut current) = (Vec::new(), 0, None);
        loop {
            while done < bytes.len() && sent.saturating_sub(taken) < EVENT_WINDOW {
                let piece = &bytes[done..bytes.len().min(done + PIECE_BYTES)];
                self.link.send(&ToViewer::Events, &[piece])?;
                (sent, done) = (sent + piece.len() as u64, done + piece.len());
            }
            if done == bytes.len() {
                (bytes, done) = (Vec::new(), 0);
                // Only now, so that a viewer hears of a world's closing before a read of it is refused.
                match current.take() {
                    Some(Event::Closed(Item::World(id))) => _ = self.recordings().remove(&id),
                    Some(Event::Snapshot(all)) => {
                        self.recordings().retain(|id, _| all.worlds.iter().any(|w| w.id == *id))
                    }
                    _ => {}
                }
            }
            select! {
                recv(counts) -> count => taken = count?,
                recv(beats) -> _ => {
                    ensure!(self.link.silence() < LONGEST_SILENCE, "the viewer is silent");
                    self.link.send(&ToViewer::Pong, &[])?;
                }
                recv(if bytes.is_empty() { messages } else { &none }) -> message => {
                    let message = message?;
                    bytes = wire::frame(&message)?;
                    current = if let Message::Event { event, .. } = message { Some(event) } else { None };
                    let worlds = match &current {
                        Some(Event::Snapshot(snapshot)) => &snapshot.worlds[..],
                        Some(Event::World(world)) => std::slice::from_ref(&**world),
                        _ => &[],
                    };
                    self.recordings().extend(worlds.iter().map(|world| (world.id, world.recording.clone())));
                }
            }
        }
    }

    fn recordings(&self) -> MutexGuard<'_, HashMap<WorldId, PathBuf>> {
        self.recordings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A window does not speak for an agent or for the screenshot viewer, chooses no file to write, and has no say over keys,
/// ports or shell commands.
fn is_for_windows(command: &Command) -> bool {
    if let Command::Sharing(order) = command {
        return matches!(order, SharingOrder::Share { .. } | SharingOrder::Shares(_) | SharingOrder::Revoke(_));
    }
    !matches!(
        command,
        Command::Agent(_)
            | Command::Chat(canvas_model::ChatOrder::Lend(_))
            | Command::SaveCanvas(_)
            | Command::Graph { order: GraphOrder::Save(Some(_)) | GraphOrder::AllowHooks(_), .. }
            | Command::Traces(canvas_model::TraceOrder::Listen(_))
            | Command::Arrange { by: Actor::Person(_) | Actor::Agent(_), .. }
            | Command::NextShot
            | Command::Developed(_)
            | Command::OpenWorld { record_to: Some(_), .. }
            | Command::StartDemo(DemoOptions { record_to: Some(_), .. })
    )
}
