//! Runs an embed in a headless Chromium that reaches no file and no network.
//!
//! Three layers each keep the page in: the browser can resolve no host (`process`), we answer every request
//! ourselves (`driver`), and the page is a sandboxed frame under a content security policy (`site`).

mod devtools;
mod driver;
mod input;
#[cfg_attr(windows, path = "no_process.rs")]
mod process;
mod screencast;
mod session;
mod site;
mod tab;

pub use input::{Button, Input, Modifiers};
pub use process::{INSTALL_HINT, find};
pub use session::{Alarm, MOST_SESSIONS, Session, Settings, Sight};
pub use tab::Tab;

pub const MOST_LIBRARIES: usize = 32;
const MOST_PIXELS_A_SIDE: f32 = 2560.0;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Page {
    pub html: String,
    pub css: String,
    pub js: String,
    /// https addresses, loaded in this order.
    pub libraries: Vec<String>,
}

/// A library's address in the form that is fetched, with a look-alike host spelt out; or why it is refused.
pub fn library_address(text: &str) -> Result<String, String> {
    canvas_media::https_url(text).map(String::from)
}

/// How the page is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// In CSS pixels.
    pub size: [f32; 2],
    /// Device pixels to a CSS pixel.
    pub scale: f32,
    pub theme: Theme,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theme {
    pub dark: bool,
    pub background: [u8; 3],
    pub text: [u8; 3],
    pub muted: [u8; 3],
    pub accent: [u8; 3],
}

impl View {
    /// Within what a browser can draw, whatever was asked for.
    fn bounded(self) -> Self {
        let within = |value: f32, least, most| if value.is_nan() { 1.0 } else { value.clamp(least, most) };
        let size = self.size.map(|side| within(side, 1.0, 4.0 * MOST_PIXELS_A_SIDE));
        let scale = within(self.scale, 0.5, 4.0).min(MOST_PIXELS_A_SIDE / size[0].max(size[1]));
        Self { size, scale, ..self }
    }

    fn pixels(&self) -> [u32; 2] {
        self.size.map(|side| (side * self.scale).round().max(1.0) as u32)
    }
}
