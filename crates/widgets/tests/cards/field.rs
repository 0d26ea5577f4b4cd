//! A field of episodes that is open.

use canvas_field::Packer;
use canvas_model::Theme;
use canvas_runs::{Choice, Episode, FloorPlan, Outcome, Summary};
use canvas_widgets::{
    cards::{Card, CardState, Intent, Stage},
    kinds::field::Walk,
    theme,
};
use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Pos2, epaint::Primitive, vec2};
use egui_kittest::{Harness, kittest::Queryable};
use glam::{DVec2, DVec3};

use crate::{Bench, Pictures};

/// Of every four, the second stops early upstairs, and has no recording, and the fourth crashes.
fn run(count: usize) -> Summary {
    let episode = |id: usize| Episode {
        episode_id: id.to_string(),
        scene: "house".into(),
        positions: [0.5, 2.0].map(|x| DVec3::new(x, if id % 4 == 1 { 3.0 } else { 0.0 }, 1.0)).into(),
        actions: vec![Choice::Number(0)],
        goals: vec![DVec3::new(3.0, 0.0, 1.0)],
        metrics: [("success".into(), Some(f64::from(id.is_multiple_of(2))))].into(),
        error: (id % 4 == 3).then(|| "the simulator went away".into()),
        recording: (id % 4 != 1).then(|| format!("{id}.mcap")),
        ..Default::default()
    };
    let outlines = vec![[[0.0, 0.0], [4.0, 0.0], [4.0, 2.0], [0.0, 2.0]].map(DVec2::from).into()];
    let storeys = [0.0, 3.0].map(|height| FloorPlan { height, outlines: Vec::clone(&outlines) });
    Summary {
        episodes: (0..count).map(episode).collect(),
        scenes: [("house".into(), storeys.into())].into(),
        ..Default::default()
    }
}

fn card(summary: &Summary) -> Card {
    Card::read(&Packer::start("trial".into(), "/runs/trial".into(), summary, Vec::new()).1.component())
}

