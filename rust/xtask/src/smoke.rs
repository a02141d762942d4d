//! Tests the zip as a designer would use it: in an empty project, and then in an exported game.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::engine::{Godot, with_window};
use crate::process::{Echo, Transcript};
use crate::{addon, package, process, root};

const FINAL_LINE: &str = "smoke test passed";
/// An emulated processor takes minutes.
const PLAY_SECONDS: u64 = 900;
const HEADLESS: [&str; 3] = ["--headless", "--fixed-fps", "60"];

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

/// Makes the smoke test's project in `scratch`, with the addon from the zip.
fn new_project(zip: &Path, scratch: &Path) -> Result<PathBuf> {
    let project = scratch.join("a new project");
    addon::copy_folder(&root().join("tests/smoke"), &project)?;
    package::unzip(zip, &project)?;
    write_elevation_files(&project)?;
    Ok(project)
}

pub fn check(zip: &Path) -> Result<()> {
    let godot = Godot::find()?;
    let scratch = tempfile::tempdir()?;
    let project = new_project(zip, scratch.path())?;
    let notices = fs::read_to_string(project.join("addons/karst/THIRD_PARTY_NOTICES.txt"))?;
    ensure!(
        notices.contains("godot-core") && notices.contains("Permission is hereby granted"),
        "the notices lack licences"
    );

    println!("The zip in an empty project:");
    godot.import(&project)?;
    process::watch(&mut godot.headless(&project), 120, Echo::Everything)?.check_for(FINAL_LINE)?;

    check_example(&godot, zip, scratch.path())?;
    check_missing_library(&godot, &project)?;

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

/// Plays the example after unzipping, and from a git repository of the same files, as the Asset Library serves them.
fn check_example(godot: &Godot, zip: &Path, scratch: &Path) -> Result<()> {
    let [repository, project] = ["repository", "clone"].map(|name| scratch.join(name));
    package::unzip(zip, &repository)?;
    let git = |arguments: &[&str]| {
        let settings =
            ["-c", "user.name=Karst", "-c", "user.email=karst@example.com", "-c", "core.compression=0"];
        process::read(Command::new("git").current_dir(&repository).args(settings).args(arguments))
    };
    git(&["init", "--quiet"])?;
    git(&["add", "--force", "."])?;
    git(&["commit", "--quiet", "--no-gpg-sign", "--message=Karst"])?;
    // Git on Windows changes the line ends.
    let address = format!("file://{}", repository.display());
    git(&["-c", "core.autocrlf=true", "clone", "--quiet", &address, &project.to_string_lossy()])?;
    for (source, project) in [("the zip", repository), ("a git repository", project)] {
        println!("The example, from {source}:");
        fs::write(project.join("project.godot"), "config_version=5\n")?;
        godot.import(&project)?;
        let mut example = godot.headless(&project);
        example.arg("--script").arg(root().join("tests/smoke/example.gd"));
        process::watch(&mut example, 120, Echo::Everything)?.check_for("the example works")?;
    }
    Ok(())
}

/// An export must fail with advice, whether the manifest lacks the platform or the library is gone.
fn check_missing_library(godot: &Godot, project: &Path) -> Result<()> {
    let manifest = project.join("addons/karst/karst.gdextension");
    let whole = fs::read_to_string(&manifest)?;
    for (old, new) in [("linux.release.", "web.release."), ("linux.game.", "linux.absent.")] {
        replace_in(&manifest, old, new)?;
        let exported = export(godot, project, &project.with_file_name("lacking.x86_64"))?;
        let has_advice = exported.lines.iter().any(|line| line.contains("Karst has no library for"));
        ensure!(
            has_advice && exported.has_failed(),
            "an export without a library printed {:#?}",
            exported.lines
        );
        fs::write(&manifest, &whole)?;
    }
    println!("ok   an export without a library fails, and says what to do");
    Ok(())
}

/// Plays the project in an emulated editor build, and then exports it for arm64 and plays that.
pub fn check_on_arm64(zip: &Path, emulated: &Godot, emulator: impl Fn(&Path) -> Command) -> Result<()> {
    let godot = Godot::find()?;
    let scratch = tempfile::tempdir()?;
    let project = new_project(zip, scratch.path())?;
    godot.import(&project)?;
    println!("The zip in an empty project, on arm64:");
    process::watch(&mut emulated.headless(&project), PLAY_SECONDS, Echo::Everything)?
        .check_for(FINAL_LINE)?;
    println!("The same project, exported for arm64:");
    replace_in(&project.join("export_presets.cfg"), "x86_64", "arm64")?;
    set_template(emulated, &project)?;
    let start = |game: &Path| {
        let mut command = emulator(game);
        command.args(HEADLESS);
        command
    };
    export_and_play(&godot, &project, start, FINAL_LINE)
}

fn replace_in(file: &Path, old: &str, new: &str) -> Result<()> {
    Ok(fs::write(file, fs::read_to_string(file)?.replace(old, new))?)
}

/// A scripted player finishes Last Payment in an exported build, both as it is now and as it was first released.
pub fn play_the_games(zip: &Path) -> Result<()> {
    play_a_game(zip, "godot_project", "Last Payment")?;
    play_a_game(zip, "tests/frozen/game", "Last Payment of release 0.1.0")
}

fn play_a_game(zip: &Path, folder: &str, title: &str) -> Result<()> {
    let godot = Godot::find()?;
    let scratch = tempfile::tempdir()?;
    let project = scratch.path().join("demo");
    addon::copy_project(&root().join(folder), &project)?;
    package::unzip(zip, &project)?;
    godot.import(&project)?;
    println!("{title}, exported:");
    let scripted = |game: &Path| {
        let mut command = headless(game);
        command.args(["--", "--scripted"]);
        command
    };
    export_and_play(&godot, &project, scripted, "The tour is complete")
}

fn headless(game: &Path) -> Command {
    let mut command = Command::new(game);
    command.args(HEADLESS);
    command
}

/// This leaves a template that has already been set.
fn set_template(godot: &Godot, project: &Path) -> Result<()> {
    let template = godot.release_template().unwrap_or_default();
    let setting = format!("custom_template/release=\"{}\"", template.display());
    replace_in(&project.join("export_presets.cfg"), "custom_template/release=\"\"", &setting)
}

fn export(godot: &Godot, project: &Path, game: &Path) -> Result<Transcript> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "the export is only set up for Linux on x86-64"
    );
    set_template(godot, project)?;
    let mut export = godot.command(project);
    process::watch(export.args(["--headless", "--export-release", "Linux"]).arg(game), 300, Echo::Nothing)
}

/// The project is deleted before the game starts, so that the game cannot depend on any file in it.
fn export_and_play(
    godot: &Godot,
    project: &Path,
    start: impl FnOnce(&Path) -> Command,
    final_line: &str,
) -> Result<()> {
    let game = project.with_file_name("game.bin");
    export(godot, project, &game)?.check()?;
    fs::remove_dir_all(project)?;
    let mut play = start(&game);
    play.current_dir(game.with_file_name(""));
    let played = process::watch(&mut play, PLAY_SECONDS, Echo::Everything)?;
    // A virtual display has no V-Sync.
    let is_warning = |line: &String| line.contains("WARNING") && !line.contains("V-Sync");
    ensure!(!played.lines.iter().any(is_warning), "the exported game printed a warning");
    played.check_for(final_line)
}
