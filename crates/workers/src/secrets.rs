//! Programs get the keys in our environment, since many need them. What they print is kept without.

use std::{
    ffi::OsStr,
    io::{self, Read},
    process::Command,
};

/// The last word of a variable's name that marks its value as one.
const ENDINGS: [&str; 5] = ["KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD"];
/// What is shorter is a stand-in such as `none`, and would be found in ordinary text.
const SHORTEST: usize = 8;

/// Each value with what stands for it, the longest first.
pub(crate) struct Secrets(Vec<(Vec<u8>, Vec<u8>)>);

impl Secrets {
    /// Those that it inherits, and those that it is given.
    pub fn of(command: &Command) -> Self {
        let secret = |name: &OsStr, value: &OsStr| {
            let (name, value) = (name.to_str()?, value.as_encoded_bytes().trim_ascii());
            let is_marked = ENDINGS.contains(&&*name.rsplit('_').next()?.to_uppercase());
            (is_marked && value.len() >= SHORTEST).then(|| (value.to_vec(), format!("[{name}]").into_bytes()))
        };
        let inherited = std::env::vars_os().filter_map(|(name, value)| secret(&name, &value));
        let given = command.get_envs().filter_map(|(name, value)| secret(name, value?));
        let mut all: Vec<_> = inherited.chain(given).collect();
        all.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        Self(all)
    }

    pub fn hide_in<R: Read>(self, output: R) -> Hiding<R> {
        Hiding { secrets: self, output, held: Vec::new(), clean: io::Cursor::default() }
    }

    /// Takes all of `held` but an end that may be the start of a secret, unless no more will come.
    fn clean(&self, held: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
        let (mut clean, mut rest) = (Vec::with_capacity(held.len()), &held[..]);
        while let [byte, after @ ..] = rest {
            let is_here =
                |value: &[u8]| value[0] == *byte && (rest.starts_with(value) || !is_last && value.starts_with(rest));
            match self.0.iter().find(|(value, _)| is_here(value)) {
                Some((value, _)) if value.len() > rest.len() => break,
                Some((value, name)) => {
                    clean.extend_from_slice(name);
                    rest = &rest[value.len()..];
                }
                None => {
                    clean.push(*byte);
                    rest = after;
                }
            }
        }
        *held = rest.to_vec();
        clean
    }
}

pub(crate) struct Hiding<R> {
    secrets: Secrets,
    output: R,
    held: Vec<u8>,
    clean: io::Cursor<Vec<u8>>,
}

impl<R: Read> Read for Hiding<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let count @ 1.. = self.clean.read(buffer)? {
                return Ok(count);
            }
            let count = self.output.read(buffer)?;
            if self.secrets.0.is_empty() || count == 0 && self.held.is_empty() {
                return Ok(count);
            }
            self.held.extend_from_slice(&buffer[..count]);
            self.clean = io::Cursor::new(self.secrets.clean(&mut self.held, count == 0));
        }
    }
}
