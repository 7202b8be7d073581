//! From a name and some inputs to a launch, or to the address at which the person starts the run in a browser.

use std::sync::Arc;

use super::Launch;
use super::launches::{FunctionCall, ReportCall};
use crate::abap::input::{Input, is_name};
use crate::abap::source::SelectionField;
use crate::abap::source::declarations::{Declaration, Kind as Declared, Section};
use crate::abap::value::literal;
use crate::adt::webgui;
use crate::config::Level;
use crate::engine::{Engine, Error, Kind, ObjectKind, Result, Source, SourceUri, typed};
use crate::repository::{FieldInfo, Report};
use crate::secrets::names_a_secret;

/// Beside a report's fields, this input names a variant.
const VARIANT: &str = "VARIANT";
const MAX_INPUT_CHARACTERS: usize = 100_000;

/// By their names, in upper case.
pub type Inputs = Vec<(String, Input)>;

/// What can be started, with what is known of its inputs.
#[derive(Clone)]
pub enum Runnable {
    Class(SourceUri),
    Report(Report),
    Function(Arc<Source>),
    Transaction(String),
}

/// One row of the form for a run.
pub struct InputField {
    pub name: String,
    /// Empty unless it is a literal.
    pub default: String,
    pub hint: String,
}

pub enum Beginning {
    Launch(Launch),
    InBrowser(BrowserStart),
}

pub struct BrowserStart {
    pub name: String,
    /// On the configured host, and with no secret.
    pub url: String,
    /// What the person still has to do there.
    pub advice: String,
}

impl Runnable {
    pub fn name(&self) -> &str {
        match self {
            Self::Class(uri) | Self::Report(Report { uri, .. }) => uri.name(),
            Self::Function(source) => source.uri.name(),
            Self::Transaction(code) => code,
        }
    }

    pub fn fields(&self) -> Vec<InputField> {
        match self {
            Self::Report(report) => {
                let mut fields: Vec<InputField> = report.fields().iter().map(InputField::of_screen).collect();
                if !fields.is_empty() && fields.iter().all(|field| field.name != VARIANT) {
                    fields.push(InputField {
                        name: VARIANT.into(),
                        default: String::new(),
                        hint: "if filled, WebGUI opens".into(),
                    });
                }
                fields
            }
            Self::Function(source) => {
                input_parameters(source).map(|parameter| InputField::of_parameter(source, parameter)).collect()
            }
            Self::Class(_) | Self::Transaction(_) => Vec::new(),
        }
    }
}

impl InputField {
    fn of_screen(field: &SelectionField) -> Self {
        let written = field.default.as_deref().unwrap_or_default();
        let is_literal = !field.is_range && (literal(written) != written || written.parse::<i64>().is_ok());

        let mut hints = Vec::new();
        if field.is_range {
            hints.push("if filled (LOW..HIGH), WebGUI opens".to_owned());
        } else if field.is_checkbox || field.radio_group.is_some() {
            hints.push("X or empty".into());
        }
        if !is_literal && !written.is_empty() {
            hints.push(format!("default {written}"));
        } else if field.is_mandatory {
            hints.push("mandatory".into());
        }
        Self {
            name: field.name.clone(),
            default: if is_literal { literal(written) } else { String::new() },
            hint: hints.join(", "),
        }
    }

    fn of_parameter(source: &Source, parameter: &Declaration) -> Self {
        let mut hint = source.text[parameter.typing.clone()].to_owned();
        if parameter.kind == Declared::Parameter(Section::Tables) {
            hint += ", as VALUE #( ( a = 1 ) )";
        }
        if parameter.additions.is_optional {
            hint += ", optional";
        }
        Self { name: parameter.name.clone(), default: String::new(), hint }
    }
}

fn input_parameters(function: &Source) -> impl Iterator<Item = &Declaration> {
    let all = &function.declarations.all;
    let routine = all.iter().position(|declaration| declaration.kind == Declared::Routine);
    let members = function.declarations.members(routine).map(|index| &all[index]);
    members.filter(|member| matches!(member.kind, Declared::Parameter(section) if section != Section::Exporting))
}

fn no_such_input(owner: &Runnable, name: &str) -> Error {
    let names: Vec<String> = owner.fields().into_iter().map(|field| field.name).collect();
    let known = if names.is_empty() { "It takes none".into() } else { format!("It takes {}", names.join(", ")) };
    Error::invalid(format!("{} has no input {name}, so nothing was run. {known}.", owner.name()))
}

fn single_text<'i>(name: &str, input: &'i Input) -> Result<&'i str> {
    input.text().ok_or_else(|| Error::invalid(format!("{name} takes a single value, and no structure or table.")))
}

