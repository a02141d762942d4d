//! Times the erosion layer, finite and endless, and measures how much of its land is left undrained.

#[path = "../tests/land/statistics.rs"]
mod statistics;

use std::time::Instant;

use glam::{DVec2, USizeVec2};
use karst_base::Progress;
use karst_terrain::LayerCache;
use karst_terrain::{Preset, Raster, TerrainSettings};

const SPAN: f32 = 4096.0;

/// The same mountains at any resolution, and the seconds that they took.
fn eroded_mountains(method: &str, side: usize, threads: i64) -> (Raster, f64) {
    let terrain = format!(
        "seed: 3, resolution: ({side}, {side}), cell_size: {}, amplitude: 700, frequency: 0.0007, octaves: 7",
        SPAN / side as f32
    );
    let mut settings = Preset::parse(&format!(
        "(version: 1, terrain: ({terrain}), layers: [(kind: Erosion(method: {method}))])"
    ))
    .unwrap()
    .settings();
    settings.threads = threads;
    let start = Instant::now();
    let bytes: Vec<u8> =
        settings.check().unwrap().heightmap(&LayerCache::default(), &Progress::default()).unwrap();
    (
        Raster::new(USizeVec2::splat(side), bytemuck::cast_slice(&bytes).to_vec()),
        start.elapsed().as_secs_f64(),
    )
}

/// Windows that each span the borders of several tiles.
fn endless(method: &str) {
    let lands = [
        "",
        "cell_size: 4, amplitude: 330, frequency: 0.0014, octaves: 7",
        "cell_size: 10, amplitude: 1000, frequency: 0.001, octaves: 6",
        "cell_size: 30, amplitude: 1000, frequency: 0.0003, noise_type: Simplex, octaves: 6, persistence: 0.5",
    ];
    let (mut sinks, mut times) = (Vec::new(), Vec::new());
    for (land, seed) in lands.into_iter().flat_map(|land| (0..6).map(move |seed| (land, seed))) {
        let place =
            format!("seed: {seed}, resolution: (512, 512), offset: ({}, {})", seed * 768, seed * -1536);
        let text = format!(
            "TerrainPreset(version: 1, terrain: ({place}, {land}), layers: [(kind: Erosion(method: {method}))])"
        );
        let settings = TerrainSettings { endless: true, ..Preset::parse(&text).unwrap().settings() };
        let land =
            settings.check().unwrap().generate(&LayerCache::default(), &Progress::default(), 0).unwrap();
        sinks.push(statistics::sinks(&land.field().heights()));
        let start = Instant::now();
        std::hint::black_box(land.surface_at(DVec2::new(1e6, 1234.5 * f64::from(seed))));
        times.push(start.elapsed().as_secs_f64());
    }
    for list in [&mut sinks, &mut times] {
        list.sort_by(f64::total_cmp);
    }
    println!(
        "Endless, 24 windows of 512²: sinks {:.2}% in the median, at most {:.2}% (target 5%)",
        sinks[12], sinks[23]
    );
    println!(
        "The first height far from all others: {:.2} s in the median, at most {:.2} s",
        times[12], times[23]
    );
}

fn main() {
    for method in ["Amplify", "Ridges"] {
        println!("\n{method}");
        endless(method);
        finite(method);
    }
}

fn finite(method: &str) {
    for (side, threads) in [(512, 1), (512, 0), (1024, 0), (4096, 0)] {
        let runs = (0..if side < 4096 { 5 } else { 1 }).map(|_| eroded_mountains(method, side, threads));
        let (heights, time) = runs.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        print!("Karst, {side}², {}: {time:.2} s", if threads == 1 { "one thread" } else { "all cores" });
        if side == 512 {
            print!(", sinks {:.2}%", statistics::sinks(&heights));
        }
        println!();
    }
}
