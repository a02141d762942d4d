use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use karst_ai::*;
use karst_movement::ObjectId;

use crate::simulation::Simulation;

thread_local!(static ALLOCATIONS: Cell<u32> = const { Cell::new(0) });

struct AllocationCounter;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for AllocationCounter {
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
static ALLOCATOR: AllocationCounter = AllocationCounter;

#[test]
fn once_warm_it_patrols_chases_and_searches_without_allocating() {
    let mut simulation = Simulation::new();
    simulation.settings.patrol_radius = 10.0;
    simulation.senses().settings.search_time = 5.0;
    let counts = [(); 3].map(|()| {
        let before = ALLOCATIONS.get();
        let mut events = 0;
        for tick in 0..2400 {
            let feet =
                simulation.body.capsule.feet + simulation.body.forward * if tick < 120 { 5.0 } else { 500.0 };
            simulation.put_player(feet.x, feet.z);
            let neighbor = |id: i64| Neighbor {
                id: ObjectId(id),
                position: glam::Vec3::X * id as f32,
                ..Neighbor::default()
            };
            simulation.tick(|crowd_index| {
                (10..90).for_each(|id| crowd_index.add_neighbor(neighbor(id), NameTag::NONE))
            });
            events += simulation.events.get_mut().drain(..).count();
        }
        assert!(events > 8);
        ALLOCATIONS.get() - before
    });
    assert!(counts[0] > 0 && counts[2] == 0, "{counts:?}");
}
