//! Property setters that hold no borrow, because they emit a signal.
//!
//! The bindings accept only a `&mut self` setter, and abort the process if a handler frees the node
//! during one. They look the setter's Godot name up in a constant, though. So each property names a
//! stand-in that satisfies their type check, whose constant leads to the real `gd_self` method.

use godot::builtin::VarArray;

use super::{__godot_DebtCollectorAI_Funcs, DebtCollectorAI};

macro_rules! route_setters {
    ($($stand_in:ident($type:ty) => $method:ident,)*) => {
        impl DebtCollectorAI {
            $(pub(super) fn $stand_in(&mut self, _: $type) {})*
        }

        #[allow(non_upper_case_globals)]
        impl __godot_DebtCollectorAI_Funcs {
            $(pub const $stand_in: &str = stringify!($method);)*
        }
    };
}

route_setters! {
    sync_state_setter(VarArray) => set_sync_state,
    player_debt_setter(i64) => set_player_debt,
    annoyance_from_debt_setter(bool) => set_annoyance_from_debt,
    annoyance_level_setter(i64) => set_annoyance_level,
    annoyed_debt_setter(i64) => set_annoyed_debt,
    angry_debt_setter(i64) => set_angry_debt,
    infuriated_debt_setter(i64) => set_infuriated_debt,
}
