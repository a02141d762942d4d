//! `cargo xtask test` runs the Rust tests, and the GDScript suites in real Godot.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::engine::{Godot, RENDERERS};
use crate::process::Echo;
use crate::{addon, prepare, process, stress};

const DEMOS: [(&str, &str); 15] = [
    ("game", "res://last_payment/game.tscn"),
    ("chase", "res://chase/chase.tscn"),
    ("terrain", "res://terrain/terrain.tscn"),
    ("endless", "res://endless/endless.tscn"),
    ("digging", "res://digging/digging.tscn"),
    ("navigation", "res://navigation/navigation.tscn"),
    ("swarm", "res://swarm/swarm.tscn"),
    ("stealth", "res://stealth/stealth.tscn"),
    ("steering", "res://steering/steering.tscn"),
    ("dungeon", "res://dungeon/dungeon.tscn"),
    ("platform", "res://platform/platform.tscn"),
    ("crowd", "res://crowd/crowd.tscn"),
    ("house", "res://house/house.tscn"),
    ("squads", "res://squads/squads.tscn"),
    ("village", "res://village/village.tscn"),
];
const PHYSICS_ENGINES: [&str; 2] = ["GodotPhysics3D", "Jolt Physics"];
const SUITE_SECONDS: u64 = 1200;
/// The bindings have no Rust tests, and leaving them out spares a build of the `godot` crate.
pub const ENGINE_FREE_TESTS: [&str; 7] = [
    "test",
    "--locked",
    "--workspace",
    "--exclude=karst",
    "--exclude=karst-scene",
    "--exclude=karst-godot-*",
    "--no-fail-fast",
];

#[derive(Default)]
struct Tally {
    passed: u32,
    failed: u32,
    /// These are repeated at the end, since a log is often cut to its last lines.
    failures: Vec<String>,
}

impl Tally {
    fn count(&mut self, name: &str, result: Result<()>) {
        match result {
            Ok(()) => self.passed += 1,
            Err(cause) => {
                println!("FAILED {name}: {cause:#}");
                self.failures.push(format!("{name}: {cause:#}"));
                self.failed += 1;
            }
        }
    }

