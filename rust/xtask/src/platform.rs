//! The platforms that Karst is packaged for, and the names of their libraries.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result};

use crate::addon::{LIBRARY_KINDS, LibraryKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Platform {
    Windows,
    Linux,
    LinuxArm64,
    MacOs,
    Android,
}

use Platform::{Android, Linux, LinuxArm64, MacOs, Windows};

impl Platform {
    pub const ALL: [Self; 5] = [Windows, Linux, LinuxArm64, MacOs, Android];
    pub const DESKTOP: [Self; 4] = [Windows, Linux, LinuxArm64, MacOs];

    pub fn of_this_machine() -> Result<Self> {
        Self::of(OS, ARCH)
    }

    fn of(os: &str, arch: &str) -> Result<Self> {
        let platform = match (os, arch) {
            ("windows", "x86_64") => Some(Windows),
            ("linux", "x86_64") => Some(Linux),
            ("linux", "aarch64") => Some(LinuxArm64),
            ("macos", _) => Some(MacOs),
            _ => None,
        };
        platform.with_context(|| format!("Karst has no library for {os} on {arch}"))
    }

    /// Reads names that are separated by commas. The name `desktop` stands for all but Android.
    pub fn parse_list(list: &str) -> Result<Vec<Self>> {
        let names: Vec<&str> = list.split(',').map(str::trim).collect();
        let is_named = |platform: Self, name: &str| {
            platform.name() == name || name == "desktop" && Self::DESKTOP.contains(&platform)
        };
        for name in &names {
            Self::ALL.into_iter().find(|&platform| is_named(platform, name)).with_context(|| {
                format!("`{name}` is no target; there are desktop, {}", Self::ALL.map(Self::name).join(", "))
            })?;
        }
        Ok(Self::ALL
            .into_iter()
            .filter(|&platform| names.iter().any(|name| is_named(platform, name)))
            .collect())
    }

    pub fn name(self) -> &'static str {
        match self {
            Windows => "windows",
            Linux => "linux",
            LinuxArm64 => "linux-arm64",
            MacOs => "macos",
            Android => "android",
        }
    }

    /// The targets that a cross build compiles for, by Rust's names.
    pub fn rust_targets(self) -> &'static [&'static str] {
        match self {
            Windows => &["x86_64-pc-windows-gnu"],
            Linux => &["x86_64-unknown-linux-gnu"],
            LinuxArm64 => &["aarch64-unknown-linux-gnu"],
            MacOs => &["x86_64-apple-darwin", "aarch64-apple-darwin"],
            Android => &["aarch64-linux-android"],
        }
    }

    pub fn library_kinds(self) -> &'static [LibraryKind] {
        if self == Android { &[LibraryKind::Game] } else { &LIBRARY_KINDS }
    }

    /// Returns the path relative to the addon's folder, as `karst.gdextension` names it.
    pub fn library_name(self, kind: LibraryKind) -> String {
        let kind = if kind == LibraryKind::Editor { "editor" } else { "game" };
        match self {
            Windows => format!("bin/karst.windows.{kind}.x86_64.dll"),
            Linux => format!("bin/libkarst.linux.{kind}.x86_64.so"),
            LinuxArm64 => format!("bin/libkarst.linux.{kind}.aarch64.so"),
            MacOs => format!("bin/libkarst.macos.{kind}.dylib"),
            Android => format!("bin/libkarst.android.{kind}.aarch64.so"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_names_each_platform_once_and_a_typo_is_refused() {
        assert_eq!(Platform::parse_list("android, desktop,linux").unwrap(), Platform::ALL);
        assert_eq!(Platform::parse_list("linux-arm64").unwrap(), [LinuxArm64]);
        let message = Platform::parse_list("linux,web").unwrap_err().to_string();
        assert!(message.contains("`web`") && message.contains("macos"), "{message}");
    }

    #[test]
    fn a_machine_that_the_manifest_lacks_is_refused() {
        assert!(Platform::of("windows", "aarch64").unwrap_err().to_string().contains("windows on aarch64"));
        assert!(Platform::of("freebsd", "x86_64").is_err());
    }
}
