//! Checks the ad hoc signature of a macOS library. Apple's own processors load no code without a valid one.

use anyhow::{Context, Result, ensure};
use object::macho::{LC_CODE_SIGNATURE, LinkeditDataCommand};
use object::read::macho::MachOFile64;
use object::{Architecture, Endianness, Object};
use sha2::{Digest, Sha256};

const EMBEDDED_SIGNATURE: usize = 0xFADE_0CC0;
const CODE_DIRECTORY: usize = 0xFADE_0C02;
const SHA_256: u8 = 2;

/// Returns a note on what the slice has.
pub fn check(file: &MachOFile64<Endianness>) -> Result<&'static str> {
    let mut commands = file.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        if command.cmd() == LC_CODE_SIGNATURE {
            let start = command.data::<LinkeditDataCommand<Endianness>>()?.dataoff.get(file.endian());
            let (code, signature) =
                file.data().split_at_checked(start as usize).context("it is cut short")?;
            return verify(code, signature).map(|()| "a valid ad hoc signature");
        }
    }
    ensure!(file.architecture() == Architecture::X86_64, "its arm64 slice has no signature");
    Ok("no signature, which Intel Macs do not ask for")
}

/// The signature's code directory holds a hash of each page of the code before it.
fn verify(code: &[u8], signature: &[u8]) -> Result<()> {
    let number = |offset: usize| {
        let bytes =
            signature.get(offset..).and_then(<[u8]>::first_chunk).context("its signature is cut short")?;
        anyhow::Ok(u32::from_be_bytes(*bytes) as usize)
    };
    let directory = number(16)?;
    ensure!(
        number(0)? == EMBEDDED_SIGNATURE && number(directory)? == CODE_DIRECTORY,
        "its signature is damaged"
    );
    let [_, hash_kind, _, page_bits] = (number(directory + 36)? as u32).to_be_bytes();
    ensure!(hash_kind == SHA_256 && number(directory + 32)? == code.len(), "its signature is of other code");
    let hashes: Vec<u8> = code.chunks(1 << page_bits).flat_map(Sha256::digest).collect();
    let signed = signature.get(directory + number(directory + 16)?..).unwrap_or_default();
    ensure!(signed.starts_with(&hashes), "it has changed since it was signed");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_changed_byte_breaks_a_signature() {
        let mut code = vec![7; 5000];
        let header =
            [EMBEDDED_SIGNATURE, 0, 1, 0, 20, CODE_DIRECTORY, 0, 0, 0, 40, 0, 0, 2, 5000, 0x2002_000C];
        let mut signature: Vec<u8> =
            header.iter().flat_map(|&number| (number as u32).to_be_bytes()).collect();
        signature.extend(code.chunks(4096).flat_map(Sha256::digest));
        verify(&code, &signature).unwrap();
        code[4999] = 8;
        assert!(verify(&code, &signature).unwrap_err().to_string().contains("changed"));
    }
}
