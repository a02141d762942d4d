//! Checks that each link and picture in the manual leads to a file, and to a heading if it names one.

use std::fs;
use std::path::Path;

use crate::addon::files_in;
use crate::root;

/// Returns the anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    headings.map(anchor).collect()
}

fn broken_links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).expect("a page is text");
    let prose: String = text.split("```").step_by(2).collect();
    let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    let is_sound = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
        let has_anchor = |text: String| anchors(&text).iter().any(|known| known == anchor);
        target.exists() && (anchor.is_empty() || fs::read_to_string(target).is_ok_and(has_anchor))
    };
    let broken = links.filter(|link| !link.starts_with("https://") && !is_sound(link));
    broken.map(|link| format!("{}: {link}", page.display())).collect()
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let docs = root().join("docs");
    let pages = files_in(&docs).unwrap().into_iter().filter(|name| name.ends_with(".md"));
    let pages = pages.map(|name| docs.join(name)).chain([root().join("README.md")]);
    assert_eq!(pages.flat_map(|page| broken_links(&page)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_missing_file_and_a_missing_heading_are_found() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.md");
    fs::write(&page, "# It's here\n[a](#its-here) [b](page.md#gone) ![c](gone.jpg)").unwrap();
    assert_eq!(broken_links(&page).len(), 2);
}
