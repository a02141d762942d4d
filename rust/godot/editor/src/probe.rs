//! The running game's side of the editor's debugger tab. It does nothing until that tab is open.

use std::cell::RefCell;

use godot::classes::EngineDebugger;
use godot::prelude::*;
use karst_godot_ai::DebuggerFeed;
use karst_scene::objects::set_ticking;

const CAPTURE: &str = "karst";

thread_local!(static PROBE: RefCell<Option<Gd<KarstProbe>>> = const { RefCell::new(None) });

pub fn register_probe() {
    if EngineDebugger::singleton().is_active() {
        let probe = KarstProbe::new_gd();
        EngineDebugger::singleton().register_message_capture(CAPTURE, &probe.callable("on_message"));
        PROBE.set(Some(probe));
    }
}

pub fn unregister_probe() {
    if PROBE.take().is_some() && EngineDebugger::singleton().has_capture(CAPTURE) {
        EngineDebugger::singleton().unregister_message_capture(CAPTURE);
    }
}

#[derive(GodotClass)]
#[class(init, internal)]
struct KarstProbe {
    feed: DebuggerFeed,
}

#[godot_api]
impl KarstProbe {
    /// The editor names a character and a filter, or with a negative id says that the tab is closed.
    #[func(gd_self)]
    fn on_message(mut this: Gd<Self>, _message: GString, data: VarArray) -> bool {
        let chosen = data.get(0).and_then(|id| id.try_to().ok()).unwrap_or(-1);
        let filter = data.get(1).map(|text| text.to_string().to_lowercase()).unwrap_or_default();
        this.bind_mut().feed.choose(chosen, filter);
        set_ticking(&this, "process_frame", "report", chosen >= 0);
        true
    }

    #[func]
    fn report(&mut self) {
        if let Some(report) = self.feed.next_report() {
            EngineDebugger::singleton().send_message("karst:report", &varray![&report]);
        }
    }
}
