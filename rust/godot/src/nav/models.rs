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

/// An empty path stands for Karst's own.
pub fn load<M: Model>(path: &GString) -> Result<Arc<M>, Failure> {
    let file = (!path.is_empty()).then(|| read_file(path, MAX_MODEL_BYTES as u64)).transpose()?;
    let refuse =
        |cause| Failure::new(Error::ERR_FILE_CORRUPT, format!("cannot use the model {path}: {cause}"));
    M::read(file.as_ref().map_or(M::BUILT_IN, PackedByteArray::as_slice)).map(Arc::new).map_err(refuse)
}
