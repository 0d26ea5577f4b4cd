//! While the camera rests, meshes and the ground stay as they are under all that moves, so they are drawn once and copied.

use crate::{Scene, gpu::Gpu};

#[derive(Default)]
pub(crate) struct Backdrop {
    /// The parts of the last scene that make its backdrop.
    last: Scene,
    /// Colour and depth.
    copies: Option<[wgpu::Texture; 2]>,
}

impl Backdrop {
    /// Notes the scene, and returns whether it has the same backdrop as the last.
    pub fn repeats(&mut self, scene: &Scene) -> bool {
        let Scene { lens, background, grid, uncovered, transparent, .. } = *scene;
        let backdrop =
            Scene { lens, background, grid, uncovered, transparent, meshes: scene.meshes.clone(), ..Scene::default() };
        let repeats = std::mem::replace(&mut self.last, backdrop).looks_like(&self.last);
        self.copies.take_if(|_| !repeats);
        repeats
    }

    /// Puts the kept backdrop into `targets`, and returns whether there was one.
    pub fn restore(&self, encoder: &mut wgpu::CommandEncoder, targets: [&wgpu::Texture; 2]) -> bool {
        self.copies.iter().flatten().zip(targets).for_each(|(kept, target)| copy(encoder, kept, target));
        self.copies.is_some()
    }

    pub fn keep(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, targets: [&wgpu::Texture; 2]) {
        self.copies = Some(targets.map(|target| {
            let kept = gpu.texture([target.width(), target.height()], target.format(), 1, 1);
            copy(encoder, target, &kept);
            kept
        }));
    }
}

pub(crate) fn copy(encoder: &mut wgpu::CommandEncoder, from: &wgpu::Texture, to: &wgpu::Texture) {
    encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size());
}
