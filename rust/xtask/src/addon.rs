//! Builds the libraries, and copies the addon into a project.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{process, root, target_folder};

/// Both libraries are optimised. Only the editor's has the tools and the debugger's probe.
#[derive(Clone, Copy, PartialEq)]
pub enum LibraryKind {
    Editor,
    Game,
}

/// The editor's library comes last, because Cargo keeps only the last one that it built and the other tasks
/// need that one.
pub const LIBRARY_KINDS: [LibraryKind; 2] = [LibraryKind::Game, LibraryKind::Editor];

pub fn folder() -> PathBuf {
    root().join("addons/karst")
}

/// Returns the path relative to the addon's folder, as `karst.gdextension` names it.
pub fn library_name(kind: LibraryKind) -> String {
    library_for(OS, ARCH, kind)
}

pub fn library_for(os: &str, arch: &str, kind: LibraryKind) -> String {
    let kind = if kind == LibraryKind::Editor { "editor" } else { "game" };
    match os {
        "windows" => format!("bin/karst.{os}.{kind}.{arch}.dll"),
        "macos" => format!("bin/libkarst.{os}.{kind}.dylib"),
        _ => format!("bin/libkarst.{os}.{kind}.{arch}.so"),
    }
}

fn cargo_build(kind: LibraryKind, target: &[&str]) -> Result<()> {
    process::run(
        process::cargo()
            .args(["build", "--release", "--locked", "-p", "karst"])
            .args((kind == LibraryKind::Game).then_some("--no-default-features"))
            .args(target),
    )
}

pub fn build(kind: LibraryKind) -> Result<()> {
    cargo_build(kind, &["--lib"])?;
    let built = target_folder().join(format!("release/{DLL_PREFIX}karst{DLL_SUFFIX}"));
    copy(&built, &folder().join(library_name(kind)))
}

/// Works like `build`, but makes a universal library on macOS.
pub fn build_for_release(kind: LibraryKind) -> Result<()> {
    if OS != "macos" {
        return build(kind);
    }
    let mut lipo = Command::new("lipo");
    let joined = target_folder().join("universal.dylib");
    for target in ["x86_64-apple-darwin", "aarch64-apple-darwin"] {
        cargo_build(kind, &["--lib", "--target", target])?;
        lipo.arg(target_folder().join(target).join("release/libkarst.dylib"));
    }
    process::run(lipo.args(["-create", "-output"]).arg(&joined))?;
    copy(&joined, &folder().join(library_name(kind)))
}

pub fn build_panicking_extension() -> Result<PathBuf> {
    cargo_build(LibraryKind::Editor, &["--example", "panicking"])?;
    Ok(target_folder().join(format!("release/examples/{DLL_PREFIX}panicking{DLL_SUFFIX}")))
}

/// Copies the addon into a project. It is not linked, because symbolic links do not survive every checkout.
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

/// Returns the sorted relative paths of all files, with `/` as the separator. Hidden files are left out.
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

/// Writes a new file and renames it, since writing into a library that an open editor has loaded would crash
/// the editor.
pub fn replace(bytes: &[u8], to: &Path) -> Result<()> {
    if fs::read(to).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    fs::create_dir_all(to.parent().context("a file has no folder")?)?;
    let fresh = to.with_file_name(format!(".fresh-{}", std::process::id()));
    fs::write(&fresh, bytes).with_context(|| format!("cannot write {}", to.display()))?;
    fs::rename(fresh, to).with_context(|| format!("cannot replace {}", to.display()))
}
