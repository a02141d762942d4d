//! Reads the nodes of a tree from RON, with the subtrees that they take in.

use std::sync::{Arc, LazyLock};

use karst_base::{RonText, TextError, Unparsed, check_range};

use crate::catalog::PartCategory;
use crate::task_support::compiler::{CompileResult, TaskCompiler, check_seconds};
use crate::tasks::TASK_CATALOG;
use crate::tree::definition::{
    AbortMode, BehaviorTree, Decorator, DecoratorRule, NodeBehavior, Service, TreeNode,
};
use crate::tree::file::decorators::compile_decorator;
use crate::tree::file::kind::KindFields;
use crate::tree::file::syntax::{NodeSyntax, ServiceSyntax, TreeHeader, TreeSyntax};

const NEWEST_VERSION: u32 = 1;
const MAX_DEPTH: usize = 24;
const MAX_NODES: usize = 10_000;
const MAX_MISTAKES: usize = 200;
const MAX_KEYS: usize = 1000;
/// One node can have this many decorators, and as many services.
const MAX_DECORATORS: usize = 64;
/// A subtree counts toward this limit each time that it is used.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// Gives the text of a file, or why it cannot.
pub(crate) type ReadFile<'a> = dyn FnMut(&str) -> Result<String, String> + 'a;

/// The tree that a debt collector runs when it is given no other.
pub static DEFAULT_TREE: LazyLock<Arc<BehaviorTree>> = LazyLock::new(|| {
    let text = include_str!("../../../../../addons/karst/trees/debt_collector.ron");
    Arc::new(BehaviorTree::parse(text).expect("the built-in tree is tested"))
});

/// A tree that waits for ever.
pub static IDLE_TREE: LazyLock<Arc<BehaviorTree>> = LazyLock::new(|| {
    let text = r#"(version: 1, root: (name: "No tree", kind: Wait(seconds: 1e6)))"#;
    Arc::new(BehaviorTree::parse(text).expect("the idle tree is tested"))
});

impl BehaviorTree {
    /// Reads a tree that has no subtrees.
    pub fn parse(text: &str) -> Result<Self, TextError> {
        Self::parse_file(text, "", &mut |path| Err(format!("cannot open {path}")))
    }

    /// Relative paths in `text` start from the folder of `path`.
    pub fn parse_file(text: &str, path: &str, read: &mut ReadFile) -> Result<Self, TextError> {
        let mut reader = TreeReader::new(path, read);
        reader.add_file(text, None, 1)?;
        let TaskCompiler { schema, files, has_moving_tasks, calls_scene, .. } = reader.compiler;
        Ok(Self { schema: Arc::new(schema), files, has_moving_tasks, calls_scene, ..reader.tree })
    }

    /// Returns all mistakes, where `parse_file` stops at the first.
    pub(crate) fn mistakes(text: &str, path: &str, read: &mut ReadFile) -> Vec<TextError> {
        let mut reader = TreeReader { mistakes: Some(Vec::new()), ..TreeReader::new(path, read) };
        let last = reader.add_file(text, None, 1).err();
        reader.mistakes.into_iter().flatten().chain(last).collect()
    }
}

pub(crate) fn check_header(file: RonText) -> Result<(), TextError> {
    file.check_version(file.parse::<TreeHeader>()?.version, NEWEST_VERSION).map(drop)
}

struct TreeReader<'r> {
    tree: BehaviorTree,
    compiler: TaskCompiler,
    bytes: usize,
    read: &'r mut ReadFile<'r>,
    /// If there is a list, reading goes on after a mistake, and the resulting tree is of no use.
    mistakes: Option<Vec<TextError>>,
}

fn locate_mistake<'a, T>(
    file: RonText<'a>,
    part: Unparsed<'a>,
    checked: CompileResult<T>,
) -> Result<T, TextError> {
    checked.map_err(|cause| file.error_at(part, cause.to_string()))
}

impl<'r> TreeReader<'r> {
    fn new(path: &str, read: &'r mut ReadFile<'r>) -> Self {
        Self {
            tree: BehaviorTree::default(),
            compiler: TaskCompiler::new(path),
            bytes: 0,
            read,
            mistakes: None,
        }
    }

