//! Boards are exported, and read back: PDF with poppler, and SVG with an XML parser and resvg.

mod pages;
mod safety;
mod worlds;

use std::process::Command;

use canvas_export::{Format, Options, export, web_body, web_style};
use canvas_model::*;
use resvg::usvg::roxmltree;
use serde_json::{Value, json};

fn card(kind: &str, title: &str, data: Value) -> Component {
    Component { id: title.into(), kind: kind.into(), title: title.into(), data: data.into(), ..Default::default() }
}

fn board(components: Vec<Component>) -> PlacedBoard {
    let board = Board { id: "scout/main".into(), title: "Nightly".into(), columns: 12, components, template: None };
    PlacedBoard { board, agent: Some("scout".into()), updated: 1_782_000_000_000, ..Default::default() }
}

fn text_file(placed: &PlacedBoard, format: Format, options: &Options) -> String {
    String::from_utf8(export(placed, format, options).unwrap()).unwrap()
}

fn svg(placed: &PlacedBoard) -> String {
    text_file(placed, Format::Svg, &Options::default())
}

/// Each `<text>` of some well-formed markup.
fn lines(markup: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(markup).unwrap();
    let words =
        |node: roxmltree::Node| node.descendants().filter(|one| one.is_text()).flat_map(|one| one.text()).collect();
    document.descendants().filter(|node| node.has_tag_name("text")).map(words).collect()
}

/// What one of poppler's programs prints about the board's PDF, or `None` if it is not installed.
fn poppler(placed: &PlacedBoard, program: &str, arguments: &[&str]) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    canvas_export::save(placed, Format::Pdf, &Options::default(), file.path()).unwrap();
    let to_output = (program == "pdftotext").then_some("-");
    let Ok(output) = Command::new(program).args(arguments).arg(file.path()).args(to_output).output() else {
        eprintln!("SKIPPED {}: {program} is not installed", std::thread::current().name().unwrap_or_default());
        return None;
    };
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).unwrap())
}

fn pdf_pages(placed: &PlacedBoard) -> Option<Vec<String>> {
    Some(poppler(placed, "pdftotext", &["-layout"])?.split_terminator('\u{c}').map(String::from).collect())
}

fn examples() -> PlacedBoard {
    let example = |kind: &&canvas_widgets::kinds::Kind| {
        card(kind.name, &format!("A {}", kind.name), serde_json::from_str(kind.example).unwrap())
    };
    board(canvas_widgets::kinds::KINDS.iter().map(example).collect())
}

