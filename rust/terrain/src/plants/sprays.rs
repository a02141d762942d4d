//! Draws the leafy twigs on a plant's cards. A texel is half of what the leaf colour is multiplied by.

use glam::{Vec2, Vec3, Vec4};
use karst_base::Stream;

use super::LeafStyle;
use super::picture::{Picture, TextureBytes};
use super::turtle::sin_cos_degrees;
use crate::math::lerp;

const SIDE: usize = 512;
/// This turns a green into brown.
const TWIG: Vec3 = Vec3::new(0.95, 0.36, 0.6);
const YOUNG: Vec3 = Vec3::new(1.75, 1.5, 0.9);

/// Places go from 0 to 1, with the stem in the middle of the edge at which Y is 0.
struct Painter {
    picture: Picture,
    random: Stream,
}

fn turned(heading: Vec2, degrees: f32) -> Vec2 {
    Vec2::from(sin_cos_degrees(f64::from(90.0 - degrees))).rotate(heading)
}

impl Painter {
    /// `shape` takes the share of the way along, and gives the half width. `color` also takes how far across a texel
    /// is, from -1 to 1.
    fn stroke(&mut self, from: Vec2, to: Vec2, shape: impl Fn(f32) -> f32, color: impl Fn(f32, f32) -> Vec3) {
        let side = SIDE as f32;
        let margin = 1.5 * shape(0.4) + 1.0 / side;
        let low = ((from.min(to) - margin) * side).max(Vec2::ONE).as_usizevec2();
        let high = ((from.max(to) + margin) * side).min(Vec2::splat(side - 2.0)).as_usizevec2();
        let (axis, length) = (to - from).normalize_and_length();
        for y in low.y..=high.y {
            for x in low.x..=high.x {
                let offset = (Vec2::new(x as f32, y as f32) + 0.5) / side - from;
                let along = offset.dot(axis) / length;
                if !(0.0..1.0).contains(&along) {
                    continue;
                }
                let across = axis.perp_dot(offset);
                let width = shape(along);
                let cover = ((width - across.abs()) * side + 0.5).min(1.0);
                if cover > 0.0 {
                    let texel = &mut self.picture.texels[(SIDE - 1 - y) * SIDE + x];
                    *texel = texel.lerp((0.5 * color(along, across / width.max(1e-4))).extend(1.0), cover);
                }
            }
        }
    }

    fn twig(&mut self, from: Vec2, to: Vec2, width: f32) {
        self.stroke(from, to, |along| width * (1.0 - 0.6 * along), |_, across| TWIG * (0.8 + 0.2 * across));
    }

    /// Draws a shoot with needles all round it, over its own shoots.
    fn needled_shoot(&mut self, from: Vec2, heading: Vec2, length: f32, depth: u32) {
        let gap = [0.125, 0.066, 1.0][depth as usize];
        for step in 1..(2.0 * length / gap) as usize {
            let along = step as f32 * gap / 2.0;
            let left = length - along;
            let most = if depth == 0 { (0.25 + 1.3 * along).min(0.56) } else { 0.105 };
            let own = (0.68 * left + 0.015).min(most) * self.random.between(0.65, 1.05);
            let angle = self.random.between(36.0, 54.0) * if step % 2 == 0 { 1.0 } else { -1.0 };
            if own > 0.03 && (depth == 0 || along > 0.05) {
                self.needled_shoot(from + heading * along, turned(heading, angle), own, depth + 1);
            }
        }
        self.twig(from, from + heading * length, [0.006, 0.003, 0.002][depth as usize]);
        let brightness = self.random.between(0.7, 1.15);
        for step in 0..(length / 0.0022) as usize {
            let along = step as f32 * 0.0022;
            let foot = from + heading * along;
            let angle = self.random.between(15.0, 62.0) * if step % 2 == 0 { 1.0 } else { -1.0 };
            let tip = foot + turned(heading, angle) * self.random.between(0.016, 0.026);
            let youth = (1.0 - (length - along) / 0.06).max(0.0) * foot.distance(Vec2::new(0.5, 0.3)) * 1.5;
            let color = Vec3::ONE.lerp(YOUNG, youth.min(1.0)) * brightness * self.random.between(0.75, 1.2);
            self.stroke(foot, tip, |_| 0.0017, |along, _| color * (0.65 + 0.5 * along));
        }
    }

