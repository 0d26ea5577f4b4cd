//! What is drawn of a scene: its tile, and that with fewer pixels.

use std::borrow::Cow;

use bevy::math::{Rect, URect, UVec2};

use crate::{Face, Lens, Scene};

impl Scene {
    /// The lens's tile, as a scene of its own.
    pub(crate) fn tile(&self) -> Cow<'_, Self> {
        let Some(URect { min: corner, .. }) = self.lens.tile else { return Cow::Borrowed(self) };
        let mut part = self.seen_through(self.lens.drawn());
        if let Some((rect, _)) = &mut part.uncovered {
            *rect = URect { min: rect.min.saturating_sub(corner), max: rect.max.saturating_sub(corner) };
        }
        let shift =
            |rect: &mut Rect| *rect = Rect { min: rect.min - corner.as_vec2(), max: rect.max - corner.as_vec2() };
        for quad in &mut part.overlays {
            shift(&mut quad.rect);
            if let Face::Sheet(_, region) = &mut quad.face {
                shift(region);
            }
        }
        Cow::Owned(part)
    }

    /// At the resolution of its detail. If that is not the full one, the overlays are left for later, to stay sharp.
    pub(crate) fn coarse(&self) -> Cow<'_, Self> {
        let whole = self.lens;
        let size = (whole.size.as_vec2() * self.detail.resolution).round().as_uvec2().max(UVec2::ONE);
        if size == whole.size {
            return Cow::Borrowed(self);
        }
        let share = size.as_dvec2() / whole.size.as_dvec2();
        let (center, span, scale) = (whole.center * share, whole.span * share.y, whole.scale * share.y as f32);
        let mut coarse = self.seen_through(Lens { size, center, span, scale, ..whole });
        coarse.overlays.clear();
        if let Some((rect, _)) = &mut coarse.uncovered {
            // Stretching reads a pixel beyond.
            let (min, max) = (rect.min.as_dvec2() * share - 1.0, rect.max.as_dvec2() * share + 2.0);
            *rect = URect { min: min.as_uvec2(), max: max.as_uvec2() };
        }
        Cow::Owned(coarse)
    }

    fn seen_through(&self, lens: Lens) -> Self {
        Self { lens, ..self.without_paintings() }
    }
}
