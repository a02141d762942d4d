//! A planned path, and the stretches of it that are links.

use glam::Vec3;

use crate::body::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    /// A designer has placed this `NavigationLink3D`.
    Placed(ObjectId),
    /// A walking grid has found that one can step off a ledge here.
    Drop,
    /// A walking grid has found that one can jump up or across here.
    Jump,
}

/// A stretch of a path that is not walked or flown as the others are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PathLink {
    /// The link leads from the path's point of this index to the next.
    pub start: usize,
    pub kind: LinkKind,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// A walker's points lie on the floor.
    pub points: Vec<Vec3>,
    /// These are in the order in which the path takes them.
    pub links: Vec<PathLink>,
    /// The path is only the first stretch of the way, so that another must be planned from its end.
    pub is_partial: bool,
    /// The goal is on a part of the map, above or below the path's end, that nothing leads to.
    pub is_cut_off: bool,
}

impl Path {
    pub fn length(&self) -> f32 {
        self.points.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
    }
}

/// Finds the legs of a path that are links. Each mark has the index of a point, and the ends and the kind of its link.
///
/// A map may mark one end of a link or both, so the leg that lies nearest to the link's own ends is taken.
pub fn match_links(
    points: &[Vec3],
    marks: impl IntoIterator<Item = (usize, [Vec3; 2], LinkKind)>,
) -> Vec<PathLink> {
    let mut links: Vec<PathLink> = Vec::new();
    for (index, ends, kind) in marks {
        let misfit = |start: &usize| {
            let miss =
                |[entry, exit]: [Vec3; 2]| points[*start].distance(entry) + points[*start + 1].distance(exit);
            miss(ends).min(miss([ends[1], ends[0]]))
        };
        let legs = (index.saturating_sub(1)..=index)
            .filter(|start| start + 1 < points.len() && points[*start] != points[start + 1]);
        let Some(start) = legs.min_by(|a, b| misfit(a).total_cmp(&misfit(b))) else { continue };
        match links.last_mut().filter(|last| last.kind == kind) {
            Some(last) if misfit(&start) < misfit(&last.start) => last.start = start,
            Some(_) => {}
            None => links.push(PathLink { start, kind }),
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_matched_once_whichever_ends_are_marked() {
        let points = [0.0, 1.0, 5.0, 6.0].map(|x| Vec3::X * x);
        let kind = LinkKind::Placed(ObjectId(7));
        for marked in [&[1][..], &[2], &[1, 2]] {
            // The path takes the link from its end to its start.
            let marks = marked.iter().map(|&index| (index, [points[2], points[1]], kind));
            assert_eq!(match_links(&points, marks), [PathLink { start: 1, kind }]);
        }
    }
}
