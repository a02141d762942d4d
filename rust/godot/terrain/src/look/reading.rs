//! Reads a terrain's surfaces, biomes and colours, and notices when they change.

use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::watched::Subscription;
use karst_terrain::cover::{Biome, Biomes, CoverSettings, SurfaceSettings, describe};
use karst_terrain::fields::Fields;

use crate::properties::PropertyReader;

/// The owner has a method of this name that calls `Look::note_change`.
const CHANGED_METHOD: &str = "_note_look_changed";

/// An empty slot keeps its place in the list, so that the indices after it stay right.
fn read_list<T: Fields + Default>(
    reader: &mut PropertyReader,
    (name, kind): (&'static str, &str),
    for_empty_slot: impl Fn() -> T,
) -> Result<Vec<T>, SettingError> {
    let slots = reader.slots(&reader.owner.clone().upcast(), name)?;
    let read = |(index, slot): (usize, &Variant)| {
        let Ok(resource) = slot.try_to::<Gd<Resource>>() else { return Ok(for_empty_slot()) };
        let mut settings = T::default();
        reader.dependencies.resources.push(resource.clone());
        let outcome = reader.read(&resource.clone().upcast(), &mut settings);
        let name = || describe(kind, index, &resource.get_name().to_string());
        outcome.map(|()| settings).map_err(|cause| SettingError(format!("in {}, {cause}", name())))
    };
    slots.iter().enumerate().map(read).collect()
}

pub fn read_biomes(reader: &mut PropertyReader) -> Result<Biomes, SettingError> {
    let list = read_list(reader, ("biomes", "biome"), || Biome { paint_only: true, ..Biome::default() })?;
    let mut biomes = Biomes { list, ..Biomes::default() };
    reader.read_owner(&mut biomes.climate)?;
    biomes.check().map(|()| biomes)
}

pub fn read_cover(reader: &mut PropertyReader) -> Result<CoverSettings, SettingError> {
    let mut settings = CoverSettings {
        surfaces: read_list(reader, ("surfaces", "surface"), SurfaceSettings::default)?,
        biomes: read_biomes(reader)?,
        ..CoverSettings::default()
    };
    reader.read_owner(&mut settings.look)?;
    reader.read_owner(&mut settings.lines)?;
    settings.check().map(|()| settings)
}

pub struct CoverReading {
    pub settings: Result<CoverSettings, SettingError>,
    properties: Subscription,
    checks: Vec<Box<dyn Fn() -> bool>>,
}

impl CoverReading {
    /// Also connects each resource that it has read to the terrain.
    pub fn new(mut reader: PropertyReader) -> Self {
        let mut settings = None;
        let properties = Subscription::record(|| settings = Some(read_cover(&mut reader)));
        let on_change = Callable::from_object_method(&reader.owner, CHANGED_METHOD);
        for mut resource in reader.dependencies.resources {
            if !resource.is_connected("changed", &on_change) {
                resource.connect("changed", &on_change);
            }
        }
        Self {
            settings: settings.expect("the closure has run"),
            properties,
            checks: reader.dependencies.checks,
        }
    }

    pub fn is_outdated(&self) -> bool {
        self.properties.is_stale() || self.checks.iter().any(|has_changed| has_changed())
    }
}
