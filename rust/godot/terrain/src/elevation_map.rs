//! The `KarstElevationMap` resource.

use std::sync::{Arc, OnceLock};

use godot::classes::{FileAccess, Image, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;
use karst_base::check_range;
use karst_terrain::elevation::{Elevation, Hints, MAX_FILE_BYTES, MAX_SIDECAR_BYTES, Sidecars};
use karst_terrain::fields::Choice;

use super::mesh::{EngineBytes, raster_image};
use karst_scene::background::{self, Background};
use karst_scene::files::read_file;
use karst_scene::last_error::{Failure, LastError, fail};
use karst_scene::objects::{emit, unborrowed};
use karst_scene::threads::threads;

/// A file's bytes and sidecars, with the elevation that was decoded from them.
struct LoadedFile {
    path: String,
    bytes: EngineBytes,
    sidecars: Sidecars,
    elevation: Elevation,
}

/// Heights from an SRTM tile, a GeoTIFF, an ESRI or XYZ grid, a PNG, an EXR or a RAW file.
///
/// Drop such a file into the project and give it to a `KarstElevationLayer`, or call `load_file()`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstElevationMap {
    /// The number of samples in a row of a RAW file. At 0, the file is taken to be square.
    #[export(range = (0.0, 16385.0, 1.0, or_greater))]
    #[var(set)]
    raw_width: i64,
    /// The byte order of a RAW file. Auto takes the order that gives the smoother land.
    #[export(enum = (Auto, LittleEndian, BigEndian))]
    #[var(set)]
    raw_byte_order: i64,
    /// The sample format of a RAW file. Auto goes by `.r8`, `.r16` or `.r32`, and for `.raw` by the contents.
    #[export(enum = (Auto, Bits8, Bits16, Float32))]
    #[var(set)]
    raw_format: i64,
    /// How a picture's colours hold its heights. Auto recognises Terrain-RGB and Terrarium tiles.
    #[export(enum = (Auto, Gray, TerrainRGB, Terrarium))]
    #[var(set)]
    color_encoding: i64,
    /// The unit of the file's coordinates and cell size. Any choice but Auto overrides what the file says.
    #[export(enum = (Auto, Meters, Feet, Degrees))]
    #[var(set)]
    ground_unit: i64,
    /// The unit of the file's heights. Any choice but Auto overrides what the file says, and turns a
    /// picture's levels into heights.
    #[export(enum = (Auto, Meters, Feet, Decimeters, Centimeters, Millimeters))]
    #[var(set)]
    height_unit: i64,
    /// The distance on the ground from one sample to the next. At 0, the file decides.
    #[export(range = (0.0, 1000.0, 0.001, or_greater, suffix = "m"))]
    #[var(set)]
    sample_spacing: f64,
    /// The latitude of an SRTM tile whose name does not give it. It sets how wide the tile is on the ground.
    #[export(range = (-90.0, 90.0, 0.1, suffix = "°"))]
    #[var(set)]
    #[init(val = Hints::default().latitude)]
    latitude: f64,
    /// The path of the file that the map was loaded from.
    #[export(storage)]
    source_path: GString,
    /// The bytes of that file. They are stored unchanged, so that nothing depends on a format of Karst's own.
    #[export(storage)]
    #[var(set)]
    source_bytes: PackedByteArray,
    /// The bytes of the files that lay beside it, such as a `.prj`, by their extensions.
    #[export(storage)]
    #[var(set)]
    source_sidecars: VarDictionary,
    /// The elevation is decoded when it is first needed.
    elevation: Arc<OnceLock<Result<Arc<Elevation>, String>>>,
    job: Background<LoadedFile>,
    last_error: LastError,
    base: Base<Resource>,
}

#[threads(any)]
#[godot_api]
impl KarstElevationMap {
    /// The byte order is whichever gives the smoother land.
    #[constant]
    const BYTE_ORDER_AUTO: i64 = 0;
    /// The low byte comes first, as most tools write it.
    #[constant]
    const BYTE_ORDER_LITTLE_ENDIAN: i64 = 1;
    /// The high byte comes first.
    #[constant]
    const BYTE_ORDER_BIG_ENDIAN: i64 = 2;

