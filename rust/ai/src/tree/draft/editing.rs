//! A tree's text while it is being edited. It may have mistakes, so long as it is RON.
//!
//! A part has an address such as `root/children/0/decorators/1`.

use karst_base::{RonText, TextError};

use crate::blackboard::{BUILT_IN_KEYS, ValueType};
use crate::catalog::PartCategory;
use crate::tree::catalog::{find_catalog_entry, is_key_field};
use crate::tree::definition::BehaviorTree;
use crate::tree::draft::term::{RonItem, RonStep, RonTerm, quoted, unquoted};
use crate::tree::file::reader::{ReadFile, check_header};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Decorator,
    Service,
    Node,
}

impl PartKind {
    pub const ALL: [Self; 3] = [Self::Decorator, Self::Service, Self::Node];

    pub fn list(self) -> &'static str {
        ["decorators", "services", "children"][self as usize]
    }

    fn of(term: &RonTerm) -> Option<Self> {
        match (term.get("kind"), term.get("interval")) {
            (Some(_), Some(_)) => Some(Self::Service),
            (Some(_), None) => Some(Self::Node),
            (None, _) => find_catalog_entry(&term.word, true).map(|_| Self::Decorator),
        }
    }
}

#[derive(Clone, Debug)]
pub struct OutlineRow {
    pub address: String,
    pub part: PartKind,
    pub kind: String,
    pub title: String,
    /// This gives its fields in a few words.
    pub summary: String,
    pub takes_children: bool,
    pub mistakes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct KeyRow {
    pub name: String,
    /// This is `None` if the text names no known type.
    pub kind: Option<ValueType>,
    pub is_built_in: bool,
    pub is_shared: bool,
}

#[derive(Clone, Debug)]
pub struct TreeDraft {
    text: String,
    /// This term holds the tree as its one item.
    file: RonTerm,
}

fn label(name: &str) -> RonStep {
    RonStep::Label(name.into())
}

fn address_of(steps: &[RonStep]) -> String {
    let word = |step: &RonStep| match step {
        RonStep::Label(label) => label.clone(),
        RonStep::Index(index) => index.to_string(),
    };
    steps.iter().map(word).collect::<Vec<_>>().join("/")
}

fn takes_children(node: &RonTerm) -> bool {
    node.get("kind")
        .and_then(|kind| find_catalog_entry(&kind.word, false))
        .is_some_and(|entry| entry.category == PartCategory::Composite)
}

impl TreeDraft {
    pub fn parse(text: &str) -> Result<Self, TextError> {
        let text = text.trim_start_matches('\u{feff}');
        check_header(RonText::new(text))?;
        let draft = Self { text: text.into(), file: RonTerm::read_all(text)? };
        let has_root = draft.file.items.len() == 1 && draft.resolve("root").is_some();
        if has_root {
            Ok(draft)
        } else {
            Err(TextError::at(text, text, "a tree needs a `root` with a `kind`"))
        }
    }

    /// Returns the text as it was read, until it is changed. From then on it is laid out in one way.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn tree(&self) -> &RonTerm {
        &self.file.items[0].term
    }

    /// On an error, nothing changes.
    pub(super) fn edit<T>(
        &mut self,
        change: impl FnOnce(&mut RonTerm) -> Result<T, String>,
    ) -> Result<T, String> {
        let mut file = self.file.clone();
        let outcome = change(&mut file.items[0].term)?;
        let text = file.write_all();
        if text != self.file.write_all() {
            *self = Self::parse(&text).map_err(|cause| cause.message)?;
        }
        Ok(outcome)
    }

    /// Returns the steps to a part, what it is, and the steps to its kind.
    pub(super) fn resolve(&self, address: &str) -> Option<(Vec<RonStep>, PartKind, Vec<RonStep>)> {
        let place: Vec<RonStep> = address
            .split('/')
            .map(|word| word.parse().map_or_else(|_| label(word), RonStep::Index))
            .collect();
        let list = place.len().checked_sub(2).map(|list| &place[list]);
        let part = list.map_or(Some(PartKind::Node), |list| {
            PartKind::ALL.into_iter().find(|part| *list == label(part.list()))
        })?;
        let kind =
            [place.clone(), (part != PartKind::Decorator).then(|| label("kind")).into_iter().collect()]
                .concat();
        self.tree().at(if list.is_some() { &place } else { &kind }).map(|_| (place, part, kind))
    }

