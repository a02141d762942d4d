//! The `KarstElevationMap` resource.

use std::cell::OnceCell;
use std::sync::Arc;

use godot::classes::{FileAccess, Image, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;
use karst_base::check_range;
use karst_terrain::elevation::{Elevation, Hints, MAX_FILE_BYTES};
use karst_terrain::fields::Choice;

use super::mesh::raster_image;
use crate::background::{self, Background};
use crate::files::read_file;
use crate::last_error::{Failure, LastError, fail};
use crate::objects::{emit, unborrowed};

type Loaded = (String, Vec<u8>, Elevation);

/// Heights from an SRTM tile, a GeoTIFF, an ESRI grid, a PNG, an EXR or a RAW file.
///
/// Drop such a file into the project and give it to a `KarstElevationLayer`, or call `load_file()`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstElevationMap {
    /// The samples in a row of a RAW file. 0 is for a square one.
    #[export(range = (0.0, 16385.0, 1.0, or_greater))]
    #[var(set)]
    raw_width: i64,
    /// Of a RAW file. Auto takes the order that gives the smoother land.
    #[export(enum = (Auto, LittleEndian, BigEndian))]
    #[var(set)]
    raw_byte_order: i64,
    /// Of an SRTM tile whose name does not give it. It sets how wide the tile is on the ground.
    #[export(range = (-90.0, 90.0, 0.1, suffix = "°"))]
    #[var(set)]
    #[init(val = Hints::default().latitude)]
    latitude: f64,
    /// The file that it came from.
    #[export(storage)]
    source_path: GString,
    /// That file, unchanged, so that nothing depends on a format of Karst's own.
    #[export(storage)]
    #[var(set)]
    source_bytes: PackedByteArray,
    /// Decoded when it is first needed.
    elevation: OnceCell<Result<Arc<Elevation>, String>>,
    job: Background<Loaded>,
    last_error: LastError,
    base: Base<Resource>,
}

#[godot_api]
impl KarstElevationMap {
    /// Whichever order gives the smoother land.
    #[constant]
    const BYTE_ORDER_AUTO: i64 = 0;
    /// The low byte first, as most tools write it.
    #[constant]
    const BYTE_ORDER_LITTLE_ENDIAN: i64 = 1;
    /// The high byte first.
    #[constant]
    const BYTE_ORDER_BIG_ENDIAN: i64 = 2;

    /// It has the samples of a new file.
    #[signal]
    fn loaded();

    /// A file could not be read, and the samples from before stay.
    #[signal]
    fn load_failed(message: GString);

    /// `load_file_async()` has come further. The ratio goes from 0 to 1.
    #[signal]
    fn load_progressed(ratio: f64);

    /// Reads an elevation file. On an error, the samples from before stay.
    #[func(gd_self)]
    pub fn load_file(mut this: Gd<Self>, path: GString) -> Error {
        this.bind_mut().job.cancel();
        let result = this.bind().reader(&path)();
        Self::finish(this, result)
    }

    /// The same on a worker thread. Await `loaded`, and connect `load_failed`. A newer request replaces this one.
    #[func(gd_self)]
    fn load_file_async(mut this: Gd<Self>, path: GString) {
        let (owner, read) = (this.clone().upcast(), this.bind().reader(&path));
        this.bind_mut().job.start(&owner, move |_| read());
    }

    /// Whether `load_file_async()` is under way.
    #[func]
    fn is_loading(&self) -> bool {
        self.job.is_running()
    }

    /// Stops `load_file_async()`, which then emits nothing.
    #[func]
    fn cancel_load(&mut self) {
        self.job.cancel();
    }

    /// The file's samples as `FORMAT_RF`, first row first, with voids filled. Null if it has none.
    #[func]
    fn get_image(&self) -> Option<Gd<Image>> {
        raster_image(&self.elevation().ok()??.samples)
    }

    /// How many samples the file had no height for.
    #[func]
    fn get_void_count(&self) -> i64 {
        self.read(|map| map.voids as i64)
    }

    /// The samples along a row, and the number of rows.
    #[func]
    fn get_size(&self) -> Vector2i {
        self.read(|map| Vector2i::from_array(map.samples.size().as_ivec2().into()))
    }

    /// The metres that it covers from west to east and from north to south. Zero if the file does not say.
    #[func]
    fn get_ground_size(&self) -> Vector2 {
        let ground = |map: &Elevation| map.spacing.unwrap_or_default() * (map.samples.size() - 1).as_dvec2();
        self.read(|map| Vector2::from_array(ground(map).as_vec2().into()))
    }

