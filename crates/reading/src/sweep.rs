//! Points from a scan or a depth frame.

use canvas_model::{LayerData, LayerKind, Pinhole, Points, WorldInfo};
use canvas_recording::{Sample, Track};
use canvas_spatial::unproject;
use glam::DAffine3;

use crate::{Tracks, frames};

/// Habitat's default, for depth that comes with no camera.
const ASSUMED_HFOV: f32 = 90.0;

/// An accumulated cloud keeps one point in each cube of this side: a desk needs finer ones than a house.
pub fn voxel_metres(world: &WorldInfo) -> f64 {
    match world.bounds.map(|bounds| bounds.size().max_element()) {
        Some(..4.0) => 0.01,
        Some(..8.0) => 0.02,
        _ => 0.04,
    }
}

/// A row of points or depth, with all that it takes to place and colour it.
pub struct Sweep {
    pub row: Sample,
    image: Option<Sample>,
    camera: Option<Pinhole>,
    pub pose: DAffine3,
}

/// The camera and the image layer that go with a depth layer.
pub fn optics<'a>(world: impl Tracks<'a>, track: &Track) -> (Option<&'a Track>, Option<&'a Track>) {
    let camera = frames::camera_of(world, &track.spec.key.path).filter(|_| track.spec.key.kind == LayerKind::Depth);
    // A depth camera that is aligned to a colour one has its own calibration, in that one's frame.
    let aligned = |own: &'a Track| {
        let frame = own.spec.frame.as_ref()?;
        let mut cameras = world
            .each()
            .filter(|other| other.spec.key.kind == LayerKind::Camera && other.spec.frame.as_ref() == Some(frame));
        cameras.find_map(|other| frames::image_of(world, other))
    };
    (camera, camera.and_then(|camera| frames::image_of(world, camera).or_else(|| aligned(camera))))
}

impl Sweep {
    pub fn new<'a>(world: impl Tracks<'a>, track: &Track, row: &Sample) -> Self {
        let (camera, image) = optics(world, track);
        Self {
            row: row.clone(),
            image: image.and_then(|image| image.until(row.nanos).last()).cloned(),
            camera: camera.and_then(|camera| frames::pinhole(camera, row.nanos)),
            pose: frames::pose(world, &track.spec.key.path, row.nanos),
        }
    }

    /// Changes when a camera or an image arrives after the depth.
    pub fn companions(&self) -> impl std::hash::Hash + use<> {
        (
            self.image.as_ref().and_then(Sample::address).map(|address| address.id()),
            self.camera.map(|camera| camera.fx.to_bits()),
        )
    }

    /// In the layer's own frame.
    pub fn points(&self) -> Result<Points, String> {
        let depth = match read(&self.row)? {
            LayerData::Points(points) => return Ok(points),
            LayerData::Depth(depth) => depth,
            other => return Err(format!("a cloud holds a {} row", other.kind().name())),
        };
        let image = match self.image.as_ref().map(read).transpose()? {
            Some(LayerData::Image(image)) => Some(canvas_formats::decode_image(&image)?),
            _ => None,
        };
        let camera = self.camera.unwrap_or(Pinhole::from_hfov(ASSUMED_HFOV, depth.width, depth.height));
        let mut points = Points::default();
        for (pixel, position) in unproject::points(&depth, &camera) {
            points.positions.push(position);
            if let Some(image) = &image {
                let (x, y) = (pixel as u32 % depth.width, pixel as u32 / depth.width);
                let [red, green, blue, _] =
                    image[(x * image.width() / depth.width, y * image.height() / depth.height)].0;
                points.colors.push([red, green, blue]);
            }
        }
        Ok(points)
    }
}

fn read(sample: &Sample) -> Result<LayerData, String> {
    sample.read().map(|(_, data)| data).map_err(|error| error.to_string())
}
