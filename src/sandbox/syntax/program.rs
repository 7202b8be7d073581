//! Compiles the top level of a program: classes, interfaces, procedures, events, includes, macros and global data.

use std::sync::Arc;

use super::body::Body;
use super::cursor::Cursor;
use super::declaration::{Declarations, is_declaration};
use super::tree::*;
use crate::abap::source::split;
use crate::abap::token::{Token, spelled};
use crate::sandbox::repository::SourceFile;

const SECTIONS: [(&str, &str); 3] =
    [("PUBLIC SECTION", "public"), ("PROTECTED SECTION", "protected"), ("PRIVATE SECTION", "private")];
const EVENTS: [&str; 9] = [
    "LOAD-OF-PROGRAM",
    "INITIALIZATION",
    "AT SELECTION-SCREEN",
    START_OF_SELECTION,
    "END-OF-SELECTION",
    "TOP-OF-PAGE",
    "END-OF-PAGE",
    "AT LINE-SELECTION",
    "AT USER-COMMAND",
];
/// These make an event one that only a person at a screen causes.
const DIALOG_EVENTS: [&str; 5] = ["OUTPUT", "VALUE-REQUEST", "HELP-REQUEST", "EXIT-COMMAND", "DURING"];
/// A macro may use macros, so a few lines could otherwise expand without end.
const MAX_MACRO_DEPTH: usize = 8;
const MAX_MACRO_BYTES: usize = 4 << 20;

type Includes<'a> = &'a dyn Fn(&str) -> Option<Arc<SourceFile>>;

pub fn compile(name: &str, files: &[Arc<SourceFile>], includes: Includes) -> Program {
    let mut compiler = Compiler::default();
    for file in files {
        compiler.file(file, includes);
    }
    compiler.end_event();

    let mut program = Program { name: name.into(), globals: compiler.globals.done, ..compiler.program };
    let code = program.all_procedures().flat_map(|procedure| &procedure.code);
    let refused: Vec<Spot> =
        code.filter(|step| matches!(step.op, Op::Unsupported)).map(|step| step.spot.clone()).collect();
    program.unsupported.extend(refused);
    program
}

/// A class or an interface whose definition is being read.
struct OpenClass {
    class: ClassDefinition,
    declarations: Declarations,
    visibility: &'static str,
}

#[derive(Default)]
struct Compiler {
    program: Program,
    globals: Declarations,
    message_id: Option<Name>,
    macros: NameMap<String>,
    defining_macro: Option<(Name, String)>,
    macro_depth: usize,
    macro_bytes: usize,
    definition: Option<OpenClass>,
    implementing: Option<Name>,
    procedure: Option<(Body, Declarations)>,
    event: Option<Body>,
}

impl Compiler {
    fn file(&mut self, file: &Arc<SourceFile>, includes: Includes) {
        for statement in split(&file.text).filter(|statement| statement.is_closed) {
            let text = spelled(&statement.tokens).into();
            let spot = Spot { file: file.clone(), line: statement.first_line, last_line: statement.last_line, text };
            if statement.is_cut {
                self.program.unsupported.push(spot);
            } else if let [keyword, name] = statement.tokens[..]
                && keyword.is("INCLUDE")
                && let name = Name::from(name.text.to_uppercase())
                && !self.program.includes.contains(&name)
                && let Some(include) = includes(&name)
            {
                self.program.includes.push(name);
                self.file(&include, includes);
            } else {
                self.expand(statement.tokens, &spot);
            }
        }
    }

    /// Records or expands a macro, or else compiles the statement.
    fn expand(&mut self, tokens: Vec<Token>, spot: &Spot) {
        let first = tokens[0].text.to_ascii_uppercase();
        if let Some((name, text)) = self.defining_macro.take_if(|_| first == "END-OF-DEFINITION") {
            self.macros.insert(name, text);
        } else if let Some((_, text)) = &mut self.defining_macro {
            *text += &format!(" {}.", spelled(&tokens));
        } else if first == "DEFINE" && tokens.len() == 2 {
            self.defining_macro = Some((tokens[1].text.to_uppercase().into(), String::new()));
        } else if let Some(text) = self.macro_text(&first, &tokens[1..]) {
            self.compile_macro(&text, spot);
        } else {
            self.compile_statement(tokens, spot);
        }
    }

    /// Every statement of a macro stands at the spot that uses the macro.
    fn compile_macro(&mut self, text: &str, spot: &Spot) {
        self.macro_depth += 1;
        for statement in split(text) {
            if statement.is_cut {
                self.program.unsupported.push(spot.clone());
            } else {
                self.expand(statement.tokens, spot);
            }
        }
        self.macro_depth -= 1;
    }

