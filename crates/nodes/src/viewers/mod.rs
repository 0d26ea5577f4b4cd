//! Nodes that draw into the run's world, and put cards on its board.

pub mod cloud;
pub mod frontiers;
pub mod images;
pub mod map;
pub mod metrics;
pub mod path;
pub mod scalar;
pub mod texts;
pub mod trajectory;

use std::sync::MutexGuard;

use anyhow::Result;
use canvas_graph::{Firing, Json};
use canvas_model::{ColorBy, Component, LayerData, Mode, Points, Pose, Style};
use glam::DVec3;

use crate::{Host, episode_log::card, world::World};

const CATEGORY: &str = "Viewers";
const BLUE: [u8; 3] = [116, 167, 255];
const AMBER: [u8; 3] = [240, 178, 70];

/// One viewer's part of the world, for one firing.
struct Pen<'a> {
    world: MutexGuard<'a, World>,
    title: &'a str,
    step: u64,
    path: String,
}

impl<'a> Pen<'a> {
    /// It draws at and under a path that is named for its node.
    fn of(firing: &mut Firing<'a>) -> Result<Self> {
        Self::at(firing, &format!("viewers/{}", firing.node.id.replace('/', "_")))
    }

    fn at(firing: &mut Firing<'a>, wanted: &str) -> Result<Self> {
        firing.view(firing.inputs);
        let (mut world, node) = (Host::of(firing)?.world(), firing.node);
        let path = world.claim(wanted, &node.id);
        Ok(Self { world, title: &node.label, step: firing.step, path })
    }

    /// `part` is empty for the pen's own path. Gives the whole path.
    fn draw(&mut self, part: &str, mode: Mode, style: Style, data: LayerData) -> Result<String> {
        let path = if part.is_empty() { self.path.clone() } else { format!("{}/{part}", self.path) };
        self.world.draw(self.step, &path, mode, style, data)?;
        Ok(path)
    }

    fn card(&mut self, kind: &str, title: &str, layer: &str, span: [u32; 2], data: Json) {
        let shown = card(&format!("{kind}:{layer}"), kind, title, &[layer], span, data);
        self.world
            .show(Component { title: title.chars().take(canvas_model::limits::TITLE_CHARACTERS).collect(), ..shown });
    }

    /// From the episode's frame to the world's.
    fn place(&self, point: DVec3) -> DVec3 {
        self.world.origin.affine().transform_point3(point)
    }

    fn place_pose(&self, pose: &Pose) -> Pose {
        Pose { position: self.place(pose.position), rotation: self.world.origin.rotation * pose.rotation }
    }

    fn place_points(&self, points: Points) -> LayerData {
        let turn = self.world.origin.rotation.as_quat();
        let positions = points.positions.iter().map(|position| turn * *position).collect();
        LayerData::Points(Points { origin: self.place(points.origin), positions, ..points })
    }
}

fn solid(color: [u8; 3], size: f32) -> Style {
    Style { color_by: ColorBy::Solid, color: Some(color), size: Some(size), ..Style::default() }
}

/// `soft_spl` as `Soft SPL`.
fn caption(name: &str) -> String {
    let word = |word| match word {
        "rgb" | "spl" | "sdtw" | "sr" => str::to_uppercase(word),
        "ndtw" => "nDTW".into(),
        _ => word.into(),
    };
    let words = name.split('_').map(word).collect::<Vec<_>>().join(" ");
    let first = words.chars().next().filter(|_| !words.starts_with("nDTW"));
    first.map_or(words.clone(), |first| format!("{}{}", first.to_uppercase(), &words[first.len_utf8()..]))
}
