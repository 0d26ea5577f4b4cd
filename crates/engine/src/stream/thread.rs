//! A stream's conversation: order, acknowledgements, commands and silence.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::Result;
use canvas_model::{Reply, WorldStatus};
use canvas_workers::wire::{Header, Hello, MESSAGE_BYTES, Outgoing, Parcel, WINDOW_BYTES, WINDOW_MESSAGES};
use crossbeam_channel::Receiver;

use super::{
    Attachment, Job,
    recordings::{Place, Recordings, ending},
};
use crate::{handle::Respond, peers::Liveness};

const TICK: Duration = Duration::from_millis(250);
const SILENT: Duration = Duration::from_secs(5);
const GIVEN_UP: Duration = Duration::from_secs(30);
/// How long the last messages of a process that has ended may take to be read.
const LAST_WORDS: Duration = Duration::from_secs(2);
const MOST_COMMANDS: usize = 256;

struct Stream {
    recordings: Recordings,
    attachment: Option<Attachment>,
    liveness: Liveness,
    /// When it ends, unless the worker comes back, and why.
    ending: Option<(Instant, WorldStatus)>,
    /// Of the messages that are not yet acknowledged: when the first came, their number and their bytes.
    batch: Option<(Instant, usize, usize)>,
    commands: HashMap<u64, Respond>,
    last_command: u64,
}

pub(super) fn run(place: Place, queue: &Receiver<Job>) {
    let recordings = match Recordings::load(place) {
        Ok(recordings) => recordings,
        Err(error) => {
            let Ok(Job::Attach(_, Attachment { link, .. })) = queue.recv() else { return };
            link.tell(&Outgoing::error(format!("{error:#}")));
            return link.close();
        }
    };
    let mut stream = Stream {
        recordings,
        attachment: None,
        liveness: Liveness::Heard,
        ending: None,
        batch: None,
        commands: HashMap::new(),
        last_command: 0,
    };
    let status = stream.serve(queue).unwrap_or_else(|error| {
        stream.tell(&Outgoing::error(format!("{error:#}")));
        WorldStatus::Stopped(format!("{error:#}"))
    });
    stream.recordings.suspend(&status);
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.attachment.iter().for_each(|attachment| attachment.link.close());
        self.abandon_commands();
    }
}

impl Stream {
    /// Returns what becomes of the worlds that are still open.
    fn serve(&mut self, queue: &Receiver<Job>) -> Result<WorldStatus> {
        loop {
            match queue.recv_timeout(TICK) {
                Ok(job) => self.work(job)?,
                Err(_) => self.mind_silence(),
            }
            // A full window is acknowledged in parts, so that the worker sends while we write.
            let is_due = |(since, messages, bytes): (Instant, usize, usize)| {
                since.elapsed() > TICK || messages >= WINDOW_MESSAGES / 4 || bytes >= WINDOW_BYTES / 4
            };
            let is_revived = self.attachment.is_some() && self.ending.is_none() && self.recordings.revive();
            if is_revived {
                self.count(0);
            }
            if is_revived || queue.is_empty() || self.batch.is_some_and(is_due) {
                self.acknowledge()?;
            }
            if let Some((_, status)) = self.ending.take_if(|(time, _)| *time <= Instant::now()) {
                self.acknowledge()?;
                self.recordings.shorten_journal();
                return Ok(status);
            }
        }
    }

    fn work(&mut self, job: Job) -> Result<()> {
        match job {
            Job::Attach(hello, attachment) => self.welcome(hello, attachment)?,
            Job::Detach(gone) => {
                if self.attachment.take_if(|attachment| attachment.is(&gone)).is_some() {
                    self.set_liveness(Liveness::Disconnected);
                    self.abandon_commands();
                    // A local connection closes only when its process does. A tunnel may come back.
                    let patience = if gone.link.is_ipc() { SILENT } else { GIVEN_UP };
                    match &mut self.ending {
                        Some((time, _)) => *time = Instant::now(),
                        None => self.end_in(patience, "its worker went away"),
                    }
                }
            }
            Job::Message(parcel, _permit) => self.read(&parcel)?,
            Job::Then(work) => self.acknowledge().map(|()| work())?,
            Job::Command { world, name, argument, respond } => {
                let number = world.map(|id| self.recordings.number_of(id));
                if self.attachment.is_none() || self.commands.len() >= MOST_COMMANDS {
                    respond(Err("the worker does not answer".into()));
                } else if number == Some(None) {
                    respond(Err("the world has ended".into()));
                } else {
                    self.last_command += 1;
                    self.commands.insert(self.last_command, respond);
                    self.tell(&Outgoing::Command { id: self.last_command, world: number.flatten(), name, argument });
                }
            }
            Job::Release(world) => {
                self.recordings.release(world);
                self.count(0);
            }
            Job::CutShort(cause) => {
                self.end_in(if self.attachment.is_some() { LAST_WORDS } else { Duration::ZERO }, &cause);
            }
            Job::Stop => self.end_in(Duration::ZERO, "the engine was stopped"),
        }
        Ok(())
    }