    fn compile_statement(&mut self, tokens: Vec<Token>, spot: &Spot) {
        let mut cursor = Cursor::new(tokens);
        cursor.message_id = self.message_id.clone();
        if self.statement(&mut cursor, spot).is_none() {
            self.program.unsupported.push(spot.clone());
        }

        // The parser has noted the statement's inline declarations, and the names that it mentions.
        let declarations = self.procedure.as_mut().map_or(&mut self.globals, |(_, locals)| locals);
        for (name, role, spec) in cursor.inline {
            declarations.done.push(Declaration::new(name, role, spec, spot));
        }
        self.program.mentions.extend(cursor.mentions.into_iter().map(|mention| (mention, spot.clone())));
    }

    /// The macro's text with its arguments put in. `None` if there is no such macro, or a limit is passed.
    fn macro_text(&mut self, name: &str, arguments: &[Token]) -> Option<String> {
        let mut text = self.macros.get(name)?.clone();
        if self.macro_depth >= MAX_MACRO_DEPTH || arguments.first().is_some_and(|token| token.is("=")) {
            return None;
        }

        for (index, word) in arguments.chunk_by(|a, b| a.end() == b.offset).enumerate().take(9) {
            let (placeholder, word) = (format!("&{}", index + 1), spelled(word));
            self.macro_bytes += text.len() + text.matches(&placeholder).count() * word.len();
            if self.macro_bytes > MAX_MACRO_BYTES {
                return None;
            }
            text = text.replace(&placeholder, &word);
        }

        self.macro_bytes += text.len();
        (self.macro_bytes <= MAX_MACRO_BYTES).then_some(text)
    }

    /// Gives `None` for a declaration that cannot be read. A body notes its own statements.
    fn statement(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        let ends = cursor.at_any(&["ENDMETHOD", "ENDFUNCTION", "ENDFORM", "ENDMODULE"]);
        if let Some((body, locals)) = self.procedure.take_if(|_| ends) {
            self.add_procedure(body.finish(Some(spot), locals.done));
        } else if cursor.at_any(&["TYPE-POOLS", "TYPE-POOL", "SELECTION-SCREEN"]) || is_announcement(cursor) {
            // These only tell the compiler where to look, or lay out a screen.
        } else if let Some((body, locals)) = &mut self.procedure {
            if is_declaration(cursor) {
                return locals.add(cursor, spot, "unknown");
            }
            body.add(cursor, spot);
        } else if cursor.at("ENDCLASS") || cursor.at("ENDINTERFACE") {
            self.end_class();
        } else if let Some(definition) = &mut self.definition {
            return definition.component(cursor, spot);
        } else if is_declaration(cursor) {
            return self.globals.add(cursor, spot, "unknown");
        } else {
            return self.top_level(cursor, spot);
        }
        Some(())
    }

    fn add_procedure(&mut self, procedure: Procedure) {
        let class = self.implementing.as_ref().and_then(|name| self.program.classes.get_mut(name));
        let procedures = class.map_or(&mut self.program.procedures, |class| &mut class.methods);
        procedures.insert(procedure.name.clone(), Arc::new(procedure));
    }

    fn end_class(&mut self) {
        self.implementing = None;
        if let Some(OpenClass { class, declarations, .. }) = self.definition.take() {
            let class = ClassDefinition { declarations: declarations.done, ..class };
            self.program.classes.insert(class.name.clone(), class);
        }
    }

    fn top_level(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        const KEYWORDS: [&str; 9] =
            ["REPORT", "PROGRAM", "FUNCTION-POOL", "CLASS", "INTERFACE", "METHOD", "FUNCTION", "FORM", "MODULE"];

        if let Some(event) = cursor.eat_any(&EVENTS) {
            self.end_event();
            let is_dialog = DIALOG_EVENTS.iter().any(|word| cursor.contains(word));
            let name = if is_dialog { spot.text.to_uppercase().into() } else { event.into() };
            self.event = Some(Body::new(name, "EVENT", spot, false, Parameters::default()));
            return Some(());
        }

        let keyword = if cursor.at_assignment() { None } else { cursor.eat_any(&KEYWORDS) };
        match keyword {
            None => {
                let new_event = || Body::new(START_OF_SELECTION.into(), "EVENT", spot, false, Parameters::default());
                self.event.get_or_insert_with(new_event).add(cursor, spot);
            }
            Some("CLASS") if cursor.contains("IMPLEMENTATION") => self.implementing = cursor.name(),
            Some("CLASS" | "INTERFACE") => {
                self.definition = Some(OpenClass::new(cursor, keyword == Some("INTERFACE"))?);
            }
            Some(event @ ("METHOD" | "FUNCTION" | "FORM" | "MODULE")) => {
                return self.start_procedure(event, cursor, spot);
            }
            // `REPORT` and its kin matter only for their message class.
            Some(_) => {
                while !cursor.eat("MESSAGE-ID") && cursor.advance().is_some() {}
                self.message_id = cursor.advance().map(|token| token.text.to_uppercase().into());
            }
        }
        Some(())
    }

