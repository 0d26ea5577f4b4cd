//! Reads sanitised HTML into blocks.

use canvas_model::limits::NESTING;
use scraper::{ElementRef, Html};
use serde_json::{Value, json};

use super::{
    kit::{self, Length, Look},
    model::{Block, Frame, Ink, Marker, Shape},
    paragraph::Flow,
    sanitise, table,
};
use crate::{
    cards::{Reader, fenced},
    kinds::image::Picture,
};

/// Each is read on a thread that all boards share, and a diagram takes milliseconds.
const MOST_FIGURES: usize = 100;

pub fn blocks(html: &str, reader: &mut Reader) -> Block {
    let page = Html::parse_fragment(html);
    Builder { reader, depth: 0, figures: 0 }.contents(page.root_element(), &Look::body())
}

pub struct Builder<'a, 'b> {
    reader: &'a mut Reader<'b>,
    depth: usize,
    figures: usize,
}

impl Builder<'_, '_> {
    pub fn contents(&mut self, parent: ElementRef, look: &Look) -> Block {
        Block::stack(self.children(parent, look, false))
    }

    /// With `apart`, each child is one block, even one that would run on in a line.
    fn children(&mut self, parent: ElementRef, look: &Look, apart: bool) -> Vec<Block> {
        let mut flow = Flow::default();
        self.pour(parent, look, apart, &mut flow);
        flow.finish()
    }

    fn pour(&mut self, parent: ElementRef, look: &Look, apart: bool, flow: &mut Flow) {
        if let Some(arrow) = kit::arrow(parent.value()) {
            flow.write(arrow, look);
        }
        // The parser adds elements of its own to the depth that `tidy` allows.
        if self.depth > 2 * NESTING {
            return parent.text().for_each(|text| flow.write(text, look));
        }
        self.depth += 1;
        let is_row = kit::has(parent.value(), "ck-row");
        for child in parent.children() {
            let Some(child) = ElementRef::wrap(child) else {
                flow.write(child.value().as_text().map_or("", |text| text), look);
                continue;
            };
            let (element, inner) = (child.value(), look.within(child.value()));
            match kit::margins(element, look).or(apart.then_some((None, None))) {
                _ if element.name() == "br" => flow.break_line(look),
                Some((above, below)) => {
                    let mut block = self.block(child, &inner);
                    (block.above, block.below) = (above.unwrap_or(block.above), below.or(block.below));
                    flow.add(block);
                }
                None => {
                    let stands_apart = is_row || kit::has(element, "ck-chip") || kit::has(element, "ck-kpi-unit");
                    flow.begin_run(stands_apart, look);
                    let quote = |mark| if element.name() == "q" { mark } else { "" };
                    flow.write(quote("“"), &inner);
                    self.pour(child, &inner, false, flow);
                    flow.write(quote("”"), &inner);
                }
            }
        }
        self.depth -= 1;
    }

    fn block(&mut self, node: ElementRef, look: &Look) -> Block {
        let element = node.value();
        let cells = || node.child_elements().count();
        let is_block = |child: ElementRef| kit::margins(child.value(), look).is_some();
        let in_a_row = kit::has(element, "ck-row") && node.child_elements().any(is_block);
        let mut block = match (element.name(), kit::grid_columns(element, cells)) {
            ("hr", _) => Block::new(Shape::Rule),
            ("img", _) => self.picture(node, look),
            ("pre", _) => self.code(node, look),
            ("table", _) => table::read(node, look, self),
            (_, None) if in_a_row => self.grid(node, look, cells().min(6)),
            (_, Some(columns)) => self.grid(node, look, columns),
            ("ul" | "ol", _) => self.list(node, look),
            _ if kit::has(element, "ck-section") && cells() == 0 => {
                let mut title = Look { heading: 2, ..look.clone() };
                (title.style.size, title.style.bold, title.style.ink) = (16.5, true, Ink::Strong);
                self.contents(node, &title)
            }
            _ => Block::stack(self.children(node, look, kit::has(element, "ck-stack") || kit::has(element, "ck-kpi"))),
        };
        if let Some(frame) = kit::frame(element) {
            block = block.framed(frame);
        }
        let rules = element.attr("style").unwrap_or_default().split(';').filter_map(sanitise::width_rule);
        for length in element.attr("width").and_then(Length::parse).into_iter().chain(rules) {
            match length {
                Length::Share(share) => block.share = block.share.min(share),
                Length::Points(points) => block.widest = block.widest.min(points),
            }
        }
        let spans = [("ck-span-full", usize::MAX), ("ck-span-2", 2)];
        block.span = spans.into_iter().find(|(class, _)| kit::has(element, class)).map_or(1, |(_, span)| span);
        block
    }

