//! The `KarstTerrainEdits` resource, and its files.

use godot::classes::resource_loader::CacheMode;
use godot::classes::{FileAccess, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;
use karst_scene::files::{read_file, save_resource_with, write_file};
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::unborrowed;
use karst_scene::threads::threads;
use karst_terrain::{Edits, EditsFileError};

const CLASS: &str = "KarstTerrainEdits";
const MAX_FILE_BYTES: u64 = 1 << 30;
/// A binary resource that the engine has compressed begins with this.
const COMPRESSED_RESOURCE: &[u8] = b"RSCC";

/// What has been done to a `ProceduralTerrain` by hand: height changes, holes, painted surfaces and biomes, and
/// scattered things that were added or removed.
///
/// Edits lie on top of whatever is generated, so they outlast a new seed. Terrains that share one follow its changes at
/// once.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstTerrainEdits {
    /// All edits, compressed, with a format version and a checksum.
    #[export(storage)]
    #[var(get, set)]
    data: PhantomVar<PackedByteArray>,
    edits: Edits,
    /// Data that could not be read is kept as it is, so that saving the resource loses nothing.
    unreadable: Option<(PackedByteArray, EditsFileError)>,
    last_error: LastError,
    base: Base<Resource>,
}

#[threads(any)]
#[godot_api]
impl KarstTerrainEdits {
    /// A number that grows with each change. It counts from when this resource was made or loaded.
    #[func]
    fn get_revision(&self) -> i64 {
        self.edits.revision() as i64
    }

    /// All that has changed after a revision, for another peer's `apply_changes()`. Revision 0 gives everything.
    #[func]
    fn get_changes_since(&self, revision: i64) -> PackedByteArray {
        self.edits.changes_since(revision.max(0) as u64).into()
    }

    /// Takes in what `get_changes_since()` gave. On an error, nothing changes.
    #[func(gd_self)]
    fn apply_changes(this: Gd<Self>, changes: PackedByteArray) -> Error {
        let applied = this.bind().readable().and_then(|mut edits| {
            edits
                .apply_changes(changes.as_slice())
                .map_err(|cause| refusal("cannot apply the changes", cause))?;
            Ok(edits)
        });
        Self::settle(this, applied)
    }

    /// A copy that later edits leave alone. It takes no time, and shares its memory. Undo with `copy_from()`.
    #[func]
    fn snapshot(&self) -> Gd<Self> {
        let mut copy = Self::of(self.edits.clone());
        copy.bind_mut().unreadable = self.unreadable.clone();
        copy
    }

    /// Replaces all edits by those of another. Terrains redo only what differs.
    #[func(gd_self)]
    fn copy_from(this: Gd<Self>, other: Option<Gd<Self>>) -> Error {
        let missing = || Failure::new(Error::ERR_INVALID_PARAMETER, "the edits to copy are null");
        let copied = other.ok_or_else(missing).and_then(|other| other.bind().readable());
        let copied = copied.map(|other| this.bind().replaced_by(&other));
        Self::settle(this, copied)
    }

    /// Takes back all edits.
    #[func(gd_self)]
    fn clear(this: Gd<Self>) {
        let cleared = this.bind().replaced_by(&Edits::default());
        Self::store(this, cleared);
    }

    /// Whether it changes nothing.
    #[func]
    fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.unreadable.is_none()
    }

    /// The memory that it takes: about 4 kB for each square of 32 by 32 cells whose heights were touched.
    #[func]
    fn get_memory_bytes(&self) -> i64 {
        self.edits.memory_bytes() as i64
    }

    /// Why it cannot be used or why the last call failed, or nothing.
    #[func]
    fn get_last_error(&self) -> GString {
        self.readable().err().map_or_else(|| self.last_error.get(), |failure| GString::from(&failure.message))
    }

    #[func]
    fn get_data(&self) -> PackedByteArray {
        self.unreadable.as_ref().map_or_else(|| self.edits.to_bytes().into(), |(data, _)| data.clone())
    }

    #[func]
    fn set_data(&mut self, data: PackedByteArray) {
        let read = if data.is_empty() { Ok(Edits::default()) } else { Edits::from_bytes(data.as_slice()) };
        self.edits = self.replaced_by(read.as_ref().unwrap_or(&Edits::default()));
        self.unreadable = read.err().map(|cause| (data, cause));
        unborrowed(self, |mut this| this.emit_changed());
    }
}

