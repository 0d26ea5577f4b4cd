//! Builds a lit mesh from a text description of rooms and furniture.
//!
//! Everything is a closed solid, wound outwards, so that a viewer can cap what it cuts through.

mod check;
mod description;
mod floors;
mod furniture;
mod light;
mod palette;
mod solids;
mod trim;
mod walls;

use canvas_model::{Mesh, OrientedBox};
use description::Description;
use fastrand::Rng;
use palette::Palette;
use solids::Solids;

pub struct Interior {
    pub name: String,
    pub mesh: Mesh,
    pub objects: Vec<OrientedBox>,
}

pub fn build(text: &str, seed: u64) -> Result<Interior, String> {
    let plan = Description::parse(text)?;
    let mut rng = Rng::with_seed(seed);
    let palette = Palette::choose(&plan, seed);
    let mut solids = Solids::default();
    walls::build(&plan, &palette, &mut solids);
    floors::build(&plan, &palette, &mut rng, &mut solids);
    trim::build(&plan, &palette, &mut solids);
    let furnished = furniture::build(&plan, &palette, &mut rng, &mut solids)?;
    let part = light::bake(&plan, &solids, &furnished.lamps);
    Ok(Interior { name: plan.name, mesh: Mesh { parts: vec![part], ..Mesh::default() }, objects: furnished.objects })
}
