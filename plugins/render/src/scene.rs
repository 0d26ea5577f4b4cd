use std::{ops::Range, sync::Arc};

use bevy::{
    math::{DAffine3, DVec3, DVec4, Rect, URect, UVec2, Vec2},
    prelude::{Entity, Resource},
};
use canvas_model::Bounds;
use canvas_spatial::cloud::Cloud;
use egui::Color32;

use crate::{Clip, Detail, Lens, Lines, Model, Painting, Picture, Refinement, Sheet, TreeDraw};

/// Everything in one frame.
#[derive(Resource, Clone, Default)]
pub struct Scene {
    pub lens: Lens,
    pub background: Color32,
    pub grid: Option<Grid>,
    /// There is no background and no ground, and the picture's colours are multiplied by its alpha.
    pub transparent: bool,
    /// Spend time on smooth edges.
    pub refined: bool,
    pub detail: Detail,
    /// Set this to have a window draw in full detail however slow that is. It stays set.
    pub keeps_detail: bool,
    /// What this frame costs goes to [`crate::FrameCosts`].
    pub is_timed: bool,
    /// The last picture still holds, so nothing is drawn.
    pub unchanged: bool,
    pub meshes: Vec<Drawn<MeshDraw>>,
    pub clouds: Vec<Drawn<CloudDraw>>,
    pub trees: Vec<Drawn<TreeDraw>>,
    /// Each frame takes a step of it, even one that is unchanged.
    pub refinement: Option<Arc<Refinement>>,
    pub lines: Vec<Drawn<LinesDraw>>,
    /// In drawing order.
    pub quads: Vec<Drawn<Quad>>,
    /// Over everything, placed in pixels.
    pub overlays: Vec<Quad>,
    /// Done, in order, before anything is drawn.
    pub paints: Vec<(Arc<Sheet>, Painting)>,
    /// The window's panels, which go over the picture without becoming part of it.
    pub panels: Option<Painting>,
    /// The pixels that the panels leave in sight, if not all, and the panels' colour, which fills the rest.
    pub uncovered: Option<(URect, Color32)>,
}

impl Scene {
    pub fn looks_like(&self, other: &Self) -> bool {
        (self.lens, self.background, self.grid, self.uncovered, self.transparent)
            == (other.lens, other.background, other.grid, other.uncovered, other.transparent)
            && (&self.meshes, &self.clouds, &self.lines) == (&other.meshes, &other.clouds, &other.lines)
            && (&self.trees, &self.quads, &self.overlays) == (&other.trees, &other.quads, &other.overlays)
            && self.paints.is_empty()
    }

    pub fn without_paintings(&self) -> Self {
        let Self { meshes, clouds, trees, lines, quads, overlays, .. } = self;
        let (meshes, clouds, lines) = (meshes.clone(), clouds.clone(), lines.clone());
        let (trees, quads, overlays) = (trees.clone(), quads.clone(), overlays.clone());
        Self {
            meshes,
            clouds,
            trees,
            lines,
            quads,
            overlays,
            paints: Vec::new(),
            panels: None,
            refinement: None,
            ..*self
        }
    }

    pub(crate) fn visible_pixels(&self) -> URect {
        let whole = URect { min: UVec2::ZERO, max: self.lens.size };
        self.uncovered.map_or(whole, |(uncovered, _)| uncovered.intersect(whole))
    }

    /// The box around each thing that has an owner, with that owner.
    pub fn extents(&self) -> impl Iterator<Item = (Entity, Bounds)> + '_ {
        fn each<T>(all: &[Drawn<T>], bounds: fn(&T) -> Option<Bounds>) -> impl Iterator<Item = (Entity, Bounds)> {
            all.iter().filter_map(move |one| Some((one.owner?, bounds(&one.draw)?.transformed(&one.to_canvas))))
        }
        let flat =
            |quad: &Quad| Bounds::around([quad.rect.min, quad.rect.max].map(|corner| corner.as_dvec2().extend(0.0)));
        each(&self.meshes, |draw| draw.model.surface.bounds)
            .chain(each(&self.clouds, |draw| draw.cloud.bounds))
            .chain(each(&self.trees, |draw| draw.whole.cloud.bounds))
            .chain(each(&self.lines, |draw| draw.lines.bounds))
            .chain(each(&self.quads, flat))
    }

    pub fn clear(&mut self) {
        self.meshes.clear();
        self.clouds.clear();
        self.trees.clear();
        self.lines.clear();
        self.quads.clear();
        self.overlays.clear();
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    pub color: Color32,
    /// The grid takes its scale from the distance to this point, and fades out around it.
    pub focus: DVec3,
}

