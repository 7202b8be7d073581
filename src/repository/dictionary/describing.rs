//! Describing a name in the code, from its declaration if the object has that, and else as SAP describes it.

use super::objects::MessageName;
use super::{Description, Field, filled};
use crate::abap::scope::{Id, Meaning, Scope};
use crate::abap::source::declarations::Kind as Declared;
use crate::abap::token::spelled;
use crate::adt::checkup::Feature;
use crate::adt::navigation::{self, ElementInfo};
use crate::error::{Error, Kind, Result, typed};
use crate::repository::navigation::scope;
use crate::repository::search::MAX_NAME_CHARACTERS;
use crate::repository::{Mention, Progress, Repository, Subject};

const ELEMENT_INFO: Feature = Feature {
    path: "/abapsource/codecompletion/elementinfo",
    name: "descriptions of names",
    without: "go to the definition",
};

impl Repository<'_> {
    pub async fn describe(self, subject: &Subject, progress: &Progress) -> Result<Description> {
        if let Subject::Named(name, _) = subject {
            let name = typed("name", name, MAX_NAME_CHARACTERS)?.to_uppercase();
            if let Some(message) = MessageName::parse(&name) {
                return self.describe_message(message).await;
            }
            let is_member = name.contains("=>") || name.contains("->");
            if !is_member && let Some(found) = self.describe_in_dictionary(&name.replace('~', "-"), progress).await? {
                return Ok(found);
            }
        }

        let mention = self.as_mention(subject).await?;
        if let Some(message) = message_at(&mention) {
            return self.describe_message(message).await;
        }

        let found = if mention.source.uri.kind().is_dictionary() {
            let field = format!("{}-{}", mention.source.uri.name(), mention.word());
            match self.describe_in_dictionary(&field, progress).await? {
                None => self.describe_in_dictionary(mention.word(), progress).await?,
                found => found,
            }
        } else {
            self.describe_mention(&mention, progress).await?
        };
        found.ok_or_else(|| Error::new(Kind::NotFound, format!("SAP has no description of {}.", mention.word())))
    }

    async fn describe_mention(self, mention: &Mention, progress: &Progress) -> Result<Option<Description>> {
        let mut sources = vec![mention.source.clone()];
        if !matches!(scope(&sources).meaning(0, mention.offset()), Meaning::Declared(_)) {
            sources = self.whole_object(&mention.source).await?;
        }

        let scope = scope(&sources);
        match scope.meaning(0, mention.offset()) {
            Meaning::Declared(id) => {
                let description = declared(&scope, id);
                let is_typed = matches!(scope.get(id).kind, Declared::Data | Declared::Type | Declared::Parameter(_));
                match scope.type_of(id) {
                    Meaning::Foreign(path) if is_typed => {
                        self.with_dictionary(description, &path.join("-"), progress).await
                    }
                    // An inline declaration says nothing of its type.
                    _ if description.type_text.is_empty() => self.ask_for_description(mention, progress).await,
                    _ => Ok(Some(description)),
                }
            }
            Meaning::Foreign(path) if path.len() == 2 && !mention.name.last().is_call => {
                match self.describe_in_dictionary(&path.join("-"), progress).await? {
                    None => self.ask_for_description(mention, progress).await,
                    found => Ok(found),
                }
            }
            _ => self.ask_for_description(mention, progress).await,
        }
    }

    async fn ask_for_description(self, mention: &Mention, progress: &Progress) -> Result<Option<Description>> {
        let query = navigation::element_info(&self.uri_of(mention).await, &mention.source.text);
        let info = self.look_up_in(ELEMENT_INFO, query).await?;

        let is_of_dictionary =
            |info: &ElementInfo| ["TABL/", "DTEL/", "DDLS/", "STOB/"].iter().any(|kind| info.kind.starts_with(kind));
        if info.as_ref().is_none_or(is_of_dictionary)
            && let Some(found) = self.describe_in_dictionary(mention.word(), progress).await?
        {
            return Ok(Some(found));
        }

        let Some(info) = info else { return Ok(None) };
        let typing = info.property("abapType").to_uppercase();
        let type_name = if typing.contains("REF TO") { "" } else { typing.rsplit(' ').next().unwrap_or_default() };
        self.with_dictionary(from_element_info(&info), type_name, progress).await
    }

    /// Adds what the dictionary says of the type. The description holds without it.
    async fn with_dictionary(
        self,
        mut description: Description,
        type_name: &str,
        progress: &Progress,
    ) -> Result<Option<Description>> {
        if description.type_text.is_empty() {
            description.type_text = format!("TYPE {}", type_name.to_lowercase());
        }

        match self.field_info(type_name).await {
            Ok(Some(info)) => return Ok(Some(description.with_field_info(info))),
            Ok(None) => {}
            Err(error) => description.note = Some(error.message),
        }

        let is_reference = description.type_text.to_uppercase().contains("REF TO");
        if description.fields.is_empty()
            && !is_reference
            && let Ok(Some(list)) = self.field_list(type_name, false).await
        {
            description.fields = self.labelled_fields(&list, progress).await;
        }
        Ok(Some(description))
    }
}

