//! An agent's own page. It is only source until a person presses Run, and then it runs in a browser process.

mod listing;
mod live;
mod relay;

use std::sync::{Arc, Mutex, PoisonError, Weak};

use canvas_browser::{INSTALL_HINT, MOST_LIBRARIES, Page};
use egui::{
    Align2, Button, FontId, Rect, RichText, Sense, Ui, UiBuilder, WidgetInfo, WidgetType, text::LayoutJob, vec2,
};
use serde_json::Value;

use self::live::Live;
use super::Kind;
use crate::{
    cards::{Content, Reader, Stage, fenced, fields, print},
    fonts,
    theme::Palette,
};

pub(super) const KIND: Kind = Kind {
    name: "embed",
    about: "Your own HTML, CSS and JavaScript (three.js, D3), for what no other type can show. The person sees the source \
            until they press Run, and again after each change to it. The page has no network: list every https script, \
            module, stylesheet and file that it loads in `libraries`. CSS has --canvas-accent, --canvas-text and \
            --canvas-muted.",
    example: r#"{"html":"<svg id=plot width=100% height=100%></svg>","js":"d3.select('#plot').append('circle').attr('cx',60).attr('cy',60).attr('r',40)","css":"circle{fill:var(--canvas-accent)}","libraries":["https://cdn.jsdelivr.net/npm/d3@7"],"height":300}"#,
    read,
    append: None,
};

const FIELDS: [&str; 6] = ["html", "css", "js", "libraries", "height", "title"];
const HEIGHTS: std::ops::RangeInclusive<f64> = 80.0..=2000.0;
const PROMISE: &str = "The agent wrote this. It cannot reach your files or network.";
const CHANGED: &str = "The agent changed this page, so it was stopped.";

struct Embed {
    page: Arc<Page>,
    height: f32,
    has_browser: bool,
}

fn read(data: &Value, reader: &mut Reader) -> Result<Box<dyn Content>, String> {
    let source = |name| match &data[name] {
        value @ (Value::Null | Value::String(_)) => Ok(fields::text(value)),
        _ => Err(format!("`{name}` must be a string")),
    };
    let html = match data {
        Value::String(html) => html.clone(),
        Value::Object(_) | Value::Null => source("html")?,
        _ => return Err("The data must be an object with `html`, `css` or `js`".into()),
    };
    let page = Page { html, css: source("css")?, js: source("js")?, libraries: libraries(&data["libraries"])? };
    for name in data.as_object().into_iter().flat_map(|data| data.keys()).filter(|name| !FIELDS.contains(&&name[..])) {
        let problem = format!("An embed has no field `{name}`; its fields are {}", FIELDS.join(", "));
        if page == Page::default() {
            return Err(problem);
        }
        reader.warn(problem);
    }
    let loaded = page
        .html
        .split("src=")
        .skip(1)
        .filter_map(|rest| rest.split(['"', '\'', ' ', '>']).find(|url| !url.is_empty()));
    for url in loaded.filter(|url| url.starts_with("http")).map(|url| url.replace("&amp;", "&")) {
        if !canvas_browser::library_address(&url).is_ok_and(|url| page.libraries.contains(&url)) {
            reader.warn(format!("`html` loads {url:.200}, which is blocked unless it is https and in `libraries`"));
        }
    }
    let height = match &data["height"] {
        Value::Null => Some(300.0),
        Value::String(text) => fields::number(&text.trim_end_matches("px").into()),
        other => fields::number(other),
    };
    let (least, most) = HEIGHTS.into_inner();
    if !height.is_some_and(|height| HEIGHTS.contains(&height)) {
        reader.warn(format!("`height` must be a number from {least} to {most}"));
    }
    let height = height.unwrap_or(300.0).clamp(least, most) as f32;
    Ok(Box::new(Embed { page: shared(page), height, has_browser: canvas_browser::find().is_some() }))
}

fn libraries(value: &Value) -> Result<Vec<String>, String> {
    let listed = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    if listed.len() > MOST_LIBRARIES {
        return Err(format!("`libraries` may hold at most {MOST_LIBRARIES} addresses"));
    }
    let address = |(index, library): (usize, &Value)| {
        let text = library.as_str().ok_or(format!("`libraries[{index}]` must be an https address"))?;
        canvas_browser::library_address(text)
            .map_err(|why| format!("`libraries[{index}]`: {}", why.trim_end_matches('.')))
    };
    listed.iter().enumerate().filter(|(_, library)| !library.is_null()).map(address).collect()
}

/// The same source gives the same `Arc`, and a session ends with its page's last holder. So a page runs on through a
/// change of title or height, and stops when its source is replaced, even out of sight or by another type of card.
fn shared(page: Page) -> Arc<Page> {
    static PAGES: Mutex<Vec<Weak<Page>>> = Mutex::new(Vec::new());
    let mut pages = PAGES.lock().unwrap_or_else(PoisonError::into_inner);
    pages.retain(|known| known.strong_count() > 0);
    pages.iter().filter_map(Weak::upgrade).find(|known| **known == page).unwrap_or_else(|| {
        let page = Arc::new(page);
        pages.push(Arc::downgrade(&page));
        page
    })
}

