//! Tells a designer what is wrong with a road, and where.

use glam::DVec3;
use karst_terrain::roads::{Road, RoadProblem};

use crate::TerrainView;

/// A road is reported once it is this much steeper than its `max_grade`.
const GRADE_TOLERANCE: f64 = 1.05;

pub fn describe(road: &Road, view: &TerrainView) -> Option<String> {
    let at = |point: DVec3| {
        let DVec3 { x, y, z } = view.global_of(point);
        format!("({x:.0}, {y:.0}, {z:.0})")
    };
    let max_grade = road.settings.max_grade;
    let advice = if road.settings.finds_route {
        "Move a point, or raise max_grade or max_cut"
    } else {
        "Turn on finds_route, draw a gentler line, or raise max_grade"
    };
    let too_steep = || {
        let (place, grade) = road
            .steepest_on(&view.land)
            .filter(|(_, grade)| *grade > f64::from(max_grade) * GRADE_TOLERANCE)?;
        let cause = "Edits lie on top of a road, so erase any there, or ease its bend or its junction";
        Some(format!("It has a grade of {grade:.2} at {}, and max_grade is {max_grade}. {cause}.", at(place)))
    };
    let Some(problem) = road.problem else { return too_steep() };
    Some(match problem {
        RoadProblem::OffTheLand => "It is left out, since it lies off the terrain.".into(),
        RoadProblem::LeavesTheLand(place) => {
            format!("It goes off the terrain at {}, and ends there.", at(place))
        }
        RoadProblem::EndsInWater(place) => {
            format!(
                "It ends in water at {}, on a bridge that leads nowhere. Move that point onto dry land.",
                at(place)
            )
        }
        RoadProblem::NoRoute { from, reached } => {
            format!(
                "No route from point {from} to point {} keeps a grade of {max_grade}, so it ends at {}. {advice}.",
                from + 1,
                at(reached)
            )
        }
        RoadProblem::Step { place, height } => {
            format!(
                "To keep a grade of {max_grade}, it leaves a step of {height:.1} m at {}. {advice}.",
                at(place)
            )
        }
        RoadProblem::DeepCut { place, depth } => {
            format!(
                "To keep a grade of {max_grade}, it cuts or fills {depth:.0} m at {}, which is more than max_cut. {advice}.",
                at(place)
            )
        }
    })
}
