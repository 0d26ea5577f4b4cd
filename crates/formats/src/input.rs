//! A file as a stream of lines and bytes, with its place and its progress.

use std::{
    borrow::Cow,
    fs::File,
    io::{BufReader, Read, Take},
    path::Path,
};

use crate::{
    Overflow,
    error::{Result, ensure},
    gzip,
    slab::Slab,
};

const BLOCK_BYTES: usize = 1 << 18;
const PROGRESS_STEP: f32 = 0.01;

/// Refuses pipes and devices before opening them, since they may block or never end.
pub(crate) fn open_regular(path: &Path) -> Result<(File, u64)> {
    let metadata = path.metadata()?;
    ensure!(!metadata.is_dir(), "this is a folder, not a file");
    ensure!(metadata.is_file(), "this is not a regular file");
    ensure!(metadata.len() > 0, "the file is empty");
    Ok((File::open(path)?, metadata.len()))
}

pub(crate) fn read_whole(path: &Path) -> Result<Vec<u8>> {
    let (file, length) = open_regular(path)?;
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// In any letter case. The extension under `.gz` counts as the file's own.
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let is_packed = path.extension().is_some_and(|own| own.eq_ignore_ascii_case("gz"));
    let name = if is_packed { Path::new(path.file_stem().unwrap_or_default()) } else { path };
    name.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The byte that ends each line: LF, unless the first line ends with CR alone.
pub(crate) fn line_ending(bytes: &[u8]) -> u8 {
    let mut ending = bytes.iter().skip_while(|byte| !b"\r\n".contains(byte)).skip_while(|byte| **byte == b'\r');
    if ending.next().is_some_and(|byte| *byte != b'\n') { b'\r' } else { b'\n' }
}

pub(crate) struct Line<'a> {
    pub number: u64,
    pub text: Cow<'a, str>,
}

impl Line<'_> {
    pub fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse(&self.text).map_err(|fault| fault.at(format_args!("line {}", self.number)))
    }
}

/// How much of a cloud is read, and held.
#[derive(Clone, Copy)]
pub(crate) enum Extent<'a> {
    Held,
    Bounded(&'a Overflow),
    Sketch,
}

pub(crate) struct Input<'a> {
    pub path: &'a Path,
    /// Which scene to show, of a file that has several.
    pub part: Option<&'a str>,
    pub extent: Extent<'a>,
    file: Take<File>,
    length: u64,
    buffer: Vec<u8>,
    /// The first byte of `buffer` that has not been handed out.
    cursor: usize,
    pub line_ending: u8,
    lines_read: u64,
    progress: &'a mut dyn FnMut(f32),
    reported: f32,
}

impl<'a> Input<'a> {
    /// Gzip is unpacked, and text with a byte order mark becomes plain UTF-8. Places are then those in the result.
    pub fn open(path: &'a Path, progress: &'a mut dyn FnMut(f32)) -> Result<Self> {
        let (file, length) = open_regular(path)?;
        progress(0.0);
        let mut input = Self {
            path,
            part: None,
            extent: Extent::Held,
            file: file.take(length),
            length,
            buffer: Vec::new(),
            cursor: 0,
            line_ending: b'\n',
            lines_read: 0,
            progress,
            reported: 0.0,
        };
        input.refill(0)?;
        if gzip::recognises(input.head()) {
            let (head, file) = (std::mem::take(&mut input.buffer), input.file.get_ref().try_clone()?);
            let packed = BufReader::with_capacity(BLOCK_BYTES, head.as_slice().chain(file));
            let bytes = gzip::unpack(packed, length, |done| input.report(done, 2 * length))?;
            input.hold(bytes);
        }
        // A scan of bare floats may start with any bytes.
        if encoding_rs::Encoding::for_bom(input.head()).is_some() && !has_extension(path, &["bin"]) {
            let marked = input.rest()?;
            input.hold(text(&marked).into_owned().into_bytes());
            ensure!(input.length > 0, "the file is empty");
        }
        input.line_ending = line_ending(input.head());
        Ok(input)
    }

