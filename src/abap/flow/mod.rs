//! How values flow through one statement: what it writes, from what, and what it calls.

mod operand;
mod path;
mod tables;

pub use operand::{Form, Operand};
use operand::{Reader, outermost};
pub use path::{Path, Row, Step};

use super::effects::{ASSIGNMENTS, named_as_targets};
use super::token::{Kind, Token, tokenize};

/// These change their target, and keep some of it.
const IN_PLACE: [&str; 9] =
    ["ADD", "SUBTRACT", "MULTIPLY", "DIVIDE", "CONDENSE", "TRANSLATE", "SHIFT", "OVERLAY", "REPLACE"];
const BUILT_IN: &str = "ABS SIGN CEIL FLOOR TRUNC FRAC IPOW NMAX NMIN SQRT EXP LOG LOG10 SIN COS TAN ROUND RESCALE \
    LINES LINE_EXISTS LINE_INDEX STRLEN XSTRLEN NUMOFCHAR CHARLEN BOOLC BOOLX XSDBOOL CMAX CMIN CONDENSE CONCAT_LINES_OF \
    ESCAPE INSERT MATCH MATCHES REPEAT REPLACE REVERSE SEGMENT TRANSLATE DISTANCE TO_UPPER TO_LOWER TO_MIXED FROM_MIXED \
    SHIFT_LEFT SHIFT_RIGHT SUBSTRING_* FIND FIND_END FIND_ANY_OF COUNT COUNT_ANY_OF CONTAINS CONTAINS_ANY_OF UTCLONG_*";

#[derive(Debug, Default)]
pub struct Flow {
    pub writes: Vec<Write>,
    /// In the order in which they run. Built-in functions are among them.
    pub calls: Vec<Call>,
    /// All that the statement reads.
    pub input: Operand,
    /// Whether it writes nothing when it sets `sy-subrc` to 4 or more.
    pub can_fail: bool,
}

#[derive(Debug, Clone)]
pub struct Write {
    pub target: Path,
    pub action: Action,
    pub value: Operand,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    Set,
    /// The new value depends on the old one.
    Update,
    /// It sets only the components that its source has too.
    Merge,
    /// It points a field symbol at something.
    Assign,
    /// It moves or removes rows, and changes none.
    Reorder,
}

#[derive(Debug, Clone)]
pub struct Call {
    /// Without its interface. `NEW` calls `CONSTRUCTOR`.
    pub name: String,
    pub receiver: Operand,
    pub arguments: Vec<Argument>,
}

#[derive(Debug, Clone)]
pub struct Argument {
    /// `None` if only its position says which parameter it is for.
    pub formal: Option<String>,
    pub passing: Passing,
    pub value: Operand,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Passing {
    In,
    Out,
    InOut,
    Result,
    /// `EXCEPTIONS`, which passes no value.
    Nothing,
}

impl Call {
    /// A method may have the name of a built-in function, but then a trace enters it.
    pub fn may_be_built_in(&self) -> bool {
        let is_listed = |name: &str| BUILT_IN.split_whitespace().any(|known| known == name);
        let family = self.name.split('_').next().unwrap_or_default();
        self.receiver.reads.is_empty() && (is_listed(&self.name) || is_listed(&format!("{family}_*")))
    }
}

impl Passing {
    pub fn gives_value(self) -> bool {
        matches!(self, Self::In | Self::InOut)
    }

    fn after(keyword: &Token) -> Option<Self> {
        match &*keyword.text.to_ascii_uppercase() {
            "EXPORTING" | "USING" => Some(Self::In),
            "IMPORTING" => Some(Self::Out),
            "CHANGING" | "TABLES" => Some(Self::InOut),
            "RECEIVING" => Some(Self::Result),
            "EXCEPTIONS" => Some(Self::Nothing),
            _ => None,
        }
    }
}

fn is_among(token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| token.is(word))
}

/// The index of the first of these words that stands in no brackets.
fn find(tokens: &[Token], words: &[&str]) -> Option<usize> {
    outermost(tokens).into_iter().find(|at| is_among(&tokens[*at], words))
}

impl Path {
    /// Takes a name as people type it.
    pub fn parse(text: &str) -> Option<Self> {
        Reader::default().operand(&tokenize(text)).path().cloned()
    }
}

/// Builds the flow of one statement.
#[derive(Default)]
struct Builder {
    reader: Reader,
    flow: Flow,
}

impl Flow {
    /// `tokens` are those of one statement, with its chain written out.
    pub fn of(tokens: &[Token]) -> Self {
        let mut builder = Builder::default();
        builder.read(tokens);
        Self { calls: builder.reader.calls, ..builder.flow }
    }
}

