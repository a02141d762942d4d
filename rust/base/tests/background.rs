//! The pools are global, so this file has one test, which gets a process of its own.

use std::sync::mpsc::channel;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use karst_base::{Job, Progress, WorkQueue, for_each_parallel, shut_down};

fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(result) = poll() {
            return result;
        }
        assert!(Instant::now() < deadline, "the work never ran");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn no_work_waits_for_another_priority_and_shutting_down_finishes_all() {
    let gate = Arc::new(RwLock::new(()));
    let closed_gate = gate.write().unwrap();
    let wait_at_gate = {
        let gate = Arc::clone(&gate);
        move || drop(gate.read())
    };

    let wait = wait_at_gate.clone();
    let streaming = WorkQueue::new(0, false, move |_: u32, _: &Progress| {
        wait();
        Ok(())
    });
    streaming.set_requests(0..16);
    let query = Job::queue(|_| 7);
    assert_eq!(wait_for(|| query.poll()), Ok(7));

    let (finished, finished_queries) = channel();
    let start_query = |_| {
        let wait = wait_at_gate.clone();
        let finished = finished.clone();
        Job::queue(move |_| {
            wait();
            finished.send(()).unwrap();
        })
    };
    let _queries: Vec<_> = (0..16).map(start_query).collect();
    let urgent = WorkQueue::new(0, true, |key: u32, _: &Progress| Ok(key + 1));
    urgent.set_requests([1]);
    assert_eq!(wait_for(|| urgent.take_finished()), (1, Ok(2)));
    assert_eq!(for_each_parallel(0, 0..64, |_| Ok(())), Ok(()));

    drop(closed_gate);
    shut_down();
    assert_eq!(finished_queries.try_iter().count(), 16);
    assert_eq!(streaming.finished_count(), 16);

    let restarted = Job::queue(|_| 8);
    assert_eq!(wait_for(|| restarted.poll()), Ok(8));
}
