//! The properties and methods with which a node that runs a behaviour tree moves its body.

macro_rules! moving {
    (
        [$($rest:ident),*]
        $(#[$($attribute:tt)*])* pub struct $name:ident { $($first:tt)* } { $($last:tt)* }
        impl { $($items:tt)* }
    ) => {
        class_with! {
            [$($rest),*]
            $(#[$($attribute)*])*
            pub struct $name {
                $($first)*

                /// How it gets from place to place.
                #[export_group(name = "Movement")]
                #[export(enum = (Physics, Snap, Manual))]
                movement_mode: Watched<i64>,
                /// Makes it fly along paths through this grid, or walk if that is the grid's `mode`.
                #[export]
                #[var(get, set)]
                nav_grid: PhantomVar<Option<Gd<karst_godot_nav::NavGrid3D>>>,
                /// It takes the links and the navmeshes that have one of these layers, and minds the cost volumes that do.
                #[export(flags_3d_navigation)]
                #[init(val = Watched::new(1))]
                navigation_layers: Watched<i64>,
                /// How fast it turns, in degrees a second.
                #[export(range = (1.0, 1440.0, 1.0, or_greater, suffix = "°/s"))]
                #[init(val = Watched::new(540.0))]
                turn_speed: Watched<f64>,

                /// Whether it steers round other characters, agents and bodies, and takes turns with them at doors.
                #[export_group(name = "Avoidance", prefix = "avoidance_")]
                #[export]
                #[init(val = Watched::new(true))]
                avoidance_enabled: Watched<bool>,
                /// Others avoid it if their `avoidance_mask` has one of these layers.
                #[export]
                #[var(hint = LAYERS_AVOIDANCE)]
                #[init(val = Watched::new(1))]
                avoidance_layers: Watched<i64>,
                /// It avoids those who are on one of these layers.
                #[export]
                #[var(hint = LAYERS_AVOIDANCE)]
                #[init(val = Watched::new(1))]
                avoidance_mask: Watched<i64>,
                /// Of two who meet, the one with the lower priority does most of the avoiding, and waits at doors.
                #[export(range = (0.0, 1.0, 0.01))]
                #[init(val = Watched::new(0.5))]
                avoidance_priority: Watched<f64>,

                /// How fast its velocity can change while it flies. 0 is no limit.
                #[export_group(name = "Flight", prefix = "flight_")]
                #[export(range = (0.0, 100.0, 0.1, or_greater, suffix = "m/s²"))]
                flight_max_acceleration: Watched<f64>,
                /// How fast its direction of flight can change, in degrees a second. 0 is no limit.
                #[export(range = (0.0, 720.0, 1.0, or_greater, suffix = "°/s"))]
                flight_max_turn_rate: Watched<f64>,

                /// The grid is held by its id, since it may be freed first.
                grid: Option<InstanceId>,
            } { $($last)* }

            impl {
                $($items)*

                /// It is at the start of a link, and is carried across unless a handler calls `hold_link()`. The keys
                /// are `kind`, `owner`, `link_entry_position`, `link_exit_position`, `position` and `index`.
                #[signal]
                fn link_reached(details: VarDictionary);

                /// It cannot get where its tree sends it, for a reason in plain words. It says so once for each goal.
                #[signal]
                fn move_failed(reason: GString);

                /// It moves with `move_and_slide()`.
                #[constant]
                const MOVEMENT_PHYSICS: i64 = 0;
                /// It moves without colliding, and a ray keeps it on the ground. Much cheaper.
                #[constant]
                const MOVEMENT_SNAP: i64 = 1;
                /// It only turns. Your script moves it by `desired_velocity`.
                #[constant]
                const MOVEMENT_MANUAL: i64 = 2;

                /// Whether it is on a link. In manual mode, move it by all of `desired_velocity` then, without gravity.
                #[func]
                fn is_on_link(&self) -> bool {
                    $crate::systems::brain_access::is_on_link(&self.character)
                }

                /// Leaves the body to your script until `release_link()`. Call it from a handler of `link_reached`.
                /// Returns false if it is on no link.
                #[func]
                fn hold_link(&self) -> bool {
                    $crate::systems::brain_access::hold_link(&self.character)
                }

                /// Ends `hold_link()`. The body is carried whatever is left of the link, and goes on.
                #[func]
                fn release_link(&self) {
                    $crate::systems::brain_access::release_link(&self.character);
                }

                #[threads(any)]
                #[func]
                fn get_nav_grid(&self) -> Option<Gd<karst_godot_nav::NavGrid3D>> {
                    Gd::try_from_instance_id(self.grid?).ok()
                }

                #[threads(deferred)]
                #[func]
                fn set_nav_grid(&mut self, grid: Option<Gd<karst_godot_nav::NavGrid3D>>) {
                    self.grid = grid.map(|grid| grid.instance_id());
                    self.invalidate_settings();
                    self.grid_changed();
                }
            }
        }

        impl $name {
            fn read_moving(&self, reader: &mut SettingsReader) {
                let SettingsReader { character, checks, .. } = reader;
                let (Some(part), Some(mover)) = (&character.parts.brain, &character.parts.mover) else { return };
                let settings = &mut part.config.borrow_mut().settings;
                let mut turn_rate = settings.flight.turn_rate.to_degrees();
                for (setting, name, value, range) in [
                    (&mut settings.turn_speed, "turn_speed", *self.turn_speed, 1.0..=100_000.0),
                    (&mut settings.avoidance.priority, "avoidance_priority", *self.avoidance_priority, 0.0..=1.0),
                    (&mut settings.flight.acceleration, "flight_max_acceleration", *self.flight_max_acceleration, 0.0..=100_000.0),
                    (&mut turn_rate, "flight_max_turn_rate", *self.flight_max_turn_rate, 0.0..=100_000.0),
                ] {
                    checks.number(setting, name, value, range);
                }
                settings.flight.turn_rate = turn_rate.to_radians();
                settings.avoidance.is_enabled = *self.avoidance_enabled;
                settings.avoidance.layers = *self.avoidance_layers as u32;
                settings.avoidance.mask = *self.avoidance_mask as u32;
                let movement = &mut *mover.config.borrow_mut();
                checks.choice(&mut movement.mode, "movement_mode", *self.movement_mode, &karst_movement::MovementMode::ALL);
                movement.grid = self.grid;
                movement.navigation_layers = *self.navigation_layers as u32;
            }

            fn hide_unused_moving(&self, property: &mut PropertyInfo) {
                if self.grid.is_none() {
                    $crate::shared::hide_properties(property, &["flight_max_acceleration", "flight_max_turn_rate"]);
                }
            }
        }
    };
}
