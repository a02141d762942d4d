//! Moving everything back toward the origin, where numbers are exact.

use glam::{DVec3, Vec3Swizzles};
use godot::classes::{Joint3D, World3D};
use godot::global::Error;
use godot::prelude::*;

use super::{ProceduralTerrain, TERRAIN_GROUP};
use crate::convert::{ToEngine, ToGlam, precise};
use crate::last_error::Failure;
use crate::objects::{emit, global_transform, in_editor, members};
use crate::plants::KarstScatter;
use crate::threads::threads;

/// A shift is a multiple of this many cells, which leaves the low digits of every position as they are.
const STEP: f64 = 32.0;

#[threads(main)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Brings the land at a global position to this node, by changing `offset`. All other nodes of its world but its
    /// ancestors move along, and `origin_shifted` tells by how much. Only for endless land.
    #[func(gd_self)]
    fn shift_origin(this: Gd<Self>, position: Vector3) -> Error {
        Self::generate_early(this.clone());
        let outcome = Self::try_shift(&this, position);
        if this.is_instance_valid() { Self::note(this, outcome) } else { Error::OK }
    }
}

impl ProceduralTerrain {
    /// How far the shifts that `offset` stands for have moved a node's world. `None` if that has no endless land.
    pub fn origin_around(node: &Node3D) -> Option<DVec3> {
        let is_around =
            |terrain: &Gd<Self>| terrain.bind().endless && terrain.get_world_3d() == node.get_world_3d();
        let terrain = members::<Self>(TERRAIN_GROUP).into_iter().find(is_around)?;
        let (offset, cell_size) = (terrain.bind().offset, f64::from(terrain.bind().cell_size as f32));
        let cells = DVec3::new(offset.x.into(), 0.0, offset.y.into());
        Some(global_transform(&terrain).transform_vector3(-cells * cell_size))
            .filter(|origin| origin.is_finite())
    }

    pub(super) fn shift_if_far(this: &Gd<Self>) {
        let distance = this.bind().origin_shift_distance;
        if distance > 0.0
            && !in_editor()
            && this.bind().land.as_ref().is_some_and(|land| land.world().is_some())
        {
            let is_far = |place: &glam::DVec2| place.length() > distance.max(STEP * this.bind().cell_size);
            let far_place = || Self::viewer_places(this).into_iter().next().filter(is_far);
            let Some(place) = far_place() else { return };
            Self::shift_origin(this.clone(), this.to_global(DVec3::new(place.x, 0.0, place.y).engine()));
            if this.is_instance_valid() && far_place().is_some() {
                this.clone().bind_mut().origin_shift_distance = 0.0;
                let cause =
                    "the first viewer did not come along with a shift, so origin_shift_distance is now 0";
                Self::note(this.clone(), Err(Failure::new(Error::ERR_UNCONFIGURED, cause)));
            }
        }
    }

