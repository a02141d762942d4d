use std::sync::{Arc, OnceLock};

use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::Progress;
use karst_terrain::layers::{Blend, FunctionTile, HeightFunction, Layer, LayerKind, NoiseLayer, ScriptLayer};
use karst_terrain::{Landscape, TerrainSettings};

use crate::{described, endless, generated, land, largest_gap};

fn function(
    compute: impl Fn(FunctionTile) -> Vec<f32> + Send + Sync + 'static,
) -> Option<Arc<HeightFunction>> {
    Some(Arc::new(HeightFunction::new("it".into(), move |tile| Ok(compute(tile)))))
}

fn script(margin: i64, compute: impl Fn(FunctionTile) -> Vec<f32> + Send + Sync + 'static) -> Layer {
    let mut settings = ScriptLayer { margin, ..ScriptLayer::default() };
    settings.script.function.data = function(compute);
    LayerKind::Script(settings).into()
}

fn by_position(tile: &FunctionTile, height: fn(DVec2) -> f64) -> Vec<f32> {
    let width = tile.size.x;
    (0..tile.size.element_product())
        .map(|cell| height(tile.position(cell % width, cell / width)) as f32)
        .collect()
}

pub fn layer_of(height: fn(DVec2) -> f64) -> Layer {
    script(0, move |tile| by_position(&tile, height))
}

fn with(terrain: &str, layer: Layer) -> TerrainSettings {
    TerrainSettings { layers: vec![layer], ..described(terrain, "") }
}

#[test]
fn a_function_gets_the_world_position_of_each_cell_on_every_level() {
    let slope = |at: DVec2| at.x - 3.0 * at.y;
    let mut noise = NoiseLayer { amplitude: 1.0, ..NoiseLayer::default() };
    noise.noise.data = function(move |tile| by_position(&tile, slope));
    for layer in [layer_of(slope), LayerKind::Noise(noise).into()] {
        let settings = with("resolution: (401, 201), cell_size: 2, offset: (1000, 30), amplitude: 0", layer);
        for land in [generated(&settings), endless(&settings)] {
            for place in [DVec2::new(-400.0, -200.0), DVec2::new(398.0, 122.0), DVec2::new(-78.0, 120.0)] {
                assert_eq!(
                    land.surface_at(place).unwrap().position.y,
                    slope(place + DVec2::new(2000.0, 60.0))
                );
            }
        }
        let far =
            endless(&settings).sample(3, I64Vec2::new(70, -9), USizeVec2::ONE, &Progress::default()).unwrap();
        assert_eq!(f64::from(far.heights.values[0]), slope(DVec2::new(70.0, -9.0) * 16.0));
    }
}

#[test]
fn with_a_margin_a_script_reads_its_neighbours_across_tiles() {
    let from_south_east = |tile: FunctionTile| {
        let last = tile.size - 1;
        let moved = |cell: usize| {
            (cell / tile.size.x + 3).min(last.y) * tile.size.x + (cell % tile.size.x + 3).min(last.x)
        };
        (0..tile.heights.len()).map(|cell| tile.heights[moved(cell)]).collect()
    };
    let expected = land("resolution: (301, 301), offset: (3, 3)", "");
    let gaps = |margin| {
        let settings = with("resolution: (321, 321)", script(margin, from_south_east));
        [generated(&settings), endless(&settings)].map(|land| {
            let first = land.centre().as_i64vec2() - 150;
            largest_gap(
                &land.sample(0, first, USizeVec2::splat(301), &Progress::default()).unwrap().heights,
                &expected,
            )
        })
    };
    assert!(gaps(3).iter().all(|&gap| gap < 1e-3));
    assert!(gaps(0).iter().all(|&gap| gap > 0.1));
}

#[test]
fn a_tile_that_fails_keeps_the_land_below_and_the_cause_is_given_once() {
    type Compute = fn(FunctionTile) -> Vec<f32>;
    let cases: [(Compute, &str); 3] = [
        (|_| vec![1.0], "it returned 1 heights instead of 121, for the tile at (-5, -5)"),
        (|tile| vec![f32::NAN; tile.heights.len()], "the height NaN"),
        (|tile| vec![f32::INFINITY; tile.heights.len()], "the height inf"),
    ];
    for (compute, cause) in cases {
        let mut settings = with("resolution: (9, 9)", script(0, compute));
        settings.layers[0].mixing.blend_mode = Blend::Add;
        assert_eq!(generated(&settings).field().heights(), land("resolution: (9, 9)", ""));
        let function = settings.layers[0].function().unwrap();
        assert!(function.take_failure().unwrap().contains(cause), "{:?}", function.failure());
        assert!(function.take_failure().is_none() && function.failure().is_some());
    }
}

#[test]
fn a_script_that_asks_for_the_tile_that_it_is_making_fails_instead_of_waiting() {
    static LAND: OnceLock<Landscape> = OnceLock::new();
    let asks = |tile: FunctionTile| {
        LAND.get().and_then(|land| land.surface_at(tile.position(9, 9)));
        tile.heights
    };
    let settings = with("resolution: (9, 9)", script(0, asks));
    let land = LAND.get_or_init(|| endless(&settings));
    assert!(land.surface_at(DVec2::splat(9000.0)).unwrap().position.y.is_finite());
    assert!(settings.layers[0].function().unwrap().failure().unwrap().contains("asked a terrain"));
}
