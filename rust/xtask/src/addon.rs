//! Building the libraries, and copying the addon into a project.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{process, root, target_folder};

/// Both are optimised. Only the editor's has the tools and the debugger's probe.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Editor,
    Game,
}

/// Cargo keeps only the last that it built, and the other tasks want the editor's.
pub const FLAVOURS: [Flavour; 2] = [Flavour::Game, Flavour::Editor];

pub fn folder() -> PathBuf {
    root().join("addons/karst")
}

/// Relative to the addon's folder, as `karst.gdextension` names it.
pub fn library_name(flavour: Flavour) -> String {
    library_for(OS, ARCH, flavour)
}

pub fn library_for(os: &str, arch: &str, flavour: Flavour) -> String {
    let flavour = if flavour == Flavour::Editor { "editor" } else { "game" };
    match os {
        "windows" => format!("bin/karst.{os}.{flavour}.{arch}.dll"),
        "macos" => format!("bin/libkarst.{os}.{flavour}.dylib"),
        _ => format!("bin/libkarst.{os}.{flavour}.{arch}.so"),
    }
}

fn cargo_build(flavour: Flavour, target: &[&str]) -> Result<()> {
    process::run(
        process::cargo()
            .args(["build", "--release", "--locked", "-p", "karst"])
            .args((flavour == Flavour::Game).then_some("--no-default-features"))
            .args(target),
    )
}

pub fn build(flavour: Flavour) -> Result<()> {
    cargo_build(flavour, &["--lib"])?;
    let built = target_folder().join(format!("release/{DLL_PREFIX}karst{DLL_SUFFIX}"));
    copy(&built, &folder().join(library_name(flavour)))
}

/// The same, but on macOS for both kinds of processor.
pub fn build_for_release(flavour: Flavour) -> Result<()> {
    if OS != "macos" {
        return build(flavour);
    }
    let (mut lipo, joined) = (Command::new("lipo"), target_folder().join("universal.dylib"));
    for target in ["x86_64-apple-darwin", "aarch64-apple-darwin"] {
        cargo_build(flavour, &["--lib", "--target", target])?;
        lipo.arg(target_folder().join(target).join("release/libkarst.dylib"));
    }
    process::run(lipo.args(["-create", "-output"]).arg(&joined))?;
    copy(&joined, &folder().join(library_name(flavour)))
}

pub fn build_panicking_extension() -> Result<PathBuf> {
    cargo_build(Flavour::Editor, &["--example", "panicking"])?;
    Ok(target_folder().join(format!("release/examples/{DLL_PREFIX}panicking{DLL_SUFFIX}")))
}

/// A copy, because links do not survive every checkout.
pub fn install(project: &Path) -> Result<()> {
    let installed = project.join("addons/karst");
    copy_folder(&folder(), &installed)?;
    for name in files_in(&installed)? {
        // Godot makes the `.import` files, and on Windows a `~` copy of a loaded library.
        if !folder().join(&name).exists() && !name.ends_with(".import") && !name.contains('~') {
            fs::remove_file(installed.join(name))?;
        }
    }
    Ok(())
}

pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    files_in(from)?.iter().try_for_each(|name| copy(&from.join(name), &to.join(name)))
}

/// Relative paths with `/`, sorted. Hidden files are left out.
pub fn files_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        let entry = entry?;
        match entry.file_name().to_string_lossy() {
            name if name.starts_with('.') => {}
            name if entry.file_type()?.is_dir() => {
                names.extend(files_in(&entry.path())?.iter().map(|inner| format!("{name}/{inner}")));
            }
            name => names.push(name.into_owned()),
        }
    }
    names.sort();
    Ok(names)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    replace(&fs::read(from).with_context(|| format!("cannot read {}", from.display()))?, to)
}

/// By renaming, since writing into a library that an open editor has loaded would crash it.
pub fn replace(bytes: &[u8], to: &Path) -> Result<()> {
    if fs::read(to).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    fs::create_dir_all(to.parent().context("a file has no folder")?)?;
    let fresh = to.with_file_name(format!(".fresh-{}", std::process::id()));
    fs::write(&fresh, bytes).with_context(|| format!("cannot write {}", to.display()))?;
    fs::rename(fresh, to).with_context(|| format!("cannot replace {}", to.display()))
}
