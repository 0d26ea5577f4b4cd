//! From Mermaid to pixels.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock, OnceLock},
};

use canvas_model::Theme;
use egui::{FontFamily, Vec2, vec2};
use image::RgbaImage;
use mermaid_rs_renderer::{DiagramKind, Graph, compute_layout, layout::DiagramData};
use resvg::{
    tiny_skia::{Pixmap, Transform},
    usvg::{self, fontdb},
};

use super::look;
use crate::{fonts, theme::Palette};

const MOST_LETTERS: usize = 20_000;
/// Of nodes and edges together, in a diagram whose edges are routed, which takes worse than quadratic time.
const MOST_ROUTED: usize = 100_000;
/// Up to this many, it is laid out while it is read, so that its card can be its size.
const QUICK: usize = 100_000;
const MOST_PARTS: usize = 1000;
/// Either side, in the diagram's own units.
const LARGEST: f32 = 100_000.0;

pub struct Drawing {
    graph: Graph,
    laid_out: OnceLock<Result<LaidOut, String>>,
}

pub struct LaidOut {
    pub size: Vec2,
    svg: String,
    /// Light, then dark.
    trees: [OnceLock<Result<usvg::Tree, String>>; 2],
}

impl Drawing {
    pub fn parse(source: &str) -> Result<Self, String> {
        if source.chars().nth(MOST_LETTERS).is_some() {
            return Err(format!("\"mermaid\" is longer than {MOST_LETTERS} characters"));
        }
        // The parser joins each of `a & b` to each of `c & d`, and recurses into braces.
        let count = |line: &str, mark| line.matches(mark).count();
        if source.lines().map(|line| count(line, '&').pow(2)).sum::<usize>() > 4096
            || source.lines().any(|line| count(line, '{') > 100)
        {
            return Err("\"mermaid\" has too many & or { in a line".into());
        }
        let parsed = mermaid_rs_renderer::parse_mermaid_strict(source);
        let mut graph = parsed.map_err(|error| format!("\"mermaid\" does not parse: {error}"))?.graph;
        look::contrast_with_fills(&mut graph);
        if graph
            .block
            .iter()
            .any(|block| block.nodes.iter().map(|node| node.span).chain(block.columns).any(|count| count > 64))
        {
            return Err("\"mermaid\" has a block more than 64 columns wide".into());
        }
        let parts = graph.nodes.len() + graph.edges.len() + graph.subgraphs.len();
        let is_routed = !matches!(
            graph.kind,
            DiagramKind::Sequence
                | DiagramKind::Pie
                | DiagramKind::Gantt
                | DiagramKind::Timeline
                | DiagramKind::Journey
        );
        let most = if is_routed { MOST_ROUTED } else { MOST_PARTS };
        if parts > most {
            return Err(format!("\"mermaid\" has {parts} nodes and edges, and {most} is the most: split it up"));
        }
        let drawing = Self { graph, laid_out: OnceLock::new() };
        if parts <= QUICK {
            drawing.lay_out()?;
        }
        Ok(drawing)
    }

    pub fn laid_out(&self) -> Option<&Result<LaidOut, String>> {
        self.laid_out.get()
    }

    pub fn lay_out(&self) -> Result<&LaidOut, String> {
        let lay_out = AssertUnwindSafe(|| {
            let (theme, config) = (look::theme(), look::config());
            let layout = compute_layout(&self.graph, &theme, &config);
            let measured = mermaid_rs_renderer::measure_svg_dimensions(&layout, &config, None);
            let size = vec2(measured.viewbox_width, measured.viewbox_height);
            let is_sound = size.is_finite() && size.min_elem() >= 1.0 && size.max_elem() <= LARGEST;
            (is_sound && !matches!(layout.diagram, DiagramData::Error(_))).then(|| {
                let svg = mermaid_rs_renderer::render_svg(&layout, &theme, &config);
                LaidOut { size, svg, trees: Default::default() }
            })
        });
        let made = || catch_unwind(lay_out).ok().flatten().ok_or_else(|| "\"mermaid\" could not be laid out".into());
        self.laid_out.get_or_init(made).as_ref().map_err(String::clone)
    }

    /// The pixels from `corner` on, of the diagram at `scale` pixels to its unit.
    pub fn render(&self, is_dark: bool, scale: f32, corner: Vec2, pixels: Vec2) -> Result<RgbaImage, String> {
        let laid_out = self.lay_out()?;
        let palette = Palette::of(if is_dark { Theme::Dark } else { Theme::Light });
        let tree = laid_out.trees[usize::from(is_dark)].get_or_init(|| tree(&look::recolored(&laid_out.svg, palette)));
        let tree = tree.as_ref().map_err(String::clone)?;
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
