//! `cargo run -p karst-layer-scripts` writes a script into `addons/karst/layers` for each kind of layer.
//!
//! A class of an extension cannot extend another, so each kind needs a script that extends `KarstLayer`. Its properties,
//! defaults and help all come from the kind's `settings!` block.

mod script;

use std::path::{Path, PathBuf};
use std::{fs, io};

use karst_terrain::layers::LayerKind;

fn path_of(kind: &LayerKind) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../addons/karst/layers").join(kind.script_name())
}

/// Godot would otherwise give a new script a different id in each project.
fn uid_of(kind: &LayerKind) -> String {
    const DIGITS: &[u8] = b"abcdefghijklmnopqrstuvwxy012345678";
    let hash = karst_base::derive_seed(0, kind.name());
    let digit = |index| char::from(DIGITS[karst_base::mix(hash ^ index) as usize % DIGITS.len()]);
    format!("uid://b{}\n", (0..12).map(digit).collect::<String>())
}

fn main() -> io::Result<()> {
    for mut kind in LayerKind::all() {
        fs::write(path_of(&kind), script::of(&mut kind))?;
        let uid_file = path_of(&kind).with_extension("gd.uid");
        if !uid_file.exists() {
            fs::write(uid_file, uid_of(&kind))?;
        }
    }
    Ok(())
}

#[test]
fn the_committed_scripts_are_up_to_date() {
    for mut kind in LayerKind::all() {
        let committed = fs::read_to_string(path_of(&kind)).unwrap_or_default();
        assert_eq!(committed, script::of(&mut kind), "run `cargo run -p karst-layer-scripts`");
    }
}
