//! Karst's own entries in the project settings.

use godot::classes::ProjectSettings;
use godot::prelude::*;
use godot::register::info::PropertyHint;

/// A whole number from 0 up.
pub struct CountSetting {
    pub name: &'static str,
    pub default: u32,
    /// The slider ends here, but a larger number can be typed.
    pub usual_max: u32,
}

impl CountSetting {
    pub fn register(&self) {
        let mut settings = ProjectSettings::singleton();
        if !settings.has_setting(self.name) {
            settings.set_setting(self.name, &self.default.to_variant());
        }
        settings.set_initial_value(self.name, &self.default.to_variant());
        let range = format!("0,{},1,or_greater", self.usual_max);
        let info: VarDictionary = vdict! {
            "name" => self.name,
            "type" => VariantType::INT,
            "hint" => PropertyHint::RANGE,
            "hint_string" => range.as_str(),
        };
        settings.add_property_info(&info);
    }

    pub fn get(&self) -> u32 {
        let value = ProjectSettings::singleton().get_setting_with_override(self.name).try_to::<i64>();
        value.map_or(self.default, |value| value.clamp(0, u32::MAX.into()) as u32)
    }
}
