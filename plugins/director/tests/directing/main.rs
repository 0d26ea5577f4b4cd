//! The director's decisions, without a window.

mod chase;
mod editor;
mod news;
