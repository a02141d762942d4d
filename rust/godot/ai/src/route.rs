//! Reads the stops of a patrol route from markers or a curve.

use godot::classes::{Marker3D, Path3D};
use godot::prelude::*;
use karst_ai::PatrolStop;
use karst_scene::convert::ToGlam;

/// Two bends of a curve are this many metres apart.
const BEND_SPACING: f32 = 1.0;
const MAX_BENDS_PER_LEG: f32 = 200.0;

/// A road gives its centre line, any other `Path3D` gives its points, a node with `Marker3D` children those, and any other node itself.
pub fn read_route(place: &Gd<Node3D>, stops: &mut Vec<PatrolStop>) {
    if !place.is_inside_tree() {
        return;
    }
    if place.is_class("KarstRoad") {
        read_road(place, stops);
    } else if let Ok(path) = place.clone().try_cast::<Path3D>() {
        read_curve(&path, stops);
    } else {
        let markers = place
            .get_children()
            .iter_shared()
            .filter_map(|child| child.try_cast::<Marker3D>().ok())
            .collect::<Vec<_>>();
        stops.extend(markers.iter().map(|marker| stop_at(marker)));
        stops.extend(markers.is_empty().then(|| stop_at(place)));
    }
    stops.retain(|stop| stop.position.is_finite());
}

/// A marker that was never turned leaves the character facing the way it came.
fn stop_at(marker: &Node3D) -> PatrolStop {
    let transform = marker.get_global_transform();
    let wait =
        marker.has_meta("wait").then(|| marker.get_meta("wait").try_to_relaxed::<f64>().ok()).flatten();
    let is_turned = !marker.get_rotation().is_zero_approx();
    PatrolStop {
        position: transform.origin.glam(),
        is_bend: false,
        wait: wait.filter(|wait| *wait >= 0.0).map(|wait| wait as f32),
        facing: (-transform.basis.col_c().glam()).with_y(0.0).try_normalize().filter(|_| is_turned),
        ..PatrolStop::default()
    }
}

fn read_curve(path: &Gd<Path3D>, stops: &mut Vec<PatrolStop>) {
    let Some(curve) = path.get_curve() else { return };
    let transform = path.get_global_transform();
    let count = curve.get_point_count();
    let stop = |point: Vector3, is_bend| PatrolStop {
        position: (transform * point).glam(),
        is_bend,
        ..PatrolStop::default()
    };
    for index in 0..count {
        let next = (index + 1) % count;
        let from = curve.get_point_position(index);
        let to = curve.get_point_position(next);
        let handles = [from + curve.get_point_out(index), to + curve.get_point_in(next)];
        stops.push(stop(from, false));
        if next > 0 || curve.is_closed() {
            let length = from.distance_to(handles[0])
                + handles[0].distance_to(handles[1])
                + handles[1].distance_to(to);
            let parts = (length / BEND_SPACING).ceil().clamp(2.0, MAX_BENDS_PER_LEG);
            let bend = |part: u32| from.bezier_interpolate(handles[0], handles[1], to, part as f32 / parts);
            stops.extend((1..parts as u32).map(|part| stop(bend(part), true)));
        }
    }
}

/// Its stops are its ends, or on a loop its start and its middle. The way back from an end is the road too.
fn read_road(road: &Gd<Node3D>, stops: &mut Vec<PatrolStop>) {
    let line =
        road.clone().call("get_center_line", &[]).try_to::<PackedVector3Array>().unwrap_or_default().to_vec();
    let [first, .., last] = line[..] else { return };
    let is_loop = first.distance_to(last) < BEND_SPACING;
    let turning_point = if is_loop { line.len() / 2 } else { line.len() - 1 };
    let back = line[1..line.len() - 1].iter().rev().filter(|_| !is_loop);
    let points = line[..line.len() - usize::from(is_loop)].iter().chain(back);
    let stop = |(index, point): (usize, &Vector3)| PatrolStop {
        position: point.glam(),
        is_bend: index != 0 && index != turning_point,
        is_on_road: true,
        ..PatrolStop::default()
    };
    stops.extend(points.enumerate().map(stop));
}
