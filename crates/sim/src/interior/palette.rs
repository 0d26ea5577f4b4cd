use std::collections::BTreeMap;

use glam::Vec3;
use serde::Deserialize;

use super::description::Description;
use crate::color;

/// Linear RGB, written as sRGB: `"#c8a27a"`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Color(Vec3);

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6 && !digits.starts_with('+'));
        let value = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let [_, red, green, blue] = value.ok_or(format!("{text:?} is not a colour such as \"#c8a27a\""))?.to_be_bytes();
        Ok(Self(color::to_linear([red, green, blue])))
    }
}

/// The paints of one seed.
pub struct Palette(BTreeMap<String, Color>);

impl Palette {
    pub fn choose(plan: &Description, seed: u64) -> Self {
        let chosen = plan.palettes.get((seed % plan.palettes.len().max(1) as u64) as usize);
        Self(plan.paints.clone().into_iter().chain(chosen.cloned().unwrap_or_default()).collect())
    }

    /// Off-white stands in for the building's own paints (`ceiling`, `trim` and so on) if they are not given.
    pub fn get(&self, name: &str) -> Vec3 {
        self.0.get(name).map_or(Vec3::splat(0.85), |color| color.0)
    }
}
