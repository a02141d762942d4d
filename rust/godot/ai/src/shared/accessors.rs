//! Property accessors that hold no borrow of their node.
//!
//! The bindings accept only accessors with `self`, and abort the process if a signal handler frees the
//! node during one. They look the accessor's Godot name up in a constant, though. So a property names a
//! stand-in that satisfies their type check, whose constant leads to the real `gd_self` method.
//!
//! Those constants are private to the bindings, which offer no other way. The workspace therefore pins their version.

macro_rules! route_accessors {
    (
        $class:ident, $constants:ident,
        get { $($getter:ident -> $value:ty => $get:ident,)* }
        set { $($setter:ident($type:ty) => $set:ident,)* }
    ) => {
        impl $class {
            $(fn $getter(&self) -> $value { Default::default() })*
            $(fn $setter(&mut self, _: $type) {})*
        }

        #[allow(non_upper_case_globals)]
        impl $constants {
            $(pub const $getter: &str = stringify!($get);)*
            $(pub const $setter: &str = stringify!($set);)*
        }
    };
}
