mod controls;
mod grid;
mod order;
mod print;
mod sheet;
mod view;

use std::sync::Arc;

use egui::{FontId, Id, Rect, Ui, UiBuilder, vec2};
use serde_json::Value;

pub(crate) use self::controls::Controls;
use self::{
    controls::{COPY_WIDTH, FILTER_WIDTH, ICON_WIDTH},
    grid::{Grid, ROW_HEIGHT},
    order::{Query, Sort},
    sheet::{ROWS, Sheet},
    view::{View, Views},
};
use super::{
    Kind,
    rows::{self, Scroll, items::flag},
};
use crate::{
    cards::{Content, Intent, Mark, Reader, Stage, markdown_table},
    text::{self, counted, grouped},
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "table",
    about: "Rows that a person can sort, filter and copy; any number of them. Rows may be objects, and columns \
            {key, label, width} or left out. `append` adds rows.",
    example: r#"{"columns":["Workflow","Duration","Status"],"rows":[["build","4m 23s","passed"],["eval","31m 5s","failed"]]}"#,
    read,
    append: Some(|data, added| Ok(vec![ROWS.append(data, added, is_one_row)?])),
};

const FOOTER_HEIGHT: f32 = 24.0;
const MOST_ROWS: usize = 12;

struct Table {
    sheet: Arc<Sheet>,
    sortable: bool,
    filterable: bool,
    /// Where a click on each row leads, in the board's world.
    links: Vec<Option<Intent>>,
}

#[derive(Default)]
struct Browsing {
    query: Query,
    views: Views,
    controls: Controls,
    scroll: Scroll,
    /// Stands for the row whose cells are wrapped.
    open: Option<Id>,
    /// The link that the playhead was last at. Its row is brought into sight, unless it was `clicked`.
    current: Option<Intent>,
    clicked: Option<Intent>,
}

fn is_one_row(items: &[Value]) -> bool {
    items.iter().any(|item| !item.is_array() && !item.is_object())
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let [sortable, filterable] = ["sortable", "filterable"].map(|name| flag(&data[name]).unwrap_or(true));
    let links = data["links"].as_array().into_iter().flatten().map(link).collect();
    Ok(Box::new(Table { sheet: Sheet::read(data, reader)?.into(), sortable, filterable, links }))
}

fn link(data: &Value) -> Option<Intent> {
    let Some(seconds) = data["seconds"].as_f64() else { return Some(Intent::Variant(data["run"].as_str()?.into())) };
    Some(data["part"].as_str().map_or(Intent::Seek(seconds), |part| Intent::Visit { reading: part.into(), seconds }))
}

impl Browsing {
    /// Clicks go from ascending to descending, and then back to the agent's order.
    fn sort_by(&mut self, sheet: &Sheet, index: usize) {
        let descending = match self.query.column(sheet).filter(|(sorted, _)| *sorted == index) {
            None => Some(false),
            Some((_, descending)) => (!descending).then_some(true),
        };
        self.query.sort =
            descending.map(|descending| Sort { key: sheet.columns[index].key.clone(), index, descending });
        self.scroll.jump_to(0);
    }

    fn count(&self, view: &View) -> String {
        let all = counted(view.sheet.rows(), "row");
        let count = if view.rows() == view.sheet.rows() { all } else { format!("{} of {all}", grouped(view.rows())) };
        if self.views.next.is_running() { count + " · updating" } else { count }
    }
}

impl Table {
    /// The places of the filter and of the button: beside the title if they fit, and else in the footer.
    fn control_places(&self, ui: &mut Ui, stage: &mut Stage, footer: &mut Rect) -> (Option<Rect>, Rect) {
        let filter =
            if self.filterable && footer.width() >= 150.0 { FILTER_WIDTH.min(footer.width() * 0.42) } else { 0.0 };
        let copy = if footer.width() >= 340.0 { COPY_WIDTH } else { ICON_WIDTH };
        let within_footer = &mut ui.new_child(UiBuilder::new().max_rect(footer.shrink2(vec2(0.0, 2.0))));
        let place = stage.take_header(within_footer, filter + 4.0 + copy).expand2(vec2(0.0, 2.0));
        if place.intersects(*footer) {
            footer.max.x = place.left() - 4.0;
        }
        ((filter > 0.0).then(|| place.with_max_x(place.left() + filter)), place.with_min_x(place.right() - copy))
    }

