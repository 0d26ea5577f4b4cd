//! Following a link. Anyone can send one, so it reaches only what is on the canvas or among the home's recordings.

use std::{ffi::OsStr, path::Path};

use canvas_model::*;

use crate::{canvas::Canvas, commands::outcome, handle::Respond, import};

impl Canvas {
    pub fn navigate(&mut self, address: Address, respond: Respond) {
        let (name, seconds, look) = match address {
            Address::Recording { name, seconds, look } => (name, seconds, look),
            Address::Dashboard { id, card } => {
                let id = self.find_board(&id, "").map(|placed| placed.board.id.clone());
                return respond(outcome(id.map(|id| self.lead_to(Sight::Board { id, component: card }))));
            }
        };
        let is_named = |path: &Path| path.file_name() == Some(OsStr::new(&name));
        let shows_it = |world: &&World| is_named(world.imported_from.as_ref().unwrap_or(&world.recording));
        if let Some(world) = self.worlds.values().rfind(shows_it).map(|world| world.id) {
            return respond(Ok(self.lead_to(Sight::Moment { world, look, seconds })));
        }
        let path = self.home.path().join("recordings").join(&name);
        if !is_named(&path) || !path.is_file() || !canvas_formats::is_recording(&path) {
            return respond(Err(format!(
                "{name:?} is neither on the canvas nor a recording in this home; open it first"
            )));
        }
        let engine = self.handle.clone();
        let then = move |opened| match opened {
            Ok(Reply::World(world)) => {
                engine.report(move |canvas| respond(Ok(canvas.lead_to(Sight::Moment { world, look, seconds }))));
            }
            other => respond(other),
        };
        import::start(self, path, None, None, Box::new(then));
    }

    fn lead_to(&mut self, sight: Sight) -> Reply {
        self.invite("", sight.clone(), false);
        Reply::Shown(sight, self.windows.has_main())
    }
}
