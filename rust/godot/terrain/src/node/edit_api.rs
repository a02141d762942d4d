//! The methods with which scripts shape a terrain.

use godot::global::Error;
use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::convert::ToEngine;
use karst_scene::last_error::Failure;
use karst_scene::threads::{self, threads};
use karst_terrain::BrushTool;

use super::ProceduralTerrain;
use crate::brush::KarstBrush;
use crate::edits::{self, KarstTerrainEdits};
use crate::view::TerrainView;

/// Tools that bring the ground to a height do so fully within the inner half of their radius.
const LEVELLING_FALLOFF: f64 = 0.5;

#[threads(main)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Adds `height` at a global position, falling smoothly to 0 at `radius`. A negative height digs.
    #[func(gd_self)]
    fn raise(this: Gd<Self>, position: Vector3, radius: f64, height: f64) -> Error {
        Self::dab(&this, "raise", |_| BrushTool::Raise, position, [radius, height, 1.0])
    }

    /// Brings the ground to the position's height. It is level out to half of `radius`, and has banks beyond.
    #[func(gd_self)]
    fn flatten(this: Gd<Self>, position: Vector3, radius: f64, #[opt(default = 1.0)] strength: f64) -> Error {
        let tool = |view: &TerrainView| view.flatten_tool(position);
        Self::dab(&this, "flatten", tool, position, [radius, strength, LEVELLING_FALLOFF])
    }

    /// Evens out bumps within `radius`. Call it again for more.
    #[func(gd_self)]
    fn smooth(this: Gd<Self>, position: Vector3, radius: f64, #[opt(default = 1.0)] strength: f64) -> Error {
        Self::dab(&this, "smooth", |_| BrushTool::Smooth, position, [radius, strength, LEVELLING_FALLOFF])
    }

    /// Makes an even slope that is `width` wide from one global position to another, with banks of half that on each side.
    #[func(gd_self)]
    fn ramp(
        this: Gd<Self>,
        from: Vector3,
        to: Vector3,
        width: f64,
        #[opt(default = 1.0)] strength: f64,
    ) -> Error {
        let tool = |view: &TerrainView| view.ramp_tool(from, to);
        Self::dab(&this, "make a ramp", tool, to, [width, strength, LEVELLING_FALLOFF])
    }

    /// Cuts gullies within `radius`, and lets what is too steep slump. Call it again for more.
    #[func(gd_self)]
    fn erode(this: Gd<Self>, position: Vector3, radius: f64, #[opt(default = 1.0)] strength: f64) -> Error {
        Self::dab(&this, "erode", |_| BrushTool::Erode, position, [radius, strength, LEVELLING_FALLOFF])
    }

    /// Removes the ground, with its collider, from the cells whose middles are within `radius`.
    #[func(gd_self)]
    fn cut_hole(this: Gd<Self>, position: Vector3, radius: f64) -> Error {
        Self::dab(&this, "cut a hole", |_| BrushTool::CutHole, position, [radius, 1.0, 0.0])
    }

    /// Undoes `cut_hole()`.
    #[func(gd_self)]
    fn fill_hole(this: Gd<Self>, position: Vector3, radius: f64) -> Error {
        Self::dab(&this, "fill a hole", |_| BrushTool::FillHole, position, [radius, 1.0, 0.0])
    }

    /// Takes back all height changes, holes and paint within `radius`.
    #[func(gd_self)]
    fn erase_edits(this: Gd<Self>, position: Vector3, radius: f64) -> Error {
        Self::dab(&this, "erase", |_| BrushTool::Erase, position, [radius, 1.0, 0.0])
    }

    /// Applies any tool once at a global position, with a falloff and an image of your choice.
    #[func(gd_self)]
    fn apply_brush(this: Gd<Self>, brush: Option<Gd<KarstBrush>>, position: Vector3) -> Error {
        let outcome = Self::edit(&this, |view| {
            let brush = brush.ok_or_else(|| SettingError("the brush is null".into()))?;
            let placed = brush.bind().at(view, position, &this.bind().pictures, &this.clone().upcast())?;
            view.land.brushed(&placed)
        });
        Self::settle_edit(&this, outcome.map_err(cannot("apply the brush")))
    }

    /// Writes all edits to one file. If that fails, the file from before stays whole. A `.res` or `.tres` can also be
    /// loaded as a `KarstTerrainEdits`.
    #[threads(any)]
    #[func(gd_self)]
    fn save_edits(this: Gd<Self>, path: GString) -> Error {
        let resource = this.bind().edits.clone();
        let held = resource.map_or(Ok(Default::default()), |resource| resource.bind().readable());
        Self::settle(&this, held.and_then(|held| edits::write(held, &path)))
    }

    /// Replaces all edits by those of a file. On an error, nothing changes.
    #[func(gd_self)]
    fn load_edits(this: Gd<Self>, path: GString) -> Error {
        let outcome = edits::read(&path).and_then(|loaded| {
            let refuse =
                |cause| Failure::new(Error::ERR_INVALID_DATA, format!("cannot load {path}: {cause}"));
            loaded.check_cell_size(*this.bind().cell_size as f32).map_err(refuse)?;
            let resource = Self::edits_resource(&this);
            let replaced = resource.bind().replaced_by(&loaded);
            KarstTerrainEdits::store(resource, replaced);
            Ok(())
        });
        Self::settle_edit(&this, outcome)
    }

    /// Whether the ground above or below a global position has been removed by `cut_hole()`.
    #[threads(any)]
    #[func(gd_self)]
    fn is_hole_at(this: Gd<Self>, position: Vector3) -> bool {
        Self::view_for_query(&this).is_some_and(|view| view.is_hole_at(position))
    }

    /// The global point at which a line first comes down through the ground, or `Vector3.INF`. It needs no colliders,
    /// and takes holes for ground. Far endless land is read as coarsely as it is drawn.
    #[threads(any)]
    #[func(gd_self)]
    fn intersect_ray(this: Gd<Self>, from: Vector3, to: Vector3) -> Vector3 {
        Self::view_for_query(&this)
            .and_then(|view| view.cast_ray(from, to))
            .map_or(Vector3::INF, ToEngine::engine)
    }

    #[func(gd_self)]
    fn _follow_edits(mut this: Gd<Self>) {
        if threads::is_foreign(&this) {
            this.call_deferred("_follow_edits", &[]);
        } else {
            Self::follow_overlay(&this);
        }
    }

    #[func(gd_self)]
    fn _note_stamp(this: Gd<Self>, stamp: InstanceId, is_of_order: bool) {
        this.bind().note_stamp(stamp, is_of_order);
    }

    #[func(gd_self)]
    fn _follow_stamps(this: Gd<Self>) {
        Self::follow_stamps(&this);
    }

    #[func(gd_self)]
    fn _apply_pending_change(this: Gd<Self>) {
        // Counted against the frame's budget, the colliders would leave a held brush only one new chunk in each frame.
        Self::apply_pending_change(&this);
    }
}

