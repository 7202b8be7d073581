//! Parses declarations of types, data, selection screens and parameters.

use super::cursor::Cursor;
use super::tree::*;

const KEYWORDS: [(&str, Role); 6] = [
    ("DATA", Role::Data),
    ("TYPES", Role::Type),
    ("CONSTANTS", Role::Constant),
    ("CLASS-DATA", Role::Static),
    ("STATICS", Role::Static),
    ("FIELD-SYMBOLS", Role::FieldSymbol),
];

const PARAMETER_SECTIONS: [(&str, Role); 6] = [
    ("IMPORTING", Role::Importing),
    ("EXPORTING", Role::Exporting),
    ("CHANGING", Role::Changing),
    ("RETURNING", Role::Returning),
    ("USING", Role::Using),
    ("TABLES", Role::Tables),
];

/// These additions shape a selection screen, which the sandbox does not show.
const SCREEN_FLAGS: [&str; 6] =
    ["OBLIGATORY", "NO-DISPLAY", "NO-EXTENSION", "NO INTERVALS", "AS LISTBOX", "VALUE CHECK"];
const SCREEN_SETTINGS: [&str; 5] = ["MODIF ID", "MEMORY ID", "USER-COMMAND", "VISIBLE LENGTH", "MATCHCODE OBJECT"];
const MAX_OPEN_STRUCTURES: usize = 32;

/// The declarations of one procedure, class or program.
#[derive(Default)]
pub struct Declarations {
    pub done: Vec<Declaration>,
    /// The structures and enumerations between their `BEGIN OF` and `END OF`.
    open: Vec<Declaration>,
    /// For each group of radio buttons, where in `done` the chosen one is.
    chosen_buttons: NameMap<usize>,
}

pub fn is_declaration(cursor: &Cursor) -> bool {
    const OTHERS: [&str; 7] =
        ["INCLUDE TYPE", "INCLUDE STRUCTURE", "PARAMETERS", "PARAMETER", "SELECT-OPTIONS", "RANGES", "TABLES"];
    let is_keyword = KEYWORDS.iter().any(|(keyword, _)| cursor.at(keyword)) || cursor.at_any(&OTHERS);
    is_keyword && cursor.peek(1).is_some_and(|name| name.kind == crate::abap::token::Kind::Word)
}

impl Declarations {
    /// Gives `None`, and leaves a declaration that refuses to run, if the statement cannot be read.
    pub fn add(&mut self, cursor: &mut Cursor, spot: &Spot, visibility: &'static str) -> Option<()> {
        if self.read(cursor, spot, visibility).is_some() && cursor.at_end() {
            return Some(());
        }
        self.done.push(Declaration::unsupported(spot));
        None
    }

    fn read(&mut self, cursor: &mut Cursor, spot: &Spot, visibility: &'static str) -> Option<()> {
        let Some((_, role)) = KEYWORDS.iter().find(|(keyword, _)| cursor.eat(keyword)) else {
            let declaration = self.read_classic(cursor, spot)?;
            return self.finish(declaration);
        };
        if cursor.eat("END OF") {
            return self.close_structure(cursor);
        }

        let opens = cursor.eat("BEGIN OF");
        let is_enum = opens && cursor.peek(1).is_some() && cursor.eat("ENUM");
        let mut declaration = Declaration::new(cursor.name()?, *role, TypeSpec::Structure(Vec::new()), spot);
        declaration.visibility = visibility;
        if is_enum {
            let structure = cursor.after("STRUCTURE", Cursor::name)?;
            let base = if cursor.eat("BASE") { cursor.typing()?.into() } else { TypeSpec::named("I") };
            declaration.spec = TypeSpec::Enum { base: base.into(), members: Vec::new(), structure };
        } else if !opens {
            declaration.spec = cursor.data_type()?;
        }

        if cursor.after("OCCURS", Cursor::operand)?.is_some() {
            declaration.has_header_line = opens;
            if !opens {
                declaration.spec = table_with_default_key(declaration.spec);
            }
        }

        declaration.has_header_line |= cursor.eat("WITH HEADER LINE");
        cursor.eat("READ-ONLY");
        if !cursor.eat("VALUE IS INITIAL") {
            declaration.value = cursor.after("VALUE", Cursor::operand)?;
        }
        cursor.eat("READ-ONLY");

        if !opens {
            return self.finish(declaration);
        }
        (self.open.len() < MAX_OPEN_STRUCTURES).then(|| self.open.push(declaration))
    }