    /// Adds the runner's own counts. An error that the runner did not count is one more failure.
    fn count_suites(&mut self, title: &str, command: &mut Command) -> Result<()> {
        println!("\n{title}");
        let transcript = process::watch(command, SUITE_SECONDS, Echo::WithoutNoise)?;
        let (passed, failed) =
            transcript.lines.iter().rev().find_map(|line| parse_counts(line)).unwrap_or_default();
        self.passed += passed;
        self.failed += failed;
        self.failures.extend(failed_tests(&transcript.lines).map(|failure| format!("{title}: {failure}")));
        if let (0, Err(cause)) = (failed, transcript.check_for(" passed, 0 failed")) {
            self.count(title, Err(cause));
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        for failure in &self.failures {
            println!("FAILED {failure}");
        }
        println!("\n{} passed, {} failed", self.passed, self.failed);
        ensure!(self.failed == 0, "some tests failed");
        ensure!(self.passed > 0, "no test ran");
        Ok(())
    }
}

/// Returns the name of each test that the runner reports as failed, with its first cause.
fn failed_tests(lines: &[String]) -> impl Iterator<Item = String> {
    lines
        .windows(2)
        .filter_map(|pair| Some(format!("{}: {}", pair[0].strip_prefix("FAIL ")?, pair[1].trim())))
}

fn parse_counts(line: &str) -> Option<(u32, u32)> {
    let (passed, failed) = line.strip_suffix(" failed")?.split_once(" passed, ")?;
    passed.parse().ok().zip(failed.parse().ok())
}

pub fn runner(godot: &Godot, project: &Path, engine_options: &[&str], folder: &str, filter: &str) -> Command {
    let mut command = godot.headless(project);
    command.args(engine_options).args(["res://runner.tscn", "--", folder]).arg(format!("--only={filter}"));
    command
}

pub fn only(filter: &str) -> Result<()> {
    let mut tally = Tally::default();
    let (godot, project) = prepare("tests")?;
    if filter == "endings" {
        shutdown_tests(&mut tally, &godot, &project);
    } else {
        engine_suites(&mut tally, &godot, &project, filter)?;
    }
    tally.finish()
}

fn shutdown_tests(tally: &mut Tally, godot: &Godot, project: &Path) {
    tally.count("quitting", stress::quits_while_busy(godot, project));
    if cfg!(target_os = "linux") {
        for file in stress::SAVED_FILES {
            tally.count(file, stress::survives_a_kill(godot, project, file));
        }
    }
    tally.count("a short soak", stress::soak(godot, project, "8"));
}

pub fn everything() -> Result<()> {
    // The Rust tests run alongside the engine's tests, which keep only one core busy.
    let (in_engine, rust) = std::thread::scope(|scope| {
        let rust = scope.spawn(|| process::cargo().args(ENGINE_FREE_TESTS).output());
        (in_engine(), rust.join().expect("it only waits"))
    });
    let mut tally = in_engine?;
    let rust = rust?;
    println!(
        "\nThe Rust tests\n{}{}",
        String::from_utf8_lossy(&rust.stderr),
        String::from_utf8_lossy(&rust.stdout)
    );
    tally.count("the Rust tests", rust.status.success().then_some(()).context("cargo test failed"));
    tally.finish()
}

fn in_engine() -> Result<Tally> {
    let mut tally = Tally::default();
    let (godot, project) = prepare("tests")?;
    engine_suites(&mut tally, &godot, &project, "")?;
    shutdown_tests(&mut tally, &godot, &project);
    println!("\nThe runner, given broken tests");
    for (fault, sign) in [
        ("script_error", "0 passed, 1 failed"),
        ("panic", "on purpose"),
        ("wait", "0 passed, 1 failed"),
        ("hang", "did not finish"),
    ] {
        tally.count(fault, check_failure_is_detected(&godot, &project, fault, sign));
    }

    println!("\nThe demo");
    let (godot, demo) = prepare("godot_project")?;
    tally.count("the type check", type_check(&godot, &demo));
    for (name, scene) in DEMOS {
        tally.count(name, scripted_demo(&godot, &demo, scene));
    }
    Ok(tally)
}

pub fn on_each_physics_engine(project: &Path, mut work: impl FnMut(&str) -> Result<()>) -> Result<()> {
    PHYSICS_ENGINES
        .into_iter()
        .try_for_each(|physics| with_physics(project, physics, false, || work(physics)))
}

fn with_physics(
    project: &Path,
    engine: &str,
    is_threaded: bool,
    work: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let settings = project.join("override.cfg");
    fs::write(
        &settings,
        format!("[physics]\n3d/physics_engine=\"{engine}\"\n3d/run_on_separate_thread={is_threaded}\n"),
    )?;
    let result = work();
    fs::remove_file(&settings)?;
    result
}

fn engine_suites(tally: &mut Tally, godot: &Godot, project: &Path, filter: &str) -> Result<()> {
    for physics in PHYSICS_ENGINES {
        for (folder, is_threaded) in [("suites", false), ("threaded_physics", true)] {
            let title = format!("GDScript {} on {physics}", folder.replace('_', " "));
            let mut command = runner(godot, project, &[], folder, filter);
            with_physics(project, physics, is_threaded, || tally.count_suites(&title, &mut command))?;
        }
    }
    for renderer in RENDERERS {
        let mut command = godot.drawing(project, renderer);
        command.args(["res://runner.tscn", "--", "drawn"]).arg(format!("--only={filter}"));
        tally.count_suites(&format!("GDScript suites that draw, in {renderer}"), &mut command)?;
    }
    tally.count_suites(
        "GDScript suites in the editor",
        &mut runner(godot, project, &["--editor"], "editor", filter),
    )?;
    tally.count_suites(
        "Stress, under a memory cap",
        &mut stress::limited(runner(godot, project, &[], "stress", filter), stress::MEMORY_CAP),
    )
}

fn check_failure_is_detected(godot: &Godot, project: &Path, fault: &str, sign: &str) -> Result<()> {
    let mut command = runner(godot, project, &[], "faults", fault);
    command.env("KARST_PANICKING_LIBRARY", addon::build_panicking_extension()?);
    let transcript =
        process::watch(&mut command, if fault == "hang" { 5 } else { SUITE_SECONDS }, Echo::Nothing)?;
    let printed = transcript.problem().map(|problem| format!("{problem}\n{}", transcript.lines.join("\n")));
    ensure!(
        printed.is_some_and(|printed| printed.contains(sign)),
        "it was not noticed:\n{}",
        transcript.lines.join("\n")
    );
    println!("ok   a test with a {fault} turns the run red");
    Ok(())
}

/// The demo project makes an untyped declaration an error, in the addon too.
fn type_check(godot: &Godot, project: &Path) -> Result<()> {
    for script in addon::files_in(project)?.iter().filter(|name| name.ends_with(".gd")) {
        process::watch(
            godot.headless(project).args(["--check-only", "--script", script]),
            60,
            Echo::Nothing,
        )?
        .check()?;
    }
    Ok(())
}

pub fn demo_scene(name: &str) -> Result<&'static str> {
    let scene = DEMOS.iter().find(|(known, _)| *known == name).map(|(_, scene)| *scene);
    scene.with_context(|| format!("there is no demo `{name}`; try one of {:?}", DEMOS.map(|(name, _)| name)))
}

pub fn scripted_demo(godot: &Godot, project: &Path, scene: &str) -> Result<()> {
    process::watch(godot.headless(project).args([scene, "--", "--scripted"]), 300, Echo::Everything)?
        .check_for("The tour is complete")
}
