//! Settings that can be walked by name, so that the engine can read and write them as properties.

use std::sync::Arc;

use karst_base::SettingError;
use serde::{Deserialize, Serialize};

use crate::Raster;
use crate::elevation::Elevation;
use crate::layers::{HeightFunction, ScriptSource};
use crate::learned::TerrainModel;
use crate::masks::Mask;

/// One of a list of options, which the engine knows by its index.
pub trait Choice {
    /// Each option's name and help, in order.
    fn options(&self) -> &'static [(&'static str, &'static str)];
    fn index(&self) -> i64;
    fn choose(&mut self, name: &str, index: i64) -> Result<(), SettingError>;
}

/// Data from a file or a resource. A preset holds only the path.
#[derive(Debug, Deserialize, Serialize)]
#[serde(transparent, bound = "")]
pub struct Source<T> {
    pub path: Option<String>,
    #[serde(skip)]
    pub data: Option<Arc<T>>,
}

impl<T> Source<T> {
    pub fn is_set(&self) -> bool {
        self.path.is_some() || self.data.is_some()
    }

    pub(crate) fn is_unset(&self) -> bool {
        !self.is_set()
    }
}

impl<T> Default for Source<T> {
    fn default() -> Self {
        Self { path: None, data: None }
    }
}

impl<T> Clone for Source<T> {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), data: self.data.clone() }
    }
}

/// Data is compared by identity, since comparing every sample would be slow.
impl<T> PartialEq for Source<T> {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.data.as_ref().map(Arc::as_ptr) == other.data.as_ref().map(Arc::as_ptr)
    }
}

/// A name that a designer has given.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(transparent)]
pub struct Name(pub String);

/// A texture of the engine's, whose pixels are read only where it is drawn. A preset holds only the path.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(transparent)]
pub struct TextureSource {
    pub path: Option<String>,
    /// The engine's id of the object.
    #[serde(skip)]
    pub id: Option<i64>,
}

impl TextureSource {
    pub fn is_unset(&self) -> bool {
        self.path.is_none() && self.id.is_none()
    }
}

