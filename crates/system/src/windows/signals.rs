use std::io::Result;

use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};

use crate::Plea;

pub struct Stops(CtrlC, CtrlBreak, CtrlClose);

impl Stops {
    pub fn listen() -> Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?))
    }

    pub async fn next(&mut self) -> Plea {
        tokio::select! {
            _ = self.0.recv() => Plea::Interrupt,
            _ = self.1.recv() => Plea::End,
            _ = self.2.recv() => Plea::End,
        }
    }
}
