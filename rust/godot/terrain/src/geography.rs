//! Reads a terrain's water and roads from its nodes.

use glam::DVec2;
use godot::classes::{Curve3D, Path3D};
use godot::prelude::*;
use karst_base::{SettingError, mix};
use karst_scene::convert::precise;
use karst_scene::last_error::LastError;
use karst_terrain::{GeographySettings, MAX_ROADS};

use crate::ProceduralTerrain;
use crate::problems::NEEDS_TERRAIN_PARENT;
use crate::road::KarstRoad;
use crate::stamp_roster::{CellFrame, nodes_below, transform_on};
use crate::water::KarstWater;

/// A curve is followed in this many steps between two of its points.
const CURVE_STEPS: u32 = 24;

/// A node that cannot be used is left out, and is told why.
pub fn read(terrain: &Gd<Node3D>, frame: CellFrame, earlier: &GeographySettings) -> GeographySettings {
    let mut settings = GeographySettings::default();
    for water in nodes_below::<KarstWater>(terrain) {
        let mut own = KarstWater::settings(&water, terrain, frame);
        if settings.water.is_some() && own.as_ref().is_ok_and(Option::is_some) {
            own = Err(SettingError("the terrain has another KarstWater already".into()));
        }
        KarstWater::note_reading(water, own.as_ref().map(Option::is_some).map_err(Clone::clone));
        settings.water = settings.water.or(own.ok().flatten());
    }
    for road in nodes_below::<KarstRoad>(terrain) {
        let mut own = KarstRoad::settings(&road, terrain, frame);
        if settings.roads.len() == MAX_ROADS {
            own = Err(SettingError(format!("a terrain takes {MAX_ROADS} roads")));
        }
        KarstRoad::note_refusal(road, own.as_ref().err().cloned());
        settings.roads.extend(own.ok().flatten());
    }
    settings.keep_points_of(earlier, frame.cell_size);
    settings
}

pub fn terrain_above(node: &Node) -> Option<Gd<ProceduralTerrain>> {
    std::iter::successors(node.get_parent(), |node| node.get_parent()).find_map(|node| node.try_cast().ok())
}

/// Returns the configuration warnings of a node that must be below a terrain.
pub fn child_warnings(node: &Node, last_error: &LastError) -> PackedStringArray {
    let alone = terrain_above(node).is_none().then(|| NEEDS_TERRAIN_PARENT.into());
    alone.into_iter().chain(last_error.as_warnings().to_vec()).collect()
}

/// Returns the world cells under a path. Unless it `follows_curve`, those are only its points.
pub fn cells_under(
    path: &Gd<Path3D>,
    terrain: &Gd<Node3D>,
    frame: CellFrame,
    follows_curve: bool,
) -> Vec<DVec2> {
    let Some(curve) = path.get_curve().filter(|curve| curve.get_point_count() > 0) else { return Vec::new() };
    let count = curve.get_point_count();
    let steps = if follows_curve { CURVE_STEPS } else { 1 };
    let mut points = vec![curve.get_point_position(0)];
    for index in 0..count - i32::from(!curve.is_closed()) {
        let next = (index + 1) % count;
        let [from, to] = [index, next].map(|index| curve.get_point_position(index));
        let handles = [from + curve.get_point_out(index), to + curve.get_point_in(next)];
        points.extend(
            (1..=steps)
                .map(|step| from.bezier_interpolate(handles[0], handles[1], to, step as f32 / steps as f32)),
        );
    }
    let to_terrain = transform_on(terrain, &path.clone().upcast());
    points.into_iter().map(|point| frame.cell_under(to_terrain.transform_point3(precise(point)))).collect()
}

/// A hash of plain values, which is much quicker to take in each frame than settings are to read.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn with(self, numbers: impl IntoIterator<Item = f64>) -> Self {
        Self(numbers.into_iter().fold(self.0, |hash, number| mix(hash ^ number.to_bits())))
    }

    fn with_vectors(self, vectors: impl IntoIterator<Item = Vector3>) -> Self {
        self.with(vectors.into_iter().flat_map(|vector| vector.to_array()).map(f64::from))
    }

    pub fn with_place_of(self, node: &Node3D) -> Self {
        let Transform3D { basis, origin } =
            if node.is_inside_tree() { node.get_global_transform() } else { node.get_transform() };
        self.with_vectors(basis.rows.into_iter().chain([origin]))
    }

    pub fn with_curve(self, curve: &Curve3D) -> Self {
        let point =
            |index| [curve.get_point_position(index), curve.get_point_in(index), curve.get_point_out(index)];
        self.with_vectors((0..curve.get_point_count()).flat_map(point)).with([curve.is_closed().into()])
    }
}
