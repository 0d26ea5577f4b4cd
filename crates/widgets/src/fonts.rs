use std::sync::{Arc, LazyLock, OnceLock};

use damascene_fonts_inter::INTER_VARIABLE;
use damascene_fonts_jetbrains_mono::JETBRAINS_MONO_VARIABLE;
use egui::{FontData, FontDefinitions, FontFamily, FontId, epaint::text::VariationCoords};

const STRONG: &str = "strong";
const FIGURES: &str = "figures";
const STRONG_FIGURES: &str = "strong figures";
const ICONS: &str = "icons";
const FILLED_ICONS: &str = "filled icons";

/// System families that cover Chinese, Japanese and Korean, best first.
const CJK_FAMILIES: &[&str] = &[
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "Arial Unicode MS",
    "Hiragino Sans GB",
    "WenQuanYi Micro Hei",
    "Droid Sans Fallback",
];

/// Each of these that the system has is tried after that: emoji in one colour, symbols, and other scripts.
const OTHER_FAMILIES: &[&str] = &[
    "Noto Emoji",
    "Symbola",
    "Noto Sans Symbols 2",
    "Noto Sans Symbols2",
    "DejaVu Sans",
    "Apple Symbols",
    "Arial Unicode MS",
];

static FALLBACKS: OnceLock<Vec<Arc<FontData>>> = OnceLock::new();

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(STRONG.into()))
}

/// `font`, with digits that are all of one width.
pub fn figures(font: &FontId) -> FontId {
    let family = match &font.family {
        FontFamily::Proportional => FontFamily::Name(FIGURES.into()),
        FontFamily::Name(name) if &**name == STRONG => FontFamily::Name(STRONG_FIGURES.into()),
        other => other.clone(),
    };
    FontId::new(font.size, family)
}

/// egui cannot switch OpenType features, so a tag is renamed in the font itself: to one that is on by default, or
/// to one that means nothing.
fn retagged(font: &[u8], tag: &[u8; 4], new: &[u8; 4]) -> &'static [u8] {
    let find = |bytes: &[u8], tag: &[u8; 4]| bytes.windows(4).position(|four| four == tag);
    let number = |at: usize, size: usize| font[at..at + size].iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte));
    let mut bytes = font.to_vec();
    if let Some(table) = find(font, b"GSUB").map(|entry| number(entry + 8, 4)) {
        let list = table + number(table + 6, 2);
        let records = bytes[list + 2..].chunks_mut(6).take(number(list, 2));
        records.filter(|record| record.starts_with(tag)).for_each(|record| record[..4].copy_from_slice(new));
    }
    bytes.leak()
}

/// Icons have families of their own, because Inter fills some of the same private code points.
pub fn icons(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(ICONS.into()))
}

pub fn filled_icons(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(FILLED_ICONS.into()))
}

/// Looks through the system's fonts, which takes too long for a frame. Only the first call does it.
pub fn load_system_fonts() {
    FALLBACKS.get_or_init(find_fallbacks);
}

fn find_fallbacks() -> Vec<Arc<FontData>> {
    let mut system = fontdb::Database::new();
    system.load_system_fonts();
    let find =
        |name: &&str| system.query(&fontdb::Query { families: &[fontdb::Family::Name(name)], ..Default::default() });
    let cjk = CJK_FAMILIES.iter().find_map(find);
    let others = OTHER_FAMILIES.iter().filter_map(find).filter(|id| Some(*id) != cjk);
    let read = |bytes: &[u8], index| Arc::new(FontData { index, ..FontData::from_static(bytes.to_vec().leak()) });
    cjk.into_iter().chain(others).filter_map(|id| system.with_face_data(id, read)).collect()
}

/// Rises when the fonts change, which outdates all painted text.
pub fn generation() -> u32 {
    FALLBACKS.get().is_some_and(|fonts| !fonts.is_empty()).into()
}

/// Each family's own font has the family's name, and is followed by its fallbacks.
pub fn definitions() -> FontDefinitions {
    static TABULAR: LazyLock<&[u8]> = LazyLock::new(|| retagged(INTER_VARIABLE, b"tnum", b"clig"));
    // Its ligatures would draw `!=` in a diff as another sign.
    static MONOSPACE: LazyLock<&[u8]> = LazyLock::new(|| retagged(JETBRAINS_MONO_VARIABLE, b"calt", b"zzzz"));
    let inter = |bytes, weight: f32| {
        let mut font = FontData::from_static(bytes);
        font.tweak.coords = VariationCoords::new([(b"wght", weight)]);
        font
    };
    let mut fonts = FontDefinitions::default();
    let mut fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (index, font) in FALLBACKS.get().into_iter().flatten().enumerate() {
        let name = format!("system {index}");
        fonts.font_data.insert(name.clone(), font.clone());
        fallbacks.push(name);
    }
    for (family, font) in [
        (FontFamily::Proportional, inter(INTER_VARIABLE, 420.0)),
        (FontFamily::Name(STRONG.into()), inter(INTER_VARIABLE, 600.0)),
        (FontFamily::Name(FIGURES.into()), inter(*TABULAR, 420.0)),
        (FontFamily::Name(STRONG_FIGURES.into()), inter(*TABULAR, 600.0)),
        (FontFamily::Monospace, FontData::from_static(*MONOSPACE)),
        (FontFamily::Name(ICONS.into()), FontData::from_static(egui_phosphor::Variant::Regular.font_bytes())),
        (FontFamily::Name(FILLED_ICONS.into()), FontData::from_static(egui_phosphor::Variant::Fill.font_bytes())),
    ] {
        fonts.font_data.insert(family.to_string(), Arc::new(font));
        fonts.families.insert(family.clone(), [&[family.to_string()], &fallbacks[..]].concat());
    }
    fonts
}