impl Builder {
    fn read(&mut self, tokens: &[Token]) {
        if let Some(sign) = assignment_sign(tokens) {
            return self.assignment(&tokens[..sign], tokens[sign].text, &tokens[sign + 1..]);
        }
        let rest = &tokens[1..];
        let second = rest.first().map_or(String::new(), |second| second.text.to_ascii_uppercase());
        match (&*tokens[0].text.to_ascii_uppercase(), &*second) {
            (_, "" | "->" | "=>") => drop(self.input(tokens)),
            ("CLEAR" | "FREE" | "REFRESH", _) => {
                let (target, _) = self.reader.term(rest);
                let target = if tokens[0].is("CLEAR") { target } else { tables::body(&target) };
                self.write(&target, Action::Set, Operand::default());
            }
            ("MOVE", _) => self.moving(rest, Action::Set),
            ("MOVE-CORRESPONDING", _) => self.moving(rest, Action::Merge),
            ("ASSIGN", _) => self.assign(rest),
            ("UNASSIGN", _) => self.write(&Operand::copy_of(Path::of(&second)), Action::Assign, Operand::default()),
            ("GET", "REFERENCE") if rest.len() > 2 => self.get_reference(&rest[2..]),
            ("LOOP", "AT") | ("READ", "TABLE") if rest.len() > 1 => self.read_row(tokens),
            ("APPEND" | "INSERT" | "COLLECT" | "MODIFY" | "DELETE" | "SORT", _) => self.change_rows(tokens),
            ("CALL", "METHOD" | "FUNCTION") | ("CREATE", "OBJECT") if rest.len() > 1 => self.long_call(tokens),
            ("RAISE", "EXCEPTION") if rest.get(1).is_some_and(|next| next.is("TYPE")) => {
                let sections = find(tokens, &["EXPORTING"]).unwrap_or(tokens.len());
                let arguments = self.reader.arguments(&tokens[sections..]);
                let result = self.reader.add_call("CONSTRUCTOR", Operand::default(), arguments);
                self.flow.input.absorb(&result);
            }
            ("PERFORM", _) => self.perform(rest),
            ("SELECT", _) => self.select(tokens),
            _ => self.other(tokens),
        }
    }

    /// Reads an operand that counts among the statement's input.
    fn input(&mut self, tokens: &[Token]) -> Operand {
        let operand = self.reader.operand(tokens);
        self.flow.input.absorb(&operand);
        operand
    }

    fn write(&mut self, target: &Operand, mut action: Action, mut value: Operand) {
        let Some(target) = target.path().cloned() else { return };
        let passes_target = |call: &usize| {
            let arguments = &self.reader.calls[*call].arguments;
            arguments.iter().any(|argument| argument.value.reads.contains(&target))
        };
        let reads_target = value.reads.contains(&target) || value.calls.iter().any(passes_target);
        if action == Action::Set && value.path().is_none() && reads_target {
            action = Action::Update;
        }
        if action == Action::Update {
            value.reads.retain(|path| *path != target);
            value.form = Form::Computed;
            self.flow.input.absorb(&Operand::copy_of(target.clone()));
        }
        self.flow.writes.push(Write { target, action, value });
    }

    fn assignment(&mut self, left: &[Token], sign: &str, right: &[Token]) {
        let (target, length) = self.reader.term(left);
        // `a = b = c` writes both.
        if let Some(inner) = assignment_sign(right) {
            self.assignment(&right[..inner], right[inner].text, &right[inner + 1..]);
            let value = self.flow.writes.last().map(|write| write.value.clone()).unwrap_or_default();
            return self.write(&target, Action::Set, value);
        }
        let value = self.input(right);
        let has_offset = length < left.len();
        self.write(
            &target,
            if has_offset || !matches!(sign, "=" | "?=") { Action::Update } else { Action::Set },
            value,
        );
    }

    fn moving(&mut self, tokens: &[Token], action: Action) {
        let Some(to) = find(tokens, &["TO"]).filter(|to| to + 1 < tokens.len()) else { return };
        let value = self.input(&tokens[..to]);
        let (target, length) = self.reader.term(&tokens[to + 1..]);
        let has_offset = tokens.get(to + 1 + length).is_some_and(|next| matches!(next.text, "+" | "("));
        self.write(&target, if has_offset { Action::Update } else { action }, value);
    }

