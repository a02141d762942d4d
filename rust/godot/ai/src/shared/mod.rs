//! The properties and methods that `DebtCollectorAI` shares with `KarstPerception` and
//! `KarstBehaviorPlayer`. Godot's classes cannot inherit from ours, so macros write them into each.

#[macro_use]
mod accessors;
#[macro_use]
mod acting;
#[macro_use]
mod moving;
#[macro_use]
mod sensing;

use godot::register::info::{PropertyInfo, PropertyUsageFlags};

/// Declares a class with the properties of each named part between its own two sets. `impl` holds its
/// signals and accessors, which the bindings want in one block with those of the parts.
macro_rules! class_with {
    ([$part:ident $(, $rest:ident)*] $($class:tt)*) => {
        $part! { [$($rest),*] $($class)* }
    };
    (
        []
        $(#[$($attribute:tt)*])* pub struct $name:ident { $($first:tt)* } { $($last:tt)* }
        impl { $($items:tt)* }
    ) => {
        $(#[$($attribute)*])*
        pub struct $name {
            $($first)*
            $($last)*
        }

        #[karst_scene::threads::threads(group)]
        #[godot_api]
        impl $name {
            $($items)*

            /// What a `KarstDebugView` draws.
            #[threads(main)]
            #[func]
            fn get_debug_info(&self) -> VarDictionary {
                $crate::systems::inspection::debug_info(&self.character)
            }

            /// The last setting, task, blackboard value or saved state that it could not use, and why.
            #[threads(any)]
            #[func]
            fn get_last_error(&self) -> GString {
                self.character.last_error.get()
            }
        }
    };
}

/// Hides a property in the inspector if it is one of `names`.
pub fn hide_properties(property: &mut PropertyInfo, names: &[&str]) {
    if names.iter().any(|&name| property.property_name == name) {
        property.usage = PropertyUsageFlags::NO_EDITOR;
    }
}
