//! Builds the libraries of any platform on this machine. Zig links those for desktops, and the NDK that for Android.

use std::env::consts::OS;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::addon::{self, LIBRARY_KINDS, Library, LibraryKind};
use crate::platform::Platform;
use crate::{process, root, target_folder};

/// Zig links against this minor version of glibc 2, whatever this machine has. Godot's own builds need the same.
pub const OLDEST_GLIBC: u32 = 28;
/// The oldest Android that Godot runs on.
const ANDROID_API_LEVEL: u32 = 24;

/// Fails with a line for each missing tool, so that they can all be installed at once.
pub fn require(missing: Vec<String>) -> Result<()> {
    ensure!(missing.is_empty(), "these are missing:\n  {}", missing.join("\n  "));
    Ok(())
}

pub fn missing_tools(platforms: &[Platform]) -> Result<Vec<String>> {
    let mut missing = Vec::new();
    for target in platforms.iter().flat_map(|platform| platform.rust_targets()) {
        let folder =
            process::read(Command::new("rustc").args(["--print", "target-libdir", "--target", target]))?;
        if !Path::new(&folder).is_dir() {
            missing.push(format!("Rust's standard library for {target}: run `rustup target add {target}`"));
        }
    }
    if platforms.iter().any(|&platform| platform != Platform::Android)
        && !process::succeeds(zig().args(["zig", "cc", "--", "--version"]))
    {
        missing.push("cargo-zigbuild and Zig: run `pip install cargo-zigbuild ziglang`".into());
    }
    if platforms.contains(&Platform::Android) && !android_linker().is_file() {
        missing.push("the Android NDK: name its folder in ANDROID_NDK_HOME".into());
    }
    Ok(missing)
}

pub fn zig() -> Command {
    let mut command = Command::new("cargo-zigbuild");
    command.current_dir(root());
    command
}

/// Returns the target as cargo-zigbuild names it, and the library that it builds.
pub fn zig_target(platform: Platform) -> (String, PathBuf) {
    let target =
        if platform == Platform::MacOs { "universal2-apple-darwin" } else { platform.rust_targets()[0] };
    let (suffix, file) = match platform {
        Platform::Windows => (String::new(), "karst.dll"),
        Platform::MacOs => (String::new(), "libkarst.dylib"),
        _ => (format!(".2.{OLDEST_GLIBC}"), "libkarst.so"),
    };
    (format!("{target}{suffix}"), target_folder().join(target).join("release").join(file))
}

fn android_linker() -> PathBuf {
    let ndk = PathBuf::from(std::env::var_os("ANDROID_NDK_HOME").unwrap_or_default());
    let host = if OS == "macos" { "darwin" } else { OS };
    let extension = if OS == "windows" { ".cmd" } else { "" };
    ndk.join(format!(
        "toolchains/llvm/prebuilt/{host}-x86_64/bin/aarch64-linux-android{ANDROID_API_LEVEL}-clang{extension}"
    ))
}

pub fn build(platforms: &[Platform]) -> Result<Vec<Library>> {
    require(missing_tools(platforms)?)?;
    let mut libraries = Vec::new();
    let desktops: Vec<_> = platforms.iter().filter(|&&platform| platform != Platform::Android).collect();
    for kind in LIBRARY_KINDS.into_iter().filter(|_| !desktops.is_empty()) {
        // One run for all targets keeps every core busy.
        let targets = desktops.iter().map(|&&platform| format!("--target={}", zig_target(platform).0));
        process::run(zig().args(["zigbuild", "--lib"]).args(addon::build_arguments(kind)).args(targets))?;
        for &&platform in &desktops {
            libraries.push(Library::read(platform, kind, &zig_target(platform).1)?);
        }
    }
    if platforms.contains(&Platform::Android) {
        let mut cargo = process::cargo();
        cargo.env("CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER", android_linker());
        let target = ["--lib", "--target", Platform::Android.rust_targets()[0]];
        let built = addon::build_with(cargo, LibraryKind::Game, &target)?;
        libraries.push(Library::read(Platform::Android, LibraryKind::Game, &built)?);
    }
    Ok(libraries)
}