    /// Why the last file could not be read, or nothing if it could.
    #[func]
    pub fn get_last_error(&self) -> GString {
        let stored = || self.elevation().err().map(|cause| GString::from(&cause));
        Some(self.last_error.get()).filter(|message| !message.is_empty()).or_else(stored).unwrap_or_default()
    }

    #[func]
    fn set_raw_width(&mut self, width: i64) {
        self.raw_width = width;
        self.forget();
    }

    #[func]
    fn set_raw_byte_order(&mut self, order: i64) {
        self.raw_byte_order = order;
        self.forget();
    }

    #[func]
    fn set_latitude(&mut self, degrees: f64) {
        self.latitude = degrees;
        self.forget();
    }

    #[func]
    fn set_source_bytes(&mut self, bytes: PackedByteArray) {
        self.source_bytes = bytes;
        self.forget();
    }

    #[func(gd_self)]
    fn _poll_job(this: Gd<Self>) {
        if let Some(result) = background::poll(&this, "load_progressed", |map| &mut map.job) {
            Self::finish(this, result);
        }
    }
}

impl KarstElevationMap {
    /// `None` before any file is loaded.
    pub fn elevation(&self) -> Result<Option<Arc<Elevation>>, String> {
        let decode = || {
            let loaded = self.hints().and_then(|hints| {
                decode(self.source_bytes.as_slice(), &self.source_path.to_string(), &hints)
            });
            loaded.map(Arc::new).map_err(|failure| failure.message)
        };
        (!self.source_bytes.is_empty()).then(|| self.elevation.get_or_init(decode).clone()).transpose()
    }

    /// Where it can be loaded from again.
    pub fn origin(&self) -> GString {
        Some(self.base().get_path())
            .filter(|path| !path.is_empty() && !path.contains("::"))
            .unwrap_or(self.source_path.clone())
    }

    /// The resource at `path`, if the project has imported or saved one there.
    pub fn imported(path: &GString) -> Option<Gd<Self>> {
        let mut loader = ResourceLoader::singleton();
        let is_map = loader.exists_ex(path).type_hint("KarstElevationMap").done();
        is_map.then(|| loader.load(path)?.try_cast().ok())?
    }

    fn read<T: Default>(&self, read: impl FnOnce(&Elevation) -> T) -> T {
        self.elevation().ok().flatten().map(|map| read(&map)).unwrap_or_default()
    }

    fn forget(&mut self) {
        self.elevation.take();
        unborrowed(self, |mut this| this.emit_changed());
    }

    fn hints(&self) -> Result<Hints, Failure> {
        let mut hints = Hints {
            raw_width: check_range("raw_width", self.raw_width, 0..=i32::MAX.into())?,
            latitude: check_range("latitude", self.latitude, -90.0..=90.0)?,
            ..Hints::default()
        };
        hints.raw_byte_order.choose("raw_byte_order", self.raw_byte_order)?;
        Ok(hints)
    }

    /// Reads the file's bytes now, and leaves the decoding to whoever calls the result.
    fn reader(&self, path: &GString) -> impl FnOnce() -> Result<Loaded, Failure> + Send + use<> {
        // An exported game has the imported resource in place of the file.
        let imported = (!FileAccess::file_exists(path)).then(|| Self::imported(path)).flatten();
        let bytes = imported
            .map_or_else(|| read_file(path, MAX_FILE_BYTES), |map| Ok(map.bind().source_bytes.clone()));
        let (bytes, name, hints) = (bytes.map(|bytes| bytes.to_vec()), path.to_string(), self.hints());
        move || {
            let bytes = bytes?;
            decode(&bytes, &name, &hints?).map(|elevation| (name, bytes, elevation))
        }
    }

    fn finish(mut this: Gd<Self>, result: Result<Loaded, Failure>) -> Error {
        let (name, bytes, elevation) = match result {
            Ok(loaded) => loaded,
            Err(failure) => return fail(&this, |map| &mut map.last_error, "load_failed", failure),
        };
        let mut map = this.bind_mut();
        (map.source_path, map.source_bytes) = (GString::from(&name), bytes.into());
        map.elevation = OnceCell::from(Ok(Arc::new(elevation)));
        map.last_error.clear();
        drop(map);
        this.emit_changed();
        emit(&this, "loaded", &[]);
        Error::OK
    }
}

fn decode(bytes: &[u8], name: &str, hints: &Hints) -> Result<Elevation, Failure> {
    Elevation::read(bytes, name, hints)
        .map_err(|cause| Failure::new(Error::ERR_PARSE_ERROR, format!("{name}: {cause}")))
}
