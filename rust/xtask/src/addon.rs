//! Builds the libraries, and copies the addon into a project.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::platform::Platform;
use crate::{process, root};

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

pub struct Library {
    pub platform: Platform,
    /// The path relative to the addon's folder.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Library {
    pub fn read(platform: Platform, kind: LibraryKind, built: &Path) -> Result<Self> {
        let bytes = fs::read(built).with_context(|| format!("the build has left no {}", built.display()))?;
        Ok(Self { platform, name: platform.library_name(kind), bytes })
    }
}

pub fn build_arguments(kind: LibraryKind) -> impl Iterator<Item = &'static str> {
    let features = (kind == LibraryKind::Game).then_some("--no-default-features");
    ["--release", "--locked", "-p", "karst"].into_iter().chain(features)
}

/// Returns the library that Cargo names. Its settings can move that, and leave an old one in the usual place.
pub fn build_with(mut cargo: Command, kind: LibraryKind, target: &[&str]) -> Result<PathBuf> {
    cargo
        .args(["build", "--message-format=json-render-diagnostics"])
        .args(build_arguments(kind))
        .args(target);
    let messages = process::read(&mut cargo)?;
    let last = messages.lines().rfind(|line| line.contains(r#""crate_types":["cdylib"]"#));
    let artifact: serde_json::Value = serde_json::from_str(last.context("Cargo has built no library")?)?;
    artifact["filenames"][0].as_str().map(PathBuf::from).context("Cargo names no library")
}

/// Builds this machine's library, and puts it into the addon's folder.
pub fn build(kind: LibraryKind) -> Result<Library> {
    let platform = Platform::of_this_machine()?;
    let library = Library::read(platform, kind, &build_with(process::cargo(), kind, &["--lib"])?)?;
    replace(&library.bytes, &folder().join(&library.name))?;
    Ok(library)
}

pub fn build_panicking_extension() -> Result<PathBuf> {
    build_with(process::cargo(), LibraryKind::Editor, &["--example", "panicking"])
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

/// Copies a project of this repository, without the addon that a task may have put into it.
pub fn copy_project(from: &Path, to: &Path) -> Result<()> {
    let names = files_in(from)?;
    names
        .iter()
        .filter(|name| !name.starts_with("addons/"))
        .try_for_each(|name| copy(&from.join(name), &to.join(name)))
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
    fs::rename(&fresh, to).inspect_err(|_| _ = fs::remove_file(&fresh)).with_context(|| {
        format!("cannot replace {}; if Godot or the game is running, close it and try again", to.display())
    })
}
