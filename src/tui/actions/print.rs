//! Computing an expression at the stop that is shown.

use super::values;
use crate::engine::{At, Engine, Result, Shape, clean_expression};
use crate::tui::app::App;
use crate::tui::{indent, overlays, text};

/// A longer answer would not fit the message line of a small terminal.
const MAX_MESSAGE_WIDTH: usize = 76;

pub fn print(app: &mut App, typed: &str) {
    let cx = app.cx();
    let in_past = cx.past.as_ref().map(|past| At { stop: past.stop.id, frame: cx.frame });
    let Some(at) = in_past.or_else(|| cx.require_at()) else { return };
    if typed.trim().is_empty() {
        return values::ask_name(app, "Print", print);
    }
    let Some(expression) = cx.check(clean_expression(typed)) else { return };

    app.try_spawn(
        |engine| compute(engine, at, expression),
        |app, (expression, value, type_text)| {
            let message = format!("{expression} → {value}  ({type_text})");
            if text::width(&message) <= MAX_MESSAGE_WIDTH && !message.contains('\n') {
                app.cx().say(message);
            } else {
                overlays::view(app, expression, vec![("Value", indent::if_document(value)), ("Type", type_text)]);
            }
        },
    );
}

/// Gives the expression, its value and its type.
async fn compute(engine: Engine, at: At, expression: String) -> Result<(String, String, String)> {
    let node = engine.value_of(at, &expression).await?;
    let value = if node.variable.shape == Shape::Elementary {
        engine.whole_value(at, &node.variable).await?
    } else {
        engine.open_deeply(at, vec![node.clone()], 0).await?.text(&node)
    };
    Ok((expression, if value.is_empty() { "''".into() } else { value }, node.variable.type_text()))
}