    /// The procedure starts even if its parameters cannot be read, and then refuses to run.
    fn start_procedure(&mut self, event: &'static str, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        let name = cursor.name()?;
        let is_kernel = cursor.eat("BY KERNEL");
        let parameters = if is_kernel { Some(Default::default()) } else { cursor.parameters(spot) };

        let mut locals = Declarations::default();
        let is_readable = parameters.is_some();
        if !is_readable {
            locals.done.push(Declaration::unsupported(spot));
        }

        self.procedure = Some((Body::new(name, event, spot, is_kernel, parameters.unwrap_or_default()), locals));
        is_readable.then_some(())
    }

    fn end_event(&mut self) {
        if let Some(body) = self.event.take() {
            self.program.events.push(body.finish(None, Vec::new()).into());
        }
    }
}

/// `CLASS … DEFERRED` and its kin, which define nothing.
fn is_announcement(cursor: &Cursor) -> bool {
    let is_class = cursor.at("CLASS") && ["DEFERRED", "LOAD", "LOCAL"].iter().any(|word| cursor.is_ahead(3, word));
    is_class || (cursor.at("INTERFACE") && (cursor.is_ahead(2, "DEFERRED") || cursor.is_ahead(2, "LOAD")))
}

impl OpenClass {
    fn new(cursor: &mut Cursor, is_interface: bool) -> Option<Self> {
        let mut class = ClassDefinition { name: cursor.name()?, is_interface, ..ClassDefinition::default() };
        class.is_abstract = cursor.contains("ABSTRACT");
        class.risk_level =
            ["harmless", "dangerous"].into_iter().find(|level| cursor.contains(level)).unwrap_or("critical");

        while !cursor.eat("INHERITING FROM") && cursor.advance().is_some() {}
        class.parent = cursor.type_name().filter(|parent| &**parent != "OBJECT");
        Some(Self { class, declarations: Declarations::default(), visibility: "public" })
    }

    fn component(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        if is_declaration(cursor) {
            return self.declarations.add(cursor, spot, self.visibility);
        }
        if self.other_component(cursor, spot).is_some() && cursor.at_end() {
            return Some(());
        }
        self.declarations.done.push(Declaration::unsupported(spot));
        None
    }

    fn other_component(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        if let Some((_, visibility)) = SECTIONS.iter().find(|(words, _)| cursor.eat(words)) {
            self.visibility = visibility;
        } else if cursor.eat("INTERFACES") {
            self.class.interfaces.push(cursor.type_name()?);
            // These only loosen or tighten what the syntax check demands.
            cursor.eat_any(&["PARTIALLY IMPLEMENTED", "ALL METHODS ABSTRACT", "ALL METHODS FINAL"]);
            if cursor.eat_any(&["ABSTRACT METHODS", "FINAL METHODS"]).is_some() {
                cursor.list(&["DATA VALUES"], Cursor::name)?;
            }
        } else if cursor.eat("ALIASES") {
            self.class.aliases.insert(cursor.name()?, cursor.after("FOR", Cursor::name)??);
        } else if cursor.eat_any(&["EVENTS", "CLASS-EVENTS"]).is_some() {
            self.class.events.insert(cursor.name()?, cursor.parameters(spot)?.formals);
        } else {
            self.method(cursor, spot)?;
        }
        Some(())
    }

    fn method(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        let is_static = cursor.eat_any(&["METHODS", "CLASS-METHODS"])? == "CLASS-METHODS";
        let name = cursor.name()?;
        cursor.eat_any(&["ABSTRACT", "FINAL"]);
        let may_be_missing = cursor.eat_any(&["DEFAULT IGNORE", "DEFAULT FAIL"]) == Some("DEFAULT IGNORE");
        let for_testing = cursor.eat("FOR TESTING");
        let handles =
            cursor.after("FOR EVENT", |cursor| Some((cursor.name()?, cursor.after("OF", Cursor::type_name)??)))?;

        // A redefinition keeps the signature of the method that it replaces.
        if !cursor.eat("REDEFINITION") {
            let parameters = cursor.parameters(spot)?;
            let (visibility, spot) = (self.visibility, spot.clone());
            let signature = Signature { is_static, for_testing, may_be_missing, visibility, parameters, handles, spot };
            self.class.signatures.insert(name, signature);
        }
        Some(())
    }
}
