//! The `KarstModel` resource, and the networks that are read from it.

use std::any::Any;
use std::sync::{Arc, Mutex};

use godot::global::Error;
use godot::prelude::*;
use karst_base::lock;
use karst_neural::{MAX_MODEL_BYTES, ModelError};

use crate::files::read_file;
use crate::last_error::Failure;

/// The weights of a network that you have trained, as loaded from a `.safetensors` file. Give it to a
/// `KarstLearnedLayer` or a `NavGrid3D`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstModel {
    /// The bytes of the file.
    #[export(storage)]
    #[var(set)]
    data: PackedByteArray,
    /// It stays the same network while the bytes do, so that land made with it is not made again.
    network: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
    base: Base<Resource>,
}

#[godot_api]
impl KarstModel {
    #[func]
    fn set_data(&mut self, data: PackedByteArray) {
        self.data = data;
        self.network = Mutex::default();
        self.base_mut().emit_changed();
    }
}

impl KarstModel {
    /// A file with a mistake still loads, and fails where it is used. Otherwise no scene that has it would open.
    pub fn of_file(path: &GString) -> Result<Gd<Self>, Failure> {
        let data = read_file(path, MAX_MODEL_BYTES as u64)?;
        Ok(Gd::from_init_fn(|base| Self { data, network: Mutex::default(), base }))
    }

    pub fn network<N: Any + Send + Sync>(
        &self,
        read: fn(&[u8]) -> Result<N, ModelError>,
    ) -> Result<Arc<N>, Failure> {
        let mut kept = lock(&self.network);
        if let Some(network) = kept.clone().and_then(|network| network.downcast().ok()) {
            return Ok(network);
        }
        let network = Arc::new(read(self.data.as_slice()).map_err(|cause| {
            let name = format!("the model {}", self.base().get_path());
            Failure::new(Error::ERR_FILE_CORRUPT, format!("cannot use {}: {cause}", name.trim_end()))
        })?);
        *kept = Some(Arc::clone(&network) as _);
        Ok(network)
    }
}
