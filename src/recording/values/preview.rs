//! Structures and ranges in one line.

use super::{Node, Values};
use crate::adt::variables::Shape;

const PREVIEW_CHARACTERS: usize = 60;
const INITIAL: &str = "{initial}";

impl Values {
    /// Like `Variable::text`, with a structure's first components if they have been read.
    pub fn text(&self, node: &Node) -> String {
        match self.target(node) {
            Some(target) if matches!(target.variable.shape, Shape::Structure | Shape::Table) => {
                format!("→ {}", self.preview(&target))
            }
            _ => self.preview(node),
        }
    }

    /// Follows no reference, since those can form a ring.
    fn preview(&self, node: &Node) -> String {
        let parts = if node.variable.shape == Shape::Structure { self.parts(node) } else { None };
        let Some(parts) = parts else { return node.variable.text() };
        let mut texts: Vec<String> = parts.iter().map(|part| self.preview(part)).collect();

        // Among blanks, a value's place no longer tells whose it is.
        if texts.iter().any(|text| text.is_empty() || text == INITIAL) {
            let filled = parts.iter().zip(&texts).filter(|(part, text)| !is_initial(part, text));
            texts = filled.map(|(part, text)| format!("{}: {text}", part.variable.own_name())).collect();
            if texts.is_empty() {
                return INITIAL.into();
            }
        }

        let all = texts.join(", ");
        let shown: String = all.chars().take(PREVIEW_CHARACTERS).collect();
        format!("{{{shown}{}}}", if shown.len() < all.len() { "…" } else { "" })
    }

    /// What a name stands for after `IN`: its ranges, or only their number unless all have been read.
    pub fn ranges(&self, name: &str) -> Option<String> {
        let table = self.find_table(name)?;
        if table.variable.rows == 0 {
            return Some("[all]".into());
        }

        let ranges: Vec<String> = self.rows(&table).iter().map_while(|row| self.range(row)).collect();
        let is_whole = ranges.len() as u64 == table.variable.rows;
        Some(if is_whole { format!("[{}]", ranges.join(", ")) } else { table.variable.text() })
    }

    fn range(&self, row: &Node) -> Option<String> {
        let texts: Vec<String> = self.parts(row)?.iter().map(|part| part.variable.text()).collect();
        let [sign, option, low, high] = &texts[..] else { return None };
        let low = if low.is_empty() { "''" } else { low };

        let range = match option.as_str() {
            "EQ" => low.into(),
            "BT" => format!("{low}..{high}"),
            "NB" => format!("NB {low}..{high}"),
            _ => format!("{option} {low}"),
        };
        match sign.as_str() {
            "I" => Some(range),
            "E" => Some(format!("not {range}")),
            _ => None,
        }
    }
}

fn is_initial(part: &Node, text: &str) -> bool {
    let variable = &part.variable;
    match variable.shape {
        Shape::Elementary => text.is_empty() || variable.typed_value().is_initial().unwrap_or(false),
        Shape::Table => variable.rows == 0,
        _ => text == INITIAL || variable.is_initial_reference(),
    }
}
