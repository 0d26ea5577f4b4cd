//! A `log` message's entries, each decoded and checked by itself.

use std::borrow::Cow;

use canvas_model::{Array, Entry, LayerData, Row, Span, Time};
use serde::de::DeserializeOwned;

use super::{
    Header, MESSAGE_BYTES,
    packed::{Packed, token},
};

pub enum Logged {
    Entry(Entry),
    Scalars(Scalars),
}

/// Many rows of one scalar.
pub struct Scalars {
    pub path: String,
    steps: Array<u32>,
    times: Array<u64>,
    values: Array<f64>,
}

impl Scalars {
    pub fn rows(&self) -> impl Iterator<Item = (Time, f64)> {
        let times = self.steps.iter().zip(self.times.iter()).map(|(&step, &nanos)| Time { step, nanos });
        times.zip(self.values.iter().copied())
    }
}

/// Each entry that passes its checks, and for each other one a refusal that names it.
pub fn entries<'a>(
    header: &Header<'a>,
    frames: &'a [Vec<u8>],
) -> Result<impl Iterator<Item = Result<Logged, String>> + use<'a>, String> {
    let items = header.packed("entries")?.items().ok_or("`entries` is not a list")?;
    let mut frames = Frames { frames, allowance: MESSAGE_BYTES };
    Ok(items.enumerate().map(move |(index, item)| {
        let fields = Header::parse(item.bytes);
        let logged = read(&fields, &mut frames).map_err(|cause| match fields.get::<String>("path") {
            Ok(path) => format!("layer {:?}: {cause}", path.chars().take(200).collect::<String>()),
            Err(_) => format!("entry {index}: {cause}"),
        })?;
        let checked = match &logged {
            Logged::Entry(entry) => entry.check(),
            Logged::Scalars(scalars) => {
                let latest = Time { step: 0, nanos: scalars.times.iter().copied().max().unwrap_or_default() };
                Entry::row(&scalars.path, latest, LayerData::Scalar(0.0)).check()
            }
        };
        checked.map(|()| logged).map_err(|refusal| refusal.0)
    }))
}

/// The same for a `spans` message.
pub fn spans<'a>(header: &Header<'a>) -> Result<impl Iterator<Item = Result<Span, String>> + use<'a>, String> {
    let items = header.packed("spans")?.items().ok_or("`spans` is not a list")?;
    Ok(items.enumerate().map(|(index, item)| {
        let checked = |span: Span| span.check().map(|()| span).map_err(|refusal| refusal.0);
        item.decode().and_then(checked).map_err(|cause| format!("span {index}: {cause}"))
    }))
}

fn read(fields: &Header, frames: &mut Frames) -> Result<Logged, String> {
    if let Some(flaw) = fields.flaw {
        return Err(flaw.into());
    }
    if fields.find("declare").is_some() {
        return Ok(Logged::Entry(Entry::Declare(fields.get("declare")?)));
    }
    let path = fields.get("path")?;
    if fields.find("values").is_none() {
        let time = Time { step: fields.get("step")?, nanos: fields.get("nanos")? };
        return Ok(Logged::Entry(Entry::Row(Row { path, time, data: frames.get(fields, "data")? })));
    }
    let (steps, times) = (frames.get(fields, "steps")?, frames.get(fields, "times")?);
    let scalars = Scalars { path, steps, times, values: frames.get(fields, "values")? };
    match (scalars.steps.len(), scalars.times.len(), scalars.values.len()) {
        (steps, times, values) if steps == values && times == values => Ok(Logged::Scalars(scalars)),
        (steps, times, values) => Err(format!("there are {steps} steps and {times} times for {values} values")),
    }
}

struct Frames<'a> {
    frames: &'a [Vec<u8>],
    /// A frame can be named many times, and each counts.
    allowance: usize,
}

impl Frames<'_> {
    fn get<T: DeserializeOwned>(&mut self, fields: &Header, key: &str) -> Result<T, String> {
        let value = fields.packed(key)?;
        self.put_in_place(value)
            .and_then(|bytes| value.decode_from(&bytes))
            .map_err(|cause| format!("`{key}`: {cause}"))
    }

    fn put_in_place<'a>(&mut self, value: Packed<'a>) -> Result<Cow<'a, [u8]>, String> {
        let (mut rest, mut copied, mut whole) = (value.bytes, 0, Vec::new());
        while let Some((token, _)) = token(&mut rest) {
            let (&[0xd6, 1, a, b, c, d] | &[0xc7, 4, 1, a, b, c, d]) = token else { continue };
            let (index, count) = (u32::from_le_bytes([a, b, c, d]), self.frames.len());
            let frame = self.frames.get(index as usize).ok_or_else(|| format!("it names frame {index} of {count}"))?;
            let over = || format!("the message's arrays come to more than {} MB", MESSAGE_BYTES >> 20);
            self.allowance = self.allowance.checked_sub(frame.len()).ok_or_else(over)?;
            let end = value.bytes.len() - rest.len();
            whole.reserve(value.bytes.len() - copied + frame.len());
            whole.extend_from_slice(&value.bytes[copied..end - token.len()]);
            whole.push(0xc6);
            whole.extend_from_slice(&(frame.len() as u32).to_be_bytes());
            whole.extend_from_slice(frame);
            copied = end;
        }
        if copied == 0 {
            return Ok(value.bytes.into());
        }
        whole.extend_from_slice(&value.bytes[copied..]);
        Ok(whole.into())
    }
}
