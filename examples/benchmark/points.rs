//! The point rasteriser beside instanced quads: the same points, cameras and size of picture.

use std::{sync::Arc, time::Instant};

use bevy::math::{DAffine3, DQuat, DVec3, EulerRot, UVec2, Vec3};
use canvas_model::{Points, Pose};
use canvas_render::{Clip, CloudDraw, Drawn, Gpu, Lens, PointColor, PointPath, Projection, Renderer, Scene};
use canvas_spatial::cloud::{Cloud, Point};
use wgpu::util::DeviceExt;

const SIZE: UVec2 = UVec2::new(1920, 1080);
const FRAMES: usize = 7;

/// Rolling ground, all of it in view.
pub fn terrain(count: usize) -> Points {
    terrain_of(count, 1)
}

pub fn terrain_of(count: usize, seed: u64) -> Points {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut points = Points::default();
    for _ in 0..count {
        let (x, z) = (random.f32() * 100.0 - 50.0, random.f32() * 100.0 - 50.0);
        let y = 4.0 * (x * 0.15).sin() * (z * 0.11).cos() + random.f32() * 0.2;
        points.positions.push(Vec3::new(x, y, z));
        points.colors.push([(128.0 + y * 25.0) as u8, 170, random.u8(90..130)]);
    }
    points
}

/// The same as a file, without its colours.
pub fn terrain_ply(count: usize) -> Vec<u8> {
    let properties = "property float x\nproperty float y\nproperty float z\n";
    let header = format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}end_header\n");
    [header.as_bytes(), bytemuck::cast_slice(&terrain(count).positions)].concat()
}

/// In place of a benchmark's own number of points.
pub fn wanted_count() -> Option<usize> {
    std::env::var("AGENT_CANVAS_BENCH_POINTS").ok().map(|count| count.parse().expect("a whole number of points"))
}

/// Looks down on all of the ground, from the side that `yaw` gives.
pub fn orbit(yaw: f64, size: UVec2) -> Lens {
    let rotation = DQuat::from_euler(EulerRot::YXZ, yaw, -0.7, 0.0);
    let pose = Pose { position: rotation * DVec3::new(0.0, -8.0, 150.0), rotation };
    Lens::new(pose, Projection::Perspective { spread: 0.7, near: 0.5 }, size)
}

/// The median milliseconds of a frame, each from another side, after one to warm up.
fn time(mut draw: impl FnMut(Lens)) -> f64 {
    let mut frame = |index: usize| {
        let start = Instant::now();
        draw(orbit(index as f64 * 0.3, SIZE));
        start.elapsed().as_secs_f64() * 1e3
    };
    frame(0);
    crate::median((1..=FRAMES).map(frame))
}

pub fn run() {
    let adapter = Gpu::adapter().unwrap();
    println!("{}, 1920×1080", adapter.get_info().name);
    for count in [1_000_000, 10_000_000] {
        let cloud = Arc::new(Cloud::new(&[terrain(count)]));
        let baseline = quads(&cloud);
        println!("{count} points as instanced quads: {baseline:.0} ms");
        let mut paths = vec![PointPath::choose(adapter.features()), PointPath::Fallback];
        paths.dedup();
        for path in paths {
            let milliseconds = rasterised(&cloud, path);
            println!(
                "{count} points on {}: {milliseconds:.0} ms, {:.1} times faster",
                path.name(),
                baseline / milliseconds
            );
        }
    }
}

/// With culling, eye-dome shading and all else that a frame of the product does.
fn rasterised(cloud: &Arc<Cloud>, path: PointPath) -> f64 {
    let gpu = Gpu::open(path).unwrap();
    let device = gpu.device.clone();
    let mut renderer = Renderer::new(gpu);
    let draw = CloudDraw { cloud: cloud.clone(), clip: Clip::NONE, color: PointColor::Own, size: Some(1.0) };
    let clouds = vec![Drawn { owner: None, to_canvas: DAffine3::IDENTITY, draw }];
    time(|lens| {
        renderer.draw(&Scene { lens, clouds: clouds.clone(), ..Default::default() });
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    })
}

/// The points come in the rasteriser's order, which is kind to the caches.
fn quads(cloud: &Cloud) -> f64 {
    let Gpu { device, queue, .. } = Gpu::open(PointPath::Fallback).unwrap();
    let placed = cloud.batches.iter().flat_map(|batch| {
        batch.points.iter().map(|point| Point { offset: point.offset + batch.bounds.center().as_vec3(), ..*point })
    });
    let buffer = |contents: &[u8], usage| {
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    };
    let instances = buffer(bytemuck::cast_slice(&placed.collect::<Vec<_>>()), wgpu::BufferUsages::VERTEX);
    let formats = [wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureFormat::Depth32Float];
    let [color, depth] = formats.map(|format| {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIZE.x, height: SIZE.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    });
    let module = device.create_shader_module(wgpu::include_wgsl!("quads.wgsl"));
    let attributes = &wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4];
    let buffers =
        &[wgpu::VertexBufferLayout { array_stride: 16, step_mode: wgpu::VertexStepMode::Instance, attributes }];
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers,
        },
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: formats[1],
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(formats[0].into())],
        }),
        multiview_mask: None,
        cache: None,
    });
    time(|lens| {
        let matrix = (lens.clip_from_pixel() * lens.pixel_from_canvas()).as_mat4().to_cols_array();
        let view = [&matrix[..], &(2.0 / SIZE.as_vec2()).to_array(), &[0.0; 2]].concat();
        let view = buffer(bytemuck::cast_slice(&view), wgpu::BufferUsages::UNIFORM);
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: view.as_entire_binding() }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.set_vertex_buffer(0, instances.slice(..));
        pass.draw(0..4, 0..cloud.len() as u32);
        drop(pass);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    })
}