    /// The format is detected from the file's extension or contents.
    #[constant]
    const RAW_FORMAT_AUTO: i64 = 0;
    /// Samples are levels from 0 to 255.
    #[constant]
    const RAW_FORMAT_8_BIT: i64 = 1;
    /// Samples are levels from 0 to 65,535.
    #[constant]
    const RAW_FORMAT_16_BIT: i64 = 2;
    /// Samples are heights, as 32-bit floats.
    #[constant]
    const RAW_FORMAT_FLOAT: i64 = 3;
    /// The encoding is detected from the colours.
    #[constant]
    const COLOR_ENCODING_AUTO: i64 = 0;
    /// The first channel is a level.
    #[constant]
    const COLOR_ENCODING_GRAY: i64 = 1;
    /// Mapbox's encoding: decimetres above −10,000 m, in 24 bits.
    #[constant]
    const COLOR_ENCODING_TERRAIN_RGB: i64 = 2;
    /// Mapzen's encoding: 256ths of a metre above −32,768 m, in 24 bits.
    #[constant]
    const COLOR_ENCODING_TERRARIUM: i64 = 3;
    /// The unit is what the file says, or else the likelier of metres and degrees.
    #[constant]
    const GROUND_UNIT_AUTO: i64 = 0;
    /// Coordinates are in metres.
    #[constant]
    const GROUND_UNIT_METERS: i64 = 1;
    /// Coordinates are in feet.
    #[constant]
    const GROUND_UNIT_FEET: i64 = 2;
    /// Coordinates are longitudes and latitudes.
    #[constant]
    const GROUND_UNIT_DEGREES: i64 = 3;
    /// The unit is what the file says. Otherwise it is feet if the coordinates are in feet, and metres if
    /// not.
    #[constant]
    const HEIGHT_UNIT_AUTO: i64 = 0;
    /// Heights are in metres.
    #[constant]
    const HEIGHT_UNIT_METERS: i64 = 1;
    /// Heights are in feet.
    #[constant]
    const HEIGHT_UNIT_FEET: i64 = 2;
    /// Heights are in tenths of a metre.
    #[constant]
    const HEIGHT_UNIT_DECIMETERS: i64 = 3;
    /// Heights are in centimetres.
    #[constant]
    const HEIGHT_UNIT_CENTIMETERS: i64 = 4;
    /// Heights are in millimetres.
    #[constant]
    const HEIGHT_UNIT_MILLIMETERS: i64 = 5;

    /// Emitted when the map has the samples of a new file.
    #[signal]
    fn loaded();

    /// Emitted when a file could not be read. The previous samples stay.
    #[signal]
    fn load_failed(message: GString);

    /// Emitted during `load_file_async()`, with its progress from 0 to 1.
    #[signal]
    fn load_progressed(ratio: f64);

    /// Reads an elevation file. On an error, the previous samples stay.
    #[func(gd_self)]
    pub fn load_file(mut this: Gd<Self>, path: GString) -> Error {
        this.bind_mut().job.cancel();
        let result = this.bind().prepare_load(&path)();
        Self::finish(this, result)
    }

    /// Reads an elevation file on a worker thread. Await `loaded`, and connect `load_failed`. A newer request
    /// replaces this one.
    #[func(gd_self)]
    fn load_file_async(mut this: Gd<Self>, path: GString) {
        let owner = this.clone().upcast();
        let read = this.bind().prepare_load(&path);
        this.bind_mut().job.start(&owner, move |_| read());
    }

    /// Returns whether `load_file_async()` is under way.
    #[func]
    fn is_loading(&self) -> bool {
        self.job.is_running()
    }

    /// Stops `load_file_async()`, which then emits nothing.
    #[func]
    fn cancel_load(&mut self) {
        self.job.cancel();
    }

    /// Returns the file's samples as `FORMAT_RF`, first row first, with voids filled, or null if there are
    /// none. They are metres, feet or a picture's levels; see `get_height_scale()`.
    #[func]
    fn get_image(&self) -> Option<Gd<Image>> {
        raster_image(&self.elevation().ok()??.samples)
    }

    /// Returns the size in metres of one unit of `get_image()`: 1, or 0.3048 for feet. It is 0 for a
    /// picture's levels.
    #[func]
    fn get_height_scale(&self) -> f32 {
        self.read(|map| map.unit.in_metres().unwrap_or(0.0))
    }

    /// Returns the lowest and the highest ground, in metres. For a picture, it returns the lowest and the
    /// highest level.
    #[func]
    fn get_height_range(&self) -> Vector2 {
        self.read(|map| Vector2::from_tuple(map.samples.range()) * map.unit.in_metres().unwrap_or(1.0))
    }