#[derive(Default)]
struct Run {
    /// What `live` and `notice` are about.
    page: Weak<Page>,
    live: Option<Live>,
    /// Why it is not running.
    notice: Option<String>,
}

impl Content for Embed {
    fn columns(&self) -> u32 {
        6
    }

    fn height(&self, _: f32) -> Option<f32> {
        Some(if *self.page == Page::default() { 48.0 } else { self.height })
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        stage.remember(ui.id(), |run: &mut Run, stage| {
            let page = Arc::downgrade(&self.page);
            if !run.page.ptr_eq(&page) {
                let was_stopped = run.live.is_some() || run.notice.as_deref() == Some(CHANGED);
                *run = Run { page, live: None, notice: was_stopped.then(|| CHANGED.into()) };
            }
            if *self.page == Page::default() {
                ui.centered_and_justified(|ui| ui.weak("Nothing to run yet"));
            } else if print::is_on(ui) {
                let whole = ui.available_rect_before_wrap();
                let top = print::note(ui, whole.top() - 4.0, "The source of a page that runs in Agent Canvas");
                listing::show(ui, whole.with_min_y(top + 2.0), &self.page, stage);
            } else if let Some(live) = &mut run.live {
                if let Err(notice) = live.show(ui, stage) {
                    (run.live, run.notice) = (None, notice);
                    ui.ctx().request_repaint();
                }
            } else if self.offer(ui, stage, run.notice.as_deref()) {
                (run.live, run.notice) = (Some(Live::new(&self.page)), None);
                ui.ctx().request_repaint();
            }
        });
    }

    fn markdown(&self) -> String {
        let Page { html, css, js, libraries } = &*self.page;
        let libraries =
            (!libraries.is_empty()).then(|| format!("Libraries:\n\n{}", fenced("text", &libraries.join("\n"))));
        let sources = [("html", html), ("css", css), ("js", js)].into_iter().filter(|(_, code)| !code.is_empty());
        libraries
            .into_iter()
            .chain(sources.map(|(language, code)| fenced(language, code)))
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

impl Embed {
    /// Shows the source above a Run button, and returns whether that was pressed.
    fn offer(&self, ui: &mut Ui, stage: &mut Stage, notice: Option<&str>) -> bool {
        let (palette, whole) = (Palette::current(ui), ui.available_rect_before_wrap());
        let notice = notice.or((!self.has_browser).then_some(INSTALL_HINT));
        let (words, color) = notice.map_or((PROMISE, palette.muted), |notice| (notice, palette.warning));
        let button = vec2(whole.width().min(60.0), 26.0);
        let mut job =
            LayoutJob::simple(words.into(), FontId::proportional(11.5), color, whole.width() - button.x - 34.0);
        job.wrap.max_rows = ((whole.height() / 48.0) as usize).clamp(2, 5);
        let galley = (job.wrap.max_width > 50.0).then(|| ui.painter().layout_job(job));
        let height = galley.as_ref().map_or(0.0, |galley| galley.size().y).max(button.y);
        let foot = whole.with_min_y(whole.bottom() - height - 2.0).with_max_y(whole.bottom() - 2.0);
        listing::show(ui, whole.with_max_y((foot.top() - 8.0).max(whole.top())), &self.page, stage);
        if let Some(galley) = galley {
            let icon =
                if notice.is_some() { egui_phosphor::regular::WARNING } else { egui_phosphor::regular::SHIELD_CHECK };
            ui.painter().text(foot.left_center(), Align2::LEFT_CENTER, icon, fonts::icons(15.0), color);
            let placed = Align2::LEFT_CENTER.anchor_size(foot.left_center() + vec2(22.0, 0.0), galley.size());
            ui.painter().galley(placed.min, galley, color);
            label(ui, placed, words);
        }
        let rect = Align2::RIGHT_CENTER.anchor_size(foot.right_center(), button);
        // With an id for each source, a press that began on one does not run the next.
        let id = ui.id().with(Arc::as_ptr(&self.page));
        let ui = &mut ui.new_child(UiBuilder::new().id(id).max_rect(rect));
        let widgets = &mut ui.visuals_mut().widgets;
        let hovered = palette.accent.lerp_to_gamma(palette.text, 0.2);
        (widgets.inactive.weak_bg_fill, widgets.hovered.weak_bg_fill, widgets.active.weak_bg_fill) =
            (palette.accent, hovered, hovered);
        ui.put(rect, Button::new(RichText::new("Run").font(fonts::strong(12.5)).color(palette.card))).clicked()
    }
}

/// Gives painted text to the accessibility tree.
fn label(ui: &Ui, rect: Rect, words: &str) {
    let id = ui.id().with((rect.left().to_bits(), rect.top().to_bits(), words));
    ui.interact(rect, id, Sense::hover()).widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, words));
}