    fn assign(&mut self, tokens: &[Token]) {
        let Some(to) = find(tokens, &["TO"]).filter(|to| to + 1 < tokens.len()) else { return };
        let mut value = self.input(&tokens[..to]);
        let is_static = |path: &Path| path.steps.iter().all(|step| matches!(step, Step::Component(_)));
        // A static ASSIGN leaves `sy-subrc` as it was.
        self.flow.can_fail = !value.path().is_some_and(is_static);
        value.form = match (&tokens[..to], value.form) {
            (_, Form::Copy(path)) => Form::ReferenceTo(path),
            ([component, name, _, _, structure], _) if component.is("COMPONENT") && name.kind == Kind::Text => {
                let name = name.text.trim_matches('\'').to_uppercase();
                Form::ReferenceTo(Path::of(structure.text).then(Step::Component(name)))
            }
            _ => Form::Computed,
        };
        let (target, _) = self.reader.term(&tokens[to + 1..]);
        self.write(&target, Action::Assign, value);
    }

    fn get_reference(&mut self, tokens: &[Token]) {
        let Some(into) = find(tokens, &["INTO"]) else { return };
        let mut value = self.input(&tokens[..into]);
        value.form = value.path().cloned().map_or(Form::Computed, Form::ReferenceTo);
        let target = self.reader.operand(&tokens[into + 1..]);
        self.write(&target, Action::Set, value);
    }

    /// `CALL METHOD`, `CALL FUNCTION` and `CREATE OBJECT`.
    fn long_call(&mut self, tokens: &[Token]) {
        let sections = outermost(tokens).into_iter().find(|at| Passing::after(&tokens[*at]).is_some() && *at > 2);
        let (head, sections) = tokens.split_at(sections.unwrap_or(tokens.len()));
        if tokens[1].is("METHOD") && head[head.len() - 1].text == ")" && sections.is_empty() {
            return drop(self.input(&head[2..]));
        }
        let arguments = self.reader.arguments(sections);
        let (called, _) = self.reader.term(&head[2..]);
        let name = match &*tokens[1].text.to_ascii_uppercase() {
            "OBJECT" => "CONSTRUCTOR",
            "FUNCTION" => head[2].text.trim_matches('\''),
            _ => head[head.len() - 1].text,
        };
        let result = self.reader.add_call(name, Operand::default(), arguments);
        self.flow.input.absorb(&result);
        if tokens[1].is("OBJECT") {
            self.write(&called, Action::Set, result);
        }
    }

    fn perform(&mut self, tokens: &[Token]) {
        let mut arguments = Vec::new();
        let mut passing = None;
        let mut at = 1;
        while at < tokens.len() {
            let (_, length) = Reader::default().term(&tokens[at..]);
            match (Passing::after(&tokens[at]), passing) {
                (Some(section), _) => passing = Some(section),
                (None, Some(passing)) if tokens[at].kind != Kind::Symbol => {
                    arguments.push(self.reader.argument(None, passing, &tokens[at..at + length]));
                }
                _ => {}
            }
            at += length;
        }
        let result = self.reader.add_call(tokens[0].text, Operand::default(), arguments);
        self.flow.input.absorb(&result);
    }

    /// Only the conditions have variables in them. The rest names columns.
    fn select(&mut self, tokens: &[Token]) {
        let conditions = find(tokens, &["FOR", "WHERE"]).unwrap_or(tokens.len());
        let into = find(tokens, &["INTO", "APPENDING"]);
        let end = into.filter(|into| *into > conditions).unwrap_or(tokens.len());
        let value = self.input(&tokens[conditions..end]);
        let action = if into.is_some_and(|into| tokens[into].is("APPENDING")) { Action::Update } else { Action::Set };
        // A table is emptied even if no row is found.
        self.flow.can_fail = find(tokens, &["TABLE"]).is_none();
        for target in self.targets(tokens) {
            let target = if self.flow.can_fail { target } else { tables::body(&target) };
            self.write(&target, action, Operand { form: Form::Computed, ..value.clone() });
        }
    }

    fn targets(&mut self, tokens: &[Token]) -> Vec<Operand> {
        let starts = named_as_targets(tokens);
        let indexes = (0..tokens.len()).filter(|at| starts.contains(&tokens[*at].offset));
        indexes.map(|at| Reader::default().term(&tokens[at..]).0).collect()
    }

    fn other(&mut self, tokens: &[Token]) {
        let targets = self.targets(tokens);
        let is_call = tokens[1].text == "(" && tokens[0].end() == tokens[1].offset || tokens[0].is("NEW");
        let mut value = self.reader.operand(if is_call || tokens[1].text == "[" { tokens } else { &tokens[1..] });
        value.form = Form::Computed;
        // A target that the statement names only once is not among what it reads.
        for target in targets.iter().filter_map(Operand::path) {
            let mentions = tokens.iter().filter(|token| Path::of(token.text) == *target).count();
            value.reads.retain(|path| path != target || mentions > 1);
        }
        self.flow.input.absorb(&value);
        self.flow.can_fail = tokens[0].is("FIND");
        let action = if is_among(&tokens[0], &IN_PLACE) { Action::Update } else { Action::Set };
        for target in &targets {
            self.write(target, action, value.clone());
        }
    }
}

