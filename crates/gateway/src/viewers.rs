//! Windows on other machines.

use std::sync::Arc;

use canvas_engine::Handle;
use canvas_workers::wire::{Link, Outgoing, Parcel, Reader};

/// Has a peer whose `hello` said `viewer: true` and passed the token check. It runs on that connection's own thread,
/// and the connection is closed when it returns.
pub(crate) fn serve(_engine: &Handle, link: &Arc<Link>, _reader: Reader, _hello: &Parcel) -> std::io::Result<()> {
    link.send(&Outgoing::fatal("this engine serves no remote window"), &[])
}
