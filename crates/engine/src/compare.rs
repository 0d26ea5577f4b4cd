//! Comparing two trajectories on the canvas. The result is a recording like any other.

use anyhow::Result;
use canvas_model::{Align, LayerKey, WorldId};
use canvas_reading::{Compared, Contender, Shelf};

use crate::{canvas::Canvas, commands::outcome, handle::Respond, import};

pub(crate) fn start(canvas: &mut Canvas, pair: [(WorldId, LayerKey); 2], align: Align, respond: Respond) {
    let worlds = canvas.world(pair[0].0).and_then(|first| Ok([first.clone(), canvas.world(pair[1].0)?.clone()]));
    let worlds = match worlds {
        Ok(worlds) => worlds,
        Err(error) => return respond(outcome(Err(error))),
    };
    let task = canvas.begin_task("Comparing trajectories".into());
    let (engine, options, home) = (canvas.handle.clone(), canvas.writer_options(), canvas.home.clone());
    std::thread::spawn(move || {
        let record = || -> Result<_> {
            let in_one_world = pair[0].0 == pair[1].0;
            let first = Shelf::by_stamps(&worlds[0].recording)?;
            let second = (!in_one_world).then(|| Shelf::by_stamps(&worlds[1].recording)).transpose()?;
            let contender = |side: usize, shelf: &Shelf| {
                let name = if in_one_world { &pair[side].1.path } else { &worlds[side].info.name };
                shelf.route(&pair[side].1, u64::MAX).map(|route| Contender { name: name.clone(), route })
            };
            let compared =
                Compared::new(contender(0, &first)?, contender(1, second.as_ref().unwrap_or(&first))?, align, None)?;
            let path = home.new_recording(&compared.name());
            compared.record(worlds[0].up(), &path, &options).map(|()| path)
        };
        let recorded = record();
        engine.report(move |canvas| {
            match recorded {
                Ok(path) => import::start(canvas, path, None, None, respond),
                Err(error) => respond(outcome(Err(error))),
            }
            canvas.end_task(task);
        });
    });
}