    fn find(&self, address: &str) -> Result<(Vec<RonStep>, PartKind), String> {
        self.resolve(address)
            .map(|(place, part, _)| (place, part))
            .ok_or_else(|| format!("there is no part at `{address}`"))
    }

    /// Lists each node, then its decorators and services, then its children. Also returns the mistakes that are on none.
    pub fn outline(&self, path: &str, read: &mut ReadFile) -> (Vec<OutlineRow>, Vec<String>) {
        let mut rows = Vec::new();
        let mut others = Vec::new();
        self.add_rows("root".into(), &mut rows);
        let line_starts: Vec<usize> =
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        for TextError { line, column, message } in BehaviorTree::mistakes(&self.text, path, read) {
            let start = line_starts.get(line - 1).copied().unwrap_or(0);
            let at = start + self.text[start..].chars().take(column - 1).map(char::len_utf8).sum::<usize>();
            match rows.iter_mut().rfind(|([first, end], _)| (*first..*end).contains(&at)) {
                Some((_, row)) => row.mistakes.push(format!("{message} (line {line}, column {column})")),
                None => others.push(format!("line {line}: {message}")),
            }
        }
        (rows.into_iter().map(|(_, row)| row).collect(), others)
    }

    fn add_rows(&self, address: String, rows: &mut Vec<([usize; 2], OutlineRow)>) {
        let Some((place, part, kind)) = self.resolve(&address) else { return };
        let Some(term) = self.tree().at(&place) else { return };
        let kind = self.tree().at(&kind).cloned().unwrap_or_default();
        let name = term.get("name").filter(|_| part == PartKind::Node).and_then(|name| unquoted(&name.word));
        let script = kind
            .get("path")
            .filter(|_| kind.word.starts_with("Script"))
            .and_then(|path| unquoted(&path.word));
        let own = term.items.iter().filter(|item| {
            part != PartKind::Decorator
                && matches!(
                    item.label.as_deref(),
                    Some("state" | "state_name" | "weight" | "scores" | "interval")
                )
        });
        let fields = kind
            .items
            .iter()
            .filter(|item| script.is_none() || item.label.as_deref() != Some("path"))
            .chain(own);
        let words = fields.map(|item| match item.label.as_deref() {
            Some(
                "key" | "test" | "behavior" | "path" | "name" | "method" | "properties" | "preset" | "tag",
            )
            | None => item.term.flat().replace('"', ""),
            Some(label) => format!("{label}: {}", item.term.flat().replace('"', "")),
        });
        let shown = script
            .as_ref()
            .and_then(|path| path.rsplit('/').next())
            .filter(|file| !file.is_empty())
            .unwrap_or(&kind.word);
        let summary =
            name.as_ref().map(|_| shown.to_owned()).into_iter().chain(words).collect::<Vec<_>>().join(", ");
        let title = name.unwrap_or(shown.into());
        let takes_children = part == PartKind::Node && takes_children(term);
        rows.push((
            term.span,
            OutlineRow {
                address: address.clone(),
                part,
                kind: kind.word.clone(),
                title,
                summary,
                takes_children,
                mistakes: Vec::new(),
            },
        ));
        for list in PartKind::ALL.map(PartKind::list).into_iter().filter(|_| part == PartKind::Node) {
            (0..term.get(list).map_or(0, |list| list.items.len()))
                .for_each(|index| self.add_rows(format!("{address}/{list}/{index}"), rows));
        }
    }

    /// Returns a part as RON that `insert` takes.
    pub fn copy(&self, address: &str) -> Result<String, String> {
        let mut all = RonTerm::default();
        all.items.extend(self.tree().clone().take(&self.find(address)?.0).map(RonItem::unlabelled));
        Ok(all.write_all())
    }

