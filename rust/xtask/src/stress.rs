//! Tests that need a process of their own: under a memory cap, quitting while busy, killed while saving, and a long run.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::addon::files_in;
use crate::engine::Godot;
use crate::process::{self, Echo};

pub const SAVED_FILES: [&str; 10] = [
    "preset.ron",
    "heights.png",
    "heights.exr",
    "heights.r16",
    "land.tscn",
    "cells.res",
    "unlocks.ron",
    "tree.ron",
    "land.edits",
    "edits.res",
];
/// This caps the data segment at two gigabytes. `ulimit` counts in kilobytes.
pub const MEMORY_CAP: &str = "-d 2097152";

/// Wraps a command in a `ulimit` on Linux, and leaves it unchanged elsewhere.
pub fn limited(command: Command, limit: &str) -> Command {
    if !cfg!(target_os = "linux") {
        return command;
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -c 0; ulimit {limit}; exec \"$@\""), "sh"]);
    shell.arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

fn script(godot: &Godot, project: &Path, name: &str, arguments: &[&str]) -> Command {
    let mut command = godot.headless(project);
    command.args(["--script", &format!("endings/{name}.gd"), "--"]).args(arguments);
    command
}

pub fn quits_while_busy(godot: &Godot, project: &Path) -> Result<()> {
    ["0", "1", "20"].into_iter().try_for_each(|frames| {
        process::watch(&mut script(godot, project, "quit", &[frames]), 120, Echo::Nothing)?
            .check_for("quitting")
    })?;
    println!("ok   quitting during every kind of work");
    Ok(())
}

/// The system kills a process that writes past its file size limit, which makes this one die in the middle of
/// a save.
pub fn survives_a_kill(godot: &Godot, project: &Path, file: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(file);
    let save = |seed| script(godot, project, "save", &[&path.to_string_lossy(), seed]);
    process::watch(&mut save("1"), 120, Echo::Nothing)?.check_for("saved")?;
    let names = files_in(folder.path())?;
    let contents =
        || names.iter().map(|name| fs::read(folder.path().join(name))).collect::<Result<Vec<_>, _>>();
    let before = contents()?;

    let killed = process::watch(&mut limited(save("2"), "-f 1"), 120, Echo::Nothing)?;
    let printed = |word: &str| killed.lines.iter().any(|line| line == word);
    ensure!(
        printed("saving") && !printed("saved"),
        "it was not killed while saving:\n{}",
        killed.lines.join("\n")
    );
    ensure!(contents()? == before, "the old file has changed");

    process::watch(&mut save("2"), 120, Echo::Nothing)?.check_for("saved")?;
    ensure!(contents()? != before, "the next save did nothing");
    println!("ok   a kill while saving leaves {file} whole");
    Ok(())
}

pub fn soak(godot: &Godot, project: &Path, minutes: &str) -> Result<()> {
    let seconds = 120 + 60 * minutes.parse::<u64>()?;
    process::watch(&mut script(godot, project, "soak", &[minutes]), seconds, Echo::WithoutNoise)?
        .check_for("nothing piles up")
}
