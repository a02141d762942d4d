//! The learned models of a grid.

use std::sync::Arc;

use godot::global::Error;
use godot::prelude::*;
use karst_nav::Guide;
use karst_nav::team::Policy;
use karst_neural::{MAX_MODEL_BYTES, ModelError};

use crate::files::read_file;
use crate::last_error::Failure;

/// Karst's own are part of the library, so that every export has them.
pub trait Model: Sized {
    const BUILT_IN: &[u8];

    fn read(bytes: &[u8]) -> Result<Self, ModelError>;
}

impl Model for Guide {
    const BUILT_IN: &[u8] = include_bytes!("../../../../addons/karst/models/guide.safetensors");

    fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        Self::read(bytes)
    }
}

impl Model for Policy {
    const BUILT_IN: &[u8] = include_bytes!("../../../../addons/karst/models/policy.safetensors");

    fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        Self::read(bytes)
    }
}

/// Kept for as long as its path stays the same.
pub struct Loaded<M>(Option<(GString, Arc<M>)>);

impl<M> Default for Loaded<M> {
    fn default() -> Self {
        Self(None)
    }
}

impl<M: Model> Loaded<M> {
    /// An empty path stands for Karst's own.
    pub fn get(&mut self, path: &GString) -> Result<Arc<M>, Failure> {
        if let Some((_, model)) = self.0.as_ref().filter(|(known, _)| known == path) {
            return Ok(Arc::clone(model));
        }
        let file = (!path.is_empty()).then(|| read_file(path, MAX_MODEL_BYTES as u64)).transpose()?;
        let model =
            M::read(file.as_ref().map_or(M::BUILT_IN, PackedByteArray::as_slice)).map_err(|cause| {
                Failure::new(Error::ERR_FILE_CORRUPT, format!("cannot use the model {path}: {cause}"))
            })?;
        Ok(Arc::clone(&self.0.insert((path.clone(), Arc::new(model))).1))
    }
}
