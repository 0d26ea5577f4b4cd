//! Notices and the progress of background work, in the canvas's top right corner.

use std::time::Duration;

use canvas_link::{Notices, Waker};
use canvas_model::{Level, Step};
use canvas_widgets::theme::Palette;
use egui::{Align2, Area, Context, Id, ProgressBar, Rect, Sense, Ui, vec2};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    controls::{floating_frame, paint_icon},
    presence::Offered,
};

const WIDTH: f32 = 340.0;
/// Work that is done within this time goes unannounced.
const BRIEF: Duration = Duration::from_millis(300);
const SHOWN: usize = 4;
/// Errors stay until they are dismissed.
const SECONDS_SHOWN: f64 = 10.0;

/// Returns the rectangle that it covers.
pub(crate) fn show(
    context: &Context,
    free: Rect,
    shell: &Shell,
    notices: &mut Notices,
    offered: &mut Offered,
    asked: &mut Vec<Action>,
    waker: &Waker,
) -> Option<Rect> {
    if let Some(share) = shell.scene.refinement.as_ref().and_then(|refinement| refinement.progress()) {
        // It follows every move of the camera, so it is no toast.
        let bar = Rect::from_min_size(free.min, vec2(free.width() * share, 2.0));
        context.layer_painter(egui::LayerId::background()).rect_filled(bar, 0.0, shell.preferences.palette().accent);
    }
    let mut work: Vec<_> = shell.engine.tasks.iter().map(|task| (task.label.clone(), Some(task.progress))).collect();
    for world in shell.worlds.all() {
        let (id, now) = (Id::new(("preparing", world.entity)), context.time());
        let Some(progress) = shell.stages.get(world.entity).ok().and_then(|stage| stage.preparing) else {
            context.data_mut(|data| data.remove::<f64>(id));
            continue;
        };
        if now - context.data_mut(|data| *data.get_temp_mut_or(id, now)) > BRIEF.as_secs_f64() {
            work.push((format!("Preparing {}", world.state.info.name), progress));
        }
        waker.wake_after(BRIEF);
    }
    let answered = Id::new("answered the offer of a tour");
    // It would cover the corner of a board that is being read.
    let offers_tour = shell.engine.is_first_launch
        && shell.rig.faced().is_none()
        && context.data(|data| data.get_temp::<()>(answered).is_none());
    let suggests = |(_, board): &(_, &canvas_link::BoardState)| board.keeping.pin_suggested && !board.keeping.pinned;
    let suggested = shell.items.boards().find(suggests).map(|(_, board)| board).filter(|_| shell.solo.0.is_none());
    let put_off = |id, revision| Id::new(("put off a question", id, revision));
    let waiting = crate::chat::unseen_question(shell)
        .filter(|(_, id, revision)| context.data(|data| data.get_temp::<()>(put_off(*id, *revision)).is_none()));
    if notices.0.is_empty()
        && waiting.is_none()
        && work.is_empty()
        && offered.0.is_none()
        && suggested.is_none()
        && !offers_tour
        && shell.jobs.running().next().is_none()
    {
        return None;
    }
    let area = Area::new(Id::new("notices")).pivot(Align2::RIGHT_TOP).fixed_pos(free.right_top() + vec2(-12.0, 12.0));
    let shown = area.fade_in(false).show(context, |ui| {
        let palette = Palette::current(ui);
        for (label, progress) in work.into_iter().take(SHOWN) {
            toast(ui, |ui| {
                ui.strong(label);
                progress.map(|share| ui.add(ProgressBar::new(share).desired_height(4.0).fill(palette.accent)));
            });
        }
        if let Some((words, id, revision)) = waiting
            && let Some(agreed) = question(ui, &words, "Review")
        {
            ui.data_mut(|data| data.insert_temp(put_off(id, revision), ()));
            ui.request_repaint();
            asked.extend(agreed.then_some(Action::Chat(crate::chat::Chatting::Open(id))));
        }
        offered.0.take_if(|offer| {
            question(ui, &offer.words, "Show")
                .inspect(|goes| asked.extend(goes.then(|| offer.action.clone())))
                .is_some()
        });
        for (job, share) in shell.jobs.running() {
            toast(ui, |ui| {
                ui.strong(&job.label);
                ui.add(ProgressBar::new(share).desired_height(4.0).fill(palette.accent));
                job.is_cancelled.fetch_or(ui.button("Cancel").clicked(), std::sync::atomic::Ordering::Relaxed);
            });
        }
        if let Some(agreed) =
            offers_tour.then(|| question(ui, "New here? See it all in a minute.", "Take the tour")).flatten()
        {
            ui.data_mut(|data| data.insert_temp(answered, ()));
            ui.request_repaint();
            asked.extend(agreed.then_some(Action::Tour(crate::touring::Touring::Showcase)));
        }
        if let Some(board) = suggested {
            let words = format!("{} suggests pinning {}", board.agent.as_deref().unwrap_or("An agent"), board.title());
            asked.extend(
                question(ui, &words, "Pin").map(|pinned| Step::Pin { board: board.board.id.clone(), pinned }.into()),
            );
        }
        let mut count = 0;
        notices.0.retain(|notice| {
            count += 1;
            if count > SHOWN {
                return true;
            }
            let seconds = if notice.level == Level::Success { SECONDS_SHOWN / 4.0 } else { SECONDS_SHOWN };
            let (id, now) = (Id::new(("notice", &notice.text)), ui.time());
            let left = ui.data_mut(|data| *data.get_temp_mut_or(id, now)) + seconds - now;
            let dismissed = toast(ui, |ui| {
                ui.horizontal_top(|ui| {
                    let symbol = match notice.level {
                        Level::Success => icon::CHECK_CIRCLE,
                        Level::Debug | Level::Info => icon::INFO,
                        Level::Warning | Level::Error => icon::WARNING_CIRCLE,
                    };
                    let slot = |ui: &mut Ui, sense| ui.allocate_exact_size(vec2(16.0, 16.0), sense);
                    let (mark, _) = slot(ui, Sense::hover());
                    paint_icon(ui, mark.center(), symbol, 16.0, palette.level(notice.level));
                    ui.vertical(|ui| (ui.set_width(WIDTH - 48.0), ui.strong(&notice.text)));
                    let (cross, response) = slot(ui, Sense::CLICK);
                    paint_icon(
                        ui,
                        cross.center(),
                        icon::X,
                        14.0,
                        if response.hovered() { palette.text } else { palette.muted },
                    );
                    response.clicked()
                })
                .inner
            });
            let stays = !dismissed && (notice.level == Level::Error || left > 0.0);
            if !stays {
                ui.data_mut(|data| data.remove::<f64>(id));
                ui.request_repaint();
            } else if notice.level != Level::Error {
                waker.wake_after(Duration::from_secs_f64(left));
            }
            stays
        });
    });
    Some(shown.response.rect)
}

/// Gives the answer, once there is one.
fn question(ui: &mut Ui, words: &str, yes: &str) -> Option<bool> {
    toast(ui, |ui| {
        ui.strong(words);
        let buttons =
            |ui: &mut Ui| (ui.button(yes).clicked(), ui.add(egui::Button::new("Not now").frame(false)).clicked());
        let (agreed, dismissed) = ui.horizontal(buttons).inner;
        (agreed || dismissed).then_some(agreed)
    })
}

fn toast<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    floating_frame(ui.style(), 12).show(ui, |ui| (ui.set_width(WIDTH), content(ui)).1).inner
}
