//! PGM images, and the PPM that an editor may save one as, in text or binary.

use super::picture::{Picture, check_sides};
use crate::{
    error::{Result, ensure, fault},
    input::text,
    number::parse_count,
};

pub fn recognises(head: &[u8]) -> bool {
    matches!(head, [b'P', b'2' | b'3' | b'5' | b'6', next, ..] if next.is_ascii_whitespace() || *next == b'#')
}

struct Words<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Words<'_> {
    fn pass(&mut self, belongs: impl Fn(&u8) -> bool) {
        self.at += self.bytes[self.at..].iter().take_while(|byte| belongs(byte)).count();
    }

    fn pass_comment(&mut self) -> bool {
        let is_comment = self.bytes.get(self.at) == Some(&b'#');
        self.pass(|byte| is_comment && !b"\r\n".contains(byte));
        is_comment
    }

    fn number(&mut self) -> Result<u64> {
        self.pass(u8::is_ascii_whitespace);
        while self.pass_comment() {
            self.pass(u8::is_ascii_whitespace);
        }
        let start = self.at;
        self.pass(|byte| !byte.is_ascii_whitespace() && *byte != b'#');
        ensure!(self.at > start, "byte {start}: the image is cut short");
        parse_count(&text(&self.bytes[start..self.at])).map_err(|fault| fault.at(format_args!("byte {start}")))
    }
}

pub fn decode(bytes: &[u8]) -> Result<Picture> {
    let (is_text, channels) = (b"23".contains(&bytes[1]), if b"36".contains(&bytes[1]) { 3 } else { 1 });
    let mut words = Words { bytes, at: 2 };
    let (width, height) = check_sides(words.number()?, words.number()?)?;
    let white = u16::try_from(words.number()?).ok().filter(|white| *white > 0);
    let white = white.ok_or_else(|| fault!("byte {}: the greatest value must be 1 to 65535", words.at))?;
    let count = width as usize * height as usize * channels;

    let mut shades: Vec<u16> = if is_text {
        (0..count).map(|_| words.number().map(|value| value.min(u16::MAX.into()) as u16)).collect::<Result<_>>()?
    } else {
        let value_bytes = if white > 255 { 2 } else { 1 };
        let size = count * value_bytes;
        words.pass_comment();
        // One byte ends the header, since a pixel may look like a space. Two do only if the size says so.
        let is_crlf = bytes[words.at..].starts_with(b"\r\n") && bytes.len() >= words.at + 2 + size;
        let start = bytes.len().min(words.at + if is_crlf { 2 } else { 1 });
        let held = bytes.len() - start;
        ensure!(size <= held, "byte {start}: a {width}×{height} image needs {size} bytes, but the file holds {held}");
        let (data, rest) = bytes[start..].split_at(size);
        ensure!(
            rest.len() < size / height as usize || rest.trim_ascii().is_empty() || recognises(rest.trim_ascii_start()),
            "byte {start}: a {width}×{height} image needs only {size} bytes, but the file holds {held}"
        );
        data.chunks(value_bytes).map(|value| value.iter().fold(0, |sum, byte| sum << 8 | u16::from(*byte))).collect()
    };
    if let Some(index) = shades.iter().position(|shade| *shade > white) {
        return Err(fault!("pixel {} is brighter than {white}, the header's greatest value", index / channels));
    }
    let mut white = white;
    if channels == 3 {
        let divisor = if white > u16::MAX / 3 { 3 } else { 1 };
        let sum = |pixel: &[u16]| (pixel.iter().copied().map(u32::from).sum::<u32>() / divisor) as u16;
        (shades, white) = (shades.chunks(3).map(sum).collect(), sum(&[white; 3]));
    }
    Ok(Picture { width, height, shades, white })
}
