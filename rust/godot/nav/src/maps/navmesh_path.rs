//! Asks Godot's navigation server for a path, and finds the links in it.

use glam::Vec3;
use godot::classes::navigation_path_query_result_3d::PathSegmentType;
use godot::classes::{NavigationPathQueryParameters3D, NavigationPathQueryResult3D, NavigationServer3D};
use godot::prelude::*;
use karst_movement::{LinkKind, ObjectId, Path, PathLink, match_links};
use karst_scene::convert::{ToEngine, ToGlam};

/// Two places on a navmesh that are this many metres above each other are on different floors.
const FLOOR_DISTANCE: f32 = 1.0;

pub fn query_path(map: Rid, layers: u32, from: Vec3, to: Vec3) -> Path {
    let mut parameters = NavigationPathQueryParameters3D::new_gd();
    parameters.set_map(map);
    parameters.set_navigation_layers(layers);
    parameters.set_start_position(from.engine());
    parameters.set_target_position(to.engine());
    let result = NavigationPathQueryResult3D::new_gd();
    NavigationServer3D::singleton().query_path(&parameters, &result);
    let points: Vec<Vec3> = result.get_path().as_slice().iter().map(|point| point.glam()).collect();
    // The server ends a path to a place that it cannot reach at the nearest that it can, which may be right below.
    let is_cut_off = points.last().is_some_and(|end| {
        let nearest = || NavigationServer3D::singleton().map_get_closest_point(map, to.engine());
        (end.y - to.y).abs() > FLOOR_DISTANCE && (nearest().y - end.y).abs() > FLOOR_DISTANCE
    });
    Path { links: links_of(&result, &points), points, is_partial: false, is_cut_off }
}

fn links_of(result: &NavigationPathQueryResult3D, points: &[Vec3]) -> Vec<PathLink> {
    let types = result.get_path_types();
    let marked =
        types.as_slice().iter().enumerate().filter(|(_, kind)| **kind == PathSegmentType::LINK.ord());
    let marks = marked.filter_map(|(index, _)| {
        let server = NavigationServer3D::singleton();
        let rid = result.get_path_rids().get(index)?;
        let ends = [server.link_get_start_position(rid), server.link_get_end_position(rid)].map(ToGlam::glam);
        let kind = LinkKind::Placed(ObjectId(server.link_get_owner_id(rid) as i64));
        Some((index, ends, kind))
    });
    match_links(points, marks)
}
