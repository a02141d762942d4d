//! How a grid answers the engine: notifications, the inspector and configuration warnings.

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_nav::team::TeamAlgorithm;
use karst_scene::objects::{in_editor, set_ticking};

use super::{GRID_GROUP, NavGrid3D};
use crate::links::untrack_links;

#[godot_api]
impl INode3D for NavGrid3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        let (signal, method) = if in_editor() {
            ("process_frame", "_follow_editor")
        } else {
            ("physics_frame", "_follow_scene")
        };
        match what {
            Node3DNotification::ENTER_TREE | Node3DNotification::EXTENSION_RELOADED => {
                self.base_mut().add_to_group(GRID_GROUP);
                set_ticking(&self.to_gd(), signal, method, self.base().is_inside_tree());
            }
            Node3DNotification::EXIT_TREE => {
                set_ticking(&self.to_gd(), signal, method, false);
                self.tracks_links = false;
                untrack_links(&self.on_node_added());
            }
            Node3DNotification::READY if !in_editor() => {
                self.base_mut().call_deferred("_bake_when_settled", vslice![false]);
            }
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let planner = self.planner();
        let team_algorithm = self.team_algorithm();
        let applies = match property.property_name.to_string().as_str() {
            "agent_height" | "step_height" | "max_slope" | "max_drop" | "max_jump_height"
            | "max_jump_distance" => self.mode == Self::MODE_WALK,
            "max_wade_depth" | "wade_weight" | "road_weight" => self.mode == Self::MODE_WALK,
            "confined_to_water" => self.mode != Self::MODE_WALK,
            "heuristic" | "heuristic_weight" => {
                planner.is_some_and(|planner| planner.uses_heuristic) && !self.is_guided()
            }
            "focal_bound" => planner.is_some_and(|planner| planner.uses_focal_bound),
            "learned_guidance" => planner.is_some_and(|planner| planner.uses_guide),
            "guide_model" => self.is_guided(),
            "team_max_steps" => team_algorithm != Ok(TeamAlgorithm::Lacam),
            "team_window" => team_algorithm == Ok(TeamAlgorithm::Windowed),
            "team_sight_radius" => team_algorithm.is_ok_and(TeamAlgorithm::has_partial_sight),
            "team_model" => team_algorithm.is_ok_and(TeamAlgorithm::needs_policy),
            _ => true,
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.warnings().iter().map(|warning| GString::from(&format!("{warning}."))).collect()
    }
}
