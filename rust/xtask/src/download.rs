//! Downloads Godot's official release with `curl`, and checks it against its published SHA-512.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha512};

use crate::process;

const VERSION: &str = "4.6.3-stable";
const RELEASES: &str = "https://github.com/godotengine/godot/releases/download";

pub fn official_release() -> Result<PathBuf> {
    let name = |platform: &str| format!("Godot_v{VERSION}_{platform}");
    let (archive, program) = match (OS, ARCH) {
        ("linux", "x86_64") => (name("linux.x86_64.zip"), name("linux.x86_64")),
        ("linux", "aarch64") => (name("linux.arm64.zip"), name("linux.arm64")),
        ("windows", "x86_64") => (name("win64.exe.zip"), name("win64_console.exe")),
        ("macos", _) => (name("macos.universal.zip"), "Godot.app/Contents/MacOS/Godot".into()),
        _ => bail!("no official build is known for {OS} on {ARCH}"),
    };
    let variable = |name: &str| std::env::var_os(name).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME")
        .or(variable("LOCALAPPDATA"))
        .or(std::env::home_dir().map(|home| home.join(".cache")));
    let folder = cache.context("there is no home folder")?.join(format!("karst/godot-{VERSION}"));
    if !folder.exists() {
        eprintln!("Downloading Godot {VERSION} into {}", folder.display());
        fetch(&format!("{RELEASES}/{VERSION}"), &archive, &folder)?;
    }
    Ok(folder.join(program))
}

/// `folder` is created atomically, so it is never left half filled.
fn fetch(release: &str, archive: &str, folder: &Path) -> Result<()> {
    let parent = folder.parent().context("the cache folder has no parent")?;
    std::fs::create_dir_all(parent)?;
    let scratch = tempfile::tempdir_in(parent)?;
    let get = |name: &str| -> Result<Vec<u8>> {
        let mut curl = Command::new("curl");
        let file = scratch.path().join(name);
        if release.starts_with("http://127.0.0.1:") {
            curl.args(["--noproxy", "*"]);
        }
        curl.args(["--fail", "--location", "--silent", "--show-error", "--retry", "2", "--output"]);
        process::run(curl.arg(&file).arg(format!("{release}/{name}")))?;
        Ok(std::fs::read(file)?)
    };
    let sums = String::from_utf8(get("SHA512-SUMS.txt")?)?;
    let published =
        sums.lines().filter_map(|line| line.split_once(' ')).find(|(_, name)| name.trim() == archive);
    let (published, _) = published.with_context(|| format!("the release lists no checksum for {archive}"))?;
    let bytes = get(archive)?;
    ensure!(
        format!("{:x}", Sha512::digest(&bytes)) == published,
        "{archive} does not match its published checksum"
    );
    let unpacked = scratch.path().join("unpacked");
    zip::ZipArchive::new(std::io::Cursor::new(bytes))?.extract(&unpacked)?;
    Ok(std::fs::rename(unpacked, folder)?)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Cursor, Write};
    use std::net::TcpListener;

    use super::*;

    fn archive() -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("godot", zip::write::SimpleFileOptions::default().unix_permissions(0o755)).unwrap();
        zip.write_all(b"engine").unwrap();
        zip.finish().unwrap().into_inner()
    }

    /// Returns the address of a release on a loopback server.
    fn serve(sums: String, archive: Vec<u8>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let head: Vec<String> = BufReader::new(&stream)
                    .lines()
                    .map(Result::unwrap)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let body = if head[0].contains("SUMS") { sums.as_bytes() } else { &archive };
                write!(stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
                stream.write_all(body).unwrap();
            }
        });
        address
    }

    #[test]
    fn a_download_is_unpacked_only_if_its_checksum_is_the_published_one() {
        let cache = tempfile::tempdir().unwrap();
        let good = archive();
        let folder = cache.path().join("godot");
        let sums = format!("00  other.zip\n{:x}  godot.zip\n", Sha512::digest(&good));

        let damaged = fetch(&serve(sums.clone(), good[1..].to_vec()), "godot.zip", &folder);
        assert!(damaged.unwrap_err().to_string().contains("does not match"));
        let unlisted = fetch(&serve(sums.clone(), good.clone()), "third.zip", &folder);
        assert!(unlisted.unwrap_err().to_string().contains("no checksum"));
        assert_eq!(std::fs::read_dir(cache.path()).unwrap().count(), 0);

        fetch(&serve(sums, good), "godot.zip", &folder).unwrap();
        assert_eq!(std::fs::read(folder.join("godot")).unwrap(), b"engine");
        #[cfg(unix)]
        assert_ne!(
            std::os::unix::fs::MetadataExt::mode(&folder.join("godot").metadata().unwrap()) & 0o100,
            0
        );
    }
}
