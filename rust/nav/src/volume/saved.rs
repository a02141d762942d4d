//! A bake as bytes, so that a game need not repeat it.
//!
//! Little-endian: `KNAV`, the format version (32 bits), the fingerprint of the colliders (64), the
//! settings as 32-bit floats (size, cell size, and for walking the height, step and slope, or zeros),
//! the number of radii (32), each radius followed by its octree, and a checksum of all before it (64).

use glam::{DAffine3, DVec3, UVec2, Vec3};
use karst_base::{Progress, mix};

use super::{BakeSettings, NavVolume, RadiusLayer, SceneColliders};
use crate::FootingSettings;
use crate::geometry::{Bounds, ColliderGroup};
use crate::{BakeError, Collider, GridFrame, Octree, SearchGrid, Shape, StaticGeometry, WalkSettings};

const MAGIC: &[u8; 4] = b"KNAV";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BakeFileError {
    #[error("it holds no bake")]
    NoBake,
    #[error("its format version {0} is unknown; the newest that this Karst reads is {VERSION}")]
    UnknownVersion(u32),
    #[error("it is damaged; bake and save it again")]
    Damaged,
}

/// The baked cells of the static colliders. Obstacles are added when it becomes a volume.
#[derive(Clone)]
pub struct SavedBake {
    /// The transform in these settings is always the identity.
    settings: BakeSettings,
    fingerprint: u64,
    trees: Vec<Octree>,
}

impl SavedBake {
    pub fn bake(
        settings: &BakeSettings,
        static_colliders: impl Into<StaticGeometry>,
        progress: &Progress,
    ) -> Result<Self, BakeError> {
        let static_colliders = static_colliders.into();
        let fingerprint = fingerprint(settings, &settings.frame()?, static_colliders.colliders());
        let volume =
            NavVolume::bake(settings, SceneColliders { static_colliders, obstacles: Vec::new() }, progress)?;
        let trees = volume.layers.iter().map(|layer| layer.grid.cells().clone()).collect();
        Ok(Self {
            settings: BakeSettings { transform: DAffine3::IDENTITY, ..settings.clone() },
            fingerprint,
            trees,
        })
    }

    /// Whether baking now would give the same cells.
    pub fn matches<'a>(
        &self,
        settings: &BakeSettings,
        static_colliders: impl IntoIterator<Item = &'a Collider>,
    ) -> bool {
        self.settings
            == BakeSettings {
                transform: DAffine3::IDENTITY,
                footing: self.settings.footing,
                ..settings.clone()
            }
            && settings
                .frame()
                .is_ok_and(|frame| fingerprint(settings, &frame, static_colliders) == self.fingerprint)
    }

    /// Footing settings are not saved, so the grid supplies them after loading.
    pub fn with_footing(mut self, footing: FootingSettings) -> Self {
        self.settings.footing = footing;
        self
    }

    /// Creates a volume with the settings that were baked, placed by `transform`.
    pub fn to_volume(
        &self,
        transform: DAffine3,
        SceneColliders { static_colliders, obstacles }: SceneColliders,
    ) -> Result<NavVolume, BakeError> {
        let settings = BakeSettings { transform, ..self.settings.clone() };
        let mut volume = NavVolume::without_cells(&settings, settings.frame()?);
        volume.set_scene(volume.scene_of(SceneColliders { static_colliders, obstacles: Vec::new() }));
        let layer = |(radius, tree): (f32, &Octree)| RadiusLayer {
            radius: radius.into(),
            grid: SearchGrid::new(tree.clone()),
        };
        volume.layers = settings.radii().zip(&self.trees).map(layer).collect();
        for (id, colliders) in obstacles {
            volume.set_obstacle(id, colliders)?;
        }
        Ok(volume)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let BakeSettings { size, cell_size, walking, .. } = self.settings;
        let WalkSettings { height, step_height, max_slope } =
            walking.unwrap_or(WalkSettings { height: 0.0, step_height: 0.0, max_slope: 0.0 });
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &self.fingerprint.to_le_bytes()].concat();
        bytes.extend(
            [size.x, size.y, size.z, cell_size, height, step_height, max_slope]
                .map(f32::to_le_bytes)
                .as_flattened(),
        );
        bytes.extend((self.trees.len() as u32).to_le_bytes());
        for (radius, tree) in self.settings.radii().zip(&self.trees) {
            bytes.extend(radius.to_le_bytes());
            tree.write(&mut bytes);
        }
        bytes.extend(Self::checksum(&bytes));
        bytes
    }

    pub fn checksum(bytes: &[u8]) -> [u8; 8] {
        let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        bytes.chunks(8).fold(bytes.len() as u64, |sum, chunk| mix(sum ^ word(chunk))).to_le_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BakeFileError> {
        let mut rest = bytes.strip_prefix(MAGIC).ok_or(BakeFileError::NoBake)?;
        let version = take(&mut rest).map(u32::from_le_bytes).ok_or(BakeFileError::Damaged)?;
        if version != VERSION {
            return Err(BakeFileError::UnknownVersion(version));
        }
        let is_whole = |(_, sum): &(&[u8], &[u8; 8])| Self::checksum(&bytes[..bytes.len() - 8]) == **sum;
        rest.split_last_chunk()
            .filter(is_whole)
            .and_then(|(body, _)| Self::read(body))
            .ok_or(BakeFileError::Damaged)
    }

    fn read(mut bytes: &[u8]) -> Option<Self> {
        let fingerprint = u64::from_le_bytes(take(&mut bytes)?);
        let mut float = || take(&mut bytes).map(f32::from_le_bytes);
        let size = Vec3::new(float()?, float()?, float()?);
        let cell_size = float()?;
        let walking = Some(WalkSettings { height: float()?, step_height: float()?, max_slope: float()? })
            .filter(|walking| walking.height != 0.0);
        let mut settings = BakeSettings { size, cell_size, walking, ..BakeSettings::default() };
        let cells = settings.frame().ok()?.size();
        let mut radii = Vec::new();
        let mut trees = Vec::new();
        for _ in 0..u32::from_le_bytes(take(&mut bytes)?) {
            radii.push(f32::from_le_bytes(take(&mut bytes)?));
            trees.push(Octree::read(cells, &mut bytes)?);
        }
        (settings.agent_radius, settings.extra_radii) =
            radii.split_first().map(|(first, rest)| (*first, rest.to_vec()))?;
        (bytes.is_empty() && settings.frame().is_ok()).then_some(Self { settings, fingerprint, trees })
    }
}

