//! A window that is popped out: it keeps to its one board or world, and remembers where it stands.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use bevy::prelude::*;
use canvas_link::{Arrived, EngineState, Link, Preferences, Solo, TabsState, Waker};
use canvas_model::{Command, Geometry, Item, TabOrder};
use canvas_render::Scene;
use canvas_space::{Annotations, CameraMove, Items, Rig, Viewport};

use crate::{
    Shell,
    actions::Action,
    chores::Chore,
    view::{PATIENCE_AT_EXIT, REST, geometry_of},
};

/// Set once the window that this one came from has gone. It then closes too, and is popped out again at the next launch.
#[derive(Resource, Clone, Default)]
pub struct Orphaned(pub Arc<AtomicBool>);

/// Nothing here leads to the rest of the canvas.
pub(crate) fn allows(shell: &Shell, action: &Action) -> bool {
    use Action::*;
    match action {
        Chore(chore) => matches!(chore, self::Chore::Refresh | self::Chore::CopyLink | self::Chore::Export(_)),
        Quit | Undo | Redo | Edit(_) | Send(_) | Hint(_) | CopyText(_) | Export(_) | Aim(_) => true,
        NewEpisode | NewGraph(_) | OpenDialog | Palette | Tool(_) | Dialog(_) | Tour(_) | ToggleTheme
        | SaveSelection => false,
        Back | FitAll | View(_) | Measure | Slice | ClipBox | FocusSelection | Follow | AgentEye => {
            shell.rig.faced().is_none()
        }
        _ => true,
    }
}

pub(crate) fn aim(
    (solo, tabs, viewport, rig): (Res<Solo>, Res<TabsState>, Res<Viewport>, Res<Rig>),
    (items, worlds): (Items, canvas_link::Worlds),
    (mut moves, mut arrivals): (MessageWriter<CameraMove>, MessageWriter<Arrived>),
    (mut window, mut preferences): (Single<&mut Window>, ResMut<Preferences>),
    mut aimed: Local<Option<(Entity, Rect)>>,
) {
    let shown = solo.window(&tabs).and_then(|own| items.entity(&own.item)).filter(|_| !viewport.free.is_empty());
    let Some(entity) = shown else { return };
    let before = aimed.replace((entity, viewport.free));
    let title = match (items.board_of(entity), worlds.get(entity)) {
        (Some((_, board)), _) => {
            if before != *aimed || rig.faced() != Some(entity) {
                moves.write(CameraMove::Focus(entity));
            }
            preferences.active_world = items.clock_of(entity);
            board.title()
        }
        (_, Some(world)) => {
            // Its next episode stands where it stood, so the camera stays.
            before.is_none().then(|| arrivals.write(Arrived(world.state.id)));
            &world.state.info.name
        }
        _ => return,
    };
    let title = format!("{} – Agent Canvas", title.replace(char::is_control, " "));
    if window.title != title {
        window.title = title;
    }
}

/// The worlds that a board's cards follow are read, and not drawn.
pub(crate) fn hide_worlds(
    (solo, tabs): (Res<Solo>, Res<TabsState>),
    (mut scene, mut annotations): (ResMut<Scene>, ResMut<Annotations>),
) {
    if solo.window(&tabs).is_some_and(|own| matches!(own.item, Item::Board(_))) {
        scene.clear();
        (scene.grid, annotations.labels, annotations.legends) = default();
    }
}

#[derive(Default)]
pub(crate) struct Standing {
    seen: Option<(Geometry, Instant)>,
    stored: Option<Geometry>,
}

pub(crate) fn keep(
    (solo, tabs, engine, orphaned): (Res<Solo>, Res<TabsState>, Res<EngineState>, Res<Orphaned>),
    (mut link, waker): (ResMut<Link>, Res<Waker>),
    window: Option<Single<&Window>>,
    mut exits: ResMut<Messages<AppExit>>,
    mut standing: Local<Standing>,
) {
    let Some(own) = solo.window(&tabs) else { return };
    if let Some(now) =
        window.map(|window| geometry_of(&window)).filter(|now| standing.seen.is_none_or(|(seen, _)| seen != *now))
    {
        standing.seen = Some((now, Instant::now()));
    }
    let (is_closed, is_orphaned) = (!exits.is_empty(), orphaned.0.load(Ordering::Relaxed));
    let mut last = None;
    if let Some((geometry, since)) = standing.seen.filter(|(seen, _)| Some(*seen) != standing.stored && !engine.stopped)
    {
        if is_closed || is_orphaned || since.elapsed() >= REST {
            standing.stored = Some(geometry);
            last = Some(link.send(Command::Tabs(TabOrder::Remember(own.item.clone(), geometry))));
        } else {
            waker.wake_after(REST.saturating_sub(since.elapsed()));
        }
    }
    if is_closed && !is_orphaned {
        last = Some(link.send(Command::Tabs(TabOrder::PopIn(own.item.clone()))));
    }
    if is_closed || is_orphaned {
        last.into_iter().for_each(|id| link.wait_for_outcome(id, PATIENCE_AT_EXIT));
        exits.write(AppExit::Success);
    }
}