pub enum Field<'a> {
    Bool(&'a mut bool),
    Int(&'a mut i64),
    Float(&'a mut f32),
    Choice(&'a mut dyn Choice),
    Pair(&'a mut [f32; 2]),
    IntPair(&'a mut [i32; 2]),
    /// A corner and a size.
    Rect(&'a mut [f32; 4]),
    /// Red, green and blue in sRGB.
    Color(&'a mut [f32; 3]),
    Name(&'a mut Name),
    Texture(&'a mut TextureSource),
    NodePath(&'a mut String),
    /// Each point has x, y, and the tangents to its left and right.
    Curve(&'a mut Vec<[f32; 4]>),
    /// A picture's values go from 0 to 1.
    Picture(&'a mut Source<Raster>),
    Elevation(&'a mut Source<Elevation>),
    Model(&'a mut Source<TerrainModel>),
    /// The engine's noise, whose values lie within about ±1.
    Noise(&'a mut Source<HeightFunction>),
    /// The script of the object that has the fields.
    Script(&'a mut ScriptSource),
    Masks(&'a mut Vec<Mask>),
}

pub trait Fields {
    fn fields(&mut self) -> Vec<(&'static str, Field<'_>)>;
    fn check_ranges(&self) -> Result<(), SettingError>;
    /// The attributes of the settings as a whole, and then those of each field in order.
    fn attributes(&self) -> (Attributes, &'static [Attributes]);
}

/// The keys and values of attributes such as `#[hint = "0,1,0.01"]`. Each line of a doc comment has the key `doc`.
pub type Attributes = &'static [(&'static str, &'static str)];

pub(crate) trait AsField {
    fn as_field(&mut self) -> Field<'_>;
}

macro_rules! as_field {
    ($($type:ty => $variant:ident),*) => {
        $(impl AsField for $type {
            fn as_field(&mut self) -> Field<'_> {
                Field::$variant(self)
            }
        })*
    };
}

as_field!(bool => Bool, i64 => Int, f32 => Float, [f32; 2] => Pair, [i32; 2] => IntPair, [f32; 4] => Rect);
as_field!([f32; 3] => Color, Name => Name, TextureSource => Texture);
as_field!(String => NodePath, Vec<[f32; 4]> => Curve, Source<Raster> => Picture, Source<Elevation> => Elevation);
as_field!(Source<TerrainModel> => Model, Source<HeightFunction> => Noise, ScriptSource => Script, Vec<Mask> => Masks);

/// Declares an enum that is a [`Choice`]. The order is that of the engine's constants.
macro_rules! choices {
    ($name:ident: $($(#[doc = $help:literal])* $option:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, serde::Deserialize, serde::Serialize, PartialEq, Eq)]
        pub enum $name {
            $($(#[doc = $help])* $option),*
        }

        impl $crate::fields::Choice for $name {
            fn options(&self) -> &'static [(&'static str, &'static str)] {
                &[$((stringify!($option), concat!($($help),*))),*]
            }

            fn index(&self) -> i64 {
                *self as i64
            }

            fn choose(&mut self, name: &str, index: i64) -> Result<(), karst_base::SettingError> {
                let options = [$(Self::$option),*];
                *self = options[karst_base::check_range(name, index, 0..=options.len() as i64 - 1)? as usize];
                Ok(())
            }
        }

        impl $crate::fields::AsField for $name {
            fn as_field(&mut self) -> $crate::fields::Field<'_> {
                $crate::fields::Field::Choice(self)
            }
        }
    };
}

/// Declares a struct that has [`Fields`], each with its default and perhaps the range that it must be in.
///
/// A field that ends in `=> "test"` is left out of a preset while that function holds for it.
/// Members in the `resolved` block are filled in by the engine, and are neither properties nor part of a preset.
macro_rules! settings {
    (
        $(#[doc = $help:literal])*
        $name:ident {
            $($(#[$key:ident = $value:literal])* $field:ident: $type:ty = $default:expr $(, $range:expr)? $(=> $is_omitted:literal)?;)*
        }
        $(resolved { $($resolved:ident: $resolved_type:ty),* })?
    ) => {
        $(#[doc = $help])*
        #[derive(Clone, Debug, serde::Deserialize, serde::Serialize, PartialEq)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[serde(skip_serializing_if = $is_omitted)])? pub $field: $type,)*
            $($(#[serde(skip)] pub $resolved: $resolved_type,)*)?
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* $($($resolved: Default::default(),)*)? }
            }
        }

        impl $crate::fields::Fields for $name {
            fn fields(&mut self) -> Vec<(&'static str, $crate::fields::Field<'_>)> {
                vec![$((stringify!($field), $crate::fields::AsField::as_field(&mut self.$field))),*]
            }

            fn check_ranges(&self) -> Result<(), karst_base::SettingError> {
                $($($crate::fields::Ranged::check(&self.$field, stringify!($field), $range)?;)?)*
                Ok(())
            }

            fn attributes(&self) -> ($crate::fields::Attributes, &'static [$crate::fields::Attributes]) {
                (&[$(("doc", $help)),*], &[$(&[$((stringify!($key), $value)),*]),*])
            }
        }
    };
}

pub(crate) use {choices, settings};

pub(crate) trait Ranged<T> {
    fn check(&self, name: &str, range: std::ops::RangeInclusive<T>) -> Result<(), SettingError>;
}

impl<T: Copy + PartialOrd + std::fmt::Debug> Ranged<T> for T {
    fn check(&self, name: &str, range: std::ops::RangeInclusive<T>) -> Result<(), SettingError> {
        karst_base::check_range(name, *self, range).map(drop)
    }
}

impl<const N: usize> Ranged<f32> for [f32; N] {
    fn check(&self, name: &str, range: std::ops::RangeInclusive<f32>) -> Result<(), SettingError> {
        self.iter().try_for_each(|part| part.check(name, range.clone()))
    }
}
