//! ASCII STL: words, which writers spread over lines as they please.

use glam::DVec3;

use super::Facets;
use crate::{
    error::{Result, ensure, fault, quote},
    input::{Input, text},
    obj::number,
};

/// Reaches into a binary file's first triangles.
const SAMPLE_BYTES: usize = 1024;

fn sample(head: &[u8]) -> &[u8] {
    &head[..head.len().min(SAMPLE_BYTES)]
}

pub fn is_text(head: &[u8]) -> bool {
    !sample(head).contains(&0)
}

pub fn recognises(head: &[u8]) -> bool {
    let start = text(sample(head)).to_ascii_lowercase();
    start.trim_start().starts_with("solid") && start.contains("facet") && start.contains("vertex")
}

#[derive(Default)]
struct Reader {
    facets: Facets,
    in_solid: bool,
    after_outer: bool,
    /// The coordinates so far, inside a loop.
    coordinates: Option<Vec<f64>>,
    vertices: usize,
}

pub fn read(input: &mut Input) -> Result<Facets> {
    let mut reader = Reader::default();
    while let Some(line) = input.line()? {
        line.parse(|text| reader.line(text))?;
    }
    ensure!(
        !reader.in_solid && reader.coordinates.is_none(),
        "line {}: the file is cut short: it ends without endsolid",
        input.lines_read()
    );
    Ok(reader.facets)
}

impl Reader {
    fn line(&mut self, text: &str) -> Result<()> {
        // A solid's name may hold any words.
        let mut in_name = false;
        for word in text.split_ascii_whitespace() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            let after_outer = std::mem::replace(&mut self.after_outer, is("outer"));
            match &mut self.coordinates {
                Some(coordinates) if is("vertex") || is("endloop") => {
                    let (found, needed) = (coordinates.len(), 3 * self.vertices);
                    ensure!(found == needed, "the vertex before this has {} of 3 coordinates", found + 3 - needed);
                    if is("vertex") { self.vertices += 1 } else { self.close_loop()? }
                }
                Some(coordinates) => {
                    ensure!(coordinates.len() < 3 * self.vertices, "expected vertex or endloop, not {}", quote(word));
                    coordinates.push(number(word)?);
                }
                None if is("loop") && after_outer => {
                    (self.coordinates, self.vertices, self.in_solid, in_name) = (Some(Vec::new()), 0, true, false);
                }
                None if in_name => {}
                None if is("solid") || is("endsolid") => {
                    (self.in_solid, in_name) = (is("solid") && !is_spaced_end(text), true);
                }
                None if is("vertex") => return Err(fault!("this vertex is outside any outer loop")),
                None => {}
            }
        }
        Ok(())
    }

    fn close_loop(&mut self) -> Result<()> {
        let coordinates = self.coordinates.take().unwrap_or_default();
        let corners: Vec<_> = coordinates.as_chunks().0.iter().copied().map(DVec3::from_array).collect();
        ensure!(corners.len() >= 3, "a facet needs 3 vertices, but this one has {}", corners.len());
        corners[1..].windows(2).for_each(|edge| self.facets.push([corners[0], edge[0], edge[1]], None));
        Ok(())
    }
}

/// Some writers close with "end solid".
fn is_spaced_end(line: &str) -> bool {
    line.split_ascii_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("end"))
}