impl Engine {
    /// An object goes before a transaction of the same name.
    pub async fn runnable_named(&self, name: &str) -> Result<Runnable> {
        let unknown = match self.repository().resolve(name, None).await {
            Err(error) if error.kind == Kind::NotFound => error,
            resolved => return self.runnable(&resolved?).await,
        };
        if self.repository().is_transaction(name).await { self.transaction(name) } else { Err(unknown) }
    }

    pub fn transaction(&self, code: &str) -> Result<Runnable> {
        let code = typed("transaction", code, 20)?.to_uppercase();
        if !code.chars().all(|letter| letter.is_ascii_alphanumeric() || "_/-.".contains(letter)) {
            return Err(Error::invalid(format!("{code} is not the code of a transaction. Give its fields as inputs.")));
        }
        Ok(Runnable::Transaction(code))
    }

    pub async fn runnable(&self, uri: &SourceUri) -> Result<Runnable> {
        let repository = self.repository();
        match uri.kind() {
            ObjectKind::Program => Ok(Runnable::Report(repository.report(uri).await?)),
            ObjectKind::Function => {
                let (source, metadata) = tokio::try_join!(repository.source(uri), repository.metadata(uri))?;
                if !metadata.is_remote_enabled {
                    let name = uri.name();
                    return Err(Error::invalid(format!(
                        "{name} is not remote-enabled, so it cannot be run by itself. Run a class or a program that uses it."
                    )));
                }
                Ok(Runnable::Function(source))
            }
            _ => Launch::object(uri).map(|_| Runnable::Class(uri.clone())),
        }
    }

    pub async fn beginning(&self, runnable: &Runnable, inputs: Inputs) -> Result<Beginning> {
        for (name, input) in &inputs {
            if input.code().len() > MAX_INPUT_CHARACTERS {
                return Err(Error::invalid(format!("{name} passes the limit of {MAX_INPUT_CHARACTERS} characters.")));
            }
            if inputs.iter().filter(|(other, _)| other == name).count() > 1 {
                return Err(Error::invalid(format!("{name} is given twice, so nothing was run.")));
            }
            if let Some(secret) = input.text().filter(|_| names_a_secret(name)) {
                self.traffic().secrets.note(secret);
            }
        }

        match runnable {
            Runnable::Report(report) if !inputs.is_empty() => self.report_with(runnable, report, &inputs).await,
            Runnable::Class(uri) | Runnable::Report(Report { uri, .. }) => match inputs.first() {
                Some((name, _)) => Err(no_such_input(runnable, name)),
                None => Launch::object(uri).map(Beginning::Launch),
            },
            Runnable::Function(source) => function_with(runnable, source, inputs).map(Beginning::Launch),
            Runnable::Transaction(code) => {
                let mut fields = Vec::new();
                for (name, input) in &inputs {
                    if !name.split('-').all(is_name) {
                        return Err(Error::invalid(format!("{name} is not the name of a field on a screen.")));
                    }
                    fields.push((name.clone(), single_text(name, input)?.to_owned()));
                }
                Ok(Beginning::InBrowser(self.in_transaction(code, &fields, false)))
            }
        }
    }

    async fn report_with(&self, runnable: &Runnable, report: &Report, inputs: &Inputs) -> Result<Beginning> {
        let fields = report.fields();
        let (mut given, mut variant) = (Vec::new(), None);
        for (name, input) in inputs {
            let text = single_text(name, input)?;
            match fields.iter().find(|field| field.name == name.trim_end_matches("-LOW").trim_end_matches("-HIGH")) {
                Some(field) if field.is_range || field.name == *name => given.push((field, name.as_str(), text)),
                None if name == VARIANT => variant = Some(text),
                _ => return Err(no_such_input(runnable, name)),
            }
        }

        // ADT runs a report with the screen's defaults, and fails at a mandatory field that has none.
        let fails_unfilled =
            |field: &SelectionField| field.is_mandatory && field.default.is_none() && !report.fills(&field.name);
        let needs_screen =
            variant.is_some() || given.iter().any(|(field, ..)| field.is_range) || fields.iter().any(fails_unfilled);
        if needs_screen || report.entry().is_none() || report.unread.is_some() {
            return Ok(Beginning::InBrowser(self.report_in_browser(report, &given, variant).await));
        }

        let types = given.iter().map(|(field, ..)| field.type_name.clone()).collect();
        let infos = self.repository().field_infos(types).await;
        let mut values = Vec::new();
        for (field, name, text) in &given {
            values.push(((*name).to_owned(), as_entered(field, infos.get(&field.type_name), text)));
        }
        clear_other_radio_buttons(&fields, &mut values);
        Ok(Beginning::Launch(Launch::Report(ReportCall { source: report.uri.clone(), values }.into())))
    }

