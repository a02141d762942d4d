//! Describes the parts of a tree and their fields, for the editor's palette and inspector.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartCategory {
    Composite,
    Task,
    TaskOrService,
    Decorator,
}

/// Decides which widget edits a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldInput {
    Bool,
    Int,
    Float,
    Text,
    /// The field is one of these words, which spaces separate.
    Choice(&'static str),
    /// The field is the path of a file that matches this filter.
    File(&'static str),
    AnyKey,
    /// The field names a key of type `Vector` or `Object`.
    PlaceKey,
    /// The field names a key that the tree declares, and can therefore write.
    DeclaredKey,
    /// The field is a value of any type.
    Value,
    Values,
    /// The field is the test of a `Blackboard` decorator.
    Test,
    /// The field is a list of structs with these fields. A new entry is the RON `new_entry`.
    Structs {
        fields: &'static [CatalogField],
        new_entry: &'static str,
    },
    /// The field holds the properties of a script.
    Properties,
    /// The field is any RON, which is edited as text.
    Ron,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldDefault {
    /// The field must be written. A new part starts with this RON.
    Required(&'static str),
    /// The field has the value of this RON when it is left out.
    Optional(&'static str),
}

impl FieldDefault {
    pub fn text(self) -> &'static str {
        let (Self::Required(text) | Self::Optional(text)) = self;
        text
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CatalogField {
    pub name: &'static str,
    pub input: FieldInput,
    pub default: FieldDefault,
    /// Unless this is empty, the field applies only if the first of its struct is one of these words, which spaces separate.
    pub only_for: &'static str,
}

impl CatalogField {
    // Several parts share these fields.
    pub const PLACE: Self = Self::required("key", FieldInput::PlaceKey, r#""home_position""#);
    pub const DECLARED_KEY: Self = Self::required("key", FieldInput::DeclaredKey, r#""""#);
    pub const PACE: Self = Self::optional("pace", FieldInput::Choice("Patrol Chase"), "Patrol");
    pub const SECONDS: Self = Self::required("seconds", FieldInput::Float, "1.0");
    pub const DEVIATION: Self = Self::optional("deviation", FieldInput::Float, "0.0");
    pub const DISTANCE: Self = Self::optional("distance", FieldInput::Float, "0.0");
    pub const TREE_PATH: Self = Self::required("path", FieldInput::File("*.ron"), r#""""#);
    pub const SCRIPT_PATH: Self = Self::required("path", FieldInput::File("*.gd"), r#""""#);
    pub const PROPERTIES: Self = Self::optional("properties", FieldInput::Properties, "{}");

    pub const fn required(name: &'static str, input: FieldInput, initial: &'static str) -> Self {
        Self { name, input, default: FieldDefault::Required(initial), only_for: "" }
    }

    pub const fn optional(name: &'static str, input: FieldInput, default: &'static str) -> Self {
        Self { name, input, default: FieldDefault::Optional(default), only_for: "" }
    }

    pub const fn only_for(self, words: &'static str) -> Self {
        Self { only_for: words, ..self }
    }

    pub fn applies_to(&self, word: &str) -> bool {
        self.only_for.is_empty() || self.only_for.split(' ').any(|known| known == word)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CatalogEntry {
    pub kind: &'static str,
    pub category: PartCategory,
    pub help: &'static str,
    pub fields: &'static [CatalogField],
}

impl CatalogEntry {
    /// Returns the RON of a new part of this kind.
    pub fn template(&self) -> String {
        if self.fields.is_empty() {
            return self.kind.into();
        }
        let required = self.fields.iter().filter(|field| matches!(field.default, FieldDefault::Required(_)));
        let written: Vec<_> =
            required.map(|field| format!("{}: {}", field.name, field.default.text())).collect();
        format!("{}({})", self.kind, written.join(", "))
    }
}
