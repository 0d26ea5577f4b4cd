use std::{future::poll_fn, io::Result, task::Poll};

use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::Plea;

/// Ctrl+C, `kill` and a terminal that closes. Once they are listened for, they no longer end the process.
pub struct Stops(Vec<(Signal, Plea)>);

impl Stops {
    /// Needs a tokio runtime.
    pub fn listen() -> Result<Self> {
        let mut all =
            vec![(signal(SignalKind::interrupt())?, Plea::Interrupt), (signal(SignalKind::terminate())?, Plea::End)];
        if !is_under_nohup() {
            all.push((signal(SignalKind::hangup())?, Plea::End));
        }
        Ok(Self(all))
    }

    pub async fn next(&mut self) -> Plea {
        poll_fn(|context| {
            let came =
                self.0.iter_mut().find_map(|(signal, plea)| signal.poll_recv(context).is_ready().then_some(*plea));
            came.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

#[expect(unsafe_code)]
fn is_under_nohup() -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with no new one the call only reads.
    unsafe {
        let mut now: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut now) == 0 && now.sa_sigaction == libc::SIG_IGN
    }
}
