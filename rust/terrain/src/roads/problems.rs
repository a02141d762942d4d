//! Tells a designer what is wrong with a road, and where.

use glam::DVec3;

use super::{Road, RoadProblem};
use crate::Landscape;

/// A road is reported once it is this much steeper than its `max_grade`.
const GRADE_TOLERANCE: f64 = 1.05;

impl Road {
    /// `to_global` turns a world cell with its height into the position that the designer sees.
    pub fn describe_problem(&self, land: &Landscape, to_global: impl Fn(DVec3) -> DVec3) -> Option<String> {
        let at = |point: DVec3| {
            let DVec3 { x, y, z } = to_global(point);
            format!("({x:.0}, {y:.0}, {z:.0})")
        };
        let max_grade = self.settings.max_grade;
        let advice = if self.settings.finds_route {
            "Move a point, or raise max_grade or max_cut"
        } else {
            "Turn on finds_route, draw a gentler line, or raise max_grade"
        };
        let too_steep = || {
            let (place, grade) = self
                .steepest_on(land)
                .filter(|(_, grade)| *grade > f64::from(max_grade) * GRADE_TOLERANCE)?;
            let cause = "Edits lie on top of a road, so erase any there, or ease its bend or its junction";
            Some(format!(
                "It has a grade of {grade:.2} at {}, and max_grade is {max_grade}. {cause}.",
                at(place)
            ))
        };
        let Some(problem) = self.problem else { return too_steep() };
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
}

#[cfg(test)]
mod tests {
    use super::super::{Profile, RoadSettings};
    use super::*;
    use crate::{LayerCache, Preset};

    #[test]
    fn a_problem_names_its_global_place() {
        let preset = Preset::parse("TerrainPreset(version: 1, terrain: (resolution: (9, 9)))").unwrap();
        let land = preset
            .settings()
            .check()
            .unwrap()
            .generate(&LayerCache::default(), &Default::default(), 1)
            .unwrap();
        let describe = |problem| {
            let road = Road::new(&RoadSettings::default(), 1.0, &[], Profile::default(), problem);
            road.describe_problem(&land, |point| point * 2.0)
        };
        assert_eq!(describe(None), None);
        let message = describe(Some(RoadProblem::LeavesTheLand(DVec3::new(1.0, 2.0, 3.0)))).unwrap();
        assert_eq!(message, "It goes off the terrain at (2, 4, 6), and ends there.");
    }
}
