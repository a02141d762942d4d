//! `cargo xtask`: builds, runs, tests, measures and packages Karst.

mod addon;
mod cross;
mod download;
mod engine;
mod fuzz;
#[cfg(test)]
mod manual_links;
mod notices;
#[cfg(test)]
mod oldest_api;
mod package;
mod platform;
mod platforms;
mod process;
mod smoke;
mod stalls;
mod stress;
mod suites;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::addon::LibraryKind;
use crate::engine::Godot;
use crate::platform::Platform;
use crate::process::Echo;

const USAGE: &str = "usage: cargo xtask COMMAND

  demo [NAME]     build and run a demo: game, chase, terrain, endless, digging, navigation, swarm, stealth, steering, dungeon, platform, crowd, house, squads or village
  editor          build and open the demo project in the Godot editor
  test [FILTER]   run every test, or only the GDScript tests whose name contains FILTER
  soak [MINUTES]  play for an hour of game time, and fail if memory piles up
  fuzz [SECONDS [FORMAT]]  fuzz each format that Karst reads, for a minute
  bench           measure the speed ratios
  stalls [FILTER] measure the longest frames under stress, beside the first release
  package [--target LIST]       write target/dist/karst-<version>.zip, for this machine or for the targets
  install PATH [--target LIST]  build, and put the addon into the Godot project at PATH
  smoke           package, then try the zip in an empty project and in exported games
  platforms [LIST]  build for other platforms, and test them under Wine and qemu

LIST has commas between any of windows, linux, linux-arm64, macos and android. The first four together are desktop.";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in rust/xtask")
}

fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Builds the addon and puts it into a project of this repository.
fn prepare(project: &str) -> Result<(Godot, PathBuf)> {
    let godot = Godot::find()?;
    let project = root().join(project);
    addon::build(LibraryKind::Editor)?;
    addon::install(&project)?;
    godot.import(&project)?;
    Ok((godot, project))
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

fn demo(name: &str) -> Result<()> {
    let scene = suites::demo_scene(name)?;
    let (godot, project) = prepare("godot_project")?;
    if has_display() {
        return process::run(godot.command(&project).arg(scene));
    }
    println!("There is no display, so a scripted player takes over.");
    suites::scripted_demo(&godot, &project, scene)
}

fn editor() -> Result<()> {
    if !has_display() {
        bail!("the editor needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set");
    }
    let (godot, project) = prepare("godot_project")?;
    process::run(godot.command(&project).args(["--editor", "res://chase/chase.tscn"]))
}

fn soak(minutes: &str) -> Result<()> {
    let (godot, project) = prepare("tests")?;
    stress::soak(&godot, &project, minutes)
}

fn bench() -> Result<()> {
    let (godot, project) = prepare("tests")?;
    process::watch(
        godot.headless(&project).args(["--script", "benchmarks/main.gd"]),
        1200,
        Echo::Everything,
    )?
    .check()?;
    for renderer in engine::RENDERERS {
        let ground = ["--resolution", "960x540", "--script", "benchmarks/ground.gd"];
        process::watch(godot.drawing(&project, renderer).args(ground), 1200, Echo::WithoutNoise)?.check()?;
    }
    // Its 20,000 bodies are more than Jolt takes by default.
    let craters = ["--script", "benchmarks/crater_navigation.gd"];
    process::watch(godot.headless(&project).args(craters), 600, Echo::Everything)?.check()?;
    let mut in_editor = suites::runner(&godot, &project, &["--editor"], "benchmarks/editor", "");
    process::watch(&mut in_editor, 300, Echo::WithoutNoise)?.check_for("1 passed, 0 failed")?;
    suites::on_each_physics_engine(&project, |_| {
        ["crowd", "movement", "houses", "far_travel", "flight", "edits", "geography", "cover"]
            .into_iter()
            .try_for_each(|name| {
                let script = format!("benchmarks/{name}.gd");
                process::watch(godot.headless(&project).args(["--script", &script]), 3600, Echo::Everything)?
                    .check()
            })
    })?;
    println!();
    [
        ["karst-terrain", "erosion"],
        ["karst-terrain", "learned"],
        ["karst-nav", "maps"],
        ["karst-nav", "teams"],
        ["karst-nav", "guide"],
        ["karst-nav", "flow"],
        ["karst-nav", "links"],
    ]
    .into_iter()
    .try_for_each(|[package, bench]| {
        process::run(process::cargo().args(["bench", "--locked", "--quiet", "-p", package, "--bench", bench]))
    })
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => demo("game"),
        ["demo", name] => demo(name),
        ["editor"] => editor(),
        ["test"] => suites::everything(),
        ["test", filter] => suites::only(filter),
        ["soak"] => soak("60"),
        ["soak", minutes] => soak(minutes),
        ["fuzz"] => fuzz::run("60", None),
        ["fuzz", seconds] => fuzz::run(seconds, None),
        ["fuzz", seconds, format] => fuzz::run(seconds, Some(format)),
        ["bench"] => bench(),
        ["stalls"] => prepare("tests").and_then(|(godot, _)| stalls::run(&godot, "")),
        ["stalls", filter] => prepare("tests").and_then(|(godot, _)| stalls::run(&godot, filter)),
        ["package"] => package::write(&[]).map(drop),
        ["package", "--target", list] => {
            Platform::parse_list(list).and_then(|targets| package::write(&targets)).map(drop)
        }
        ["install", project] => package::install(Path::new(project), &[]),
        ["install", project, "--target", list] => {
            Platform::parse_list(list).and_then(|targets| package::install(Path::new(project), &targets))
        }
        ["smoke"] => {
            package::write(&[]).and_then(|zip| smoke::check(&zip).and_then(|()| smoke::play_the_games(&zip)))
        }
        ["platforms"] => platforms::check(&Platform::ALL),
        ["platforms", list] => Platform::parse_list(list).and_then(|platforms| platforms::check(&platforms)),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(anyhow::anyhow!("`{}` is not a command\n\n{USAGE}", arguments.join(" "))),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("error: {cause:#}");
            ExitCode::FAILURE
        }
    }
}
