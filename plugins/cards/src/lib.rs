//! Boards and their cards, standing in 3D, and the labels that face the screen.
//!
//! A card is laid out and painted into a texture only when its content, theme or zoom step changes.
//! Only the card under the pointer and the one that was last clicked run live.

mod anchors;
mod boards;
mod card;
mod dive;
mod easel;
pub mod feeds;
mod intents;
mod live;
mod painter;
mod tags;
mod zoom;

use bevy::prelude::*;
use canvas_render::SceneSystems;
use canvas_space::{PointerClaims, Viewport};

pub use card::Guest;
pub use dive::{Dive, DiveWish};
pub use intents::{Proposal, Proposed, UnsavedGraph};
pub use live::CardDesk;

pub struct CardsPlugin;

impl Plugin for CardsPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<painter::Painter>()
            .init_resource::<live::Live>()
            .init_resource::<CardDesk>()
            .init_resource::<Dive>()
            .init_resource::<Proposed>()
            .add_message::<UnsavedGraph>()
            .register_required_components::<canvas_link::BoardState, boards::BoardFace>()
            .add_systems(Update, card::sync_cards)
            .add_systems(PostUpdate, (boards::draw, anchors::draw).chain().in_set(SceneSystems::Boards))
            .add_systems(PostUpdate, tags::draw.in_set(SceneSystems::Labels));
        if !app.world().resource::<Viewport>().headless {
            let after_drawing = (live::route_output, intents::carry_out, boards::report_seen);
            app.add_systems(PostUpdate, (live::route_input, live::pass_on, dive::steer).chain().in_set(PointerClaims))
                .add_systems(PostUpdate, dive::draw.after(tags::draw).in_set(SceneSystems::Labels))
                .add_systems(PostUpdate, after_drawing.after(boards::draw).in_set(SceneSystems::Boards));
        }
    }
}
