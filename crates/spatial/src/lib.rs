pub mod navigation;
pub mod occupancy;
pub mod unproject;
