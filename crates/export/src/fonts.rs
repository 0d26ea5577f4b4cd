//! The interface's fonts, and copies of them that hold only some letters.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, LazyLock},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use canvas_widgets::fonts;
use egui::{FontData, FontFamily, FontId};
use skrifa::{
    FontRef, GlyphId, MetadataProvider, Tag,
    instance::{Location, Size},
    outline::OutlinePen,
};
use write_fonts::{FontBuilder, tables::cmap::Cmap};

const DIGITS: [&str; 10] = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];

pub struct Face {
    /// Its class in a style sheet, and its family there.
    pub name: String,
    pub data: Arc<FontData>,
    /// Its letters are drawn as shapes, since they mean nothing as text.
    pub is_icons: bool,
    /// It is a family's first, and no fallback.
    pub is_own: bool,
    is_monospace: bool,
    axes: Vec<([u8; 4], f32)>,
    location: Location,
    tabular_digits: BTreeMap<char, GlyphId>,
}

pub struct Faces {
    pub all: Vec<Face>,
    /// Each family's faces, in the order in which egui tries them.
    families: BTreeMap<FontFamily, Vec<usize>>,
}

pub static FACES: LazyLock<Faces> = LazyLock::new(|| {
    fonts::load_system_fonts();
    let definitions = fonts::definitions();
    let all = definitions.font_data.iter().map(|(name, data)| {
        Face::new(name, data.clone(), definitions.families.keys().any(|family| family.to_string() == *name))
    });
    let index = |name: &String| definitions.font_data.keys().position(|known| known == name);
    let families = definitions.families.iter();
    let families = families.map(|(family, names)| (family.clone(), names.iter().filter_map(index).collect()));
    Faces { all: all.collect(), families: families.collect() }
});

impl Face {
    fn new(name: &str, data: Arc<FontData>, is_own: bool) -> Self {
        let is_among = |fonts: [FontId; 2]| fonts.iter().any(|font| font.family.to_string() == name);
        let is_tabular = is_among([FontId::default(), fonts::strong(1.0)].map(|font| fonts::figures(&font)));
        let axes: Vec<_> = data.tweak.coords.as_ref().iter().map(|(tag, value)| (tag.to_be_bytes(), *value)).collect();
        let font = FontRef::from_index(&data.font, data.index).ok();
        let settings = axes.iter().map(|(tag, value)| (Tag::new(tag), *value));
        let names = font.iter().filter(|_| is_tabular).flat_map(|font| Vec::from_iter(font.glyph_names().iter()));
        let digit = |name: &str| DIGITS.iter().position(|digit| name.strip_suffix(".tf") == Some(digit));
        Self {
            name: format!("ac-{}", name.to_lowercase().replace(' ', "-")),
            is_icons: is_among([fonts::icons(1.0), fonts::filled_icons(1.0)]),
            is_own,
            is_monospace: name == FontFamily::Monospace.to_string(),
            location: font.as_ref().map(|font| font.axes().location(settings)).unwrap_or_default(),
            tabular_digits: names.filter_map(|(id, name)| Some((char::from(b'0' + digit(&name)? as u8), id))).collect(),
            axes,
            data,
        }
    }

    pub fn is_tabular(&self) -> bool {
        !self.tabular_digits.is_empty()
    }