fn take<const COUNT: usize>(bytes: &mut &[u8]) -> Option<[u8; COUNT]> {
    bytes.split_off(..COUNT)?.try_into().ok()
}

/// Hashes the colliders that can reach the box, regardless of their order. Numbers are rounded to about a
/// millimetre, so that moving the whole scene, or another machine's rounding, changes nothing.
fn fingerprint<'a>(
    settings: &BakeSettings,
    frame: &GridFrame,
    static_colliders: impl IntoIterator<Item = &'a Collider>,
) -> u64 {
    let margin = settings.radii().chain(settings.walking.map(|walking| walking.height)).fold(0.0, f32::max);
    let reach = Bounds { low: DVec3::ZERO, high: frame.size().as_dvec3() * frame.cell }
        .grown(f64::from(margin) + frame.cell.max_element());
    let hash = |start: u64, numbers: &mut dyn Iterator<Item = f64>| {
        numbers.fold(start, |sum, number| mix(sum ^ (number * 1000.0 + 0.371).floor() as i64 as u64))
    };
    let one = |(shape, transform): &Collider| {
        let flat = |points: &[Vec3]| points.iter().flat_map(|point| point.to_array()).collect();
        let (kind, numbers): (u64, Vec<f32>) = match shape {
            Shape::Box { size } => (0, size.to_array().into()),
            Shape::Sphere { radius } => (1, vec![*radius]),
            Shape::Capsule { radius, height } => (2, vec![*radius, *height]),
            Shape::Cylinder { radius, height } => (3, vec![*radius, *height]),
            Shape::Hull(points) => (4, flat(points)),
            Shape::Triangles { corners, filled } => (5 + u64::from(*filled), flat(corners)),
            Shape::HalfSpace { normal, distance } => (7, normal.extend(*distance).to_array().into()),
            Shape::HeightMap { width, heights } => (8 + *width as u64, heights.clone()),
            Shape::Footing { width, samples } => {
                let limits =
                    [settings.footing.max_wade_depth, f32::from(settings.footing.is_confined_to_water)];
                (
                    mix(*width as u64),
                    samples.iter().map(|sample| sample.depth.max(0.0)).chain(limits).collect(),
                )
            }
            Shape::HoledHeightMap { width, heights, holes } => {
                let hash_of = |hole: &UVec2| mix(u64::from(hole.x) << 32 | u64::from(hole.y)) | 1;
                (holes.iter().map(hash_of).fold(8 + *width as u64, u64::wrapping_add), heights.clone())
            }
        };
        hash(
            kind,
            &mut numbers.into_iter().map(f64::from).chain((frame.from_world * *transform).to_cols_array()),
        )
    };
    let is_near = |collider: &&Collider| {
        ColliderGroup::new(vec![(*collider).clone()], frame.from_world).bounds().overlaps(reach)
    };
    static_colliders
        .into_iter()
        .filter(is_near)
        .map(one)
        .fold(hash(0, &mut frame.cell.to_array().into_iter()), u64::wrapping_add)
}
