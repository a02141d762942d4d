use karst_base::Stream;
use proptest::prelude::*;

use std::sync::Arc;

use super::host::{NodeAttachment, TreeHost};
use super::saved::SavedRun;
use super::trace::TraceEvent;
use super::traversal::TreeRunner;
use crate::claims::TokenRule;
use crate::conditions::Condition;
use crate::task_support::task::TaskMemory;
use crate::tasks::Task;
use crate::{BehaviorTree, Blackboard, BlackboardValue, NodeResult, TaskStatus};
use crate::{BlackboardKey, ScriptCall, ScriptHook};

/// Tasks are waits, known by their `seconds`. 1 to 9 run for ever, 10 to 19 succeed, and 20 to 29 fail.
/// 30 to 39 succeed on their third tick, and 40 to 49 fail on it. Scripts log their hooks, and hold.
struct LoggingHost {
    board: Blackboard,
    log: Vec<String>,
    now: f64,
    random: Stream,
    /// It is interrupted once the log is this long.
    max_log_length: usize,
}

fn number(task: &Task) -> u32 {
    let Task::Wait(wait) = task else { panic!("{task:?}") };
    wait.seconds as u32
}

fn script_index(attachment: NodeAttachment) -> Option<usize> {
    match attachment {
        NodeAttachment::Condition(Condition::Script(call)) => Some(call.index),
        NodeAttachment::Service(Task::Script(script)) => Some(script.0.index),
        _ => None,
    }
}

impl TreeHost for LoggingHost {
    fn now(&self) -> f64 {
        self.now
    }

    fn draw(&mut self) -> f32 {
        self.random.between(0.0, 1.0)
    }

    fn holds(&mut self, condition: &Condition) -> bool {
        if let Condition::IsSet(key) = *condition { self.board.get(key).is_set() } else { true }
    }

    fn enter(&mut self, _: usize, task: &Task, _: &mut TaskMemory) {
        self.log.push(format!("+{}", number(task)));
    }

    fn tick(&mut self, _: usize, task: &Task, memory: &mut TaskMemory, _: f32) -> TaskStatus {
        memory.counter += 1;
        match number(task) / 10 {
            0 => TaskStatus::Running,
            3.. if memory.counter < 3 => TaskStatus::Running,
            tens => (tens % 2 == 1).into(),
        }
    }

    fn exit(&mut self, _: usize, task: &Task) {
        self.log.push(format!("-{}", number(task)));
    }

    fn serve(&mut self, _: &Task, _: f32) {
        self.log.push("serve".into());
    }

    fn resume(&mut self, _: &Task) {}

    fn enter_attachment(&mut self, attachment: NodeAttachment) {
        self.log.extend(script_index(attachment).map(|index| format!("+script{index}")));
    }

    fn exit_attachment(&mut self, attachment: NodeAttachment) {
        self.log.extend(script_index(attachment).map(|index| format!("-script{index}")));
    }

    fn release_claims(&mut self, _: usize) {}

    fn measure(&mut self, key: BlackboardKey) -> Option<f32> {
        Some(self.board.get(key).is_set().into())
    }

    fn load_item(&mut self, _: BlackboardKey, _: usize, _: BlackboardKey) -> Option<bool> {
        None
    }

    fn is_token_free(&mut self, _: &TokenRule) -> bool {
        true
    }

    fn take_token(&mut self, _: usize, _: &TokenRule) -> bool {
        true
    }

    fn run_script(&mut self, _: &ScriptCall, _: ScriptHook) -> TaskStatus {
        TaskStatus::Failed
    }

    fn is_interrupted(&self) -> bool {
        self.log.len() >= self.max_log_length
    }
}

struct RunnerRig(TreeRunner, LoggingHost);

