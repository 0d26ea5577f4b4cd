//! An OBJ file's statements, gathered into lists.

use std::collections::{BTreeSet, HashMap};

use glam::{DVec3, Vec3};

use super::{number, statement};
use crate::{
    error::{Result, ensure, fault, quote},
    input::Input,
    number::Number,
    vertex::Colors,
};

/// Stands for an index that a corner leaves out, and is beyond any list.
pub const ABSENT: u32 = u32::MAX;
const LISTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

/// Indices of a position, a texture coordinate and a normal.
pub type Corner = [u32; 3];

pub struct Face {
    /// Where its corners end in [`Model::corners`].
    pub end: usize,
    /// An index into [`Model::materials`].
    pub material: usize,
}

#[derive(Default)]
pub struct Model {
    pub positions: Vec<DVec3>,
    pub uvs: Vec<[f32; 2]>,
    pub normals: Vec<Vec3>,
    pub corners: Vec<Corner>,
    pub faces: Vec<Face>,
    /// The names that faces use. Those before any `usemtl` use the empty one.
    pub materials: Vec<String>,
    pub libraries: BTreeSet<String>,
    pub warnings: Vec<String>,
    /// As far as the last vertex that has one.
    colors: Vec<Option<[f32; 3]>>,
}

#[derive(Default)]
struct Reader {
    model: Model,
    line: u64,
    material_name: String,
    material: Option<usize>,
    material_ids: HashMap<String, usize>,
    /// For each list, the highest index into it and the line of that. A face may come before its vertices.
    highest: [(u64, u64); 3],
    /// The line of the first, and how many.
    thin_faces: Option<(u64, usize)>,
    has_curves: bool,
    announced_faces: usize,
}

impl Model {
    pub fn read(input: &mut Input) -> Result<Self> {
        let (mut reader, mut continued) = (Reader::default(), String::new());
        while let Some(line) = input.line()? {
            reader.line = line.number;
            // Comments and names may end with a Windows folder.
            let may_continue = !continued.is_empty() || line.text.starts_with(['v', 'f', 'l', 'V', 'F', 'L']);
            match line.text.strip_suffix('\\').filter(|_| may_continue) {
                Some(start) => continued.extend([start, " "]),
                None if continued.is_empty() => line.parse(|text| reader.statement(text))?,
                None => line.parse(|text| reader.statement(&(std::mem::take(&mut continued) + text)))?,
            }
        }
        ensure!(continued.is_empty(), "line {}: the file is cut short: this line is continued by none", reader.line);
        reader.finish()
    }

    /// One for each vertex, or none.
    pub fn vertex_colors(&self) -> Vec<[u8; 3]> {
        if self.colors.is_empty() {
            return Vec::new();
        }
        let mut given = Colors::new(Some(Number::F32));
        self.colors.iter().flatten().for_each(|color| given.push(*color));
        let mut given = given.into_bytes().into_iter();
        let color = |index| self.colors.get(index).copied().flatten().and_then(|_: [f32; 3]| given.next());
        (0..self.positions.len()).map(color).map(|color| color.unwrap_or([u8::MAX; 3])).collect()
    }

    fn counts(&self) -> [usize; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()]
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split('#').next().unwrap_or_default().split_ascii_whitespace()
}

/// The first `N` numbers, of which `least` must be there, and how many were.
fn numbers<const N: usize>(text: &str, least: usize) -> Result<([f64; N], usize)> {
    let (mut values, mut count) = ([0.0; N], 0);
    for (value, word) in values.iter_mut().zip(words(text)) {
        (*value, count) = (number(word)?, count + 1);
    }
    ensure!(count >= least, "found {count} numbers, but need {least}");
    Ok((values, count))
}

