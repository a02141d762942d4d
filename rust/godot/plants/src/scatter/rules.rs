//! Reads the rules that place a scatter's things, with those of the scatters that it avoids.

use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_godot_terrain::{ProceduralTerrain, PropertyReader, TerrainView};
use karst_scene::objects::members;
use karst_terrain::fields::Fields;
use karst_terrain::{MAX_AVOIDED_SCATTERS, ScatterSettings, masks};

use super::{KarstScatter, SCATTER_GROUP};

struct RuleReader<'a> {
    terrain: &'a Gd<ProceduralTerrain>,
    view: &'a TerrainView,
    /// Each of these avoids the next, and the last is being read.
    chain: Vec<Gd<KarstScatter>>,
    avoided: Vec<InstanceId>,
}

impl RuleReader<'_> {
    fn read(&mut self, scatter: &Gd<KarstScatter>) -> Result<ScatterSettings, SettingError> {
        let mut settings = ScatterSettings::default();
        let node = scatter.bind();
        let mut reader = PropertyReader::new(scatter.clone().upcast(), &node.pictures);
        reader.terrain = self.terrain.clone().upcast();
        reader.read_owner(&mut settings)?;
        settings.check_ranges()?;
        masks::check(&settings.masks)?;
        settings.move_shapes_to_land(&self.view.land, self.view.centre);

        // An empty slot, and a scatter that has been freed or taken out of the tree, place nothing.
        let slots = node.avoided_scatters.clone().upcast_any_array();
        let others = slots.iter_shared().filter_map(|slot| slot.try_to::<Gd<KarstScatter>>().ok());
        self.chain.push(scatter.clone());
        for other in others.filter(|other| other.is_inside_tree()) {
            settings.avoided.push(self.read_avoided(&other)?);
        }
        self.chain.pop();
        Ok(settings)
    }

    fn read_avoided(&mut self, other: &Gd<KarstScatter>) -> Result<ScatterSettings, SettingError> {
        let name = other.get_name();
        if self.chain.contains(other) {
            return Err(SettingError(format!(
                "avoided_scatters lead back to {name}; of two scatters, only one needs to avoid the other"
            )));
        }
        if other.bind().get_terrain().as_ref() != Some(self.terrain) {
            return Err(SettingError(format!("the avoided scatter {name} stands on another terrain")));
        }
        self.avoided.push(other.instance_id());
        let count = "the number of avoided scatters, with those that they avoid,";
        check_range(count, self.avoided.len(), 0..=MAX_AVOIDED_SCATTERS)?;
        self.read(other).map_err(|cause| SettingError(format!("in the avoided scatter {name}, {cause}")))
    }
}

impl KarstScatter {
    pub(super) fn read_rules(
        this: &Gd<Self>,
        terrain: &Gd<ProceduralTerrain>,
        view: &TerrainView,
    ) -> Result<ScatterSettings, SettingError> {
        let mut reader = RuleReader { terrain, view, chain: Vec::new(), avoided: Vec::new() };
        let settings = reader.read(this);
        this.clone().bind_mut().all_avoided = reader.avoided;
        let mut settings = settings?;
        if let Some(recipe) = &this.bind().recipe {
            settings.keep_shapes_of(&recipe.settings);
        }
        Ok(settings)
    }

    /// Has each scatter that keeps clear of this one read its rules again.
    pub(super) fn notify_avoiders(this: &Gd<Self>) {
        for mut other in members::<Self>(SCATTER_GROUP) {
            if other.bind().all_avoided.contains(&this.instance_id()) {
                other.bind_mut().are_rules_outdated = true;
            }
        }
    }

    pub(super) fn mask_warning(&self) -> Option<String> {
        let masks = &self.recipe.as_ref()?.settings.masks;
        let missing_index = || {
            let cover = self.instances.get()?.land().cover();
            masks::missing_index(masks, cover.biome_count(), cover.surface_count())
        };
        Some(format!("It needs {}.", masks::missing_input(masks).or_else(missing_index)?))
    }
}
