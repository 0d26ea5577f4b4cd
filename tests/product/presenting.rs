//! Shows, in real windows: a talk, an unattended display and a video wall.

mod parts;

use std::time::Duration;

use bevy::math::{DVec3, Vec3};
use canvas_engine::Connection;
use canvas_model::*;
use image::{Rgb, RgbImage};
use serde_json::json;

use crate::{
    call,
    desktop::{Desktop, Process, Sandbox, Window, wait_for},
    log_world, sandbox, skip,
};

const GREEN: [u8; 3] = [40, 220, 90];

/// One of a show's viewers, as the engine sees it.
struct Seat {
    show: String,
    connection: Connection,
    last: Option<Cue>,
}

impl Seat {
    fn at(sandbox: &Sandbox, show: &str) -> Self {
        let connection = canvas_gateway::attach(&sandbox.home(), env!("CARGO_BIN_EXE_agent-canvas").as_ref()).unwrap();
        connection.messages.recv().unwrap();
        Self { show: show.into(), connection, last: None }
    }

    /// Returns the events that came before the answer.
    fn says(&self, news: ShowNews) -> std::result::Result<Vec<Event>, String> {
        let command = Command::Present(Presenting { show: self.show.clone(), news });
        self.connection.requests.send(Request { id: 1, command }).unwrap();
        let mut events = Vec::new();
        loop {
            match self.connection.messages.recv_timeout(Duration::from_secs(120)).unwrap() {
                Message::Event { event, .. } => events.push(event),
                Message::Outcome { outcome, .. } => return outcome.map(|_| events),
            }
        }
    }

    fn sees(&mut self, what: &str, holds: impl Fn(&Cue) -> bool) -> Cue {
        wait_for(what, || {
            for event in self.says(ShowNews::Ready).unwrap_or_default() {
                if let Event::Present(Presenting { news: ShowNews::Cue(cue), .. }) = event {
                    self.last = Some(*cue);
                }
            }
            self.last.clone().filter(&holds)
        })
    }

    fn arrives(&mut self, index: usize) -> Cue {
        self.sees(&format!("stop {index}"), |cue| {
            let is_there = cue.standing.stop.as_ref().is_some_and(|(_, at)| *at == index);
            let caption = (format!("The caption of stop {}, over the seam", index + 1), 1.0);
            is_there && !cue.standing.is_interrupted && cue.caption == Some(caption)
        })
    }
}

/// A cloud that is green at first and red in the end, a board, and a tour of four stops whose third is broken.
fn canvas(flight: f64, stay: f64) -> Sandbox {
    let sandbox = sandbox();
    let hill = |color: [u8; 3]| {
        let place =
            |cell: u32| Vec3::new((cell % 90) as f32, 0.0, (cell / 90) as f32) / 15.0 - Vec3::new(3.0, 0.0, 3.0);
        let positions: Vec<_> = (0..8100).map(place).map(|at| at.with_y(0.4 * at.length().cos() + 0.4)).collect();
        // Speckled, so that a tile that is a pixel out would show.
        let shade = |cell: u32| color.map(|part| part - part / 8 * (cell * 7 % 11 % 4) as u8);
        LayerData::Points(Points {
            colors: (0..8100).map(shade).collect::<Vec<_>>().into(),
            positions: positions.into(),
            ..Default::default()
        })
    };
    let row = |step: u32, color| Entry::row("hill", Time { step, nanos: u64::from(step) * 1_000_000_000 }, hill(color));
    let bounds = Bounds::around([DVec3::new(-3.0, 0.0, -3.0), DVec3::new(3.0, 0.8, 3.0)]);
    let info = WorldInfo { name: "hill".into(), bounds, ..Default::default() };
    let mut client = sandbox.client();
    let world = log_world(&mut client, info, vec![row(0, GREEN), row(1, [230, 40, 40])]);
    client.call(Command::FinishWorld(world)).unwrap();
    for board in ["notes", "gone"] {
        let text = format!("{}\n\n", "Every seam runs through some of these words. ".repeat(3)).repeat(14);
        call(
            &sandbox,
            "canvas_push",
            json!({"canvas_id": board, "id": "m", "type": "markdown", "data": {"text": text}}),
        );
    }
    let views =
        [json!({"world": "hill", "at": 0}), json!({"canvas_id": "notes"}), json!({"canvas_id": "gone"}), json!({})];
    let stops = (1..).zip(views).map(|(number, mut stop)| {
        stop["caption"] = format!("The caption of stop {number}, over the seam").into();
        (stop["flight"], stop["stay"]) = (flight.into(), stay.into());
        stop
    });
    call(&sandbox, "tour_set", json!({"name": "Talk", "stops": stops.collect::<Vec<_>>()}));
    client.call(Step::Delete(Item::Board("tester/gone".into())).into()).unwrap();
    sandbox
}

