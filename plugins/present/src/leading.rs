//! The leader starts the tour or the director, and does what keys and the presenter window ask.

use bevy::prelude::*;
use canvas_director::Director;
use canvas_link::{EngineState, MarksState, Pace, Waker, Worlds};
use canvas_model::{ShowOrder, Standing, Stop};
use canvas_space::Items;
use canvas_tours::{Pacing, Player, is_whole};

use crate::{Show, keys::Typed, survey::SURVEY};

const TEXT_STEP: f32 = 1.125;

/// A tour that has nothing to show gives way to the director, or in a talk to the survey.
pub(crate) fn open(
    (mut show, mut player, mut director): (ResMut<Show>, ResMut<Player>, ResMut<Director>),
    (engine, marks): (Res<EngineState>, Res<MarksState>),
    (items, worlds): (Items, Worlds),
) {
    if !engine.known {
        return;
    }
    let Standing { stop, is_unattended, .. } = &mut show.standing;
    let wanted = stop.as_ref().and_then(|(id, index)| Some((id, *index, marks.tours.get(id)?)));
    let can_show = |stop: &Stop| !*is_unattended || is_whole(stop, &items, &worlds);
    match wanted.filter(|(.., tour)| tour.stops.iter().any(can_show)) {
        Some((id, index, _)) if player.run.is_none() => {
            player.play(id, index, if *is_unattended { Pacing::Loop } else { Pacing::Manual }, false);
        }
        Some(_) => {}
        None if *is_unattended => player.end(),
        None => player.play(SURVEY, 0, Pacing::Manual, stop.is_some()),
    }
    let is_directed = *is_unattended && player.run.is_none();
    if director.is_on != is_directed {
        director.is_on = is_directed;
    }
}

/// A world whose extent is unknown can be framed only once it has been read and drawn.
pub(crate) fn frame_again(
    (mut player, pace): (ResMut<Player>, Res<Pace>),
    (engine, waker): (Res<EngineState>, Res<Waker>),
    mut is_done: Local<bool>,
) {
    if *is_done || pace.waiting || !engine.tasks.is_empty() {
        return;
    }
    *is_done = true;
    if let Some(run) = player.run.take_if(|run| !run.is_interrupted && run.flying == 0.0) {
        player.play(&run.tour, run.index, run.pacing, false);
        player.run.iter_mut().for_each(|again| again.stayed = run.stayed);
        waker.wake();
    }
}

pub(crate) fn obey(
    (mut typed, mut show, mut player): (ResMut<Typed>, ResMut<Show>, ResMut<Player>),
    marks: Res<MarksState>,
    (items, worlds): (Items, Worlds),
) {
    let standing = &mut show.standing;
    for order in typed.orders.drain(..) {
        let Some((run, tour)) = player.run.as_ref().and_then(|run| Some((run, marks.tours.get(&run.tour)?))) else {
            return;
        };
        let usable = || (0..tour.stops.len()).filter(|index| is_whole(&tour.stops[*index], &items, &worlds));
        let (id, is_interrupted, mut goal) = (run.tour.clone(), run.is_interrupted, None);
        let was_blank = standing.blank.take();
        match order {
            // The audience should see again what it saw last.
            ShowOrder::Next | ShowOrder::Previous if was_blank.is_some() => {}
            ShowOrder::Next => goal = Some(usable().find(|index| *index > run.index)),
            ShowOrder::Previous => goal = Some(usable().rfind(|index| *index < run.index)),
            ShowOrder::Go(wanted) => goal = Some(usable().find(|index| *index >= wanted).or(usable().next_back())),
            ShowOrder::Resume => goal = Some(None),
            ShowOrder::Dismiss => (standing.beam, goal) = (None, Some(None)),
            ShowOrder::Blank(blank) => standing.blank = was_blank.is_none().then_some(blank),
            ShowOrder::Beam(beam) => standing.beam = (standing.beam != Some(beam)).then_some(beam),
            ShowOrder::LargerText | ShowOrder::SmallerText => {
                let step = if order == ShowOrder::LargerText { TEXT_STEP } else { TEXT_STEP.recip() };
                let (least, most) = Standing::TEXT_SCALES.into_inner();
                standing.text_scale = (standing.text_scale * step).clamp(least, most);
            }
            ShowOrder::End => {}
        }
        match goal {
            Some(Some(index)) => player.play(&id, index, Pacing::Manual, true),
            Some(None) if is_interrupted => player.resume(),
            _ => {}
        }
    }
}
