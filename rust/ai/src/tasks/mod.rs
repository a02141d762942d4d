//! The built-in tasks, one to a file. "Adding a task" in `docs/extending.md` explains how to write another.

mod call_method;
mod catch_target;
mod claim_slot;
mod emit_event;
mod find_patrol_point;
mod find_point;
mod find_slot;
mod find_spot;
mod follow;
mod investigate;
mod look_around;
mod make_noise;
mod move_to;
mod play_animation;
mod release_slot;
mod rotate_to_face;
mod script;
mod set_key;
mod set_tree;
mod steer;
mod tile_step;
mod use_slot;
mod wait;
mod wait_at_stop;

use crate::task_support::list::task_list;

// The editor's palette shows the tasks in this order.
task_list! {
    wait::Wait,
    wait_at_stop::WaitAtStop,
    look_around::LookAround,
    move_to::MoveTo,
    follow::Follow,
    rotate_to_face::RotateToFace,
    investigate::Investigate,
    steer::Steer,
    tile_step::TileStep,
    find_patrol_point::FindPatrolPoint,
    find_point::FindPoint,
    find_spot::FindSpot,
    use_slot::UseSlot,
    find_slot::FindSlot,
    claim_slot::ClaimSlot,
    release_slot::ReleaseSlot,
    set_key::SetKey,
    make_noise::MakeNoise,
    catch_target::CatchTarget,
    play_animation::PlayAnimation,
    call_method::CallMethod,
    emit_event::EmitEvent,
    set_tree::SetTree,
    script::Script,
}
