//! Carries out actions.

use bevy::{
    ecs::{
        system::{RunSystemOnce, SystemState},
        world::World as Ecs,
    },
    prelude::*,
};
use canvas_link::{
    Arrived, BoardState, Directory, Invited, Link, MarksState, Motion, Notices, Pace, Playhead, Preferences, Selection,
    Sequel, TabsState, WorldState, Worlds,
};
use canvas_model::{
    Command, Control, DemoOptions, Driver, GraphOrder, Item, Level, Sight, Step, Theme, Worker, WorkerOrder,
};
use canvas_space::{Arranging, CameraMode, CameraMove, Items, Pointer, Rig, Ruler, Viewport};
use canvas_tours::Player;

use crate::{
    Asked, Copied,
    actions::Action,
    compare::Alignment,
    dialogs::Dialogs,
    exporting::Exports,
    files::Dialog,
    inspector::{self, Inspecting},
    jobs::Jobs,
    outline::OutlineBesideCard,
    palette::Palette,
    saving::Saves,
    touring::{self, Touring},
};

/// `draft` is the edit that a slider is still making; it goes to the engine, and into undo, on release.
pub(crate) fn perform(ecs: &mut Ecs, mut draft: Local<Option<Step>>) {
    for action in std::mem::take(&mut ecs.resource_mut::<Asked>().0) {
        ecs.resource_mut::<Pace>().moving = true;
        interrupt_tour(ecs, &action);
        match action {
            Action::SetLook(world, look) => _ = preview(ecs, draft.insert(Step::SetLook { world, look })),
            Action::Place(item, placement) => _ = preview(ecs, draft.insert(Step::place(item, placement))),
            other => act(ecs, other),
        }
    }
    // What is typed next belongs to a field that has just opened.
    if ecs.resource::<Palette>().is_open() || ecs.resource::<Dialogs>().is_modal() {
        ecs.resource_mut::<Viewport>().keyboard_taken = true;
    }
    if !ecs.resource::<ButtonInput<MouseButton>>().pressed(MouseButton::Left) {
        ecs.resource_mut::<Link>().edit(draft.take());
    }
}

/// A tour would undo what a person does to the time or the layers, so it waits.
fn interrupt_tour(ecs: &mut Ecs, action: &Action) {
    use Action::*;
    if matches!(
        action,
        SetLook(..)
            | Seek(_)
            | SeekIn(..)
            | PlayPause
            | StepBack
            | StepForward
            | ToStart
            | ToEnd
            | Show(_)
            | See(_)
            | Visit(_)
            | Inspector(Inspecting::Choose(Some(_)))
    ) && let Some(run) = &mut ecs.resource_mut::<Player>().run
    {
        run.is_interrupted = true;
    }
}

/// Shows an edit at once, ahead of the engine.
fn preview(ecs: &mut Ecs, step: &Step) -> Option<()> {
    match step {
        Step::SetLook { world, look } => {
            let state = &mut ecs.get_mut::<WorldState>(ecs.resource::<Directory>().world(*world)?)?.0;
            state.borrowed_styles.retain(|key, _| state.look.styles.get(key) == look.styles.get(key));
            state.look = look.clone();
        }
        Step::Tour(id, Some(tour)) => _ = ecs.resource_mut::<MarksState>().tours.insert(id.clone(), tour.clone()),
        Step::Place { item, placement, .. } => {
            let entity = ecs.resource::<Directory>().get(item)?;
            match item {
                Item::World(_) => ecs.get_mut::<WorldState>(entity)?.placement = *placement,
                Item::Board(_) => ecs.get_mut::<BoardState>(entity)?.placement = *placement,
            }
        }
        _ => {}
    }
    Some(())
}