#[derive(Clone, PartialEq)]
pub struct Drawn<T> {
    /// What a click on it selects. Without one it cannot be picked.
    pub owner: Option<Entity>,
    pub to_canvas: DAffine3,
    pub draw: T,
}

#[derive(Clone, PartialEq)]
pub struct MeshDraw {
    pub model: Arc<Model>,
    pub clip: Clip,
    pub solid: Option<[u8; 3]>,
    /// Below 1 the mesh fades towards the background, and still hides what is behind it.
    pub strength: f32,
    /// Leaves out faces that look away, such as the near walls of a scanned room.
    pub hides_backs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointColor {
    Own,
    Solid([u8; 3]),
    /// The colour map runs from 0 to 1 of this plane's value, in canvas coordinates.
    Height(DVec4),
    Intensity,
}

#[derive(Clone)]
pub struct CloudDraw {
    pub cloud: Arc<Cloud>,
    pub clip: Clip,
    pub color: PointColor,
    /// In logical pixels. Without one, points grow until they touch.
    pub size: Option<f32>,
}

impl PartialEq for CloudDraw {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.cloud, &other.cloud)
            && (self.clip, self.color, self.size) == (other.clip, other.color, other.size)
    }
}

/// Assets never change, so comparing their addresses is enough.
macro_rules! compared_by_address {
    ($($asset:ty),*) => {$(
        impl PartialEq for $asset {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }
    )*};
}

compared_by_address!(Lines, Model, Picture, Sheet);

#[derive(Clone, PartialEq)]
pub struct LinesDraw {
    pub lines: Arc<Lines>,
    pub range: Range<usize>,
    /// In logical pixels.
    pub width: f32,
    /// Below 1 the lines fade towards the background.
    pub strength: f32,
    /// How strongly the parts that are behind a world's surfaces show, from 0 to 1.
    pub shows_through: f32,
}

const RIM_STRENGTH: f32 = 0.15;

impl LinesDraw {
    pub(crate) fn is_rim(&self) -> bool {
        self.strength <= RIM_STRENGTH
    }

    /// Drawn first, it parts these lines from whatever they run over.
    pub fn rim(&self) -> Self {
        Self { width: self.width + self.width.min(2.5), strength: RIM_STRENGTH, ..self.clone() }
    }

    pub fn new(lines: Arc<Lines>, width: f32) -> Self {
        Self { range: 0..lines.segments.len(), lines, width, strength: 1.0, shows_through: 0.0 }
    }
}

#[derive(Clone, Default, PartialEq)]
pub enum Face {
    #[default]
    Plain,
    Picture(Arc<Picture>),
    /// A sheet that covers this part of the quad, in the quad's units.
    Sheet(Arc<Sheet>, Rect),
}

/// A rectangle in the XY plane of its frame, with Y running down its picture.
#[derive(Clone, PartialEq)]
pub struct Quad {
    pub rect: Rect,
    pub radius: f32,
    pub fill: Color32,
    pub border: Color32,
    pub face: Face,
    pub opacity: f32,
    /// See [`Lens::lifted`].
    pub lift: f32,
    /// It hides the lines and quads that are drawn behind it later.
    pub solid: bool,
}

impl Quad {
    pub fn new(corner: Vec2, size: Vec2) -> Self {
        Self {
            rect: Rect::from_corners(corner, corner + size),
            radius: 0.0,
            fill: Color32::TRANSPARENT,
            border: Color32::TRANSPARENT,
            face: Face::Plain,
            opacity: 1.0,
            lift: 0.0,
            solid: false,
        }
    }
}
