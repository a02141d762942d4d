//! Finds or downloads Godot, and starts it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::Echo;
use crate::{download, process, root};

pub const RENDERERS: [&str; 3] = ["gl_compatibility", "mobile", "forward_plus"];
const OLDEST: (u32, u32) = (4, 5);

pub struct Godot(PathBuf);

impl Godot {
    /// Tries `$GODOT`, then the PATH, and then the cache folder, into which it downloads Godot if necessary.
    pub fn find() -> Result<Self> {
        if let Some(named) = std::env::var_os("GODOT").filter(|named| !named.is_empty()) {
            return Self::checked(named.into()).context("$GODOT cannot be used");
        }
        if let Some(godot) = ["godot", "godot4"].into_iter().find_map(|name| Self::checked(name.into()).ok())
        {
            return Ok(godot);
        }
        let fetched = if is_debian() {
            process::read(Command::new("bash").arg(root().join("tools/unpack-godot"))).map(PathBuf::from)
        } else {
            download::official_release()
        };
        Self::checked(fetched.context("cannot fetch Godot; install 4.5 or later and name it in $GODOT")?)
    }

    pub fn checked(program: PathBuf) -> Result<Self> {
        let printed =
            process::watch(Command::new(&program).args(["--headless", "--version"]), 60, Echo::Nothing)?;
        let version = printed.lines.iter().find_map(|line| parse_version(line));
        let (major, minor) =
            version.with_context(|| format!("{} prints no Godot version", program.display()))?;
        ensure!(
            (major, minor) >= OLDEST,
            "{} is Godot {major}.{minor}, but Karst needs 4.5 or later",
            program.display()
        );
        Ok(Self(program))
    }

    /// Returns `$GODOT_TEMPLATE`, or else Debian's template. Without either, Godot uses the templates that it
    /// has installed.
    pub fn release_template(&self) -> Option<PathBuf> {
        let debian = self.0.with_file_name("root/usr/bin/godot-template-release");
        std::env::var_os("GODOT_TEMPLATE").map(PathBuf::from).or(debian.exists().then_some(debian))
    }

    pub fn command(&self, project: &Path) -> Command {
        Self::in_project(Command::new(&self.0), project)
    }

    pub fn drawing(&self, project: &Path, renderer: &str) -> Command {
        Self::in_project(with_window(&self.0, renderer), project)
    }

    fn in_project(mut command: Command, project: &Path) -> Command {
        command.arg("--path").arg(project);
        if std::env::var_os("KARST_DATA").is_none() {
            command.env("KARST_DATA", root().join("../shared/data"));
        }
        command
    }

    /// Game time runs as fast as the processor allows.
    pub fn headless(&self, project: &Path) -> Command {
        let mut command = self.command(project);
        command.args(["--headless", "--fixed-fps", "60"]);
        command
    }

    pub fn import(&self, project: &Path) -> Result<()> {
        // A first import that has to discover the extension can abort on exit.
        std::fs::create_dir_all(project.join(".godot"))?;
        std::fs::write(project.join(".godot/extension_list.cfg"), "res://addons/karst/karst.gdextension\n")?;
        process::watch(self.command(project).args(["--headless", "--import"]), 300, Echo::Nothing)?.check()
    }
}

/// Runs the engine or a game in a window, on a virtual display if there is no real one.
pub fn with_window(program: &Path, renderer: &str) -> Command {
    let mut command = Command::new(program);
    if !crate::has_display() {
        command = Command::new("xvfb-run");
        command.args(["--auto-servernum", "--server-args=-screen 0 1280x720x24"]).arg(program);
    }
    command.args(["--rendering-method", renderer, "--audio-driver", "Dummy", "--fixed-fps", "60"]);
    command
}

fn is_debian() -> bool {
    std::fs::read_to_string("/etc/os-release").is_ok_and(|text| text.lines().any(|line| line == "ID=debian"))
}

fn parse_version(line: &str) -> Option<(u32, u32)> {
    let mut numbers = line.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert!(parse_version("4.10.stable.official.abc").unwrap() >= OLDEST);
        assert!(parse_version("4.4.1.stable").unwrap() < OLDEST);
        assert_eq!(parse_version("WARNING: running as root."), None);
    }
}