impl RunnerRig {
    fn new(root: &str) -> Self {
        let text = format!(r#"(version: 1, blackboard: {{"a": Bool, "b": Bool}}, root: ({root}))"#);
        let tree = BehaviorTree::parse(&text).unwrap();
        let board = Blackboard::new(&tree.schema);
        let random = Stream::new(1, "");
        Self(
            TreeRunner::new(Arc::new(tree)),
            LoggingHost { board, log: Vec::new(), now: 0.0, random, max_log_length: usize::MAX },
        )
    }

    /// Sets the keys named in `keys`, clears the others, and ticks a quarter second.
    fn step(&mut self, keys: &str) {
        for key in ["a", "b"] {
            self.1.board.set_named(key, BlackboardValue::Bool(keys.contains(key))).unwrap();
        }
        self.1.now += 0.25;
        self.0.tick(&mut self.1, 0.25);
    }

    /// The same, and tells what happened.
    fn tick(&mut self, keys: &str) -> String {
        self.step(keys);
        std::mem::take(&mut self.1.log).join(" ")
    }

    fn ticks<const N: usize>(root: &str) -> [String; N] {
        let mut rig = Self::new(root);
        [(); N].map(|()| rig.tick(""))
    }
}

fn task(number: u32) -> String {
    format!("kind: Wait(seconds: {number})")
}

fn composite(kind: &str, children: &[String]) -> String {
    format!("kind: {kind}, children: [({})]", children.join("), ("))
}

fn guarded(node: String, key: &str, aborts: &str) -> String {
    format!(r#"decorators: [Blackboard(key: "{key}", aborts: {aborts})], {node}"#)
}

#[test]
fn a_trace_tells_results_from_aborts_and_records_only_while_it_is_wanted() {
    let mut rig =
        RunnerRig::new(&composite("Selector", &[guarded(task(10), "a", "Both"), task(20), task(1)]));
    rig.step("");
    assert_eq!(rig.0.trace(0.25).events, []);
    rig.step("a");
    let endings =
        [(0.0, 0, NodeResult::Succeeded), (0.0, 1, NodeResult::Succeeded), (0.0, 3, NodeResult::Aborted)];
    assert_eq!(rig.0.trace(0.5).events, endings.map(|(age, node, result)| TraceEvent { age, node, result }));
    rig.step("");
    let nodes: Vec<_> = rig
        .0
        .trace(0.75)
        .nodes
        .into_iter()
        .map(|node| (node.depth, node.is_running, node.last_result))
        .collect();
    assert_eq!(
        nodes[1..],
        [
            (1, false, Some(NodeResult::Blocked)),
            (1, false, Some(NodeResult::Failed)),
            (1, true, Some(NodeResult::Aborted))
        ]
    );
    rig.0.recorder.stop();
    rig.step("a");
    assert_eq!(rig.0.trace(1.0).events, []);
}

#[test]
fn a_sequence_stops_at_a_failure_and_a_selector_at_a_success() {
    let children = [task(10), task(20), task(11)];
    assert_eq!(RunnerRig::new(&composite("Sequence", &children)).tick(""), "+10 -10 +20 -20");
    assert_eq!(RunnerRig::new(&composite("Selector", &children[1..])).tick(""), "+20 -20 +11 -11");
}

#[test]
fn a_finished_tree_starts_again_once_a_tick() {
    let mut rig = RunnerRig::new(&task(10));
    assert_eq!([rig.tick(""), rig.tick("")], ["+10 -10", "+10 -10"]);
}

#[test]
fn each_abort_mode_interrupts_what_it_names() {
    for (aborts, when_cleared, when_set) in
        [("None", "", ""), ("Self", "-1 +2", ""), ("LowerPriority", "", "-2 +1"), ("Both", "-1 +2", "-2 +1")]
    {
        let tree = composite("Selector", &[guarded(task(1), "a", aborts), task(2)]);
        let mut high = RunnerRig::new(&tree);
        let mut low = RunnerRig::new(&tree);
        assert_eq!([high.tick("a"), high.tick("")], ["+1", when_cleared], "{aborts}");
        assert_eq!([low.tick(""), low.tick("a")], ["+2", when_set], "{aborts}");
    }
}

#[test]
fn a_branch_that_failed_with_its_key_set_waits_for_a_change() {
    let mut rig = RunnerRig::new(&composite("Selector", &[guarded(task(20), "a", "Both"), task(2)]));
    assert_eq!(["a", "a", "", "a"].map(|keys| rig.tick(keys)), ["+20 -20 +2", "", "", "-2 +20 -20 +2"]);
}

#[test]
fn of_two_observers_the_higher_wins_and_the_lower_cannot_interrupt_it() {
    let mut rig = RunnerRig::new(&composite(
        "Selector",
        &[guarded(task(1), "a", "Both"), guarded(task(2), "b", "Both"), task(3)],
    ));
    assert_eq!(["", "ab", "a", "ab", "b"].map(|keys| rig.tick(keys)), ["+3", "-3 +1", "", "", "-1 +2"]);
}

#[test]
fn a_nested_observer_aborts_outside_its_parent_if_the_way_to_it_is_open() {
    let inner = guarded(composite("Selector", &[guarded(task(1), "a", "Both")]), "b", "None");
    let mut rig = RunnerRig::new(&composite("Selector", &[inner, task(2)]));
    assert_eq!(["b", "a", "b", "ab"].map(|keys| rig.tick(keys)), ["+2", "", "", "-2 +1"]);
}

#[test]
fn a_service_runs_on_entry_then_at_its_interval_while_its_branch_is_active() {
    let served = format!("services: [(kind: CatchTarget, interval: 0.5)], {}", task(1));
    let mut rig = RunnerRig::new(&composite("Selector", &[guarded(served, "a", "Both"), task(2)]));
    let log = ["a", "a", "a", "", "", ""].map(|keys| rig.tick(keys));
    assert_eq!(log, ["serve +1", "", "serve", "-1 +2", "", ""]);
}

fn with(decorators: &str, node: String) -> String {
    format!("decorators: [{decorators}], {node}")
}

#[test]
fn a_background_repeats_and_is_aborted_or_awaited() {
    let tree = |finish: &str| {
        let main = composite("Sequence", &[task(30), task(31)]);
        composite(
            "Sequence",
            &[composite(&format!("SimpleParallel(finish: {finish})"), &[main, task(40)]), task(1)],
        )
    };
    let start = ["+30 +40", "", "-30 +31 -40", "+40"];
    assert_eq!(RunnerRig::ticks::<6>(&tree("Immediate")), [&start[..], &["-31 -40 +1", ""]].concat()[..]);
    assert_eq!(RunnerRig::ticks::<6>(&tree("Delayed")), [&start[..], &["-31", "-40 +1"]].concat()[..]);
}

#[test]
fn a_random_selector_draws_by_weight_and_tries_each_once() {
    let weighted = |weight: u32, number| format!("weight: {weight}, {}", task(number));
    let draws = RunnerRig::ticks::<2000>(&composite(
        "RandomSelector",
        &[weighted(3, 10), weighted(1, 11), weighted(0, 12)],
    ));
    let count = |draw: &str| draws.iter().filter(|drawn| *drawn == draw).count();
    assert!((1430..1570).contains(&count("+10 -10")) && count("+10 -10") + count("+11 -11") == 2000);
    for tried in RunnerRig::ticks::<20>(&composite("RandomSelector", &[task(20), task(21)])) {
        assert!(["+20 -20 +21 -21", "+21 -21 +20 -20"].contains(&&*tried));
    }
}

#[test]
fn chance_lets_its_share_through() {
    let runs = RunnerRig::ticks::<2000>(&with("Chance(probability: 0.2)", task(10)));
    assert!((340..460).contains(&runs.iter().filter(|run| !run.is_empty()).count()));
}

#[test]
fn a_cooldown_runs_while_its_branch_is_idle_and_can_abort_when_it_ends() {
    let tree = |aborts| {
        composite("Selector", &[with(&format!("Cooldown(seconds: 1, aborts: {aborts})"), task(20)), task(1)])
    };
    assert_eq!(RunnerRig::ticks(&tree("LowerPriority")), ["+20 -20 +1", "", "", "", "-1 +20 -20 +1", ""]);
    assert_eq!(RunnerRig::ticks(&tree("None")), ["+20 -20 +1", "", "", "", "", ""]);
    assert_eq!(RunnerRig::ticks(&with("Cooldown(seconds: 0.5)", task(10))), ["+10 -10", "", "+10 -10"]);
}

#[test]
fn a_time_limit_fails_its_node() {
    let tree = composite("Selector", &[with("TimeLimit(seconds: 0.5)", task(1)), task(2)]);
    assert_eq!(RunnerRig::ticks(&tree), ["+1", "", "-1 +2"]);
}

#[test]
fn a_loop_repeats_until_its_count_or_a_failure() {
    let then_rest = |node| composite("Sequence", &[node, task(1)]);
    assert_eq!(RunnerRig::ticks(&then_rest(with("Loop(times: 2)", task(10)))), ["+10 -10", "+10 -10 +1"]);
    assert_eq!(
        RunnerRig::ticks(&then_rest(with("Loop(times: 2)", task(30)))),
        ["+30", "", "-30 +30", "", "-30 +1"]
    );
    assert_eq!(RunnerRig::ticks(&then_rest(with("LoopForever, Invert", task(20)))), ["+20 -20 +1"]);
}

#[test]
fn invert_and_force_success_change_the_result() {
    let steps = [with("Invert", task(20)), with("ForceSuccess", task(21)), with("Invert", task(10)), task(1)];
    assert_eq!(RunnerRig::ticks(&composite("Sequence", &steps)), ["+20 -20 +21 -21 +10 -10"]);
}

#[derive(Clone, Debug)]
enum TreeShape {
    Task(u32),
    Composite(usize, Vec<(TreeShape, Vec<usize>)>),
}

impl TreeShape {
    fn text(&self) -> String {
        let (kind, children) = match self {
            Self::Task(number) => return task(*number),
            Self::Composite(kind, children) => (kind, children),
        };
        let kinds =
            ["Selector", "Sequence", "RandomSelector", "SimpleParallel()", "SimpleParallel(finish: Delayed)"];
        let child = |(shape, picks): &(TreeShape, Vec<usize>)| {
            let [lower, both] = if *kind == 0 { ["LowerPriority", "Both"] } else { ["None", "Self"] };
            let decorators = [
                r#"Blackboard(key: "a", aborts: Self)"#.to_owned(),
                format!(r#"Blackboard(key: "a", aborts: {lower})"#),
                format!(r#"Blackboard(key: "b", aborts: {both})"#),
                format!(r#"Blackboard(key: "a", test: IsNotSet, aborts: {both})"#),
                format!("Cooldown(seconds: 0.6, aborts: {lower})"),
                "TimeLimit(seconds: 0.7)".into(),
                "Chance(probability: 0.7)".into(),
                "Invert".into(),
                "ForceSuccess".into(),
                r#"Script(path: "a.gd")"#.into(),
                "Loop(times: 2)".into(),
            ];
            let picked: Vec<&str> = (0..decorators.len())
                .filter(|index| picks.contains(index))
                .map(|index| &*decorators[index])
                .collect();
            let services = if picks.contains(&11) {
                r#"services: [(kind: Script(path: "b.gd"), interval: 1)], "#
            } else {
                ""
            };
            format!("{services}{}", with(&picked.join(", "), shape.text()))
        };
        composite(
            kinds[*kind],
            &children.iter().take(if *kind > 2 { 2 } else { 9 }).map(child).collect::<Vec<_>>(),
        )
    }
}

fn any_tree() -> impl Strategy<Value = String> {
    let composite = |shape| {
        let children = prop::collection::vec((shape, prop::collection::vec(0..12_usize, 0..3)), 2..4);
        (0..5_usize, children).prop_map(|(kind, children)| TreeShape::Composite(kind, children))
    };
    (1..50_u32).prop_map(TreeShape::Task).prop_recursive(4, 40, 3, composite).prop_map(|shape| shape.text())
}

fn any_keys() -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(prop::sample::select(&["", "a", "b", "ab"][..]), 40)
}

fn balances(log: &[String]) -> Result<(), TestCaseError> {
    let mut open: Vec<&str> = Vec::new();
    for (sign, name) in log.iter().filter(|entry| *entry != "serve").map(|entry| entry.split_at(1)) {
        match (sign, open.iter().position(|&entered| entered == name)) {
            ("+", entered) => {
                prop_assert!(entered.is_none() || !name.starts_with("script"), "{name} entered twice");
                open.push(name);
            }
            (_, entered) => {
                _ = open.remove(entered.ok_or(TestCaseError::fail(format!("{name} was not entered")))?)
            }
        }
    }
    prop_assert!(open.is_empty(), "{open:?} never exited");
    Ok(())
}

proptest! {
    #[test]
    fn exactly_one_exit_follows_every_enter(root in any_tree(), keys in any_keys(), max_log_length in 1..200_usize) {
        let mut rig = RunnerRig::new(&root);
        rig.1.max_log_length = max_log_length;
        keys.into_iter().for_each(|keys| rig.step(keys));
        rig.0.stop(&mut rig.1);
        balances(&rig.1.log)?;
    }

    #[test]
    fn a_restored_run_goes_on_as_the_saved_one(root in any_tree(), keys in any_keys(), pause in 0..30_usize) {
        let mut first = RunnerRig::new(&root);
        let mut second = RunnerRig::new(&root);
        keys[..pause].iter().for_each(|keys| drop(first.tick(keys)));
        second.0 = SavedRun::capture(first.0.run_state()).restore(second.0.tree()).unwrap().into();
        second.1.now = first.1.now;
        second.1.random = first.1.random.clone();
        for keys in &keys[pause..] {
            prop_assert_eq!(first.tick(keys), second.tick(keys));
        }
    }
}
