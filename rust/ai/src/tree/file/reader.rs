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

use super::kind::SubtreeSyntax;
use super::parameters::{Arguments, with_arguments};
use super::syntax::SharedKeySyntax;
use crate::blackboard::BlackboardSchema;
use crate::task_support::compiler::ValueSyntax;
use crate::tree::definition::TreeSource;
use crate::tree::utility::Consideration;

const NEWEST_VERSION: u32 = 1;
const MAX_DEPTH: usize = 24;
const MAX_NODES: usize = 10_000;
const MAX_MISTAKES: usize = 200;
pub(crate) const MAX_KEYS: usize = 1000;
/// One node can have this many decorators, and as many services.
const MAX_DECORATORS: usize = 64;
/// A subtree counts toward this limit each time that it is used.
pub(super) const MAX_TEXT_BYTES: usize = 16 << 20;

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
        reader.add_file(text, &Arguments::new(), None, 1)?;
        reader.tree.source.path = path.into();
        reader.tree.source.text = text.into();
        Ok(reader.finish())
    }

    /// Reads it again, to run inside a tree that has these keys. Its own keys come after those.
    pub(crate) fn joined_to(
        &self,
        schema: &BlackboardSchema,
        first_script_index: usize,
    ) -> Result<Self, String> {
        let TreeSource { path, text, subtrees } = &self.source;
        let mut read = |path: &str| subtrees.get(path).cloned().ok_or_else(|| format!("cannot open {path}"));
        let mut reader = TreeReader::new(path, &mut read);
        reader.compiler.schema = schema.clone();
        reader.compiler.script_count = first_script_index;
        reader.add_file(text, &Arguments::new(), None, 1).map_err(|cause| format!("in {path}, {cause}"))?;
        if reader.compiler.uses_slots {
            return Err(format!("{path} runs in a slot, so it cannot claim or use another"));
        }
        Ok(reader.finish())
    }

    /// Returns all mistakes, where `parse_file` stops at the first.
    pub(crate) fn mistakes(text: &str, path: &str, read: &mut ReadFile) -> Vec<TextError> {
        let mut reader = TreeReader { mistakes: Some(Vec::new()), ..TreeReader::new(path, read) };
        let last = reader.add_file(text, &Arguments::new(), None, 1).err();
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

    fn finish(self) -> BehaviorTree {
        let TaskCompiler { schema, files, has_moving_tasks, calls_scene, .. } = self.compiler;
        BehaviorTree { schema: Arc::new(schema), files, has_moving_tasks, calls_scene, ..self.tree }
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

    fn add_file(
        &mut self,
        text: &str,
        arguments: &Arguments,
        parent: Option<usize>,
        depth: usize,
    ) -> Result<(), TextError> {
        check_header(RonText::new(text))?;
        let text = with_arguments(text, arguments)?;
        let file = RonText::new(&text);
        let TreeSyntax { blackboard, starting_values, root, .. } = file.parse()?;
        for (name, part) in blackboard {
            self.attempt(|reader| reader.declare_key(file, &name, part))?;
            let count = check_range("the number of keys", self.compiler.schema.key_count(), 0..=MAX_KEYS);
            locate_mistake(file, part, count.map_err(Into::into))?;
        }
        for (name, part) in starting_values {
            self.attempt(|reader| {
                locate_mistake(file, part, reader.set_starting_value(&name, file.parse_part(part)?))
            })?;
        }
        self.add_node(file, root, parent, depth)
    }

    fn declare_key<'a>(
        &mut self,
        file: RonText<'a>,
        name: &str,
        part: Unparsed<'a>,
    ) -> Result<(), TextError> {
        let schema = &mut self.compiler.schema;
        let declared = if part.text().starts_with("Shared") {
            let SharedKeySyntax::Shared(kind) = file.parse_part(part)?;
            schema.declare(name, kind).and_then(|()| schema.share(name))
        } else {
            schema.declare(name, file.parse_part(part)?)
        };
        locate_mistake(file, part, declared.map_err(Into::into))
    }

    fn set_starting_value(&mut self, name: &str, value: ValueSyntax) -> CompileResult<()> {
        let value = value.literal().map_err(|_| format!("the starting value of `{name}` cannot be a Key"))?;
        Ok(self.compiler.schema.start_with(name, value)?)
    }

    fn nearest_sequence(&self, node: Option<usize>) -> Option<usize> {
        let nodes = &self.tree.nodes;
        std::iter::successors(node, |&node| nodes[node].parent)
            .find(|&node| matches!(nodes[node].behavior, NodeBehavior::Sequence))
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
        self.compiler.claim_scope = self.nearest_sequence(parent);
        let scores = self.attempt(|reader| {
            let scores = text.scores.into_iter().map(|score| Consideration::compile(score, &reader.compiler));
            locate_mistake(file, part, scores.collect())
        })?;
        let behavior = match text.kind.fields {
            KindFields::Selector => NodeBehavior::Selector,
            KindFields::Sequence => NodeBehavior::Sequence,
            KindFields::RandomSelector => NodeBehavior::RandomSelector,
            KindFields::SimpleParallel(parallel) => NodeBehavior::SimpleParallel(parallel.finish),
            KindFields::Parallel(parallel) => NodeBehavior::Parallel(parallel.until),
            KindFields::UtilitySelector(syntax) => NodeBehavior::UtilitySelector { inertia: syntax.inertia },
            // With one child, a selector passes on its result and does nothing else.
            KindFields::Subtree(syntax) => {
                subtree = Some(syntax);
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
            state_name: text.state_name.map(Arc::from),
            scores: scores.unwrap_or_default(),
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
        self.compiler.claim_scope = Some(index);
        for part in text.services {
            let service =
                self.attempt(|reader| locate_mistake(file, part, reader.service(file.parse_part(part)?)))?;
            self.tree.services.extend(service);
        }
        if let Some(subtree) = subtree {
            self.attempt(|reader| {
                locate_mistake(file, part, reader.add_subtree(&subtree, index, depth + 1))
            })?;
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
        let parent = parent.map(|parent| &self.tree.nodes[parent].behavior);
        let is_scored = matches!(parent, Some(NodeBehavior::UtilitySelector { .. }));
        if let Some(weight) = text.weight {
            check_range("weight", weight, 0.0..=1e9)?;
            if !is_scored && !matches!(parent, Some(NodeBehavior::RandomSelector)) {
                return Err("only the children of a RandomSelector or a UtilitySelector have a weight".into());
            }
        }
        check_range("the number of scores on a node", text.scores.len(), 0..=MAX_DECORATORS)?;
        if !is_scored && !text.scores.is_empty() {
            return Err("only the children of a UtilitySelector have scores".into());
        }
        if text.state_name.as_ref().is_some_and(String::is_empty) {
            return Err("a `state_name` cannot be empty".into());
        }
        if let KindFields::UtilitySelector(syntax) = &text.kind.fields {
            check_range("inertia", syntax.inertia, 0.0..=1e9)?;
        }
        match (&text.kind.fields, text.children.len()) {
            (KindFields::Task(_) | KindFields::Subtree(_), 0) | (KindFields::SimpleParallel(_), 2) => Ok(()),
            (KindFields::Task(_) | KindFields::Subtree(_), _) => {
                Err("only a selector, a sequence or a parallel can have children".into())
            }
            (KindFields::SimpleParallel(_), _) => {
                Err("a SimpleParallel needs two children: the main one, then the background".into())
            }
            (_, 0) => Err(format!("a {} needs at least one child", text.kind.name).into()),
            _ => Ok(()),
        }
    }

    fn add_decorator(&mut self, node: usize, rule: DecoratorRule, aborts: AbortMode) -> CompileResult<()> {
        let BehaviorTree { nodes, decorators, observers, .. } = &mut self.tree;
        let is_loop =
            |rule: &DecoratorRule| matches!(rule, DecoratorRule::Loop(_) | DecoratorRule::ForEach { .. });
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

    fn add_subtree(&mut self, subtree: &SubtreeSyntax, parent: usize, depth: usize) -> CompileResult<()> {
        let path = self.compiler.file_path(&subtree.path)?;
        if self.compiler.open_files.contains(&path) {
            return Err(format!("{path} includes itself").into());
        }
        let text = (self.read)(&path)?;
        self.bytes = check_range("the size of all subtrees", self.bytes + text.len(), 0..=MAX_TEXT_BYTES)?;
        self.compiler.open_files.push(path.clone());
        self.add_file(&text, &subtree.parameters, Some(parent), depth)
            .map_err(|cause| format!("in {path}, {cause}"))?;
        self.compiler.open_files.pop();
        self.tree.source.subtrees.insert(path, text);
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
mod tests;