impl ProceduralTerrain {
    /// `numbers` are the radius, the strength and the falloff.
    fn dab(
        this: &Gd<Self>,
        verb: &str,
        tool: impl FnOnce(&TerrainView) -> BrushTool,
        position: Vector3,
        numbers: [f64; 3],
    ) -> Error {
        Self::try_dab(this, verb, |view| Ok(tool(view)), position, numbers)
    }

    pub(super) fn try_dab(
        this: &Gd<Self>,
        verb: &str,
        tool: impl FnOnce(&TerrainView) -> Result<BrushTool, SettingError>,
        position: Vector3,
        numbers: [f64; 3],
    ) -> Error {
        let outcome = Self::edit(this, |view| view.land.brushed(&view.brush(tool(view)?, position, numbers)));
        Self::settle_edit(this, outcome.map_err(cannot(verb)))
    }

    /// An edit has been made even if a handler of its signal has freed the terrain.
    fn settle_edit(this: &Gd<Self>, outcome: Result<(), Failure>) -> Error {
        if outcome.is_ok() && !this.is_instance_valid() {
            return Error::OK;
        }
        Self::settle(this, outcome)
    }
}

/// Puts what was attempted before the cause of a failure.
fn cannot(verb: &str) -> impl Fn(Failure) -> Failure {
    move |failure| Failure::new(failure.code, format!("cannot {verb}: {}", failure.message))
}