/// The index of the sign, if the tokens start with one operand and an assignment.
fn assignment_sign(tokens: &[Token]) -> Option<usize> {
    let stands_apart = |at: &usize| *at > 0 && tokens[at - 1].end() < tokens[*at].offset;
    let is_sign = |at: &usize| ASSIGNMENTS.contains(&tokens[*at].text);
    outermost(tokens).into_iter().find(|at| stands_apart(at) || is_sign(at)).filter(|at| *at > 0 && is_sign(at))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abap::statement::statements;

    /// Each write as `target action what it reads`, and each call as `NAME(arguments)`.
    fn described(text: &str) -> String {
        let flow = Flow::of(&statements(text)[0].tokens);
        let mut parts = Vec::new();
        for Write { target, action, value } in &flow.writes {
            // The test's variables are single letters, so that keywords can be told from them.
            let reads = value.reads.iter().filter(|path| path.root.trim_matches(['<', '>']).len() == 1);
            let reads: String = reads.map(|path| format!(" {path}")).collect();
            parts.push(format!("{target} {action:?}{reads}"));
        }
        for call in &flow.calls {
            let argument = |given: &Argument| format!("{}={}", given.formal.as_deref().unwrap_or(""), given.text);
            parts.push(format!("{}({})", call.name, call.arguments.iter().map(argument).collect::<Vec<_>>().join(",")));
        }
        parts.join("; ")
    }

    #[test]
    fn a_statement_tells_what_it_writes_from_what() {
        for (statement, expected) in [
            ("DATA(a) = b-c * <d>-e + f->g-h.", "A Set B-C <D>-E F->G-H"),
            ("a = a + b.", "A Update B"),
            ("a+1(2) = b(2).", "A Update B"),
            ("a = b = c.", "B Set C; A Set C"),
            ("t[ i ]-a += u[ 2 ]-b.", "T[I]-A Update U[2]-B"),
            ("a = |{ b } { c-d DECIMALS = 2 }|.", "A Set B C-D"),
            ("a = VALUE #( b = c d = ( e + 1 ) * 2 ).", "A Set C E"),
            ("a = VALUE #( BASE a FOR r IN t ( b = r-c + d ) ).", "A Update T D"),
            ("a = o->m( p = n( b ) ) + c.", "A Set C; N(=b); M(P=n( b ))"),
            ("o->i~m( EXPORTING p = a CHANGING q = b ).", "M(P=a,Q=b)"),
            ("CALL FUNCTION 'Z_F' EXPORTING p = a IMPORTING q = DATA(b).", "Z_F(P=a,Q=DATA(b))"),
            ("CREATE OBJECT o EXPORTING p = a.", "O Set; CONSTRUCTOR(P=a)"),
            ("PERFORM f USING a 1 CHANGING b-c.", "F(=a,=1,=b-c)"),
            ("LOOP AT t INTO DATA(a) WHERE column > b.", "A Set T[…] B"),
            ("READ TABLE o->t ASSIGNING <a> INDEX i.", "<A> Assign O->T[…] I"),
            ("APPEND a TO t.", "T[…] Set A"),
            ("SORT t BY column.", "T Reorder"),
            ("MODIFY t FROM a INDEX i.", "T[I] Set A I"),
            ("SELECT SINGLE x FROM y WHERE column = @b INTO @DATA(a).", "A Set B"),
            ("CONCATENATE a b INTO a.", "A Update B"),
            ("SUBTRACT b FROM a.", "A Update B"),
            ("IF a = b.", ""),
        ] {
            assert_eq!(described(statement), expected, "{statement}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_statement_has_a_flow(
            text in "((LOOP AT|READ TABLE|APPEND|INSERT|MODIFY|DELETE|COLLECT|CALL METHOD|PERFORM|SELECT|ASSIGN|MOVE|GET REFERENCE|CLEAR|VALUE|NEW|INTO|TO|FROM|INDEX|TABLE|ASSIGNING|CHANGING|=|'x') |a|[()\\[\\]# -]|->|=>|->\\*){1,14}\\."
        ) {
            for statement in statements(&text) {
                let flow = Flow::of(&statement.tokens);
                assert!(flow.input.calls.iter().all(|call| *call < flow.calls.len()));
            }
        }
    }
}
