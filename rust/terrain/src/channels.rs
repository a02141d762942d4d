//! The named grids that land is made of.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Raster;

/// Something that is known at each vertex besides its height.
///
/// Caches, blending and sampling treat all channels alike, so a new one needs only a name here and a layer that makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    /// The square metres of land that drain through the vertex.
    Flow,
    /// The metres of scree and silt on the vertex.
    Sediment,
    /// The metres of water on the vertex, which are negative above the water table. The sampler makes it, and no layer.
    Water,
}

/// Selects the channels that a reader needs, so that the others are not copied.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    All,
    Only(&'a [Channel]),
}

impl Selection<'_> {
    pub const HEIGHTS: Self = Self::Only(&[]);

    pub(crate) fn contains(self, channel: Channel) -> bool {
        match self {
            Self::All => true,
            Self::Only(channels) => channels.contains(&channel),
        }
    }
}

impl Channel {
    /// The factor by which a layer's strength scales the channel. A weak layer leaves less silt, but its rivers drain as much land.
    pub(crate) fn scale_at(self, strength: f32) -> f32 {
        match self {
            Self::Flow | Self::Water => 1.0,
            Self::Sediment => strength.abs(),
        }
    }
}

/// A rectangle of land. All of its rasters have the same size, and clones share them.
#[derive(Clone)]
pub struct Channels {
    pub heights: Arc<Raster>,
    others: BTreeMap<Channel, Arc<Raster>>,
}

impl From<Raster> for Channels {
    fn from(heights: Raster) -> Self {
        Self { heights: Arc::new(heights), others: BTreeMap::new() }
    }
}

impl Channels {
    /// Returns `None` if no layer has made the channel.
    pub fn get(&self, channel: Channel) -> Option<&Raster> {
        self.others.get(&channel).map(Arc::as_ref)
    }

    pub(crate) fn with(mut self, channel: Channel, raster: impl Into<Arc<Raster>>) -> Self {
        self.others.insert(channel, raster.into());
        self
    }

    pub fn into_heights(self) -> Raster {
        Arc::unwrap_or_clone(self.heights)
    }

    pub(crate) fn into_parts(self) -> (Arc<Raster>, BTreeMap<Channel, Arc<Raster>>) {
        (self.heights, self.others)
    }

    pub(crate) fn selected(&self, selection: Selection) -> impl Iterator<Item = (Channel, &Arc<Raster>)> {
        self.others
            .iter()
            .map(|(&channel, raster)| (channel, raster))
            .filter(move |(channel, _)| selection.contains(*channel))
    }

    /// Converts the heights and each selected channel in the same way.
    pub(crate) fn try_map<E>(
        &self,
        selection: Selection,
        convert: impl Fn(&Raster) -> Result<Raster, E>,
    ) -> Result<Self, E> {
        let heights = Self::from(convert(&self.heights)?);
        self.selected(selection)
            .try_fold(heights, |all, (channel, raster)| Ok(all.with(channel, convert(raster)?)))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        (1 + self.others.len()) * size_of_val(&*self.heights.values)
    }
}
