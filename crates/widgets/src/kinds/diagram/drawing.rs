//! From Mermaid to pixels.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, LazyLock, Mutex, OnceLock, PoisonError, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

use canvas_model::Theme;
use egui::{FontFamily, Vec2, vec2};
use image::RgbaImage;
use mermaid_rs_renderer::{DiagramKind, Graph, Layout, ParseError, compute_layout, layout::DiagramData};
use resvg::{
    tiny_skia::{Pixmap, Transform},
    usvg::{self, fontdb},
};

use super::look;
use crate::{fonts, theme::Palette};

const MOST_LETTERS: usize = 20_000;
/// Of nodes, edges and groups. Layout takes worse than quadratic time, and cannot be interrupted.
const MOST_PARTS: usize = 300;
/// Up to this many bytes, a small diagram is measured while it is read, so that its card can be its size.
const QUICK_BYTES: usize = 3000;
/// Either side, in the diagram's own units.
const LARGEST: f32 = 100_000.0;
const MOST_KEPT: usize = 32;

/// A document that changes around a diagram does not lay it out again.
static IN_USE: Mutex<BTreeMap<String, Weak<Drawing>>> = Mutex::new(BTreeMap::new());
static PRINTED: Mutex<Vec<Arc<Drawing>>> = Mutex::new(Vec::new());
static SERIAL: AtomicU64 = AtomicU64::new(0);

pub struct Drawing {
    /// No other has had it.
    pub serial: u64,
    /// About how large it will be, unless that is slow to find.
    pub size: Option<Vec2>,
    graph: Graph,
    laid_out: OnceLock<Result<LaidOut, String>>,
}

pub struct LaidOut {
    pub size: Vec2,
    svg: String,
    /// Light, then dark.
    trees: [OnceLock<Result<Arc<usvg::Tree>, String>>; 2],
}

impl Drawing {
    pub fn of(source: &str) -> Result<Arc<Self>, String> {
        let in_use = || IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = in_use().get(source).and_then(Weak::upgrade) {
            return Ok(known);
        }
        let (graph, laid_out) = (parse(source)?, OnceLock::new());
        let is_quick = is_small(&graph) && source.len() <= QUICK_BYTES;
        let plain = is_quick.then(|| LaidOut::of(&graph, false)).transpose()?;
        let size = plain.as_ref().map(|plain| plain.size);
        if let Some(plain) = plain.filter(|_| !is_searched(&graph)) {
            laid_out.get_or_init(|| Ok(plain));
        }
        let drawing = Arc::new(Self { serial: SERIAL.fetch_add(1, Ordering::Relaxed), size, graph, laid_out });
        in_use().retain(|_, known| known.strong_count() > 0);
        in_use().insert(source.into(), Arc::downgrade(&drawing));
        Ok(drawing)
    }

    pub fn laid_out(&self) -> Option<&Result<LaidOut, String>> {
        self.laid_out.get()
    }

    /// It may take seconds.
    pub fn lay_out(&self) -> Result<&LaidOut, String> {
        let searched = || is_searched(&self.graph).then(|| LaidOut::of(&self.graph, true).ok()).flatten();
        let made = self.laid_out.get_or_init(|| searched().map_or_else(|| LaidOut::of(&self.graph, false), Ok));
        made.as_ref().map_err(String::clone)
    }

    pub fn tree(&self, is_dark: bool) -> Result<&Arc<usvg::Tree>, String> {
        let (laid_out, palette) = (self.lay_out()?, Palette::of(if is_dark { Theme::Dark } else { Theme::Light }));
        let parse = || tree(&look::recolored(&laid_out.svg, palette)).map(Arc::new);
        laid_out.trees[usize::from(is_dark)].get_or_init(parse).as_ref().map_err(String::clone)
    }

    /// A shared page is printed again at each update, and no card holds its diagrams in between.
    pub fn keep(self: &Arc<Self>) {
        let mut kept = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|known| known.serial != self.serial);
        kept.insert(0, self.clone());
        kept.truncate(MOST_KEPT);
    }

    /// The pixels from `corner` on, of the diagram at `scale` pixels to its unit.
    pub fn render(&self, is_dark: bool, scale: f32, corner: Vec2, pixels: Vec2) -> Result<RgbaImage, String> {
        let (laid_out, tree) = (self.lay_out()?, self.tree(is_dark)?);
        let (width, height) = ((pixels.x as u32).max(1), (pixels.y as u32).max(1));
        let mut pixmap = Pixmap::new(width, height).ok_or("The diagram is too large")?;
        let scale = scale * (laid_out.size / vec2(tree.size().width(), tree.size().height())).min_elem();
        resvg::render(
            tree,
            Transform::from_scale(scale, scale).post_translate(-corner.x, -corner.y),
            &mut pixmap.as_mut(),
        );
        RgbaImage::from_raw(width, height, pixmap.take()).ok_or_else(|| "The diagram is too large".into())
    }
}

