use std::sync::Arc;

use crate::{
    Picture,
    gpu::{COLOR, Gpu, Pipeline, Resident},
    shaders,
};

const IDLE_FRAMES: u32 = 30;

pub(crate) struct Textures {
    pictures: Resident<Picture, wgpu::TextureView>,
    clamping: wgpu::Sampler,
    repeating: wgpu::Sampler,
}

impl Textures {
    pub fn new(gpu: &Gpu) -> Self {
        let sampler = |mode, mipmap_filter| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: mode,
                address_mode_v: mode,
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter,
                ..Default::default()
            })
        };
        Self {
            pictures: Resident::default(),
            clamping: sampler(wgpu::AddressMode::ClampToEdge, wgpu::MipmapFilterMode::Nearest),
            repeating: sampler(wgpu::AddressMode::Repeat, wgpu::MipmapFilterMode::Linear),
        }
    }

    /// For a picture that changes often: it gets no mipmaps.
    pub fn picture(&mut self, gpu: &Gpu, picture: &Arc<Picture>) -> wgpu::TextureView {
        self.pictures
            .get(picture, || upload(gpu, picture.size(), &picture.0, 1).create_view(&Default::default()))
            .clone()
    }

    pub fn mipmapped(&self, gpu: &Gpu, picture: &Picture) -> wgpu::TextureView {
        let texture = upload(gpu, picture.size(), &picture.0, levels(picture.size()));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.fill_mipmaps(gpu, &mut encoder, &texture);
        gpu.queue.submit([encoder.finish()]);
        texture.create_view(&Default::default())
    }

    pub fn fill_mipmaps(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, texture: &wgpu::Texture) {
        for smaller in 1..texture.mip_level_count() {
            self.stretch(gpu, &mut begin_level(encoder, texture, smaller, true), &level(texture, smaller - 1));
        }
    }

    /// Fills the pass's target with `view`, of any size.
    pub fn stretch(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass, view: &wgpu::TextureView) {
        let pipeline = gpu.pipeline(Pipeline::new(shaders::MIPMAP, &[]));
        pass.set_pipeline(&pipeline);
        self.bind(gpu, pass, &pipeline, 0, view, false);
        pass.draw(0..3, 0..1);
    }

    pub fn bind(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        pipeline: &wgpu::RenderPipeline,
        group: u32,
        view: &wgpu::TextureView,
        repeats: bool,
    ) {
        let sampler = if repeats { &self.repeating } else { &self.clamping };
        let resources = [wgpu::BindingResource::TextureView(view), wgpu::BindingResource::Sampler(sampler)];
        pass.set_bind_group(group, &gpu.bind(&pipeline.get_bind_group_layout(group), &resources), &[]);
    }

    pub fn sweep(&mut self) {
        self.pictures.sweep(IDLE_FRAMES).for_each(drop);
    }
}

pub(crate) fn levels(size: [u32; 2]) -> u32 {
    size[0].max(size[1]).ilog2() + 1
}

fn level(texture: &wgpu::Texture, base_mip_level: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor { base_mip_level, mip_level_count: Some(1), ..Default::default() })
}

pub(crate) fn begin_level<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    texture: &wgpu::Texture,
    index: u32,
    clear: bool,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &level(texture, index),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: if clear { wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT) } else { wgpu::LoadOp::Load },
                store: wgpu::StoreOp::Store,
            },
        })],
        ..Default::default()
    })
}

pub(crate) fn upload(gpu: &Gpu, size: [u32; 2], pixels: &[u8], levels: u32) -> wgpu::Texture {
    let texture = gpu.texture(size, COLOR, levels, 1);
    write(gpu, &texture, [0, 0], size, pixels);
    texture
}

pub(crate) fn write(gpu: &Gpu, texture: &wgpu::Texture, [x, y]: [u32; 2], [width, height]: [u32; 2], pixels: &[u8]) {
    gpu.queue.write_texture(
        wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..texture.as_image_copy() },
        pixels,
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * width), rows_per_image: None },
        wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
    );
}
