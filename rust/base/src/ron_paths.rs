//! The paths of other files in a RON text. They are found without parsing it, so a text with a mistake has them too.

use std::ops::Range;

/// A file that a text names.
struct NamedFile {
    /// The bytes of the string literal, including its quotes.
    range: Range<usize>,
    path: String,
}

/// The whole path that `path` stands for in the file `from_file`.
pub fn resolve_path(from_file: &str, path: &str) -> String {
    let path = path.replace('\\', "/");
    if path.contains(":/") || path.starts_with('/') {
        return path;
    }
    let mut parts: Vec<&str> = from_file.split('/').collect();
    parts.pop();
    for part in path.split('/').filter(|&part| part != ".") {
        if part == ".." && parts.last().is_some_and(|last| !["", ".."].contains(last)) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// The whole paths of the files that the text of `file` names.
pub fn named_files(text: &str, file: &str) -> Vec<String> {
    find_paths(text).iter().map(|named| resolve_path(file, &named.path)).collect()
}

/// The text after files have moved, perhaps its own among them, or `None` if it is right as it is.
///
/// `current_path` gives the present path of a file from its old one, or `None` if there is no such file.
/// A path that has to change becomes a whole one, so that doing this twice does no harm.
pub fn follow_moves(
    text: &str,
    [old_file, new_file]: [&str; 2],
    current_path: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    let mut changed = text.to_owned();
    for NamedFile { range, path } in find_paths(text).into_iter().rev() {
        if let Some(now) = current_path(&resolve_path(old_file, &path))
            && resolve_path(new_file, &path) != now
        {
            changed.replace_range(range, &ron::to_string(&now).ok()?);
        }
    }
    (changed != text).then_some(changed)
}

/// Finds every string that begins with `res://`, and the value of each field named `path`, which may be
/// relative.
fn find_paths(text: &str) -> Vec<NamedFile> {
    let mut found = Vec::new();
    let mut field = "";
    let mut rest = text;
    loop {
        rest = crate::ron_text::skip_comments(rest);
        let Some(letter) = rest.chars().next() else { return found };
        let start = text.len() - rest.len();
        let length = if let Some(length) = string_length(rest) {
            let path = ron::from_str::<String>(&rest[..length]).unwrap_or_default();
            if path.starts_with("res://") || field == "path" && !path.is_empty() {
                found.push(NamedFile { range: start..start + length, path });
            }
            field = "";
            length
        } else if letter.is_alphanumeric() || letter == '_' {
            let length =
                rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
            field = &rest[..length];
            length
        } else {
            field = if letter == ':' { field } else { "" };
            // A quote as a character opens no string.
            ["'\"'", "'\\\"'"]
                .iter()
                .find(|quote| rest.starts_with(*quote))
                .map_or(letter.len_utf8(), |quote| quote.len())
        };
        rest = &rest[length..];
    }
}

/// Returns the length of the plain or raw string literal that begins the text, if there is one.
fn string_length(text: &str) -> Option<usize> {
    if let Some(after) = text.strip_prefix('r') {
        let hashes = after.len() - after.trim_start_matches('#').len();
        let inside = after[hashes..].strip_prefix('"')?;
        return Some(inside.find(&format!("\"{}", "#".repeat(hashes)))? + 2 * hashes + 3);
    }
    let mut is_escaped = false;
    let is_end = |letter| {
        let ends = letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        ends
    };
    Some(text.strip_prefix('"')?.find(is_end)? + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r##"Tree( // path: "gone.gd"
        a: Script(path /* " */ : "tasks\\nap.gd", name: "nap.gd", mark: '"', properties: {"path": "x", "é": "res://a.ogg"}),
        b: Subtree(path: r#"../sub.ron"#), c: (path: "\"
    )"##;

    fn after(files: [&str; 2], moves: &[(&str, &str)]) -> Option<String> {
        let current_path = |path: &str| {
            Some(moves.iter().find(|(old, _)| *old == path).map_or(path, |(_, new)| new).to_owned())
        };
        let text = follow_moves(TEXT, files, current_path)?;
        assert_eq!(follow_moves(&text, files, current_path), None);
        Some(text)
    }

    #[test]
    fn only_paths_are_taken_for_paths() {
        assert_eq!(
            named_files(TEXT, "res://ai/t.ron"),
            ["res://ai/tasks/nap.gd", "res://a.ogg", "res://sub.ron"]
        );
    }

    #[test]
    fn a_moved_file_changes_its_own_path_and_nothing_else() {
        let text = after(
            ["res://ai/t.ron"; 2],
            &[("res://sub.ron", "res://new/sub.ron"), ("res://ai/nap.gd", "res://x")],
        );
        assert_eq!(text.unwrap(), TEXT.replace(r##"r#"../sub.ron"#"##, r#""res://new/sub.ron""#));
    }

    #[test]
    fn a_moved_text_still_names_the_same_files() {
        let text = after(["res://ai/t.ron", "res://deep/er/t.ron"], &[]).unwrap();
        assert_eq!(named_files(&text, "res://deep/er/t.ron"), named_files(TEXT, "res://ai/t.ron"));
        assert_eq!(follow_moves(TEXT, ["res://ai/t.ron", "res://t.ron"], |_| None), None);
    }

    #[test]
    fn files_that_move_together_keep_their_relative_paths() {
        let moves = [("res://ai/tasks/nap.gd", "res://npc/tasks/nap.gd")];
        assert_eq!(after(["res://ai/t.ron", "res://npc/t.ron"], &moves), None);
    }
}
