//! A tree's text while it is being edited. It may have mistakes, so long as it is RON.
//!
//! A part has an address such as `root/children/0/decorators/1`.

mod catalog;
mod form;
mod term;

use karst_base::{RonText, TextError};

pub use self::catalog::{CATALOG, Entry, Role};
pub use self::form::{FormField, Widget};
use self::term::{Item, Step, Term, quoted, unquoted};
use super::Tree;
use super::file::{ReadFile, check_header};
use crate::Kind;
use crate::blackboard::BUILT_IN;

/// The fields that name a key.
const KEY_FIELDS: [&str; 4] = ["key", "other", "around", "result"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Decorator,
    Service,
    Node,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Decorator, Self::Service, Self::Node];

    pub fn list(self) -> &'static str {
        ["decorators", "services", "children"][self as usize]
    }

    fn of(term: &Term) -> Option<Self> {
        match (term.get("kind"), term.get("interval")) {
            (Some(_), Some(_)) => Some(Self::Service),
            (Some(_), None) => Some(Self::Node),
            (None, _) => Entry::find(&term.word, true).map(|_| Self::Decorator),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub address: String,
    pub part: Part,
    pub kind: String,
    pub title: String,
    /// Its fields in a few words.
    pub summary: String,
    pub takes_children: bool,
    pub mistakes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct KeyRow {
    pub name: String,
    /// `None` if the text names no known type.
    pub kind: Option<Kind>,
    pub is_built_in: bool,
}

#[derive(Clone, Debug)]
pub struct Draft {
    text: String,
    /// Holds the tree as its one item.
    file: Term,
}

fn label(name: &str) -> Step {
    Step::Label(name.into())
}

fn address_of(steps: &[Step]) -> String {
    let word = |step: &Step| match step {
        Step::Label(label) => label.clone(),
        Step::Index(index) => index.to_string(),
    };
    steps.iter().map(word).collect::<Vec<_>>().join("/")
}

fn takes_children(node: &Term) -> bool {
    node.get("kind")
        .and_then(|kind| Entry::find(&kind.word, false))
        .is_some_and(|entry| entry.role == Role::Composite)
}

impl Draft {
    pub fn parse(text: &str) -> Result<Self, TextError> {
        let text = text.trim_start_matches('\u{feff}');
        check_header(RonText::new(text))?;
        let draft = Self { text: text.into(), file: Term::read_all(text)? };
        let has_root = draft.file.items.len() == 1 && draft.resolve("root").is_some();
        if has_root {
            Ok(draft)
        } else {
            Err(TextError::at(text, text, "a tree needs a `root` with a `kind`"))
        }
    }

    /// As it was read, until it is changed. From then on it is laid out in one way.
    pub fn text(&self) -> &str {
        &self.text
    }

    fn tree(&self) -> &Term {
        &self.file.items[0].term
    }

    /// On an error, nothing changes.
    fn edit<T>(&mut self, change: impl FnOnce(&mut Term) -> Result<T, String>) -> Result<T, String> {
        let mut file = self.file.clone();
        let outcome = change(&mut file.items[0].term)?;
        let text = file.write_all();
        if text != self.file.write_all() {
            *self = Self::parse(&text).map_err(|cause| cause.message)?;
        }
        Ok(outcome)
    }

    /// The steps to a part, what it is, and the steps to its kind.
    fn resolve(&self, address: &str) -> Option<(Vec<Step>, Part, Vec<Step>)> {
        let place: Vec<Step> =
            address.split('/').map(|word| word.parse().map_or_else(|_| label(word), Step::Index)).collect();
        let list = place.len().checked_sub(2).map(|list| &place[list]);
        let part = list.map_or(Some(Part::Node), |list| {
            Part::ALL.into_iter().find(|part| *list == label(part.list()))
        })?;
        let kind =
            [place.clone(), (part != Part::Decorator).then(|| label("kind")).into_iter().collect()].concat();
        self.tree().at(if list.is_some() { &place } else { &kind }).map(|_| (place, part, kind))
    }

    fn find(&self, address: &str) -> Result<(Vec<Step>, Part), String> {
        self.resolve(address)
            .map(|(place, part, _)| (place, part))
            .ok_or_else(|| format!("there is no part at `{address}`"))
    }

    /// Each node, then its decorators and services, then its children. Also the mistakes that are on none of them.
    pub fn outline(&self, path: &str, read: &mut ReadFile) -> (Vec<Row>, Vec<String>) {
        let (mut rows, mut others) = (Vec::new(), Vec::new());
        self.add_rows("root".into(), &mut rows);
        let line_starts: Vec<usize> =
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        for TextError { line, column, message } in Tree::mistakes(&self.text, path, read) {
            let start = line_starts.get(line - 1).copied().unwrap_or(0);
            let at = start + self.text[start..].chars().take(column - 1).map(char::len_utf8).sum::<usize>();
            match rows.iter_mut().rfind(|([first, end], _)| (*first..*end).contains(&at)) {
                Some((_, row)) => row.mistakes.push(message),
                None => others.push(format!("line {line}: {message}")),
            }
        }
        (rows.into_iter().map(|(_, row)| row).collect(), others)
    }

    fn add_rows(&self, address: String, rows: &mut Vec<([usize; 2], Row)>) {
        let Some((place, part, kind)) = self.resolve(&address) else { return };
        let (Some(term), kind) = (self.tree().at(&place), self.tree().at(&kind).cloned().unwrap_or_default())
        else {
            return;
        };
        let name = term.get("name").filter(|_| part == Part::Node).and_then(|name| unquoted(&name.word));
        let script = kind.get("path").filter(|_| kind.word == "Script").and_then(|path| unquoted(&path.word));
        let own = term.items.iter().filter(|item| {
            part != Part::Decorator && matches!(item.label.as_deref(), Some("state" | "weight" | "interval"))
        });
        let fields = kind
            .items
            .iter()
            .filter(|item| script.is_none() || item.label.as_deref() != Some("path"))
            .chain(own);
        let words = fields.map(|item| match item.label.as_deref() {
            Some("key" | "test" | "behavior" | "path" | "name" | "method" | "properties") | None => {
                item.term.flat().replace('"', "")
            }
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
        let takes_children = part == Part::Node && takes_children(term);
        rows.push((
            term.span,
            Row {
                address: address.clone(),
                part,
                kind: kind.word.clone(),
                title,
                summary,
                takes_children,
                mistakes: Vec::new(),
            },
        ));
        for list in Part::ALL.map(Part::list).into_iter().filter(|_| part == Part::Node) {
            (0..term.get(list).map_or(0, |list| list.items.len()))
                .for_each(|index| self.add_rows(format!("{address}/{list}/{index}"), rows));
        }
    }

    /// As RON that `insert` takes.
    pub fn copy(&self, address: &str) -> Result<String, String> {
        let mut all = Term::default();
        all.items.extend(self.tree().clone().take(&self.find(address)?.0).map(Item::unlabelled));
        Ok(all.write_all())
    }

    /// Puts a part at `anchor`: before it if `side` is negative, after it if positive, and else into it.
    /// Where that cannot be, it goes to the nearest place that can. Returns its address.
    pub fn insert(&mut self, text: &str, anchor: &str, side: i32) -> Result<String, String> {
        let item =
            Term::read_all(text).ok().filter(|all| all.items.len() == 1).and_then(|mut all| all.items.pop());
        let refusal = "that is no node, decorator or service";
        let item = item.ok_or(refusal)?.unlabelled();
        let (part, anchor) = (Part::of(&item.term).ok_or(refusal)?, self.find(anchor)?);
        self.edit(|tree| {
            let place = make_room(tree, part, anchor, side)?;
            fill(tree, &place, item);
            Ok(address_of(&place))
        })
    }

    /// Likewise, for a part that is in the tree.
    pub fn relocate(&mut self, address: &str, anchor: &str, side: i32) -> Result<String, String> {
        let ((mut from, part), anchor) = (self.find(address)?, self.find(anchor)?);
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

    /// Those that it declares, and then the built-in ones.
    pub fn keys(&self) -> Vec<KeyRow> {
        let own = self.tree().get("blackboard").into_iter().flat_map(|map| &map.items).filter_map(|item| {
            Some(KeyRow {
                name: unquoted(item.label.as_ref()?)?,
                kind: RonText::new(&item.term.word).parse().ok(),
                is_built_in: false,
            })
        });
        own.chain(BUILT_IN.iter().map(|&(name, kind)| KeyRow {
            name: name.into(),
            kind: Some(kind),
            is_built_in: true,
        }))
        .collect()
    }

    /// Adds a key, or changes the one named `old`. Parts that use it follow a new name.
    pub fn set_key(&mut self, old: &str, name: &str, kind: Kind) -> Result<(), String> {
        if name.is_empty() || name != old && self.keys().iter().any(|key| key.name == name) {
            return Err(if name.is_empty() {
                "a key needs a name".into()
            } else {
                format!("there is a key `{name}` already")
            });
        }
        self.edit(|tree| {
            let is_old = |word: &str| unquoted(word).is_some_and(|word| word == old);
            let mut declared = tree.at_mut(&[label("blackboard")]).into_iter().flat_map(|map| &mut map.items);
            if let Some(item) = declared.find(|item| item.label.as_deref().is_some_and(is_old)) {
                item.label = Some(quoted(name));
                tree.visit(&mut |field, term| {
                    let term = if term.word == "Key" {
                        term.at_mut(&[Step::Index(0)])
                    } else {
                        field.filter(|field| KEY_FIELDS.contains(field)).map(|_| term)
                    };
                    term.filter(|term| is_old(&term.word))
                        .into_iter()
                        .for_each(|term| term.word = quoted(name));
                });
            }
            tree.put(&[label("blackboard"), label(&quoted(name))], Term::of(&format!("{kind:?}")));
            Ok(())
        })
    }

    pub fn remove_key(&mut self, name: &str) -> Result<(), String> {
        self.edit(|tree| {
            tree.take(&[label("blackboard"), label(&quoted(name))])
                .map(drop)
                .ok_or(format!("there is no key `{name}` to remove"))
        })
    }
}

/// Adds an empty entry where a part is to go, and returns the steps to it.
fn make_room(
    tree: &mut Term,
    part: Part,
    (mut anchor, mut anchor_part): (Vec<Step>, Part),
    mut side: i32,
) -> Result<Vec<Step>, String> {
    if anchor_part != part && anchor_part != Part::Node {
        anchor.truncate(anchor.len() - 2);
        (anchor_part, side) = (Part::Node, 0);
    }
    let is_composite = tree.at(&anchor).is_some_and(takes_children);
    let goes_inside =
        anchor_part != part || part == Part::Node && (side == 0 && is_composite || anchor.len() == 1);
    if goes_inside && part == Part::Node && !is_composite {
        // A lone task at the root gets a sequence to share.
        let lone = tree.take(&anchor).ok_or("the tree has no root")?;
        tree.put(&anchor, Term::of("(kind: Sequence, children: [0])"));
        fill(tree, &[label("root"), label("children"), Step::Index(0)], lone.unlabelled());
    }
    let (mut list, index) = match anchor.split_last() {
        Some((Step::Index(index), list)) if !goes_inside => (list.to_vec(), index + usize::from(side >= 0)),
        _ => ([anchor, vec![label(part.list())]].concat(), usize::MAX),
    };
    if tree.at(&list).is_none() {
        tree.put(&list, Term::of("[]"));
    }
    let items = &mut tree.at_mut(&list).filter(|list| list.is_list()).ok_or("its place is no list")?.items;
    list.push(Step::Index(index.min(items.len())));
    items.insert(index.min(items.len()), Item::default());
    Ok(list)
}

fn fill(tree: &mut Term, place: &[Step], mut item: Item) {
    let Some((Step::Index(index), list)) = place.split_last() else { return };
    let parent = tree.at(&list[..list.len() - 1]).and_then(|parent| parent.get("kind"));
    if parent.is_none_or(|kind| kind.word != "RandomSelector") {
        item.term.take(&[label("weight")]);
    }
    tree.at_mut(list).into_iter().for_each(|list| list.items[*index] = item.clone());
}

/// Keeps `place` on its part when an entry is added or taken at `changed`.
fn shift(place: &mut [Step], changed: &[Step], by: isize) {
    let Some((Step::Index(at), list)) = changed.split_last() else { return };
    if let (true, Some(Step::Index(index))) = (place.starts_with(list), place.get_mut(list.len()))
        && *index >= *at
    {
        *index = index.saturating_add_signed(by);
    }
}