    /// Returns what the file left open and had to be assumed, each with the property that settles it. The
    /// result is empty if nothing was assumed.
    #[func]
    fn get_assumptions(&self) -> PackedStringArray {
        self.read(|map| map.assumptions.iter().map(GString::from).collect())
    }

    /// Returns how many samples the file had no height for.
    #[func]
    fn get_void_count(&self) -> i64 {
        self.read(|map| map.voids as i64)
    }

    /// Returns the number of samples in a row, and the number of rows.
    #[func]
    fn get_size(&self) -> Vector2i {
        self.read(|map| Vector2i::from_array(map.samples.size().as_ivec2().into()))
    }

    /// Returns the metres that the map covers from west to east and from north to south, or zero if the file
    /// does not say.
    #[func]
    fn get_ground_size(&self) -> Vector2 {
        let ground = |map: &Elevation| map.spacing.unwrap_or_default() * (map.samples.size() - 1).as_dvec2();
        self.read(|map| Vector2::from_array(ground(map).as_vec2().into()))
    }

    /// Returns why the last file could not be read, or an empty string if it could.
    #[func]
    pub fn get_last_error(&self) -> GString {
        let stored = || self.elevation().err().map(|cause| GString::from(&cause));
        Some(self.last_error.get()).filter(|message| !message.is_empty()).or_else(stored).unwrap_or_default()
    }

    #[func]
    fn set_raw_width(&mut self, width: i64) {
        self.raw_width = width;
        self.invalidate();
    }

    #[func]
    fn set_raw_byte_order(&mut self, order: i64) {
        self.raw_byte_order = order;
        self.invalidate();
    }

    #[func]
    fn set_raw_format(&mut self, format: i64) {
        self.raw_format = format;
        self.invalidate();
    }

    #[func]
    fn set_color_encoding(&mut self, encoding: i64) {
        self.color_encoding = encoding;
        self.invalidate();
    }

    #[func]
    fn set_ground_unit(&mut self, unit: i64) {
        self.ground_unit = unit;
        self.invalidate();
    }

    #[func]
    fn set_height_unit(&mut self, unit: i64) {
        self.height_unit = unit;
        self.invalidate();
    }

    #[func]
    fn set_sample_spacing(&mut self, metres: f64) {
        self.sample_spacing = metres;
        self.invalidate();
    }

    #[func]
    fn set_source_sidecars(&mut self, sidecars: VarDictionary) {
        self.source_sidecars = sidecars;
        self.invalidate();
    }

    #[func]
    fn set_latitude(&mut self, degrees: f64) {
        self.latitude = degrees;
        self.invalidate();
    }

    #[func]
    fn set_source_bytes(&mut self, bytes: PackedByteArray) {
        self.source_bytes = bytes;
        self.invalidate();
    }

    #[func(gd_self)]
    fn _poll_job(this: Gd<Self>) {
        if let Some(result) = background::poll(&this, "load_progressed", |map| &mut map.job) {
            Self::finish(this, result);
        }
    }
}

impl KarstElevationMap {
    /// Returns `None` before any file is loaded.
    pub fn elevation(&self) -> Result<Option<Arc<Elevation>>, String> {
        let decode = || {
            let loaded = self.hints().and_then(|hints| {
                decode(self.source_bytes.as_slice(), &self.source_path.to_string(), &self.sidecars(), &hints)
            });
            loaded.map(Arc::new).map_err(|failure| failure.message)
        };
        (!self.source_bytes.is_empty()).then(|| self.elevation.get_or_init(decode).clone()).transpose()
    }

    /// Returns work that any thread can do, after which [`Self::elevation`] is quick. `None` if it is already.
    pub fn decoder(&self) -> Option<impl FnOnce() + Send + use<>> {
        let hints =
            self.hints().ok().filter(|_| !self.source_bytes.is_empty() && self.elevation.get().is_none())?;
        let bytes = EngineBytes(self.source_bytes.clone());
        let (path, sidecars, elevation) =
            (self.source_path.to_string(), self.sidecars(), Arc::clone(&self.elevation));
        Some(move || {
            let decoded = || decode(bytes.as_slice(), &path, &sidecars, &hints);
            elevation.get_or_init(|| decoded().map(Arc::new).map_err(|failure| failure.message));
        })
    }

    /// Returns a path from which the map can be loaded again.
    pub fn origin(&self) -> GString {
        Some(self.base().get_path())
            .filter(|path| !path.is_empty() && !path.contains("::"))
            .unwrap_or(self.source_path.clone())
    }