    /// Reads from `bytes` in place of the file.
    pub fn hold(&mut self, bytes: Vec<u8>) {
        self.file.set_limit(0);
        (self.length, self.buffer, self.cursor) = (bytes.len() as u64, bytes, 0);
    }

    /// The start of the file, while nothing has been read.
    pub fn head(&self) -> &[u8] {
        &self.buffer[..self.buffer.len().min(BLOCK_BYTES)]
    }

    pub fn remaining(&self) -> u64 {
        self.file.limit() + (self.buffer.len() - self.cursor) as u64
    }

    pub fn position(&self) -> u64 {
        self.length - self.remaining()
    }

    pub fn lines_read(&self) -> u64 {
        self.lines_read
    }

    /// Streaming reports by itself; this is for readers that work on bytes they have already taken.
    pub fn report(&mut self, done: u64, total: u64) {
        let share = done as f32 / total as f32;
        if share >= self.reported + PROGRESS_STEP && share < 1.0 {
            self.reported = share;
            (self.progress)(share);
        }
    }

    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&[u8]> {
        if self.buffer.len() - self.cursor < count {
            self.refill(count)?;
        }
        self.cursor += count;
        Ok(&self.buffer[self.cursor - count..self.cursor])
    }

    pub fn rest(&mut self) -> Result<Vec<u8>> {
        self.refill(self.remaining() as usize)?;
        Ok(std::mem::take(&mut self.buffer))
    }

    /// The next `count` bytes, after which nothing more is read.
    pub fn slab(&mut self, count: u64) -> Result<Slab> {
        let start = self.position();
        if self.file.limit() > 0 && count <= self.remaining() {
            return Ok(Slab::InFile(self.file.get_ref().try_clone()?, start..start + count));
        }
        self.refill(count as usize)?;
        self.buffer.truncate(count as usize);
        Ok(Slab::Held(std::mem::take(&mut self.buffer)))
    }

    /// Says how many bytes are left, unless they are only the zeros or line endings with which writers pad.
    pub fn surplus(&mut self) -> Result<Option<String>> {
        let (start, count) = (self.position(), self.remaining());
        let ahead = self.bytes(count.min(BLOCK_BYTES as u64) as usize)?;
        let is_padding = ahead.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace());
        Ok((!is_padding)
            .then(|| format!("byte {start}: {count} bytes follow what the header declares, and are not shown")))
    }

    /// The next line that is not blank. Takes exactly one line ending, since binary data may follow.
    pub fn line(&mut self) -> Result<Option<Line<'_>>> {
        while self.remaining() > 0 {
            let unread = &self.buffer[self.cursor..];
            let length = match memchr::memchr(self.line_ending, unread) {
                Some(end) => end + 1,
                None if self.file.limit() == 0 => unread.len(),
                None => {
                    self.refill((2 * unread.len() + 1).min(self.remaining() as usize))?;
                    continue;
                }
            };
            let line = self.cursor..self.cursor + length;
            self.cursor = line.end;
            self.lines_read += 1;
            if !self.buffer[line.clone()].trim_ascii().is_empty() {
                return Ok(Some(Line { number: self.lines_read, text: text(self.buffer[line].trim_ascii()) }));
            }
        }
        Ok(None)
    }

    /// Moves the unread bytes to the front of the buffer, and reads until there are at least `count`.
    #[cold]
    fn refill(&mut self, count: usize) -> Result<()> {
        let (position, remaining) = (self.position(), self.remaining());
        ensure!(
            count as u64 <= remaining,
            "byte {position}: the file is cut short: {remaining} of {count} bytes follow"
        );
        self.report(position, self.length);
        self.buffer.drain(..std::mem::take(&mut self.cursor));
        let wanted = (count.saturating_sub(self.buffer.len()).max(BLOCK_BYTES) as u64).min(self.file.limit());
        self.buffer.reserve_exact(wanted as usize);
        let read = (&mut self.file).take(wanted).read_to_end(&mut self.buffer)?;
        ensure!(read as u64 == wanted, "the file shrank while it was being read");
        Ok(())
    }
}
