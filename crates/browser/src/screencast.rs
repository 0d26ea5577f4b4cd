//! Frames, at the pace at which they are looked at.

use std::{
    io::Cursor,
    time::{Duration, Instant},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, ImageReader, RgbaImage};
use serde_json::{Value, json};

use crate::devtools::DevTools;

const QUIET: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct Screencast {
    /// The browser sends only a few frames that we have not acknowledged.
    unacknowledged: Vec<Value>,
    newest: Option<String>,
    shown: String,
    /// When the frame that nobody has looked at yet was handed over.
    pub unseen_since: Option<Instant>,
    /// The browser drops frames while we hold it back, perhaps the last of a movement; so once
    /// all is quiet we ask for one more.
    recheck_at: Option<Instant>,
}

impl Screencast {
    /// The browser answers with the page as it is now.
    pub fn restart(&mut self, tools: &mut DevTools) {
        tools.send("Page.stopScreencast", json!({}));
        tools.send("Page.startScreencast", json!({"format": "png"}));
        self.recheck_at = None;
    }

    pub fn receive(&mut self, mut frame: Value) {
        self.unacknowledged.push(frame["sessionId"].take());
        if let Value::String(data) = frame["data"].take() {
            self.newest = Some(data);
        }
    }

    /// The frame to hand over, if the last has been seen and this one differs.
    pub fn next(&mut self, tools: &mut DevTools) -> Option<RgbaImage> {
        if self.unseen_since.is_some() {
            return None;
        }
        if self.newest.is_none() && self.recheck_at.is_some_and(|time| time < Instant::now()) {
            self.restart(tools);
        }
        if self.unacknowledged.len() > 1 || self.newest.as_ref().is_some_and(|data| *data != self.shown) {
            self.recheck_at = Some(Instant::now() + QUIET);
        }
        for id in self.unacknowledged.drain(..) {
            tools.send("Page.screencastFrameAck", json!({"sessionId": id}));
        }
        self.shown = self.newest.take().filter(|data| *data != self.shown)?;
        let png = Cursor::new(BASE64_STANDARD.decode(&self.shown).ok()?);
        let frame = ImageReader::with_format(png, ImageFormat::Png).decode().ok()?.into_rgba8();
        self.unseen_since = Some(Instant::now());
        Some(frame)
    }
}
