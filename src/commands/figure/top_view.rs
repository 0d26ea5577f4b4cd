//! A figure's scene, drawn by the window's renderer.

use std::f64::consts::FRAC_PI_2;

use anyhow::Result;
use bevy::math::{DVec3, EulerRot};
use canvas_engine::Connection;
use canvas_figure::TopView;
use canvas_link::{Layer, WorldState};
use canvas_model::{Command, Cut, Orbit, Style, Theme};
use canvas_space::{CameraMove, SPREAD};
use image::RgbaImage;

use crate::{
    app::capture::{Shot, Viewer},
    commands::render::on_private_engine,
};

pub fn draw(view: &TopView, reading: Option<String>) -> Result<RgbaImage> {
    let open = Command::OpenFile { path: std::path::absolute(&view.file)?, up: Some(view.up), reading };
    on_private_engine(vec![open], |connection| take(connection, view))
}

fn take(connection: Connection, view: &TopView) -> Result<RgbaImage> {
    let [width, height] = view.pixels.to_array();
    let mut shot = Shot {
        width: Some(width),
        height: Some(height),
        clean: true,
        transparent: true,
        theme: Theme::Light,
        ..Shot::default()
    };
    let mut viewer = Viewer::new(connection)?;
    viewer.load(&shot)?;
    let ecs = viewer.ecs();
    let style = |layer: &Layer| {
        let spec = &layer.track.spec;
        (spec.key.to_string(), Style { hidden: !view.layers.contains(&spec.key), opacity: None, ..spec.style.clone() })
    };
    let styles = ecs.query::<&Layer>().iter(ecs).map(style).collect();
    let mut worlds = ecs.query::<&mut WorldState>();
    let mut world = worlds.single_mut(ecs)?;
    let (shift, placement) = (world.upright().translation, world.placement);
    world.look.styles = styles;
    world.look.cut = view.ceiling.map_or(Cut::Off, |ceiling| Cut::At(ceiling + shift.y));
    let orbit = Orbit {
        focus: placement.affine().transform_point3((DVec3::new(view.center.x, 0.0, view.center.y) + shift).with_y(0.0)),
        yaw: view.yaw + placement.rotation.to_euler(EulerRot::YXZ).0,
        pitch: FRAC_PI_2,
        radius: view.span * placement.scale / SPREAD,
    };
    shot.flight = Some(CameraMove::Frame(orbit, width as f32 / height as f32, true));
    let mut picture = viewer.take(&shot)?.0;
    for image::Rgba([color @ .., alpha]) in picture.pixels_mut() {
        *color = color.map(|value| 255 - (u16::from(255 - value) * u16::from(*alpha) / 255) as u8);
        *alpha = 255;
    }
    Ok(picture)
}