fn present<'a>(desktop: &'a Desktop, sandbox: &Sandbox, title: &str, options: &str, [x, y]: [u32; 2]) -> Window<'a> {
    let arguments: Vec<_> = ["present"].into_iter().chain(options.split(' ')).collect();
    let log = sandbox.path(format!("{title}.log"));
    let mut command = sandbox.command(&arguments);
    let process = Process(desktop.show(&mut command).stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap());
    desktop.xdotool(&format!("windowmove --sync {} {x} {y}", desktop.find(title))).unwrap();
    desktop.titled(title, process, log)
}

fn does(desktop: &Desktop, window: &str, script: &str) {
    let script = script.replace('@', &format!("mousemove --window {window} "));
    desktop.xdotool(&format!("windowactivate --sync {window} {script}")).unwrap();
}

fn picture(window: &Window, [width, height]: [u32; 2]) -> RgbImage {
    let [left, top] = window.corner;
    let rows = (top..top + height).flat_map(|y| window.desktop.pixels([left, y], width as usize));
    RgbImage::from_vec(width, height, rows.flatten().collect()).unwrap()
}

fn keep(name: &str, picture: &RgbImage) {
    if let Some(folder) = std::env::var_os("AGENT_CANVAS_TEST_PICTURES") {
        picture.save(std::path::Path::new(&folder).join(name)).unwrap();
    }
}

#[test]
fn a_wall_of_four_processes_matches_the_single_picture() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    const TILE: [u32; 2] = [280, 180];
    let (sandbox, whole) = (canvas(0.0, 5.0), TILE.map(|side| 2 * side));
    let tile = |[column, row]: [u32; 2]| {
        let options = format!("--wall 2x2 --tile {column},{row} --windowed {}x{}", TILE[0], TILE[1]);
        present(&desktop, &sandbox, &format!("tile.{column},{row}"), &options, [10 + column * 300, 40 + row * 200])
    };
    // One tile is there before its leader, and two come when nothing moves any more.
    let (early, leader) = (tile([1, 1]), tile([0, 0]));
    let single = present(&desktop, &sandbox, "Canvas.show", "--windowed 560x360", [700, 40]);
    let mut seat = Seat::at(&sandbox, "wall");
    seat.arrives(0);
    let mut tiles = vec![leader, tile([1, 0]), tile([0, 1]), early];
    let matches = |tiles: &[Window], name: &str, is_meant: &dyn Fn(&RgbImage) -> bool| {
        desktop.xdotool("mousemove 1390 890");
        wait_for(name, || {
            std::thread::sleep(Duration::from_millis(300));
            let (mut stitched, alone) = (RgbImage::new(whole[0], whole[1]), picture(&single, whole));
            for (index, tile) in (0..).zip(tiles) {
                let (x, y) = (index % 2 * TILE[0], index / 2 * TILE[1]);
                image::imageops::replace(&mut stitched, &picture(tile, TILE), x.into(), y.into());
            }
            keep(&format!("{name}-wall.png"), &stitched);
            keep(&format!("{name}-single.png"), &alone);
            let differs = |(a, b): &(&Rgb<u8>, &Rgb<u8>)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 8);
            // Rounding may put a few points in the next pixel.
            (stitched.pixels().zip(alone.pixels()).filter(differs).count() <= 40 && is_meant(&stitched)).then_some(())
        });
    };
    let near = |picture: &RgbImage, [x, y]: [u32; 2], is_it: &dyn Fn([u8; 3]) -> bool| {
        (x - 10..x + 10).any(|x| (y - 10..y + 10).any(|y| is_it(picture[(x, y)].0)))
    };
    let is_text = |color: [u8; 3]| color.iter().all(|part| *part > 170);
    let around_middle = |picture: &RgbImage, is_it: &dyn Fn([u8; 3]) -> bool| {
        [[270, 170], [290, 170], [270, 190], [290, 190]].into_iter().all(|at| near(picture, at, is_it))
    };
    let has_caption = |picture: &RgbImage| [270, 290].into_iter().all(|x| near(picture, [x, 314], &is_text));
    // The cloud is green only at the tour's time, which only the leader knows.
    matches(&tiles, "cloud", &|picture| {
        has_caption(picture) && around_middle(picture, &|[r, g, _]| g > r.saturating_add(60))
    });

    does(&desktop, &tiles[3].id, "key Next");
    does(&desktop, &single.id, "key Next");
    seat.arrives(1);
    drop(tiles.remove(0));
    tiles.insert(0, tile([0, 0]));
    matches(&tiles, "board", &|picture| has_caption(picture) && around_middle(picture, &|color| color[2] > 120));

    does(&desktop, &tiles[0].id, "key l @210 135");
    wait_for("the laser, on another tile", || (tiles[3].color_at([143.0, 90.0])[0] > 240).then_some(()));
    does(&desktop, &tiles[1].id, "key ctrl+q");
    tiles.iter_mut().for_each(|tile| assert!(wait_for("the end", || tile.process.0.try_wait().unwrap()).success()));
    assert_eq!({ single }.process.0.try_wait().unwrap(), None, "it is another show");
}