    async fn report_in_browser(
        &self,
        report: &Report,
        given: &[(&SelectionField, &str, &str)],
        variant: Option<&str>,
    ) -> BrowserStart {
        let mut fields = Vec::new();
        for (field, name, text) in given {
            match text.split_once("..") {
                _ if !field.is_range || *name != field.name => fields.push(((*name).to_owned(), (*text).to_owned())),
                Some((low, high)) => fields
                    .extend([(format!("{name}-LOW"), low.trim().into()), (format!("{name}-HIGH"), high.trim().into())]),
                // A default range would keep its upper end.
                None => fields
                    .extend([(format!("{name}-LOW"), (*text).to_owned()), (format!("{name}-HIGH"), String::new())]),
            }
        }

        let mut start = match self.repository().transaction_of(&report.uri).await {
            Some(code) => self.in_transaction(&code, &fields, variant.is_none()),
            None => {
                let client = self.read(|state| state.system.client.clone());
                let url = webgui::address_of_report(&self.core.setup.profile.url, &client, report.uri.name());
                let names: Vec<&str> = given.iter().map(|(_, name, _)| *name).collect();
                let advice = if names.is_empty() {
                    String::new()
                } else {
                    format!(
                        "SAP fills in only the screen of a transaction, and none was found. Type {} there.",
                        names.join(", ")
                    )
                };
                BrowserStart { name: String::new(), url, advice }
            }
        };

        start.name = report.uri.name().into();
        if let Some(variant) = variant {
            start.advice = format!("Choose the variant {variant} there, which an address cannot do. {}", start.advice)
                .trim()
                .into();
        }
        start
    }

    /// With `executes`, the report runs at once, unless a field has to be typed there.
    fn in_transaction(&self, code: &str, fields: &[(String, String)], executes: bool) -> BrowserStart {
        let secrets = self.gate().into_secrets();
        let may_travel =
            |(name, value): &(&str, &str)| webgui::can_carry(value) && !names_a_secret(name) && !secrets.are_in(value);
        let (mut carried, left): (Vec<_>, Vec<_>) =
            fields.iter().map(|(name, value)| (name.as_str(), value.as_str())).partition(may_travel);

        let mut advice = String::new();
        if !left.is_empty() {
            let names: Vec<&str> = left.iter().map(|(name, _)| *name).collect();
            advice = format!("Type {} there: an address carries no secret and no semicolon.", names.join(", "));
        } else if executes {
            carried.push(webgui::EXECUTE);
        } else if !carried.is_empty() {
            advice = "Check the fields there: SAP passes over a name that the first screen lacks.".into();
        }

        let client = self.read(|state| state.system.client.clone());
        BrowserStart {
            name: code.into(),
            url: webgui::address(&self.core.setup.profile.url, &client, code, &carried),
            advice,
        }
    }

    /// Arms the breakpoints anew, so that the run which the person then starts can stop.
    pub async fn listen_for(&self, start: &BrowserStart) -> Result<()> {
        self.require(Level::Drive, "listen for a run")?;
        self.end_comparison().await;
        self.listen(false).await?;
        self.await_registration().await;
        self.did(format!("listens for {} in WebGUI", start.name));
        Ok(())
    }
}

fn function_with(runnable: &Runnable, source: &Source, mut arguments: Inputs) -> Result<Launch> {
    if let Some((name, _)) =
        arguments.iter().find(|(name, _)| input_parameters(source).all(|known| known.name != *name))
    {
        return Err(no_such_input(runnable, name));
    }

    for table in input_parameters(source).filter(|known| known.kind == Declared::Parameter(Section::Tables)) {
        if arguments.iter().all(|(name, _)| *name != table.name) {
            arguments.push((table.name.clone(), Input::Rows(Vec::new())));
        }
    }
    Ok(Launch::Function(FunctionCall { name: source.uri.name().into(), arguments }.into()))
}

/// What a selection screen would make of the text: capital letters, and the leading zeros of a key.
fn as_entered(field: &SelectionField, info: Option<&FieldInfo>, text: &str) -> String {
    let keeps_case = field.keeps_case || info.is_some_and(|info| info.entry.keeps_case);
    let text = if keeps_case { text.to_owned() } else { text.to_uppercase() };

    let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let padded = info.filter(|info| is_number && info.entry.conversion_exit == "ALPHA");
    match padded.and_then(|info| info.data_type.split(['(', ')']).nth(1)?.parse::<usize>().ok()) {
        Some(length) => format!("{text:0>length$}"),
        None => text,
    }
}

fn clear_other_radio_buttons(fields: &[SelectionField], values: &mut Vec<(String, String)>) {
    let is_chosen =
        |field: &&SelectionField| values.iter().any(|(name, value)| *name == field.name && !value.is_empty());
    let groups: Vec<&String> = fields.iter().filter(is_chosen).filter_map(|field| field.radio_group.as_ref()).collect();

    for other in fields.iter().filter(|field| field.radio_group.as_ref().is_some_and(|group| groups.contains(&group))) {
        if values.iter().all(|(name, _)| *name != other.name) {
            values.push((other.name.clone(), String::new()));
        }
    }
}
