//! The device, and the little that every pass needs from it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use bevy::tasks::block_on;
use wgpu::util::DeviceExt;

use crate::shaders::Shader;

/// Colours are blended as they are stored, in sRGB, as egui and browsers do.
pub(crate) const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
pub(crate) const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub const NO_ADAPTER: &str = if cfg!(target_os = "macos") {
    "no graphics adapter was found: Agent Canvas needs a Mac with Metal"
} else if cfg!(windows) {
    "no graphics adapter was found: install your card's driver, for Vulkan or DirectX 12"
} else {
    "no graphics adapter was found: install your card's Vulkan driver or, to draw in software, Mesa's \
     (Debian and Ubuntu: apt install mesa-vulkan-drivers libvulkan1; Fedora: dnf install mesa-vulkan-drivers)"
};

const ATOMICS_64: wgpu::Features = wgpu::Features::SHADER_INT64.union(wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointPath {
    Compute64,
    /// Two passes of 32-bit atomics.
    Fallback,
}

impl PointPath {
    /// The best that `features` allow, unless `AGENT_CANVAS_POINT_PATH` is `fallback`.
    pub fn choose(features: wgpu::Features) -> Self {
        let declined = std::env::var_os("AGENT_CANVAS_POINT_PATH").is_some_and(|path| path == "fallback");
        if features.contains(ATOMICS_64) && !declined { Self::Compute64 } else { Self::Fallback }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Compute64 { "compute64" } else { "fallback" }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DepthUse {
    /// The target has no depth buffer.
    Absent,
    Ignore,
    Test,
    TestAndWrite,
    OnlyHidden,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Pipeline {
    pub shader: Shader,
    pub fragment: &'static str,
    pub attributes: &'static [wgpu::VertexAttribute],
    /// Each item of the buffer is a four-cornered strip, not a vertex.
    pub instanced: bool,
    pub blended: bool,
    /// It shows only as far as something has been drawn under it.
    pub atop: bool,
    pub depth: DepthUse,
    pub samples: u32,
    pub format: wgpu::TextureFormat,
    pub culls_backs: bool,
}

impl Pipeline {
    pub const fn new(shader: Shader, attributes: &'static [wgpu::VertexAttribute]) -> Self {
        Self {
            shader,
            fragment: "fragment",
            attributes,
            instanced: false,
            blended: false,
            atop: false,
            depth: DepthUse::Absent,
            samples: 1,
            format: COLOR,
            culls_backs: false,
        }
    }
}

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub is_in_software: bool,
    /// Built on first use: a software driver takes a while over each.
    pipelines: Mutex<HashMap<Pipeline, wgpu::RenderPipeline>>,
}

impl Gpu {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { is_in_software: Self::is_software(&device.adapter_info()), device, queue, pipelines: Mutex::default() }
    }

    /// The adapter that drawing will use.
    pub fn adapter() -> Result<wgpu::Adapter, &'static str> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        block_on(instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() }))
            .map_err(|_| NO_ADAPTER)
    }

    pub fn is_software(adapter: &wgpu::AdapterInfo) -> bool {
        adapter.device_type == wgpu::DeviceType::Cpu
    }

    /// A device for use without an app. For the fallback path it has no optional features at all.
    pub fn open(path: PointPath) -> Result<Self, String> {
        let adapter = Self::adapter()?;
        let wanted = ATOMICS_64 | adapter.features() & wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS;
        let required_features = if path == PointPath::Compute64 { wanted } else { wgpu::Features::empty() };
        let request =
            wgpu::DeviceDescriptor { required_features, required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = block_on(adapter.request_device(&request)).map_err(|error| error.to_string())?;
        Ok(Self::new(device, queue))
    }

    pub(crate) fn module(&self, shader: Shader) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(shader.source.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(shader.name), source })
    }

    pub(crate) fn pipeline(&self, spec: Pipeline) -> wgpu::RenderPipeline {
        // The name is enough to tell shaders apart, and much quicker to hash.
        let key = Pipeline { shader: Shader { source: "", ..spec.shader }, ..spec };
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        pipelines.entry(key).or_insert_with(|| self.build(spec)).clone()
    }

    fn build(&self, spec: Pipeline) -> wgpu::RenderPipeline {
        let module = self.module(spec.shader);
        let buffer = spec.attributes.last().map(|last| wgpu::VertexBufferLayout {
            array_stride: last.offset + last.format.size(),
            step_mode: if spec.instanced { wgpu::VertexStepMode::Instance } else { wgpu::VertexStepMode::Vertex },
            attributes: spec.attributes,
        });
        let compare = match spec.depth {
            DepthUse::Absent => None,
            DepthUse::Ignore => Some(wgpu::CompareFunction::Always),
            DepthUse::Test | DepthUse::TestAndWrite => Some(wgpu::CompareFunction::GreaterEqual),
            DepthUse::OnlyHidden => Some(wgpu::CompareFunction::Less),
        };
        let topology = match spec.instanced {
            true => wgpu::PrimitiveTopology::TriangleStrip,
            false => wgpu::PrimitiveTopology::TriangleList,
        };
        let src_factor = if spec.atop { wgpu::BlendFactor::DstAlpha } else { wgpu::BlendFactor::One };
        let over = wgpu::BlendComponent { src_factor, ..wgpu::BlendComponent::OVER };
        let blend = spec.blended.then_some(wgpu::BlendState { color: over, alpha: over });
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(spec.shader.name),
            layout: None,
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: Some("vertex"),
                compilation_options: Default::default(),
                buffers: buffer.as_slice(),
            },
            primitive: wgpu::PrimitiveState {
                topology,
                cull_mode: spec.culls_backs.then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: compare.map(|compare| wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(spec.depth == DepthUse::TestAndWrite),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: spec.samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: Some(spec.fragment),
                compilation_options: Default::default(),
                targets: &[Some(wgpu::ColorTargetState {
                    format: spec.format,
                    blend,
                    write_mask: wgpu::ColorWrites::ALL,
                })],
            }),
            multiview_mask: None,
            cache: None,
        })
    }

    pub(crate) fn buffer<T: bytemuck::Pod>(&self, items: &[T], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(items);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    pub(crate) fn blank_buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    pub(crate) fn uniform<T: bytemuck::Pod>(&self, value: T) -> wgpu::Buffer {
        self.buffer(&[value], wgpu::BufferUsages::UNIFORM)
    }

    /// Binds `resources` in order, from 0.
    pub(crate) fn bind(&self, layout: &wgpu::BindGroupLayout, resources: &[wgpu::BindingResource]) -> wgpu::BindGroup {
        let entries =
            (0..).zip(resources).map(|(binding, one)| wgpu::BindGroupEntry { binding, resource: one.clone() });
        let entries: Vec<_> = entries.collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// Starts drawing with `spec`, with `uniform` as all of its first bind group.
    pub(crate) fn begin<T: bytemuck::Pod>(
        &self,
        pass: &mut wgpu::RenderPass,
        spec: Pipeline,
        uniform: T,
    ) -> wgpu::RenderPipeline {
        let pipeline = self.pipeline(spec);
        pass.set_pipeline(&pipeline);
        let group = self.bind(&pipeline.get_bind_group_layout(0), &[self.uniform(uniform).as_entire_binding()]);
        pass.set_bind_group(0, &group, &[]);
        pipeline
    }

    pub(crate) fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        levels: u32,
        samples: u32,
    ) -> wgpu::Texture {
        use wgpu::TextureUsages as Usage;
        let read = Usage::TEXTURE_BINDING | Usage::COPY_DST | Usage::COPY_SRC;
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: levels,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: Usage::RENDER_ATTACHMENT | if samples == 1 { read } else { Usage::empty() },
            view_formats: &[format.add_srgb_suffix()],
        })
    }
}

