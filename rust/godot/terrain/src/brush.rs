//! The `KarstBrush` resource, and brushes in global positions.

use glam::{DVec3, Vec2, Vec3Swizzles};
use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::convert::{choose, precise};
use karst_terrain::plants::sin_cos_degrees;
use karst_terrain::{Brush, BrushTool, PaintKind};

use crate::pictures::Pictures;
use crate::view::TerrainView;

/// A tool with a size and a shape, for `ProceduralTerrain.apply_brush()`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstBrush {
    /// The operation that the brush applies.
    #[export(enum = (Raise, Smooth, Flatten, Ramp, Erode, CutHole, FillHole, Erase, Paint, ErasePaint, PaintBiome, EraseBiome))]
    tool: i64,
    /// How far it reaches from its middle. At most 1,024 of the terrain's cells.
    #[export(range = (0.1, 200.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = 8.0)]
    radius: f64,
    /// For `TOOL_RAISE`, the metres that it adds, which may be negative. For the others, a share from 0 to 1.
    #[export(range = (0.0, 1.0, 0.01, or_less, or_greater))]
    #[init(val = 1.0)]
    strength: f64,
    /// The share of the radius over which it fades out. 0 is a hard edge.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 1.0)]
    falloff: f64,
    /// A `Texture2D` or an `Image` on the square around it. It works where the red channel is bright.
    #[export]
    #[var(hint = RESOURCE_TYPE, hint_string = "Texture2D,Image")]
    image: Option<Gd<Resource>>,
    /// Turns the image about the upright axis, as a node's rotation would.
    #[export(range = (-180.0, 180.0, 0.1, radians_as_degrees))]
    angle: f64,
    /// The global position at which `TOOL_RAMP` begins.
    #[export]
    ramp_start: Vector3,
    /// The index of the surface that `TOOL_PAINT` paints.
    #[export(range = (0.0, 31.0, 1.0))]
    surface: i64,
    /// The index of the biome that `TOOL_PAINT_BIOME` paints.
    #[export(range = (0.0, 31.0, 1.0))]
    biome: i64,
    base: Base<Resource>,
}

#[godot_api]
impl KarstBrush {
    /// Adds `strength` metres.
    #[constant]
    const TOOL_RAISE: i64 = 0;
    /// Evens out bumps.
    #[constant]
    const TOOL_SMOOTH: i64 = 1;
    /// Brings the ground to the position's height.
    #[constant]
    const TOOL_FLATTEN: i64 = 2;
    /// Brings the ground to the line from `ramp_start` to the position.
    #[constant]
    const TOOL_RAMP: i64 = 3;
    /// Cuts gullies, and lets what is too steep slump.
    #[constant]
    const TOOL_ERODE: i64 = 4;
    /// Removes the ground wherever it is at least half as strong as in its middle.
    #[constant]
    const TOOL_CUT_HOLE: i64 = 5;
    /// Closes holes.
    #[constant]
    const TOOL_FILL_HOLE: i64 = 6;
    /// Takes back height changes, holes and paint.
    #[constant]
    const TOOL_ERASE: i64 = 7;
    /// Paints `surface` over the rules.
    #[constant]
    const TOOL_PAINT: i64 = 8;
    /// Takes painted surfaces off.
    #[constant]
    const TOOL_ERASE_PAINT: i64 = 9;
    /// Paints `biome` over the climate.
    #[constant]
    const TOOL_PAINT_BIOME: i64 = 10;
    /// Takes painted biomes off.
    #[constant]
    const TOOL_ERASE_BIOME: i64 = 11;
}

impl KarstBrush {
    pub fn at(
        &self,
        view: &TerrainView,
        position: Vector3,
        pictures: &Pictures,
        owner: &Gd<Node3D>,
    ) -> Result<Brush, SettingError> {
        let tools = [
            BrushTool::Raise,
            BrushTool::Smooth,
            view.flatten_tool(position),
            view.ramp_tool(self.ramp_start, position),
            BrushTool::Erode,
            BrushTool::CutHole,
            BrushTool::FillHole,
            BrushTool::Erase,
            BrushTool::Paint(PaintKind::Surface, None),
            BrushTool::Paint(PaintKind::Surface, None),
            BrushTool::Paint(PaintKind::Biome, None),
            BrushTool::Paint(PaintKind::Biome, None),
        ];
        let tool = match self.tool {
            Self::TOOL_PAINT => view.paint_tool(PaintKind::Surface, self.surface)?,
            Self::TOOL_PAINT_BIOME => view.paint_tool(PaintKind::Biome, self.biome)?,
            other => choose("tool", other, &tools)?,
        };
        let (sin, cos) =
            sin_cos_degrees(karst_base::check_range("angle", self.angle, -1e6..=1e6)?.to_degrees());
        let along = view.to_cells().transform_vector3(DVec3::new(cos.into(), 0.0, (-sin).into())).xz();
        let image = self
            .image
            .as_ref()
            .map(|image| pictures.raster("the brush's image", image, owner))
            .transpose()?;
        let image = image.map(|image| (image, along.as_vec2().normalize_or(Vec2::X)));
        Ok(Brush { image, ..view.brush(tool, position, [self.radius, self.strength, self.falloff]) })
    }
}

impl TerrainView {
    /// `radius` and the metres of [`BrushTool::Raise`] are global, so that the node's scale does not change them.
    pub fn brush(&self, tool: BrushTool, position: Vector3, [radius, strength, falloff]: [f64; 3]) -> Brush {
        let scale = if tool == BrushTool::Raise { self.to_world.y_axis.length() } else { 1.0 };
        Brush {
            tool,
            cell: self.cell_under(position),
            radius: (radius / self.to_world.x_axis.length()) as f32,
            strength: (strength / scale) as f32,
            falloff: falloff as f32,
            image: None,
        }
    }

    /// Returns a cell that is not finite for a position that is not.
    pub fn cell_under(&self, position: Vector3) -> glam::DVec2 {
        self.to_cells().transform_point3(precise(position)).xz()
    }

    fn height_on_land(&self, position: Vector3) -> f32 {
        self.to_world.inverse().transform_point3(precise(position)).y as f32
    }

    pub fn paint_tool(&self, kind: PaintKind, index: i64) -> Result<BrushTool, SettingError> {
        Ok(BrushTool::Paint(kind, Some(self.land.cover().check_index(kind, index)?)))
    }

    pub fn flatten_tool(&self, position: Vector3) -> BrushTool {
        BrushTool::Flatten(self.height_on_land(position))
    }

    pub fn ramp_tool(&self, from: Vector3, to: Vector3) -> BrushTool {
        BrushTool::Ramp {
            start: self.cell_under(from),
            heights: [from, to].map(|end| self.height_on_land(end)),
        }
    }
}
