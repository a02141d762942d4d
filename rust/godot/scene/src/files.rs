//! Reading and writing files.

use godot::classes::file_access::ModeFlags;
use godot::classes::resource_saver::SaverFlags;
use godot::classes::{DirAccess, FileAccess, GDExtensionManager, ProjectSettings, ResourceSaver};
use godot::global::Error;
use godot::prelude::*;
use karst_base::decode_text;

use crate::last_error::{Failure, LastError};
use crate::objects::in_editor;

const MAX_TEXT_BYTES: u64 = 4 << 20;

/// This reads through Godot, so it also works on an exported game's pack.
pub fn read_file(path: &GString, max_bytes: u64) -> Result<PackedByteArray, Failure> {
    let Some(mut file) = FileAccess::open(path, ModeFlags::READ) else {
        return Err(Failure::cannot("open", path, FileAccess::get_open_error()));
    };
    match file.get_length() {
        length if length <= max_bytes => Ok(file.get_buffer(length as i64)),
        length => Err(Failure::new(
            Error::ERR_OUT_OF_MEMORY,
            format!("{path} has {length} bytes; the limit is {max_bytes}"),
        )),
    }
}

pub fn read_text(path: &GString) -> Result<String, Failure> {
    Ok(decode_text(read_file(path, MAX_TEXT_BYTES)?.as_slice()).into_owned())
}

/// Corrects the paths in a `.ron` file. `moves` leads from old paths to new ones, and `path` is where the file is now.
pub fn follow_moves(path: &GString, moves: &VarDictionary) -> Error {
    let follow = || {
        let bytes = read_file(path, MAX_TEXT_BYTES)?;
        // UTF-8 is taken as it is, so that the file keeps its line ends.
        let text = str::from_utf8(bytes.as_slice()).ok().filter(|text| !text.contains('\0'));
        let text = text.map_or_else(|| decode_text(bytes.as_slice()), Into::into);
        let new_file = path.to_string();
        let old_file = moves.find_key_by_value(path).map_or(new_file.clone(), |old| old.to_string());
        let now_at = |old: &str| {
            moves
                .get(old)
                .map(|new| new.to_string())
                .or_else(|| FileAccess::file_exists(old).then(|| old.into()))
        };
        let changed = karst_base::follow_moves(&text, [&old_file, &new_file], now_at);
        changed.map_or(Ok(()), |text| write_file(path, text.as_bytes()))
    };
    LastError::default().settle("Karst", follow()).err().unwrap_or(Error::OK)
}

/// The bytes are written beside the file and then renamed, so that a failure leaves the old one whole.
pub fn write_file(path: &GString, bytes: &[u8]) -> Result<(), Failure> {
    refuse_folder(path)?;
    let fresh = GString::from(&format!("{path}.{}.tmp", std::process::id()));
    let Some(mut file) = FileAccess::open(&fresh, ModeFlags::WRITE) else {
        return Err(Failure::cannot("write", path, FileAccess::get_open_error()));
    };
    file.store_buffer(&PackedByteArray::from(bytes));
    file.close();
    // A full disk may show only when the last bytes are flushed.
    let is_whole =
        FileAccess::open(&fresh, ModeFlags::READ).is_some_and(|file| file.get_length() == bytes.len() as u64);
    if !is_whole {
        DirAccess::remove_absolute(&fresh);
        return Err(Failure::cannot("write", path, Error::ERR_FILE_CANT_WRITE));
    }
    replace_file(&fresh, path)
}

/// Godot's own rename deletes the target first on Windows, so a failure there would lose both files.
fn replace_file(fresh: &GString, path: &GString) -> Result<(), Failure> {
    let [from, to] = [fresh, path].map(|path| ProjectSettings::singleton().globalize_path(path).to_string());
    std::fs::rename(from, to).map_err(|cause| {
        Failure::new(
            Error::ERR_FILE_CANT_WRITE,
            format!("cannot replace {path}: {cause}; the new file is kept as {fresh}"),
        )
    })
}

fn refuse_folder(path: &GString) -> Result<(), Failure> {
    if DirAccess::dir_exists_absolute(path) {
        return Err(Failure::new(Error::ERR_FILE_CANT_WRITE, format!("cannot write {path}: it is a folder")));
    }
    Ok(())
}

/// Like [`write_file`], this leaves the old file whole after a failure. The folder must exist.
pub fn save_resource(resource: &Gd<impl Inherits<Resource>>, path: &GString) -> Result<(), Failure> {
    save_resource_with(resource, path, SaverFlags::COMPRESS)
}

pub fn save_resource_with(
    resource: &Gd<impl Inherits<Resource>>,
    path: &GString,
    flags: SaverFlags,
) -> Result<(), Failure> {
    let check = |code| if code == Error::OK { Ok(()) } else { Err(Failure::cannot("save", path, code)) };
    let save = |path: &GString| {
        let resource = resource.clone().upcast::<Resource>();
        check(ResourceSaver::singleton().save_ex(&resource).path(path).flags(flags).done())
    };
    refuse_folder(path)?;
    if !DirAccess::dir_exists_absolute(&path.get_base_dir()) {
        return check(Error::ERR_FILE_BAD_PATH);
    } else if in_editor() {
        // The editor saves that way by itself, and must see the real name to keep the file's UID.
        return save(path);
    }
    let fresh = GString::from(&format!("{path}.new.{}", path.get_extension()));
    save(&fresh)
        .inspect_err(|_| _ = FileAccess::file_exists(&fresh).then(|| DirAccess::remove_absolute(&fresh)))?;
    replace_file(&fresh, path)
}

/// A file of the addon, wherever in the project that has been put.
pub fn addon_path(file: &str) -> GString {
    let loaded = GDExtensionManager::singleton().get_loaded_extensions();
    let own = loaded.as_slice().iter().find(|path| path.get_file() == "karst.gdextension");
    own.map_or("res://addons/karst".into(), GString::get_base_dir).path_join(file)
}