fn act(ecs: &mut Ecs, action: Action) {
    let send = |ecs: &mut Ecs, command| _ = ecs.resource_mut::<Link>().send(command);
    let fly = |ecs: &mut Ecs, request: CameraMove| {
        ecs.resource_mut::<Rig>().touched = Some(std::time::Instant::now());
        ecs.write_message(request);
    };
    let (mode, selected) = (ecs.resource::<Rig>().mode, ecs.resource::<Selection>().0);
    let is_replaying =
        ecs.resource::<canvas_cards::Dive>().watched(ecs.resource::<Preferences>().active_world).is_some();
    match action {
        Action::NewEpisode => {
            // Any seed will do, and the world's name tells which it was.
            let seed = std::time::UNIX_EPOCH.elapsed().map_or(0, |time| u64::from(time.subsec_micros() % 1000));
            send(ecs, Command::StartDemo(DemoOptions { seed, ..default() }));
        }
        Action::NewGraph(example) => {
            let order = GraphOrder::New(example.and_then(|text| serde_json::from_str(text).ok()));
            send(ecs, Command::Graph { board: None, order });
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
        Action::Edit(steps) => {
            steps.iter().for_each(|step| _ = preview(ecs, step));
            ecs.resource_mut::<Link>().edit(steps);
        }
        Action::Tool(tool) => {
            let held = &mut ecs.resource_mut::<Arranging>().tool;
            *held = Some(tool).filter(|_| *held != Some(tool));
        }
        Action::Hand(handed) => ecs.resource_mut::<Arranging>().handed = Some(handed),
        Action::SelectThese(entities) => ecs.resource_mut::<Selection>().set(entities),
        Action::Tab(order) => {
            ecs.resource_mut::<TabsState>().apply(order.clone());
            send(ecs, Command::Tabs(order));
        }
        Action::Show(item) => show_tab(ecs, item, mode),
        Action::See(sight) => {
            ecs.resource_mut::<Selection>().0 = None;
            ecs.write_message(Invited::by_the_person(sight));
        }
        Action::SlideTo(place) => ecs.resource_mut::<Rig>().slide_to(place),
        Action::SeekIn(id, nanos) => {
            if let Some(mut playhead) = ecs.resource::<Directory>().world(id).and_then(|e| ecs.get_mut::<Playhead>(e)) {
                playhead.seek(nanos);
                ecs.resource_mut::<Preferences>().active_world = Some(id);
            }
        }
        Action::Dialog(wanted) => ecs.resource_mut::<Dialogs>().wanted = Some(wanted),
        Action::Export(export) => _ = ecs.run_system_once_with(Exports::begin, export),
        Action::CopyText(text) => ecs.resource_mut::<Copied>().0 = Some(text),
        Action::Tour(wish) => touring::act(ecs, wish).into_iter().for_each(|then| act(ecs, then)),
        Action::Run(job) => _ = ecs.run_system_once_with(Jobs::begin, *job),
        Action::Field(command) => ecs.resource_mut::<canvas_cards::CardDesk>().told.push(command),
        Action::ToggleMinimap => ecs.resource_mut::<Preferences>().minimap_hidden ^= true,
        Action::FitAll => {
            ecs.resource_mut::<Preferences>().active_tab = None;
            fly(ecs, CameraMove::FitAll);
        }
        Action::SetAlignment(align) => ecs.insert_resource(Alignment(align)),
        Action::Measure => ecs.resource_mut::<Ruler>().toggle(),
        Action::Save(saving) => _ = ecs.run_system_once_with(Saves::begin, *saving),
        Action::Send(command) => send(ecs, *command),
        Action::Hint(words) => ecs.resource_mut::<Notices>().tell(Level::Info, words),
        Action::FocusSelection if ecs.resource::<Selection>().count() > 1 => fly(ecs, CameraMove::FocusSelection),
        Action::FocusSelection => fly(ecs, selected.map_or(CameraMove::FitAll, CameraMove::Focus)),
        Action::Focus(entity) => {
            // A board is read without Properties beside it.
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
        Action::ShowUsage => {
            let board = Sight::Board { id: canvas_model::USAGE_BOARD.into(), component: None };
            let show = Command::Traces(canvas_model::TraceOrder::ShowUsage);
            ecs.resource_mut::<Link>().send_then(show, Some(Sequel::Show(board)));
        }
        Action::Visit(id) => {
            ecs.resource_mut::<Preferences>().active_world = Some(id);
            ecs.write_message(Arrived(id));
        }
        Action::Fly(flight) => fly(ecs, flight),
        Action::Back if ecs.resource::<Arranging>().is_busy() => ecs.resource_mut::<Arranging>().cancel(),
        Action::Back if ecs.resource::<Player>().run.is_some() => act(ecs, Action::Tour(Touring::End)),
        Action::Back if ecs.resource::<Ruler>().on => ecs.resource_mut::<Ruler>().cancel(),
        Action::Back if ecs.resource::<Rig>().plan.is_some() && selected.is_none() => fly(ecs, CameraMove::Back),
        Action::Back if mode == CameraMode::Free && selected.is_none() && is_replaying => {
            act(ecs, Action::Dive(canvas_cards::DiveWish::Return));
        }
        Action::Dive(_) if !is_replaying => act(ecs, Action::Hint("Replay an episode from its run's field first")),
        Action::Dive(wish) => ecs.resource_mut::<canvas_cards::Dive>().wishes.push(wish),
        Action::Back if mode == CameraMode::Free => ecs.resource_mut::<Selection>().0 = None,
        Action::Back => fly(ecs, CameraMove::Back),
        Action::Select(entity) | Action::SelectAlso(entity) => {
            let mut state = SystemState::<Items>::new(ecs);
            let clock = state.get(ecs).ok().and_then(|items| items.clock_of(entity));
            let mut selection = ecs.resource_mut::<Selection>();
            if action == Action::SelectAlso(entity) {
                selection.toggle(&[entity])
            } else {
                selection.set([entity])
            }
            clock.into_iter().for_each(|id| ecs.resource_mut::<Preferences>().active_world = Some(id));
        }
        Action::ToggleTheme => {
            let theme = &mut ecs.resource_mut::<Preferences>().theme;
            *theme = if *theme == Theme::Dark { Theme::Light } else { Theme::Dark };
        }
        Action::ToggleOutline
            if ecs.resource::<Pointer>().open_card.is_some()
                || is_replaying
                || ecs.resource::<crate::contrast::Panel>().is_shown =>
        {
            ecs.resource_mut::<OutlineBesideCard>().0 ^= true
        }
        Action::ToggleOutline => {
            let view = &mut ecs.resource_mut::<Preferences>().0;
            view.outline_hidden = !std::mem::take(&mut view.chat_shown) && !view.outline_hidden;
        }
        Action::Chat(wish) => crate::chat::act(ecs, wish),
        Action::ToggleProperties => inspector::toggle_properties(ecs),
        Action::Inspect(trace) => inspector::open_on(ecs, trace),
        Action::Inspector(wish) => inspector::act(ecs, wish).into_iter().for_each(|then| act(ecs, then)),
        timed => _ = act_on_active_world(ecs, timed, mode),
    }
}

fn show_tab(ecs: &mut Ecs, item: Option<Item>, mode: CameraMode) {
    let action = match &item {
        Some(Item::Board(id)) => Action::See(Sight::Board { id: id.clone(), component: None }),
        Some(Item::World(id)) => Action::Visit(*id),
        None if matches!(mode, CameraMode::Facing(_)) => Action::Fly(CameraMove::Back),
        None => Action::FitAll,
    };
    act(ecs, action);
    ecs.resource_mut::<Preferences>().active_tab = item;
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
