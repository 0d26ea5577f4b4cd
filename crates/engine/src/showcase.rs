use crate::{canvas::Canvas, handle::Respond};

pub(crate) fn stage(_: &mut Canvas, respond: Respond) {
    respond(Err("not built".into()));
}