    /// Puts a part at `anchor`: before it if `side` is negative, after it if positive, and else into it.
    /// Where that cannot be, it goes to the nearest place that can. Returns its address.
    pub fn insert(&mut self, text: &str, anchor: &str, side: i32) -> Result<String, String> {
        let item = RonTerm::read_all(text)
            .ok()
            .filter(|all| all.items.len() == 1)
            .and_then(|mut all| all.items.pop());
        let refusal = "that is no node, decorator or service";
        let item = item.ok_or(refusal)?.unlabelled();
        let part = PartKind::of(&item.term).ok_or(refusal)?;
        let anchor = self.find(anchor)?;
        self.edit(|tree| {
            let place = make_room(tree, part, anchor, side)?;
            fill(tree, &place, item);
            Ok(address_of(&place))
        })
    }

    /// Moves a part that is in the tree, by the rules of `insert`.
    pub fn relocate(&mut self, address: &str, anchor: &str, side: i32) -> Result<String, String> {
        let (mut from, part) = self.find(address)?;
        let anchor = self.find(anchor)?;
        if anchor.0.starts_with(&from) {
            return Err("a part cannot go into itself".into());
        }
        self.edit(|tree| {
            let mut place = make_room(tree, part, anchor, side)?;
            shift(&mut from, &place, 1);
            let item = tree.take(&from).unwrap_or_default();
            shift(&mut place, &from, -1);
            fill(tree, &place, item);
            Ok(address_of(&place))
        })
    }

    /// The root can go only if it has one child, which takes its place.
    pub fn remove(&mut self, address: &str) -> Result<(), String> {
        let (place, _) = self.find(address)?;
        self.edit(|tree| {
            match tree.get("root").and_then(|root| root.get("children")).map(|children| &children.items[..]) {
                _ if place.len() > 1 => drop(tree.take(&place)),
                Some([only]) => tree.put(&place, only.term.clone()),
                _ => {
                    return Err("the root can be deleted only when it has one child to take its place".into());
                }
            }
            Ok(())
        })
    }

    /// Lists the keys that the tree declares, and then the built-in ones.
    pub fn keys(&self) -> Vec<KeyRow> {
        let own = self.tree().get("blackboard").into_iter().flat_map(|map| &map.items).filter_map(|item| {
            Some(KeyRow {
                name: unquoted(item.label.as_ref()?)?,
                kind: RonText::new(&item.term.items.first().unwrap_or(item).term.word).parse().ok(),
                is_shared: item.term.word == "Shared",
                is_built_in: false,
            })
        });
        own.chain(BUILT_IN_KEYS.iter().map(|&(name, kind)| KeyRow {
            name: name.into(),
            kind: Some(kind),
            is_built_in: true,
            is_shared: false,
        }))
        .collect()
    }

    /// Adds a key, or changes the one named `old`. Parts that use it follow a new name.
    pub fn set_key(&mut self, old: &str, name: &str, kind: ValueType) -> Result<(), String> {
        if name.is_empty() || name != old && self.keys().iter().any(|key| key.name == name) {
            return Err(if name.is_empty() {
                "a key needs a name".into()
            } else {
                format!("there is a key `{name}` already")
            });
        }
        let is_shared = self.keys().iter().any(|key| key.name == old && key.is_shared);
        self.edit(|tree| {
            let starting_values =
                tree.at_mut(&[label("starting_values")]).into_iter().flat_map(|map| &mut map.items);
            for item in starting_values.filter(|item| item.label == Some(quoted(old))) {
                item.label = Some(quoted(name));
            }
            let is_old = |word: &str| unquoted(word).is_some_and(|word| word == old);
            let mut declared = tree.at_mut(&[label("blackboard")]).into_iter().flat_map(|map| &mut map.items);
            if let Some(item) = declared.find(|item| item.label.as_deref().is_some_and(is_old)) {
                item.label = Some(quoted(name));
                tree.visit(&mut |field, term| {
                    let term = if term.word == "Key" {
                        term.at_mut(&[RonStep::Index(0)])
                    } else {
                        field.filter(|field| is_key_field(field)).map(|_| term)
                    };
                    if let Some(term) = term.filter(|term| is_old(&term.word)) {
                        term.word = quoted(name);
                    }
                });
            }
            tree.put(&[label("blackboard"), label(&quoted(name))], declaration(kind, is_shared));
            Ok(())
        })
    }

