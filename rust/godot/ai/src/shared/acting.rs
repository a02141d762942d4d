//! The properties and methods of a node that runs a behaviour tree. Such a node also gets those of `moving`.

macro_rules! acting {
    (
        [$($rest:ident),*]
        $(#[$($attribute:tt)*])* pub struct $name:ident { $($first:tt)* } { $($last:tt)* }
        impl { $($items:tt)* }
    ) => {
        class_with! {
            [moving $(, $rest)*]
            $(#[$($attribute)*])*
            pub struct $name {
                $($first)*

                /// The tree that it runs. A collector without one runs the built-in tree.
                #[export]
                #[var(set)]
                behavior_tree: Option<Gd<$crate::tree::KarstBehaviorTree>>,
                /// Values for keys of its tree, in place of those that the tree starts with. A `NodePath` stands for a node.
                /// They count when the tree starts, and after `reset()`.
                #[export]
                starting_values: VarDictionary,
                /// Those of one squad share tokens, searches and the shared keys of their trees. If it is empty, its `team` is its squad.
                #[export]
                squad: Watched<StringName>,
                /// Whether turning `enabled` off exits its running tasks. Otherwise they go on where they were.
                #[export]
                exits_when_disabled: Watched<bool>,
                /// With the node's path, decides every random choice. Its moves may still differ between machines,
                /// since they use the platform's trigonometry and the engine's physics.
                #[export]
                seed: Watched<i64>,
                /// The least time from one look and run of its tree to the next. It moves in every frame,
                /// and timers end on time, all the same.
                #[export(range = (0.0, 2.0, 0.01, or_greater, suffix = "s"))]
                think_interval: Watched<f64>,

                /// How far from its home it strolls when it has no route. At 0 it stands guard without turning.
                #[export_group(name = "Patrol")]
                #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
                #[init(val = Watched::new(10.0))]
                patrol_radius: Watched<f64>,
                /// A `KarstRoad`, another `Path3D` or a node with `Marker3D` children, to walk instead. Any other
                /// `Node3D` is a single stop. A marker's metadata `wait` sets the seconds there, and a marker that is
                /// turned sets the way to face.
                #[export]
                #[var(get, set)]
                patrol_route: PhantomVar<Option<Gd<Node3D>>>,
                /// The order in which it takes the stops of a route.
                #[export(enum = (Loop, BackAndForth, Random))]
                patrol_order: Watched<i64>,
                /// How long it stays at each stop.
                #[export(range = (0.0, 60.0, 0.01, or_greater, suffix = "s"))]
                #[init(val = Watched::new(4.0))]
                patrol_wait: Watched<f64>,
                /// By how much a wait may be shorter or longer.
                #[export(range = (0.0, 60.0, 0.01, or_greater, suffix = "s"))]
                #[init(val = Watched::new(1.0))]
                patrol_wait_deviation: Watched<f64>,
                /// Where it patrols at each time of `KarstClock`'s day, in place of its route.
                #[export]
                schedule: WatchedArray<Option<Gd<$crate::schedule::KarstScheduleEntry>>>,

                /// The gap between the two bodies at which the target is caught.
                #[export_group(name = "Chase")]
                #[export(range = (0.0, 5.0, 0.01, or_greater, suffix = "m"))]
                #[init(val = Watched::new(0.5))]
                catch_distance: Watched<f64>,
                /// The least time from one catch to the next.
                #[export(range = (0.0, 60.0, 0.01, or_greater, suffix = "s"))]
                #[init(val = Watched::new(5.0))]
                catch_cooldown: Watched<f64>,
                /// How far around the predicted position it searches.
                #[export(range = (0.0, 50.0, 0.01, or_greater, suffix = "m"))]
                #[init(val = Watched::new(6.0))]
                search_radius: Watched<f64>,

                /// Whether a search goes to the places where the target could be hiding, and its squad divides them.
                /// Otherwise it goes to random ones.
                #[export]
                searches_hiding_places: Watched<bool>,
                /// One of the `STATE_` constants. Read-only.
                #[var(get, no_set)]
                state: PhantomVar<i64>,
                /// `state` as a word, such as `chase`, or the `state_name` of a running node of its tree.
                /// It can name the state of an `AnimationTree`. Read-only.
                #[var(get, no_set)]
                state_name: PhantomVar<StringName>,
                /// How fast it really goes, for a walker along the ground. Read-only.
                #[var(get, no_set)]
                speed: PhantomVar<f64>,
                /// How it wants to move, without gravity. Read-only.
                #[var(get = desired_velocity_getter, no_set)]
                desired_velocity: PhantomVar<Vector3>,
                /// The global point that it strolls around and returns to.
                #[var(get, set, usage_flags = [NONE])]
                home_position: PhantomVar<Vector3>,
                /// The values of its tree's keys. Read-only.
                #[var(get, no_set, usage_flags = [NONE])]
                blackboard: PhantomVar<Option<Gd<$crate::blackboard::KarstBlackboard>>>,

                /// The route is held by its id, since it may be freed first.
                route: Option<InstanceId>,
            } { $($last)* }

            impl {
                $($items)*

                /// `state` has a new value.
                #[signal]
                fn state_changed(state: i64);

                /// `state_name` has a new value.
                #[signal]
                fn state_name_changed(state_name: StringName);

                /// It has arrived at the slot of a smart object. This is emitted at the end of the frame.
                #[signal]
                fn slot_use_started(slot: Option<Gd<Node3D>>);

                /// That use is over, for whatever reason. The slot is null if it was freed.
                #[signal]
                fn slot_use_ended(slot: Option<Gd<Node3D>>);

                /// The state became `STATE_CHASE`.
                #[signal]
                fn chase_started(target: Option<Gd<Node3D>>);

                /// The chase is over.
                #[signal]
                fn chase_abandoned();

                /// It reached the target. The chase goes on, and `catch_cooldown` begins. The debt is the target's
                /// own if it has one.
                #[signal]
                fn target_caught(target: Gd<Node3D>, debt: i64);

                /// It reached a target whose charisma got it off. It leaves that one alone for `catch_cooldown`.
                #[signal]
                fn target_let_off(target: Gd<Node3D>);

                /// An `EmitEvent` task ran.
                #[signal]
                fn event_emitted(name: StringName, value: Variant);

                /// Strolling, waiting or standing guard.
                #[constant]
                const STATE_PATROL: i64 = 0;
                /// After a target, seen or not.
                #[constant]
                const STATE_CHASE: i64 = 1;
                /// In a branch of your own tree that names no state.
                #[constant]
                const STATE_IDLE: i64 = 2;
                /// Looking into a noise or a glimpse.
                #[constant]
                const STATE_INVESTIGATE: i64 = 3;
                /// Looking for a target that it has lost.
                #[constant]
                const STATE_SEARCH: i64 = 4;
                /// From the last stop on to the first.
                #[constant]
                const PATROL_LOOP: i64 = 0;
                /// From the last stop back along the route.
                #[constant]
                const PATROL_BACK_AND_FORTH: i64 = 1;
                /// To any other stop.
                #[constant]
                const PATROL_RANDOM: i64 = 2;

                /// The value of a key of its tree's blackboard. Null if that is not set, or there is no such key.
                #[func]
                fn get_blackboard_value(&self, key: StringName) -> Variant {
                    $crate::systems::brain_access::key_value(&self.character, &key)
                }

                /// Sets a key that the tree declares, to a value of the declared type. Null clears it.
                #[func(gd_self)]
                fn set_blackboard_value(this: Gd<Self>, key: StringName, value: Variant) -> godot::global::Error {
                    let character = this.bind().character.clone();
                    $crate::systems::brain_access::set_key_value(&character, &key, &value)
                }

                /// A spot within `radius` that it can reach, where all of its body is hidden from an eye at `threat`.
                /// `Vector3.INF` if there is none. The spot is reserved for it until its next query or `release_spot()`.
                #[threads(main)]
                #[func(gd_self)]
                fn find_cover(this: Gd<Self>, threat: Vector3, radius: f32) -> Vector3 {
                    let character = this.bind().character.clone();
                    $crate::systems::queries::find_cover(&character, threat, radius)
                }

                /// The best spot of a query, or `Vector3.INF`. The text has the fields of a `FindSpot` task, such as
                /// `(preset: Flank, radius: 15.0)`. `about` is a `Node3D` or a position, or null for the query's own `about`.
                #[threads(main)]
                #[func(gd_self)]
                fn find_spot(this: Gd<Self>, query: GString, about: Variant) -> Vector3 {
                    let character = this.bind().character.clone();
                    $crate::systems::queries::find_spot(&character, &query, &about)
                }

                /// Lets others have the spot that its last query has reserved.
                #[threads(main)]
                #[func]
                fn release_spot(&self) {
                    self.character.brain().into_iter().for_each(karst_ai::Brain::release_spot);
                }

                /// The slot of a smart object that it holds, or null.
                #[threads(main)]
                #[func]
                fn get_claimed_slot(&self) -> Option<Gd<Node3D>> {
                    $crate::systems::brain_access::claimed_slot(&self.character)
                }

                /// The names of the running nodes of its tree, from the root to the task.
                #[func]
                fn get_active_branch(&self) -> PackedStringArray {
                    $crate::systems::brain_access::active_branch(&self.character)
                }

                /// The global points still ahead on its planned path. Empty while it stands or steers directly.
                #[func]
                fn get_current_navigation_path(&self) -> PackedVector3Array {
                    $crate::systems::brain_access::current_path(&self.character)
                }

                #[threads(any)]
                #[func]
                fn get_state(&self) -> i64 {
                    self.character.readout().state as i64
                }

                #[threads(any)]
                #[func]
                fn get_state_name(&self) -> StringName {
                    self.character.state_name()
                }

                #[threads(any)]
                #[func]
                fn get_speed(&self) -> f64 {
                    self.character.readout().speed.into()
                }

                #[threads(any)]
                #[func(gd_self)]
                fn get_desired_velocity(this: Gd<Self>) -> Vector3 {
                    // Scripts read this of a whole crowd in every frame, and a borrow of the node takes a lock.
                    let character = $crate::systems::handle::character_of(this.instance_id_unchecked());
                    let velocity = character.map_or_else(|| this.bind().character.desired_velocity(), |character| character.desired_velocity());
                    karst_scene::convert::ToEngine::engine(velocity)
                }

                #[func]
                fn get_home_position(&self) -> Vector3 {
                    $crate::systems::brain_access::home(&self.character)
                }

                #[func]
                fn set_home_position(&self, position: Vector3) {
                    $crate::systems::brain_access::set_home(&self.character, position);
                }

                #[func]
                fn get_blackboard(&self) -> Option<Gd<$crate::blackboard::KarstBlackboard>> {
                    $crate::systems::brain_access::blackboard_object(&self.character)
                }

                #[threads(any)]
                #[func]
                fn get_patrol_route(&self) -> Option<Gd<Node3D>> {
                    Gd::try_from_instance_id(self.route?).ok()
                }

                #[threads(deferred)]
                #[func]
                fn set_patrol_route(&mut self, route: Option<Gd<Node3D>>) {
                    self.route = route.map(|route| route.instance_id());
                    self.invalidate_settings();
                }

                #[threads(deferred)]
                #[func]
                fn set_behavior_tree(&mut self, tree: Option<Gd<$crate::tree::KarstBehaviorTree>>) {
                    // A resource that has never held a good tree leaves the current one running.
                    let character = self.character.clone();
                    let chosen = tree.as_ref().map(|tree| tree.bind().tree());
                    self.behavior_tree = tree;
                    self.invalidate_settings();
                    karst_scene::objects::unborrowed(self, |_| match chosen {
                        Some(None) => {}
                        _ => $crate::systems::commands::change_tree(&character, chosen.flatten()),
                    });
                }
            }
        }

        impl $name {
            /// Reads all but the speeds, which each class has its own properties for.
            fn read_acting(&self, reader: &mut SettingsReader) {
                use karst_ai::PatrolOrder::{BackAndForth, Loop, Random};
                use karst_scene::watched::{DISTANCES, TIMES};
                $crate::systems::settings::read_think_interval(reader, *self.think_interval);
                self.read_moving(reader);
                let SettingsReader { character, checks, tree, tags } = reader;
                let Some(part) = &character.parts.brain else { return };
                let Some(rules) = part.brain.collector_rules() else { return };
                let config = &mut *part.config.borrow_mut();
                let settings = &mut config.settings;
                let catcher = &mut rules.borrow_mut().catcher;
                for (setting, name, value, range) in [
                    (&mut settings.patrol_radius, "patrol_radius", *self.patrol_radius, DISTANCES),
                    (&mut settings.patrol_wait, "patrol_wait", *self.patrol_wait, TIMES),
                    (&mut settings.patrol_wait_deviation, "patrol_wait_deviation", *self.patrol_wait_deviation, 0.0..=1e6),
                    (&mut catcher.distance, "catch_distance", *self.catch_distance, DISTANCES),
                    (&mut catcher.cooldown, "catch_cooldown", *self.catch_cooldown, TIMES),
                    (&mut settings.search_radius, "search_radius", *self.search_radius, DISTANCES),
                ] {
                    checks.number(setting, name, value, range);
                }
                checks.choice(&mut settings.patrol_order, "patrol_order", *self.patrol_order, &[Loop, BackAndForth, Random]);
                settings.searches_hiding_places = *self.searches_hiding_places;
                config.squad = tags.tag(&self.squad);
                config.exits_when_disabled = *self.exits_when_disabled;
                config.route = self.route;
                character.settings.seed.set(*self.seed);
                $crate::schedule::read_schedule(&self.schedule, config, checks);
                if let Some(resource) = self.behavior_tree.as_ref().map(|resource| resource.bind()) {
                    *tree = resource.tree();
                    checks.keep(&mut (), resource.check());
                }
            }

            fn starting_value_warning(&self) -> Option<GString> {
                let tree = self.character.brain()?.tree();
                let tree = self.behavior_tree.as_ref().and_then(|resource| resource.bind().tree()).unwrap_or(tree);
                $crate::systems::starting_values::find_mistake(&tree, &self.starting_values).map(|text| GString::from(&text))
            }

            fn invalidate_settings(&mut self) {
                self.character.invalidate();
                self.base_mut().notify_property_list_changed();
                self.base_mut().update_configuration_warnings();
            }
        }
    };
}
