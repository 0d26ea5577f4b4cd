//! Carries the [`Scene`] to Bevy's render world, and its picture to the window or to a capture.

use bevy::{
    core_pipeline::tonemapping::Tonemapping,
    ecs::schedule::ScheduleLabel,
    prelude::*,
    render::{
        MainWorld, RenderApp,
        camera::{CameraRenderGraph, ExtractedCamera},
        renderer::{RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue, ViewQuery},
        view::ViewTarget,
    },
};
use crossbeam_channel::Sender;

use crate::{Detail, Gpu, Renderer, Scene, stopwatch::Stopwatch};

/// The order in which a frame is described, in `PostUpdate`.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub enum SceneSystems {
    /// Sets the lens. Until this set ends, the scene is still the one on screen, and can be picked.
    Camera,
    Worlds,
    Boards,
    Labels,
    /// Every plugin has said whether it has more to do.
    Done,
}

/// Insert this to get the next frame's picture.
#[derive(Resource)]
pub struct Capture(pub Sender<Result<image::RgbaImage, String>>);

#[derive(Resource)]
struct SharedRenderer(Renderer, Stopwatch);

/// Takes the place of Bevy's 3D passes. Each of those would cost a software adapter several milliseconds.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Present;

pub struct RenderPlugin;

impl Plugin for RenderPlugin {
    fn build(&self, app: &mut App) {
        use SceneSystems::*;
        app.init_resource::<Scene>()
            .configure_sets(PostUpdate, (Camera, Worlds, Boards, Labels, Done).chain())
            .add_systems(PostUpdate, (|mut scene: ResMut<Scene>| scene.clear()).after(Camera).before(Worlds));
        app.sub_app_mut(RenderApp)
            .add_systems(ExtractSchedule, extract)
            .add_systems(RenderGraph, draw.in_set(RenderGraphSystems::Begin))
            .add_systems(Present, present);
    }

    fn finish(&self, app: &mut App) {
        let world = app.sub_app_mut(RenderApp).world_mut();
        let device = world.resource::<RenderDevice>().wgpu_device().clone();
        let queue = wgpu::Queue::clone(world.resource::<RenderQueue>());
        let gpu = Gpu::new(device, queue);
        let (stopwatch, costs) = Stopwatch::new(&gpu);
        world.insert_resource(SharedRenderer(Renderer::new(gpu), stopwatch));
        app.insert_resource(costs);
    }
}

/// The camera that shows the scene in a window.
pub fn canvas_camera() -> impl Bundle {
    (Camera3d::default(), CameraRenderGraph::new(Present), Msaa::Off, Tonemapping::None)
}

fn extract(mut main: ResMut<MainWorld>, mut commands: Commands) {
    let mut scene = main.resource_mut::<Scene>();
    let (paints, panels) = (std::mem::take(&mut scene.paints), scene.panels.take());
    commands.insert_resource(Scene { paints, panels, ..scene.clone() });
    main.remove_resource::<Capture>().into_iter().for_each(|capture| commands.insert_resource(capture));
}

fn draw(world: &mut World, cameras: &mut QueryState<(), With<ExtractedCamera>>) {
    let (Some(mut scene), capture) = (world.remove_resource::<Scene>(), world.remove_resource::<Capture>()) else {
        return;
    };
    let watched = cameras.iter(world).next().is_some();
    let SharedRenderer(renderer, stopwatch) = world.resource_mut::<SharedRenderer>().into_inner();
    if capture.is_some() {
        scene.detail = Detail::FULL;
    }
    renderer.paint_sheets(&scene);
    let has_more_points = watched && renderer.refine(&scene);
    let mut frame = || {
        if capture.is_some() {
            renderer.draw_whole(&scene);
        } else if watched && !scene.unchanged || has_more_points {
            renderer.draw(&scene);
        }
        if watched {
            renderer.compose(&scene);
        }
    };
    if watched && scene.is_timed {
        stopwatch.time(scene.detail, frame);
    } else {
        frame();
    }
    if let Some(Capture(sender)) = capture {
        sender.send(renderer.read()).ok();
    }
}

fn present(view: ViewQuery<&ViewTarget>, renderer: Res<SharedRenderer>) {
    let target = view.into_inner();
    if let Some((attachment, format)) =
        target.out_texture_color_attachment(Some(LinearRgba::BLACK)).zip(target.out_texture_view_format())
    {
        renderer.0.present(attachment, format);
    }
}
