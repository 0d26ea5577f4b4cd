//! What there is to read: the containers at the playhead, a firing, and all that is wrong.

use canvas_graph::{Audit, Graph, Json, board::FiringSpan, flat_id};
use canvas_model::Span;
use egui::{Align, Color32, FontId, Sense, Ui, UiBuilder, vec2};
use egui_phosphor::regular as icon;

use super::parts;
use crate::{
    cards::Stage,
    fonts,
    kinds::{
        controls::paragraph,
        graph::{
            editor::{Editor, sentence},
            replay::Moment,
            values::{self, Thumbnail},
        },
    },
    text::{self, counted},
    theme::Palette,
};

const MOST_LISTED: usize = 100;

fn value(ui: &mut Ui, name: &str, value: Option<&Json>, stage: &mut Stage) {
    let palette = Palette::current(ui);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        parts::quiet(ui, name);
        if let Some(thumbnail) = value.and_then(Thumbnail::of) {
            let (_, rect) = ui.allocate_space(thumbnail.size_within(vec2(160.0, 120.0)));
            thumbnail.paint(ui.painter(), ui.id().with(name), rect, 5.0, stage);
        }
        let color = if value.is_some() { palette.text } else { palette.muted };
        paragraph(
            ui,
            &value.map_or("Not written yet".into(), values::full),
            fonts::figures(&FontId::proportional(12.5)),
            color,
        );
    });
}

pub fn firing(ui: &mut Ui, span: &Span, stage: &mut Stage) {
    let Some(FiringSpan { inputs, outputs, .. }) = FiringSpan::of(span) else { return };
    let took = span.end.map(|end| text::number(end.saturating_sub(span.start) as f64 / 1e6, None));
    parts::heading(ui, &took.map_or("Firing now".into(), |took| format!("Last firing, {took} ms")));
    for (word, ports) in [("In", inputs), ("Out", outputs)] {
        ports
            .into_iter()
            .flatten()
            .take(MOST_LISTED)
            .for_each(|(name, shown)| value(ui, &format!("{word}: {name}"), Some(shown), stage));
    }
}

/// Each level with the path to it, from the outside.
fn levels<'a>(graph: &'a Graph, path: Vec<String>, all: &mut Vec<(Vec<String>, &'a Graph)>) {
    all.push((path.clone(), graph));
    for (node, inner) in graph.nodes.iter().filter_map(|node| Some((node, node.subgraph.as_deref()?))) {
        levels(inner, [path.clone(), vec![node.id.clone()]].concat(), all);
    }
}

pub fn state(ui: &mut Ui, editor: &Editor, moment: &Moment, stage: &mut Stage) {
    let (palette, mut all) = (Palette::current(ui), Vec::new());
    levels(editor.document.root(), Vec::new(), &mut all);
    paragraph(ui, "State", fonts::strong(15.0), palette.text);
    let containers =
        all.iter().flat_map(|(path, level)| level.containers.iter().map(move |container| (path, container)));
    let containers: Vec<_> = containers.take(MOST_LISTED).collect();
    if containers.is_empty() {
        parts::quiet(ui, "This graph has no containers. Add a State container to keep values between firings.");
    }
    for (path, container) in containers {
        let flat = flat_id(&[path.clone(), vec![container.id.clone()]].concat());
        parts::heading(ui, if container.label.is_empty() { &flat } else { &container.label });
        for (name, state) in container.states.iter().take(MOST_LISTED) {
            value(ui, name, moment.state(&flat, name).or(state.config.get("initial_value")), stage);
        }
    }
    let metrics = &editor.board().run.metrics;
    if !metrics.is_empty() && moment.is_latest {
        parts::heading(ui, "The run's results");
        metrics.iter().take(MOST_LISTED).for_each(|(name, figure)| value(ui, name, Some(figure), stage));
    }
}

