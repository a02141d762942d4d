//! Tests the zip as a designer would use it: in an empty project, and then in an exported game.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::engine::{Godot, with_window};
use crate::process::Echo;
use crate::{addon, process, root};

const FINAL_LINE: &str = "smoke test passed";

/// Writes an SRTM tile that is 1,028 m high as a zip and as a gzip, and two archives that Karst must ignore.
fn write_elevation_files(project: &Path) -> Result<()> {
    let tile = vec![4; 2 * 1201 * 1201];
    let mut zip = zip::ZipWriter::new(fs::File::create(project.join("N10E020.hgt.zip"))?);
    zip.start_file("N10E020.hgt", zip::write::SimpleFileOptions::default())?;
    zip.write_all(&tile)?;
    zip.finish()?;
    let mut gzip = GzEncoder::new(fs::File::create(project.join("N10E020.hgt.gz"))?, Compression::fast());
    gzip.write_all(&tile)?;
    gzip.finish()?;
    fs::copy(project.join("N10E020.hgt.zip"), project.join("backup.zip"))?;
    fs::copy(project.join("N10E020.hgt.gz"), project.join("backup.gz"))?;
    Ok(())
}

pub fn check(zip: &Path) -> Result<()> {
    let godot = Godot::find()?;
    let scratch = tempfile::tempdir()?;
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
    process::watch(&mut godot.headless(&project), 120, Echo::Everything)?.check_for(FINAL_LINE)?;

    let chosen = scratch.path().join("chosen scenes/project");
    addon::copy_folder(&project, &chosen)?;
    println!("The same project, exported:");
    export_and_play(&godot, &project, headless, FINAL_LINE)?;

    println!("One chosen scene of it, exported:");
    let only_one = "export_filter=\"scenes\"\nexport_files=PackedStringArray(\"res://chosen.tscn\")";
    replace_in(&chosen.join("export_presets.cfg"), "export_filter=\"all_resources\"", only_one)?;
    // The witness is an autoload, and belongs to the other scene.
    fs::write(chosen.join("project.godot"), "[application]\nrun/main_scene=\"res://chosen.tscn\"\n")?;
    godot.import(&chosen)?;
    export_and_play(&godot, &chosen, |game| with_window(game, "gl_compatibility"), FINAL_LINE)
}

fn replace_in(file: &Path, old: &str, new: &str) -> Result<()> {
    Ok(fs::write(file, fs::read_to_string(file)?.replace(old, new))?)
}

/// A scripted player finishes Last Payment in an exported build.
pub fn play_the_demo(zip: &Path) -> Result<()> {
    let godot = Godot::find()?;
    let scratch = tempfile::tempdir()?;
    let demo = root().join("godot_project");
    let project = scratch.path().join("demo");
    for name in addon::files_in(&demo)?.iter().filter(|name| !name.starts_with("addons/")) {
        addon::replace(&fs::read(demo.join(name))?, &project.join(name))?;
    }
    zip::ZipArchive::new(fs::File::open(zip)?)?.extract(&project)?;
    godot.import(&project)?;
    println!("Last Payment, exported:");
    let scripted = |game: &Path| {
        let mut command = headless(game);
        command.args(["--", "--scripted"]);
        command
    };
    export_and_play(&godot, &project, scripted, "The tour is complete")
}

fn headless(game: &Path) -> Command {
    let mut command = Command::new(game);
    command.args(["--headless", "--fixed-fps", "60"]);
    command
}

/// The project is deleted before the game starts, so that the game cannot depend on any file in it.
fn export_and_play(
    godot: &Godot,
    project: &Path,
    start: impl FnOnce(&Path) -> Command,
    final_line: &str,
) -> Result<()> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "the export is only set up for Linux on x86-64"
    );
    let template = godot.release_template().unwrap_or_default();
    let presets = project.join("export_presets.cfg");
    let setting = format!("custom_template/release=\"{}\"", template.display());
    replace_in(&presets, "custom_template/release=\"\"", &setting)?;
    let game = project.with_file_name("game.x86_64");
    let mut export = godot.command(project);
    process::watch(export.args(["--headless", "--export-release", "Linux"]).arg(&game), 300, Echo::Nothing)?
        .check()?;
    fs::remove_dir_all(project)?;
    let mut play = start(&game);
    play.current_dir(game.with_file_name(""));
    let played = process::watch(&mut play, 300, Echo::Everything)?;
    // A virtual display has no V-Sync.
    let is_warning = |line: &String| line.contains("WARNING") && !line.contains("V-Sync");
    ensure!(!played.lines.iter().any(is_warning), "the exported game printed a warning");
    played.check_for(final_line)
}
