//! The erosion layer against a plain scalar run of the schedule of Schott et al., 2024, and its growth with size.

#[path = "../tests/land/statistics.rs"]
mod statistics;

use std::time::Instant;

use glam::{DVec2, USizeVec2};
use karst_base::Progress;
use karst_terrain::layers::Stages;
use karst_terrain::{Preset, Raster, TerrainSettings};

const SPAN: f32 = 4096.0;
const NEIGHBOURS: [(isize, isize); 8] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// The same mountains at any resolution, and the seconds that they took.
fn mountains(side: usize, layers: &str, threads: i64) -> (Raster, f64) {
    let terrain = format!(
        "seed: 3, resolution: ({side}, {side}), cell_size: {}, amplitude: 700, frequency: 0.0007, octaves: 7",
        SPAN / side as f32
    );
    let mut settings =
        Preset::parse(&format!("(version: 1, terrain: ({terrain}), layers: [{layers}])")).unwrap().settings();
    settings.threads = threads;
    let start = Instant::now();
    let bytes: Vec<u8> =
        settings.check().unwrap().heightmap(&Stages::default(), &Progress::default()).unwrap();
    (
        Raster::new(USizeVec2::splat(side), bytemuck::cast_slice(&bytes).to_vec()),
        start.elapsed().as_secs_f64(),
    )
}

/// The paper's way: in each step, water and sediment move on by one cell.
struct Relaxation {
    side: usize,
    heights: Vec<f32>,
    water: Vec<f32>,
    load: Vec<f32>,
}

impl Relaxation {
    fn inner(&self) -> impl Iterator<Item = usize> + use<> {
        let side = self.side;
        (1..side - 1).flat_map(move |z| z * side + 1..(z + 1) * side - 1)
    }

    /// Each neighbour, and the slope down to it.
    fn slopes(&self, cell: usize) -> [(usize, f32); 8] {
        NEIGHBOURS.map(|(x, z)| {
            let other = cell.wrapping_add_signed(z * self.side as isize + x);
            let nearness =
                if x * z == 0 { 1.0 } else { std::f32::consts::FRAC_1_SQRT_2 } * self.side as f32 / SPAN;
            (other, (self.heights[cell] - self.heights[other]) * nearness)
        })
    }

    /// `change` gets a cell's water, steepest slope and load, and gives what its height and its load gain.
    fn flow_step(&mut self, change: impl Fn(f32, f32, f32) -> (f32, f32)) {
        let (mut heights, mut water, mut load) =
            (self.heights.clone(), vec![1.0; self.water.len()], vec![0.0; self.load.len()]);
        for cell in self.inner() {
            let slopes = self.slopes(cell);
            let weights = slopes.map(|(_, slope)| if slope > 0.0 { slope.powf(1.3) } else { 0.0 });
            let (receiver, steepest) =
                slopes.into_iter().fold((cell, 0.0), |best, next| if next.1 > best.1 { next } else { best });
            let (rise, gain) = change(self.water[cell], steepest, self.load[cell]);
            heights[cell] = (heights[cell] + rise).max(self.heights[receiver]);
            let unit = 1.0 / weights.iter().sum::<f32>().max(1e-20);
            for ((other, _), weight) in slopes.into_iter().zip(weights) {
                water[other] += self.water[cell] * weight * unit;
                load[other] += (self.load[cell] + gain) * weight * unit;
            }
        }
        (self.heights, self.water, self.load) = (heights, water, load);
    }

    fn thermal_step(&mut self) {
        let mut heights = self.heights.clone();
        for cell in self.inner() {
            heights[cell] -= self
                .slopes(cell)
                .iter()
                .map(|(_, slope)| 0.02 * (slope - slope.clamp(-0.8, 0.8)))
                .sum::<f32>();
        }
        self.heights = heights;
    }

    fn run(heights: Vec<f32>, side: usize, [erosion, thermal, deposition]: [usize; 3]) -> Vec<f32> {
        let mut land =
            Self { side, water: vec![1.0; heights.len()], load: vec![0.0; heights.len()], heights };
        let power = |water: f32, slope: f32| (water.powf(0.8) * slope * slope).min(100.0);
        (0..erosion).for_each(|_| land.flow_step(|water, slope, _| (-0.003 * power(water, slope), 0.0)));
        (0..thermal).for_each(|_| land.thermal_step());
        for _ in 0..deposition {
            land.flow_step(|water, slope, load| {
                let dropped = 0.1 * (load - 0.01 * power(water, slope)).max(0.0);
                (dropped, 0.0005 * power(water, slope) - dropped)
            });
        }
        land.heights
    }
}

/// Windows that each span the borders of several tiles.
fn endless() {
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
        let text =
            format!("TerrainPreset(version: 1, terrain: ({place}, {land}), layers: [(kind: Erosion())])");
        let settings = TerrainSettings { endless: true, ..Preset::parse(&text).unwrap().settings() };
        let land = settings.check().unwrap().generate(&Stages::default(), &Progress::default(), 0).unwrap();
        sinks.push(statistics::sinks(&land.field.heights()));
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
    endless();
    let start = Instant::now();
    let coarse = Relaxation::run(mountains(256, "", 1).0.values, 256, [3000, 600, 2000]);
    let between = |cell: usize| {
        [0, 1].map(|up| coarse[((cell / 512 + up) / 2).min(255) * 256 + ((cell % 512 + up) / 2).min(255)])
    };
    let doubled = (0..512 * 512).map(between).map(|[a, b]| (a + b) / 2.0).collect();
    std::hint::black_box(Relaxation::run(doubled, 512, [1500, 1000, 700]));
    let plain = start.elapsed().as_secs_f64();
    println!("The paper's schedule to 512², scalar, without retargeting and breaching: {plain:.1} s");
    for (side, threads) in [(512, 1), (512, 0), (1024, 0), (4096, 0)] {
        let runs =
            (0..if side < 4096 { 5 } else { 1 }).map(|_| mountains(side, "(kind: Erosion())", threads));
        let (heights, time) = runs.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        print!("Karst, {side}², {}: {time:.2} s", if threads == 1 { "one thread" } else { "all cores" });
        if side == 512 {
            print!(
                ", {:.0}× (target 20×), sinks {:.2}%, skew {:.2}",
                plain / time,
                statistics::sinks(&heights),
                statistics::skew(&heights)
            );
        }
        println!();
    }
}