    /// `END OF` completes the innermost open structure or enumeration.
    fn close_structure(&mut self, cursor: &mut Cursor) -> Option<()> {
        while cursor.advance().is_some() {}

        let mut closed = self.open.pop()?;
        if closed.has_header_line {
            closed.spec = table_with_default_key(closed.spec);
        }
        self.finish(closed)
    }

    /// Adds a whole declaration to the open structure, or else to those that are done.
    fn finish(&mut self, declaration: Declaration) -> Option<()> {
        match self.open.last_mut().map(|open| &mut open.spec) {
            Some(TypeSpec::Structure(members) | TypeSpec::Enum { members, .. }) if !declaration.has_header_line => {
                members.push(declaration);
            }
            None if declaration.role != Role::Include => self.done.push(declaration),
            _ => return None,
        }
        Some(())
    }

    /// Reads `INCLUDE`, `TABLES`, `RANGES`, `SELECT-OPTIONS` or `PARAMETERS`.
    fn read_classic(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<Declaration> {
        let keyword = cursor.name()?;
        if &*keyword == "INCLUDE" {
            let spec =
                if cursor.eat("STRUCTURE") { TypeSpec::Like(cursor.operand()?) } else { cursor.typing()?.into() };
            return Some(Declaration::new(
                cursor.after("AS", Cursor::name)?.unwrap_or_default(),
                Role::Include,
                spec,
                spot,
            ));
        }

        let name = cursor.name()?;
        let mut declaration = Declaration::new(name.clone(), Role::Data, TypeSpec::named(&name), spot);
        match &*keyword {
            "TABLES" => cursor.mentions.push(Mention::Type(name)),
            "RANGES" | "SELECT-OPTIONS" => {
                declaration.spec = TypeSpec::RangeOf(TypeSpec::Like(cursor.after("FOR", Cursor::operand)??).into());
                declaration.has_header_line = true;
                self.screen_additions(cursor, &mut declaration)?;
            }
            _ => {
                declaration.spec = cursor.data_type()?;
                self.screen_additions(cursor, &mut declaration)?;
            }
        }
        Some(declaration)
    }

    /// Reads the additions of a field of the selection screen, and gives it the start value that they ask for.
    fn screen_additions(&mut self, cursor: &mut Cursor, declaration: &mut Declaration) -> Option<()> {
        let mut row: NameMap<Expr> = NameMap::default();
        let (mut keeps_case, mut group) = (false, None);
        while !cursor.at_end() {
            match cursor.eat_any(&["DEFAULT", "TO", "OPTION", "SIGN", "LOWER CASE", "RADIOBUTTON GROUP"]) {
                Some("DEFAULT") => {
                    row.insert("LOW".into(), cursor.operand()?);
                }
                Some("TO") => {
                    row.insert("HIGH".into(), cursor.operand()?);
                }
                Some("LOWER CASE") => keeps_case = true,
                Some("RADIOBUTTON GROUP") => group = Some(cursor.advance()?.text.to_uppercase()),
                Some(component) => {
                    row.insert(component.into(), Expr::Text(cursor.name()?));
                }
                None if cursor.eat("AS CHECKBOX") || cursor.eat_any(&SCREEN_FLAGS).is_some() => {}
                None => {
                    // A setting is followed by its value, which is passed over too.
                    cursor.eat_any(&SCREEN_SETTINGS)?;
                    cursor.advance()?;
                }
            }
        }

        for value in row.values_mut() {
            if !keeps_case && let Expr::Text(text) | Expr::String(text) = value {
                *text = text.to_uppercase().into();
            }
        }

        if !declaration.has_header_line {
            declaration.value = row.swap_remove("LOW");
        } else if !row.is_empty() {
            declaration.value = Some(range_of_one_row(row));
        }

        if let Some(group) = group {
            self.choose_button(group.into(), declaration);
        }
        Some(())
    }

    /// The first button of a group is chosen, unless a later one has a default.
    fn choose_button(&mut self, group: Name, button: &mut Declaration) {
        if self.chosen_buttons.contains_key(&group) && button.value.is_none() {
            return;
        }
        button.value = Some(Expr::Text("X".into()));
        if let Some(earlier) = self.chosen_buttons.insert(group, self.done.len()).and_then(|at| self.done.get_mut(at)) {
            earlier.value = None;
        }
    }
}

/// The default of a `SELECT-OPTIONS`, from the components that its additions have given.
fn range_of_one_row(mut row: NameMap<Expr>) -> Expr {
    let option = if row.contains_key("HIGH") { "BT" } else { "EQ" };
    row.entry("OPTION".into()).or_insert(Expr::Text(option.into()));
    row.entry("SIGN".into()).or_insert(Expr::Text("I".into()));

    let items = row.into_iter().map(|(name, value)| Item::Component(name, value)).collect();
    let rows = vec![Item::Row(Contents { items, ..Contents::default() })];
    Form::Value(Contents { items: rows, ..Contents::default() }).of_type(None)
}

fn table_with_default_key(row: TypeSpec) -> TypeSpec {
    let key = KeySpec { name: PRIMARY_KEY.into(), access: Access::Standard, is_unique: false, fields: None };
    TypeSpec::Table(TableSpec { row, keys: vec![key] }.into())
}

impl Cursor<'_> {
    /// What follows a declared name. With no type given, it is `c`.
    fn data_type(&mut self) -> Option<TypeSpec> {
        let mut old_length = None;
        if self.eat_attached("(") {
            old_length = Some(self.plain_operand()?);
            self.expect(")")?;
        }

        let mut spec = if self.at_any(&["TYPE", "LIKE"]) { self.typing()?.into() } else { TypeSpec::named("C") };
        if let TypeSpec::Named { length: length @ None, .. } = &mut spec {
            *length = if old_length.is_some() { old_length } else { self.after("LENGTH", Self::operand)? };
        } else if old_length.is_some() {
            return None;
        }
        Some(spec)
    }

