//! A member's state as text, and back.

use godot::classes::CharacterBody3D;
use godot::global::Error;
use godot::prelude::*;
use karst_ai::{NodeName, ObjectId, Placement, SavedState};

use super::Member;
use crate::crowd::Crowd;
use crate::tree::KarstBehaviorTree;
use crate::values::{id_of, object_of};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::ground::origin_around;
use karst_scene::last_error::Failure;
use karst_scene::objects::members_in_world_of;
use karst_scene::teleport::teleport;

const MAX_TEXT_BYTES: usize = 16 << 20;

impl Member {
    /// Its node, if that is in the tree and not in the middle of a turn.
    fn idle_owner(&self, verb: &str) -> Result<Gd<Node>, Failure> {
        if self.is_busy.get() {
            return Err(Failure::new(
                Error::ERR_BUSY,
                format!("cannot {verb} from within its own task; use call_deferred"),
            ));
        }
        let owner = self.owner().filter(|owner| owner.is_inside_tree());
        owner.ok_or_else(|| {
            Failure::new(Error::ERR_UNCONFIGURED, format!("cannot {verb} outside the scene tree"))
        })
    }

    fn tree_resource(owner: &Gd<Node>) -> Option<Gd<KarstBehaviorTree>> {
        owner.get("behavior_tree").try_to().ok()
    }

    /// Empty after an error. `state` may hold what only the node knows.
    pub fn save(&self, state: SavedState) -> GString {
        let text = self.idle_owner("save").and_then(|owner| {
            let mut state = self.fill(&owner, state);
            self.tell_origin(&owner, &mut state)
                .and_then(|()| state.text())
                .map_err(|cause| Failure::new(Error::ERR_INVALID_DATA, cause))
        });
        text.map(|text| GString::from(&text)).unwrap_or_else(|failure| {
            self.report(failure);
            GString::new()
        })
    }

    fn tell_origin(&self, owner: &Gd<Node>, state: &mut SavedState) -> Result<(), String> {
        let node =
            [Some(owner.clone()), self.agent()].into_iter().find_map(|node| node?.try_cast::<Node3D>().ok());
        let origin = node.and_then(|node| origin_around(&node));
        origin.map_or(Ok(()), |origin| state.set_origin(origin))
    }

    fn fill(&self, owner: &Gd<Node>, mut state: SavedState) -> SavedState {
        let name = |id: ObjectId| {
            let node = object_of::<Node>(id).filter(|node| node.is_inside_tree())?;
            Some(NodeName {
                relative: owner.get_path_to(&node).to_string(),
                absolute: node.get_path().to_string(),
            })
        };
        let unthought = self.pulse.unthought.get();
        if self.role.looks() {
            state.set_senses(&self.senses.borrow(), unthought, &name);
        }
        if self.role.thinks() {
            if !self.is_seeded.replace(true) {
                self.configure(&Crowd::current().unwrap_or_default().names);
                self.seed(owner);
            }
            let path = Self::tree_resource(owner).map(|tree| tree.get_path().to_string());
            state.set_mind(
                &self.character,
                path.filter(|path| !path.is_empty() && !path.contains("::")),
                unthought,
                &name,
            );
            let node = self.agent().and_then(|agent| agent.try_cast::<Node3D>().ok());
            if let Some(node) = node.filter(|node| node.get_global_transform().is_finite()) {
                let Transform3D { basis, origin } = node.get_global_transform();
                let velocity =
                    node.try_cast::<CharacterBody3D>().map(|character| character.get_velocity()).ok();
                let velocity = velocity.filter(|velocity| velocity.is_finite()).unwrap_or_default().glam();
                state.set_placement(Placement {
                    position: origin.glam(),
                    forward: -basis.col_c().glam(),
                    velocity,
                });
            }
        }
        state
    }

    /// `apply` takes what only the node knows, once nothing can fail any more.
    pub fn load(&self, text: &GString, apply: impl FnOnce(&SavedState)) -> Error {
        match self.try_load(text, apply) {
            Ok(()) => Error::OK,
            Err(failure) => self.report(failure),
        }
    }

