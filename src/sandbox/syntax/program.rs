//! Compiles the top level of a program: classes, interfaces, function modules, includes and global data.

use std::sync::Arc;

use super::body::Body;
use super::cursor::Cursor;
use super::declaration::Declarations;
use super::tree::*;
use crate::abap::statement::statements;
use crate::sandbox::repository::SourceFile;

const SECTIONS: [(&str, &str); 3] =
    [("PUBLIC SECTION", "public"), ("PROTECTED SECTION", "protected"), ("PRIVATE SECTION", "private")];

pub fn compile(name: &str, files: &[Arc<SourceFile>], include: &dyn Fn(&str) -> Option<Arc<SourceFile>>) -> Program {
    let mut compiler = Compiler { include, ..Compiler::new(name) };
    for file in files {
        compiler.file(file);
    }
    if let Some(body) = compiler.event.take() {
        // What an event block declares is global.
        let mut event = body.finish(None);
        compiler.program.globals = std::mem::take(&mut event.locals);
        compiler.program.procedures.insert(START_OF_SELECTION.into(), event.into());
    }
    compiler.program
}

struct Definition {
    class: ClassDefinition,
    declarations: Declarations,
    visibility: &'static str,
}

struct Compiler<'a> {
    program: Program,
    include: &'a dyn Fn(&str) -> Option<Arc<SourceFile>>,
    included: Vec<String>,
    definition: Option<Definition>,
    implementing: Option<String>,
    procedure: Option<Body>,
    event: Option<Body>,
}

impl Compiler<'_> {
    fn new(name: &str) -> Self {
        let program = Program { name: name.into(), ..Program::default() };
        let (definition, implementing, procedure, event) = (None, None, None, None);
        Self { program, include: &|_| None, included: Vec::new(), definition, implementing, procedure, event }
    }

    fn file(&mut self, file: &Arc<SourceFile>) {
        for statement in statements(&file.text) {
            let mut text = String::new();
            let mut previous_end = None;
            for token in &statement.tokens {
                text.extend(previous_end.replace(token.end()).filter(|end| *end != token.offset).map(|_| ' '));
                text.push_str(token.text);
            }
            let (line, last_line) = (statement.first_line, statement.last_line);
            let spot = Spot { file: file.clone(), line, last_line, text: text.into() };
            self.statement(&mut Cursor::new(statement.tokens), &spot);
        }
    }

    fn statement(&mut self, cursor: &mut Cursor, spot: &Spot) {
        let ends = cursor.at("ENDMETHOD") || cursor.at("ENDFUNCTION") || cursor.at("ENDFORM");
        if let Some(body) = self.procedure.take_if(|_| ends) {
            let procedure = Arc::new(body.finish(Some(spot)));
            let class = self.implementing.as_ref().and_then(|name| self.program.classes.get_mut(name));
            class
                .map_or(&mut self.program.procedures, |class| &mut class.methods)
                .insert(procedure.name.clone(), procedure);
        } else if let Some(body) = &mut self.procedure {
            body.add(cursor, spot);
        } else if cursor.at("ENDCLASS") || cursor.at("ENDINTERFACE") {
            self.implementing = None;
            if let Some(Definition { class, declarations, .. }) = self.definition.take() {
                let class = ClassDefinition { declarations: declarations.done, ..class };
                self.program.classes.insert(class.name.clone(), class);
            }
        } else if let Some(definition) = &mut self.definition {
            if definition.component(cursor, spot).is_none() {
                definition.declarations.done.push(Declaration::unsupported(spot));
            }
        } else if self.top_level(cursor, spot).is_none() {
            let new_event = || Body::new(START_OF_SELECTION.into(), "EVENT", spot, false, Vec::new());
            self.event.get_or_insert_with(new_event).add(cursor, spot);
        }
    }

    /// `None` if the statement belongs to the event block.
    fn top_level(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        const KEYWORDS: &str =
            "REPORT PROGRAM FUNCTION-POOL START-OF-SELECTION CLASS INTERFACE METHOD FUNCTION FORM INCLUDE";
        match KEYWORDS.split(' ').find(|word| cursor.eat(word))? {
            "CLASS" | "INTERFACE" if cursor.contains("DEFERRED") || cursor.contains("LOCAL") => {}
            "CLASS" if cursor.contains("IMPLEMENTATION") => self.implementing = cursor.name(),
            keyword @ ("CLASS" | "INTERFACE") => {
                let mut class = ClassDefinition { name: cursor.name()?, ..ClassDefinition::default() };
                class.is_interface = keyword == "INTERFACE";
                class.risk_level =
                    ["dangerous", "critical"].into_iter().find(|level| cursor.contains(level)).unwrap_or("harmless");
                while !cursor.eat("INHERITING FROM") && cursor.advance().is_some() {}
                class.parent = cursor.name();
                self.definition =
                    Some(Definition { class, declarations: Declarations::default(), visibility: "public" });
            }
            event @ ("METHOD" | "FUNCTION" | "FORM") => {
                let name = cursor.name()?;
                let parameters = if event == "FUNCTION" { cursor.parameters(spot) } else { Vec::new() };
                self.procedure = Some(Body::new(name, event, spot, cursor.eat("BY KERNEL"), parameters));
            }
            "INCLUDE" => {
                let name = cursor.name().filter(|name| !self.included.contains(name))?;
                let file = (self.include)(&name)?;
                self.included.push(name);
                self.file(&file);
            }
            _ => {}
        }
        Some(())
    }
}

impl Definition {
    fn component(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        if let Some((_, visibility)) = SECTIONS.iter().find(|(words, _)| cursor.eat(words)) {
            self.visibility = visibility;
        } else if cursor.eat("INTERFACES") {
            self.class.interfaces.push(cursor.name()?);
        } else if cursor.at("METHODS") || cursor.at("CLASS-METHODS") {
            let is_static = cursor.advance()?.is("CLASS-METHODS");
            let name = cursor.name()?;
            while cursor.eat("ABSTRACT") || cursor.eat("FINAL") {}
            let for_testing = cursor.eat("FOR TESTING");
            if !cursor.at("REDEFINITION") {
                let (visibility, parameters) = (self.visibility, cursor.parameters(spot));
                let signature = Signature { is_static, for_testing, visibility, parameters, spot: spot.clone() };
                self.class.signatures.insert(name, signature);
            }
        } else if !self.declarations.accept(cursor, spot, self.visibility) {
            return None;
        }
        Some(())
    }
}
