//! A terrain's water and roads as navigation reads them.

use karst_base::{Cancelled, Progress};
use karst_scene::colliders::FootingSample;
use karst_terrain::{Landscape, VertexRect};

/// Returns nothing for land that has neither. Without `progress`, it fails rather than compute or wait.
pub fn samples(
    land: &Landscape,
    level: u32,
    (first, size): VertexRect,
    progress: Option<&Progress>,
) -> Result<Vec<FootingSample>, Cancelled> {
    let Some(footing) = land.footing(level, first, size, progress)? else { return Ok(Vec::new()) };
    let sample = |index: usize| FootingSample {
        ground: footing.ground.values[index],
        depth: footing.depths.values[index],
        road: Some(footing.roads.values[index]).filter(|height| !height.is_nan()),
    };
    Ok((0..size.element_product()).map(sample).collect())
}
