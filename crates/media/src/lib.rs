//! Fetches the images and libraries that agents name, within what they may reach.

mod address;
mod files;
mod web;

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::ImageFormat;
use url::Url;

pub use address::is_public;
pub use web::{Fetcher, https_url};

pub const MOST_IMAGE_BYTES: u64 = 32 << 20;

/// The image at an https address or in the workspace, as a `data:` address; or why it is refused.
pub fn image(source: &str, workspace: &Path) -> Result<String, String> {
    Fetcher::public().image(source, workspace)
}

/// A PNG or JPEG file of the workspace, as it is.
pub struct Picture {
    pub size: (u32, u32),
    pub is_png: bool,
    pub bytes: Vec<u8>,
}

pub fn picture(path: &Path, workspace: &Path) -> Result<Picture, String> {
    let bytes = files::read(path, workspace, MOST_IMAGE_BYTES)?;
    let Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) = image::guess_format(&bytes) else {
        return Err(format!("{} is not a PNG or JPEG image.", path.display()));
    };
    let size = image::ImageReader::with_format(std::io::Cursor::new(&bytes), format).into_dimensions();
    let size = size.map_err(|error| format!("{} is damaged: {error}.", path.display()))?;
    Ok(Picture { size, is_png: format == ImageFormat::Png, bytes })
}

/// The body at a public https address; or why it is refused.
pub fn fetch(url: &str, most_bytes: u64) -> Result<Vec<u8>, String> {
    Fetcher::public().fetch(url, most_bytes)
}

impl Fetcher {
    pub fn image(&self, source: &str, workspace: &Path) -> Result<String, String> {
        let bytes = match Url::parse(source) {
            Ok(url) if url.scheme() == "file" => {
                let path = url.to_file_path().map_err(|()| format!("{source} names a file on another host."))?;
                files::read(&path, workspace, MOST_IMAGE_BYTES)?
            }
            // A colon alone does not make an address: `run:7.png` is a file.
            _ if source.contains("://") => self.fetch(source, MOST_IMAGE_BYTES)?,
            _ => files::read(Path::new(source), workspace, MOST_IMAGE_BYTES)?,
        };
        use ImageFormat::{Gif, Jpeg, Png, WebP};
        let Ok(format @ (Png | Jpeg | Gif | WebP)) = image::guess_format(&bytes) else {
            return Err(format!("{source} is not a PNG, JPEG, GIF or WebP image."));
        };
        let mut address = format!("data:{};base64,", format.to_mime_type());
        BASE64_STANDARD.encode_string(bytes, &mut address);
        Ok(address)
    }
}

/// Reads to the end, unless that is beyond `most_bytes`.
fn read_at_most(reader: impl std::io::Read, most_bytes: u64) -> Result<Vec<u8>, String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    reader.take(most_bytes.saturating_add(1)).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    match most_bytes {
        _ if bytes.len() as u64 <= most_bytes => Ok(bytes),
        ..0x10_0000 => Err(format!("it is larger than {most_bytes} bytes")),
        _ => Err(format!("it is larger than {} MB", most_bytes >> 20)),
    }
}