    fn font(&self) -> Option<FontRef<'_>> {
        FontRef::from_index(&self.data.font, self.data.index).ok()
    }

    fn glyph(&self, font: &FontRef, letter: char) -> Option<GlyphId> {
        self.tabular_digits.get(&letter).copied().or_else(|| font.charmap().map(letter))
    }

    /// In ems, if it has the letter.
    fn advance(&self, letter: char) -> Option<f32> {
        let font = self.font()?;
        let units = font.glyph_metrics(Size::unscaled(), &self.location).advance_width(self.glyph(&font, letter)?)?;
        Some(units / f32::from(font.metrics(Size::unscaled(), &self.location).units_per_em))
    }

    pub fn outline(&self, letter: char, size: f32, pen: &mut impl OutlinePen) -> Option<()> {
        let font = self.font()?;
        let outline = font.outline_glyphs().get(self.glyph(&font, letter)?)?;
        outline.draw((Size::new(size), &self.location), pen).ok().map(drop)
    }

    /// A font of these letters alone, at its weight, with no kerning or ligatures: each letter is placed by the SVG.
    pub fn subset(&self, letters: impl IntoIterator<Item = char>) -> Option<Vec<u8>> {
        let (font, mut kept) = (self.font()?, subsetter::GlyphRemapper::new());
        let mut keep = |letter| Some((letter, GlyphId::from(kept.remap(self.glyph(&font, letter)?.to_u32() as u16))));
        let letters: Vec<_> = letters.into_iter().filter_map(&mut keep).collect();
        let axes: Vec<_> = self.axes.iter().map(|(tag, value)| (subsetter::Tag::new(tag), *value)).collect();
        let glyphs = subsetter::subset_with_variations(&self.data.font, self.data.index, &axes, &kept).ok()?;
        // The subsetter is made for PDF, and drops two tables that a browser insists on.
        let (mut builder, metrics) = (FontBuilder::new(), Tag::new(b"OS/2"));
        builder.add_table(&Cmap::from_mappings(letters).ok()?).ok()?;
        builder.add_raw(metrics, font.table_data(metrics)?.as_bytes());
        Some(builder.copy_missing_tables(FontRef::new(&glyphs).ok()?).build())
    }

    /// The rule for its class. The later families are for programs that pass over embedded fonts.
    pub fn rule(&self) -> String {
        let others = if self.is_monospace { "'JetBrains Mono',monospace" } else { "Inter,sans-serif" };
        let is_strong = self.axes.iter().any(|(_, weight)| *weight >= 600.0);
        format!(".{0}{{font-family:{0},{others};font-weight:{1}}}", self.name, if is_strong { 600 } else { 400 })
    }

    /// Its rule, and a subset of it for that to use.
    pub fn embedded(&self, letters: impl IntoIterator<Item = char>) -> String {
        let face = self.subset(letters).map(|font| {
            let (name, data) = (&self.name, STANDARD.encode(font));
            format!("@font-face{{font-family:{name};font-weight:400 600;src:url(data:font/ttf;base64,{data})}}")
        });
        face.unwrap_or_default() + &self.rule()
    }
}

/// The letters that a file has used.
#[derive(Default)]
pub struct Letters {
    /// By the index of their face.
    pub used: BTreeMap<usize, BTreeSet<char>>,
    /// The faces of letters that join or reorder, which a subset cannot show.
    pub needed_whole: BTreeSet<usize>,
    known: HashMap<(FontFamily, char), Option<(usize, f32)>>,
}

impl Letters {
    /// The face that draws `letter`, and its advance there in ems.
    pub fn take(&mut self, family: &FontFamily, letter: char) -> Option<(usize, f32)> {
        *self.known.entry((family.clone(), letter)).or_insert_with(|| {
            let mut faces = FACES.families.get(family)?.iter();
            let (face, advance) = faces.find_map(|face| Some((*face, FACES.all[*face].advance(letter)?)))?;
            if is_shaped(letter) {
                self.needed_whole.insert(face);
            } else if !FACES.all[face].is_icons {
                self.used.entry(face).or_default().insert(letter);
            }
            Some((face, advance))
        })
    }

    /// A style sheet with the fonts in it.
    pub fn embedded(&self) -> String {
        self.used.iter().map(|(face, letters)| FACES.all[*face].embedded(letters.iter().copied())).collect()
    }
}

pub fn is_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

/// Of a script whose letters change with their neighbours, such as Arabic, Devanagari or Thai.
pub fn is_shaped(letter: char) -> bool {
    is_right_to_left(letter) || matches!(letter, '\u{900}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}
