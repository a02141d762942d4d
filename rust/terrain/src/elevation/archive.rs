//! The zip and gzip files that elevation is downloaded in.

use std::io::{Cursor, Read};

use zip::result::ZipError;

use super::{ElevationError, MAX_SAMPLES, Sidecars, damaged, file_name, is_headerless, reject, srtm};

const MAX_UNPACKED_BYTES: u64 = 4 * MAX_SAMPLES;
const GRIDS: [&str; 7] = [".hgt", ".tif", ".tiff", ".asc", ".r16", ".raw", ".r32"];
/// A zip often holds one of these as a second copy of a grid, so they count only if it holds none of the
/// others.
const OTHER_GRIDS: [&str; 2] = [".xyz", ".r8"];

pub struct Unpacked {
    pub name: String,
    pub bytes: Vec<u8>,
    pub sidecars: Sidecars,
}

/// Returns `None` for a file that is not an archive. `sidecars` are the files beside the archive.
pub fn unpack(bytes: &[u8], name: &str, sidecars: &Sidecars) -> Result<Option<Unpacked>, ElevationError> {
    match bytes {
        [b'P', b'K', 3, 4, ..] => unzip(bytes, name).map(Some),
        [0x1F, 0x8B, 8, ..] if !is_headerless(name) => {
            let has_extension = name.to_lowercase().ends_with(".gz");
            Ok(Some(Unpacked {
                name: name[..name.len() - if has_extension { 3 } else { 0 }].into(),
                bytes: read_all(flate2::bufread::MultiGzDecoder::new(bytes), "gzip")?,
                sidecars: sidecars.clone(),
            }))
        }
        _ => Ok(None),
    }
}

fn read_all(file: impl Read, format: &'static str) -> Result<Vec<u8>, ElevationError> {
    let mut bytes = Vec::new();
    file.take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut bytes).map_err(damaged(format))?;
    if bytes.len() as u64 > MAX_UNPACKED_BYTES {
        return reject(format!("it unpacks to more than the limit of {MAX_UNPACKED_BYTES} bytes"));
    }
    Ok(bytes)
}

fn zip_error(cause: ZipError) -> ElevationError {
    match cause {
        ZipError::UnsupportedArchive(feature) => {
            ElevationError(format!("this kind of zip is unsupported ({feature}); unpack it first"))
        }
        cause => damaged("zip")(cause),
    }
}

/// Extracts the single elevation file of a zip.
fn unzip(bytes: &[u8], zip_name: &str) -> Result<Unpacked, ElevationError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(zip_error)?;
    let ending_in = |endings: &[&str]| -> Vec<String> {
        let is_elevation = |name: &&str| {
            let own = file_name(name).to_lowercase();
            // macOS adds a metadata file with this prefix for each file in a zip.
            !own.starts_with("._") && endings.iter().any(|ending| own.ends_with(ending))
        };
        archive.file_names().filter(is_elevation).map(String::from).collect()
    };
    let mut names = ending_in(&GRIDS);
    if names.is_empty() {
        names = ending_in(&OTHER_GRIDS);
    }
    let name = match &names[..] {
        [name] => name,
        [] => return reject("the zip holds no .hgt or other elevation file"),
        _ => {
            return reject(format!(
                "the zip holds {} elevation files; unpack it and choose one",
                names.len()
            ));
        }
    };
    let mut read = |name: &str| {
        let file = archive.by_name(name).map_err(zip_error)?;
        if file.size() > MAX_UNPACKED_BYTES {
            let length = file.size();
            return reject(format!(
                "{name} in the zip has {length} bytes, but the limit is {MAX_UNPACKED_BYTES}"
            ));
        }
        read_all(file, "zip")
    };
    let bytes = read(name)?;
    let sidecars = Sidecars::beside(name, |path| read(path).ok().map(Ok::<_, ElevationError>))?;
    Ok(Unpacked { name: srtm::name_with_location(name, zip_name), bytes, sidecars })
}