    /// Collects a mistake if mistakes are being listed. A subtree's first is passed up to the node that names it.
    fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, TextError>,
    ) -> Result<Option<T>, TextError> {
        let open = self.compiler.open_files.len();
        let outcome = work(self);
        self.compiler.open_files.truncate(open);
        match (outcome, &mut self.mistakes) {
            (Err(mistake), Some(mistakes)) if open == 1 && mistakes.len() < MAX_MISTAKES => {
                mistakes.push(mistake);
                Ok(None)
            }
            (outcome, _) => outcome.map(Some),
        }
    }

    fn add_file(&mut self, text: &str, parent: Option<usize>, depth: usize) -> Result<(), TextError> {
        let file = RonText::new(text);
        check_header(file)?;
        let TreeSyntax { blackboard, root, .. } = file.parse()?;
        for (name, part) in blackboard {
            self.attempt(|reader| {
                locate_mistake(
                    file,
                    part,
                    reader.compiler.schema.declare(&name, file.parse_part(part)?).map_err(Into::into),
                )
            })?;
            let count = check_range("the number of keys", self.compiler.schema.key_count(), 0..=MAX_KEYS);
            locate_mistake(file, part, count.map_err(Into::into))?;
        }
        self.add_node(file, root, parent, depth)
    }

    fn add_node<'a>(
        &mut self,
        file: RonText<'a>,
        part: Unparsed<'a>,
        parent: Option<usize>,
        depth: usize,
    ) -> Result<(), TextError> {
        let text: NodeSyntax = file.parse_part(part)?;
        locate_mistake(
            file,
            part,
            check_range("the depth of the tree", depth, 1..=MAX_DEPTH).map_err(Into::into),
        )?;
        self.attempt(|reader| locate_mistake(file, part, reader.check_shape(&text, parent)))?;
        let index = self.tree.nodes.len();
        let kind_name = text.kind.name;
        let mut subtree = None;
        let behavior = match text.kind.fields {
            KindFields::Selector => NodeBehavior::Selector,
            KindFields::Sequence => NodeBehavior::Sequence,
            KindFields::RandomSelector => NodeBehavior::RandomSelector,
            KindFields::SimpleParallel(parallel) => NodeBehavior::SimpleParallel(parallel.finish),
            // With one child, a selector passes on its result and does nothing else.
            KindFields::Subtree(syntax) => {
                subtree = Some(syntax.path);
                NodeBehavior::Selector
            }
            KindFields::Task(task) => self
                .attempt(|reader| locate_mistake(file, part, task.compile(&mut reader.compiler)))?
                .map_or(NodeBehavior::Selector, NodeBehavior::Task),
        };
        let BehaviorTree { decorators, services, observers, .. } = &self.tree;
        self.tree.nodes.push(TreeNode {
            name: text.name.unwrap_or_else(|| kind_name.to_owned()),
            kind_name,
            behavior,
            parent,
            end: 0,
            state: text.state,
            weight: text.weight.unwrap_or(1.0),
            decorators: decorators.len()..decorators.len() + text.decorators.len(),
            services: services.len()..services.len() + text.services.len(),
            observers: observers.len()..0,
        });
        for part in text.decorators {
            self.attempt(|reader| {
                let rule = compile_decorator(&mut reader.compiler, file.parse_part(part)?);
                locate_mistake(
                    file,
                    part,
                    rule.and_then(|(rule, aborts)| reader.add_decorator(index, rule, aborts)),
                )
            })?;
        }
        for part in text.services {
            let service =
                self.attempt(|reader| locate_mistake(file, part, reader.service(file.parse_part(part)?)))?;
            self.tree.services.extend(service);
        }
        if let Some(path) = subtree {
            self.attempt(|reader| locate_mistake(file, part, reader.add_subtree(&path, index, depth + 1)))?;
        }
        for child in text.children {
            self.attempt(|reader| reader.add_node(file, child, Some(index), depth + 1))?;
        }
        self.tree.nodes[index].end = self.tree.nodes.len();
        self.tree.nodes[index].observers.end = self.tree.observers.len();
        Ok(())
    }

    fn check_shape(&self, text: &NodeSyntax, parent: Option<usize>) -> CompileResult<()> {
        check_range("the number of nodes", self.tree.nodes.len() + 1, 1..=MAX_NODES)?;
        check_range("the number of decorators on a node", text.decorators.len(), 0..=MAX_DECORATORS)?;
        check_range("the number of services on a node", text.services.len(), 0..=MAX_DECORATORS)?;
        if let Some(weight) = text.weight {
            check_range("weight", weight, 0.0..=1e9)?;
            if !matches!(
                parent.map(|parent| &self.tree.nodes[parent].behavior),
                Some(NodeBehavior::RandomSelector)
            ) {
                return Err("only the children of a RandomSelector have a weight".into());
            }
        }
        match (&text.kind.fields, text.children.len()) {
            (KindFields::Selector | KindFields::Sequence | KindFields::RandomSelector, 0) => {
                Err(format!("a {} needs at least one child", text.kind.name).into())
            }
            (KindFields::Selector | KindFields::Sequence | KindFields::RandomSelector, _)
            | (KindFields::SimpleParallel(_), 2) => Ok(()),
            (KindFields::SimpleParallel(_), _) => {
                Err("a SimpleParallel needs two children: the main one, then the background".into())
            }
            (_, 0) => Ok(()),
            _ => Err("only a Selector, Sequence, RandomSelector or SimpleParallel can have children".into()),
        }
    }

    fn add_decorator(&mut self, node: usize, rule: DecoratorRule, aborts: AbortMode) -> CompileResult<()> {
        let BehaviorTree { nodes, decorators, observers, .. } = &mut self.tree;
        let is_loop = |rule: &DecoratorRule| matches!(rule, DecoratorRule::Loop(_));
        if is_loop(&rule)
            && decorators[nodes[node].decorators.start..].iter().any(|other| is_loop(&other.rule))
        {
            return Err("a node can have only one loop".into());
        }
        if aborts.lower_priority() {
            let parent = nodes[node].parent.map(|parent| &nodes[parent]);
            if let Some(TreeNode { kind_name, .. }) =
                parent.filter(|parent| !matches!(parent.behavior, NodeBehavior::Selector))
            {
                let advice = "use `aborts: Self`, or a Selector";
                return Err(format!("the children of a {kind_name} have no priorities; {advice}").into());
            }
            observers.push(decorators.len());
        }
        decorators.push(Decorator { node, rule, aborts });
        Ok(())
    }

    fn add_subtree(&mut self, path: &str, parent: usize, depth: usize) -> CompileResult<()> {
        let path = self.compiler.file_path(path)?;
        if self.compiler.open_files.contains(&path) {
            return Err(format!("{path} includes itself").into());
        }
        let text = (self.read)(&path)?;
        self.bytes = check_range("the size of all subtrees", self.bytes + text.len(), 0..=MAX_TEXT_BYTES)?;
        self.compiler.open_files.push(path.clone());
        self.add_file(&text, Some(parent), depth).map_err(|cause| format!("in {path}, {cause}"))?;
        self.compiler.open_files.pop();
        Ok(())
    }

    fn service(
        &mut self,
        ServiceSyntax { kind, interval, deviation }: ServiceSyntax,
    ) -> CompileResult<Service> {
        check_seconds("interval", interval, deviation)?;
        let services = TASK_CATALOG.iter().filter(|entry| entry.category == PartCategory::TaskOrService);
        let names: Vec<_> = services.map(|entry| entry.kind).collect();
        match kind.fields {
            KindFields::Task(task) if names.contains(&kind.name) => {
                Ok(Service { task: task.compile(&mut self.compiler)?, interval, deviation })
            }
            _ => Err(format!("{} cannot be a service; these can: {}", kind.name, names.join(", ")).into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistakes_name_their_line_and_cause() {
        let wait = "kind: Wait(seconds: 1)";
        for (node, cause) in [
            ("kind: Dance".to_owned(), "Selector"),
            (format!("{wait}, colour: 1"), "decorators"),
            ("kind: Wait(secs: 1)".into(), "seconds"),
            ("kind: Wait(seconds: NaN)".into(), "seconds is NaN"),
            ("kind: Wait(seconds: 1, deviation: 2)".into(), "deviation"),
            ("kind: Wait(10.0)".into(), "`name: value`"),
            ("kind: CallMethod(method: \"\")".into(), "needs a `method`"),
            ("kind: SetKey(key: \"\", value: Unset)".into(), "needs a key"),
            ("kind: Selector".into(), "at least one child"),
            (format!("{wait}, children: [({wait})]"), "can have children"),
            ("kind: MoveTo(key: \"hom\")".into(), "`home_position`"),
            ("kind: MoveTo(key: \"searching\")".into(), "of type Bool, not Vector or Object"),
            ("kind: Steer(behavior: Flee)".into(), "Flee needs a `key`"),
            ("kind: Steer(behavior: Wander, distance: -1)".into(), "distance"),
            ("kind: Subtree(path: \"a.ron\")".into(), "a.ron"),
            (format!("kind: SimpleParallel(), children: [({wait})]"), "two children"),
            (format!("{wait}, weight: 2"), "RandomSelector"),
            (format!("{wait}, decorators: [LoopForever, Loop(times: 2)]"), "one loop"),
            (format!("{wait}, decorators: [Chance(probability: 2)]"), "probability"),
            (
                format!("{wait}, decorators: [Compare(key: \"target\", test: Equals, other: \"suspicion\")]"),
                "Float",
            ),
            (format!("{wait}, services: [({wait}, interval: 1)]"), "cannot be a service"),
            ("kind: FindPatrolPoint(key: \"home_position\")".into(), "built in"),
            (format!("{wait}, decorators: [Blackboard(key: \"target\", aborts: Both)]"), "no priorities"),
            (format!("{wait}, decorators: [Blackboard(key: \"target\", test: Below(1))]"), "not a number"),
            (format!("{wait}, services: [(kind: CatchTarget, interval: -1)]"), "interval"),
        ] {
            let text = format!("(version: 1,\nroot: (kind: Sequence, children: [\n({node})]))");
            let error = BehaviorTree::parse(&text).unwrap_err();
            assert!(error.line == 3 && error.message.contains(cause), "{node}: {error}");
        }
    }

    #[test]
    fn a_newer_file_is_reported_as_newer() {
        assert!(
            BehaviorTree::parse("(novelty: [1], version: 2)")
                .unwrap_err()
                .message
                .contains("format version 2")
        );
    }

    #[test]
    fn depth_is_allowed_up_to_its_limit() {
        let nested = |depth: usize| {
            let open = "(kind: Selector, children: [".repeat(depth - 1);
            let close = "])".repeat(depth - 1);
            BehaviorTree::parse(&format!("(version: 1, root: {open}(kind: Wait(seconds: 1)){close})"))
        };
        nested(MAX_DEPTH).unwrap();
        assert!(nested(MAX_DEPTH + 1).unwrap_err().message.contains("depth"));
        assert!(nested(100_000).unwrap_err().message.contains("too deeply"));
    }

    #[test]
    fn every_truncation_of_the_default_tree_is_an_error() {
        let text = include_str!("../../../../../addons/karst/trees/debt_collector.ron").trim_end();
        assert!((0..text.len()).all(|length| BehaviorTree::parse(&text[..length]).is_err()));
        BehaviorTree::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    }

    fn parse_among(files: &[(&str, &str)]) -> Result<BehaviorTree, TextError> {
        let text = |root: &str| format!("(version: 1, blackboard: {{\"a\": Int}},\nroot: ({root}))");
        let mut read = |path: &str| {
            files.iter().find(|file| file.0 == path).map(|file| text(file.1)).ok_or("no such file".to_owned())
        };
        BehaviorTree::parse_file(&text(files[0].1), files[0].0, &mut read)
    }

    #[test]
    fn a_subtree_is_found_from_the_file_that_names_it() {
        let tree = parse_among(&[
            ("res://ai/main.ron", r#"kind: Subtree(path: "../parts/./a.ron")"#),
            ("res://parts/a.ron", r#"kind: Subtree(path: "b.ron")"#),
            ("res://parts/b.ron", r#"kind: Script(path: "res://c.gd")"#),
        ]);
        assert_eq!(tree.unwrap().files(), ["res://parts/a.ron", "res://parts/b.ron", "res://c.gd"]);
    }

    #[test]
    fn a_mistake_in_a_subtree_names_both_places() {
        for (inner, cause) in
            [("kind: Dance", "Dance"), (r#"kind: Subtree(path: "a.ron")"#, "includes itself")]
        {
            let error =
                parse_among(&[("res://a.ron", r#"kind: Subtree(path: "b.ron")"#), ("res://b.ron", inner)]);
            let error = error.unwrap_err();
            assert!(error.line == 2 && error.message.starts_with("in res://b.ron, line 2"), "{error}");
            assert!(error.message.contains(cause), "{error}");
        }
    }

    #[test]
    fn the_idle_tree_is_one_task() {
        assert_eq!(IDLE_TREE.nodes.len(), 1);
    }
}
