//! Carries out actions.

use bevy::{
    ecs::{
        system::{RunSystemOnce, SystemState},
        world::World as Ecs,
    },
    prelude::*,
};
use canvas_link::{
    Arrived, BoardState, Directory, Edit, Link, Motion, Notices, Pace, Pairing, Playhead, Preferences, Selection,
    Sequel, WorldState, Worlds,
};
use canvas_model::{Command, Control, DemoOptions, Driver, Item, Level, Sight, Theme, Worker, WorkerOrder};
use canvas_space::{CameraMode, CameraMove, Items, Rig, Ruler, Viewport};

use crate::{Asked, actions::Action, compare::Alignment, files::Dialog, palette::Palette, saving::Saves};

/// The demo's seed unless another is given: a long walk that maps most of the apartment.
pub const FIRST_SEED: u64 = 6;

/// `draft` is the edit that a slider is still making; it goes to the engine, and into undo, on release.
pub(crate) fn perform(ecs: &mut Ecs, mut draft: Local<Option<Edit>>) {
    for action in std::mem::take(&mut ecs.resource_mut::<Asked>().0) {
        ecs.resource_mut::<Pace>().moving = true;
        match preview(ecs, &action) {
            Some(edit) => {
                *draft = Some(Edit { revert: draft.take().map_or(edit.revert, |first| first.revert), ..edit })
            }
            None => act(ecs, action),
        }
    }
    // What is typed next belongs to a palette that has just opened.
    if ecs.resource::<Palette>().is_open() {
        ecs.resource_mut::<Viewport>().keyboard_taken = true;
    }
    if !ecs.resource::<ButtonInput<MouseButton>>().pressed(MouseButton::Left)
        && let Some(edit) = draft.take()
    {
        ecs.resource_mut::<Link>().edit(edit);
    }
}

/// Shows an edit at once, ahead of the engine.
fn preview(ecs: &mut Ecs, action: &Action) -> Option<Edit> {
    match action {
        Action::SetLook(id, look) => {
            let mut world = ecs.get_mut::<WorldState>(ecs.resource::<Directory>().world(*id)?)?;
            let set = |look| Command::from(canvas_model::Step::SetLook { world: *id, look });
            Some(Edit { revert: set(std::mem::replace(&mut world.look, look.clone())), apply: set(look.clone()) })
        }
        Action::Place(item, placement) => {
            let entity = ecs.resource::<Directory>().get(item)?;
            let before = match item {
                Item::World(_) => std::mem::replace(&mut ecs.get_mut::<WorldState>(entity)?.placement, *placement),
                Item::Board(_) => std::mem::replace(&mut ecs.get_mut::<BoardState>(entity)?.placement, *placement),
            };
            let place = |placement| Command::from(canvas_model::Step::place(item.clone(), placement));
            Some(Edit { revert: place(before), apply: place(*placement) })
        }
        _ => None,
    }
}

fn act(ecs: &mut Ecs, action: Action) {
    let send = |ecs: &mut Ecs, command| _ = ecs.resource_mut::<Link>().send(command);
    let fly = |ecs: &mut Ecs, request: CameraMove| {
        ecs.resource_mut::<Rig>().touched = Some(std::time::Instant::now());
        ecs.write_message(request);
    };
    let (mode, selected) = (ecs.resource::<Rig>().mode, ecs.resource::<Selection>().0);
    match action {
        Action::NewEpisode => {
            // Any seed will do, and the world's name tells which it was.
            let seed = std::time::UNIX_EPOCH.elapsed().map_or(0, |time| u64::from(time.subsec_micros() % 1000));
            send(ecs, Command::StartDemo(DemoOptions { seed, ..default() }));
        }
        Action::OpenDialog => _ = ecs.run_system_once(Dialog::open),
        Action::Open(path) => send(ecs, Command::OpenFile { path, up: None, reading: None }),
        Action::Reread(path, reading) => {
            ecs.resource_mut::<Link>()
                .send_then(Command::OpenFile { path, up: None, reading: Some(reading) }, Some(Sequel::Select));
        }
        Action::Palette => ecs.resource_mut::<Palette>().open_search(),
        Action::Shortcuts => ecs.resource_mut::<Palette>().open_shortcuts(),
        Action::Undo => ecs.resource_mut::<Link>().undo(),
        Action::Redo => ecs.resource_mut::<Link>().redo(),
        Action::Quit => _ = ecs.write_message(AppExit::Success),
        Action::CloseSelection => {
            let item = selected.and_then(|entity| ecs.resource::<Directory>().item(entity));
            if let Some(item) = item {
                send(ecs, canvas_model::Step::Delete(item).into());
            }
        }
        Action::FitAll => fly(ecs, CameraMove::FitAll),
        Action::SetAlignment(align) => ecs.insert_resource(Alignment(align)),
        Action::Measure => ecs.resource_mut::<Ruler>().toggle(),
        Action::Save(saving) => _ = ecs.run_system_once_with(Saves::begin, *saving),
        Action::Send(command) => send(ecs, *command),
        Action::Hint(words) => ecs.resource_mut::<Notices>().tell(Level::Info, words),
        Action::FocusSelection => fly(ecs, selected.map_or(CameraMove::FitAll, CameraMove::Focus)),
        Action::Focus(entity) => {
            // A board is read without the inspector beside it.
            if ecs.get::<BoardState>(entity).is_some() {
                ecs.resource_mut::<Selection>().0 = None;
            }
            fly(ecs, CameraMove::Focus(entity));
        }
        Action::Order(name, order) => {
            let log =
                (order == WorkerOrder::ShowLog).then(|| Sight::Board { id: Worker::board_id(&name), component: None });
            ecs.resource_mut::<Link>().send_then(Command::Worker { name, order }, log.map(Sequel::Show));
        }
        Action::Visit(id) => {
            ecs.resource_mut::<Preferences>().active_world = Some(id);
            ecs.write_message(Arrived(id));
        }
        Action::Fly(flight) => fly(ecs, flight),
        // It swaps two versions, so it is its own undoing.
        Action::Restore(id) => {
            drop(id);
        }
        Action::Back if ecs.resource::<Ruler>().on => ecs.resource_mut::<Ruler>().cancel(),
        Action::Back if ecs.resource::<Rig>().plan.is_some() && selected.is_none() => fly(ecs, CameraMove::Back),
        Action::Back if mode == CameraMode::Free => ecs.resource_mut::<Selection>().0 = None,
        Action::Back => fly(ecs, CameraMove::Back),
        Action::Select(entity) | Action::SelectAlso(entity) => {
            let mut state = SystemState::<Items>::new(ecs);
            let clock = state.get(ecs).ok().and_then(|items| items.clock_of(entity));
            ecs.resource_scope(|ecs, mut pairing: Mut<Pairing>| {
                pairing.select(
                    &mut ecs.resource_mut::<Selection>(),
                    Some(entity),
                    action == Action::SelectAlso(entity),
                );
            });
            clock.into_iter().for_each(|id| ecs.resource_mut::<Preferences>().active_world = Some(id));
        }
        Action::ToggleTheme => {
            let theme = &mut ecs.resource_mut::<Preferences>().theme;
            *theme = if *theme == Theme::Dark { Theme::Light } else { Theme::Dark };
        }
        Action::ToggleOutline => ecs.resource_mut::<Preferences>().outline_hidden ^= true,
        Action::ToggleInspector => ecs.resource_mut::<Preferences>().inspector_hidden ^= true,
        timed => _ = act_on_active_world(ecs, timed, mode),
    }
}