impl LaidOut {
    fn of(graph: &Graph, searches: bool) -> Result<Self, String> {
        let lay_out = AssertUnwindSafe(|| {
            let (theme, config, mut routed) = (look::theme(), look::config(), graph.clone());
            if graph.kind == DiagramKind::Flowchart && !searches {
                // The renderer lays this kind out as a flowchart, but for the search.
                routed.kind = DiagramKind::Packet;
            }
            let layout = Layout { kind: graph.kind, ..compute_layout(&routed, &theme, &config) };
            let measured = mermaid_rs_renderer::measure_svg_dimensions(&layout, &config, None);
            let size = vec2(measured.viewbox_width, measured.viewbox_height);
            let is_sound = size.is_finite() && size.min_elem() >= 1.0 && size.max_elem() <= LARGEST;
            (is_sound && !matches!(layout.diagram, DiagramData::Error(_))).then(|| {
                let svg = mermaid_rs_renderer::render_svg(&layout, &theme, &config);
                Self { size, svg, trees: Default::default() }
            })
        });
        catch_unwind(lay_out).ok().flatten().ok_or_else(|| "\"mermaid\" could not be laid out".into())
    }
}

fn parse(source: &str) -> Result<Graph, String> {
    if source.chars().nth(MOST_LETTERS).is_some() {
        return Err(format!("\"mermaid\" is longer than {MOST_LETTERS} characters"));
    }
    // The parser joins each of `a & b` to each of `c & d`, and recurses into braces.
    let counts = |mark| source.lines().map(move |line| line.matches(mark).count());
    if counts('&').map(|count| count * count).sum::<usize>() > 4096 || counts('{').any(|count| count > 100) {
        return Err("\"mermaid\" has too many & or { in a line".into());
    }
    let parsed = mermaid_rs_renderer::parse_mermaid_strict(source);
    let reason = |error| match error {
        // The parser puts this on the first line whenever it does not know the place.
        ParseError::UnexpectedToken { line: 1, col: 1, expected, .. }
            if mermaid_rs_renderer::parse_mermaid(source).is_err_and(|error| error.to_string() == expected) =>
        {
            expected
        }
        placed => placed.to_string(),
    };
    let mut graph = parsed.map_err(|error| format!("\"mermaid\" does not parse: {}", reason(error)))?.graph;
    let mut widths = graph.block.iter().flat_map(|block| block.nodes.iter().map(|node| node.span).chain(block.columns));
    if widths.any(|columns| columns > 64) {
        return Err("\"mermaid\" has a block more than 64 columns wide".into());
    } else if parts(&graph) > MOST_PARTS {
        return Err(format!(
            "\"mermaid\" has {} nodes and edges, and {MOST_PARTS} is the most: split it up",
            parts(&graph)
        ));
    }
    look::contrast_with_fills(&mut graph);
    Ok(graph)
}

fn parts(graph: &Graph) -> usize {
    let listed = graph.gitgraph.commits.len() + graph.c4.shapes.len() + graph.c4.rels.len();
    graph.nodes.len() + graph.edges.len() + graph.subgraphs.len() + listed
}

fn is_small(graph: &Graph) -> bool {
    graph.edges.len() <= 20 && parts(graph) <= 48
}

/// The renderer's search for a flowchart's best routes takes about fifty times as long as its plain routing.
fn is_searched(graph: &Graph) -> bool {
    graph.kind == DiagramKind::Flowchart && is_small(graph)
}

fn tree(svg: &str) -> Result<usvg::Tree, String> {
    let options = usvg::Options {
        // The default would read any file that the SVG names.
        image_href_resolver: usvg::ImageHrefResolver {
            resolve_data: Box::new(|_, _, _| None),
            resolve_string: Box::new(|_, _| None),
        },
        font_resolver: usvg::FontResolver {
            select_font: Box::new(|_, fonts| fonts.faces().next().map(|face| face.id)),
            ..Default::default()
        },
        fontdb: FONTS.clone(),
        ..Default::default()
    };
    usvg::Tree::from_str(svg, &options).map_err(|error| format!("The diagram could not be drawn: {error}"))
}

/// The interface's typeface, and then its fallbacks.
static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    fonts::load_system_fonts();
    let (definitions, mut database) = (fonts::definitions(), fontdb::Database::new());
    for name in &definitions.families[&FontFamily::Proportional] {
        let font = &definitions.font_data[name];
        for id in database.load_font_source(fontdb::Source::Binary(font.clone())) {
            if database.face(id).is_some_and(|face| face.index != font.index) {
                database.remove_face(id);
            }
        }
    }
    Arc::new(database)
});