    fn browse(&self, ui: &mut Ui, stage: &mut Stage, state: &mut Browsing) {
        let whole = ui.available_rect_before_wrap();
        let header = whole.with_max_y(whole.top() + ROW_HEIGHT);
        let has_footer = whole.height() >= 2.0 * ROW_HEIGHT + FOOTER_HEIGHT - 0.5 && self.sheet.rows() > 0;
        let body =
            whole.with_min_y(header.bottom()).with_max_y(whole.bottom() - if has_footer { FOOTER_HEIGHT } else { 0.0 });
        let mut footer = whole.with_min_y(body.bottom() + 4.0);
        let (filter, copy) = has_footer.then(|| self.control_places(ui, stage, &mut footer)).unzip();
        match filter.flatten() {
            Some(place) if state.controls.filter(ui, stage, place, "Filter", &mut state.query.filter) => {
                state.scroll.jump_to(0)
            }
            // A filter that cannot be seen must not hide rows.
            None if self.sheet.rows() > 0 => state.query.filter.clear(),
            _ => {}
        }
        state.query.sort.take_if(|_| !self.sortable);

        let view = state.views.get(&self.sheet, &state.query, stage);
        let (sheet, grid) = (&*view.sheet, Grid::new(&view.sheet, whole.width()));
        let identity =
            |row: usize| Id::new((row, sheet.filled(row).next().map(|cell| &cell[..cell.floor_char_boundary(64)])));
        state.scroll.width = grid.width();
        let link_of = |place| self.links.get(view.row(place))?.as_ref();
        let current = stage.playhead.filter(|_| !self.links.is_empty()).map(|now| Intent::Seek(now.floor()));
        if std::mem::replace(&mut state.current, current.clone()) != current
            && state.clicked.take() != current
            && let Some(place) = (0..view.rows()).find(|place| link_of(*place) == current.as_ref())
        {
            state.scroll.jump_to(place.saturating_sub(2));
        }
        // The first row's rule hides under the header's.
        let clicked = state.scroll.show(ui, stage, body.with_min_y(body.top() - 1.0), view.rows(), |place, row| {
            grid.fill(view.row(place), state.open == Some(identity(view.row(place))), row);
            row.clickable |= link_of(place).is_some();
            if current.is_some() && link_of(place) == current.as_ref() {
                row.shade = Some(row.palette.accent.gamma_multiply(0.18));
            }
        });
        if let Some(link) = clicked.and_then(link_of) {
            state.clicked = Some(link.clone());
            stage.state.intents.push(link.clone());
        }
        if let Some(row) = clicked.map(|place| identity(view.row(place))) {
            state.open = (state.open != Some(row)).then_some(row);
            ui.ctx().request_repaint();
        }
        if view.rows() == 0 {
            rows::empty(ui, body, if sheet.rows() == 0 { "No rows yet" } else { "No rows match" });
        }
        let left = state.scroll.left.min(grid.width() - whole.width()).max(0.0);
        if let Some(column) = grid.header(ui, header, left, state.query.column(sheet), self.sortable) {
            state.sort_by(sheet, column);
            ui.ctx().request_repaint();
        }
        state.scroll.fade_edges(ui, header);
        if let Some(copy) = copy {
            state.controls.copy(ui, stage, copy, &view, view.query == state.query);
            if footer.width() > 30.0 {
                let (count, color) = (state.count(&view), Palette::current(ui).muted);
                rows::name(
                    ui,
                    text::paint_line(ui.painter(), footer, &count, FontId::proportional(11.5), color),
                    &count,
                );
            }
        }
    }
}

impl Content for Table {
    fn columns(&self) -> u32 {
        match grid::total_width(&self.sheet.columns, 280.0) {
            ..=440.0 => 6,
            ..=600.0 => 8,
            _ => 12,
        }
    }

    fn height(&self, _: f32) -> Option<f32> {
        Some(match self.sheet.rows() {
            _ if self.sheet.columns.is_empty() => rows::EMPTY_HEIGHT,
            0 => ROW_HEIGHT + rows::EMPTY_HEIGHT,
            rows => (1 + rows.min(MOST_ROWS)) as f32 * ROW_HEIGHT + FOOTER_HEIGHT,
        })
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        if self.sheet.columns.is_empty() {
            return rows::empty(ui, ui.max_rect(), "No rows yet");
        } else if crate::cards::print::is_on(ui) {
            return print::show(ui, &self.sheet);
        }
        stage.remember(ui.id(), |state: &mut Browsing, stage| self.browse(ui, stage, state));
    }

    fn marks(&self) -> Option<Mark> {
        (!self.links.is_empty()).then_some(Mark::Row)
    }

    fn markdown(&self) -> String {
        let (sheet, heads): (_, Vec<_>) =
            (&self.sheet, self.sheet.columns.iter().map(|column| &column.label).collect());
        if heads.is_empty() {
            return "No rows yet.".into();
        }
        markdown_table(&heads, (0..sheet.rows()).map(|row| (0..heads.len()).map(move |column| sheet.cell(row, column))))
    }
}
