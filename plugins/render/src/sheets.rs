//! Sheets: textures that egui output is painted into, and that quads then show for many frames.

use std::{collections::HashMap, sync::Arc};

use bevy::math::Vec2;
use egui::{
    ClippedPrimitive, ImageData, TextureId,
    epaint::{ImageDelta, Primitive},
};

use crate::{
    Picture,
    gpu::{COLOR, Gpu, Pipeline, Resident},
    shaders,
    textures::{self, Textures},
};

const PIPELINE: Pipeline = Pipeline {
    blended: true,
    ..Pipeline::new(shaders::SHEET, &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4])
};
/// A sheet is painted near its size on screen, so a few levels cover a slanted view.
const LEVELS: u32 = 3;
const POOL_SIZE: usize = 16;

#[derive(Debug)]
pub struct Sheet {
    pub size: [u32; 2],
    /// Needed where it is seen at a slant. Each level costs a pass.
    pub mipmapped: bool,
}

/// What one pass of egui drew.
#[derive(Clone)]
pub struct Painting {
    /// The part of egui's screen that fills the target, in points.
    pub region: egui::Rect,
    pub primitives: Vec<ClippedPrimitive>,
    /// Which egui context made this; each has a font atlas of its own.
    pub context: u8,
    pub atlas_changes: Vec<(TextureId, ImageDelta)>,
    /// `TextureId::User(n)` is the nth of these.
    pub pictures: Vec<Arc<Picture>>,
}

impl Painting {
    /// The font atlases' changes in `delta`, which is left empty.
    pub fn take_atlas_changes(delta: &mut egui::TexturesDelta) -> Vec<(TextureId, ImageDelta)> {
        delta.free.clear();
        delta.set.drain().flat_map(|(id, changes)| changes.into_iter().map(move |change| (id, change))).collect()
    }
}

#[derive(Default)]
pub(crate) struct Sheets {
    painted: Resident<Sheet, wgpu::Texture>,
    pool: Vec<wgpu::Texture>,
    atlases: HashMap<(u8, TextureId), wgpu::Texture>,
}

impl Sheets {
    pub fn texture(&mut self, gpu: &Gpu, sheet: &Arc<Sheet>) -> wgpu::Texture {
        let levels = if sheet.mipmapped { LEVELS.min(textures::levels(sheet.size)) } else { 1 };
        let fits =
            |spare: &wgpu::Texture| ([spare.width(), spare.height()], spare.mip_level_count()) == (sheet.size, levels);
        let from_pool = || match self.pool.iter().position(fits) {
            Some(index) => self.pool.swap_remove(index),
            None => gpu.texture(sheet.size, COLOR, levels, 1),
        };
        self.painted.get(sheet, from_pool).clone()
    }

    /// Submits at once, because the next paint may rewrite the atlas that this one reads.
    pub fn paint(
        &mut self,
        gpu: &Gpu,
        textures: &mut Textures,
        paint: &Painting,
        texture: &wgpu::Texture,
        clear: bool,
    ) {
        for (id, delta) in &paint.atlas_changes {
            let ImageData::Color(image) = &delta.image;
            let (size, pixels) = (image.size.map(|side| side as u32), bytemuck::cast_slice(&image.pixels));
            match (delta.pos, self.atlases.get(&(paint.context, *id))) {
                (Some(corner), Some(atlas)) => textures::write(gpu, atlas, corner.map(|at| at as u32), size, pixels),
                _ => drop(self.atlases.insert((paint.context, *id), textures::upload(gpu, size, pixels, 1))),
            }
        }
        let side = Vec2::new(texture.width() as f32, texture.height() as f32);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = textures::begin_level(&mut encoder, texture, 0, clear);
        let pipeline = gpu.pipeline(PIPELINE);
        pass.set_pipeline(&pipeline);
        let share = |point: egui::Pos2| Vec2::from(<[f32; 2]>::from((point - paint.region.min) / paint.region.size()));
        let pixel = |point| (share(point).clamp(Vec2::ZERO, Vec2::ONE) * side).round();
        for ClippedPrimitive { clip_rect, primitive } in &paint.primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let view = match mesh.texture_id {
                TextureId::User(index) => paint.pictures.get(index as usize).map(|one| textures.picture(gpu, one)),
                id => self.atlases.get(&(paint.context, id)).map(|atlas| atlas.create_view(&Default::default())),
            };
            let (corner, size) =
                (pixel(clip_rect.min).as_uvec2(), (pixel(clip_rect.max) - pixel(clip_rect.min)).as_uvec2());
            let Some(view) = view.filter(|_| size.min_element() > 0 && !mesh.indices.is_empty()) else { continue };
            let mut vertices = mesh.vertices.clone();
            for vertex in &mut vertices {
                vertex.pos = ((share(vertex.pos) - 0.5) * Vec2::new(2.0, -2.0)).to_array().into();
            }
            pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
            textures.bind(gpu, &mut pass, &pipeline, 0, &view, false);
            pass.set_vertex_buffer(0, gpu.buffer(&vertices, wgpu::BufferUsages::VERTEX).slice(..));
            pass.set_index_buffer(
                gpu.buffer(&mesh.indices, wgpu::BufferUsages::INDEX).slice(..),
                wgpu::IndexFormat::Uint32,
            );
            pass.draw_indexed(0..mesh.indices.len() as u32, 0, 0..1);
        }
        drop(pass);
        textures.fill_mipmaps(gpu, &mut encoder, texture);
        gpu.queue.submit([encoder.finish()]);
    }

    /// A sheet cannot be uploaded again, so it stays for as long as its owner holds it.
    pub fn sweep(&mut self) {
        self.pool.extend(self.painted.sweep(u32::MAX));
        self.pool.drain(..self.pool.len().saturating_sub(POOL_SIZE));
    }
}
