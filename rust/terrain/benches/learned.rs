//! Times the learned layer against the erosion layer, which is the other way to get valleys.

use std::time::Instant;

use karst_base::Progress;
use karst_terrain::LayerCache;
use karst_terrain::{Preset, TerrainSettings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("The best of 3, in seconds on one thread and on all:");
    for (side, layer) in [
        (257, "Learned()"),
        (1024, "Learned()"),
        (1024, "Learned(drains_hollows: false)"),
        (1024, "Erosion()"),
    ] {
        let text = format!(
            "TerrainPreset(version: 1, terrain: (resolution: ({side}, {side})), layers: [(kind: {layer})])"
        );
        print!("{side}², {layer}:");
        for threads in [1, 0] {
            let (terrain, mut best) =
                (TerrainSettings { threads, ..Preset::parse(&text)?.settings() }.check()?, f64::MAX);
            for _ in 0..3 {
                let began = Instant::now();
                terrain.heightmap::<Vec<u8>>(&LayerCache::default(), &Progress::default())?;
                best = best.min(began.elapsed().as_secs_f64());
            }
            print!(" {best:.2}");
        }
        println!();
    }
    Ok(())
}
