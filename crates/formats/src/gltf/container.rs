//! Where a glTF's bytes are: GLB chunks, data URIs and files beside the model.

use std::{
    cell::{Cell, OnceCell},
    collections::HashMap,
    path::{Component, Path, PathBuf},
    rc::Rc,
};

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;

use super::{
    meshopt,
    schema::{Document, item},
};
use crate::{
    error::{Result, ensure, fault, quote},
    input::{read_whole, text},
};

pub const GLB_MAGIC: &[u8] = b"glTF";
const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// Instancing and compression let a small file describe a vast mesh, so what it unfolds to is bounded by its size.
const LEAST_BUDGET_BYTES: usize = 512 << 20;
const BUDGET_PER_HELD_BYTE: usize = 64;

/// A document and the bytes of its buffers.
pub struct Container<'a> {
    pub document: Document,
    /// The size of the file and its buffers, against which the document's claims are weighed.
    pub held_bytes: usize,
    budget_bytes: Cell<usize>,
    binary_chunk: Option<&'a [u8]>,
    /// A buffer that cannot be read is a fault only if something shown needs it.
    linked_buffers: Vec<Option<Result<Rc<Vec<u8>>>>>,
    /// For each view, if it is compressed and has been needed.
    decoded_views: Vec<OnceCell<Result<Vec<u8>>>>,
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
        let budget_bytes = held_bytes.saturating_mul(BUDGET_PER_HELD_BYTE).max(LEAST_BUDGET_BYTES).into();
        let decoded_views = vec![OnceCell::new(); document.buffer_views.len()];
        Ok(Self { document, held_bytes, budget_bytes, binary_chunk, linked_buffers, decoded_views, folder })
    }

    /// Asks for memory before it is taken.
    pub fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.budget_bytes.get().checked_sub(bytes);
        self.budget_bytes.set(left.ok_or_else(|| fault!("the scene claims far more data than the file holds"))?);
        Ok(())
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, "bufferViews", index)?;
        let Some(compressed) = &view.extensions.meshopt else {
            return self.stored(index, view.buffer, view.byte_offset, view.byte_length);
        };
        let encoded = self.stored(index, compressed.buffer, compressed.byte_offset, compressed.byte_length)?;
        let decoded = self.decoded_views[index].get_or_init(|| {
            self.spend(meshopt::decoded_bytes(compressed, encoded.len())?)?;
            meshopt::decode(compressed, encoded)
        });
        decoded.as_deref().map_err(|fault| fault.clone().at(format_args!("bufferViews[{index}]")))
    }

    fn stored(&self, view: usize, index: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let buffer = match item(&self.linked_buffers, "buffers", index)? {
            Some(linked) => linked.as_ref().map(|bytes| bytes.as_slice()).map_err(Clone::clone),
            None => self.binary_chunk.filter(|_| index == 0).ok_or_else(|| fault!("it has no data")),
        };
        let buffer = buffer.map_err(|fault| fault.at(format_args!("buffers[{index}]")))?;
        let bytes = buffer.get(offset..).and_then(|rest| rest.get(..length));
        bytes.ok_or_else(|| fault!("bufferViews[{view}] reaches past the {} bytes of its buffer", buffer.len()))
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