fn refusal(what: &str, cause: EditsFileError) -> Failure {
    let code = match cause {
        EditsFileError::NoEdits | EditsFileError::NewerVersion(_) => Error::ERR_FILE_UNRECOGNIZED,
        EditsFileError::Damaged => Error::ERR_FILE_CORRUPT,
        EditsFileError::DoesNotFit(_) => Error::ERR_INVALID_DATA,
    };
    Failure::new(code, format!("{what}: {cause}"))
}

impl KarstTerrainEdits {
    fn of(edits: Edits) -> Gd<Self> {
        let mut resource = Self::new_gd();
        resource.bind_mut().edits = edits;
        resource
    }

    pub fn readable(&self) -> Result<Edits, Failure> {
        let Some((_, cause)) = &self.unreadable else { return Ok(self.edits.clone()) };
        let name = Some(self.base().get_path())
            .filter(|path| !path.is_empty())
            .unwrap_or("the edits resource".into());
        Err(refusal(&format!("{name} cannot be used"), cause.clone()))
    }

    /// Returns the contents of `other` as the next revision of this resource's edits.
    pub fn replaced_by(&self, other: &Edits) -> Edits {
        let mut edits = self.edits.clone();
        edits.copy_from(other);
        edits
    }

    /// `edits` must follow from its own.
    pub fn store(mut this: Gd<Self>, edits: Edits) {
        let mut resource = this.bind_mut();
        let has_changed = resource.unreadable.take().is_some() || !resource.edits.is_same_state(&edits);
        resource.edits = edits;
        drop(resource);
        if has_changed {
            this.emit_changed();
        }
    }

    fn settle(this: Gd<Self>, edits: Result<Edits, Failure>) -> Error {
        let settled = this.bind().last_error.settle(CLASS, edits);
        settled.map(|edits| Self::store(this, edits)).err().unwrap_or(Error::OK)
    }
}

fn is_resource_path(path: &GString) -> bool {
    ["res", "tres"].contains(&&*path.get_extension().to_lower().to_string())
}

/// A `.res` or `.tres` becomes a resource, and any other file holds just the bytes.
pub fn write(edits: Edits, path: &GString) -> Result<(), Failure> {
    if is_resource_path(path) {
        save_resource_with(
            &KarstTerrainEdits::of(edits),
            path,
            godot::classes::resource_saver::SaverFlags::NONE,
        )
    } else {
        write_file(path, &edits.to_bytes())
    }
}

/// The engine's loader runs any script that a resource holds, so it is left to files that cannot be read without it.
pub fn read(path: &GString) -> Result<Edits, Failure> {
    let what = format!("cannot load {path}");
    let is_remapped =
        !FileAccess::file_exists(path) && is_resource_path(path) && ResourceLoader::singleton().exists(path);
    if !is_remapped {
        let bytes = read_file(path, MAX_FILE_BYTES)?;
        let needs_engine =
            bytes.as_slice().starts_with(COMPRESSED_RESOURCE) || path.get_extension().to_lower() == "tres";
        if !needs_engine {
            return Edits::find_in(bytes.as_slice()).map_err(|cause| refusal(&what, cause));
        }
    }
    let loaded = ResourceLoader::singleton().load_ex(path).cache_mode(CacheMode::IGNORE).done();
    let loaded = loaded.ok_or_else(|| refusal(&what, EditsFileError::Damaged))?;
    let resource =
        loaded.try_cast::<KarstTerrainEdits>().map_err(|_| refusal(&what, EditsFileError::NoEdits))?;
    let resource = resource.bind();
    resource.unreadable.clone().map_or(Ok(resource.edits.clone()), |(_, cause)| Err(refusal(&what, cause)))
}
