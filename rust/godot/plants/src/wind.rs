//! The `KarstWind` node, and the global shader uniforms of `wind.gdshaderinc`.

use std::sync::Mutex;

use glam::{DVec2, Vec3Swizzles};
use godot::classes::notify::NodeNotification;
use godot::classes::rendering_server::GlobalShaderParameterType;
use godot::classes::{Engine, RenderingServer};
use godot::prelude::*;
use karst_base::{SettingError, check_range, lock};
use karst_scene::convert::{ToEngine, precise};
use karst_scene::last_error::LastError;
use karst_scene::objects::{members, set_ticking};
use karst_scene::threads::{guarded, threads};
use karst_terrain::Wind;

const WIND_GROUP: &str = "karst_winds";
const UNIFORMS: [&str; 2] = ["karst_wind", "karst_wind_offsets"];
/// The engine carries this mark once it has the uniforms. Both outlast a reload of the library.
const REGISTERED: &str = "_karst_has_wind";
const MAX_SPEED: f64 = 100.0;

struct SharedWind {
    wind: Wind,
    /// The node that moves the gusts. Without one, the shaders' own time does.
    driver: Option<InstanceId>,
}

static SHARED: Mutex<SharedWind> = Mutex::new(SharedWind { wind: Wind::BREEZE, driver: None });

impl SharedWind {
    fn publish(&self) {
        let Wind { velocity, gusts, travelled, origin } = self.wind;
        let values = [
            [velocity.x, velocity.y, gusts, f64::from(u8::from(self.driver.is_some()))],
            [travelled.x, travelled.y, origin.x, origin.y],
        ];
        let mut engine = Engine::singleton();
        let is_registered = engine.has_meta(REGISTERED);
        for (name, value) in UNIFORMS.into_iter().zip(values) {
            let value = Vector4::from_array(value.map(|number| number as f32)).to_variant();
            let mut server = RenderingServer::singleton();
            if is_registered {
                server.global_shader_parameter_set(name, &value);
            } else {
                server.global_shader_parameter_add(name, GlobalShaderParameterType::VEC4, &value);
            }
        }
        if !is_registered {
            engine.set_meta(REGISTERED, &true.to_variant());
        }
    }
}

/// Gives the renderer the uniforms, without touching the project's settings. While the engine starts, the renderer is
/// not yet within reach when the classes are registered, so this is called again when the main loop begins.
pub fn register_wind() {
    if Engine::singleton().has_singleton("RenderingServer") {
        lock(&SHARED).publish();
    }
}

pub fn shift_origin(by: Vector3) {
    let mut shared = lock(&SHARED);
    shared.wind.shift(precise(by).xz());
    shared.publish();
}

/// A shader that is in no file cannot include one by a relative path, so this puts the wind's code in its place.
pub fn with_wind_included(code: &str) -> String {
    code.replace(
        "#include \"wind.gdshaderinc\"",
        include_str!("../../../../addons/karst/shaders/wind.gdshaderinc"),
    )
}

/// The one wind that moves all grass and trees, and every shader that includes `wind.gdshaderinc`.
///
/// Without this node there is a light breeze. Of several, the first in the scene tree counts. Its properties take effect
/// at once, and can be animated.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstWind {
    /// Where it blows to, globally. Only the level part counts, and not its length.
    #[export]
    #[var(set)]
    #[init(val = Vector3::RIGHT)]
    direction: Vector3,
    /// The mean speed. 3 is a light breeze, and 20 a gale.
    #[export(range = (0.0, 30.0, 0.1, or_greater, suffix = "m/s"))]
    #[var(set)]
    #[init(val = Wind::BREEZE.velocity.length())]
    speed: f64,
    /// At 0 the wind is steady. At 1 its speed goes from nothing to twice the mean, in waves that travel over the land.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = Wind::BREEZE.gusts)]
    gusts: f64,

    last_error: LastError,
    base: Base<Node>,
}

guarded!(KarstWind, last_error);

#[godot_api]
impl INode for KarstWind {
    fn on_notification(&mut self, what: NodeNotification) {
        use NodeNotification as Note;
        if matches!(what, Note::ENTER_TREE | Note::EXTENSION_RELOADED | Note::EXIT_TREE) {
            let is_in_tree = what != Note::EXIT_TREE && self.base().is_inside_tree();
            self.base_mut().add_to_group(WIND_GROUP);
            set_ticking(&self.to_gd(), "process_frame", "_blow", is_in_tree);
            let mut shared = lock(&SHARED);
            if !is_in_tree && shared.driver.take_if(|id| *id == self.to_gd().instance_id()).is_some() {
                shared.wind = Wind { origin: shared.wind.origin, ..Wind::BREEZE };
                shared.publish();
            }
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let second = (self.base().is_inside_tree() && !self.is_first()).then(|| {
            GString::from("There is one wind, and an earlier KarstWind sets it. Remove one of them.")
        });
        second.into_iter().collect()
    }
}

#[threads(main)]
#[godot_api]
impl KarstWind {
    /// Returns this wind at a global position now, in metres a second, with the gusts that are seen there.
    #[func]
    fn get_wind_at(&self, position: Vector3) -> Vector3 {
        let finite =
            if position.is_finite() { Ok(()) } else { Err(SettingError("position is not finite".into())) };
        if !self.accepts(finite) {
            return Vector3::ZERO;
        }
        let level = self.applied_to(lock(&SHARED).wind).at(precise(position).xz());
        level.extend(0.0).xzy().engine()
    }

    /// Returns why a value was last refused, or an empty string if it was taken.
    #[threads(any)]
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[threads(any)]
    #[func]
    fn set_direction(&mut self, direction: Vector3) {
        let finite =
            if direction.is_finite() { Ok(()) } else { Err(SettingError("direction is not finite".into())) };
        if self.accepts(finite) {
            self.direction = direction;
        }
    }

    #[threads(any)]
    #[func]
    fn set_speed(&mut self, speed: f64) {
        if self.accepts(check_range("speed", speed, 0.0..=MAX_SPEED)) {
            self.speed = speed;
        }
    }

    #[threads(any)]
    #[func]
    fn set_gusts(&mut self, gusts: f64) {
        if self.accepts(check_range("gusts", gusts, 0.0..=1.0)) {
            self.gusts = gusts;
        }
    }

    #[func]
    fn _blow(&self) {
        if self.is_first() {
            let mut shared = lock(&SHARED);
            shared.driver = Some(self.to_gd().instance_id());
            shared.wind = self.applied_to(shared.wind);
            // A shader's time goes on while the game is paused, and so do the gusts.
            shared.wind.advance(self.base().get_process_delta_time());
            shared.publish();
        }
    }
}

impl KarstWind {
    fn accepts<T>(&self, checked: Result<T, SettingError>) -> bool {
        self.last_error.settle("KarstWind", checked.map_err(Into::into)).is_ok()
    }

    fn is_first(&self) -> bool {
        members::<Self>(WIND_GROUP).first() == Some(&self.to_gd())
    }

    fn applied_to(&self, wind: Wind) -> Wind {
        let velocity = precise(self.direction).xz().normalize_or(DVec2::ZERO) * self.speed;
        Wind { velocity, gusts: self.gusts, ..wind }
    }
}
