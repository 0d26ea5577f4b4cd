//! Gives a flattened scene's parts the images that their materials name.

use std::{borrow::Cow, collections::HashMap, path::PathBuf};

use super::{
    bake::Baked,
    container::Container,
    schema::{Image, item},
};
use crate::{
    error::{Fault, Result, fault, one_line, quote},
    pixels::textures,
};

/// Where an image's bytes are. Images that share them are loaded once.
#[derive(PartialEq, Eq, Hash)]
enum Source {
    View(usize),
    File(PathBuf),
    DataUri(usize),
}

/// Each part's `texture` comes as an index into the document's textures, and leaves as one into the mesh's.
/// An image that cannot be shown costs a warning, not the model.
pub fn attach(container: &Container, baked: &mut Baked) -> Result<()> {
    let document = &container.document;
    let (mut slots, mut images, mut files) = (HashMap::new(), Vec::new(), Vec::new());
    for part in &mut baked.mesh.parts {
        let Some(index) = part.texture.take() else { continue };
        let texture = item(&document.textures, "textures", index as usize)?;
        let Some(index) = texture.image() else {
            baked.undecoded.extend(texture.extensions.keys().cloned());
            continue;
        };
        let image = item(&document.images, "images", index)?;
        let file = || image.uri.as_deref().and_then(|uri| container.file(uri)).map(Source::File);
        let source = image.buffer_view.map(Source::View).or_else(file).unwrap_or(Source::DataUri(index));
        part.texture = Some(*slots.entry(source).or_insert_with(|| {
            images.push(index);
            files.push(load(container, image));
            files.len() as u32 - 1
        }));
    }

    let mut warnings = Vec::new();
    let mut ids = Vec::new();
    for (index, texture) in images.into_iter().zip(textures(&files, &mut warnings)) {
        ids.push(texture.is_ok().then_some(baked.mesh.textures.len() as u32));
        match texture {
            Ok(texture) => baked.mesh.textures.push(texture),
            Err(fault) => warnings.push(not_shown(index, &document.images[index], &fault)),
        }
    }
    baked.warnings.extend(warnings);
    for part in &mut baked.mesh.parts {
        part.texture = part.texture.and_then(|slot| ids[slot as usize]);
    }
    Ok(())
}

fn load<'a>(container: &'a Container, image: &Image) -> Result<Cow<'a, [u8]>> {
    match (image.buffer_view, &image.uri) {
        // Views may overlap, and each is copied.
        (Some(view), _) => container.view(view).and_then(|bytes| container.spend(bytes.len()).map(|()| bytes.into())),
        (None, Some(uri)) => container.read_uri(uri).map(Cow::Owned),
        (None, None) => Err(fault!("it has no data")),
    }
}

fn not_shown(index: usize, image: &Image, fault: &Fault) -> String {
    let media_type = image.mime_type.as_ref().map(|name| format!(" (its type is {})", quote(name)));
    one_line(&format!("images[{index}] is not shown: {fault}{}", media_type.unwrap_or_default()))
}
