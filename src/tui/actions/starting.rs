//! Starting a class, a report, a function module or a transaction, with inputs where it takes any.

use std::collections::HashMap;

use super::opening::with_object;
use super::running::start;
use crate::abap::input::Input;
use crate::engine::{Beginning, BrowserStart, InputField, Inputs, Runnable};
use crate::tui::app::App;
use crate::tui::overlays::{self, Form};

const UNCHECKED: &str = "Values that you change are written at the first statement after the selection screen, so the \
    screen's own checks do not see them.";

/// What was last typed into the form of each report or module, by the field's name. It never reaches the disk.
#[derive(Default)]
pub struct LastInputs(HashMap<(String, String), String>);

/// Takes `[NAME [FIELD=VALUE …]]`. With no name, it is the open source.
pub fn run(app: &mut App, typed: &str) {
    if typed.is_empty() {
        return with_object(app, "", |app, uri| {
            app.try_spawn(|engine| async move { engine.runnable(&uri).await }, offer_form);
        });
    }

    let (name, assignments) = typed.split_once(' ').unwrap_or((typed, ""));
    let inputs = match split_inputs(assignments) {
        Ok(inputs) => inputs,
        Err(problem) => return app.cx().complain(problem),
    };
    let name = name.to_owned();
    app.try_spawn(
        |engine| async move { engine.runnable_named(&name).await },
        |app, runnable| match runnable {
            Runnable::Function(_) if inputs.is_empty() => offer_form(app, runnable),
            _ => begin(app, runnable, inputs),
        },
    );
}

fn offer_form(app: &mut App, runnable: Runnable) {
    let fields = runnable.fields();
    if fields.is_empty() {
        return begin(app, runnable, Inputs::new());
    }

    let key = |runnable: &Runnable, field: &InputField| (runnable.name().to_owned(), field.name.clone());
    let last = &app.get::<LastInputs>().0;
    let text_of = |field| last.get(&key(&runnable, field)).unwrap_or(&field.default).clone();
    let rows = fields.iter().map(|field| (field.name.as_str(), text_of(field), field.hint.as_str())).collect();

    let (title, note) =
        (format!("Run {}", runnable.name()), matches!(runnable, Runnable::Report(_)).then_some(UNCHECKED));
    let form = Form::dialog(title, rows, move |app, typed| {
        let mut inputs = Inputs::new();
        for (field, text) in runnable.fields().iter().zip(typed) {
            app.get_mut::<LastInputs>().0.insert(key(&runnable, field), (*text).to_owned());
            if text.trim() != field.default {
                inputs.push((field.name.clone(), input_of(&field.name, text)?));
            }
        }
        begin(app, runnable.clone(), inputs);
        Ok(())
    });
    overlays::ask(app, form.that_runs(note));
}

fn input_of(name: &str, text: &str) -> Result<Input, String> {
    Input::typed(text).ok_or_else(|| format!("{name} takes only literals in a VALUE #( ), so nothing was run."))
}

/// A blank ends a value only outside quotes and brackets, and before another `FIELD=`.
fn split_inputs(typed: &str) -> Result<Inputs, String> {
    let is_assignment = |text: &str| {
        let name = text.trim_start().split_once('=').map_or("", |(name, _)| name.trim_end());
        !name.is_empty() && name.split('-').all(crate::abap::input::is_name)
    };

    let (mut assignments, mut start, mut quote, mut depth) = (Vec::new(), 0, None, 0);
    for (at, letter) in typed.char_indices() {
        match (quote, letter) {
            (Some(open), _) if letter == open => quote = None,
            (None, '\'' | '`') if typed[..at].ends_with(['=', ' ', letter]) => quote = Some(letter),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            (None, ' ') if depth <= 0 && typed[start..at].contains('=') && is_assignment(&typed[at..]) => {
                assignments.push(&typed[std::mem::replace(&mut start, at)..at]);
            }
            _ => {}
        }
    }
    assignments.extend(Some(&typed[start..]).filter(|last| !last.trim().is_empty()));

    let mut inputs = Inputs::new();
    for assignment in assignments {
        let (name, value) = assignment.split_once('=').filter(|_| is_assignment(assignment) && quote.is_none()).ok_or(
            "Write the inputs like :run ZREPORT P_YEAR=2026 P_NAME='a b', and close each quote. Nothing was run.",
        )?;
        let name = name.trim().to_uppercase();
        inputs.push((name.clone(), input_of(&name, value)?));
    }
    Ok(inputs)
}

fn begin(app: &mut App, runnable: Runnable, inputs: Inputs) {
    app.try_spawn(
        |engine| async move {
            let beginning = engine.beginning(&runnable, inputs).await?;
            if let Beginning::InBrowser(start) = &beginning {
                engine.listen_for(start).await?;
            }
            Ok(beginning)
        },
        |app, beginning| match beginning {
            Beginning::Launch(launch) => start(app, launch),
            Beginning::InBrowser(start) => open_browser(app, start),
        },
    );
}

/// With no desktop, the system's choice would be a browser that takes this terminal.
fn has_browser() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set)
}

fn open_browser(app: &mut App, BrowserStart { name, url, advice }: BrowserStart) {
    let opening = if has_browser() { "Your browser is asked to open" } else { "Open" };
    if has_browser() {
        let url = url.clone();
        std::thread::spawn(move || webbrowser::open(&url));
    }

    let text =
        format!("{opening} this address. A run that you start there stops at your breakpoints.\n\n{url}\n\n{advice}");
    overlays::view_until_stop(app, format!("Listening for {name} in WebGUI"), vec![("", text.trim().into())], url);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_ends_before_the_next_field() {
        let inputs = split_inputs("p_a=O'Neil & Co s_b-low = 'x y=z' t=VALUE #( ( a = ')' ) ) p_c=").unwrap();
        let shown: Vec<String> = inputs.iter().map(|(name, input)| format!("{name} {}", input.code())).collect();
        assert_eq!(shown, ["P_A 'O''Neil & Co'", "S_B-LOW 'x y=z'", "T VALUE #( ( a = ')' ) )", "P_C ''"]);
        assert!(split_inputs("2026").is_err() && split_inputs("p_a='open p_b=1").is_err());
    }
}
