// Each test file uses some of this.
#![allow(dead_code)]

pub mod referee;
pub mod test_grid;

use glam::{DAffine3, DVec3, IVec3, Vec3};
use karst_base::Progress;
use karst_nav::{
    BakeSettings, Collider, NavVolume, Octree, Route, SceneColliders, SearchSettings, Searcher, Shape,
};

pub fn assert_legal(tree: &Octree, route: &Route, start: IVec3) {
    assert_eq!(route.cells.first(), Some(&start));
    for pair in route.cells.windows(2) {
        let step = pair[1] - pair[0];
        assert_eq!(step.abs().max_element(), 1);
        assert!(box_of(pair[0], step).iter().all(|&cell| !tree.is_solid(cell)), "{pair:?}");
    }
}

pub fn box_of(from: IVec3, step: IVec3) -> [IVec3; 8] {
    [0, 1, 2, 3, 4, 5, 6, 7].map(|corner| from + step * IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2))
}

pub fn cells_of(size: IVec3) -> impl Iterator<Item = IVec3> {
    (0..size.element_product()).map(move |at| IVec3::new(at, at / size.x, at / size.x / size.y) % size)
}

pub fn solids(volume: &NavVolume) -> Vec<IVec3> {
    cells_of(volume.cells().size()).filter(|&cell| volume.cells().is_solid(cell)).collect()
}

pub fn at(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::new(x, y, z))
}

pub fn block(size: [f32; 3], place: DAffine3) -> Collider {
    (Shape::Box { size: Vec3::from(size) }, place)
}

pub fn bake_with(settings: &BakeSettings, static_colliders: Vec<Collider>) -> NavVolume {
    NavVolume::bake(
        settings,
        SceneColliders { static_colliders: static_colliders.into(), obstacles: Vec::new() },
        &Progress::default(),
    )
    .unwrap()
}

pub fn route(volume: &NavVolume, from: [f64; 3], to: [f64; 3]) -> Route {
    let agent = volume.query(SearchSettings::default(), 0.0).unwrap();
    agent.route(&mut Searcher::default(), from.into(), to.into(), &Progress::default())
}

/// The public maps are not part of the repository. CI must have them.
pub fn public_file(name: &str) -> Option<Vec<u8>> {
    let folder = std::env::var("KARST_DATA")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data").into());
    let file = std::fs::read(format!("{folder}/{name}")).ok();
    if file.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{name} is not in {folder}; set KARST_DATA");
        // Writing to the stream directly gets past the test harness's capture.
        std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("skipped: {name} is not in {folder}\n").as_bytes(),
        )
        .unwrap();
    }
    file
}

pub fn model(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../addons/karst/models/{name}.safetensors", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}
