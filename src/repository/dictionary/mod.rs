//! What a name is: signatures, types, fields with their labels, fixed values and message texts.

mod describing;
mod fields;
mod objects;

pub use fields::FieldInfo;

pub use crate::adt::dictionary::FixedValue;

#[derive(Debug, Clone, Default)]
pub struct Description {
    pub name: String,
    /// What it is, or its type, such as `method` or `TYPE bsid-shkzg`.
    pub type_text: String,
    pub label: Option<String>,
    /// Its short text, or the text of a message.
    pub text: Option<String>,
    /// Its parameters, components or members.
    pub fields: Vec<Field>,
    pub values: Vec<FixedValue>,
    /// What could not be found out, and why.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Field {
    pub name: String,
    pub type_text: String,
    pub is_key: bool,
    pub label: Option<String>,
}

fn filled(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

impl Description {
    fn new(name: &str, type_text: impl Into<String>) -> Self {
        Self { name: name.to_uppercase(), type_text: type_text.into(), ..Self::default() }
    }

    fn with_field_info(self, info: FieldInfo) -> Self {
        let text = self.text.or(filled(&info.description));
        Self { label: filled(&info.label), text, values: info.values, note: info.lack, ..self }
    }
}
