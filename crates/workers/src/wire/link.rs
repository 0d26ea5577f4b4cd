//! One connection of a ZMQ ROUTER or DEALER, in ZMTP 3.0 (<https://rfc.zeromq.org/spec/23/>).
//!
//! libzmq's own ROUTER holds a multipart message whole, however long, before its owner can look at who sent it, and
//! cannot slow one peer alone. Here each peer has a socket and a thread, and is read only as far as it is trusted.

use std::{
    io::{self, BufReader, BufWriter, ErrorKind, Read, Write},
    net::{Shutdown, TcpStream},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use canvas_system::sockets::Stream;

use super::{Outgoing, VERSION};

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;
const READY: &[u8] = b"\x05READY\x0bSocket-Type\0\0\0\x06";
const LONGEST_COMMAND: u64 = 4096;
const MOST_FRAMES: usize = 1 << 16;
/// Enough of an oversized header to find its `seq`.
const HEADER_START: u64 = 4096;
/// A peer that takes nothing for this long is disconnected.
const WRITE_PATIENCE: Duration = Duration::from_secs(10);

pub enum Socket {
    Ipc(Stream),
    Tcp(TcpStream),
}

macro_rules! either {
    ($socket:expr, $stream:ident => $call:expr) => {
        match $socket {
            Socket::Ipc($stream) => $call,
            Socket::Tcp($stream) => $call,
        }
    };
}

/// The sending side, which threads share.
pub struct Link {
    socket: Socket,
    sending: Mutex<()>,
    heard: Mutex<Instant>,
}

/// A message as it came.
#[derive(Default)]
pub struct Parcel {
    pub header: Vec<u8>,
    pub frames: Vec<Vec<u8>>,
    /// It was over the limit, so only its beginning is here.
    pub oversized: bool,
}

impl Parcel {
    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.header.len() + self.frames.iter().map(|frame| frame.len() + size_of_val(frame)).sum::<usize>()
    }
}

impl Link {
    pub fn new(socket: Socket) -> io::Result<Arc<Self>> {
        either!(&socket, stream => stream.set_nonblocking(false).and(stream.set_write_timeout(Some(WRITE_PATIENCE))))?;
        if let Socket::Tcp(stream) = &socket {
            stream.set_nodelay(true)?;
        }
        Ok(Arc::new(Self { socket, sending: Mutex::new(()), heard: Mutex::new(Instant::now()) }))
    }

    pub fn is_ipc(&self) -> bool {
        matches!(self.socket, Socket::Ipc(_))
    }

    /// How long it is since a byte was read.
    pub fn silence(&self) -> Duration {
        self.heard.lock().unwrap_or_else(PoisonError::into_inner).elapsed()
    }

    /// Also ends a read or a write that waits.
    pub fn close(&self) {
        either!(&self.socket, stream => stream.shutdown(Shutdown::Both)).ok();
    }

    /// For what need not arrive: a worker that reconnects is told anew where it stands.
    pub fn tell(&self, message: &Outgoing) {
        self.send(message, &[]).ok();
    }

    /// Sends `header`, a map to which `v` is added, and raw frames. Waits while the peer is slow.
    pub fn send(&self, header: &impl serde::Serialize, frames: &[&[u8]]) -> io::Result<()> {
        #[derive(serde::Serialize)]
        struct Versioned<T> {
            v: u32,
            #[serde(flatten)]
            header: T,
        }
        let header = rmp_serde::to_vec_named(&Versioned { v: VERSION, header }).map_err(io::Error::other)?;
        let all = std::iter::once(header.as_slice()).chain(frames.iter().copied()).enumerate();
        self.write_frames(all.map(|(index, frame)| (if index < frames.len() { MORE } else { 0 }, frame)))
    }

    fn write_frames<'a>(&self, frames: impl IntoIterator<Item = (u8, &'a [u8])>) -> io::Result<()> {
        let _turn = self.sending.lock().unwrap_or_else(PoisonError::into_inner);
        let mut out = BufWriter::new(self);
        let written = frames.into_iter().try_for_each(|(flags, frame)| {
            match u8::try_from(frame.len()) {
                Ok(length) => out.write_all(&[flags, length])?,
                Err(_) => out.write_all(&[flags | LONG]).and(out.write_all(&(frame.len() as u64).to_be_bytes()))?,
            }
            out.write_all(frame)
        });
        // Nothing can follow half a message.
        written.and_then(|()| out.flush()).inspect_err(|_| self.close())
    }
}