impl Reader {
    fn statement(&mut self, text: &str) -> Result<()> {
        let (keyword, rest) = statement(text);
        let is = |name: &str| keyword.eq_ignore_ascii_case(name);
        let model = &mut self.model;
        if is("v") {
            let ([x, y, z, color @ ..], count) = numbers::<6>(rest, 3)?;
            if count == 6 {
                model.colors.resize(model.positions.len(), None);
                model.colors.push(Some(color.map(|channel| channel as f32)));
            }
            model.positions.push(DVec3::new(x, y, z));
        } else if is("f") {
            self.face(rest)?;
        } else if is("vt") {
            model.uvs.push(numbers(rest, 1)?.0.map(|value| if value.is_finite() { value as f32 } else { 0.0 }));
        } else if is("vn") {
            model.normals.push(DVec3::from(numbers(rest, 3)?.0).normalize_or_zero().as_vec3());
        } else if is("usemtl") {
            (self.material_name, self.material) = (rest.into(), None);
        } else if is("mtllib") {
            model.libraries.insert(rest.into());
        } else if is("l") || is("curv") || is("surf") {
            self.has_curves = true;
        } else if let Some(count) = text.strip_prefix("# Faces: ") {
            // MeshLab's comment is all that tells when a file was cut between two lines.
            self.announced_faces = count.parse().unwrap_or(0);
        }
        Ok(())
    }

    fn face(&mut self, text: &str) -> Result<()> {
        let start = self.model.corners.len();
        for word in words(text) {
            let mut corner = [ABSENT; 3];
            for (list, index) in word.split('/').take(3).enumerate() {
                // Some writers put 0 for what a corner lacks.
                if list == 0 || !["", "0"].contains(&index) {
                    corner[list] = self.index(list, index)?;
                }
            }
            self.model.corners.push(corner);
        }
        if self.model.corners.len() < start + 3 {
            self.model.corners.truncate(start);
            self.thin_faces.get_or_insert((self.line, 0)).1 += 1;
            return Ok(());
        }
        let material = *self.material.get_or_insert_with(|| {
            *self.material_ids.entry(self.material_name.clone()).or_insert_with_key(|name| {
                self.model.materials.push(name.clone());
                self.model.materials.len() - 1
            })
        });
        self.model.faces.push(Face { end: self.model.corners.len(), material });
        Ok(())
    }

    fn index(&mut self, list: usize, word: &str) -> Result<u32> {
        let (name, count) = (LISTS[list], self.model.counts()[list]);
        let written: i32 = word.parse().map_err(|_| fault!("{} is not the index of a {name}", quote(word)))?;
        ensure!(written != 0, "a face names {name} 0, but they count from 1");
        let index = if written < 0 { count as i64 + i64::from(written) } else { i64::from(written) - 1 };
        ensure!(index >= 0, "a face names {name} {written}, but only {count} come before it");
        if index as u64 >= self.highest[list].0 {
            self.highest[list] = (index as u64 + 1, self.line);
        }
        Ok(index as u32)
    }

    fn finish(mut self) -> Result<Model> {
        let counts = self.model.counts();
        for (list, (highest, line)) in self.highest.into_iter().enumerate() {
            let (name, count) = (LISTS[list], counts[list]);
            // Some writers name normals and texture coordinates in every face, and write none.
            let holds = highest <= count as u64 || (list > 0 && count == 0);
            ensure!(holds, "line {line}: a face names {name} {highest}, but the file has {count}");
        }
        let warnings = &mut self.model.warnings;
        let faces = self.model.faces.len() + self.thin_faces.map_or(0, |(_, count)| count);
        if faces < self.announced_faces {
            warnings.push(format!(
                "the file may be cut short: it announces {} faces, but has {faces}",
                self.announced_faces
            ));
        }
        if let Some((line, count)) = self.thin_faces {
            warnings.push(format!("line {line}: a face with under 3 corners is left out ({count} in all)"));
        }
        if self.has_curves {
            warnings.push("lines, curves and free-form surfaces are not shown".into());
        }
        Ok(self.model)
    }
}