    fn try_load(&self, text: &GString, apply: impl FnOnce(&SavedState)) -> Result<(), Failure> {
        let mut owner = self.idle_owner("load")?;
        let invalid =
            |cause: String| Failure::new(Error::ERR_INVALID_DATA, format!("cannot load the state: {cause}"));
        karst_base::check_range("the length of the text", text.len(), 0..=MAX_TEXT_BYTES)?;
        let mut state = SavedState::parse(&text.to_string())
            .map_err(|cause| Failure::in_file(&"the saved state".into(), cause))?;
        self.tell_origin(&owner, &mut state).map_err(invalid)?;
        if self.role.looks() && !state.has_senses() {
            return Err(invalid("it was saved from a node without senses".into()));
        }
        let (node, group) = (owner.clone(), owner.get("target_group").stringify().to_string());
        let find = move |name: &NodeName, is_target: bool| {
            let named = [&name.relative, &name.absolute]
                .into_iter()
                .filter(|path| !path.is_empty())
                .find_map(|path| node.get_node_or_null(path));
            // A player who was spawned anew may have another name.
            let only_target = || {
                Some(members_in_world_of::<Node>(&node, &group))
                    .filter(|all| is_target && all.len() == 1)?
                    .pop()
            };
            named.or_else(only_target).as_ref().map(id_of)
        };
        let mut restored = None;
        if self.role.thinks() {
            let current = Self::tree_resource(&owner).map(|tree| tree.get_path().to_string());
            // Only a .ron file, since a saved game must not be able to name a resource with a script in it.
            let other = state
                .tree_path()
                .filter(|path| Some(*path) != current.as_deref() && path.to_lowercase().ends_with(".ron"));
            let swapped = other.and_then(|path| KarstBehaviorTree::load_checked(path).ok());
            let is_built_in = swapped.is_none()
                && state.ran_tree(&self.role.default_tree())
                && !state.ran_tree(&self.character.tree());
            let tree = swapped.as_ref().and_then(|tree| tree.bind().tree());
            let tree = tree.unwrap_or_else(|| {
                if is_built_in { self.role.default_tree() } else { self.character.tree() }
            });
            let (mind, lost) = state.restore(&tree, &find).map_err(invalid)?;
            if !lost.is_empty() {
                self.complain(format!("its tree has no place for these saved keys: {}", lost.join(", ")));
            }
            self.stop_tree();
            if owner.is_instance_valid() && (swapped.is_some() || is_built_in) {
                owner.set("behavior_tree", &swapped.to_variant());
            }
            restored = Some(mind);
        }
        self.events.borrow_mut().clear();
        if self.role.looks() {
            state.load_senses(&mut self.senses.borrow_mut(), &find, &mut self.events.borrow_mut());
        }
        self.halt();
        state.placement().filter(|_| self.role.thinks()).inspect(|placement| self.place(placement));
        self.pulse.unthought.set(0.0);
        self.pulse.wake_in.set(0.0);
        self.is_seeded.set(true);
        self.remote.set(None);
        if let Some(restored) = restored {
            self.configure(&Crowd::current().unwrap_or_default().names);
            self.with_tree(|situation, world| self.character.load(restored, situation, world));
        }
        apply(&state);
        self.obey();
        self.announce();
        Ok(())
    }

    fn place(&self, placement: &Placement) {
        let node = self.agent().and_then(|agent| agent.try_cast::<Node3D>().ok());
        let Some(node) = node.filter(|node| node.is_inside_tree()) else { return };
        let basis = node.get_global_transform().basis;
        let facing =
            karst_ai::MoveIntent::new(glam::Vec3::ZERO, Some(placement.forward), -basis.col_c().glam(), 4.0);
        let basis = Basis::from_axis_angle(Vector3::UP, facing.turn) * basis;
        teleport(node.clone(), Transform3D::new(basis, placement.position.engine()));
        if let Ok(mut character) = node.try_cast::<CharacterBody3D>() {
            character.set_velocity(placement.velocity.engine());
        }
    }
}
