use crate::Result;

/// Reads little-endian fields, and never past the end.
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let taken = self.rest().get(..count).ok_or("it ends before its last field")?;
        self.at += count;
        Ok(taken)
    }

    /// A number of up to eight bytes.
    pub fn number(&mut self, width: usize) -> Result<u64> {
        Ok(self.take(width)?.iter().rfold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    pub fn u16(&mut self) -> Result<u16> {
        Ok(self.number(2)? as u16)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.number(8)
    }

    /// Bytes after their 32-bit count.
    pub fn sized(&mut self) -> Result<&'a [u8]> {
        let count = self.number(4)?;
        self.take(count as usize)
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.sized()?).into_owned())
    }
}
