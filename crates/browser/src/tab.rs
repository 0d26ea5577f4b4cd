//! A plain tab that a program drives, as the tests of the shared pages do.

use std::{
    io::{self, PipeWriter},
    net::SocketAddrV4,
    path::Path,
};

use serde_json::Value;

use crate::{devtools::DevTools, process::Process};

pub struct Tab {
    tools: DevTools,
    _process: Process,
    _lifeline: PipeWriter,
}

impl Tab {
    /// In a new browser, which can reach `server` and nothing else.
    pub fn confined_to(server: SocketAddrV4, program: &Path) -> Result<Self, String> {
        let flags = [
            format!("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {}", server.ip()),
            format!("--proxy-bypass-list=<-loopback>;{server}"),
        ];
        let start = || -> io::Result<_> {
            let (watched, lifeline) = io::pipe()?;
            Ok((Process::start_with(program, watched, &flags)?, lifeline))
        };
        let ((process, commands, replies), lifeline) = start().map_err(|error| error.to_string())?;
        Ok(Self { tools: DevTools::attach(commands, replies)?, _process: process, _lifeline: lifeline })
    }

    /// A method of the DevTools protocol.
    pub fn call(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.tools.call(method, params)
    }
}