    /// Returns the map at `path`, if the project has imported or saved one there.
    pub fn imported(path: &GString) -> Option<Gd<Self>> {
        let mut loader = ResourceLoader::singleton();
        let is_map = loader.exists_ex(path).type_hint("KarstElevationMap").done();
        is_map.then(|| loader.load(path)?.try_cast().ok())?
    }

    fn read<T: Default>(&self, read: impl FnOnce(&Elevation) -> T) -> T {
        self.elevation().ok().flatten().map(|map| read(&map)).unwrap_or_default()
    }

    fn invalidate(&mut self) {
        self.elevation = Arc::default();
        unborrowed(self, |mut this| this.emit_changed());
    }

    fn hints(&self) -> Result<Hints, Failure> {
        let mut hints = Hints {
            raw_width: check_range("raw_width", self.raw_width, 0..=i32::MAX.into())?,
            latitude: check_range("latitude", self.latitude, -90.0..=90.0)?,
            sample_spacing: check_range("sample_spacing", self.sample_spacing, 0.0..=1e7)?,
            ..Hints::default()
        };
        hints.raw_byte_order.choose("raw_byte_order", self.raw_byte_order)?;
        hints.raw_format.choose("raw_format", self.raw_format)?;
        hints.color_encoding.choose("color_encoding", self.color_encoding)?;
        hints.ground_unit.choose("ground_unit", self.ground_unit)?;
        hints.height_unit.choose("height_unit", self.height_unit)?;
        Ok(hints)
    }

    fn sidecars(&self) -> Sidecars {
        let entry = |(extension, bytes): (Variant, Variant)| {
            Some((extension.to_string(), bytes.try_to::<PackedByteArray>().ok()?.to_vec()))
        };
        Sidecars(self.source_sidecars.iter_shared().filter_map(entry).collect())
    }

    /// Reads the file's bytes now, and returns a closure that decodes them on any thread.
    fn prepare_load(&self, path: &GString) -> impl FnOnce() -> Result<LoadedFile, Failure> + Send + use<> {
        // An exported game has the imported resource in place of the file.
        let imported = (!FileAccess::file_exists(path)).then(|| Self::imported(path)).flatten();
        let stored =
            imported.map(|map| (EngineBytes(map.bind().source_bytes.clone()), map.bind().sidecars()));
        let path = path.to_string();
        let hints = self.hints();
        move || {
            let (bytes, sidecars) = stored.map_or_else(|| read_with_sidecars(&GString::from(&path)), Ok)?;
            let elevation = decode(bytes.as_slice(), &path, &sidecars, &hints?)?;
            Ok(LoadedFile { path, bytes, sidecars, elevation })
        }
    }

    fn finish(mut this: Gd<Self>, result: Result<LoadedFile, Failure>) -> Error {
        let LoadedFile { path, bytes, sidecars, elevation } = match result {
            Ok(loaded) => loaded,
            Err(failure) => return fail(&this, |map| &mut map.last_error, "load_failed", failure),
        };
        for assumption in &elevation.assumptions {
            godot::global::push_warning(vslice![format!("KarstElevationMap: {path}: {assumption}")]);
        }
        let mut map = this.bind_mut();
        map.source_path = GString::from(&path);
        map.source_bytes = bytes.0;
        map.source_sidecars = VarDictionary::new();
        for (extension, bytes) in sidecars.0 {
            map.source_sidecars.set(extension.as_str(), &PackedByteArray::from(bytes));
        }
        map.elevation = Arc::new(OnceLock::from(Ok(Arc::new(elevation))));
        map.last_error.clear();
        drop(map);
        this.emit_changed();
        emit(&this, "loaded", &[]);
        Error::OK
    }
}

fn read_with_sidecars(path: &GString) -> Result<(EngineBytes, Sidecars), Failure> {
    let bytes = EngineBytes(read_file(path, MAX_FILE_BYTES)?);
    let read_sidecar = |path: &str| {
        FileAccess::file_exists(path).then(|| Ok(read_file(&path.into(), MAX_SIDECAR_BYTES)?.to_vec()))
    };
    Ok((bytes, Sidecars::beside::<Failure>(&path.to_string(), read_sidecar)?))
}

fn decode(bytes: &[u8], name: &str, sidecars: &Sidecars, hints: &Hints) -> Result<Elevation, Failure> {
    Elevation::read_with_sidecars(bytes, name, sidecars, hints)
        .map_err(|cause| Failure::new(Error::ERR_PARSE_ERROR, format!("{name}: {cause}")))
}
