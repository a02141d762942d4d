//! Converts between Godot's values and those of the engine-free crates.

use glam::{DAffine3, DVec3, IVec2, IVec3, Vec2, Vec3};
use godot::prelude::*;
use karst_base::{SettingError, check_range};

pub trait ToGlam {
    type Glam;
    fn glam(self) -> Self::Glam;
}

pub trait ToEngine {
    type Engine;
    fn engine(self) -> Self::Engine;
}

macro_rules! same_fields {
    ($engine:ty, $glam:ty, $($field:ident),+) => {
        impl ToGlam for $engine {
            type Glam = $glam;
            fn glam(self) -> $glam {
                <$glam>::new($(self.$field),+)
            }
        }

        impl ToEngine for $glam {
            type Engine = $engine;
            fn engine(self) -> $engine {
                <$engine>::new($(self.$field),+)
            }
        }
    };
}

same_fields!(Vector2, Vec2, x, y);
same_fields!(Vector2i, IVec2, x, y);
same_fields!(Vector3, Vec3, x, y, z);
same_fields!(Vector3i, IVec3, x, y, z);

impl ToEngine for DVec3 {
    type Engine = Vector3;
    fn engine(self) -> Vector3 {
        self.as_vec3().engine()
    }
}

impl ToGlam for Transform3D {
    type Glam = DAffine3;
    fn glam(self) -> DAffine3 {
        let [x, y, z] = self.basis.to_cols().map(precise);
        DAffine3::from_cols(x, y, z, precise(self.origin))
    }
}

impl ToEngine for DAffine3 {
    type Engine = Transform3D;
    fn engine(self) -> Transform3D {
        Transform3D::from_cols(
            self.x_axis.engine(),
            self.y_axis.engine(),
            self.z_axis.engine(),
            self.translation.engine(),
        )
    }
}

pub fn precise(vector: Vector3) -> DVec3 {
    vector.glam().as_dvec3()
}

/// The option that an enum property's number stands for.
pub fn choose<T: Copy>(name: &str, number: i64, options: &[T]) -> Result<T, SettingError> {
    check_range(name, number, 0..=options.len() as i64 - 1).map(|index| options[index as usize])
}

/// Widens a number by way of its shortest digits, so that 0.45 does not turn into 0.44999999.
pub fn shortest(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

/// NaN is not equal to itself, and would have the editor generate again in every frame.
pub fn comparable(number: f64) -> f64 {
    if number.is_nan() { f64::INFINITY } else { number }
}

pub fn dictionary<const N: usize>(entries: [(&str, Variant); N]) -> VarDictionary {
    let mut all = VarDictionary::new();
    entries.iter().for_each(|(key, value)| all.set(*key, value));
    all
}
