//! Keeps the results of erosion in files, so that a later run need not compute them.
//!
//! A file is named by a hash of all that went into its result, the heights below included. No change of a script, a
//! map or a setting can therefore bring back stale land. It holds the heights, the flow and the sediment as
//! little-endian floats, and then a CRC-32 of its name and those. The cache is only an aid, so it ignores every failure.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use glam::USizeVec2;
use karst_base::lock;
use sha2::{Digest, Sha256};

use crate::Raster;
use crate::channels::{Channel, Channels};

const EXTENSION: &str = "land";
/// A full cache is emptied down to this share of its limit, so that it need not list its files for each new one.
const KEPT_SHARE: f64 = 0.8;

pub(crate) struct CacheKey(String);

impl CacheKey {
    /// `settings` must name all that the result depends on, besides `inputs`.
    pub fn new<'a>(settings: &str, inputs: impl IntoIterator<Item = &'a Raster>) -> Self {
        // A later version may correct a wrong result.
        let mut hasher = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION")).chain_update(settings);
        for raster in inputs {
            hasher.update(raster.size().to_string());
            hasher.update(bytemuck::cast_slice(&raster.values));
        }
        Self(format!("{:x}.{EXTENSION}", hasher.finalize()))
    }

    fn checksum(&self, payload: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.0.as_bytes());
        hasher.update(payload);
        hasher.finalize().to_le_bytes()
    }
}

/// Any number of terrains and processes can share a folder. The files that were used longest ago go first.
pub struct DiskCache {
    folder: PathBuf,
    max_bytes: u64,
    /// This is `None` until the folder has been listed.
    used_bytes: Mutex<Option<u64>>,
}

impl DiskCache {
    pub fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self { folder, max_bytes, used_bytes: Mutex::new(None) }
    }

    pub fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    pub fn clear(&self) -> io::Result<()> {
        lock(&self.used_bytes).take();
        if self.folder.exists() { self.shrink_to(0).map(drop) } else { Ok(()) }
    }

    /// Returns `None` for an entry that is missing or damaged.
    pub(crate) fn load(&self, key: &CacheKey, size: USizeVec2) -> Option<Channels> {
        let path = self.folder.join(&key.0);
        let length = size.element_product() * size_of::<f32>();
        let is_whole = fs::metadata(&path).ok()?.len() == 3 * length as u64 + 4;
        let bytes = is_whole.then(|| fs::read(&path).ok())??;
        let (payload, checksum) = bytes.split_at_checked(3 * length)?;
        if checksum != key.checksum(payload) {
            return None;
        }
        let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        let raster = |index: usize| {
            Raster::new(size, bytemuck::pod_collect_to_vec(&payload[index * length..][..length]))
        };
        Some(Channels::from(raster(0)).with(Channel::Flow, raster(1)).with(Channel::Sediment, raster(2)))
    }

    pub(crate) fn store(&self, key: &CacheKey, land: &Channels) {
        let (Some(flow), Some(sediment)) = (land.get(Channel::Flow), land.get(Channel::Sediment)) else {
            return;
        };
        let mut bytes =
            [&*land.heights, flow, sediment].map(|raster| bytemuck::cast_slice(&raster.values)).concat();
        bytes.extend(key.checksum(&bytes));
        if bytes.len() as u64 <= self.max_bytes {
            let _ = self.write(key, &bytes);
        }
    }

    fn write(&self, key: &CacheKey, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let room = self.max_bytes - bytes.len() as u64;
        let mut used_bytes = lock(&self.used_bytes);
        let before = match *used_bytes {
            Some(used) if used <= room => used,
            Some(_) => self.shrink_to((room as f64 * KEPT_SHARE) as u64)?,
            None => self.shrink_to(room)?,
        };
        *used_bytes = Some(before + bytes.len() as u64);
        // The extension lets a file that a crash has left behind be evicted like any other.
        let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(self.folder.join(&key.0))?;
        Ok(())
    }

    /// Returns how many bytes are left.
    fn shrink_to(&self, limit: u64) -> io::Result<u64> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            // Another process may have removed it meanwhile.
            if let Ok(metadata) = fs::metadata(&path)
                && path.extension().is_some_and(|extension| extension == EXTENSION)
            {
                files.push((metadata.modified()?, metadata.len(), path));
            }
        }
        files.sort();
        let mut total: u64 = files.iter().map(|(_, length, _)| length).sum();
        for (_, length, path) in files {
            if total > limit {
                fs::remove_file(path)?;
                total -= length;
            }
        }
        Ok(total)
    }
}
