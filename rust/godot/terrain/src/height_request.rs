//! The object behind the signal that `get_heights_async()` returns.

use godot::prelude::*;
use karst_base::{Cancelled, Job, Progress};
use karst_scene::objects::{emit, set_polling};

use crate::view::TerrainView;

/// Points are visited square by square, so that each piece of land is computed only once.
const SQUARE_CELLS: f64 = 256.0;

/// A request does not need its terrain, and the scene tree keeps it alive, so a script that awaits it always resumes.
#[derive(GodotClass)]
#[class(init, tool, internal)]
pub struct KarstHeightRequest {
    job: Option<Job<Result<Vec<f32>, Cancelled>>>,
    count: usize,
    base: Base<RefCounted>,
}

#[godot_api]
impl KarstHeightRequest {
    /// It has a height for each point.
    #[signal]
    fn completed(heights: PackedFloat32Array);

    #[func(gd_self)]
    fn poll(this: Gd<Self>, _keeps_alive: Variant) {
        let Some(result) = this.bind().job.as_ref().and_then(Job::poll) else { return };
        set_polling(&this, false);
        let heights = result.ok().and_then(Result::ok).unwrap_or_else(|| vec![f32::NAN; this.bind().count]);
        emit(&this, "completed", vslice![PackedFloat32Array::from(heights)]);
    }
}

impl KarstHeightRequest {
    pub fn start(view: Option<TerrainView>, points: Vec<Vector3>) -> Signal {
        let count = points.len();
        let job = Job::start(move |progress| {
            view.map_or(Ok(vec![f32::NAN; count]), |view| heights_at(&view, &points, progress))
        });
        let request = Gd::from_init_fn(|base| Self { job: Some(job), count, base });
        set_polling(&request, true);
        Signal::from_object_signal(&request, "completed")
    }
}

fn heights_at(view: &TerrainView, points: &[Vector3], progress: &Progress) -> Result<Vec<f32>, Cancelled> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by_cached_key(|&index| {
        (view.cell_under(points[index]) / SQUARE_CELLS).floor().as_i64vec2().to_array()
    });
    let mut heights = vec![f32::NAN; points.len()];
    for index in order {
        progress.check()?;
        heights[index] = view.height_at(points[index]) as f32;
    }
    Ok(heights)
}
