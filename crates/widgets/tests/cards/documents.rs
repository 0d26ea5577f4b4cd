use std::io::Cursor;

use base64::{Engine, engine::general_purpose::STANDARD};
use canvas_model::{Component, Text, Theme};
use canvas_widgets::{
    cards::{Blind, Card, CardState, Feed, FeedData, Ruler, Stage, Texture},
    kinds, theme,
};
use egui::{OutputCommand, Rect, accesskit::Role, pos2, vec2};
use egui_kittest::{Harness, kittest::Queryable};
use image::{ImageEncoder, ImageFormat, Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::{Bench, component, read, shown};

fn html(html: &str) -> Card {
    read("html", json!({ "html": html }))
}

fn markdown(markdown: &str) -> Card {
    read("markdown", json!({ "markdown": markdown }))
}

fn inline(bytes: &[u8]) -> String {
    format!("data:image/png;base64,{}", STANDARD.encode(bytes))
}

fn encoded(pixels: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    pixels.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn place(harness: &Harness<Bench>, label: &str) -> Rect {
    harness.get_by_label(label).rect()
}

fn scroll(harness: &mut Harness<Bench>, x: f32, y: f32) {
    let (unit, phase) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
    harness.hover_at(pos2(200.0, 50.0));
    harness.event(egui::Event::MouseWheel { unit, phase, delta: -vec2(x, y), modifiers: Default::default() });
    harness.run_steps(8);
}

#[test]
fn the_examples_draw_with_no_warning() {
    for name in ["html", "markdown", "diagram", "image", "layout"] {
        let card = read(name, serde_json::from_str(kinds::find(name).unwrap().example).unwrap());
        assert_eq!(card.problems, [""; 0], "{name}");
        assert!(!shown(card).state().card.markdown().is_empty());
        assert!(!read(name, json!({"other": 1})).problems.is_empty(), "{name}");
    }
}

#[test]
fn scripts_styles_and_other_links_are_dropped_and_the_agent_is_told() {
    let source = "<style>p{color:red}</style><p onclick='run()' class='big' style='position:fixed'>Kept \
        <a href='javascript:run()'>link</a><script>if (a<b) run()</script></p>";
    for card in [html(source), markdown(&format!("\n{source}\n\n[text](javascript:run()) <script>run()</script>"))] {
        assert!(card.markdown().starts_with("Kept link") && !card.markdown().contains("run"), "{}", card.markdown());
        assert!(card.problems.iter().any(|problem| problem.contains("<style>")));
        let harness = shown(card);
        harness.get_by_label("Kept link");
        assert!(harness.query_by_role(Role::Link).is_none());
    }
    assert_eq!(markdown("[a](javascript:run())").markdown(), "a");
}

#[test]
fn a_click_opens_a_link() {
    let mut harness = shown(markdown("日本語 office → see [the run](https://example.com/?a=1&b=2) for more"));
    harness.get_by_label("the run").click();
    harness.step();
    let commands = &harness.output().platform_output.commands;
    assert!(matches!(&commands[..], [OutputCommand::OpenUrl(open)] if open.url == "https://example.com/?a=1&b=2"));
}

#[test]
fn angle_brackets_in_prose_are_text() {
    for prose in ["A Vec<String> or Box<S>, if a <b and c> d", "Pass <path> to <script>", "x <y", "<T>"] {
        shown(markdown(prose)).get_by_label(prose);
    }
    shown(html("<p>A Vec<String>, if a <b</p>")).get_by_label("A Vec<String>, if a <b");
}

#[test]
fn markdown_exports_as_written_and_html_as_markdown() {
    let source = "Title\n=====\n* some __bold__ `<b>`\n";
    for data in [json!(source), json!({ "text": source }), json!({ "body": source })] {
        assert_eq!(read("markdown", data).markdown(), source);
    }
    assert_eq!(markdown("```\nleft open").markdown(), "```\nleft open\n```");
    assert!(markdown(&"a".repeat(5 << 20)).problems[0].contains("longer than 4 MB"));
    let page = html(
        "<h2>Runs</h2><p>A <b>bold</b> <a href='https://a.org/(x)'>link</a> *</p><ol start=9><li>one<li><code>two</code>\
        </ol><table><tr><th>a<th>b<tr><td rowspan=2>1|<td>2<tr><td>3</table><pre>x\n  y</pre>",
    );
    let wanted = "## Runs\n\nA **bold** [link](https://a.org/%28x%29) \\*\n\n9. one\n10. `two`\n\n\
        | a | b |\n| --- | --- |\n| 1\\| | 2 |\n|  | 3 |\n\n```\nx\n  y\n```";
    assert_eq!(page.markdown(), wanted);
}

#[test]
fn a_grid_has_fewer_columns_when_narrow_and_widths_are_bounded() {
    let cells = ["a", "b", "c", "d"].map(|name| format!("<div class='ck-card'>{name}</div>")).concat();
    let widths = "<p style='width: 9999px'>wide</p><p style='max-width:50%'>half</p>";
    let mut harness = shown(html(&format!("<div class='ck-grid-4'>{cells}</div>{widths}")));
    assert!((place(&harness, "wide").width() - 2.0 * place(&harness, "half").width()).abs() < 1.0);
    for (width, rows) in [(900.0, 1), (480.0, 2), (200.0, 4)] {
        harness.set_size(vec2(width, 400.0));
        harness.run();
        let mut tops = Vec::from(["a", "b", "c", "d"].map(|name| place(&harness, name).top()));
        tops.dedup();
        assert_eq!(tops.len(), rows);
        assert!(place(&harness, "wide").right() < width);
    }
}

#[test]
fn only_fences_at_column_zero_with_valid_data_are_figures() {
    let card = markdown("```mermaid\ngraph LR\na-->b\n```\n\n ```mermaid\n indented\n ```\n\n```kpi\n{broken\n```");
    assert!(matches!(&card.problems[..], [problem] if problem.contains("not JSON")), "{:?}", card.problems);
    let harness = shown(card);
    harness.get_by_role(Role::Image);
    harness.get_by_label("indented");
    harness.get_by_label("{broken");
}

#[test]
fn a_long_document_draws_what_is_in_sight_and_scrolls_to_its_end() {
    let lines = |pattern: &str| String::from_iter((0..3000).map(|n| pattern.replace('N', &n.to_string())));
    let table = format!("|a|\n|-|\n{}", lines("|line N|\n"));
    let code = format!("```\n{}```", lines("line N\n"));
    for source in [lines("line N\n\n"), format!("> - a\n{}", lines(">   - line N\n")), table, code, lines("line N ")] {
        let mut harness = shown(markdown(&source));
        assert!(harness.query_all_by_label_contains("line").count() < 20);
        assert!(harness.query_by_label_contains("line 2999").is_none());
        (0..3).for_each(|_| scroll(&mut harness, 0.0, 1e6));
        assert!(harness.get_by_label_contains("line 2999").rect().bottom() <= 300.0);
    }
}

#[test]
fn a_wide_table_scrolls_sideways() {
    let cells = String::from_iter((0..30).map(|n| format!("<td>column{n}")));
    let mut harness = shown(html(&format!("<table><tr>{cells}</table>")));
    scroll(&mut harness, 1e5, 0.0);
    assert!(place(&harness, "column29").right() < 480.0 && place(&harness, "column29").height() < 25.0);
}

#[test]
fn deep_nesting_is_flattened_and_keeps_its_text() {
    let nested = |tag: &str| html(&format!("{}core", tag.repeat(5000)));
    let deep = ["<div class='ck-card'>", "<b>", "<table><tr><td>", "<ul><li>"].map(nested);
    for card in deep.into_iter().chain([markdown(&format!("{} core", ">".repeat(20_000)))]) {
        assert!(card.problems[0].contains("nested") && card.markdown().contains("core"));
        Ruler::default().height(&card, 300.0);
    }
}

#[test]
fn any_jumble_of_markup_draws_and_exports_no_html() {
    let pieces: Vec<_> = "<div class='ck-grid-3'>§<p class='ck-card ck-span-2' style='width:1%'>§</div>§</p>§<table>§<tr>§\
        <td colspan=3 rowspan=2>§</table>§<ul>§<li>§<pre>§</pre>§<code>§</code>§<span class=ck-chip>§<a href=https://a.b>§\
        <script>§</script>§<img src=x onerror=y>§&lt;script>§<!--§<§\"§`§```§\n§\n\n§- §> §|a|\n|-|\n§**§![§](x)§\\§語§ word "
        .split('§')
        .collect();
    let (mut random, ruler) = (fastrand::Rng::with_seed(3), Ruler::default());
    for _ in 0..100 {
        let source = String::from_iter((0..24).map(|_| pieces[random.usize(..pieces.len())]));
        for card in [html(&source), markdown(&source)] {
            assert!(!card.problems.iter().any(|problem| problem.contains("could not be read")), "{source:?}");
            assert!(ruler.height(&card, 72.0 + random.f32() * 800.0).is_finite());
            let is_html =
                |event| matches!(event, pulldown_cmark::Event::Html(_) | pulldown_cmark::Event::InlineHtml(_));
            let export = card.markdown();
            assert!(
                !pulldown_cmark::Parser::new_ext(&export, pulldown_cmark::Options::ENABLE_TABLES).any(is_html),
                "{source:?} gave {export:?}"
            );
        }
    }
}

#[test]
fn fed_markdown_shows_the_latest_row() {
    let card = Card::read(&Component { layers: vec!["notes".into()], ..component("markdown", Value::Null) });
    let show = |ui: &mut egui::Ui, (text, state): &mut (Text, CardState)| {
        if theme::apply(ui.ctx(), Theme::Light) {
            let feeds = [Feed { path: "notes", unit: "", data: FeedData::Lines(vec![(0.0, text)]) }];
            card.show(ui, &mut Stage::new(state, &mut Blind, &feeds));
        }
    };
    let mut harness = Harness::builder().with_size([152.0, 100.0]).build_ui_state(show, Default::default());
    for goal in ["sofa", "stairs"] {
        harness.state_mut().0.text = format!("Find the **{goal}**");
        harness.run();
        harness.get_by_label(&format!("Find the {goal}"));
    }
}

#[test]
fn detections_lie_on_their_image_and_probabilities_keep_the_chosen_action() {
    let fed = |kind, feeds: Vec<Feed>, label: &str| {
        let card = Card::read(&Component { layers: vec!["x".into()], ..component(kind, Value::Null) });
        let mut harness = Harness::builder().with_size([232.0, 160.0]).build_ui(|ui| {
            if theme::apply(ui.ctx(), Theme::Dark) {
                card.show(ui, &mut Stage::new(&mut CardState::default(), &mut Blind, &feeds));
            }
        });
        harness.run();
        let image = harness.output().shapes.iter().find(|one| one.shape.texture_id() == egui::TextureId::User(7));
        (harness.get_by_label(label).rect(), image.map(|one| one.shape.visual_bounding_rect()))
    };
    let feed = |data| Feed { path: "x", unit: "", data };
    let texture = Texture { id: egui::TextureId::User(7), size: vec2(640.0, 480.0) };
    let found =
        [canvas_model::Detection { bounds: [320.0, 0.0, 640.0, 240.0], label: "sofa".into(), score: Some(0.9) }];
    let feeds =
        vec![feed(FeedData::Picture { texture, range: None, classes: vec![] }), feed(FeedData::Detections(&found))];
    let (frame, image) = fed("image", feeds, "sofa 0.90");
    assert!(
        frame.left_bottom().distance(image.unwrap().center()) < 1.5
            && frame.right_top().distance(image.unwrap().right_top()) < 1.5
    );

    let (names, values) = (0..40).map(|action| (format!("a{action}"), action as f32 / 1000.0)).unzip();
    let odds = canvas_model::Probabilities { names, values, chosen: Some(0) };
    let [chosen, likeliest] =
        ["a0 0.00", "a39 0.04"].map(|label| fed("chart", vec![feed(FeedData::Probabilities(&odds))], label).0);
    assert!(chosen.top() < likeliest.top());
}

#[test]
fn a_fed_depth_frame_keeps_its_shape_under_its_scale() {
    let card = Card::read(&Component { layers: vec!["depth".into()], ..component("image", Value::Null) });
    let texture = Texture { id: egui::TextureId::User(7), size: vec2(640.0, 480.0) };
    let show = |ui: &mut egui::Ui| {
        if theme::apply(ui.ctx(), Theme::Dark) {
            let feeds = [Feed {
                path: "depth",
                unit: "m",
                data: FeedData::Picture { texture, range: Some((0.5, 8.0)), classes: vec![] },
            }];
            card.show(ui, &mut Stage::new(&mut CardState::default(), &mut Blind, &feeds));
        }
    };
    let mut harness = Harness::builder().with_size([232.0, 208.0]).build_ui(show);
    harness.run();
    let shapes = || harness.output().shapes.iter().map(|clipped| &clipped.shape);
    let frame = shapes().find(|shape| shape.texture_id() == texture.id).unwrap().visual_bounding_rect();
    let scale = shapes().find(|shape| matches!(shape, egui::Shape::Text(text) if text.galley.text() == "8 m")).unwrap();
    assert!((frame.aspect_ratio() - 4.0 / 3.0).abs() < 0.02 && scale.visual_bounding_rect().bottom() < frame.top());
}

#[test]
fn images_come_from_the_board_s_media_wherever_they_are() {
    let pixels = RgbaImage::from_pixel(40, 20, Rgba([200, 100, 0, 128]));
    for (kind, data) in [
        ("image", json!({"url": "a&b.png"})),
        ("html", json!("<img src='a&amp;b.png'>")),
        ("markdown", json!("![](a&b.png)")),
    ] {
        let with = |fetched| {
            Card::read(&Component {
                media: canvas_model::Media::from([("a&b.png".into(), fetched)]),
                ..component(kind, data.clone())
            })
        };
        for format in [ImageFormat::Png, ImageFormat::WebP] {
            let harness = shown(with(Ok(inline(&encoded(&pixels, format)).into())));
            assert_eq!(harness.state().pictures.shown[0].get_pixel(0, 0).0, [100, 50, 0, 128]);
        }
        let refused = shown(with(Err("It is outside the workspace".into())));
        refused.get_by_label("It is outside the workspace");
        refused.get_by_label("a&b.png");
        assert_eq!(refused.state().card.problems, ["It is outside the workspace"]);
        assert!(refused.state().card.sources.contains("a&b.png"));
    }
}

#[test]
fn a_photograph_is_turned_upright_and_shrunk_to_its_card() {
    let mut bytes = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut bytes);
    // One TIFF field: orientation 6, a quarter turn.
    encoder.set_exif_metadata(b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".into()).unwrap();
    encoder.write_image(&[90; 600 * 300], 600, 300, image::ExtendedColorType::L8).unwrap();
    let harness = shown(read("image", json!({"src": inline(&bytes), "alt": "Hall", "caption": "Frame 14"})));
    assert_eq!(harness.state().pictures.shown[0].dimensions(), (128, 256));
    assert!(
        place(&harness, "Hall").aspect_ratio() < 0.51
            && place(&harness, "Hall").bottom() < place(&harness, "Frame 14").top()
    );
}

#[test]
fn huge_and_broken_images_are_refused_in_place() {
    let mut bomb = encoded(&RgbaImage::new(1, 1), ImageFormat::Gif);
    bomb[6..10].copy_from_slice(&[0xff, 0x3f, 0xff, 0x3f]);
    for (source, reason) in [
        (inline(&bomb), "16383 × 16383"),
        (inline(b"<svg/>"), "must be a PNG"),
        ("data:image/png;base64,?".into(), "not valid"),
    ] {
        let harness = shown(read("image", json!({ "src": source })));
        harness.get_by_label_contains(reason);
        assert!(harness.state().pictures.shown.is_empty() && harness.state().card.problems.len() == 1);
    }
}

#[test]
fn a_diagram_is_themed_sharp_and_scrolls_when_wide() {
    let chain = Vec::from_iter((0..6).map(|n| format!("participant Service{n}"))).join("\n");
    let mut harness =
        shown(read("diagram", json!({"code": format!("sequenceDiagram\n{chain}\nService0->>Service5: 計画")})));
    assert!(!harness.state().state.takes_wheel.is_empty());
    let height = |harness: &Harness<Bench>| harness.state().pictures.shown[1].height();
    let (coarse, card) = (height(&harness), theme::Palette::of(Theme::Dark).card.to_array());
    assert_eq!(harness.state().pictures.shown[1].get_pixel(2, 2).0, card);
    harness.set_pixels_per_point(3.0);
    harness.run();
    assert!(height(&harness).abs_diff(3 * coarse) <= 3);
}

#[test]
fn a_large_diagram_is_laid_out_once_it_is_shown() {
    let chain = String::from_iter((0..24).map(|n| format!("n{n}-->n{}\n", n + 1)));
    let harness = shown(read("diagram", json!({"source": format!("graph TD\n{chain}")})));
    assert!(harness.get_by_role(Role::Image).rect().height() > 1000.0);
    assert!(harness.state().pictures.shown.iter().all(|tile| tile.height() <= 1024));
}

#[test]
fn a_diagram_that_cannot_be_drawn_shows_why_and_its_source() {
    let many = String::from_iter((0..400).map(|n| format!("n{n}-->n{}\n", n * 7 % 400)));
    let product = Vec::from_iter((0..900).map(|n| format!("n{n}"))).join(" & ");
    for (source, reason) in [
        ("boxes and arrows".into(), "does not parse"),
        (format!("graph TD\n{many}"), "split it up"),
        (format!("graph TD\n{product} --> {product}"), "too many &"),
        ("block-beta\ncolumns 99999999999\na".into(), "columns wide"),
        (format!("graph TD\n{}", "a".repeat(20_000)), "longer than"),
    ] {
        let harness = shown(read("diagram", json!(source)));
        harness.get_by_label_contains(reason);
        assert!(harness.query_all_by_label_contains(&source[..12]).any(|label| label.rect().top() > 40.0));
    }
}

#[test]
fn a_row_falls_to_a_column_and_a_bad_child_spoils_only_itself() {
    let children =
        json!([{"type": "markdown", "data": {"text": "left"}}, {"kind": "html", "payload": {"html": "right"}}]);
    let mut harness = shown(read("layout", json!({"direction": "row", "spacing": 8, "children": children})));
    assert_eq!(place(&harness, "left").top(), place(&harness, "right").top());
    harness.set_size(vec2(200.0, 300.0));
    harness.run();
    assert_eq!(place(&harness, "left").left(), place(&harness, "right").left());

    let harness = shown(read(
        "layout",
        json!([{"type": "hologram", "data": 1}, {"type": "markdown", "title": "T", "text": "fine"}]),
    ));
    harness.get_by_label_contains("no component type");
    harness.get_by_label("fine");
    assert!(harness.state().card.markdown().ends_with("### T\n\nfine"));
}

#[test]
fn layouts_nest_to_the_limit() {
    let nest = |depth| {
        let wrap = |child, _| json!({"type": "layout", "data": {"direction": "row", "children": [child]}});
        read("layout", (0..depth).fold(json!({"type": "markdown", "data": "core"}), wrap)["data"].take())
    };
    assert_eq!(nest(32).problems, [""; 0]);
    shown(nest(32)).get_by_label("core");
    assert!(nest(40).problems[0].contains("too deeply"));
}

fn rectangles(harness: &Harness<Bench>, wanted: impl Fn(&egui::epaint::RectShape) -> bool) -> Vec<Rect> {
    let rect = |shape: &egui::Shape| match shape {
        egui::Shape::Rect(shape) if wanted(shape) => Some(shape.rect),
        _ => None,
    };
    harness.output().shapes.iter().filter_map(|clipped| rect(&clipped.shape)).collect()
}

#[test]
fn a_mermaid_error_names_the_line_at_fault_and_not_the_header() {
    let source = "flowchart LR\n  A --> B\n  B -->";
    let harness = shown(read("diagram", json!({ "mermaid": source })));
    harness.get_by_label("\"mermaid\" does not parse: invalid flowchart edge syntax: B -->");
    harness.get_by_label(source);
    let card = &harness.state().card;
    assert!(card.problems[0].contains("B -->. Valid data") && card.markdown().contains(source));
}

#[test]
fn a_footnote_keeps_its_text() {
    let harness = shown(markdown("It rose[^1].\n\n[^1]: note"));
    assert_eq!(harness.state().card.problems, [""; 0]);
    assert!(place(&harness, "It rose[1].").bottom() <= place(&harness, "[1] note").top());
}

#[test]
fn inline_code_that_wraps_leaves_no_slivers() {
    for words in 20..50 {
        let harness = shown(markdown(&format!("{} `{}` after", "il ".repeat(words), "long_name.".repeat(6))));
        let backings = rectangles(&harness, |shape| shape.fill == theme::Palette::of(Theme::Dark).raised);
        assert!(!backings.is_empty() && backings.iter().all(|rect| rect.width() > 6.0), "{backings:?}");
    }
}

#[test]
fn a_layout_s_frames_reach_the_foot_of_a_tall_card() {
    let card = read("layout", json!({"direction": "row", "children": ["Before", "After"]}));
    assert!(Ruler::default().height(&card, 480.0) < 100.0);
    let frames = rectangles(&shown(card), |shape| shape.stroke.width > 0.0);
    assert!(frames.len() == 2 && frames.iter().all(|rect| (270.0..300.0).contains(&rect.bottom())), "{frames:?}");
}

#[test]
fn charts_kpis_and_tables_are_drawn_in_fences_and_in_layouts() {
    let kinds = ["chart", "kpi", "table"].map(|name| (name, kinds::find(name).unwrap().example));
    for (name, example) in kinds {
        let data: Value = serde_json::from_str(example).unwrap();
        let words = |card: Card| {
            assert_eq!(card.problems, [""; 0], "{name}");
            let text = |one: &egui::epaint::ClippedShape| match &one.shape {
                egui::Shape::Text(text) => Some(text.galley.text().to_owned()),
                _ => None,
            };
            Vec::from_iter(shown(card).output().shapes.iter().filter_map(text))
        };
        let alone = words(read(name, data.clone()));
        let fenced = markdown(&format!("```{name}\n{example}\n```"));
        for nested in [words(fenced), words(read("layout", json!([{"type": name, "data": data}])))] {
            let mut names = alone.iter().filter(|text| text.starts_with(char::is_alphabetic));
            assert!(names.all(|text| nested.contains(text)), "{alone:?} {nested:?}");
        }
    }
}
