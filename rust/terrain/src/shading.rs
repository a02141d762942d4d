//! What a material needs to know of the land.

use crate::channels::Channel;
use crate::layers::LayerKind;
use crate::math::{exp2, log2};
use crate::{Landscape, TerrainSettings};

/// Land is coloured as if its noise were at least this high, so low hills get neither beaches nor snow.
const LEAST_AMPLITUDE: f32 = 20.0;
/// Real land begins at the default shore line if the range reaches this share of its relief below it.
const RANGE_BELOW_REAL_LAND: f32 = 0.42;

/// Returns the heights between which `shore_line` and `snow_line` are shares.
pub fn palette_range(settings: &TerrainSettings, land: &Landscape) -> (f32, f32) {
    let (low, high) = land.height_range();
    let kinds = || settings.layers.iter().filter(|layer| layer.mixing.enabled).map(|layer| &layer.kind);
    if kinds().any(|kind| matches!(kind, LayerKind::Elevation(real) if real.map.data.is_some())) {
        return (low - RANGE_BELOW_REAL_LAND * (high - low), high);
    }
    // The noise's possible range is used, so that terrains side by side are coloured alike.
    let reach = settings.amplitude.max(LEAST_AMPLITUDE);
    let rise =
        |kind: &LayerKind| if let LayerKind::Island(island) = kind { island.rise.max(0.0) } else { 0.0 };
    (low.min(-reach), high.max(reach + kinds().map(rise).sum::<f32>()))
}

/// Returns two bytes for each vertex of the window: how much of a river it is, and how deep in sediment.
pub fn erosion_texture(land: &Landscape) -> Option<Vec<u8>> {
    let flow = land.window_channel(Channel::Flow)?;
    let sediment = land.window_channel(Channel::Sediment)?;
    let cells = Some(flow.values.len() as f32);
    let vertices = flow.values.iter().zip(&sediment.values);
    Some(
        vertices
            .flat_map(|(&flow, &sediment)| erosion_bytes(flow, sediment, land.cell_size(), cells))
            .collect(),
    )
}

/// No texture can cover endless land, so its chunks carry the erosion in their vertices.
pub fn has_vertex_erosion(land: &Landscape) -> bool {
    !land.is_bounded() && land.padded_window.get(Channel::Flow).is_some()
}

/// A river is measured against all `cells` of its terrain. An endless terrain counts as 1,024 by 1,024.
#[inline(always)]
pub(crate) fn erosion_bytes(flow: f32, sediment: f32, cell_size: f32, cells: Option<f32>) -> [u8; 2] {
    let river = log2((flow / (cell_size * cell_size)).max(1.0)) / cells.map_or(20.0, log2);
    [river, sediment / (sediment + 0.15 * cell_size)].map(|share| (share * 255.0) as u8)
}

/// The doublings of flow from one cell to all the land that a river is measured against.
fn doublings_of_land(land: &Landscape) -> f32 {
    if land.is_bounded() { log2(land.size().element_product() as f32) } else { 20.0 }
}

/// Returns a function from a flow to the size of its river: 0 if it drains one cell, and 1 if it drains all.
pub(crate) fn river_size(land: &Landscape) -> impl Fn(f32) -> f32 + use<> {
    let per_area = 1.0 / (land.cell_size() * land.cell_size());
    let per_doubling = 1.0 / doublings_of_land(land);
    move |flow| log2((flow * per_area).max(1.0)) * per_doubling
}

/// Undoes [`river_size`].
pub(crate) fn flow_of_river(size: f32, land: &Landscape) -> f32 {
    exp2(size * doublings_of_land(land)) * land.cell_size() * land.cell_size()
}
