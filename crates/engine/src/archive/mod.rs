use std::path::PathBuf;

use canvas_model::SaveCanvas;

use crate::{canvas::Canvas, handle::Respond};

pub(crate) fn save(_: &mut Canvas, _: SaveCanvas, respond: Respond) {
    respond(Err("not built".into()));
}

pub(crate) fn open(_: &mut Canvas, _: PathBuf, respond: Respond) {
    respond(Err("not built".into()));
}