#[test]
fn every_kind_comes_out_in_every_format_without_its_controls() {
    let placed = examples();
    let picture = svg(&placed);
    let document = roxmltree::Document::parse(&picture).unwrap();
    for Component { title, .. } in &placed.board.components {
        let group = document.descendants().find(|node| node.attribute("aria-label") == Some(title)).unwrap();
        assert!(group.children().count() > 2, "{title} has only its frame and its title");
    }
    let shown = lines(&picture);
    assert!(!shown.iter().any(|line| ["Filter", "Copy CSV", "Run", "Start", "Latest"].contains(&line.as_str())));
    assert!(shown.contains(&"Sense".into()), "a diagram's words are text");
    assert!(picture.contains("data:image/png;base64,") && picture.contains("@font-face"));

    let page = text_file(&placed, Format::Html, &Options::default());
    assert!(picture.len() < 200_000 && page.len() < 400_000, "{} and {} bytes", picture.len(), page.len());
    let frames = page.split(r#"<g role="group""#).skip(1).map(|group| group.split("/>").next().unwrap());
    let darkened = frames.filter(|frame| frame.contains("data-d=")).count();
    assert_eq!(darkened, 2 * placed.board.components.len(), "each card is wide and narrow, and has dark colours");

    let Some(text) = pdf_pages(&placed).map(|pages| pages.concat()) else { return };
    let titles = placed.board.components.iter().map(|card| card.title.as_str());
    for words in titles.chain(["Success rose to 91%.", "4m 23s", "inflation = 0.35", "Evaluation started", "Plan"]) {
        assert!(text.contains(words), "{words:?} is not in\n{text}");
    }
}

#[test]
fn nothing_is_left_scrolled_out_of_sight_or_folded() {
    let many = |each: &dyn Fn(usize) -> Value| Value::from_iter((0..120).map(each));
    let prose = (0..120).map(|index| format!("Paragraph {index}\n\n")).collect::<String>();
    let added = (0..120).map(|index| format!("+added {index}\n")).collect::<String>();
    let wide: Vec<_> = (0..30).map(|index| format!("Heading{index}")).collect();
    let inner = json!({"type": "log", "data": {"entries": many(&|index| json!(format!("nested {index}")))}});
    let names = |word: &str| many(&|index| json!(format!("{word} {index}")));
    let placed = board(vec![
        card("table", "a", json!({"columns": ["Name"], "rows": many(&|index| json!([format!("row {index}")]))})),
        card("table", "b", json!({"columns": wide, "rows": [wide]})),
        card("tree", "c", json!({"nodes": [{"label": "top", "expanded": false, "children": names("leaf")}]})),
        card("checklist", "d", json!({"items": names("task")})),
        card("markdown", "e", json!({"markdown": prose})),
        card("diff", "f", json!({"diff": format!("@@ -0,0 +1,120 @@\n{added}")})),
        card("layout", "g", json!({"children": [inner]})),
        card("chart", "h", json!({"type": "pie", "labels": names("slice"), "values": many(&|_| json!(1))})),
        card("chart", "i", json!({"horizontal": true, "labels": names("bar"), "values": many(&|_| json!(1))})),
        card("embed", "j", json!({"js": prose.replace("Paragraph", "source")})),
        card("metric", &"A long title ".repeat(12), json!({"value": 1})),
    ]);
    let picture = svg(&placed);
    let shown = lines(&picture);
    for word in ["row", "leaf", "task", "Paragraph", "added", "nested", "slice", "bar", "source"] {
        let lost = (0..120).map(|index| format!("{word} {index}")).find(|words| !shown.contains(words));
        assert_eq!(lost, None);
    }
    assert!(shown.contains(&"Heading29".into()) && !shown.iter().any(|line| line.contains('…')));

    let places = card_places(&picture);
    for (index, (title, own)) in places.iter().enumerate() {
        assert!(!places[..index].iter().any(|(_, other)| other.intersects(*own)), "{title} overlaps another card");
    }
}

fn card_places(picture: &str) -> Vec<(String, egui::Rect)> {
    let document = roxmltree::Document::parse(picture).unwrap();
    let place = |group: roxmltree::Node| {
        let (x, y) = group.attribute("transform")?.strip_prefix("translate(")?.strip_suffix(')')?.split_once(' ')?;
        let side = |name| group.first_child()?.attribute(name)?.parse().ok();
        let (corner, size) =
            (egui::pos2(x.parse().ok()?, y.parse().ok()?), egui::vec2(side("width")?, side("height")?));
        Some((group.attribute("aria-label")?.into(), egui::Rect::from_min_size(corner, size)))
    };
    document.descendants().filter_map(place).collect()
}

#[test]
fn past_its_limit_a_card_says_how_much_is_left_out() {
    let entries = Value::from_iter((0..5200).map(|index| format!("entry {index}")));
    let placed = board(vec![
        card("table", "a", json!({"columns": ["Name"], "rows": Value::from_iter((0..5200).map(|_| json!(["x"])))})),
        card("log", "b", json!({"entries": entries})),
    ]);
    let shown = lines(&svg(&placed));
    for words in ["200 more rows left out", "200 earlier rows left out", "entry 200", "entry 5199"] {
        assert!(shown.contains(&words.into()), "{words}");
    }
    let prose = card("markdown", "c", json!({"markdown": "Again\n\n".repeat(2000)}));
    let mut placed = placed;
    placed.board.components.push(prose);
    let shared = lines(&web_body(&placed, &Options::default()).unwrap());
    assert!(shared.contains(&"4,700 more rows left out".into()));
    assert!(shared.iter().any(|line| line.starts_with("About ") && line.ends_with("more lines left out")));
}

#[test]
fn a_persons_arrangement_guests_and_name_are_kept() {
    let metric = |title| card("metric", title, json!({"value": 1}));
    let mut placed = board(vec![metric("First"), metric("Second"), metric("Lent")]);
    placed.lent = vec!["Lent".into()];
    placed.guests = vec![Guest { component: metric("Guest"), world: None, origin: None, is_absent: false }];
    placed.seating.order = ["Guest", "Second", "First"].map(Into::into).into();
    placed.keeping.saved = Some(Saved { name: "Mine".into(), icon: String::new() });
    let picture = svg(&placed);
    assert_eq!(Vec::from_iter(card_places(&picture).into_iter().map(|(title, _)| title)), placed.seating.order);
    assert_eq!(lines(&picture)[0], "Mine");
    let markdown = canvas_widgets::cards::board_markdown(&placed);
    let headings: Vec<_> = markdown.lines().filter(|line| line.starts_with('#')).collect();
    assert_eq!(headings, ["# Mine", "## Guest", "## Second", "## First"]);

    assert!(lines(&svg(&board(Vec::new()))).contains(&"No cards yet".into()));
}

#[test]
fn text_comes_out_as_it_was_written_in_any_script() {
    let written =
        ["a -> b != c", "Привет Ελλάδα", "厨房の扉 상태", "q\u{301}x e\u{301}", "שלום", "مرحبا", "🟢 ok", "नमस्ते"];
    let shown = lines(&svg(&board(vec![card("markdown", "a", json!({"markdown": written.join("\n\n")}))])));
    // A letter that no font here has is drawn as a box, without its marks.
    let has_font = |words: &&&str| !words.starts_with('न') || shown.iter().any(|line| line.contains('्'));
    written.iter().filter(has_font).for_each(|words| assert!(shown.contains(&(*words).into()), "{words} in {shown:?}"));
}

#[test]
fn a_fragment_needs_only_the_shared_style() {
    let body = web_body(&examples(), &Options::default()).unwrap();
    let document = roxmltree::Document::parse(&body).unwrap();
    for class in document.descendants().filter_map(|node| node.attribute("class")) {
        assert!(web_style().contains(&format!(".{class}")), "{class}");
    }
    assert!(!body.contains("@font-face") && !body.contains("style=") && web_style().len() < 600_000);
}

#[test]
fn shapes_gradients_and_pictures_have_their_colours() {
    let pie = json!({"type": "pie", "series": [{"label": "All", "value": 1, "color": "#ff00ff"}]});
    let area = json!({"type": "area", "series": [{"values": [9, 9, 9], "color": "#00aa00"}], "y_min": 0});
    let image = json!({"src": "data:image/gif;base64,R0lGODlhAQABAIAAAHSn/wAAACwAAAAAAQABAAACAkQBADs="});
    let placed = board(vec![card("chart", "a", pie), card("chart", "b", area), card("image", "c", image)]);
    let picture = text_file(&placed, Format::Svg, &Options { theme: Theme::Light, ..Default::default() });
    let tree = resvg::usvg::Tree::from_str(&picture, &Default::default()).unwrap();
    let mut pixels = resvg::tiny_skia::Pixmap::new(tree.size().width() as u32, tree.size().height() as u32).unwrap();
    resvg::render(&tree, Default::default(), &mut pixels.as_mut());
    let colors: Vec<_> = pixels.pixels().iter().map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).collect();
    let count = |is: &dyn Fn(&[u8; 3]) -> bool| colors.iter().filter(|color| is(color)).count();
    assert!(count(&|color| *color == [255, 0, 255]) > 10_000, "the pie is solid");
    assert!(count(&|color| *color == [0x74, 0xa7, 0xff]) > 1000, "the image is there");
    let is_tint = |[red, green, blue]: &[u8; 3]| red == blue && green > red;
    let shades = (150..255).filter(|red| count(&|color| is_tint(color) && color[0] == *red) > 100).count();
    assert!(shades > 20, "the area fades through {shades} shades");
}

#[test]
fn a_board_or_a_lone_card_of_any_width_makes_pages() {
    for columns in [0, 1, 2, 5, 40] {
        let mut placed = examples();
        placed.board.columns = columns;
        assert!(export(&placed, Format::Pdf, &Options::default()).unwrap().starts_with(b"%PDF"));
        for component in std::mem::take(&mut placed.board.components) {
            (placed.board.components, placed.form) = (vec![component], Form::Card);
            let picture = svg(&placed);
            assert!(card_places(&picture).len() == 1 && !lines(&picture).concat().contains("Exported"));
        }
    }
}
