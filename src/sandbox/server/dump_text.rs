//! A dump's text as transaction ST22 lays it out, with the chapters that hold something of the run.

use std::rc::Rc;

use super::values::{bytes, shown};
use crate::sandbox::runtime::{Dump, Frame, Kind, Machine, Typed, Value, text};
use crate::sandbox::syntax::Role;

const COLUMNS: usize = 98;
const VALUE_COLUMNS: usize = 94;
const KEPT_ROWS: usize = 10;
/// An endless recursion has thousands.
const KEPT_FRAMES: usize = 100;
const SYSTEM_FIELDS: [&str; 6] = ["SY-SUBRC", "SY-INDEX", "SY-TABIX", "SY-DBCNT", "SY-DATUM", "SY-UZEIT"];

#[derive(Clone, Default)]
pub struct DumpText {
    pub lines: Vec<String>,
    /// Each with its name, its title, and the line of that.
    pub chapters: Vec<(&'static str, &'static str, usize)>,
}

impl DumpText {
    /// While the run still stands where it has ended.
    pub fn of(machine: &Machine, dump: &Dump) -> Self {
        let frames = machine.frames.borrow();
        let numbered: Vec<_> =
            (1..).zip(frames.iter()).collect::<Vec<_>>().into_iter().rev().take(KEPT_FRAMES).collect();
        let mut text = Self::default();

        text.chapter("kap0", "Short Text", &[]);
        text.block([format!("    {}", dump.error), format!("    {}", dump.text)]);
        if !dump.chain.is_empty() {
            text.chapter(
                "kap28",
                "Chain of Exception Objects",
                &["Level Class", "Attributes                     Value"],
            );
            text.block(exception_rows(dump));
        }
        text.chapter("kap8", "Source Code Extract", &["Line |Code"]);
        text.block(extract(dump));

        text.chapter("kap9", "Contents of system fields", &["Name    |Val."]);
        let value_of = |name| machine.system_value(name).map(|value| value.text().into_owned()).unwrap_or_default();
        text.block(SYSTEM_FIELDS.map(|name| format!("{name}|{}", value_of(&name[3..]))));

        text.chapter("kap11", "Active Calls/Events", &["No.   Ty.          Program    Include    Line", "      Name"]);
        text.block(numbered.iter().flat_map(|(number, frame)| stack_rows(*number, frame)));

        text.chapter("kap10", "Selected Variables", &["Name", "    Val."]);
        for (number, frame) in numbered {
            text.block([
                format!("No. {number:7} Ty.          {}", frame.procedure.event),
                format!("Name  {}", name_of(frame)),
            ]);
            text.block(variable_rows(frame));
        }
        text
    }

    fn chapter(&mut self, name: &'static str, title: &'static str, heads: &[&str]) {
        self.lines.extend([String::new(), "-".repeat(COLUMNS + 2)]);
        self.chapters.push((name, title, self.lines.len() + 1));
        self.block([title.to_owned()]);
        if !heads.is_empty() {
            self.block(heads.iter().map(|head| (*head).to_owned()));
        }
    }

    fn block(&mut self, rows: impl IntoIterator<Item = String>) {
        for row in rows {
            let row: String =
                row.chars().map(|letter| if letter.is_control() { '#' } else { letter }).take(COLUMNS).collect();
            self.lines.push(format!("|{row:COLUMNS$}|"));
        }
        self.lines.push("-".repeat(COLUMNS + 2));
    }
}

fn exception_rows(dump: &Dump) -> Vec<String> {
    let mut rows = Vec::new();
    for (level, (class, attributes)) in (1..).zip(&dump.chain) {
        rows.extend([format!("{level:<5} {class}"), format!("{:31}An exception was raised.", "(Short Text)")]);
        rows.extend(attributes.iter().map(|(name, value)| format!("{name:30} {value}")));
    }
    rows
}

fn extract(dump: &Dump) -> Vec<String> {
    let failing = dump.spot.line as usize;
    let near = (1..).zip(dump.spot.file.text.lines()).filter(|(number, _)| failing.abs_diff(*number) <= 3);
    near.map(|(number, code)| if number == failing { format!(">>>>>|{code}") } else { format!("{number:5}|{code}") })
        .collect()
}

fn name_of(frame: &Frame) -> String {
    match &frame.env.class {
        Some(class) => format!("{}=>{}", class.name, frame.procedure.name),
        None => frame.procedure.name.to_string(),
    }
}

fn stack_rows(number: usize, frame: &Rc<Frame>) -> [String; 2] {
    let spot = frame.spot();
    let (include, line) = spot.file.technical_position(&frame.procedure, spot.line);
    let (event, program) = (frame.procedure.event, spot.file.program());
    [format!("{number:5} {event:12} {program:35} {include:35} {line:5}"), format!("      {}", name_of(frame))]
}

/// An event has the program's variables in place of locals.
fn variable_rows(frame: &Frame) -> Vec<String> {
    let scope = if frame.procedure.event == "EVENT" { &frame.env.pool.globals } else { &frame.env.locals };

    let mut rows = Vec::new();
    for (name, variable) in scope.variables.borrow().iter().filter(|(_, variable)| variable.role != Role::Constant) {
        if let Some(value) = variable.place.as_ref().and_then(|place| place.get().ok()) {
            rows.push(name.to_string());
            rows.extend(value_rows(&value).into_iter().map(|row| format!("    {row}")));
        }
    }
    rows
}

fn value_rows(typed: &Typed) -> Vec<String> {
    if let Ok(table_rows) = typed.rows() {
        let count = typed.value.rows().len();
        if count == 0 {
            return vec!["Table[initial]".into()];
        }

        let width = typed.ty.row().map_or(0, |row| row.layout().0);
        let mut rows = vec![format!("Table IT_1[{count}x{width}]"), format!("fill = {count}")];
        for row in table_rows.take(KEPT_ROWS) {
            rows.push(String::new());
            rows.extend(value_rows(&row));
        }
        return rows;
    }

    let is_text = matches!(&typed.value, Value::Text(text) if !text.is_empty() || typed.ty.kind != Kind::String);
    let mut memory = bytes(typed);
    if memory.is_empty() {
        memory = vec![0; 8];
    }

    // Below each character, or else each byte, stand its halves, one in each row.
    let (hex, halves) = (text::hex(&memory), if is_text { 4 } else { 2 });
    let mut rows = vec![text_of(typed)];
    rows.extend((0..halves).map(|half| hex.chars().skip(half).step_by(halves).collect()));
    rows.push(hex);
    rows.into_iter().map(|row| row.chars().take(VALUE_COLUMNS).collect()).collect()
}

fn text_of(typed: &Typed) -> String {
    match (&typed.ty.kind, &typed.value) {
        (Kind::String, Value::Text(text)) if text.is_empty() => "<empty string>".into(),
        (Kind::Structure(_), _) => {
            let fields: Vec<String> = typed.fields().map(|field| shown(&field).trim().into()).collect();
            format!("{{{}}}", fields.join(";"))
        }
        (_, Value::Text(_)) => shown(typed),
        _ => shown(typed).trim().into(),
    }
}
