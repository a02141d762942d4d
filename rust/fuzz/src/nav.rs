//! Maps and saved bakes.

use glam::{DAffine3, DVec3, IVec3, Vec3};
use karst_base::Progress;
use karst_nav::{
    BakeSettings, NavVolume, PathStatus, SavedBake, SceneColliders, SearchSettings, Searcher, Shape,
    WalkSettings, read_map,
};

fn search(volume: &NavVolume) {
    let cells = volume.cells();
    let mut searcher = Searcher::default();
    let agent = volume.query(SearchSettings::default(), 0.0).expect("the defaults work");
    let route = agent.cell_route(&mut searcher, IVec3::ZERO, (cells.size() - 1).min(IVec3::splat(30)));
    assert!(route.status != PathStatus::Found || route.cells.iter().all(|&cell| !cells.is_solid(cell)));
    agent.route(&mut searcher, DVec3::NEG_ONE, DVec3::ONE, &Progress::default());
}

pub fn map(bytes: &[u8]) -> Option<()> {
    NavVolume::from_map(read_map(bytes).ok()?, &BakeSettings::default()).ok().map(|volume| search(&volume))
}

/// Returns sample bakes without their checksums. `bake` adds a correct one, so that mutated bytes reach the
/// parser behind the check.
pub fn bakes() -> Vec<Vec<u8>> {
    let walking = WalkSettings { height: 1.8, step_height: 0.3, max_slope: 45.0 };
    let body = |walking| {
        let settings = BakeSettings {
            size: Vec3::splat(18.0),
            walking,
            extra_radii: vec![1.0],
            ..BakeSettings::default()
        };
        let slab = (Shape::Box { size: Vec3::new(9.0, 1.0, 9.0) }, DAffine3::IDENTITY);
        let bytes =
            SavedBake::bake(&settings, vec![slab], &Progress::default()).expect("it is small").to_bytes();
        bytes[..bytes.len() - 8].to_vec()
    };
    vec![body(None), body(Some(walking))]
}

pub fn bake(body: &[u8]) -> Option<()> {
    let saved = SavedBake::from_bytes(&[body, &SavedBake::checksum(body)].concat()).ok()?;
    SavedBake::from_bytes(&saved.to_bytes()).expect("a save loads");
    let nothing = SceneColliders::default();
    saved.to_volume(DAffine3::IDENTITY, nothing).ok().map(|volume| search(&volume))
}
