//! Reads a built library, and checks its processor, its entry symbol and what it needs from the system.

use anyhow::{Context, Result, bail, ensure};
use object::read::elf::{Dyn, ElfFile64};
use object::read::macho::{FatArch, LoadCommandVariant, MachOFatFile32, MachOFile64};
use object::{Architecture, Endianness, File, Object};

use super::signature;
use crate::addon::Library;
use crate::cross::OLDEST_GLIBC;
use crate::package::newest_glibc;
use crate::platform::Platform;

pub const ENTRY_SYMBOL: &str = "gdext_rust_init";
/// Every installation of its system has the libraries whose names begin with these.
const SYSTEM_LIBRARIES: [&str; 17] = [
    "api-ms-win-",
    "advapi32.dll",
    "bcrypt.dll",
    "bcryptprimitives.dll",
    "kernel32.dll",
    "ntdll.dll",
    "user32.dll",
    "userenv.dll",
    "ws2_32.dll",
    "ld-linux-",
    "libc.so.6",
    "libdl.so.2",
    "libm.so.6",
    "libpthread.so.0",
    "/usr/lib/libcharset.1.dylib",
    "/usr/lib/libiconv.2.dylib",
    "/usr/lib/libsystem.b.dylib",
];

pub fn check(library: &Library) -> Result<()> {
    check_slices(library).with_context(|| library.name.clone())
}

fn check_slices(Library { platform, name, bytes }: &Library) -> Result<()> {
    let (slices, expected) = match platform {
        Platform::MacOs => {
            let universal = MachOFatFile32::parse(&bytes[..])?;
            let slices = universal.arches().iter().map(|slice| slice.data(&bytes[..]));
            (slices.collect::<Result<_, _>>()?, vec![Architecture::X86_64, Architecture::Aarch64])
        }
        Platform::LinuxArm64 | Platform::Android => (vec![&bytes[..]], vec![Architecture::Aarch64]),
        Platform::Windows | Platform::Linux => (vec![&bytes[..]], vec![Architecture::X86_64]),
    };
    let files = slices.into_iter().map(File::parse).collect::<Result<Vec<_>, _>>()?;
    for architecture in expected {
        let file = files.iter().find(|file| file.architecture() == architecture);
        let file = file.with_context(|| format!("it has no code for {architecture:?}"))?;
        let entry =
            if *platform == Platform::MacOs { format!("_{ENTRY_SYMBOL}") } else { ENTRY_SYMBOL.into() };
        ensure!(file.exports()?.iter().any(|export| export.name() == entry.as_bytes()), "it lacks {entry}");
        let needed = needed_libraries(file)?;
        let is_system =
            |name: &String| SYSTEM_LIBRARIES.iter().any(|start| name.to_lowercase().starts_with(start));
        ensure!(
            !needed.is_empty() && needed.iter().all(is_system),
            "it needs more than the system: {needed:?}"
        );
        let note = match file {
            File::MachO64(file) => signature::check(file)?.into(),
            File::Elf64(_) => {
                let minor = newest_glibc(bytes).context("it names no glibc version")?;
                ensure!(minor <= OLDEST_GLIBC, "it needs glibc 2.{minor}");
                format!("glibc 2.{minor}")
            }
            _ => "no runtime to install".into(),
        };
        println!("ok   {name}, {architecture:?}: {note}; needs {}", needed.join(", "));
    }
    Ok(())
}

fn needed_libraries(file: &File) -> Result<Vec<String>> {
    let mut names: Vec<&[u8]> = match file {
        File::Elf64(file) => needed_by_elf(file)?,
        File::MachO64(file) => needed_by_mach_o(file)?,
        File::Pe64(_) => file.imports()?.iter().map(|import| import.library()).collect(),
        _ => bail!("it is no 64-bit library"),
    };
    names.sort();
    names.dedup();
    Ok(names.into_iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}

fn needed_by_elf<'a>(file: &ElfFile64<'a, Endianness>) -> Result<Vec<&'a [u8]>> {
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let (entries, link) = sections.dynamic(endian, file.data())?.context("it has no dynamic section")?;
    let strings = sections.strings(endian, file.data(), link)?;
    let needed = entries.iter().filter(|entry| entry.tag32(endian) == Some(object::elf::DT_NEEDED));
    Ok(needed.map(|entry| entry.string(endian, strings)).collect::<Result<_, _>>()?)
}

fn needed_by_mach_o<'a>(file: &MachOFile64<'a, Endianness>) -> Result<Vec<&'a [u8]>> {
    let mut names = Vec::new();
    let mut commands = file.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        if let LoadCommandVariant::Dylib(dylib) = command.variant()? {
            names.push(command.string(file.endian(), dylib.dylib.name)?);
        }
    }
    Ok(names)
}
