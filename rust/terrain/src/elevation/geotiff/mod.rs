//! TIFF, with the tags that GeoTIFF and GDAL add to it.

mod georeference;
mod image;
mod sample_layout;

use std::io::Cursor;

use tiff::TiffError;
use tiff::decoder::Decoder;
use tiff::tags::Tag;

use self::image::Image;
use super::dataset::{Dataset, GreyLevels};
use super::{ElevationError, Hints, colors, damaged, unsupported};

type TiffDecoder<'a> = Decoder<Cursor<&'a [u8]>>;

/// The bits of `NewSubfileType`.
const OVERVIEW: u32 = 1;
const MASK: u32 = 4;
/// Values of `PhotometricInterpretation`.
const WHITE_IS_ZERO: u16 = 0;
const RGB: u16 = 2;
const PALETTE: u16 = 3;

fn open<'a>(bytes: &'a [u8], name: &str) -> Result<TiffDecoder<'a>, ElevationError> {
    Decoder::new(Cursor::new(bytes)).map_err(|cause| match cause {
        TiffError::UnsupportedError(feature) => unsupported(format!("this kind of TIFF ({feature})"), name),
        cause => damaged("TIFF")(cause),
    })
}

fn subfile_type(file: &mut TiffDecoder) -> u32 {
    file.get_tag_unsigned(Tag::NewSubfileType).unwrap_or(0)
}

pub fn read(bytes: &[u8], name: &str, hints: &Hints) -> Result<Dataset, ElevationError> {
    let mut file = open(bytes, name)?;
    while subfile_type(&mut file) & OVERVIEW != 0 && file.more_images() {
        file.next_image().map_err(damaged("TIFF"))?;
    }
    let image = Image::read(&mut file, bytes, name)?;
    let band = georeference::band(&mut file);
    // GDAL leaves out a block that is all nodata, or all zero if the file has no such value.
    let missing = if band.nodata.is_some() { f32::NAN } else { 0.0 };
    let mut dataset = Dataset { band, ..Dataset::new(image.size, image.band(0, missing)?) };
    georeference::read(&mut file, &mut dataset);
    if image.is_sparse() && missing == 0.0 {
        dataset.assumptions.push(
            "some of its blocks are left out and it has no nodata value, so they are at height 0; if they are voids, run gdal_translate -a_nodata 0".into(),
        );
    }

    let photometric = file.get_tag_unsigned(Tag::PhotometricInterpretation).unwrap_or(1_u16);
    dataset.levels = image.layout.highest_level().map(|highest| GreyLevels {
        is_inverted: photometric == WHITE_IS_ZERO,
        may_be_measured: true,
        ..GreyLevels::up_to(highest)
    });
    if photometric == PALETTE && dataset.placement.is_none() {
        dataset.assumptions.push("it has a palette, whose indices are taken as the heights".into());
    }
    let alpha = image.alpha_band.map(|band| image.band(band, 0.0)).transpose()?;
    if image.bands >= 3
        && image.layout.highest_level() == Some(255)
        && (photometric == RGB || image.bands <= 4)
    {
        let red = &dataset.samples.values;
        let green = image.band(1, 0.0)?;
        let blue = image.band(2, 0.0)?;
        let opacity = |index: usize| alpha.as_ref().map_or(255, |alpha| alpha[index] as u8);
        let pixel = |index: usize| [red[index] as u8, green[index] as u8, blue[index] as u8, opacity(index)];
        let pixels: Vec<_> = (0..red.len()).map(pixel).collect();
        if let Some(metres) = colors::unpack(&pixels, image.size.x, hints, &mut dataset.assumptions) {
            dataset.samples.values = metres;
            dataset.levels = None;
            dataset.band = colors::band();
        }
    }

    // A painted heightmap may have any alpha, but in a georeferenced map it marks where there is data.
    if let Some(alpha) = alpha.filter(|_| dataset.placement.is_some()) {
        apply_mask(&mut dataset, &alpha);
    }
    while file.more_images() {
        if file.next_image().is_err() {
            let assumption = "the rest of the file after its heights cannot be read, so it is taken to have no mask of voids";
            dataset.assumptions.push(assumption.into());
            break;
        }
        if subfile_type(&mut file) == MASK {
            let mask = Image::read(&mut file, bytes, name)?;
            if mask.size == image.size {
                apply_mask(&mut dataset, &mask.band(0, 0.0)?);
                break;
            }
        }
    }
    Ok(dataset)
}

/// Applies a `.msk` file, which is a TIFF that is zero at the voids.
pub fn apply_mask_file(dataset: &mut Dataset, bytes: &[u8]) -> Result<(), ElevationError> {
    let mask = Image::read(&mut open(bytes, "its .msk file")?, bytes, "its .msk file")?;
    if mask.size != dataset.samples.size() {
        return super::reject("it has another size");
    }
    apply_mask(dataset, &mask.band(0, 0.0)?);
    Ok(())
}

fn apply_mask(dataset: &mut Dataset, mask: &[f32]) {
    for (value, _) in dataset.samples.values.iter_mut().zip(mask).filter(|(_, mask)| **mask == 0.0) {
        *value = f32::NAN;
    }
}
