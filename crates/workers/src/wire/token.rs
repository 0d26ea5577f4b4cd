//! The secret that a peer on TCP must show.

use std::{
    io::{Read, Write},
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};
use canvas_system::files;
use subtle::ConstantTimeEq;

const SHORTEST: usize = 16;

pub struct Token(String);

impl Token {
    /// Reads the file, or makes it if it is absent or empty. Either way, only its owner can read it afterwards.
    pub fn keep_at(path: &Path) -> Result<Self> {
        let attempt = || {
            let mut file = files::options(0o600).read(true).append(true).create(true).open(path)?;
            // Engines that start at once would each add one.
            file.lock()?;
            files::set_mode(&file, 0o600)?;
            let mut text = String::new();
            if file.read_to_string(&mut text)? == 0 {
                let mut random = [0; 32];
                getrandom::fill(&mut random).map_err(|error| anyhow!("{error}"))?;
                text = random.map(|byte| format!("{byte:02x}")).concat();
                file.write_all(text.as_bytes())?;
            }
            ensure!(text.trim().len() >= SHORTEST, "a token needs {SHORTEST} characters; remove the file to get one");
            Ok(Self(text.trim().into()))
        };
        attempt().with_context(|| path.display().to_string())
    }

    pub fn matches(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.trim().as_bytes()).into()
    }
}