    pub(super) fn parameters(&mut self, spot: &Spot) -> Option<Parameters> {
        let (mut parameters, mut role) = (Parameters::default(), None);
        while !self.at_end() {
            if !self.is_ahead(1, "TYPE")
                && let Some((_, next)) = PARAMETER_SECTIONS.iter().find(|(keyword, _)| self.eat(keyword))
            {
                role = Some(*next);
            } else if self.eat("PREFERRED PARAMETER") {
                parameters.preferred = Some(self.name()?);
            } else if !self.is_ahead(1, "TYPE") && self.eat("RAISING") {
                parameters.raising = self.list(&[], Self::name)?;
            } else if !self.is_ahead(1, "TYPE") && self.eat("EXCEPTIONS") {
                self.list(&[], Self::name)?;
            } else {
                parameters.formals.push(self.parameter(role?, spot)?);
            }
        }
        Some(parameters)
    }

    fn parameter(&mut self, role: Role, spot: &Spot) -> Option<Declaration> {
        let passing = self.eat_any(&["VALUE (", "REFERENCE ("]);
        let name = self.name()?;
        if passing.is_some() {
            self.expect(")")?;
        }

        let spec = if self.eat("STRUCTURE") {
            let structure = TypeSpec::Like(self.operand()?);
            if role == Role::Tables { table_with_default_key(structure) } else { structure }
        } else if self.at_any(&["TYPE", "LIKE"]) {
            self.parameter_typing()?.into()
        } else {
            TypeSpec::named("ANY")
        };

        let mut parameter = Declaration::new(name, role, spec, spot);
        parameter.by_value = passing == Some("VALUE (");
        if !self.is_ahead(1, "TYPE") {
            parameter.value = self.after("DEFAULT", Self::operand)?;
            parameter.optional = self.eat("OPTIONAL") || parameter.value.is_some();
        }
        Some(parameter)
    }
}