fn act_on_active_world(ecs: &mut Ecs, action: Action, mode: CameraMode) -> Option<()> {
    let mut state = SystemState::<Worlds>::new(ecs);
    let worlds = state.get(ecs).ok()?;
    let mut world = worlds.by_id(ecs.resource::<Preferences>().active_world)?;
    let drivable: Vec<_> = worlds.all().into_iter().filter(|world| world.state.driver.is_some()).collect();
    let is_elsewhere = action == Action::Drive && world.state.driver.is_none() && drivable.len() == 1;
    if is_elsewhere {
        world = drivable[0];
    }
    let (entity, id, range, live) = (world.entity, world.state.id, world.time_range(), world.is_live());
    let mut playhead = world.playhead.clone();
    let (mut flight, mut control, mut refusal) = (None, None, None);
    match action {
        Action::Follow | Action::AgentEye if world.agent().is_none() => refusal = Some("has no agent"),
        Action::Drive | Action::StepOnce | Action::NextEpisode if world.state.driver.is_none() => {
            refusal = Some("has no running episode to drive")
        }
        Action::Follow => {
            flight = Some(if mode == CameraMode::Follow(id) { CameraMove::Back } else { CameraMove::Follow(id) })
        }
        Action::AgentEye => {
            flight = Some(if mode == CameraMode::Eye(id) { CameraMove::Back } else { CameraMove::Eye(id) })
        }
        Action::Drive if world.state.driver == Some(Driver::Person) => control = Some(Control::HandBack),
        Action::Drive => (control, playhead.motion) = (Some(Control::TakeOver), Motion::Live),
        Action::StepOnce => (control, playhead.motion) = (Some(Control::Step(default())), Motion::Live),
        Action::NextEpisode => control = Some(Control::Reset(default())),
        Action::Act(step) => (control, playhead.motion) = (Some(Control::Act(step)), Motion::Live),
        Action::PlayPause => playhead.toggle(range, live),
        Action::StepBack => playhead.seek(world.neighbouring_row(false).unwrap_or(range.0)),
        Action::StepForward => playhead.seek(world.neighbouring_row(true).unwrap_or(range.1)),
        Action::ToStart => playhead.seek(range.0),
        Action::ToEnd => playhead.motion = Motion::Live,
        Action::Seek(nanos) => playhead.seek(nanos),
        Action::Slower => playhead.speed = Playhead::SPEEDS.into_iter().rfind(|speed| *speed < playhead.speed)?,
        Action::Faster => playhead.speed = Playhead::SPEEDS.into_iter().find(|speed| *speed > playhead.speed)?,
        Action::SetSpeed(speed) => playhead.speed = speed,
        Action::Loop => playhead.looping ^= true,
        _ => {}
    }
    let refusal = refusal.map(|cause| format!("{} {cause}", world.state.info.name));
    ecs.entity_mut(entity).insert(playhead);
    if is_elsewhere {
        act(ecs, Action::Visit(id));
    }
    ecs.write_message_batch(flight);
    refusal.into_iter().for_each(|text| ecs.resource_mut::<Notices>().tell(Level::Info, text));
    ecs.resource_mut::<Link>().send_then(Command::Drive { world: id, control: control? }, Some(Sequel::Hint));
    Some(())
}
