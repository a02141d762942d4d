//! Reads the water's settings from its node, and from its markers and paths.

use godot::classes::{Marker3D, Path3D};
use godot::prelude::*;
use karst_base::SettingError;
use karst_terrain::water::{DrawnRiver, PlacedLake, WaterSettings};

use super::KarstWater;
use crate::ProceduralTerrain;
use crate::geography::{Fingerprint, cells_under};
use crate::problems::{left_out, report_problem};
use crate::stamp_roster::{CellFrame, nodes_below, transform_on};

/// A path without the metadata `width` gets this share of `river_width`.
const DRAWN_WIDTH_SHARE: f64 = 0.6;

fn paths_of(water: &Node) -> impl Iterator<Item = Gd<Path3D>> {
    nodes_below::<Path3D>(water).into_iter().filter(|path| !path.is_class("KarstRoad"))
}

impl KarstWater {
    fn width_of(&self, path: &Path3D) -> f64 {
        let own = path.has_meta("width").then(|| path.get_meta("width").try_to_relaxed().unwrap_or(f64::NAN));
        own.unwrap_or(DRAWN_WIDTH_SHARE * self.river_width)
    }

    /// Returns `None` while it is off.
    pub fn settings(
        this: &Gd<Self>,
        terrain: &Gd<Node3D>,
        frame: CellFrame,
    ) -> Result<Option<WaterSettings>, SettingError> {
        let node = this.bind();
        if !node.enabled {
            return Ok(None);
        }
        let lake = |marker: Gd<Marker3D>| {
            let scale = marker.get_scale().abs();
            PlacedLake {
                centre: frame.cell_under(transform_on(terrain, &marker.upcast()).translation),
                radius: node.lake_radius as f32 * scale.x.max(scale.z),
                depth: node.lake_depth as f32 * scale.y,
            }
        };
        let river = |path: Gd<Path3D>| DrawnRiver {
            points: cells_under(&path, terrain, frame, true),
            width: node.width_of(&path) as f32,
        };
        let settings = WaterSettings {
            river_density: node.river_density as f32,
            river_width: node.river_width as f32,
            river_depth: node.river_depth as f32,
            lake_min_size: node.lake_min_size as f32,
            lake_max_size: node.lake_max_size as f32,
            sea_enabled: node.sea_enabled,
            sea_level: node.sea_level as f32,
            lakes: nodes_below(this).into_iter().map(lake).collect(),
            rivers: paths_of(this).map(river).filter(|river| river.points.len() > 1).collect(),
        };
        settings.check(frame.cell_size).map(|()| Some(settings))
    }

    /// `outcome` says whether the terrain uses it, or why it cannot.
    pub fn note_reading(mut this: Gd<Self>, outcome: Result<bool, SettingError>) {
        this.bind_mut().is_in_use = outcome == Ok(true);
        let message = outcome.as_ref().err().map(left_out).unwrap_or_default();
        report_problem(&this, |water| &water.last_error, &message);
    }

    /// Tells the terrain if a property, a marker or a path has changed since the last call.
    pub(super) fn poll(this: &Gd<Self>, terrain: &Gd<ProceduralTerrain>) {
        let node = this.bind();
        let rivers = [node.river_density, node.river_width, node.river_depth];
        let lakes = [node.lake_min_size, node.lake_max_size, node.lake_radius, node.lake_depth];
        let mut print = Fingerprint::default().with(rivers).with(lakes).with([
            node.enabled.into(),
            node.sea_enabled.into(),
            node.sea_level,
        ]);
        if this.get_child_count() > 0 {
            print =
                nodes_below::<Marker3D>(this).iter().fold(print, |print, marker| print.with_place_of(marker));
            for path in paths_of(this) {
                print = print.with_place_of(&path).with([node.width_of(&path)]);
                print = path.get_curve().map_or(print, |curve| print.with_curve(&curve));
            }
        }
        drop(node);
        if std::mem::replace(&mut this.clone().bind_mut().fingerprint, print) != print {
            terrain.bind().note_geography_change();
        }
    }
}
