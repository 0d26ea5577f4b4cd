//! A show: the canvas with no panels, for a talk, an unattended display or a video wall.
//!
//! One viewer leads. Each frame it describes what it shows in a [`Cue`], which the other tiles of a wall draw
//! and a presenter window reads. No viewer of a show can change the canvas: see [`Line`].

mod beams;
mod cues;
mod hints;
mod keys;
mod leading;
mod line;
mod notes;
mod screens;
mod survey;
mod touch;
mod wall;

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_egui::{EguiPostUpdateSet, EguiPrimaryContextPass};
use canvas_link::Notices;
use canvas_model::{Cue, Level, Standing};
use canvas_render::SceneSystems;
use canvas_tours::Conducting;

pub use line::Line;
pub use screens::{Failure, Presenter, Screen, Seating};
pub use survey::SURVEY;
pub use touch::Fingers;
pub use wall::Wall;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Leader,
    /// Another tile of the leader's wall.
    Follower,
    /// The presenter window.
    Notes,
}

/// What this viewer was started to do.
#[derive(Resource, Clone)]
pub struct Plan {
    pub role: Role,
    pub wall: Option<Wall>,
    /// How the show starts. An unattended one with no stop is directed.
    pub opening: Standing,
    pub most_frames_a_second: Option<u32>,
}

/// How the show stands: on the leader as it wills, and elsewhere as last heard.
#[derive(Resource)]
struct Show {
    standing: Standing,
    /// The cue that is drawn. A wall's other tiles have none until their leader has come.
    cue: Option<Cue>,
}

/// Needs a [`Plan`], a [`Line`] and a [`Seating`]; and unless it is unattended, egui.
pub struct PresentPlugin;

impl Plugin for PresentPlugin {
    fn build(&self, app: &mut App) {
        let plan = app.world().resource::<Plan>().clone();
        let input = (keys::read, touch::read, keys::pass_on).chain();
        app.insert_resource(Show { standing: plan.opening.clone(), cue: None })
            .init_resource::<keys::Typed>()
            .init_resource::<beams::Mouse>()
            .add_plugins(canvas_director::DirectorPlugin)
            .add_systems(First, keep_to_frame_rate)
            .add_systems(PreUpdate, cues::hear)
            .add_systems(Update, (screens::seat, survey::keep, beams::follow_mouse, wall::measure, input).chain())
            .add_systems(Last, log_notices);
        let drawing = beams::draw.after(SceneSystems::Labels).before(SceneSystems::Done);
        let cueing = cues::Cueing.after(SceneSystems::Camera).before(SceneSystems::Worlds);
        app.configure_sets(PostUpdate, (cueing, EguiPostUpdateSet::EndPass.before(Conducting)));
        if plan.role == Role::Notes {
            app.add_systems(EguiPrimaryContextPass, notes::show);
        } else if !plan.opening.is_unattended {
            app.add_systems(EguiPrimaryContextPass, hints::show);
        }
        match plan.role {
            Role::Leader => {
                app.init_resource::<cues::Own>()
                    .add_systems(Update, (leading::open, leading::obey).chain().after(keys::pass_on))
                    .add_systems(PostUpdate, (cues::give.in_set(cues::Cueing), drawing))
                    .add_systems(Last, leading::frame_again);
                if plan.wall.is_some() {
                    let echo = (cues::set_aside, cues::take).chain().after(cues::give).in_set(cues::Cueing);
                    app.add_systems(PostUpdate, echo).add_systems(Last, cues::put_back);
                }
            }
            Role::Follower => {
                app.configure_sets(PostUpdate, Conducting.run_if(|| false))
                    .add_systems(PostUpdate, (cues::take.in_set(cues::Cueing), drawing));
            }
            Role::Notes => {
                app.init_resource::<notes::Inset>()
                    .add_systems(PostUpdate, notes::place_inset.in_set(cues::Cueing))
                    .add_systems(Last, leading::frame_again);
            }
        }
    }
}

fn keep_to_frame_rate(plan: Res<Plan>, mut last: Local<Option<Instant>>) {
    if let Some((rate, last)) = plan.most_frames_a_second.zip(*last) {
        std::thread::sleep((Duration::from_secs(1) / rate).saturating_sub(last.elapsed()));
    }
    *last = Some(Instant::now());
}

/// An audience is shown none.
fn log_notices(mut notices: ResMut<Notices>) {
    let serious = notices.0.drain(..).filter(|notice| matches!(notice.level, Level::Warning | Level::Error));
    serious.for_each(|notice| warn!("{}", notice.text));
}
