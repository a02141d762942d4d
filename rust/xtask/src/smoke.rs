//! Trying the zip as a designer would: in an empty project, and then in an exported game.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::engine::Godot;
use crate::process::Echo;
use crate::{addon, process, root};

const CLOSING: &str = "smoke test passed";

/// A zipped SRTM tile that is 1,028 m high, and a zip that is none of Karst's business.
fn write_elevation_files(project: &Path) -> Result<()> {
    let mut zip = zip::ZipWriter::new(fs::File::create(project.join("N10E020.hgt.zip"))?);
    zip.start_file("N10E020.hgt", zip::write::SimpleFileOptions::default())?;
    zip.write_all(&vec![4; 2 * 1201 * 1201])?;
    zip.finish()?;
    fs::copy(project.join("N10E020.hgt.zip"), project.join("backup.zip"))?;
    Ok(())
}

pub fn check(zip: &Path) -> Result<()> {
    let (godot, scratch) = (Godot::find()?, tempfile::tempdir()?);
    let project = scratch.path().join("a new project");
    addon::copy_folder(&root().join("tests/smoke"), &project)?;
    zip::ZipArchive::new(fs::File::open(zip)?)?.extract(&project)?;
    write_elevation_files(&project)?;
    let notices = fs::read_to_string(project.join("addons/karst/THIRD_PARTY_NOTICES.txt"))?;
    ensure!(
        notices.contains("godot-core") && notices.contains("Permission is hereby granted"),
        "the notices lack licences"
    );

    println!("The zip in an empty project:");
    godot.import(&project)?;
    process::watch(&mut godot.headless(&project), 120, Echo::Everything)?.check_for(CLOSING)?;

    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "the export is only set up for Linux on x86-64"
    );
    println!("The same project, exported:");
    let template = godot.release_template().unwrap_or_default();
    let presets = fs::read_to_string(project.join("export_presets.cfg"))?;
    fs::write(project.join("export_presets.cfg"), presets.replace("TEMPLATE", &template.to_string_lossy()))?;
    let game = scratch.path().join("game.x86_64");
    process::watch(
        godot.command(&project).args(["--headless", "--export-release", "Linux"]).arg(&game),
        300,
        Echo::Nothing,
    )?
    .check()?;
    fs::remove_dir_all(project)?;
    let played = process::watch(
        Command::new(game).args(["--headless", "--fixed-fps", "60"]).current_dir(&scratch),
        120,
        Echo::Everything,
    )?;
    ensure!(!played.lines.iter().any(|line| line.contains("WARNING")), "the exported game printed a warning");
    played.check_for(CLOSING)
}
