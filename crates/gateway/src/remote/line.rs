//! One connection to an engine's TCP port.

use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use canvas_model::{Message, PROTOCOL_VERSION};
use canvas_workers::wire::Parcel;
use crossbeam_channel::RecvTimeoutError;

use super::{
    dealer::Dealer,
    messages::{EVENT_WINDOW, FromViewer, HEARTBEAT, ToViewer},
};

const LONGEST_SILENCE: Duration = Duration::from_secs(10);

pub(super) enum Arrival {
    Messages(Vec<Message>),
    /// Answers the oldest read: the file's size, and the bytes.
    Bytes(Result<(u64, Vec<u8>), String>),
}

pub(super) struct Line {
    dealer: Dealer,
    is_welcome: bool,
    heard: Instant,
    pinged: Instant,
    /// The beginning of a message.
    partial: Vec<u8>,
    received: u64,
    taken: u64,
}

impl Line {
    /// Does not wait for an answer.
    pub fn open(address: SocketAddr, token: &str) -> Result<Self> {
        let (dealer, now) = (Dealer::connect(address, LONGEST_SILENCE), Instant::now());
        let line =
            Self { dealer, is_welcome: false, heard: now, pinged: now, partial: Vec::new(), received: 0, taken: 0 };
        let (token, name, stream) = (token.trim().into(), "window".into(), "0".repeat(32));
        line.send(FromViewer::Hello { viewer: true, protocol: PROTOCOL_VERSION, token, name, stream }, None)?;
        Ok(line)
    }

    pub fn send(&self, header: FromViewer, frame: Option<Vec<u8>>) -> Result<()> {
        self.dealer.outgoing.try_send((header, frame)).ok().context("the engine takes nothing")
    }

    /// Keeps the heartbeat. The engine may send more events only once the viewer `has_taken` those so far.
    pub fn beat(&mut self, has_taken: bool) -> Result<()> {
        let is_due = self.pinged.elapsed() > HEARTBEAT || has_taken && self.received - self.taken > EVENT_WINDOW / 4;
        if self.is_welcome && is_due {
            (self.pinged, self.taken) = (Instant::now(), if has_taken { self.received } else { self.taken });
            self.send(FromViewer::Ping { taken: self.taken }, None)?;
        }
        Ok(())
    }

    /// An error ends the line.
    pub fn receive(&mut self, patience: Duration) -> Result<Option<Arrival>> {
        let Parcel { header, frames, .. } = match self.dealer.incoming.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => {
                ensure!(self.heard.elapsed() < LONGEST_SILENCE, "it does not answer");
                return Ok(None);
            }
            parcel => parcel.ok().context("the connection broke")?,
        };
        self.heard = Instant::now();
        let frame = frames.into_iter().next().unwrap_or_default();
        Ok(match rmp_serde::from_slice(&header).context("it is not an Agent Canvas engine")? {
            ToViewer::Welcome => {
                self.is_welcome = true;
                None
            }
            ToViewer::Events => Some(Arrival::Messages(self.assemble(&frame)?)),
            ToViewer::Bytes { size, error } => Some(Arrival::Bytes(error.map_or(Ok((size, frame)), Err))),
            ToViewer::Error { error } => bail!(Refused(error)),
            ToViewer::Pong | ToViewer::Unknown => None,
        })
    }

    fn assemble(&mut self, piece: &[u8]) -> Result<Vec<Message>> {
        self.received += piece.len() as u64;
        self.partial.extend_from_slice(piece);
        let (mut rest, mut messages) = (self.partial.as_slice(), Vec::new());
        while let Some((length, tail)) = rest.split_first_chunk()
            && let Some((message, tail)) = tail.split_at_checked(u32::from_le_bytes(*length) as usize)
        {
            messages.push(rmp_serde::from_slice(message).context("it sent a malformed message")?);
            rest = tail;
        }
        if !messages.is_empty() {
            self.partial = rest.to_vec();
        }
        Ok(messages)
    }

    /// Lets the engine know at once, if it can be reached.
    pub fn close(self) {
        if self.is_welcome && self.send(FromViewer::Bye, None).is_ok() {
            self.dealer.close();
        }
    }
}

/// What the engine said when it turned the viewer away.
#[derive(Debug)]
pub(super) struct Refused(String);

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
