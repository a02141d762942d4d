//! Passes the scene's links on to a grid's cells, and warns of those that it cannot use.

use godot::prelude::*;
use karst_movement::ObjectId;
use karst_nav::{GridFrame, JumpSettings, LinkEndError, PlacedLink};
use karst_scene::objects::{in_editor, members_in_world_of, object_of};
use karst_scene::threads::threads;
use rustc_hash::FxHashSet;

use super::{GRID_GROUP, NavGrid3D};
use crate::links::{enabled_links, link_details, note_if_link, track_links};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LinkProblem {
    NotInLinkLayers,
    End(LinkEndError),
}

/// The links in a grid's box that it does not use.
#[derive(Default)]
pub struct LinkWarnings {
    current: Vec<(ObjectId, LinkProblem)>,
    /// A game hears of each problem once.
    reported: FxHashSet<(ObjectId, LinkProblem)>,
}

impl LinkWarnings {
    pub fn messages(&self) -> impl Iterator<Item = String> {
        self.current.iter().filter_map(|&(id, problem)| message(id, problem))
    }

    /// Returns the problems that are new.
    fn update(&mut self, current: Vec<(ObjectId, LinkProblem)>) -> Vec<(ObjectId, LinkProblem)> {
        if current == self.current {
            return Vec::new();
        }
        self.current = current;
        self.reported.retain(|&(id, _)| object_of::<Node>(id).is_some());
        self.current.iter().copied().filter(|&problem| self.reported.insert(problem)).collect()
    }
}

/// Returns `None` once the link has left the tree.
fn message(id: ObjectId, problem: LinkProblem) -> Option<String> {
    let link = object_of::<Node>(id).filter(|link| link.is_inside_tree())?;
    // In the editor, a full path would lead through the editor's own nodes.
    let name = match link.get_owner().filter(|_| in_editor()) {
        Some(owner) => owner.get_path_to(&link),
        None => link.get_path(),
    };
    let property = |end: usize| ["start_position", "end_position"][end];
    let cause = match problem {
        LinkProblem::NotInLinkLayers => "the grid's link_layers include none of its navigation_layers".into(),
        LinkProblem::End(LinkEndError::Outside(end)) => {
            format!("its {} is outside the grid's box", property(end))
        }
        LinkProblem::End(LinkEndError::InSolid(end)) => format!("its {} is in solid space", property(end)),
        LinkProblem::End(LinkEndError::NoRoom(end)) => {
            format!("the agent has no place to be near its {}", property(end))
        }
    };
    Some(format!("the link {name} is ignored, because {cause}"))
}

#[threads(any)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// Every link that the grid has for `agent_radius`, on any layer, once for each direction. Each has a `kind`
    /// ("link", "drop" or "jump"), an `owner`, a `link_entry_position` and a `link_exit_position`.
    #[func]
    fn get_links(&mut self) -> Array<VarDictionary> {
        self.await_rebake();
        if let Err(cause) = self.sync_transform() {
            self.report(cause);
        }
        let links = self.cells.volume().map(|volume| volume.all_links()).unwrap_or_default();
        links.into_iter().map(|(kind, ends)| link_details(kind, ends)).collect()
    }

    #[func(gd_self)]
    fn _note_node(_this: Gd<Self>, node: Option<Gd<Node>>) {
        node.into_iter().for_each(note_if_link);
    }
}

impl NavGrid3D {
    /// The settings may be out of their ranges.
    pub(super) fn jump_settings(&self) -> JumpSettings {
        JumpSettings {
            max_drop: self.max_drop,
            max_jump_height: self.max_jump_height,
            max_jump_distance: self.max_jump_distance,
        }
    }

    pub(super) fn on_node_added(&self) -> Callable {
        Callable::from_object_method(&self.to_gd(), "_note_node")
    }

    fn link_layers_of_other_grids(&self) -> u32 {
        let this = self.to_gd();
        let grids = members_in_world_of::<Self>(&this.clone().upcast(), GRID_GROUP);
        let others = grids.iter().filter(|grid| **grid != this);
        others.fold(0, |layers, grid| layers | grid.bind().link_layers as u32)
    }

    /// The node must be in the tree.
    pub(super) fn sync_links(&mut self) {
        if !self.tracks_links {
            self.tracks_links = true;
            track_links(&self.on_node_added());
        }
        let mut links = enabled_links(&self.to_gd().upcast());
        let frame = match self.cells.volume() {
            Some(volume) => Some(*volume.frame()),
            None if links.is_empty() => None,
            None => self.bake_settings().and_then(|settings| settings.frame()).ok(),
        };
        let is_in_box =
            |link: &PlacedLink, frame: GridFrame| link.ends.iter().any(|&end| frame.contains(end));
        links.retain(|link| frame.is_some_and(|frame| is_in_box(link, frame)));
        let (used, mut ignored): (Vec<_>, Vec<_>) =
            links.into_iter().partition(|link| link.layers & self.link_layers as u32 != 0);
        self.cells.sync_links(used);
        // A ladder that a walking grid uses is no mistake in the flying grid around it.
        if !ignored.is_empty() {
            let taken = self.link_layers_of_other_grids();
            ignored.retain(|link| link.layers & taken == 0);
        }

        // The box of a grid that follows a target has yet to reach the other end of a link.
        let is_lasting = |error: &LinkEndError| {
            self.follow_target_id.is_none() || !matches!(error, LinkEndError::Outside(_))
        };
        let errors = self.cells.volume().into_iter().flat_map(|volume| volume.link_errors());
        let problems = errors
            .filter(|(_, error)| is_lasting(error))
            .map(|(id, error)| (id, LinkProblem::End(error)))
            .chain(ignored.iter().map(|link| (link.id, LinkProblem::NotInLinkLayers)))
            .collect();
        for (id, problem) in self.link_warnings.update(problems) {
            let Some(message) = message(id, problem).filter(|_| !in_editor()) else { continue };
            // A link that is meant for a navigation mesh is no failure of this grid.
            if problem != LinkProblem::NotInLinkLayers {
                self.last_error.note(&message);
            }
            godot::global::push_warning(vslice![format!("NavGrid3D: {message}")]);
        }
    }
}
