//! Reads the `kind` of a node or a service.
//!
//! In a file, a kind looks like a variant of one enum: `Selector`, or `Wait(seconds: 1.0)`. A derived enum would have
//! to declare the fields of every task in one place, so this reads the name, and leaves the fields to the task.

use std::sync::LazyLock;

use serde::de::{DeserializeSeed, EnumAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::parameters::Arguments;
use crate::catalog::PartCategory;
use crate::tasks::TaskSyntax;
use crate::tree::catalog::CATALOG;
use crate::tree::definition::{ParallelEnd, ParallelFinish};

static KIND_NAMES: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    CATALOG.iter().filter(|entry| entry.category != PartCategory::Decorator).map(|entry| entry.kind).collect()
});

pub struct KindSyntax {
    pub name: &'static str,
    pub fields: KindFields,
}

pub enum KindFields {
    Selector,
    Sequence,
    RandomSelector,
    SimpleParallel(SimpleParallelSyntax),
    Parallel(ParallelSyntax),
    UtilitySelector(UtilitySelectorSyntax),
    Subtree(SubtreeSyntax),
    Task(TaskSyntax),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ParallelSyntax {
    #[serde(default)]
    pub until: ParallelEnd,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UtilitySelectorSyntax {
    #[serde(default = "default_inertia")]
    pub inertia: f32,
}

fn default_inertia() -> f32 {
    0.1
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SimpleParallelSyntax {
    #[serde(default)]
    pub finish: ParallelFinish,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubtreeSyntax {
    pub path: String,
    #[serde(default)]
    pub parameters: Arguments,
}

impl<'de> Deserialize<'de> for KindSyntax {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_enum("kind", &KIND_NAMES, KindVisitor)
    }
}

struct KindVisitor;

impl<'de> Visitor<'de> for KindVisitor {
    type Value = KindSyntax;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("enum kind")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<KindSyntax, A::Error> {
        let (name, variant) = access.variant_seed(KindNameVisitor)?;
        let fields = match name {
            "Selector" => variant.unit_variant().map(|()| KindFields::Selector),
            "Sequence" => variant.unit_variant().map(|()| KindFields::Sequence),
            "RandomSelector" => variant.unit_variant().map(|()| KindFields::RandomSelector),
            "SimpleParallel" => {
                SimpleParallelSyntax::deserialize(VariantFields(variant)).map(KindFields::SimpleParallel)
            }
            "Parallel" => ParallelSyntax::deserialize(VariantFields(variant)).map(KindFields::Parallel),
            "UtilitySelector" => {
                UtilitySelectorSyntax::deserialize(VariantFields(variant)).map(KindFields::UtilitySelector)
            }
            "Subtree" => SubtreeSyntax::deserialize(VariantFields(variant)).map(KindFields::Subtree),
            _ => TaskSyntax::deserialize_fields(name, VariantFields(variant)).map(KindFields::Task),
        }?;
        Ok(KindSyntax { name, fields })
    }
}

struct KindNameVisitor;

impl<'de> DeserializeSeed<'de> for KindNameVisitor {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for KindNameVisitor {
    type Value = &'static str;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("variant identifier")
    }

    fn visit_str<E: serde::de::Error>(self, name: &str) -> Result<Self::Value, E> {
        KIND_NAMES
            .iter()
            .copied()
            .find(|known| *known == name)
            .ok_or_else(|| E::unknown_variant(name, &KIND_NAMES))
    }
}

/// Presents the fields of an enum's variant as a struct of their own. A unit struct reads a variant without brackets.
struct VariantFields<A>(A);

impl<'de, A: VariantAccess<'de>> Deserializer<'de> for VariantFields<A> {
    type Error = A::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, A::Error> {
        self.0.unit_variant()?;
        visitor.visit_unit()
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.0.struct_variant(fields, visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
