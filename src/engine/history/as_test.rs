//! A unit test that makes a recorded call again, with its arguments and its results.

use super::test_values::Reproduced;
use crate::abap::source::declarations::Section;
use crate::engine::{At, Engine, Error, ObjectKind, Recording, Result, SourceUri};
use crate::explain::{self, Parameter, Repetition, Target};

const MAX_NAME_CHARACTERS: usize = 30;
const EXPECTATION: &str = "\" This is what the recorded call gave. If that is the bug, write the right value.";
const NO_EXPECTATION: &str = "cl_abap_unit_assert=>fail( 'The recording lacks a result. Assert the right one here.' ).";

pub struct TestDraft {
    /// The source at whose end it belongs. A function module's group has no such place that is known.
    pub source: Option<SourceUri>,
    pub text: String,
    /// The line in `text` of the first expected value, counted from 1.
    pub expectation_line: u32,
}

/// The statements of the test's method, in the order in which they stand.
#[derive(Default)]
struct Body {
    caveats: Vec<String>,
    declarations: Vec<String>,
    given: Vec<String>,
    then: Vec<String>,
}

impl Engine {
    /// For the call that this frame is in. It starts no run, and writes nothing.
    pub async fn as_test(&self, at: At) -> Result<TestDraft> {
        let run = self.past(at.stop)?.run;
        self.complete_sources(run).await;
        let recording = self.recording(Some(run), Recording::clone)?;
        let search = tokio::task::spawn_blocking(move || explain::repetition(&recording, at));
        let call = search.await.map_err(|_| Error::closing())??;

        let mut body = Body::default();
        self.add_object(&call, &mut body).await?;
        for (parameter, given_at) in &call.parameters {
            self.add_variable(parameter, &parameter.name, *given_at, &mut body).await?;
        }
        body.given.extend([String::new(), call_statement(&call)]);
        self.add_expectations(&call, &mut body).await?;
        body.caveats.extend(call.dependencies.iter().cloned());

        let source = match call.source.kind() {
            ObjectKind::Class => call.source.with_include("testclasses"),
            ObjectKind::Program => Some(call.source.clone()),
            _ => None,
        };
        let name = self.unused_class_name(&call, source.as_ref()).await;
        let text = class_text(&name, &call, &body);
        let before = text.lines().position(|line| [EXPECTATION, NO_EXPECTATION].contains(&line.trim())).unwrap_or(0);
        Ok(TestDraft { source, text, expectation_line: before as u32 + 2 })
    }

    async fn add_object(&self, call: &Repetition, body: &mut Body) -> Result<()> {
        let Target::Instance { class, constructor } = &call.target else { return Ok(()) };

        let mut arguments = String::new();
        for (parameter, given_at) in
            constructor.iter().filter(|(known, at)| at.is_some() || !known.additions.is_optional)
        {
            let local = cut_name(&format!("new_{}", parameter.name));
            self.add_variable(parameter, &local, *given_at, body).await?;
            arguments += &format!("{} = {local} ", parameter.name.to_lowercase());
        }
        body.given.push(format!("DATA(cut) = NEW {}( {arguments}).", class.to_lowercase()));

        for (name, at) in &call.attributes {
            let value = self.reproduce(name, *at, &mut body.caveats).await?;
            body.given.extend(value.code.map(|code| format!("cut->{} = {code}.", name.to_lowercase())));
        }
        Ok(())
    }

    /// Declares the variable `local` for a parameter, and fills it if the call takes a value there.
    async fn add_variable(&self, parameter: &Parameter, local: &str, at: Option<At>, body: &mut Body) -> Result<()> {
        let takes_value = !matches!(parameter.section, Section::Exporting | Section::Returning);
        let value = if takes_value {
            self.reproduce(&parameter.name, at, &mut body.caveats).await?
        } else {
            Reproduced::default()
        };

        let local = local.to_lowercase();
        body.declarations.push(format!("DATA {local} {}.", value.typing(parameter, &mut body.caveats)));
        body.given.extend(value.code.map(|code| format!("{local} = {code}.")));
        Ok(())
    }

