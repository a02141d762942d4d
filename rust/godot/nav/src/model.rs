//! The networks that guide searches and teams.

use std::sync::{Arc, LazyLock};

use godot::prelude::*;
use karst_nav::Guide;
use karst_nav::team::Policy;
use karst_scene::last_error::Failure;
use karst_scene::model::KarstModel;

/// Karst's own models are compiled into the library, so that every export has them.
macro_rules! given_or_built_in {
    ($name:ident: $network:ty) => {
        pub fn $name(given: Option<&Gd<KarstModel>>) -> Result<Arc<$network>, Failure> {
            const FILE: &[u8] = include_bytes!(concat!(
                "../../../../addons/karst/models/",
                stringify!($name),
                ".safetensors"
            ));
            static BUILT_IN: LazyLock<Arc<$network>> =
                LazyLock::new(|| Arc::new(<$network>::read(FILE).expect("the tests read it")));
            given.map_or_else(|| Ok(Arc::clone(&BUILT_IN)), |model| model.bind().network(<$network>::read))
        }
    };
}

given_or_built_in!(guide: Guide);
given_or_built_in!(policy: Policy);
