//! Choosing two trajectories to compare.

use bevy::prelude::{Entity, Resource};
use canvas_link::WorldRef;
use canvas_model::{Align, Command, LayerKind};
use canvas_recording::Track;
use egui::Ui;
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    controls::{action_button, choice, fact, heading, property},
};

#[derive(Resource, Default)]
pub(crate) struct Alignment(pub Align);

/// The reference, then the estimate.
pub(crate) type Pair<'a> = [(WorldRef<'a>, &'a Track); 2];

/// The route that `entity` is or, if it is a world, the first that it has.
fn route_of<'a>(shell: &'a Shell, entity: Entity) -> Option<(WorldRef<'a>, &'a Track)> {
    let world = shell.worlds.get(entity)?;
    let track = match shell.worlds.layer(entity) {
        Some(layer) => {
            Some(&layer.track).filter(|track| matches!(track.spec.key.kind, LayerKind::Trajectory | LayerKind::Pose))
        }
        None => world.tracks().map(|(_, track)| track).find(|track| track.spec.key.kind == LayerKind::Trajectory),
    };
    Some((world, track?))
}

pub(crate) fn selected<'a>(shell: &'a Shell) -> Option<Pair<'a>> {
    let [first, second] = shell.selection.pair()?;
    Some([route_of(shell, first)?, route_of(shell, second)?])
}

pub(crate) fn action(pair: &Pair, align: Align) -> Action {
    let [reference, estimate] = pair.map(|(world, track)| (world.state.id, track.spec.key.clone()));
    Action::Send(Command::Compare { reference, estimate, align }.into())
}

fn name(world: &WorldRef, track: &Track, beside: &WorldRef) -> String {
    let is_alone = world.tracks().filter(|(_, other)| other.spec.key.kind == LayerKind::Trajectory).count() == 1;
    match (world.entity == beside.entity, is_alone) {
        (true, _) => track.spec.key.path.clone(),
        (false, true) => world.state.info.name.clone(),
        (false, false) => format!("{}, {}", track.spec.key.path, world.state.info.name),
    }
}

/// What Properties shows while two are selected.
pub(crate) fn show(ui: &mut Ui, shell: &Shell, pair: &Pair, asked: &mut Vec<Action>) {
    fact(ui, "Reference", name(&pair[0].0, pair[0].1, &pair[1].0));
    fact(ui, "Estimate", name(&pair[1].0, pair[1].1, &pair[0].0));
    if property(ui, "", |ui| ui.button("Swap").clicked()) {
        asked.extend(
            shell
                .selection
                .pair()
                .into_iter()
                .flat_map(|[first, second]| [Action::Select(second), Action::SelectAlso(first)]),
        );
    }
    let mut align = shell.alignment.0;
    let options = [(Align::Se3, "SE(3), rigid"), (Align::Sim3, "Sim(3), with scale"), (Align::None, "None")];
    choice(ui, "Align", &mut align, &options.map(|(align, name)| (align, name.into())));
    asked.extend((align != shell.alignment.0).then_some(Action::SetAlignment(align)));
    ui.add_space(8.0);
    action_button(ui, asked, action(pair, align), icon::GIT_DIFF, "Overlay, coloured by error", true);
}

/// Offers the canvas's other trajectories to the one that `entity` is or has.
pub(crate) fn offer(ui: &mut Ui, shell: &Shell, entity: Entity, asked: &mut Vec<Action>) {
    let Some((own_world, own)) = route_of(shell, entity) else { return };
    let mut others = Vec::new();
    for world in shell.worlds.all() {
        let lines = world
            .tracks()
            .filter(|(_, track)| track.spec.key.kind == LayerKind::Trajectory && !std::ptr::eq(*track, own));
        others.extend(lines.map(|(other, track)| (Some(other), name(&world, track, &own_world))));
    }
    if !others.is_empty() {
        heading(ui, "Compare");
        let mut chosen = None;
        others.insert(0, (None, "Choose…".into()));
        choice(ui, "Estimate", &mut chosen, &others);
        asked.extend(chosen.map(Action::SelectAlso));
    }
}