    pub fn set_key_shared(&mut self, name: &str, is_shared: bool) -> Result<(), String> {
        let kind =
            self.keys().into_iter().find(|key| key.name == name && !key.is_built_in).and_then(|key| key.kind);
        let kind = kind.ok_or(format!("the tree declares no key `{name}` of a known type"))?;
        self.edit(|tree| {
            tree.put(&[label("blackboard"), label(&quoted(name))], declaration(kind, is_shared));
            Ok(())
        })
    }

    pub fn remove_key(&mut self, name: &str) -> Result<(), String> {
        self.edit(|tree| {
            tree.take(&[label("starting_values"), label(&quoted(name))]);
            tree.take(&[label("blackboard"), label(&quoted(name))])
                .map(drop)
                .ok_or(format!("there is no key `{name}` to remove"))
        })
    }
}

fn declaration(kind: ValueType, is_shared: bool) -> RonTerm {
    RonTerm::of(&if is_shared { format!("Shared({kind:?})") } else { format!("{kind:?}") })
}

/// Adds an empty entry where a part is to go, and returns the steps to it.
fn make_room(
    tree: &mut RonTerm,
    part: PartKind,
    (mut anchor, mut anchor_part): (Vec<RonStep>, PartKind),
    mut side: i32,
) -> Result<Vec<RonStep>, String> {
    if anchor_part != part && anchor_part != PartKind::Node {
        anchor.truncate(anchor.len() - 2);
        anchor_part = PartKind::Node;
        side = 0;
    }
    let is_composite = tree.at(&anchor).is_some_and(takes_children);
    let goes_inside =
        anchor_part != part || part == PartKind::Node && (side == 0 && is_composite || anchor.len() == 1);
    if goes_inside && part == PartKind::Node && !is_composite {
        // A lone task at the root gets a sequence to share.
        let lone = tree.take(&anchor).ok_or("the tree has no root")?;
        tree.put(&anchor, RonTerm::of("(kind: Sequence, children: [0])"));
        fill(tree, &[label("root"), label("children"), RonStep::Index(0)], lone.unlabelled());
    }
    let (mut list, index) = match anchor.split_last() {
        Some((RonStep::Index(index), list)) if !goes_inside => {
            (list.to_vec(), index + usize::from(side >= 0))
        }
        _ => ([anchor, vec![label(part.list())]].concat(), usize::MAX),
    };
    if tree.at(&list).is_none() {
        tree.put(&list, RonTerm::of("[]"));
    }
    let items = &mut tree.at_mut(&list).filter(|list| list.is_list()).ok_or("its place is no list")?.items;
    list.push(RonStep::Index(index.min(items.len())));
    items.insert(index.min(items.len()), RonItem::default());
    Ok(list)
}

fn fill(tree: &mut RonTerm, place: &[RonStep], mut item: RonItem) {
    let Some((RonStep::Index(index), list)) = place.split_last() else { return };
    let parent = tree.at(&list[..list.len() - 1]).and_then(|parent| parent.get("kind"));
    let parent = parent.map_or("", |kind| &kind.word);
    if parent != "UtilitySelector" {
        item.term.take(&[label("scores")]);
    }
    if parent != "UtilitySelector" && parent != "RandomSelector" {
        item.term.take(&[label("weight")]);
    }
    if let Some(list) = tree.at_mut(list) {
        list.items[*index] = item;
    }
}

/// Keeps `place` on its part when an entry is added or taken at `changed`.
fn shift(place: &mut [RonStep], changed: &[RonStep], by: isize) {
    let Some((RonStep::Index(at), list)) = changed.split_last() else { return };
    if let (true, Some(RonStep::Index(index))) = (place.starts_with(list), place.get_mut(list.len()))
        && *index >= *at
    {
        *index = index.saturating_add_signed(by);
    }
}
