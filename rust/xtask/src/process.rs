//! Runs other programs, and checks what Godot prints.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// Godot can print any of these and still exit with 0.
const ERROR_MARKERS: [&str; 4] = ["ERROR:", "panicked", "leaked", "still in use at exit"];

pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(crate::root());
    cargo
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

pub fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// Runs a command, and returns its trimmed standard output.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Echo {
    Nothing,
    Everything,
    /// This leaves out warnings, which tests of bad input cause on purpose.
    WithoutNoise,
}

pub struct Transcript {
    pub lines: Vec<String>,
    /// This is `None` if the program was killed at the timeout.
    succeeded: Option<bool>,
    echoed: bool,
}

/// Runs a program for at most `seconds`, keeping all that it prints.
pub fn watch(command: &mut Command, seconds: u64, echo: Echo) -> Result<Transcript> {
    let (reader, writer) = std::io::pipe()?;
    let child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn();
    // This closes our ends of the pipe, so that reading ends when the program does.
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = child.with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let (sender, printed) = channel();
    std::thread::spawn(move || {
        BufReader::new(reader).split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
    });

    let deadline = Instant::now() + Duration::from_secs(seconds);
    let time_left = || deadline.checked_duration_since(Instant::now());
    let mut lines = Vec::new();
    let mut is_noise = false;
    while let Some(line) = time_left().and_then(|left| printed.recv_timeout(left).ok()) {
        let line = String::from_utf8_lossy(&line).trim_end().to_owned();
        // Only the editor's progress lines are coloured.
        is_noise = line.starts_with("WARNING:") || line.contains('\x1b') || is_noise && line.starts_with(' ');
        if echo == Echo::Everything || echo == Echo::WithoutNoise && !is_noise {
            println!("{line}");
        }
        lines.push(line);
    }
    while child.try_wait()?.is_none() && time_left().is_some() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let succeeded = child.try_wait()?.map(|status| status.success());
    if succeeded.is_none() {
        child.kill()?;
        child.wait()?;
    }
    Ok(Transcript { lines, succeeded, echoed: echo != Echo::Nothing })
}

impl Transcript {
    pub fn has_failed(&self) -> bool {
        self.succeeded == Some(false)
    }

    pub fn problem(&self) -> Option<String> {
        let error_line = self.lines.iter().find(|line| ERROR_MARKERS.iter().any(|sign| line.contains(sign)));
        match (self.succeeded, error_line) {
            (None, _) => Some("Godot did not finish in time".into()),
            (_, Some(line)) => Some(format!("Godot printed: {line}")),
            (Some(false), None) => Some("Godot reported a failure".into()),
            (Some(true), None) => None,
        }
    }

    pub fn check(&self) -> Result<()> {
        let Some(problem) = self.problem() else { return Ok(()) };
        if !self.echoed {
            eprintln!("{}", self.lines.join("\n"));
        }
        bail!(problem)
    }

    /// Works like `check`, and also requires a line that shows that the program reached its end.
    pub fn check_for(&self, final_line: &str) -> Result<()> {
        self.check()?;
        ensure!(
            self.lines.iter().any(|line| line.contains(final_line)),
            "Godot never printed `{final_line}`"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trouble_counts_even_when_the_exit_code_is_zero() {
        let problem = |line: &str| {
            Transcript { lines: vec![line.into()], succeeded: Some(true), echoed: true }.problem()
        };
        assert!(problem("SCRIPT ERROR: Invalid call.").is_some());
        assert!(problem("WARNING: ObjectDB instances leaked at exit").is_some());
        assert_eq!(problem("3 passed, 0 failed"), None);
    }
}
