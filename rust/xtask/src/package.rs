//! Packages the addon for a designer, either as a zip or straight into a project.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;

use crate::addon::{self, Library};
use crate::platform::Platform;
use crate::{cross, notices, root, target_folder};

const MANIFEST: &str = "karst.gdextension";

/// Each file's name within the addon's folder, and its bytes.
type Files = Vec<(String, Vec<u8>)>;

/// Writes a zip. Without `targets`, it has this machine's libraries, and needs no tool but Rust.
pub fn write(targets: &[Platform]) -> Result<PathBuf> {
    write_zip(&if targets.is_empty() { build_local_libraries()? } else { cross::build(targets)? })
}

/// Installs this machine's libraries, and those of `targets` for exports.
pub fn install(project: &Path, targets: &[Platform]) -> Result<()> {
    let is_project = project.join("project.godot").is_file();
    ensure!(is_project, "{} is no Godot project, since it has no project.godot", project.display());
    let local = Platform::of_this_machine()?;
    let others: Vec<Platform> = targets.iter().copied().filter(|&target| target != local).collect();
    let mut libraries = cross::build(&others)?;
    libraries.extend(build_local_libraries()?);
    println!("{}", install_files(&collect_files(&libraries)?, &project.join("addons/karst"))?);
    Ok(())
}

/// Files of an earlier version are replaced, and nothing else is touched. Returns what to tell the user.
fn install_files(files: &Files, folder: &Path) -> Result<String> {
    let libraries = || files.iter().filter(|(name, _)| name.starts_with("bin/"));
    ensure!(libraries().next().is_some(), "there is no library to install");
    let is_upgrade =
        libraries().any(|(name, bytes)| fs::read(folder.join(name)).is_ok_and(|old| old != *bytes));
    // Libraries go first. If a running game has locked one, the scripts then still fit the old version.
    let others = files.iter().filter(|(name, _)| !name.starts_with("bin/"));
    libraries().chain(others).try_for_each(|(name, bytes)| addon::replace(bytes, &folder.join(name)))?;
    let advice = if is_upgrade {
        "\nIf the project is open, restart the editor. It runs the old library until then."
    } else {
        ""
    };
    Ok(format!("Installed Karst into {}{advice}", folder.display()))
}

fn build_local_libraries() -> Result<Vec<Library>> {
    Platform::of_this_machine()?.library_kinds().iter().copied().map(addon::build).collect()
}

fn collect_files(libraries: &[Library]) -> Result<Files> {
    let mut files = vec![
        ("LICENSE".to_owned(), fs::read(root().join("LICENSE"))?),
        ("THIRD_PARTY_NOTICES.txt".to_owned(), notices::third_party()?.into_bytes()),
    ];
    let library_names: Vec<String> = libraries.iter().map(|library| library.name.clone()).collect();
    for name in addon::files_in(&addon::folder())?.into_iter().filter(|name| !name.starts_with("bin/")) {
        let mut bytes = fs::read(addon::folder().join(&name))?;
        if name == MANIFEST {
            bytes = filter_manifest(&String::from_utf8(bytes)?, &library_names).into_bytes();
        }
        files.push((name, bytes));
    }
    files.extend(libraries.iter().map(|library| (library.name.clone(), library.bytes.clone())));
    Ok(files)
}

pub fn write_zip(libraries: &[Library]) -> Result<PathBuf> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in collect_files(libraries)? {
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

pub fn unzip(zip: &Path, project: &Path) -> Result<()> {
    Ok(zip::ZipArchive::new(fs::File::open(zip)?)?.extract(project)?)
}

/// Returns the minor number of the newest glibc symbol version that a library needs.
pub fn newest_glibc(library: &[u8]) -> Option<u32> {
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
        let built = Platform::ALL.map(|platform| {
            platform.library_kinds().iter().map(|&kind| platform.library_name(kind)).collect::<Vec<_>>()
        });
        let manifest = fs::read_to_string(addon::folder().join(MANIFEST)).unwrap();
        let mut named = libraries_in(&manifest);
        let mut built = built.concat();
        named.sort();
        built.sort();
        assert_eq!(named, built);
        assert!(manifest.lines().all(|line| libraries_in(line).is_empty() || line.contains(".single = ")));
    }

    #[test]
    fn an_install_needs_a_library_and_asks_for_a_restart_when_it_has_replaced_one() {
        let folder = tempfile::tempdir().unwrap();
        let install = |name: &str, byte| install_files(&vec![(name.into(), vec![byte])], folder.path());
        assert!(install("README.md", 1).unwrap_err().to_string().contains("no library"));
        let advises = [1, 1, 2].map(|byte| install("bin/karst.dll", byte).unwrap().contains("restart"));
        assert_eq!(advises, [false, false, true]);
    }

    #[test]
    fn a_library_that_cannot_be_replaced_stops_an_install_before_any_script() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("bin/karst.dll/locked")).unwrap();
        let files = vec![("a.gd".into(), vec![1]), ("bin/karst.dll".into(), vec![1])];
        assert!(install_files(&files, folder.path()).unwrap_err().to_string().contains("close it"));
        assert!(!folder.path().join("a.gd").exists());
        assert_eq!(fs::read_dir(folder.path().join("bin")).unwrap().count(), 1);
    }

    #[test]
    fn glibc_versions_compare_as_numbers() {
        assert_eq!(newest_glibc(b"\0GLIBC_2.2.5\0GLIBC_2.34\0GLIBC_2.9\0GCC_3.0\0"), Some(34));
    }

    #[test]
    fn a_folder_that_is_no_project_gets_nothing() {
        let folder = tempfile::tempdir().unwrap();
        assert!(install(folder.path(), &[]).unwrap_err().to_string().contains("project.godot"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