#[test]
fn a_talk_is_steered_by_keys_and_from_the_presenter_window() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = canvas(0.2, 5.0);
    let mut show = present(&desktop, &sandbox, "Canvas.show", "--windowed 400x260 --show talk --stop 2", [0, 0]);
    let (mut seat, id) = (Seat::at(&sandbox, "talk"), show.id.clone());
    let press = |script: &str| does(&desktop, &id, script);
    seat.arrives(1);
    press("key Next");
    seat.arrives(3);
    press("key 1 Return");
    let at_stop = seat.arrives(0).camera;
    press("@200 120 mousedown 1 @240 130 @280 140 mouseup 1");
    seat.sees("a free flight", |cue| cue.standing.is_interrupted && cue.camera != at_stop);
    press("key shift+F5");
    seat.sees("the way back", |cue| !cue.standing.is_interrupted && cue.camera == at_stop);

    let turns = |color: [u8; 3]| wait_for("a blank screen", || (show.color_at([200.0, 130.0]) == color).then_some(()));
    press("key period");
    turns([0; 3]);
    // The first key only brings the picture back. A clicker's Esc and F5 end nothing.
    press("key Right Escape F5 Escape F5 w");
    turns([255; 3]);
    assert_eq!(seat.sees("white", |cue| cue.standing.blank == Some(Blank::White)).camera, at_stop);
    press("key w s @60 60");
    seat.sees("the spotlight", |cue| cue.standing.beam == Some(Beam::Spotlight) && cue.aim.is_some());

    let mut notes = present(&desktop, &sandbox, "presenter", "--notes --show talk --windowed 880x496", [450, 300]);
    let shows_next = || picture(&notes, [880, 496]).rows().skip(100).take(200).flatten().any(|pixel| pixel.0[0] > 170);
    wait_for("the next stop", || shows_next().then_some(()));
    does(&desktop, &notes.id, "key space");
    seat.arrives(1);
    does(&desktop, &notes.id, "@60 462 click 1");
    seat.arrives(0);
    does(&desktop, &notes.id, "key Escape Escape");
    for window in [&mut show, &mut notes] {
        assert!(wait_for("the end", || window.process.0.try_wait().unwrap()).success(), "{}", window.log());
    }
    assert_eq!(sandbox.snapshot().view, None);
}

#[test]
fn visitors_change_nothing_and_the_loop_outlives_its_engine() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = canvas(0.0, 1.5);
    canvas_gateway::stop(&sandbox.home()).unwrap();
    let engine = Process(sandbox.command(&["serve"]).stderr(std::process::Stdio::null()).spawn().unwrap());
    wait_for("the engine", || canvas_gateway::is_running(&sandbox.home()).then_some(()));
    let before = sandbox.snapshot();
    let options = "--unattended --windowed 400x260 --fps 10 --show lobby";
    let mut show = present(&desktop, &sandbox, "Canvas.show", options, [0, 0]);
    let mut seat = Seat::at(&sandbox, "lobby");
    let at_board = seat.arrives(1).camera;
    for visit in [
        "@200 100 click --repeat 2 1 click 3 click 5 mousedown 1 @260 140 @300 180 mouseup 1",
        "key ctrl+a Delete k b l Next 4 Return Escape Escape ctrl+q alt+F4",
    ] {
        does(&desktop, &show.id, visit);
    }
    seat.says(ShowNews::Order(ShowOrder::End)).unwrap();
    seat.arrives(0);
    let again = seat.arrives(1);
    assert_eq!((again.camera, again.standing.blank, again.standing.beam), (at_board, None, None));
    assert_eq!(sandbox.snapshot(), before);

    drop((seat, engine));
    wait_for("the show to start another engine", || canvas_gateway::is_running(&sandbox.home()).then_some(()));
    let mut seat = Seat::at(&sandbox, "lobby");
    seat.arrives(0);
    seat.arrives(1);
    does(&desktop, &show.id, "key ctrl+alt+shift+q");
    assert!(wait_for("the end", || show.process.0.try_wait().unwrap()).success(), "{}", show.log());
}