pub fn problems(ui: &mut Ui, editor: &mut Editor) {
    let (reading, palette, mut all) = (editor.document.reading.clone(), Palette::current(ui), Vec::new());
    let board = &reading.board;
    levels(&board.graph, Vec::new(), &mut all);
    let title = |path: &[String]| {
        let node = path.split_last().and_then(|(id, outer)| board.graph.at(outer)?.node(id));
        node.map(|node| board.catalogue.title(node))
            .or(path.last().map(String::as_str))
            .unwrap_or("The graph")
            .to_owned()
    };
    paragraph(ui, "Problems", fonts::strong(15.0), palette.text);
    if board.problems.is_empty()
        && board.run.failures.is_empty()
        && board.run.warnings.is_empty()
        && board.faults.is_empty()
        && reading.audit.leaks.is_empty()
    {
        parts::quiet(ui, "Nothing is wrong with this graph.");
    }
    for failure in board.run.failures.iter().take(MOST_LISTED) {
        let mut paths = all
            .iter()
            .flat_map(|(path, level)| level.nodes.iter().map(|node| [path.clone(), vec![node.id.clone()]].concat()));
        let path = paths.find(|path| Some(flat_id(path)) == failure.node).unwrap_or_default();
        item(ui, (icon::X_CIRCLE, palette.bad), &format!("{} failed at step {}", title(&path), failure.step), "")
            .then(|| editor.reveal(&path));
        parts::verbatim(ui, &failure.cause, palette.border);
    }
    for warning in board.run.warnings.iter().take(MOST_LISTED) {
        item(ui, (icon::INFO, palette.warning), "The run", &sentence(warning));
    }
    for problem in board.problems.iter().take(MOST_LISTED) {
        let place = title(&problem.path) + &problem.port.as_ref().map_or(String::new(), |port| format!(" · {port}"));
        item(ui, (icon::WARNING, palette.warning), &place, &sentence(&problem.message))
            .then(|| editor.reveal(&problem.path));
    }
    (board.problems.len() > MOST_LISTED)
        .then(|| parts::quiet(ui, &counted(board.problems.len() - MOST_LISTED, "more problem")));
    let Audit { leaks, doubts, .. } = &reading.audit;
    if !leaks.is_empty() {
        parts::heading(ui, "Ground truth reaches the action");
    }
    for leak in leaks.iter().take(MOST_LISTED) {
        item(ui, (icon::CROWN_SIMPLE, palette.warning), &leak.output, &format!("→ {}", leak.way.join(" → ")))
            .then(|| editor.reveal(&leak.path));
    }
    for doubt in doubts.iter().take(MOST_LISTED) {
        item(ui, (icon::INFO, palette.muted), "The audit cannot tell", &sentence(doubt));
    }
    for fault in board.faults.iter().take(MOST_LISTED) {
        parts::heading(ui, &format!("{} cannot be loaded", fault.name));
        parts::verbatim(ui, &fault.cause, palette.bad);
    }
}

/// Returns whether it was pressed.
fn item(ui: &mut Ui, (symbol, color): (&str, Color32), title: &str, words: &str) -> bool {
    let (palette, backdrop) = (Palette::current(ui), ui.painter().add(egui::Shape::Noop));
    let room = ui.available_rect_before_wrap();
    let inner = &mut ui.new_child(
        UiBuilder::new()
            .max_rect(room.with_min_x(room.left() + 24.0).translate(vec2(0.0, 3.0)))
            .layout(egui::Layout::top_down(Align::Min)),
    );
    inner.spacing_mut().item_spacing.y = 2.0;
    paragraph(inner, title, fonts::strong(12.5), palette.text);
    paragraph(inner, words, FontId::proportional(12.0), palette.muted);
    let response = ui.allocate_response(vec2(room.width(), inner.min_rect().height() + 6.0), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, format!("Go to {title}")));
    ui.painter().text(room.min + vec2(10.0, 11.0), egui::Align2::CENTER_CENTER, symbol, fonts::icons(15.0), color);
    if response.hovered() || response.has_focus() {
        ui.painter().set(backdrop, egui::Shape::rect_filled(response.rect.expand2(vec2(3.0, 1.0)), 6, palette.raised));
    }
    response.clicked()
}