    fn leaf(&mut self, stem: Vec2, heading: Vec2, length: f32, lobes: f32, brightness: f32) {
        let tip = stem + heading * length;
        if tip.min_element() < 0.02 || tip.max_element() > 0.98 {
            return;
        }
        // A leaf that is turned away looks narrower.
        let width = length * self.random.between(0.2, 0.36);
        let youth = self.random.between(0.0, 1.0);
        let color = Vec3::ONE.lerp(YOUNG, 0.6 * youth * youth) * brightness * self.random.between(0.8, 1.15);
        let fold = self.random.between(-0.16, 0.16);
        let shape = |along: f32| {
            let lobe = ((along * 4.5).fract() - 0.5).abs();
            width * 2.6 * along.sqrt() * (1.0 - along) * (1.0 + lobes * (0.3 - 4.0 * lobe * lobe))
        };
        self.stroke(stem, tip, shape, |along, across| {
            let vein = ((along * 6.0 - across.abs() * 1.2 + 2.0).fract() - 0.5).abs();
            let rib = if across.abs() < 0.08 { 0.2 } else { 0.0 };
            color * (0.82 + 0.2 * along + fold * across.signum() + 0.2 * vein + rib)
        });
    }

    /// Lists the two ends of each twig of a spray.
    fn twigs(&mut self, from: Vec2, heading: Vec2, length: f32, shortest: f32) -> Vec<[Vec2; 2]> {
        let mut all = vec![[from, from + heading * length]];
        let count = (length / (0.75 * shortest)) as usize;
        for step in 1..count {
            let share = step as f32 / count as f32;
            let own = length * (0.62 - 0.45 * share).min(0.3 + share) * self.random.between(0.8, 1.1);
            let angle = self.random.between(35.0, 60.0) * if step % 2 == 0 { 1.0 } else { -1.0 };
            if own > shortest {
                all.extend(self.twigs(
                    from + heading * length * share,
                    turned(heading, angle),
                    own,
                    shortest,
                ));
            }
        }
        all
    }

    fn leafy_spray(&mut self, leaf_length: f32, gap: f32, lobes: f32) {
        let twigs = self.twigs(Vec2::new(0.5, 0.0), Vec2::Y, 0.96 - leaf_length, 0.12);
        // The leaves behind the twigs are in the shade of those in front.
        for brightness in [0.68, 1.1] {
            for &[from, to] in &twigs {
                let (heading, length) = (to - from).normalize_and_length();
                let count = (length / gap) as usize + 1;
                for step in 1..=count {
                    let stem = from.lerp(to, (step as f32 - self.random.between(0.0, 0.7)) / count as f32);
                    let spread = if step == count { 40.0 } else { 85.0 };
                    let angle = self.random.between(-spread, spread);
                    let own = leaf_length * self.random.between(0.7, 1.15);
                    if stem.y > 0.12 {
                        self.leaf(
                            stem,
                            turned(heading, angle),
                            own,
                            lobes,
                            brightness * lerp(0.85, 1.1, stem.y),
                        );
                    }
                }
            }
            for &[from, to] in twigs.iter().filter(|_| brightness < 1.0) {
                self.twig(from, to, 0.0015 + 0.005 * from.distance(to));
            }
        }
    }
}

impl LeafStyle {
    /// Diamonds have no texture.
    pub fn texture(self) -> Option<TextureBytes> {
        let blank = || Picture::from_fn(SIDE, SIDE, |_, _| Vec4::ZERO);
        let mut painter = Painter { picture: blank(), random: Stream::new(self as u64, "leaf texture") };
        match self {
            Self::Diamond => return None,
            Self::Needles => painter.needled_shoot(Vec2::new(0.5, 0.0), Vec2::Y, 0.96, 0),
            Self::Lobed => painter.leafy_spray(0.11, 0.085, 0.4),
            Self::Small => painter.leafy_spray(0.068, 0.05, 0.0),
        }
        Some(TextureBytes::new(&Picture::cut_out(&painter.picture.mipmaps()), false))
    }
}
