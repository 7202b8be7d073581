//! Describing what is named on its own: a table, a field, a data element, a domain or a message.

use super::{Description, FixedValue, filled};
use crate::adt::dictionary;
use crate::adt::repository::Object;
use crate::error::{Error, Kind, Result};
use crate::repository::{Progress, Repository};

/// A message's class and number.
pub(super) struct MessageName {
    pub class: String,
    pub number: String,
}

impl MessageName {
    /// Takes `e001(zfi)` as in a MESSAGE statement, `001(ZFI)`, and `ZFI 001`.
    pub fn parse(text: &str) -> Option<Self> {
        let words: Vec<&str> = text.split([' ', '(', ')']).filter(|word| !word.is_empty()).collect();
        let (class, number) = match words[..] {
            [number, class] if text.contains('(') => (class, Self::number(number)?),
            [class, number] | [class, number, _] => (class, Self::number(number)?),
            _ => return None,
        };
        Some(Self { class: class.to_uppercase(), number })
    }

    /// The digits of `e001` or `1`.
    pub fn number(word: &str) -> Option<String> {
        let digits = word.strip_prefix(|letter: char| "AEISWX".contains(letter.to_ascii_uppercase())).unwrap_or(word);
        if digits.len() > 3 {
            return None;
        }
        let number = digits.parse::<u16>().ok()?;
        Some(format!("{number:03}"))
    }
}

impl Repository<'_> {
    pub(super) async fn describe_message(self, MessageName { class, number }: MessageName) -> Result<Description> {
        let found =
            self.look_up(dictionary::message_class(&class).shared()).await.map_err(|error| match error.kind {
                Kind::NotFound => {
                    not_found(format!("There is no message class {class} on this system. Check the name."))
                }
                _ => error,
            })?;

        let message = found.messages.iter().find(|message| message.number == number);
        let message =
            message.ok_or_else(|| not_found(format!("The message class {class} has no message {number}.")))?;
        Ok(Description {
            text: Some(message.text.clone()),
            ..Description::new(&format!("{number}({class})"), "message")
        })
    }

    /// `name` is in upper case. `None` if the dictionary has nothing of that name.
    pub(super) async fn describe_in_dictionary(self, name: &str, progress: &Progress) -> Result<Option<Description>> {
        let (table, is_field) = name.split_once('-').map_or((name, false), |(table, _)| (table, true));
        let objects = self.objects_named(if table == "SY" { "SYST" } else { table }).await?;

        // A data element and its domain often have one name, and the element says more.
        let order = ["TABL/DT", "TABL/DS", "VIEW/DV", "DDLS/DF", "DTEL/DE", "DOMA/DD", "MSAG/N"];
        let Some(object) = order.iter().find_map(|kind| objects.iter().find(|object| object.kind == *kind)) else {
            return Ok(None);
        };

        let mut description = match &*object.kind {
            _ if is_field => return self.describe_field(name).await,
            "DTEL/DE" => return self.describe_field(name).await,
            "DOMA/DD" => {
                let domain = self.domain(name).await?;
                let type_text = format!("domain {}", domain.data_type);
                Description { values: domain.values, ..Description::new(name, type_text.trim()) }
            }
            "MSAG/N" => {
                let class = self.look_up(dictionary::message_class(name).shared()).await?;
                let texts = class.messages.iter().filter(|message| !message.text.is_empty());
                let values = texts.map(|message| FixedValue {
                    low: message.number.clone(),
                    high: String::new(),
                    text: message.text.clone(),
                });
                Description { values: values.collect(), ..Description::new(name, "message class") }
            }
            _ => self.describe_table(object, progress).await?,
        };

        description.text = description.text.or(filled(&object.description));
        Ok(Some(description))
    }

    async fn describe_field(self, name: &str) -> Result<Option<Description>> {
        let Some(info) = self.field_info(name).await? else { return Ok(None) };
        let kind = if info.data_element == name { "data element" } else { &info.data_element };
        let description = Description::new(name, format!("{kind} {}", info.data_type).trim());
        Ok(Some(description.with_field_info(info)))
    }

    async fn describe_table(self, object: &Object, progress: &Progress) -> Result<Description> {
        let kind = match &*object.kind {
            "TABL/DT" => "table",
            "TABL/DS" => "structure",
            "DDLS/DF" => "CDS view",
            _ => "view",
        };
        let list = self.field_list(&object.name.to_uppercase(), object.kind == "DDLS/DF").await?;
        let list =
            list.ok_or_else(|| not_found(format!("SAP lists no fields of {}. Open it as source.", object.name)))?;
        let fields = self.labelled_fields(&list, progress).await;
        Ok(Description { fields, text: filled(list.short_text()), ..Description::new(&object.name, kind) })
    }
}

fn not_found(message: String) -> Error {
    Error::new(Kind::NotFound, message)
}