/// GPU copies of shared assets, each kept until its asset is dropped or has long gone undrawn.
pub(crate) struct Resident<Asset, Held> {
    copies: HashMap<usize, (Weak<Asset>, Held, u32)>,
}

impl<Asset, Held> Default for Resident<Asset, Held> {
    fn default() -> Self {
        Self { copies: HashMap::new() }
    }
}

impl<Asset, Held> Resident<Asset, Held> {
    /// The weak reference keeps the address from being reused, so the address can be the key.
    pub fn get(&mut self, asset: &Arc<Asset>, upload: impl FnOnce() -> Held) -> &mut Held {
        let entry =
            self.copies.entry(Arc::as_ptr(asset) as usize).or_insert_with(|| (Arc::downgrade(asset), upload(), 0));
        entry.2 = 0;
        &mut entry.1
    }

    /// Ends a frame, and returns the copies that are no longer needed.
    pub fn sweep(&mut self, idle_frames: u32) -> impl Iterator<Item = Held> {
        let unneeded = self.copies.extract_if(move |_, (asset, _, idle)| {
            *idle = idle.saturating_add(1);
            asset.strong_count() == 0 || *idle > idle_frames
        });
        unneeded.map(|(_, (_, copy, _))| copy)
    }
}

pub(crate) fn rgba(color: egui::Color32, alpha: f32) -> [f32; 4] {
    let [red, green, blue, _] = color.to_normalized_gamma_f32();
    [red, green, blue, alpha]
}