/// The message that `MESSAGE e001(zfi)` sends, if the name is one of its two words.
fn message_at(mention: &Mention) -> Option<MessageName> {
    let (number, class) = mention.statement()?.message()?;
    let is_meant = [number, class].iter().any(|word| word.eq_ignore_ascii_case(mention.word()));
    if !is_meant {
        return None;
    }
    Some(MessageName { class: class.to_uppercase(), number: MessageName::number(number)? })
}

fn type_text(scope: &Scope, id: Id) -> String {
    let declaration = scope.get(id);
    let mut typing = scope.units[id.unit].statement(declaration.statement).tokens();
    typing.retain(|token| declaration.typing.contains(&token.offset));
    let text = spelled(&typing);

    match declaration.kind {
        Declared::Class | Declared::ClassCode => "class".into(),
        Declared::Interface => "interface".into(),
        Declared::Method | Declared::MethodCode => "method".into(),
        Declared::Routine => "procedure".into(),
        Declared::Event => "event".into(),
        Declared::Macro => "macro".into(),
        Declared::Parameter(section) => format!("{section} {text}").trim().into(),
        Declared::Data | Declared::Type if scope.members(id).next().is_some() => "structure".into(),
        Declared::Data | Declared::Type => text,
    }
}

fn declared(scope: &Scope, id: Id) -> Description {
    // A variable is shown with the components of its type, and a method with its own parameters.
    let holder = match (scope.get(id).kind, scope.type_of(id)) {
        (Declared::Data | Declared::Type | Declared::Parameter(_), Meaning::Declared(holder)) => holder,
        _ => id,
    };
    let mut description = Description::new(&scope.get(id).name, type_text(scope, id));
    if description.type_text.is_empty() && holder != id {
        description.type_text = format!("LIKE {}", scope.get(holder).name.to_lowercase());
    }

    for member in scope.members(holder) {
        let is_local =
            scope.get(holder).kind == Declared::Routine && !matches!(scope.get(member).kind, Declared::Parameter(_));
        if !is_local {
            let (name, type_text) = (scope.get(member).name.clone(), type_text(scope, member));
            description.fields.push(Field { name, type_text, ..Field::default() });
        }
    }
    description
}

fn from_element_info(info: &ElementInfo) -> Description {
    let kind = match &*info.kind {
        _ if !info.property("abapType").is_empty() => info.property("abapType"),
        "CLAS/OC" | "CLAS/OL" => "class",
        "INTF/OI" => "interface",
        "CLAS/OM" | "INTF/IO" | "CLAS/OO" | "CLAS/OLD" => "method",
        "FUGR/FF" => "function module",
        "CLAS/OT" | "INTF/IT" if !info.parts.is_empty() => "structure",
        kind => kind,
    };

    let mut description = Description { text: filled(info.short_text()), ..Description::new(&info.name, kind) };
    for part in &info.parts {
        let section = part.property("paramType").to_uppercase();
        let is_optional = part.property("optional") == "true" && matches!(&*section, "IMPORTING" | "CHANGING");
        let type_text =
            format!("{section} {}{}", part.property("abapType"), if is_optional { " OPTIONAL" } else { "" });
        description.fields.push(Field {
            name: part.name.to_uppercase(),
            type_text: type_text.trim().into(),
            is_key: false,
            label: filled(part.short_text()),
        });
    }
    description
}
