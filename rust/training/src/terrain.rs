//! Real land, its levels, and a model's land. A raster is written as its width, its depth and its rows, all `f32`.

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec2, IVec2, USizeVec2};
use karst_base::Progress;
use karst_terrain::LayerCache;
use karst_terrain::elevation::{Elevation, Hints, MAX_FILE_BYTES, Sidecars};
use karst_terrain::fields::Source;
use karst_terrain::layers::{ElevationLayer, ElevationScale, LayerKind, LearnedLayer};
use karst_terrain::learned::{self, TerrainModel};
use karst_terrain::{Raster, TerrainSettings};

/// Of a terrain.
const MAX_CELLS: f64 = 4096.0;

fn write(raster: &Raster, out: &mut impl Write) -> Result<()> {
    let numbers = raster.size().as_vec2().to_array().into_iter().chain(raster.values.iter().copied());
    Ok(out.write_all(&numbers.flat_map(f32::to_le_bytes).collect::<Vec<_>>())?)
}

fn numbers(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
}

/// In units of the cell size.
fn heights(settings: TerrainSettings, kind: LayerKind) -> Result<Raster> {
    let terrain = TerrainSettings { layers: vec![kind.into()], ..settings }.check()?;
    let bytes: Vec<u8> = terrain.heightmap(&LayerCache::default(), &Progress::default())?;
    Ok(Raster::new(terrain.resolution(), numbers(&bytes)).map(|height| height / settings.cell_size))
}

fn read_model(path: &str) -> Result<TerrainModel> {
    TerrainModel::read(&std::fs::read(path)?).with_context(|| format!("cannot use {path}"))
}

/// The cell size, and then the file on square cells. A `cell_size` of zero takes the file's own.
pub fn elevation(
    path: &str,
    cell_size: f64,
    raw_width: i64,
    relief: f32,
    out: &mut impl Write,
) -> Result<()> {
    let read = || {
        ensure!(std::fs::metadata(path)?.len() <= MAX_FILE_BYTES, "it is larger than {MAX_FILE_BYTES} bytes");
        let sidecars = Sidecars::beside(path, |path| {
            std::fs::exists(path).is_ok_and(|exists| exists).then(|| std::fs::read(path))
        })?;
        Ok(Elevation::read_with_sidecars(
            &std::fs::read(path)?,
            path,
            &sidecars,
            &Hints { raw_width, ..Hints::default() },
        )?)
    };
    let map = read().with_context(|| format!("cannot read {path}"))?;
    map.assumptions.iter().for_each(|assumption| eprintln!("warning: {path}: {assumption}"));
    let spacing = match map.spacing {
        Some(spacing) => spacing,
        None if cell_size > 0.0 => DVec2::splat(cell_size),
        None => bail!("{path} does not say how far apart its samples are: give --cell-size"),
    };
    let extent = (map.samples.size() - 1).as_dvec2() * spacing;
    let own = spacing.max_element().max(extent.max_element() / MAX_CELLS);
    let cell_size = if cell_size > 0.0 { cell_size } else { own };
    ensure!(
        cell_size > 0.5 * spacing.max_element(),
        "{path} has no detail at {cell_size} m: give a --cell-size near {own:.3}"
    );
    ensure!(
        cell_size <= 10_000.0,
        "{path} is too coarse: its samples are {own:.0} m apart, and the limit is 10000"
    );
    // Of a larger file, the middle is taken.
    let resolution = (extent / cell_size + 1e-6).clamp(DVec2::ONE, DVec2::splat(MAX_CELLS)).as_ivec2() + 1;
    let layer = ElevationLayer {
        map: Source { path: None, data: Some(Arc::new(map)) },
        scale_mode: ElevationScale::TrueSize,
        keeps_altitude: true,
        height_range: [0.0, relief],
        ..ElevationLayer::default()
    };
    let settings = TerrainSettings { resolution, cell_size: cell_size as f32, ..TerrainSettings::default() };
    out.write_all(&settings.cell_size.to_le_bytes())?;
    write(&heights(settings, LayerKind::Elevation(layer))?, out)
}

/// Of the raster on the standard input.
pub fn pyramid(out: &mut impl Write) -> Result<()> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let mut values = numbers(&bytes);
    let size = USizeVec2::new(values.remove(0) as usize, values.remove(0) as usize);
    learned::pyramid(Raster::new(size, values))?.iter().try_for_each(|level| write(level, out))
}

pub fn land(model: &str, seed: i64, side: i32, drains_hollows: bool, out: &mut impl Write) -> Result<()> {
    let model = Source { path: None, data: Some(Arc::new(read_model(model)?)) };
    let settings = TerrainSettings { seed, resolution: IVec2::splat(side), ..TerrainSettings::default() };
    let layer = LearnedLayer { model, drains_hollows, ..LearnedLayer::default() };
    write(&heights(settings, LayerKind::Learned(layer))?, out)
}

/// The seconds of the quickest of 20 passes of the network over a square of coarse samples.
pub fn speed(model: &str, side: usize, out: &mut impl Write) -> Result<()> {
    let model = read_model(model)?;
    let values = (0..side * side).map(|index| (index * 7919 % 101) as f32 / 101.0);
    let coarse = Raster::new(USizeVec2::splat(side), values.collect());
    let pass = |_| {
        let began = Instant::now();
        std::hint::black_box(model.refine(0, &coarse, |x, z| [coarse.at(z, x); learned::LATENTS]));
        began.elapsed().as_secs_f32()
    };
    Ok(out.write_all(&(0..20).map(pass).fold(f32::MAX, f32::min).to_le_bytes())?)
}
