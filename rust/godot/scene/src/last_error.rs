//! What `get_last_error()` returns.

use std::fmt::Display;
use std::sync::Mutex;

use godot::global::Error;
use godot::obj::WithBaseField;
use godot::prelude::*;
use karst_base::lock;
use karst_nav::BakeError;

use crate::objects::emit;

pub struct Failure {
    pub code: Error,
    pub message: String,
}

impl Failure {
    pub fn new(code: Error, cause: impl Display) -> Self {
        Self { code, message: cause.to_string() }
    }

    /// The message says what could not be done to a file, with the engine's own words for `code`.
    pub fn cannot(verb: &str, path: &GString, code: Error) -> Self {
        let cause = match (verb, code) {
            ("write", Error::ERR_FILE_NOT_FOUND) => "its folder does not exist".into(),
            _ => godot::global::error_string(code.ord().into()).to_lower(),
        };
        Self::new(code, format!("cannot {verb} {path}: {cause}"))
    }

    pub fn in_file(path: &GString, cause: impl Display) -> Self {
        Self::new(Error::ERR_PARSE_ERROR, format!("{path}, {cause}"))
    }
}

impl From<karst_base::SettingError> for Failure {
    fn from(cause: karst_base::SettingError) -> Self {
        Self::new(Error::ERR_INVALID_PARAMETER, cause)
    }
}

impl From<karst_base::Cancelled> for Failure {
    fn from(cause: karst_base::Cancelled) -> Self {
        Self::new(Error::ERR_SKIP, cause)
    }
}

impl From<BakeError> for Failure {
    fn from(cause: BakeError) -> Self {
        match cause {
            BakeError::Setting(cause) => cause.into(),
            BakeError::Cancelled(cause) => cause.into(),
            BakeError::TooDetailed => Self::new(Error::ERR_OUT_OF_MEMORY, cause),
        }
    }
}

/// The message is behind a lock, since any thread may read it or be refused.
#[derive(Default)]
pub struct LastError(Mutex<String>);

impl LastError {
    pub fn get(&self) -> GString {
        GString::from(&*lock(&self.0))
    }

    pub fn as_warnings(&self) -> PackedStringArray {
        Some(self.get()).filter(|message| !message.is_empty()).into_iter().collect()
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// Sets the message without a warning. This suits an outcome that a game meets in normal play, such as a goal out of reach.
    pub fn note(&self, message: &str) {
        message.clone_into(&mut lock(&self.0));
    }

    /// Forgets the last cause if this is no failure, and reports it if it is.
    pub fn settle<T>(&self, class: &str, outcome: Result<T, Failure>) -> Result<T, Error> {
        if outcome.is_ok() {
            self.clear();
        }
        outcome.map_err(|failure| self.report(class, failure))
    }

    /// Sets the message and warns in the debugger, unless the same cause was the last one.
    pub fn report(&self, class: &str, failure: Failure) -> Error {
        let before = std::mem::replace(&mut *lock(&self.0), failure.message.clone());
        if before != failure.message {
            godot::global::push_warning(&[format!("{class}: {}", failure.message).to_variant()]);
        }
        failure.code
    }
}

/// Ends long work that has failed. It reports the cause, and emits it as `signal`.
pub fn fail<T: WithBaseField + Inherits<Object>>(
    object: &Gd<T>,
    last_error: fn(&mut T) -> &mut LastError,
    signal: &str,
    failure: Failure,
) -> Error {
    let message = failure.message.to_variant();
    let code = last_error(&mut object.clone().bind_mut()).report(&T::class_id().to_string(), failure);
    if let Ok(mut node) = object.clone().upcast::<Object>().try_cast::<Node>() {
        node.update_configuration_warnings();
    }
    emit(object, signal, &[message]);
    code
}
