//! Levels of detail for a plant: fewer and larger leaves, on fewer branches.

use glam::{Vec2, Vec3};

use super::{Shape, Skeleton};

/// Each level of detail has this many times fewer leaves than the one before.
const LEAF_REDUCTION: usize = 4;
const MIN_LEAVES: usize = 12;
/// The reported error, as a fraction of a leaf's length. It is less than the true error, since a crown hides
/// much of that.
const ERROR: f32 = 0.14;

pub fn add_lods(skeleton: &Skeleton, wood: &mut Shape, leaves: &mut Shape) {
    let count = skeleton.leaves.len();
    let length = skeleton.leaves.iter().map(|leaf| leaf.length).sum::<f32>() / count as f32;
    let middle_of = |leaf: usize| leaves.positions[4 * leaf].midpoint(leaves.positions[4 * leaf + 2]);
    let mut order: Vec<(usize, Vec3)> = (0..count).map(|leaf| (leaf, middle_of(leaf))).collect();
    let mut groups = vec![&mut order[..]];
    let mut levels = Vec::new();
    // Halving along the longest side gives clumps of equal size all over the crown.
    while groups[0].len() >= 2 * LEAF_REDUCTION {
        groups = groups.into_iter().flat_map(halves).collect();
        levels.push(groups.iter().map(|group| group.to_vec()).collect::<Vec<_>>());
    }
    for clumps in levels
        .iter()
        .rev()
        .step_by(LEAF_REDUCTION.ilog2() as usize)
        .filter(|clumps| clumps.len() >= MIN_LEAVES)
    {
        let growth = (count as f32 / clumps.len() as f32).sqrt();
        let error = ERROR * length * (growth - 1.0);
        let indices = clumps.iter().flat_map(|clump| add_clump(leaves, clump, growth)).collect();
        leaves.lods.push((error, indices));
        let indices = add_limbs(wood, skeleton, 0.25 * error);
        if !indices.is_empty()
            && indices.len() < wood.lods.last().map_or(&wood.indices, |(_, last)| last).len()
        {
            wood.lods.push((error, indices));
        }
    }
}

fn halves(group: &mut [(usize, Vec3)]) -> [&mut [(usize, Vec3)]; 2] {
    let (low, high) =
        group.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), (_, at)| (low.min(*at), high.max(*at)));
    let axis = (high - low).max_position();
    group.sort_by(|a, b| a.1[axis].total_cmp(&b.1[axis]));
    group.split_at_mut(group.len() / 2).into()
}

/// Adds one large leaf in place of several.
fn add_clump(leaves: &mut Shape, clump: &[(usize, Vec3)], growth: f32) -> [u32; 6] {
    let first = leaves.positions.len() as u32;
    let (leaf, own_middle) = clump[clump.len() / 2];
    let middle = clump.iter().map(|(_, at)| *at).sum::<Vec3>() / clump.len() as f32;
    let normal = clump.iter().map(|(leaf, _)| leaves.normals[4 * leaf]).sum::<Vec3>().normalize_or(Vec3::Y);
    for vertex in 4 * leaf..4 * leaf + 4 {
        // The leaves overlap, so the large one needs less than their total area.
        let position = middle + (leaves.positions[vertex] - own_middle) * growth * 0.85;
        leaves.add(position, normal, leaves.uvs[vertex], leaves.shades[vertex]);
    }
    [0, 1, 2, 0, 2, 3].map(|corner| first + corner)
}

/// Adds three-sided tubes for the trunk and for the wood that is thicker than `min_radius`. Straight
/// stretches merge into one tube.
fn add_limbs(wood: &mut Shape, Skeleton { segments, .. }: &Skeleton, min_radius: f32) -> Vec<u32> {
    let thickest = segments.iter().map(|segment| segment.radii[0]).fold(0.0, f32::max);
    let is_kept = |index: &usize| segments[*index].radii[0] >= min_radius.min(0.7 * thickest);
    let mut indices = Vec::new();
    let mut is_drawn = vec![false; segments.len()];
    for start in (0..segments.len()).filter(is_kept) {
        if is_drawn[start] {
            continue;
        }
        let from = &segments[start];
        let mut end = start;
        let axis = (from.to - from.from).normalize_or(Vec3::Y);
        let is_in_line = |next: &usize| {
            (segments[*next].to - from.from).reject_from_normalized(axis).length() < 4.0 * min_radius
        };
        while let Some(next) = segments[end].main_child.filter(is_kept).filter(is_in_line) {
            end = next;
            is_drawn[next] = true;
        }
        let first = wood.positions.len() as u32;
        let (across, along) = axis.any_orthonormal_pair();
        for (middle, radius) in [(from.from, from.radii[0]), (segments[end].to, segments[end].radii[1])] {
            for (cos, sin) in [(1.0, 0.0), (-0.5, 0.866), (-0.5, -0.866)] {
                let outward = across * cos + along * sin;
                wood.add(middle + outward * radius * 1.2, outward, Vec2::ZERO, 1.0);
            }
        }
        indices.extend([0, 3, 1, 1, 3, 4, 1, 4, 2, 2, 4, 5, 2, 5, 0, 0, 5, 3].map(|corner| first + corner));
    }
    indices
}
