//! Geometry that needs no renderer: unprojection, fusion, point batches, picking and navigation metrics.

pub mod cloud;
pub mod colormap;
pub mod ray;
pub mod section;
pub mod surface;
pub mod voxels;