    fn grid(&mut self, node: ElementRef, look: &Look, columns: usize) -> Block {
        let cells = self.children(node, look, true);
        let is_brief = cells.iter().all(|cell| matches!(cell.shape, Shape::Framed(Frame::Tile, _)));
        Block::grid(cells, columns, if is_brief { 104.0 } else { 150.0 }, 8.0).spaced(10.0, None)
    }

    fn list(&mut self, node: ElementRef, look: &Look) -> Block {
        let first: u32 = node.attr("start").and_then(|start| start.parse().ok()).unwrap_or(1);

        let digits = first.saturating_add(node.child_elements().count().saturating_sub(1) as u32).max(1).ilog10() + 1;
        let (mut flow, mut value) = (Flow::default(), first);
        for child in node.children() {
            let Some(element) = ElementRef::wrap(child) else {
                flow.write(child.value().as_text().map_or("", |text| text), look);
                continue;
            };
            let block = self.block(element, &look.within(element.value()));
            if element.value().name() != "li" {
                flow.add(block);
                continue;
            }
            let task = element.descendent_elements().take(3).find(|inner| inner.value().name() == "input");
            let is_own = |task: &ElementRef| task.ancestors().take(2).any(|above| above == *element);
            let marker = match task.filter(is_own) {
                Some(task) => Marker::Task { done: task.attr("checked").is_some() },
                None if node.value().name() == "ol" => Marker::Number { value, digits },
                None => Marker::Bullet,
            };
            value = value.saturating_add(1);
            flow.add(block.framed(Frame::Item(marker)).spaced(3.0, None));
        }
        Block::stack(flow.finish())
    }

    fn picture(&mut self, node: ElementRef, look: &Look) -> Block {
        let (source, alt) = (node.attr("data-src").unwrap_or_default(), node.attr("alt").unwrap_or_default());
        match Picture::read(source, alt, self.reader) {
            Ok(picture) => Block::new(Shape::Picture { picture, align: look.align, link: look.style.link.clone() }),
            Err(reason) => Block::notice(&reason, &[alt, &Picture::brief(source)]).framed(Frame::Callout(Ink::Warning)),
        }
    }

    fn code(&mut self, node: ElementRef, look: &Look) -> Block {
        let is_break = |inner: &scraper::Node| inner.as_element().is_some_and(|element| element.name() == "br");
        let text = |inner| if is_break(inner) { "\n" } else { scraper::Node::as_text(inner).map_or("", |text| text) };
        let source: String = node.descendants().map(|inner| text(inner.value())).collect();
        let language: String = node.attr("lang").unwrap_or_default().to_lowercase();
        let language: String =
            language.chars().filter(|c| c.is_alphanumeric() || "+#-".contains(*c)).take(32).collect();
        let figure = (node.attr("data-figure") == Some("true")).then(|| self.figure(&language, &source));
        figure.flatten().unwrap_or_else(|| Block::code(language, source, look))
    }

    fn figure(&mut self, language: &str, source: &str) -> Option<Block> {
        let (kind, data) = match language {
            "mermaid" => ("diagram", Ok(json!({ "mermaid": source }))),
            "chart" | "kpi" | "table" => (language, serde_json::from_str::<Value>(source)),
            _ => return None,
        };
        self.figures += 1;
        let problem = match data {
            _ if self.figures > MOST_FIGURES => format!("Fences after the first {MOST_FIGURES} figures stay code"),
            Err(error) => format!("A {language} fence stays code, because it is not JSON: {error}"),
            Ok(data) => {
                let card = self.reader.nested(kind, "", &data).into();
                return Some(Block::new(Shape::Figure { card, fence: fenced(language, source) }));
            }
        };
        self.reader.warn(problem);
        None
    }
}