    async fn add_expectations(&self, call: &Repetition, body: &mut Body) -> Result<()> {
        let results = call.parameters.iter().filter(|(parameter, _)| parameter.section != Section::Importing);
        for (parameter, _) in results.filter(|(parameter, _)| parameter.section != Section::Using && call.end.is_some())
        {
            let Some(code) = self.reproduce(&parameter.name, call.end, &mut body.caveats).await?.code else { continue };

            let (actual, expected) = (parameter.name.to_lowercase(), cut_name(&format!("exp_{}", parameter.name)));
            body.declarations.push(format!("DATA {expected} LIKE {actual}."));
            body.then.push(format!("{expected} = {code}."));
            body.then.push(format!("cl_abap_unit_assert=>assert_equals( act = {actual} exp = {expected} )."));
        }

        if call.end.is_none() {
            body.caveats.push(
                "The recording does not reach the end of the call. Unless it dumps, a trace brings its results.".into(),
            );
        }
        body.then.insert(0, if body.then.is_empty() { NO_EXPECTATION } else { EXPECTATION }.into());
        Ok(())
    }

    async fn unused_class_name(&self, call: &Repetition, source: Option<&SourceUri>) -> String {
        let mut taken = String::new();
        // A class may have no test include yet.
        if let Some(uri) = source
            && let Ok(source) = self.repository().source(uri).await
        {
            taken = source.text.to_lowercase();
        }

        let stem = crate::abap::names::without_interface(&call.name).replace(['/', '-'], "_");
        let stem: String = format!("ltcl_{stem}").to_lowercase().chars().take(MAX_NAME_CHARACTERS - 3).collect();
        let mut names = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}_{number}") });
        names.find(|name| !taken.split_whitespace().any(|word| word == name)).unwrap_or_default()
    }
}

fn cut_name(name: &str) -> String {
    name.to_lowercase().chars().take(MAX_NAME_CHARACTERS).collect()
}

fn call_statement(call: &Repetition) -> String {
    let names = |section| {
        let parameters = call.parameters.iter().filter(move |(parameter, _)| parameter.section == section);
        parameters.map(|(parameter, _)| parameter.name.to_lowercase())
    };
    let arguments = |sections: &[(Section, &str)], is_named: bool| {
        let mut text = String::new();
        for (section, keyword) in sections {
            for (index, name) in names(*section).enumerate() {
                let keyword = if index == 0 { keyword } else { "" };
                let argument = if is_named { format!("{name} = {name}") } else { name };
                text += &format!("\n  {keyword:<9} {argument}");
            }
        }
        text
    };

    let named = [
        (Section::Importing, "EXPORTING"),
        (Section::Exporting, "IMPORTING"),
        (Section::Tables, "TABLES"),
        (Section::Changing, "CHANGING"),
    ];
    let positional = [(Section::Tables, "TABLES"), (Section::Using, "USING"), (Section::Changing, "CHANGING")];
    let result = names(Section::Returning).next().map(|name| format!("{name} = ")).unwrap_or_default();
    let name = call.name.to_lowercase();
    match &call.target {
        Target::Static { class } => format!("{result}{}=>{name}({} ).", class.to_lowercase(), arguments(&named, true)),
        Target::Instance { .. } => format!("{result}cut->{name}({} ).", arguments(&named, true)),
        Target::Form => format!("PERFORM {name}{}.", arguments(&positional, false)),
        Target::Function => format!("CALL FUNCTION '{}'{}.", call.name, arguments(&named, true)),
    }
}

fn class_text(name: &str, call: &Repetition, body: &Body) -> String {
    // A friend may call a private method, and set attributes.
    let friendship = match &call.target {
        Target::Static { class } | Target::Instance { class, .. } if class == call.source.name() => format!(
            "CLASS {name} DEFINITION DEFERRED.\nCLASS {} DEFINITION LOCAL FRIENDS {name}.\n\n",
            class.to_lowercase()
        ),
        _ => String::new(),
    };
    let risk = if call.may_change_database { "DANGEROUS" } else { "HARMLESS" };

    let mut paragraphs = Vec::new();
    if !body.caveats.is_empty() {
        let caveats = body.caveats.iter().map(|caveat| format!("\n\" - {caveat}"));
        paragraphs.push(format!("\" Not reproduced:{}", caveats.collect::<String>()));
    }
    paragraphs.extend([&body.declarations, &body.given, &body.then].map(|lines| lines.join("\n").trim().to_owned()));
    paragraphs.retain(|paragraph| !paragraph.is_empty());

    let mut statements = String::new();
    for line in paragraphs.join("\n\n").lines() {
        statements += format!("    {line}").trim_end();
        statements += "\n";
    }
    format!(
        "{friendship}CLASS {name} DEFINITION FINAL FOR TESTING RISK LEVEL {risk} DURATION SHORT.\n  PRIVATE SECTION.\n    \
         METHODS as_recorded FOR TESTING RAISING cx_static_check.\nENDCLASS.\n\n\
         CLASS {name} IMPLEMENTATION.\n  METHOD as_recorded.\n{statements}  ENDMETHOD.\nENDCLASS.\n"
    )
}