    fn end_in(&mut self, patience: Duration, cause: &str) {
        self.ending = Some((Instant::now() + patience, WorldStatus::Stopped(cause.into())));
    }

    fn welcome(&mut self, Hello { name, controls, .. }: Hello, attachment: Attachment) -> Result<()> {
        self.acknowledge()?;
        let link = attachment.link.clone();
        if let Some(old) = self.attachment.replace(attachment).filter(|old| !std::ptr::eq(&*old.link, &*link)) {
            old.link.close();
            self.abandon_commands();
        }
        (self.ending, self.liveness) = (None, Liveness::Heard);
        self.recordings.edit_peer(|peer| (peer.name, peer.controls, peer.liveness) = (name, controls, Liveness::Heard));
        self.recordings.resume()?;
        let seq = self.recordings.seq();
        link.tell(&Outgoing::Welcome { seq, window: WINDOW_BYTES, window_messages: WINDOW_MESSAGES });
        self.pass_on_news();
        Ok(())
    }

    fn read(&mut self, parcel: &Parcel) -> Result<()> {
        self.set_liveness(if self.attachment.is_some() { Liveness::Heard } else { self.liveness });
        let header = Header::parse(&parcel.header);
        let kind: String = header.get("type").unwrap_or_default();
        let refusal = match kind.as_str() {
            "bye" => {
                self.acknowledge()?;
                // The worker closes the connection, once it has read what we sent.
                self.attachment = None;
                self.ending = Some((Instant::now(), ending(header.get("error").unwrap_or_else(Some))));
                return Ok(());
            }
            "result" => {
                self.acknowledge()?;
                self.take_result(&header).err()
            }
            _ => header.get("seq").map(|seq| self.sequence(seq, &kind, &header, parcel)).err(),
        };
        refusal.into_iter().for_each(|cause| self.tell(&Outgoing::error(format!("{kind}: {cause}"))));
        // A file that the journal does not know would be made again after a crash, with the same rows.
        if kind == "log" || kind == "spans" { Ok(()) } else { self.acknowledge() }
    }

    fn sequence(&mut self, seq: u64, kind: &str, header: &Header, parcel: &Parcel) {
        let expected = self.recordings.seq() + 1;
        if seq > expected {
            let error = format!("message {seq} came, and {expected} is next");
            return self.tell(&Outgoing::Gap { error, seq, expected });
        }
        // One that we have had is only acknowledged again.
        self.count(parcel.bytes());
        if seq == expected {
            let flaw = match header.flaw {
                _ if parcel.oversized => Some(format!("the message is larger than {} MB", MESSAGE_BYTES >> 20)),
                flaw => flaw.map(|flaw| format!("the header is malformed: {flaw}")),
            };
            self.recordings.take(kind, flaw.map_or(Ok(header), Err), &parcel.frames);
        }
    }

    fn count(&mut self, size: usize) {
        let (_, messages, bytes) = self.batch.get_or_insert((Instant::now(), 0, 0));
        (*messages, *bytes) = (*messages + 1, *bytes + size);
    }

    fn acknowledge(&mut self) -> Result<()> {
        if self.batch.take().is_some() {
            self.recordings.commit()?;
            self.pass_on_news();
            self.tell(&Outgoing::Ack { seq: self.recordings.seq() });
        }
        Ok(())
    }

    fn take_result(&mut self, header: &Header) -> Result<(), String> {
        let (id, error): (u64, Result<Option<String>, _>) = (header.get("id")?, header.get("error"));
        // The answer to a command that was given up is no mistake.
        if let Some(respond) = self.commands.remove(&id) {
            respond(error.and_then(|error| error.map_or(Ok(Reply::Done), Err)));
        }
        Ok(())
    }

    fn abandon_commands(&mut self) {
        self.commands.drain().for_each(|(_, respond)| respond(Err("the worker went away before it answered".into())));
    }

    fn mind_silence(&mut self) {
        let Some(silence) = self.attachment.as_ref().map(|attachment| attachment.link.silence()) else { return };
        self.set_liveness(if silence > SILENT { Liveness::Silent } else { Liveness::Heard });
        if silence > GIVEN_UP {
            self.end_in(Duration::ZERO, "its worker fell silent");
        }
    }

    fn set_liveness(&mut self, liveness: Liveness) {
        if std::mem::replace(&mut self.liveness, liveness) != liveness {
            self.recordings.edit_peer(move |peer| peer.liveness = liveness);
        }
    }

    fn pass_on_news(&mut self) {
        std::mem::take(&mut self.recordings.news).iter().for_each(|message| self.tell(message));
    }

    fn tell(&self, message: &Outgoing) {
        self.attachment.iter().for_each(|attachment| attachment.link.tell(message));
    }
}
