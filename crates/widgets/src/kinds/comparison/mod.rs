//! Two runs compared: the figures at the left, and at the right a small map of each episode that both played.

mod figures;
mod tiles;

use canvas_contrast::{COMPARISON_KIND, Couple, MetricRow, Sheet};
use canvas_model::Level;
use canvas_runs::Outcome;
use egui::{Align, Layout, Rect, ScrollArea, Ui, UiBuilder, vec2};
use serde_json::Value;

use super::Kind;
use crate::{
    cards::{Content, Feed, Headline, Reader, Stage, escaped, markdown_table},
    maps::Floor,
    text::{self, counted, grouped},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: COMPARISON_KIND,
    about: "Two runs compared, which eval_compare puts on a board of its own.",
    example: r#"{"head":{"names":["old","new"],"counts":[3,1,2,24],"is_scored":true,"metrics":[{"name":"success","a":0.9,"b":0.83,"ci95":[-0.2,0.07],"is_lower_better":false}]}}"#,
    read,
    append: None,
};

/// Of a longer list, Markdown has the first.
const MOST_WRITTEN: usize = 200;
/// With less width than this, there are only the figures.
const ROOM_FOR_MAPS: f32 = 560.0;

struct Comparison {
    sheet: Sheet,
    /// For each scene, its storeys' heights and floors.
    floors: Vec<Vec<(f64, Floor)>>,
}

/// Which episodes a person has asked to see.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
struct Filter {
    /// Without one, the first that has any.
    change: Option<usize>,
    scene: Option<usize>,
    failure: Option<Outcome>,
}

impl Filter {
    /// Whatever its change.
    fn admits(&self, couple: &Couple) -> bool {
        self.scene.is_none_or(|scene| scene == couple.scene)
            && self.failure.is_none_or(|failure| couple.outcomes.contains(&failure))
    }
}

fn read(data: &Value, _: &mut Reader) -> Result<Box<dyn Content>, String> {
    let mut sheet = Sheet::read(data).map_err(|cause| format!("The comparison cannot be read: {cause}"))?;
    let plans = std::mem::take(&mut sheet.plans);
    let floors = sheet.head.scenes.iter().map(|scene| {
        let storeys = plans.get(&scene.name).into_iter().flatten();
        storeys.filter_map(|(height, outlines)| Some((*height, Floor::new(*height, outlines)?))).collect()
    });
    Ok(Box::new(Comparison { floors: floors.collect(), sheet }))
}

/// As many decimals as suit the metric's size.
fn decimals(metric: &MetricRow) -> usize {
    let size = metric.a.abs().max(metric.b.abs());
    [100.0, 10.0, 1.5].into_iter().filter(|least| size < *least).count()
}

fn figure(value: f64, metric: &MetricRow) -> String {
    text::number(value, Some(decimals(metric)))
}

fn signed(value: f64, metric: &MetricRow) -> String {
    text::difference(value, decimals(metric), metric.is_better().map(|_| metric.b - metric.a))
}

fn interval(metric: &MetricRow) -> String {
    metric
        .ci95
        .map_or("no interval".into(), |[low, high]| format!("{} to {}", signed(low, metric), signed(high, metric)))
}

fn scene_name(name: &str) -> &str {
    Some(canvas_runs::scene_title(name)).filter(|title| !title.is_empty()).unwrap_or("No scene")
}

impl Content for Comparison {
    fn columns(&self) -> u32 {
        12
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some((width * 0.55).max(420.0))
    }

    fn opens(&self) -> bool {
        !self.sheet.couples.is_empty()
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let (whole, palette) = (ui.max_rect(), Palette::current(ui));
        let has_maps = whole.width() >= ROOM_FOR_MAPS && !self.sheet.couples.is_empty();
        let edge =
            if has_maps { whole.left() + (whole.width() * 0.34).clamp(300.0, 440.0).round() } else { whole.right() };
        let margin = if stage.is_open { vec2(18.0, 0.0) } else { vec2(4.0, 0.0) };
        let part = |ui: &mut Ui, name, rect: Rect| {
            let place = UiBuilder::new().id_salt(name).max_rect(rect).layout(Layout::top_down(Align::Min));
            let mut part = ui.new_child(place);
            part.shrink_clip_rect(rect.expand2(margin));
            part.spacing_mut().item_spacing.y = 0.0;
            part
        };
        stage.remember(ui.id(), |filter: &mut Filter, stage| {
            let before = *filter;
            let left = Rect::from_min_max(whole.min + margin, egui::pos2(edge - 2.0, whole.bottom()));
            stage.scroll(&mut part(ui, "figures", left), ScrollArea::vertical(), |ui, _, _| {
                ui.set_max_width(left.width() - 16.0);
                figures::show(ui, &self.sheet.head, filter);
            });
            if has_maps {
                ui.painter().vline(edge - 0.5, whole.y_range(), (1.0, palette.border));
                let right = Rect::from_min_max(egui::pos2(edge + 18.0, whole.top()), whole.max - vec2(2.0, 0.0));
                tiles::show(&mut part(ui, "tiles", right), stage, self, filter);
            }
            (before != *filter).then(|| ui.ctx().request_discard("the filter has changed"));
        });
    }

    fn markdown(&self) -> String {
        let Sheet { head, couples, .. } = &self.sheet;
        let ([a, b], [worse, better, ..]) = (&head.names, head.counts);
        let mut page = format!(
            "{}: {}, {}. Unpaired: {} only in {}, {} only in {}.\n\n",
            counted(head.pairs(), "pair"),
            counted(worse, "regression"),
            counted(better, "improvement"),
            grouped(head.unpaired[0]),
            escaped(a),
            grouped(head.unpaired[1]),
            escaped(b),
        );
        let metrics = head.metrics.iter().map(|one| {
            [one.name.clone(), figure(one.a, one), figure(one.b, one), signed(one.b - one.a, one), interval(one)]
        });
        page += &markdown_table(&["Metric", a, b, "Difference", "95% interval"], metrics);
        let regressions = couples.iter().filter(|couple| couple.change == 0).take(MOST_WRITTEN).map(|couple| {
            let (step, [first, second]) =
                couple.parting.clone().map(|(step, did)| (step.to_string(), did)).unwrap_or_default();
            let scene = scene_name(&head.scenes[couple.scene].name).into();
            [couple.id.clone(), scene, couple.outcomes[1].label().into(), step, first, second]
        });
        if worse > 0 && !couples.is_empty() {
            page += "\n\n";
            page += &markdown_table(&["Regression", "Scene", "Failure", "Parted at step", a, b], regressions);
        }
        head.warnings.iter().fold(page, |page, warning| format!("{page}\n\n{}", escaped(warning)))
    }

    fn headline(&self, _: &[Feed]) -> Option<Headline> {
        let (head, worse) = (&self.sheet.head, self.sheet.head.counts[0]);
        let name = format!("{}, {}", counted(head.pairs(), "pair"), counted(head.counts[1], "improvement"));
        let level = if worse > 0 { Level::Error } else { Level::Success };
        Some(Headline { name, figure: counted(worse, "regression"), level: Some(level) })
    }
}
