//! Where a glTF's bytes are: GLB chunks, data URIs and files beside the model.

use std::{
    collections::HashMap,
    path::{Component, Path, PathBuf},
    rc::Rc,
};

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;

use super::schema::{Document, item};
use crate::{
    error::{Result, ensure, fault, quote},
    input::{read_whole, text},
};

pub const GLB_MAGIC: &[u8] = b"glTF";
const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// A document and the bytes of its buffers.
pub struct Container<'a> {
    pub document: Document,
    /// The size of the file and its buffers, against which the document's claims are weighed.
    pub held_bytes: usize,
    binary_chunk: Option<&'a [u8]>,
    /// A buffer that cannot be read is a fault only if something shown needs it.
    linked_buffers: Vec<Option<Result<Rc<Vec<u8>>>>>,
    folder: &'a Path,
}

impl<'a> Container<'a> {
    pub fn open(bytes: &'a [u8], folder: &'a Path) -> Result<Self> {
        let (json, binary_chunk) = if bytes.starts_with(GLB_MAGIC) { split_glb(bytes)? } else { (bytes, None) };
        let document: Document = serde_json::from_str(text(json).trim_end_matches('\0'))
            .map_err(|error| fault!("the glTF JSON is damaged: {error}"))?;
        let version = &document.asset.version;
        ensure!(!version.is_empty(), "this JSON is not glTF: it has no asset.version");
        ensure!(version.starts_with('2'), "this is glTF {}; only version 2 is read", quote(version));

        let mut held_bytes = bytes.len();
        let mut files = HashMap::new();
        let mut load = |uri: &str| {
            if uri.starts_with("data:") {
                return decode_data_uri(uri).map(Rc::new);
            }
            let read = |path: &PathBuf| read_whole(path).inspect(|bytes| held_bytes += bytes.len()).map(Rc::new);
            let bytes = resolve(folder, uri).and_then(|path| files.entry(path).or_insert_with_key(read).clone());
            bytes.map_err(|fault| fault.at(quote(uri)))
        };
        let linked_buffers = document.buffers.iter().map(|buffer| buffer.uri.as_deref().map(&mut load)).collect();
        Ok(Self { document, held_bytes, binary_chunk, linked_buffers, folder })
    }

    /// Whether the buffer has bytes of its own, which one that stands in for compressed data has not.
    pub fn has_buffer(&self, index: usize) -> bool {
        matches!(self.linked_buffers.get(index), Some(Some(Ok(_)))) || (index == 0 && self.binary_chunk.is_some())
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, "bufferViews", index)?;
        let buffer = match item(&self.linked_buffers, "buffers", view.buffer)? {
            Some(linked) => linked.as_ref().map(|bytes| bytes.as_slice()).map_err(Clone::clone),
            None => self.binary_chunk.filter(|_| view.buffer == 0).ok_or_else(|| fault!("it has no data")),
        };
        let buffer = buffer.map_err(|fault| fault.at(format_args!("buffers[{}]", view.buffer)))?;
        let bytes = buffer.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length));
        bytes.ok_or_else(|| fault!("bufferViews[{index}] reaches past the {} bytes of its buffer", buffer.len()))
    }

    pub fn file(&self, uri: &str) -> Option<PathBuf> {
        if uri.starts_with("data:") { None } else { resolve(self.folder, uri).ok() }
    }

    pub fn read_uri(&self, uri: &str) -> Result<Vec<u8>> {
        if uri.starts_with("data:") {
            return decode_data_uri(uri);
        }
        resolve(self.folder, uri).and_then(|path| read_whole(&path)).map_err(|fault| fault.at(quote(uri)))
    }
}

/// The JSON chunk and the binary one.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk);
        word.map(|word| u32::from_le_bytes(*word) as usize)
            .ok_or_else(|| fault!("byte {}: the file ends inside a GLB header", bytes.len()))
    };
    let chunk = |at: usize| {
        let length = word(at)?;
        let content = bytes.get(at + CHUNK_HEADER_BYTES..).and_then(|rest| rest.get(..length));
        content.ok_or_else(|| fault!("byte {at}: a chunk claims {length} bytes, but the file ends at {}", bytes.len()))
    };
    let version = word(4)?;
    ensure!(version == 2, "byte 4: this is GLB version {version}; only version 2 is read");
    let json = chunk(GLB_HEADER_BYTES)?;
    let next = GLB_HEADER_BYTES + CHUNK_HEADER_BYTES + json.len();
    let has_binary = bytes.get(next + 4..).is_some_and(|rest| rest.starts_with(b"BIN\0"));
    Ok((json, has_binary.then(|| chunk(next)).transpose()?))
}

fn decode_data_uri(uri: &str) -> Result<Vec<u8>> {
    let (_, encoded) = uri.split_once(";base64,").ok_or_else(|| fault!("the data URI is not base64"))?;
    STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).map_err(|error| fault!("the data URI is damaged: {error}"))
}

/// A model from elsewhere must not be able to copy any file on the machine into a recording.
fn resolve(folder: &Path, uri: &str) -> Result<PathBuf> {
    let relative = PathBuf::from(percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/"));
    let stays_inside = relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    ensure!(stays_inside && !uri.contains("://"), "only files in the model's folder, or below it, are read");
    Ok(folder.join(relative))
}
