//! Copy, paste and duplicate. What is copied is named, and the engine copies it as it is when it is pasted.

use bevy::{math::DVec3, prelude::*};
use canvas_arranging::{Body, Plane, Span};
use canvas_model::{CardId, Item, Placement, Spot, Step};
use canvas_space::{on_its_own, standing_at};

use super::{Done, lining_up::bodies};
use crate::{Shell, actions::Action};

/// A duplicate stands clear of its original by this share of its width.
const GAP: f64 = 0.06;

#[derive(Default)]
pub(crate) enum Clipboard {
    #[default]
    Empty,
    Items(Vec<(Item, Body)>),
    /// With its title, its width in points, and its board's placement.
    Card(CardId, String, f32, Placement),
}

fn plain(all: &[(Item, Body)]) -> Vec<Body> {
    all.iter().map(|(_, body)| *body).collect()
}

/// Worlds come first, so that copies of their boards follow the copies.
fn copies(all: &[(Item, Body)], offset: DVec3) -> Done {
    let mut all = all.to_vec();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    let copy = |(item, body): (Item, Body)| Step::Duplicate { item, placement: body.moved(offset).placement };
    Ok(vec![Action::Edit(all.into_iter().map(copy).collect())])
}

pub(super) fn duplicate(shell: &Shell, chosen: &[Entity]) -> Done {
    let all = Some(bodies(shell, chosen)).filter(|all| !all.is_empty()).ok_or("Select something to duplicate")?;
    copies(&all, way_aside(shell, &plain(&all)))
}

/// To the right, past whatever stands there.
pub(crate) fn way_aside(shell: &Shell, own: &[Body]) -> DVec3 {
    let plane = Plane::of(own);
    let (across, along) = (Span::of(own, plane.right), Span::of(own, plane.up));
    let spans = |body: Body| (Span::of(&[body], plane.right), Span::of(&[body], plane.up));
    let others = shell.items.all().filter_map(|entity| shell.items.body(entity)).map(spans);
    let mut in_row: Vec<_> =
        others.filter(|(_, up)| up.low < along.high && up.high > along.low).map(|(x, _)| x).collect();
    in_row.sort_by(|a, b| a.low.total_cmp(&b.low));
    let gap = across.length() * GAP;
    let pass =
        |left: f64, other: &Span| if other.low < left + across.length() { left.max(other.high + gap) } else { left };
    plane.right * (in_row.iter().fold(across.high + gap, pass) - across.low)
}

impl Clipboard {
    pub(super) fn copy(&mut self, shell: &Shell, chosen: &[Entity]) -> Done {
        *self =
            Self::Items(Some(bodies(shell, chosen)).filter(|all| !all.is_empty()).ok_or("Select something to copy")?);
        Ok(Vec::new())
    }

    pub(super) fn copy_card(&mut self, shell: &Shell, card: Entity) -> Done {
        let ((board, slot), index) =
            shell.items.slot_of(card).zip(shell.items.card_index(card)).ok_or("The card has gone")?;
        let entry = board.cards.get(index).ok_or("The card has gone")?;
        let id = CardId { board: board.board.id.clone(), component: entry.component.id.clone() };
        *self = Self::Card(id, entry.card.title.clone(), slot.size.x, board.placement);
        Ok(Vec::new())
    }

    pub(super) fn paste(&self, shell: &Shell, at: Vec2) -> Done {
        let here = standing_at(&shell.scene.lens, &shell.rig, at).position;
        match self {
            Self::Empty => Err("Nothing has been copied"),
            Self::Items(all) => {
                let middle = all.iter().map(|(_, body)| body.middle()).sum::<DVec3>() / all.len() as f64;
                copies(all, (here - middle).with_y(0.0))
            }
            Self::Card(card, title, width, like) => {
                let pointed = shell.scene.pick(at).map(|hit| hit.owner).or(shell.rig.faced());
                let (made, to) = match pointed.and_then(|entity| shell.items.board_of(entity)) {
                    Some((_, board)) if board.form != canvas_model::Form::Note => (None, Spot::end_of(&board.board.id)),
                    _ => {
                        let (made, to) = on_its_own(title, *width, Placement { position: here, ..*like });
                        (Some(made), to)
                    }
                };
                Ok(vec![Action::Edit(made.into_iter().chain([Step::CopyCard { card: card.clone(), to }]).collect())])
            }
        }
    }
}
