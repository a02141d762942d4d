//! One of the engine's noises as a function.

use godot::classes::Noise;
use godot::prelude::*;
use karst_base::SettingError;
use karst_terrain::fields::Source;
use karst_terrain::layers::{FunctionTile, HeightFunction};

use super::copies::{SharedCopy, function_of};
use super::fingerprint::{DeepReader, deep_copy};
use crate::properties::own_file;

/// `added_seed` is added to the noise's own seed, if it has one.
pub fn read_noise(noise: &Gd<Noise>, added_seed: i64) -> Result<Source<HeightFunction>, SettingError> {
    let mut reader = DeepReader::default();
    reader.add("noise", &noise.to_variant())?;
    reader.fingerprint.add(&added_seed.to_variant());
    let make_copy = || {
        let copy = deep_copy(&noise.to_variant()).try_to::<Gd<Noise>>();
        let mut copy = copy.map_err(|_| SettingError("noise cannot be duplicated".into()))?;
        if let Ok(own_seed) = copy.get("seed").try_to::<i64>() {
            // The engine's seeds have 32 bits, so the higher ones are folded in. That leaves a small seed as it is.
            let high_bits = (added_seed.wrapping_sub(i64::from(added_seed as i32)) >> 32) as i32;
            copy.set("seed", &(own_seed.wrapping_add(added_seed) as i32 ^ high_bits).to_variant());
        }
        Ok(copy.upcast())
    };
    let function =
        function_of(noise.instance_id(), reader.fingerprint, "its noise".into(), make_copy, compute)?;
    Ok(Source { path: own_file(&noise.get_path()), data: Some(function) })
}

fn compute(copy: &SharedCopy, tile: FunctionTile) -> Result<Vec<f32>, String> {
    copy.read(|object| {
        let noise = object.cast::<Noise>();
        let cells = (0..tile.size.y).flat_map(|z| (0..tile.size.x).map(move |x| (x, z)));
        let positions = cells.map(|(x, z)| tile.position(x, z).as_vec2());
        positions.map(|position| noise.get_noise_2d(position.x, position.y)).collect()
    })
}
