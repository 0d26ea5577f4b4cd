//! The one-minute tour of the product. It is an ordinary tour, of the demo's episode and one more board.

use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use canvas_model::*;
use canvas_recording::Recording;
use glam::DVec3;

use crate::{Handle, canvas::Canvas, commands::outcome, handle::Respond, layer_board};

const GUIDE: &str = include_str!("../../../assets/showcase.json");

pub(crate) fn stage(canvas: &mut Canvas, respond: Respond) {
    let is_its_episode = |world: &&World| {
        world.info.name.ends_with(&format!(", seed {FIRST_SEED}"))
            && world.status == WorldStatus::Finished
            && canvas.boards.contains_key(&layer_board::id(world.id, 0))
    };
    // The first launch's own episode may still be running.
    let running = canvas.manager.last_demo.as_ref().filter(|(id, demo)| {
        demo.seed == FIRST_SEED && canvas.worlds.get(id).is_some_and(|world| world.driver == Some(Driver::Agent))
    });
    let known = canvas.worlds.values().rfind(is_its_episode).map(|world| world.id).or(running.map(|(id, _)| *id));
    let (engine, task) = (canvas.handle.clone(), canvas.begin_task("The tour starts when this episode ends".into()));
    std::thread::spawn(move || {
        let episode = episode(&engine, known);
        engine.report(move |canvas| {
            let staged = episode.and_then(|(world, seconds)| canvas.put_showcase(world, seconds));
            canvas.end_task(task);
            respond(outcome(staged.map(|()| Reply::Done)));
        });
    });
}

/// Waits for it to end, and gives its length in seconds.
fn episode(engine: &Handle, known: Option<WorldId>) -> Result<(WorldId, f64)> {
    let start =
        || match engine.call(Command::StartDemo(DemoOptions { seed: FIRST_SEED, unpaced: true, ..Default::default() }))
        {
            Ok(Reply::World(id)) => Ok(id),
            other => Err(Error::msg(other.err().unwrap_or_default())),
        };
    let id = known.map_or_else(start, Ok)?;
    loop {
        let (sender, state) = crossbeam_channel::bounded(1);
        engine.report(move |canvas| _ = sender.send(canvas.worlds.get(&id).cloned()));
        let world =
            state.recv_timeout(Duration::from_secs(60))?.context("the tour's episode was taken off the canvas")?;
        match world.status {
            WorldStatus::Live => std::thread::sleep(Duration::from_millis(100)),
            WorldStatus::Finished => return Ok((id, Recording::open(&world.recording)?.duration_nanos() as f64 / 1e9)),
            WorldStatus::Stopped(cause) => bail!("the tour's episode stopped: {cause}"),
        }
    }
}

impl Canvas {
    fn put_showcase(&mut self, id: WorldId, seconds: f64) -> Result<()> {
        let guide: Board = serde_json::from_str(GUIDE)?;
        let tour = tour(self.world(id)?, seconds, &guide.id);
        let own = self.board(&layer_board::id(id, 0))?;
        let is_placed = self.boards.get(&guide.id).filter(|known| known.world == Some(id));
        let beside = || crate::arrange::beside_board(own, guide.columns, own.placement.scale);
        self.put_own_board(guide.clone(), is_placed.map_or_else(beside, |known| known.placement), Some(id))?;
        self.arrange(vec![Step::Tour(SHOWCASE.into(), Some(tour))], &Actor::Owner).map(drop)
    }
}

fn tour(world: &World, seconds: f64, guide: &str) -> Tour {
    let name = WorldName::of(world);
    let stop = |view, [from, to]: [f64; 2], stay, caption: &str| Stop {
        clocks: vec![(name.clone(), StopTime::Range(from * seconds, to * seconds))],
        caption: caption.into(),
        stay,
        ..Stop::new(view)
    };
    let board = |id: &str| StopView::Board { id: id.into(), component: None };
    let room = world.info.bounds.unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ONE });
    let middle = room.center().with_y(room.min.y);
    let above = StopView::Look(name.clone(), [middle + DVec3::new(0.0, 1.5, 0.1) * room.size().length(), middle]);
    let map_alone = [("scene", false), ("agent/camera/depth", false), ("shortest_path", true)];
    let stops = vec![
        stop(StopView::Everything, [0.0, 0.1], 4.0, "One canvas for all that an agent sees, does and builds"),
        stop(StopView::World(name.clone()), [0.1, 0.45], 8.0, "What it has seen so far is in colour"),
        stop(StopView::Follow(name.clone(), None), [0.45, 0.75], 7.0, "Follow it from room to room"),
        stop(StopView::Eye(name.clone()), [0.75, 0.95], 6.0, "Or see through its camera"),
        Stop {
            layers: vec![(name.clone(), map_alone.map(|(path, shown)| (path.into(), shown)).into())],
            ..stop(above, [0.95, 1.0], 5.0, "Its own map, with its route against the shortest one")
        },
        stop(
            board(&layer_board::id(world.id, 0)),
            [0.0, 1.0],
            6.0,
            "Cards share the clock, so you can go to the step that went wrong",
        ),
        stop(board(guide), [1.0, 1.0], 6.0, "Your own agent builds dashboards beside it"),
        stop(StopView::Everything, [1.0, 1.0], 4.0, "This is a tour. Press K to add a stop to one of your own"),
    ];
    Tour { name: "Showcase".into(), stops, author: None }
}
