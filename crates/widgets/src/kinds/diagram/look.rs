//! The renderer's theme. A diagram is laid out once, in the dark palette, and its SVG is recoloured for the light one.

use egui::Color32;
use mermaid_rs_renderer::{Graph, LayoutConfig, Theme};
use serde_json::Value;

use crate::theme::Palette;

/// No system has this family. When the renderer finds a font to measure with, it copies it to a cache on disk.
const FAMILY: &str = "AgentCanvasSans";

fn hex(color: Color32) -> String {
    format!("#{:02x}{:02x}{:02x}", color.r(), color.g(), color.b())
}

/// Ground, node, node's border, group, group's border, text, line, accent; then the series, and tints of them.
fn colors(palette: &Palette) -> Vec<String> {
    let tint = |color, share| palette.card.lerp_to_gamma(color, share);
    let (node, edge, group) = (tint(palette.accent, 0.11), tint(palette.accent, 0.55), tint(palette.raised, 0.35));
    let named =
        [palette.card, node, edge, group, tint(palette.muted, 0.35), palette.text, palette.muted, palette.accent];
    named.into_iter().chain(palette.series).chain(palette.series.map(|color| tint(color, 0.36))).map(hex).collect()
}

fn dark() -> Vec<String> {
    colors(Palette::of(canvas_model::Theme::Dark))
}

pub fn theme() -> Theme {
    let colors = dark();
    let [ground, node, edge, group, hairline, text, line] = std::array::from_fn(|index| {
        let color = &colors[index];
        move || color.clone()
    });
    Theme {
        font_family: FAMILY.into(),
        font_size: 14.0,
        primary_color: node(),
        primary_text_color: text(),
        primary_border_color: edge(),
        line_color: line(),
        secondary_color: group(),
        tertiary_color: group(),
        edge_label_background: ground(),
        cluster_background: group(),
        cluster_border: hairline(),
        background: ground(),
        sequence_actor_fill: node(),
        sequence_actor_border: edge(),
        sequence_actor_line: hairline(),
        sequence_note_fill: group(),
        sequence_note_border: hairline(),
        sequence_activation_fill: node(),
        sequence_activation_border: edge(),
        text_color: text(),
        git_colors: std::array::from_fn(|index| colors[8 + index % 6].clone()),
        git_inv_colors: std::array::from_fn(|_| text()),
        git_branch_label_colors: std::array::from_fn(|_| ground()),
        git_commit_label_color: text(),
        git_commit_label_background: group(),
        git_tag_label_color: text(),
        git_tag_label_background: node(),
        git_tag_label_border: edge(),
        pie_colors: std::array::from_fn(|index| colors[8 + (index + 6) % 12].clone()),
        pie_title_text_size: 18.0,
        pie_title_text_color: text(),
        pie_section_text_size: 16.0,
        pie_section_text_color: text(),
        pie_legend_text_size: 16.0,
        pie_legend_text_color: text(),
        pie_stroke_color: ground(),
        pie_stroke_width: 2.0,
        pie_outer_stroke_width: 0.0,
        pie_outer_stroke_color: ground(),
        pie_opacity: 1.0,
    }
}

pub fn config() -> LayoutConfig {
    let (colors, mut config) = (dark(), LayoutConfig { fast_text_metrics: true, ..Default::default() });
    (config.node_spacing, config.rank_spacing, config.node_padding_x, config.node_padding_y) = (40.0, 52.0, 14.0, 9.0);
    // It would shrink the gaps until edges have to wind around their nodes.
    config.flowchart.auto_spacing.enabled = false;
    let mindmap = &mut config.mindmap;
    (mindmap.section_colors, mindmap.section_line_colors) = (colors[14..].into(), colors[8..14].into());
    mindmap.section_label_colors = vec![colors[5].clone()];
    (mindmap.root_fill, mindmap.root_text) = (Some(colors[7].clone()), Some(colors[0].clone()));
    let boxes = &mut config.requirement;
    [boxes.fill, boxes.box_stroke, boxes.stroke, boxes.divider_color] = [1, 2, 2, 2].map(|index| colors[index].clone());
    [boxes.label_color, boxes.edge_stroke, boxes.edge_label_color, boxes.edge_label_background] =
        [5, 6, 5, 0].map(|index| colors[index].clone());
    // C4 has a family for each of its two dozen shapes.
    if let Ok(Value::Object(mut fields)) = serde_json::to_value(&config.c4) {
        fields
            .iter_mut()
            .filter(|(name, _)| name.to_lowercase().ends_with("family"))
            .for_each(|(_, family)| *family = FAMILY.into());
        config.c4 = serde_json::from_value(fields.into()).unwrap_or_default();
    }
    config
}

/// An agent that fills a node has not seen the theme, so the text is given a colour that reads on that fill.
pub fn contrast_with_fills(graph: &mut Graph) {
    let styles =
        graph.node_styles.values_mut().chain(graph.class_defs.values_mut()).chain(graph.subgraph_styles.values_mut());
    for style in styles.filter(|style| style.text_color.is_none()) {
        if let Some(fill) = style.fill.as_deref().map(str::trim).filter(|fill| !["none", "transparent"].contains(fill))
        {
            let is_dark = Color32::from_hex(fill).is_ok_and(|fill| fill.intensity() < 0.5);
            style.text_color = Some(if is_dark { "#fdfdfd" } else { "#101010" }.into());
        }
    }
}

pub fn recolored(svg: &str, palette: &Palette) -> String {
    // Colours that the renderer does not take from its theme, and which of ours each stands for.
    #[rustfmt::skip]
    const FIXED: [(&str, usize); 18] = [
        ("#131300", 5), ("#333333", 5), ("#444444", 6), ("#E2E8F0", 4), ("#DEDEDE", 4), ("#c7c7f1", 4), ("#ccc", 4),
        ("#ECECFF", 1), ("#f1f1ff", 3), ("#f6f6ff", 3), ("#fbfbff", 1), ("#4e79a7", 8), ("#f28e2c", 9),
        ("#FFE6CC", 15), ("#D5E8D4", 16), ("#F8CECC", 17), ("#FFF2CC", 18), ("#E1D5E7", 19),
    ];
    let (from, to) = (dark(), colors(palette));
    let mut parts: Vec<&str> = svg.split('"').collect();
    for index in 1..parts.len() {
        let (part, is_value) = (parts[index], parts[index - 1].ends_with('='));
        let fixed = || FIXED.iter().find(|(color, _)| *color == part).map(|(_, ours)| *ours);
        if is_value && let Some(ours) = from.iter().position(|color| color == part).or_else(fixed) {
            parts[index] = &to[ours];
        }
    }
    parts.join("\"")
}
