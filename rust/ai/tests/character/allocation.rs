use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use karst_ai::{Fellow, ObjectId};

use crate::stage::Stage;

thread_local!(static ALLOCATIONS: Cell<u32> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that the system's allocator needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn once_warm_it_patrols_chases_and_searches_without_allocating() {
    let mut stage = Stage::new();
    stage.settings.patrol_radius = 10.0;
    stage.senses().settings.search_time = 5.0;
    let counts = [(); 3].map(|()| {
        let (before, mut events) = (ALLOCATIONS.get(), 0);
        for tick in 0..2400 {
            let feet = stage.body.capsule.feet + stage.body.forward * if tick < 120 { 5.0 } else { 500.0 };
            stage.put_player(feet.x, feet.z);
            let fellow = |id: i64| Fellow {
                id: ObjectId(id),
                position: glam::Vec3::X * id as f32,
                ..Fellow::default()
            };
            stage.tick(|roster| (10..90).for_each(|id| roster.add_fellow(fellow(id))));
            events += stage.events.get_mut().drain(..).count();
        }
        assert!(events > 8);
        ALLOCATIONS.get() - before
    });
    assert!(counts[0] > 0 && counts[2] == 0, "{counts:?}");
}
