//! Geometry that needs no renderer: unprojection, fusion, point batches, picking, and metrics of paths.

pub mod alignment;
pub mod cloud;
pub mod colormap;
pub mod growing;
pub mod navigation;
pub mod occupancy;
pub mod ray;
pub mod section;
pub mod strokes;
pub mod surface;
pub mod unproject;
pub mod voxels;
