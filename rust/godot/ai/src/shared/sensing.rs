//! The properties and methods of a node that has senses.

macro_rules! sensing {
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

                /// The whole angle that it sees, in degrees.
                #[export_group(name = "Senses")]
                #[export(range = (0.0, 360.0, 0.1, degrees))]
                #[init(val = Watched::new(120.0))]
                field_of_view: Watched<f64>,
                /// The physics layers that block sight and muffle sound. Characters never do.
                #[export(flags_3d_physics)]
                #[init(val = Watched::new(u32::MAX.into()))]
                sight_mask: Watched<i64>,
                /// How far away it hears a noise of loudness 1. At 0 it is deaf.
                #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
                #[init(val = Watched::new(15.0))]
                hearing_range: Watched<f64>,
                /// The share of a noise's range that each wall in between takes.
                #[export(range = (0.0, 1.0, 0.01))]
                #[init(val = Watched::new(0.5))]
                wall_muffling: Watched<f64>,
                /// Whether it notices someone who bumps into it unseen.
                #[export]
                #[init(val = Watched::new(true))]
                touch_enabled: Watched<bool>,

                /// How long it stays after a target that it no longer senses.
                #[export_group(name = "Memory")]
                #[export(range = (0.0, 60.0, 0.01, or_greater, suffix = "s"))]
                #[init(val = Watched::new(4.0))]
                give_up_time: Watched<f64>,
                /// How long it searches around the predicted position after giving up. At 0 it does not.
                #[export(range = (0.0, 60.0, 0.01, or_greater, suffix = "s"))]
                search_time: Watched<f64>,
                /// For how long it takes a lost target to have kept its course.
                #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "s"))]
                #[init(val = Watched::new(2.0))]
                prediction_time: Watched<f64>,
                /// How long it remembers someone, or a noise. `INF` is for ever.
                #[export(range = (0.0, 120.0, 0.01, or_greater, suffix = "s"))]
                #[init(val = Watched::new(20.0))]
                memory_time: Watched<f64>,

                /// Those of the same team are friendly, and tell each other what they see. Empty is no team.
                #[export_group(name = "Teams")]
                #[export]
                team: Watched<StringName>,
                /// Members of these teams are targets, as those of `target_group` are.
                #[export]
                hostile_teams: WatchedArray<StringName>,
                /// Members of these teams count as its own.
                #[export]
                friendly_teams: WatchedArray<StringName>,
                /// How far away an ally can be and still tell it of a target. At 0 none can.
                #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
                #[init(val = Watched::new(20.0))]
                ally_range: Watched<f64>,
                /// Whether it learns of damage to an ally within `ally_range`, and turns on whoever did it.
                #[export]
                notices_ally_damage: Watched<bool>,
                /// Whether it also senses those who are neither hostile nor friendly. They are never its target.
                #[export]
                notices_neutrals: Watched<bool>,
                /// Whether it also senses its friends.
                #[export]
                notices_friends: Watched<bool>,

                /// While on, a target must stay in view until a meter has filled. While off, a glimpse is enough.
                #[export_group(name = "Suspicion")]
                #[export]
                #[var(set)]
                suspicion_enabled: bool,
                /// How long an ordinary target takes to fill the meter, at half the radius of sight.
                #[export(range = (0.01, 20.0, 0.01, or_greater, suffix = "s"))]
                #[init(val = Watched::new(2.0))]
                suspicion_fill_time: Watched<f64>,
                /// How long a full meter takes to empty.
                #[export(range = (0.01, 60.0, 0.01, or_greater, suffix = "s"))]
                #[init(val = Watched::new(6.0))]
                suspicion_drain_time: Watched<f64>,
                /// The level of the meter at which it goes to look.
                #[export(range = (0.0, 1.0, 0.01))]
                #[init(val = Watched::new(0.4))]
                investigate_threshold: Watched<f64>,
                /// The disguises that do not fool it.
                #[export]
                known_disguises: WatchedArray<StringName>,

                /// Whom it is after, or null. Read-only.
                #[var(get, no_set)]
                target: PhantomVar<Option<Gd<Node3D>>>,
                /// `STAGE_CALM`, `STAGE_INVESTIGATING` or `STAGE_ALERTED`. Read-only.
                #[var(get, no_set)]
                stage: PhantomVar<i64>,
                /// The highest meter of anyone that it knows, from 0 to 1. Read-only.
                #[var(get, no_set)]
                suspicion: PhantomVar<f64>,
            } { $($last)* }

            impl {
                $($items)*

                /// It sensed someone new, someone came back into view, or it learned of someone by another sense.
                #[signal]
                fn sensed(node: Gd<Node3D>, sense: i64);

                /// It no longer remembers someone. The node is null if it was freed.
                #[signal]
                fn forgotten(node: Option<Gd<Node3D>>);

                /// It heard a noise. The source may be null.
                #[signal]
                fn noise_heard(position: Vector3, source: Option<Gd<Node3D>>);

                /// An ally was hurt, while `notices_ally_damage` is on. The ally is null if it was freed, and the source may be null too.
                #[signal]
                fn ally_damaged(ally: Option<Gd<Node3D>>, source: Option<Gd<Node3D>>);

                /// Its target came into view, or back into it.
                #[signal]
                fn target_spotted(target: Gd<Node3D>);

                /// Its target went out of view. It is null if it was freed.
                #[signal]
                fn target_lost(target: Option<Gd<Node3D>>);

                /// `target` has a new value, which may be null.
                #[signal]
                fn target_changed(target: Option<Gd<Node3D>>);

                /// `stage` has a new value.
                #[signal]
                fn stage_changed(stage: i64);

                /// It knows of nothing amiss.
                #[constant]
                const STAGE_CALM: i64 = 0;
                /// It has a noise, a glimpse or a lost target to look into.
                #[constant]
                const STAGE_INVESTIGATING: i64 = 1;
                /// It has a target.
                #[constant]
                const STAGE_ALERTED: i64 = 2;
                /// It saw them.
                #[constant]
                const SENSE_SIGHT: i64 = 0;
                /// It heard them.
                #[constant]
                const SENSE_HEARING: i64 = 1;
                /// They bumped into it.
                #[constant]
                const SENSE_TOUCH: i64 = 2;
                /// They hurt it.
                #[constant]
                const SENSE_DAMAGE: i64 = 3;
                /// An ally or an alarm told it of them.
                #[constant]
                const SENSE_TEAM: i64 = 4;
                /// It gave up on them, and has worked out where they should be.
                #[constant]
                const SENSE_PREDICTION: i64 = 5;
                /// One whom it goes after.
                #[constant]
                const ATTITUDE_HOSTILE: i64 = 0;
                /// One whom it leaves alone, unless they trespass or hurt it.
                #[constant]
                const ATTITUDE_NEUTRAL: i64 = 1;
                /// One of its own.
                #[constant]
                const ATTITUDE_FRIENDLY: i64 = 2;

                /// Those whom it sees or touches right now.
                #[func]
                fn get_visible_nodes(&self) -> Array<Gd<Node3D>> {
                    $crate::systems::inspection::known_nodes(&self.character, true)
                }

                /// All whom it has sensed and not forgotten: at most 16.
                #[func]
                fn get_known_nodes(&self) -> Array<Gd<Node3D>> {
                    $crate::systems::inspection::known_nodes(&self.character, false)
                }

                /// What it knows of someone: `sense`, `age`, `position`, `velocity`, `predicted_position`,
                /// `visible`, `suspicion` and `attitude`. Empty if nothing.
                #[func]
                fn get_memory_of(&self, node: Option<Gd<Node3D>>) -> VarDictionary {
                    node.and_then(|node| $crate::systems::inspection::memory_of(&self.character, &node)).unwrap_or_default()
                }

                /// `ATTITUDE_HOSTILE`, `ATTITUDE_NEUTRAL` or `ATTITUDE_FRIENDLY`. Someone whose disguise fools it is neutral.
                #[threads(main)]
                #[func]
                fn get_attitude_to(&self, node: Option<Gd<Node3D>>) -> i64 {
                    node.and_then(|node| $crate::systems::inspection::attitude_to(&self.character, &node)).unwrap_or_default() as i64
                }

                /// Why it sees someone or does not: `reason` (`seen`, `range`, `angle`, `occluder`, `disguise` or
                /// `attitude`), `text`, `occluder` and `point`. Empty before its first physics frame. With physics on its own
                /// thread, a call outside a physics frame goes by its last look, and gives `pending` for one that it has yet to look at.
                #[threads(main)]
                #[func]
                fn explain_sight(&self, node: Option<Gd<Node3D>>) -> VarDictionary {
                    node.and_then(|node| $crate::systems::inspection::explain_sight(&self.character, &node)).unwrap_or_default()
                }

                #[threads(any)]
                #[func]
                fn get_target(&self) -> Option<Gd<Node3D>> {
                    self.character.readout().target.and_then(karst_scene::objects::object_of)
                }

                #[threads(any)]
                #[func]
                fn get_stage(&self) -> i64 {
                    self.character.readout().stage as i64
                }

                #[threads(any)]
                #[func]
                fn get_suspicion(&self) -> f64 {
                    self.character.readout().suspicion.into()
                }

                #[threads(deferred)]
                #[func]
                fn set_suspicion_enabled(&mut self, enabled: bool) {
                    self.suspicion_enabled = enabled;
                    self.character.invalidate();
                    self.base_mut().notify_property_list_changed();
                }
            }
        }

        impl $name {
            /// Reads all but the radii of sight, which each class has its own properties for.
            fn read_senses(&self, reader: &mut SettingsReader) {
                use karst_scene::watched::{DISTANCES, SHARES, TIMES};
                let SettingsReader { character, checks, tags, .. } = reader;
                let Some(part) = &character.parts.senses else { return };
                let senses = &mut part.perception.borrow_mut().settings;
                let meter = &mut senses.meter;
                for (setting, name, value, range) in [
                    (&mut senses.field_of_view, "field_of_view", *self.field_of_view, 0.0..=360.0),
                    (&mut senses.hearing_range, "hearing_range", *self.hearing_range, DISTANCES),
                    (&mut senses.wall_muffling, "wall_muffling", *self.wall_muffling, SHARES),
                    (&mut senses.give_up_time, "give_up_time", *self.give_up_time, TIMES),
                    (&mut senses.search_time, "search_time", *self.search_time, TIMES),
                    (&mut senses.prediction_time, "prediction_time", *self.prediction_time, 0.0..=1000.0),
                    (&mut senses.memory_time, "memory_time", *self.memory_time, TIMES),
                    (&mut senses.ally_range, "ally_range", *self.ally_range, DISTANCES),
                    (&mut meter.fill_time, "suspicion_fill_time", *self.suspicion_fill_time, 0.001..=f32::INFINITY),
                    (&mut meter.drain_time, "suspicion_drain_time", *self.suspicion_drain_time, 0.001..=f32::INFINITY),
                    (&mut meter.investigate_at, "investigate_threshold", *self.investigate_threshold, SHARES),
                ] {
                    checks.number(setting, name, value, range);
                }
                meter.is_enabled = self.suspicion_enabled;
                senses.feels_touch = *self.touch_enabled;
                senses.notices_ally_damage = *self.notices_ally_damage;
                senses.notices_neutrals = *self.notices_neutrals;
                senses.notices_friends = *self.notices_friends;
                senses.target_group = tags.tag(&self.target_group);
                senses.team = tags.tag(&self.team);
                tags.fill(&mut senses.hostile_teams, &self.hostile_teams);
                tags.fill(&mut senses.friendly_teams, &self.friendly_teams);
                tags.fill(&mut senses.known_disguises, &self.known_disguises);
                part.sight_mask.set(*self.sight_mask as u32);
            }

            fn hide_unused_senses(&self, property: &mut PropertyInfo) {
                if !self.suspicion_enabled {
                    let names = ["suspicion_fill_time", "suspicion_drain_time", "investigate_threshold"];
                    $crate::shared::hide_properties(property, &names);
                }
            }
        }
    };
}