impl Write for &Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        either!(&self.socket, stream => (&mut &*stream).write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// With when the peer last heard from us, while a message of its own is half read.
struct Listening(Arc<Link>, Option<Instant>);

impl Read for Listening {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = either!(&self.0.socket, stream => (&mut &*stream).read(buffer))?;
        *self.0.heard.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        // Its pings wait behind a large message on a slow line, and it would take us for dead.
        if self.1.is_some_and(|told| told.elapsed() > Duration::from_secs(1)) {
            self.1 = Some(Instant::now());
            self.0.tell(&Outgoing::Receiving { receiving: true });
        }
        Ok(count)
    }
}

/// The receiving side.
pub struct Reader {
    input: BufReader<Listening>,
    /// Only a worker needs to hear that its long message is arriving.
    reassures: bool,
}

impl Reader {
    /// Exchanges greetings. The peer's READY is passed over later, as any command is.
    pub fn greet(link: &Arc<Link>) -> io::Result<Self> {
        Ok(Self { input: Self::greet_as(link, b"ROUTER")?, reassures: true })
    }

    pub fn greet_as_dealer(link: &Arc<Link>) -> io::Result<Self> {
        Ok(Self { input: Self::greet_as(link, b"DEALER")?, reassures: false })
    }

    fn greet_as(link: &Arc<Link>, role: &[u8; 6]) -> io::Result<BufReader<Listening>> {
        let mut greeting = [0; 64];
        (greeting[0], greeting[9], greeting[10]) = (0xff, 0x7f, 3);
        greeting[12..16].copy_from_slice(b"NULL");
        (&**link).write_all(&greeting)?;
        let mut input = BufReader::with_capacity(32 << 10, Listening(link.clone(), None));
        input.read_exact(&mut greeting)?;
        if greeting[0] != 0xff || greeting[10] < 3 || !greeting[12..].starts_with(b"NULL\0") {
            return Err(io::Error::new(ErrorKind::InvalidData, "it is not a ZMQ 4 socket without encryption"));
        }
        link.write_frames([(COMMAND, [READY, role].concat().as_slice())])?;
        Ok(input)
    }

    /// Waits for a message, and keeps about `limit` bytes of it at most.
    pub fn receive(&mut self, limit: usize) -> io::Result<Parcel> {
        let (mut parcel, mut room, mut is_header) = (Parcel::default(), limit as u64, true);
        loop {
            let (flags, length) = self.frame_head()?;
            if flags & COMMAND != 0 {
                if let Some([_, _, context @ ..]) = self.frame(length, LONGEST_COMMAND)?.strip_prefix(b"\x04PING") {
                    self.input.get_ref().0.write_frames([(COMMAND, [b"\x04PONG", context].concat().as_slice())])?;
                }
                continue;
            }
            if self.reassures {
                self.input.get_mut().1.get_or_insert_with(Instant::now);
            }
            parcel.oversized |= length > room || parcel.frames.len() >= MOST_FRAMES.min(limit / size_of::<Vec<u8>>());
            room = room.saturating_sub(length);
            match (std::mem::take(&mut is_header), parcel.oversized) {
                (true, oversized) => {
                    parcel.header = self.frame(length, if oversized { HEADER_START } else { length })?
                }
                (false, false) => parcel.frames.push(self.frame(length, length)?),
                (false, true) => {
                    parcel.frames.clear();
                    self.frame(length, 0)?;
                }
            }
            if flags & MORE == 0 {
                self.input.get_mut().1 = None;
                return Ok(parcel);
            }
        }
    }

    fn frame_head(&mut self) -> io::Result<(u8, u64)> {
        let (mut flags, mut length) = ([0], [0; 8]);
        self.input.read_exact(&mut flags)?;
        self.input.read_exact(&mut length[if flags[0] & LONG == 0 { 7 } else { 0 }..])?;
        Ok((flags[0], u64::from_be_bytes(length)))
    }

    /// Reads a frame, and returns its first `kept` bytes.
    fn frame(&mut self, length: u64, kept: u64) -> io::Result<Vec<u8>> {
        let kept = kept.min(length);
        let mut bytes = vec![0; kept as usize];
        self.input.read_exact(&mut bytes)?;
        if kept < length && io::copy(&mut (&mut self.input).take(length - kept), &mut io::sink())? < length - kept {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes)
    }
}
