//! Finds out with rays and cached heights whether a walker can take a step where no grid is.

use glam::Vec3;
use karst_movement::{RayCaster, RayHit};

use super::ground::GroundReader;
use super::land::Land;
use super::traveller::{Traveller, grade_of};

/// A line is tested in steps of at most this many metres.
pub(super) const STRIDE: f32 = 1.0;
/// A collider that is nearer to the terrain's surface than this, in metres, may be the terrain's own.
const SURFACE_TOLERANCE: f32 = 0.1;
/// A floor that is more than this many metres under the surface is that of a cave or a cellar.
const CELLAR_DEPTH: f32 = 1.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Foothold {
    pub position: Vec3,
    pub grade: f32,
    /// It lies on a coarse level of the land, so that its height and its grade are only estimates.
    pub is_coarse: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    /// A worker is computing the heights that the answer depends on.
    Pending,
    /// The ground is too steep, or there is none.
    NoFooting,
    /// A collider is in the way, which smaller steps may get past or onto.
    Obstacle,
}

/// Whether a ray has hit something that stands on the terrain or lies below it, and not the terrain itself.
pub(super) fn is_off_the_surface(hit: &RayHit, surface_height: f32) -> bool {
    !(-CELLAR_DEPTH..SURFACE_TOLERANCE).contains(&(hit.position.y - surface_height))
}

pub(super) struct Probe<'a, R> {
    pub rays: &'a mut R,
    pub land: &'a Land,
    pub ground: &'a mut GroundReader,
    pub traveller: Traveller,
    /// Coarse ground is not good enough.
    pub needs_detail: bool,
}

impl<R: RayCaster> Probe<'_, R> {
    /// Describes the ground under the walker's own feet.
    pub fn start(&mut self, feet: Vec3) -> Result<Foothold, Refusal> {
        let level = if self.needs_detail { 0 } else { self.land.travel_level() };
        let surface = self.ground.require(self.land, feet, level);
        if surface.is_none() && self.has_terrain_at(feet) {
            return Err(Refusal::Pending);
        }
        let height = self.traveller.height;
        let hit = self.rays.cast_ray(feet + Vec3::Y * height / 2.0, feet - Vec3::Y * height);
        let floor =
            hit.filter(|hit| surface.is_none_or(|surface| is_off_the_surface(hit, surface.position.y)));
        Ok(match (floor, surface) {
            (Some(floor), _) => {
                Foothold { position: floor.position, grade: grade_of(floor.normal), is_coarse: false }
            }
            (None, Some(surface)) => Foothold {
                position: surface.position,
                grade: grade_of(surface.normal),
                is_coarse: surface.level > 0,
            },
            (None, None) => Foothold { position: feet, grade: 0.0, is_coarse: false },
        })
    }

    fn has_terrain_at(&self, position: Vec3) -> bool {
        !self.land.is_flat() && self.land.covers(position)
    }

    /// Walks straight to below or above `to`, and returns every foothold after `from`.
    pub fn walk(&mut self, from: Foothold, to: Vec3) -> Result<Vec<Foothold>, Refusal> {
        let count = (self.traveller.distance(from.position, to) / STRIDE).ceil().max(1.0) as u32;
        let mut last = from;
        let next = |index: u32| {
            last = self.step(last, from.position.lerp(to, index as f32 / count as f32), 1.0)?;
            Ok(last)
        };
        (1..=count).map(next).collect()
    }

    /// The height of `to` does not count. `girth` is the share of the walker's radius that needs room.
    pub fn step(&mut self, from: Foothold, to: Vec3, girth: f32) -> Result<Foothold, Refusal> {
        let level = if self.needs_detail { 0 } else { self.land.travel_level() };
        let surface = self.ground.require(self.land, to, level);
        if surface.is_none() && self.has_terrain_at(to) {
            return Err(Refusal::Pending);
        }
        if let Some(surface) = surface.filter(|surface| surface.level > 0) {
            // Whether a collider nearby is in the way depends on the true height of the ground.
            let doubt = Vec3::Y * self.land.cell_size(surface.level) as f32;
            let knee = Vec3::Y * self.traveller.height / 2.0;
            let above = self.rays.cast_ray(surface.position + doubt, surface.position - doubt);
            let ahead = self.rays.cast_ray(from.position + knee, surface.position + knee);
            if above.is_some_and(|hit| is_off_the_surface(&hit, surface.position.y))
                || ahead.is_some_and(|hit| !self.traveller.can_stand_on(hit.normal))
            {
                return Err(Refusal::Obstacle);
            }
            return Ok(Foothold {
                position: surface.position,
                grade: grade_of(surface.normal),
                is_coarse: true,
            });
        }
        let from_height =
            surface.filter(|_| from.is_coarse).map_or(from.position.y, |surface| surface.position.y);
        let start = from.position.with_y(from_height);
        let run = self.traveller.distance(start, to);
        let reach = self.traveller.step_height + run * self.traveller.max_grade + SURFACE_TOLERANCE;
        let hit = self.rays.cast_ray(to.with_y(start.y + reach), to.with_y(start.y - reach));
        let floor =
            hit.filter(|hit| surface.is_none_or(|surface| is_off_the_surface(hit, surface.position.y)));
        let (position, normal) = match (floor, surface) {
            (Some(floor), _) => (floor.position, floor.normal),
            (None, Some(surface)) if !self.land.source.is_near_mouth(self.land.to_land(surface.position)) => {
                (surface.position, surface.normal)
            }
            _ => return Err(Refusal::NoFooting),
        };
        let refusal = if floor.is_some() { Refusal::Obstacle } else { Refusal::NoFooting };
        // One who is in deep water already may go where it is no deeper.
        let depth = self.land.depth_over(position);
        if depth > self.traveller.footing.max_wade_depth && depth > self.land.depth_over(start) {
            return Err(Refusal::NoFooting);
        }
        let grade = grade_of(normal);
        let rise = position.y - start.y;
        // One who is on a cliff already may go down it.
        let is_leaving_cliff = from.grade > self.traveller.max_grade + 1e-3 && rise <= 0.0;
        let is_walkable = self.traveller.can_stand_on(normal)
            && rise.abs()
                <= self.traveller.step_height
                    + run * grade.max(from.grade).min(self.traveller.max_grade)
                    + 0.01;
        if !(is_walkable || is_leaving_cliff || from.is_coarse) {
            return Err(refusal);
        }
        if self.is_blocked([start, position], girth) {
            return Err(Refusal::Obstacle);
        }
        Ok(Foothold { position, grade, is_coarse: false })
    }

    /// Casts rays above the knees, on both sides and between them, and one at the head.
    fn is_blocked(&mut self, [from, to]: [Vec3; 2], girth: f32) -> bool {
        let Traveller { radius, height, step_height, .. } = self.traveller;
        let forward = (to - from).with_y(0.0).normalize_or_zero() * radius * girth;
        let side = Vec3::Y.cross(forward);
        let knee = Vec3::Y * (step_height + 0.15).min(height);
        // The side rays start further in, since one that started in a wall would miss it.
        let head = Vec3::Y * height * 0.95;
        [(knee, Vec3::ZERO), (knee, side), (knee, -side), (head, Vec3::ZERO)].into_iter().any(
            |(up, aside)| {
                let hit = self.rays.cast_ray(from + up + aside * 0.45, to + up + aside + forward / 2.0);
                hit.is_some_and(|hit| !self.traveller.can_stand_on(hit.normal))
            },
        )
    }
}
