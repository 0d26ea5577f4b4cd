//! A ZMQ DEALER's one connection, on threads of its own, so that its owner waits for no socket.

use std::{
    net::{SocketAddr, TcpStream},
    sync::Arc,
    time::Duration,
};

use canvas_workers::wire::{Link, Parcel, Reader, Socket};
use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::messages::{FromViewer, PIECE_BYTES};

const QUEUE: usize = 1000;
const RETRY: Duration = Duration::from_millis(100);

pub(super) struct Dealer {
    pub outgoing: Sender<(FromViewer, Option<Vec<u8>>)>,
    /// It is disconnected once the connection has ended.
    pub incoming: Receiver<Parcel>,
}

impl Dealer {
    /// Tries until it has connected or is dropped. A connection that is silent for `patience` ends.
    pub fn connect(address: SocketAddr, patience: Duration) -> Self {
        let (outgoing, unsent) = crossbeam_channel::bounded::<(FromViewer, Option<Vec<u8>>)>(QUEUE);
        let (arrived, incoming) = crossbeam_channel::bounded(QUEUE);
        std::thread::spawn(move || {
            let mut early = Vec::new();
            let (link, mut reader) = loop {
                if let Ok(greeted) = greet(address, patience) {
                    break greeted;
                }
                std::thread::sleep(RETRY);
                early.extend(unsent.try_iter());
                match unsent.try_recv() {
                    Err(TryRecvError::Disconnected) => return,
                    more => early.extend(more),
                }
            };
            std::thread::spawn(move || {
                while let Ok(parcel) = reader.receive(2 * PIECE_BYTES)
                    && !parcel.oversized
                    && arrived.send(parcel).is_ok()
                {}
            });
            let mut all = early.into_iter().chain(unsent);
            all.try_for_each(|(header, frame)| link.send(&header, frame.as_deref().as_slice())).ok();
            link.close();
        });
        Self { outgoing, incoming }
    }

    /// Gives what is unsent a moment to go.
    pub fn close(self) {
        drop(self.outgoing);
        let end = std::time::Instant::now() + 2 * RETRY;
        while self.incoming.recv_deadline(end).is_ok() {}
    }
}

fn greet(address: SocketAddr, patience: Duration) -> std::io::Result<(Arc<Link>, Reader)> {
    let stream = TcpStream::connect_timeout(&address, patience)?;
    stream.set_read_timeout(Some(patience))?;
    let link = Link::new(Socket::Tcp(stream))?;
    Reader::greet_as_dealer(&link).map(|reader| (link, reader))
}