struct Person(Harness<'static, Bench>);

impl Person {
    fn at(summary: &Summary) -> Self {
        let show = |ui: &mut egui::Ui, bench: &mut Bench| {
            if theme::apply(ui.ctx(), Theme::Dark) {
                bench.pictures.shown.clear();
                let mut stage = Stage::new(&mut bench.state, &mut bench.pictures, &[]);
                (stage.is_open, stage.focused) = (true, true);
                bench.card.show(ui, &mut stage);
            }
        };
        let bench =
            Bench { card: card(summary), state: CardState::default(), pictures: Pictures::default(), focused: true };
        let mut person =
            Self(Harness::builder().with_size([1200.0, 800.0]).with_step_dt(0.2).build_ui_state(show, bench));
        person.0.run_steps(4);
        person
    }

    fn presses(&mut self, keys: &[Key]) {
        for key in keys {
            self.0.key_press(*key);
            self.0.run_steps(4);
        }
    }

    fn finds(&mut self, query: &str) {
        self.presses(&[Key::A, Key::Slash]);
        self.0.event(Event::Text(query.into()));
        self.presses(&[Key::Enter]);
    }

    fn sees(&self, words: &str) -> bool {
        self.0.query_all_by_label_contains(words).next().is_some()
    }

    fn spot(&self) -> Pos2 {
        self.0.state().state.spot.unwrap().center()
    }

    fn replay(&mut self) -> Option<Walk> {
        let intent = std::mem::take(&mut self.0.state_mut().state.intents).into_iter().next();
        intent.map(|intent| if let Intent::Replay(walk) = intent { walk } else { panic!("{intent:?}") })
    }

    fn triangles(&self) -> usize {
        let primitives = self.0.ctx.tessellate(self.0.output().shapes.clone(), 1.0).into_iter();
        primitives.map(|one| if let Primitive::Mesh(mesh) = one.primitive { mesh.indices.len() / 3 } else { 0 }).sum()
    }
}

#[test]
fn it_tells_of_the_run_of_each_rule_and_of_a_crash() {
    let summary = Summary { planned: Some(12), ground_truth: vec!["truth.shortest_path".into()], ..run(8) };
    let mut person = Person::at(&summary);
    for words in [
        "8 of 12 episodes",
        "Success 0.500, 0.215 to 0.785",
        "reaches the action: truth.shortest_path",
        Outcome::StoppedEarly.rule(),
    ] {
        assert!(person.sees(words), "{words}");
    }
    person.finds("3");
    assert!(person.sees("Episode 3") && person.0.query_all_by_value("the simulator went away").next().is_some());
    person.finds("5");
    person.presses(&[Key::Enter]);
    assert!(person.sees("kept no recording") && person.replay().is_none());
    assert!(card(&summary).markdown().contains("| 7 | house | Crashed | the simulator went away |"));
}

#[test]
fn a_walk_goes_through_the_recorded_episodes_that_are_shown() {
    let mut person = Person::at(&run(12));
    person.presses(&[Key::G, Key::ArrowDown, Key::Enter]);
    assert!(person.sees("Crashed: 3") && person.sees("Success: 6"));
    person.presses(&[Key::U, Key::R, Key::ArrowRight, Key::ArrowRight, Key::ArrowRight, Key::ArrowRight, Key::Enter]);
    let first = person.replay().unwrap();
    let walked: Vec<_> = std::iter::successors(Some(first.clone()), |walk| walk.beside(true)).collect();
    assert_eq!(Vec::from_iter(walked.iter().map(|walk| walk.key().id)), ["11", "7", "3"]);
    assert!(first.beside(false).is_none() && first.standing() == "Crashed · 4 of 6");
    person.0.state_mut().state.told.push(walked[2].way_back());
    person.0.run_steps(2);
    assert!(person.sees("Episode 3"));
}

#[test]
fn zooming_in_costs_what_is_in_sight_and_ends_in_the_replay() {
    let mut costs = Vec::new();
    for count in [400, 4000] {
        let mut person = Person::at(&run(count));
        person.presses(&[Key::ArrowRight]);
        let at = person.spot();
        person.0.event(Event::PointerMoved(at));
        let walk = (0..40).find_map(|_| {
            let (unit, delta, phase) = (MouseWheelUnit::Line, vec2(0.0, 1.0), egui::TouchPhase::Move);
            person.0.event(Event::MouseWheel { unit, delta, phase, modifiers: Modifiers::NONE });
            person.0.step();
            person.replay()
        });
        assert_eq!(walk.unwrap().key().id, "0");
        costs.push(person.triangles());
    }
    assert!(costs[1] < costs[0] * 3 / 2, "{costs:?}");
}

#[test]
fn a_tile_holds_still_as_others_come_and_a_double_click_replays_it() {
    let planned = |count| Summary { planned: Some(200), ..run(count) };
    let mut person = Person::at(&planned(30));
    person.presses(&[Key::ArrowRight, Key::ArrowRight, Key::ArrowRight]);
    let pos = person.spot();
    person.0.state_mut().card = card(&planned(150));
    person.0.run_steps(4);
    assert!(person.spot() == pos && person.sees("150 of 200"));
    let halves = [true, false, true, false].map(|pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    });
    person.0.input_mut().events.extend(halves);
    person.0.step();
    assert_eq!(person.replay().unwrap().key().id, "2");
}

#[test]
fn the_heat_map_offers_no_storey_that_nobody_walked_on() {
    let mut person = Person::at(&run(1));
    person.presses(&[Key::H, Key::T]);
    assert!(person.sees("Where episodes fail") && !person.sees("Storey"));
}

#[test]
fn the_heat_map_shows_one_storey_at_a_time() {
    let mut person = Person::at(&run(10));
    person.presses(&[Key::H]);
    assert!(person.sees("Where episodes fail") && person.sees("Storey 2, at 3.0 m"));
    // The heat is asked for before the trails. Each storey's failures lie in the middle of the house.
    let heat = |person: &Person| {
        let heat = person.0.state().pictures.shown.iter().nth_back(1).unwrap().clone();
        [heat.width() / 2, heat.width() / 4].map(|x| heat.get_pixel(x, heat.height() / 2)[3] > 0)
    };
    assert_eq!(heat(&person), [true, false]);
    person.0.get_by_label_contains(Outcome::StoppedEarly.rule()).click();
    person.0.run_steps(3);
    assert_eq!(heat(&person), [true, false]);
    person.presses(&[Key::T]);
    assert!(heat(&person) == [false; 2] && person.sees("None of these episodes failed here"));
    person.presses(&[Key::Escape]);
    assert!(!person.sees("Where episodes fail"));
}

#[test]
fn a_run_with_no_positions_and_no_success_goes_by_its_reward() {
    let episode = |id: usize| Episode {
        episode_id: id.to_string(),
        metrics: [("reward".into(), Some(id as f64))].into(),
        ..Default::default()
    };
    let mut person = Person::at(&Summary { episodes: (0..5).map(episode).collect(), ..Default::default() });
    person.finds("reward > 3");
    assert!(person.sees("Reward 2.000") && person.sees("Reward: 4") && person.sees("Not scored, 5"));
    person.presses(&[Key::H]);
    assert!(person.sees("no positions"));
}
