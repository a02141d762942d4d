//! Loads the Windows libraries and runs the Rust tests under Wine. Debian has no Godot for Windows.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::binaries::ENTRY_SYMBOL;
use crate::addon::Library;
use crate::platform::Platform;
use crate::suites::ENGINE_FREE_TESTS;
use crate::{cross, process, root, target_folder};

pub fn check(libraries: &[Library]) -> Result<()> {
    let folder = target_folder().join("wine");
    fs::create_dir_all(&folder)?;
    compile("process_prng.c", &["-shared", "-ladvapi32"], &folder.join("bcryptprimitives.dll"))?;
    let loader = folder.join("find_symbol.exe");
    compile("find_symbol.c", &[], &loader)?;
    let prefix = folder.join("prefix");
    let settings = [("WINEPREFIX", &*prefix), ("WINEPATH", &folder), ("WINEDEBUG", Path::new("-all"))];

    for library in libraries.iter().filter(|library| library.platform == Platform::Windows) {
        let file = folder.join("karst.dll");
        fs::write(&file, &library.bytes)?;
        process::run(Command::new("wine").envs(settings).arg(&loader).args(["karst.dll", ENTRY_SYMBOL]))?;
        println!("ok   {} loads under Wine", library.name);
    }

    let mut tests = cross::zig();
    tests.envs(settings).env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    tests
        .args(ENGINE_FREE_TESTS)
        .args(["--lib", "--bins", "--tests", "--target"])
        .args(Platform::Windows.rust_targets());
    // That test starts curl, which Windows has and Wine lacks.
    process::run(tests.args(["--", "--skip", "a_download_is_unpacked"]))
}

fn compile(source: &str, options: &[&str], output: &Path) -> Result<()> {
    let mut compiler = cross::zig();
    compiler
        .args(["zig", "cc", "--", "-target", "x86_64-windows-gnu"])
        .arg(root().join("tools/wine").join(source));
    process::run(compiler.args(options).arg("-o").arg(output))
}
