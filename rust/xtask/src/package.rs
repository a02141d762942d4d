//! Packages the addon for a designer, either as a zip or straight into a project.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;

use crate::addon::{self, LIBRARY_KINDS};
use crate::{notices, root, target_folder};

const MANIFEST: &str = "karst.gdextension";

/// Each file's name within the addon's folder, and its bytes.
type Files = Vec<(String, Vec<u8>)>;

/// Writes a zip with this machine's libraries.
pub fn write() -> Result<PathBuf> {
    write_zip(build_local_files()?)
}

/// Writes a zip with the libraries of every platform, which must already be in the addon's `bin` folder.
pub fn join() -> Result<PathBuf> {
    let libraries = libraries_in(&fs::read_to_string(addon::folder().join(MANIFEST))?);
    let missing: Vec<_> = libraries.iter().filter(|name| !addon::folder().join(name).exists()).collect();
    ensure!(missing.is_empty(), "{} lacks {missing:?}", addon::folder().display());
    write_zip(collect_files(&libraries)?)
}

/// Files of an earlier version are replaced. Nothing else is touched.
pub fn install(project: &Path) -> Result<()> {
    let is_project = project.join("project.godot").is_file();
    ensure!(is_project, "{} is no Godot project, since it has no project.godot", project.display());
    let folder = project.join("addons/karst");
    build_local_files()?.iter().try_for_each(|(name, bytes)| addon::replace(bytes, &folder.join(name)))?;
    println!("Installed Karst into {}", folder.display());
    Ok(())
}

fn build_local_files() -> Result<Files> {
    LIBRARY_KINDS.into_iter().try_for_each(addon::build)?;
    collect_files(&LIBRARY_KINDS.map(addon::library_name))
}

fn collect_files(libraries: &[String]) -> Result<Files> {
    let mut files = vec![
        ("LICENSE".to_owned(), fs::read(root().join("LICENSE"))?),
        ("THIRD_PARTY_NOTICES.txt".to_owned(), notices::third_party()?.into_bytes()),
    ];
    for name in addon::files_in(&addon::folder())? {
        let bytes = fs::read(addon::folder().join(&name))?;
        if name == MANIFEST {
            files.push((name, filter_manifest(&String::from_utf8(bytes)?, libraries).into_bytes()));
        } else if !name.starts_with("bin/") || libraries.contains(&name) {
            files.push((name, bytes));
        }
    }
    Ok(files)
}

fn write_zip(files: Files) -> Result<PathBuf> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        if let Some(minor) = newest_glibc(&bytes).filter(|_| name.ends_with(".so")) {
            println!("{name} needs glibc 2.{minor}");
        }
        let mode = if name.starts_with("bin/") { 0o755 } else { 0o644 };
        zip.start_file(format!("addons/karst/{name}"), SimpleFileOptions::default().unix_permissions(mode))?;
        zip.write_all(&bytes)?;
    }
    let path = target_folder().join(concat!("dist/karst-", env!("CARGO_PKG_VERSION"), ".zip"));
    addon::replace(&zip.finish()?.into_inner(), &path).context("cannot write the zip")?;
    println!("Wrote {}", path.display());
    Ok(path)
}

/// Returns the minor number of the newest glibc symbol version that a library needs.
fn newest_glibc(library: &[u8]) -> Option<u32> {
    let versions = library.split(|&byte| byte == 0).filter_map(|name| name.strip_prefix(b"GLIBC_2."));
    versions.filter_map(|version| str::from_utf8(version).ok()?.split('.').next()?.parse().ok()).max()
}

fn libraries_in(manifest: &str) -> Vec<String> {
    let mut names: Vec<_> =
        manifest.split('"').filter(|part| part.starts_with("bin/")).map(String::from).collect();
    names.dedup();
    names
}

/// Leaves out the libraries that the zip lacks, so that Godot says that a platform has none.
fn filter_manifest(manifest: &str, libraries: &[String]) -> String {
    let is_kept = |line: &&str| libraries_in(line).iter().all(|name| libraries.contains(name));
    manifest.split_inclusive('\n').filter(is_kept).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manifest_names_what_each_released_platform_builds() {
        let platforms =
            [("linux", "x86_64"), ("linux", "aarch64"), ("windows", "x86_64"), ("macos", "aarch64")];
        let built = platforms.map(|(os, arch)| LIBRARY_KINDS.map(|kind| addon::library_for(os, arch, kind)));
        let manifest = fs::read_to_string(addon::folder().join(MANIFEST)).unwrap();
        let mut named = libraries_in(&manifest);
        let mut built = built.concat();
        named.sort();
        built.sort();
        assert_eq!(named, built);
    }

    #[test]
    fn glibc_versions_compare_as_numbers() {
        assert_eq!(newest_glibc(b"\0GLIBC_2.2.5\0GLIBC_2.34\0GLIBC_2.9\0GCC_3.0\0"), Some(34));
    }

    #[test]
    fn a_folder_that_is_no_project_gets_nothing() {
        let folder = tempfile::tempdir().unwrap();
        assert!(install(folder.path()).unwrap_err().to_string().contains("project.godot"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
