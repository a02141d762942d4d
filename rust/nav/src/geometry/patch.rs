//! Replaces a part of what a terrain or a scatter has given a grid, and finds what really differs.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::group::{ColliderGroup, Piece, Solid};
use super::height_field::HeightField;
use super::{Bounds, Collider};
use crate::WorldBox;

/// After a shift of the origin, an instance may have been rounded to a place up to this many metres from where it was.
const ROUNDING: f64 = 0.01;

/// What a provider now has in a place where it has changed.
#[derive(Clone, Debug)]
pub enum GeometryPatch {
    /// A height map on the same lattice as the provider's only one.
    Heights(Collider),
    /// All colliders whose origins are in `region`, and those just outside it. Each has the shape that it had before.
    Instances { region: WorldBox, colliders: Vec<Collider> },
    /// All triangles of the provider's only mesh that lie wholly within `region`, and perhaps some more. The corners
    /// and the region are in the mesh's own space, which `transform` places in the world.
    Triangles { region: [Vec3; 2], corners: Vec<Vec3>, transform: DAffine3 },
    /// A [`Shape::Footing`](super::Shape::Footing) on the same lattice as the provider's, and a patch for the rest.
    WithFooting(Collider, Box<GeometryPatch>),
    /// The first of these that fits what the provider has.
    FirstOf(Vec<GeometryPatch>),
}

impl ColliderGroup {
    /// Returns boxes around all that has changed, or `None` if the patch does not fit the group, which then stays as
    /// it was.
    pub fn patch(&mut self, patch: GeometryPatch, from_world: DAffine3) -> Option<Vec<Bounds>> {
        let GeometryPatch::WithFooting((shape, transform), rest) = patch else {
            return self.footing.is_none().then(|| self.patch_solids(patch, from_world))?;
        };
        let Some(Piece::Footing(new)) =
            Piece::new(shape, from_world * transform).filter(|_| self.footing.is_some())
        else {
            return None;
        };
        let mut changed = self.patch_solids(*rest, from_world)?;
        changed.extend(self.footing.as_mut().and_then(|own| Arc::make_mut(own).overwrite(&new)));
        Some(changed)
    }

    fn patch_solids(&mut self, patch: GeometryPatch, from_world: DAffine3) -> Option<Vec<Bounds>> {
        match patch {
            GeometryPatch::WithFooting(..) => None,
            GeometryPatch::Heights((shape, transform)) => {
                let Some(Piece::HeightField(new)) = Piece::new(shape, from_world * transform) else {
                    return None;
                };
                self.patch_heights(&new)
            }
            GeometryPatch::Instances { region, colliders } => {
                self.patch_instances(region, colliders, from_world)
            }
            GeometryPatch::Triangles { region, corners, transform } => {
                let mesh = self.surface.as_mut().filter(|mesh| mesh.is_placed_by(from_world * transform))?;
                let [low, high] = region.map(Vec3::as_dvec3);
                Some(Arc::make_mut(mesh).patch(Bounds { low, high }, &corners).into_iter().collect())
            }
            GeometryPatch::FirstOf(patches) => {
                patches.into_iter().find_map(|patch| self.patch_solids(patch, from_world))
            }
        }
    }

    fn patch_heights(&mut self, new: &HeightField) -> Option<Vec<Bounds>> {
        let [field] = &mut self.height_fields[..] else { return None };
        let first = field.position_of(new)?;
        Some(field.overwrite(first, new).into_iter().collect())
    }

    fn patch_instances(
        &mut self,
        [low, high]: WorldBox,
        colliders: Vec<Collider>,
        from_world: DAffine3,
    ) -> Option<Vec<Bounds>> {
        if !self.height_fields.is_empty() || !self.half_spaces.is_empty() || self.surface.is_some() {
            return None;
        }
        let mut listed = Vec::new();
        for (shape, transform) in colliders {
            let transform = from_world * transform;
            match Piece::new(shape, transform) {
                Some(Piece::Solid(shape)) => listed.push(Solid::provided(shape, transform)),
                Some(_) => return None,
                None => {}
            }
        }

        let region = Bounds { low, high };
        let to_world = from_world.inverse();
        let is_in = |region: Bounds, origin: DVec3| {
            region.overlaps(Bounds::around(&[to_world.transform_point3(origin)]))
        };
        // On the region's border the new origin decides, so that rounding neither loses an instance nor doubles it.
        let is_replaced = |old: &Solid| {
            let is_twin = |new: &&Solid| new.origin.distance(old.origin) < ROUNDING;
            let is_on_border = !is_in(region.grown(-ROUNDING), old.origin);
            let twin = is_on_border.then(|| listed.iter().find(is_twin)).flatten();
            is_in(region, twin.unwrap_or(old).origin)
        };
        let near = region.grown(ROUNDING).transformed(&from_world);
        let still_there: FxHashSet<u64> = listed.iter().map(|solid| solid.order).collect();
        let mut changed =
            self.solids.remove_near(near, |old| !still_there.contains(&old.order) && is_replaced(old));

        let mut kept = FxHashSet::default();
        self.solids.for_each_near(near, |old| _ = kept.insert(old.order));
        for solid in listed {
            if is_in(region, solid.origin) && !kept.contains(&solid.order) {
                changed.push(solid.bounds());
                self.solids.insert(solid.bounds(), solid);
            }
        }
        Some(changed)
    }
}

/// Merges boxes where one box around two of them covers no more ground than they do, as under a moving brush.
pub(crate) fn merge_overlapping<K: PartialEq>(boxes: &mut Vec<(K, WorldBox)>) {
    let area = |[low, high]: WorldBox| (high - low).xz().element_product();
    let mut merged: Vec<(K, WorldBox)> = Vec::new();
    for (key, next) in boxes.drain(..) {
        let around = |[low, high]: WorldBox| [low.min(next[0]), high.max(next[1])];
        let is_near = |known: &&mut (K, WorldBox)| {
            known.0 == key && area(around(known.1)) <= area(known.1) + area(next)
        };
        match merged.iter_mut().rev().find(is_near) {
            Some((_, known)) => *known = around(*known),
            None => merged.push((key, next)),
        }
    }
    *boxes = merged;
}