    fn try_shift(this: &Gd<Self>, position: Vector3) -> Result<(), Failure> {
        let refuse = |code, cause: &str| Failure::new(code, format!("cannot shift the origin: {cause}"));
        let outlook =
            Self::outlook(this).filter(|outlook| outlook.land.world().is_some() && this.is_inside_tree());
        let outlook = outlook.ok_or_else(|| {
            refuse(Error::ERR_UNCONFIGURED, "it takes generated, endless land in the scene tree")
        })?;
        let cells = ((outlook.to_cells().transform_point3(precise(position)).xz() - outlook.centre) / STEP)
            .round()
            * STEP;
        let offset = glam::IVec2::from(this.bind().offset.to_array()).as_dvec2() + cells;
        if !offset.is_finite() || offset.abs().max_element() > f64::from(i32::MAX) {
            return Err(refuse(Error::ERR_PARAMETER_RANGE_ERROR, "offset would pass 2,147,483,647 cells"));
        }
        let (centre, mut node) = (outlook.centre + cells, this.clone());
        let by = (outlook.to_world.translation - outlook.to_world_from(centre).translation).engine();
        let mut node = node.bind_mut();
        node.offset = Vector2i::from_array(offset.as_ivec2().into());
        node.land
            .iter_mut()
            .for_each(|land| (land.centre, land.described.settings.offset) = (centre, offset.as_ivec2()));
        let was_generating = node.job.is_running();
        drop(node);
        Self::lend(this, |node| &mut node.ground, |ground| ground.recentre(centre));
        Self::lend(
            this,
            |node| &mut node.chunks,
            |chunks| {
                chunks.recentre(centre);
                chunks.tell_material(outlook.to_world);
            },
        );
        Carrier::carry_all(this, by);
        if !this.is_instance_valid() {
            return Ok(());
        }
        KarstScatter::on(this).for_each(|scatter| KarstScatter::keep_to_terrain(&scatter));
        if was_generating {
            // It was begun for the old offset.
            Self::generate_async(this.clone());
        }
        emit(this, "origin_shifted", vslice![by]);
        Ok(())
    }
}

/// Moves all of a world but a terrain and its ancestors.
struct Carrier {
    staying: Vec<Gd<Node>>,
    world: Option<Gd<World3D>>,
    by: Vector3,
    joints: Vec<Gd<Joint3D>>,
}

impl Carrier {
    fn carry_all(terrain: &Gd<ProceduralTerrain>, by: Vector3) {
        let staying: Vec<_> =
            std::iter::successors(Some(terrain.clone().upcast::<Node>()), |node| node.get_parent()).collect();
        let root = staying.last().cloned();
        let mut carrier = Self { staying, world: terrain.get_world_3d(), by, joints: Vec::new() };
        root.into_iter().for_each(|root| carrier.carry(root, false));
        // A joint with one body holds it to a place in the world, which it takes anew when its body is set.
        for mut joint in carrier.joints.into_iter().filter(Gd::is_instance_valid) {
            for (end, other) in [("node_a", joint.get_node_b()), ("node_b", joint.get_node_a())] {
                if other.is_empty() {
                    let body = joint.get(end);
                    joint.set(end, &other.to_variant());
                    joint.set(end, &body);
                }
            }
        }
    }

    /// `is_carried` if its parent has moved.
    fn carry(&mut self, node: Gd<Node>, is_carried: bool) {
        let Some(node) = node.is_instance_valid().then_some(node) else { return };
        let world = node.is_inside_tree().then(|| node.get_viewport()?.find_world_3d()).flatten();
        let is_elsewhere = world != self.world;
        // A scatter keeps to its terrain by itself.
        let stays = is_elsewhere || self.staying.contains(&node) || node.is_class("KarstScatter");
        let spatial = node.clone().try_cast::<Node3D>().ok().filter(|_| !stays);
        if let Some(spatial) = spatial.clone() {
            let is_moved = is_carried && !spatial.is_set_as_top_level();
            // Physics must not take the jump of a character's parent for a move.
            if !is_moved || spatial.is_class("CharacterBody3D") {
                let to =
                    spatial.get_global_transform().translated(if is_moved { Vector3::ZERO } else { self.by });
                crate::ai::teleport(spatial, to);
            }
        }
        // Below a node of another world, a viewport may still lead into this one.
        if !is_elsewhere {
            self.joints.extend(node.clone().try_cast().ok());
            crate::ai::Member::shift_origin(node.instance_id(), self.by.glam());
            if node.has_method("_shift_origin") {
                node.clone().call("_shift_origin", vslice![self.by]);
            }
        }
        if node.is_instance_valid() {
            let is_carried = spatial.is_some() || is_carried && node.is_class("KarstScatter");
            // Collected first, since a script may free one of them.
            let children: Vec<_> = node.get_children().iter_shared().collect();
            children.into_iter().for_each(|child| self.carry(child, is_carried));
        }
    }
}
