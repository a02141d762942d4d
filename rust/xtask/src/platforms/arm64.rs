//! Runs Karst on an emulated arm64 processor, to check that a seed gives the same bits there.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use object::read::archive::ArchiveFile;
use object::{File, Object, ObjectSection, ObjectSymbol};

use crate::engine::Godot;
use crate::platform::Platform;
use crate::process::Echo;
use crate::{addon, cross, package, process, root, smoke, suites};

/// The tests with these in their names compare results with recorded hashes.
const GOLDEN_TESTS: [&str; 5] =
    ["a_seed_keeps", "keep_their_worlds", "keeps_its_heights", "same_bits", "splitmix64"];
/// Each crate, and a part of the name of a function in it that must be vectorised.
const KERNELS: [(&str, &str); 3] =
    [("karst_terrain", "fill_band"), ("karst_neural", "multiply"), ("karst_neural", "unpadded")];
/// Emulation is about twenty times slower.
const SUITE_SECONDS: u64 = 1800;

pub fn check(zip: &Path) -> Result<()> {
    KERNELS.into_iter().try_for_each(|(library, kernel)| check_neon(library, kernel))?;
    let mut unpack = Command::new("bash");
    let program =
        process::read(unpack.arg(root().join("tools/unpack-godot")).env("GODOT_DEBIAN_ARCH", "arm64"))?;
    let system = Path::new(&program).with_file_name("root");
    let emulated = Godot::checked(program.into())?;
    let emulator = |game: &Path| {
        let mut command = Command::new("qemu-aarch64");
        command.arg("-L").arg(&system).arg(game);
        command
    };
    smoke::check_on_arm64(zip, &emulated, emulator)?;
    frozen_suite(zip, &emulated)?;

    let tests = |packages: &[&str], filters: &[&str]| {
        let mut tests = cross::zig();
        tests
            .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64")
            .env("QEMU_LD_PREFIX", &system);
        tests.args(["test", "--locked", "--no-fail-fast", "--tests", "--target"]);
        tests.arg(cross::zig_target(Platform::LinuxArm64).0);
        process::run(
            tests.args(packages.iter().map(|name| format!("--package=karst-{name}"))).arg("--").args(filters),
        )
    };
    tests(&["base", "levels", "nav", "terrain"], &GOLDEN_TESTS)?;
    tests(&["neural"], &[])
}

fn frozen_suite(zip: &Path, emulated: &Godot) -> Result<()> {
    let project = tempfile::tempdir()?;
    let project = project.path();
    addon::copy_project(&root().join("tests"), project)?;
    package::unzip(zip, project)?;
    Godot::find()?.import(project)?;
    println!("The frozen suite on arm64:");
    let mut suite = suites::runner(emulated, project, &[], "suites", "frozen");
    process::watch(&mut suite, SUITE_SECONDS, Echo::WithoutNoise)?.check_for("3 passed, 0 failed")
}

/// The shipped library has no symbols, so this reads the crate that went into it.
fn check_neon(library: &str, kernel: &str) -> Result<()> {
    let folder = cross::zig_target(Platform::LinuxArm64).1.with_file_name("deps");
    let mut archives = addon::files_in(&folder)?;
    archives.retain(|name| name.starts_with(&format!("lib{library}-")) && name.ends_with(".rlib"));
    archives.sort_by_key(|name| folder.join(name).metadata().and_then(|file| file.modified()).ok());
    let archive = fs::read(folder.join(archives.pop().unwrap_or_default()))?;
    let mut count = 0;
    for member in ArchiveFile::parse(&archive[..])?.members() {
        let Ok(file) = File::parse(member?.data(&archive[..])?) else { continue };
        for symbol in file.symbols().filter(|symbol| symbol.name().is_ok_and(|name| name.contains(kernel))) {
            let Some(section) = symbol.section_index() else { continue };
            let code = file.section_by_index(section)?.data_range(symbol.address(), symbol.size())?;
            let instructions = code.unwrap_or_default().as_chunks().0.iter();
            count += instructions.filter(|&&bytes| multiplies_four_floats(u32::from_le_bytes(bytes))).count();
        }
    }
    ensure!(count > 0, "`{kernel}` of {library} does not use NEON");
    println!("ok   `{kernel}` of {library} has {count} NEON multiplications");
    Ok(())
}

/// Recognises FMUL and FMLA on four floats, by a vector or by one of its elements.
fn multiplies_four_floats(instruction: u32) -> bool {
    matches!(instruction & 0xFFE0_FC00, 0x6E20_DC00 | 0x4E20_CC00)
        || matches!(instruction & 0xFFC0_F400, 0x4F80_9000 | 0x4F80_1000)
}
