//! Moving between and inside panes, opening objects, and finding text.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use super::app::App;
use super::overlays::{Choice, Form, Overlay, Picker};
use super::panes::Pane;
use crate::engine::{Engine, Kind, Object, Place, Result, SourceUri};

/// So that a name typed at speed is searched for once.
const TYPING_PAUSE: Duration = Duration::from_millis(80);
const MAX_HITS: usize = 50;
/// A search for a shorter text inside names would find half the system.
const MIN_INNER_CHARACTERS: usize = 3;

/// Splits `OBJECT:LINE`.
pub fn with_line(text: &str) -> (&str, Option<u32>) {
    let split = text.rsplit_once(':').and_then(|(name, line)| Some((name, Some(line.trim().parse().ok()?))));
    split.unwrap_or((text, Place::parse(text).and_then(|place| place.line())))
}

async fn search(engine: &Engine, text: &str) -> Result<Vec<Object>> {
    let inner = async {
        let is_worthwhile = text.chars().count() >= MIN_INNER_CHARACTERS && !text.contains('*');
        if is_worthwhile { engine.search(&format!("*{text}*"), None, MAX_HITS).await } else { Ok(Vec::new()) }
    };
    let (starting, inner) = tokio::try_join!(engine.search(text, None, MAX_HITS), inner)?;
    Ok(starting.into_iter().chain(inner).filter(|object| object.source().is_some() || object.is_package()).collect())
}

impl App {
    pub fn focus_on(&mut self, pane: Pane) {
        self.focus = pane;
        self.grids.clear();
        if pane.is_tab() {
            self.tab = pane;
        }
        if pane == Pane::Dumps && self.dumps.is_none() {
            self.fetch_dumps();
        }
    }

    pub fn change_pane(&mut self, forward: bool) {
        let of_a_stop = [Pane::Variables, Pane::Stack].into_iter().filter(|_| self.stop().is_some());
        let order: Vec<_> = [Pane::Source].into_iter().chain(of_a_stop).chain([self.tab, Pane::Objects]).collect();
        self.focus_on(neighbour(&order, &self.focus, forward).unwrap_or(Pane::Source));
    }

    pub fn change_tab(&mut self, forward: bool) {
        if self.focus.is_tab() {
            return self.focus_on(neighbour(&Pane::TABS, &self.tab, forward).unwrap_or(self.tab));
        }
        self.when_open(move |app, uri| {
            match neighbour(&app.editor.includes(), &uri, forward).filter(|next| *next != uri) {
                Some(include) => app.show(include, None),
                None => app.say(format!("{} has no other include.", uri.name())),
            }
        });
    }

    pub fn page_height(&self) -> isize {
        let height = match (&self.overlay, self.grids.last()) {
            (Some(Overlay::Viewer(viewer)), _) => viewer.height,
            (_, Some(grid)) => grid.area.height,
            _ => self.areas.get(&self.focus).map_or(10, |area| area.height),
        };
        (height as isize - 1).max(1)
    }

    pub fn move_by(&mut self, rows: isize) {
        match (&mut self.overlay, self.grids.last_mut()) {
            (Some(Overlay::Viewer(viewer)), _) => viewer.top = viewer.top.saturating_add_signed(rows),
            (Some(_), _) => {}
            (_, Some(grid)) => grid.cursor.move_by(rows, grid.length()),
            _ => self.move_in(self.focus, rows),
        }
    }

    pub fn move_in(&mut self, pane: Pane, rows: isize) {
        if pane == Pane::Source {
            return self.when_open(move |app, _| app.editor.move_by(rows));
        }
        let length = self.rows(pane).len();
        let cursor = self.cursors.entry(pane).or_default();
        cursor.move_by(rows, length);
        cursor.follows = matches!(pane, Pane::Server | Pane::Activity | Pane::History) && cursor.at + 1 >= length;
    }

    pub fn move_sideways(&mut self, to_the_right: bool) {
        match (self.grids.last_mut(), self.focus) {
            (Some(grid), _) => grid.move_sideways(to_the_right),
            (_, Pane::Source) => {
                self.editor.left = self.editor.left.saturating_add_signed(if to_the_right { 8 } else { -8 })
            }
            (_, Pane::Objects | Pane::Variables) => self.fold(to_the_right),
            (_, Pane::Stack) => self.shows_framework = to_the_right,
            _ => self.change_tab(to_the_right),
        }
    }

    pub fn back(&mut self) {
        if self.overlay.take().is_some()
            || self.engine.cancel_trace()
            || self.leave_grid()
            || self.editor.cancel_opening()
            || std::mem::take(&mut self.is_zoomed)
        {
            return;
        }
        let was_in_source = std::mem::replace(&mut self.focus, Pane::Source) == Pane::Source;
        let is_at_stop = self.stop().is_some_and(|stop| stop.top().source == self.editor.uri);
        if !self.return_to_present() && was_in_source && self.editor.sought.take().is_none() && !is_at_stop {
            self.show_earlier_source();
        }
    }

    pub fn go_to_number(&mut self, number: u64) {
        match self.grids.last_mut() {
            Some(grid) => grid.go_to(number),
            None => {
                self.focus = Pane::Source;
                self.when_open(move |app, uri| app.show(uri, Some(number.try_into().unwrap_or(u32::MAX))));
            }
        }
    }

    pub fn reload(&mut self) {
        self.engine.forget_sources();
        self.reload_objects();
        if self.state.run().is_some() {
            self.say("The held run keeps the source that it started with. Edits show when it has ended.");
        }
    }

    pub fn open(&mut self, name: &str) {
        if !name.is_empty() {
            return self.open_named(name, None);
        }
        let picker =
            Picker::new("Open", self.object_choices()).on_typing(App::search_objects).or_typed(App::open_named);
        self.overlay = Some(Overlay::Picker(picker));
    }

    fn object_choices(&self) -> Vec<Choice> {
        let choice = |object: &Object| {
            let detail = format!("{}  {}", super::panes::objects::kind_name(object), object.description);
            let object = object.clone();
            Choice::new(object.name.clone(), detail, move |app| app.open_object(&object, None))
        };
        self.objects.known.values().map(choice).collect()
    }

    /// The latest search wins.
    fn search_objects(&mut self, text: &str) {
        let (engine, deeds, text) = (self.engine.clone(), self.deeds.clone(), text.trim().to_owned());
        let searching = async move {
            tokio::time::sleep(TYPING_PAUSE).await;
            let found = search(&engine, with_line(&text).0).await;
            drop(deeds.send(Box::new(move |app| {
                found.map(|objects| app.objects.remember(&objects)).unwrap_or_else(|error| app.fail(error));
                let choices = app.object_choices();
                if let Some(Overlay::Picker(picker)) = app
                    .overlay
                    .as_mut()
                    .filter(|overlay| matches!(overlay, Overlay::Picker(picker) if picker.title == "Open"))
                {
                    picker.offer(choices, &text);
                }
            })));
        };
        if let Some(Overlay::Picker(picker)) = &mut self.overlay {
            picker.search = (!picker.text().trim().is_empty()).then(|| AbortOnDropHandle::new(tokio::spawn(searching)));
        }
    }

    pub fn open_object(&mut self, object: &Object, line: Option<u32>) {
        match object.source() {
            Some(source) => self.visit(source, line),
            None => {
                self.add_package(&object.name);
                self.focus_on(Pane::Objects);
            }
        }
    }

    /// Shows a source because the person has asked for it.
    pub fn visit(&mut self, source: SourceUri, line: Option<u32>) {
        self.focus_on(Pane::Source);
        self.editor.leave_trail(&source);
        self.show(source, line);
    }

    /// A name that is no object's opens the one object that has it in its name, or else the `similar` one.
    pub fn open_named(&mut self, text: &str, similar: Option<Choice>) {
        let (name, line) = with_line(text.trim());
        let (name, ticket) = (name.trim().to_owned(), self.editor.begin_opening(name));
        self.focus_on(Pane::Source);
        let find = |engine: Engine| async move {
            let error = match engine.resolve(&name, None).await {
                Ok(source) => return Ok(Object { uri: source.into(), ..Object::default() }),
                Err(error) if error.kind == Kind::NotFound => error,
                Err(error) => return Err(error),
            };
            let mut found = search(&engine, &name).await.unwrap_or_default();
            found.sort_by_key(|object| (!object.name.eq_ignore_ascii_case(&name), object.uri.clone()));
            found.dedup();
            found
                .first()
                .filter(|first| found.len() == 1 || first.name.eq_ignore_ascii_case(&name))
                .cloned()
                .ok_or(error)
        };
        self.spawn(find, move |app, found| {
            let similar = similar.filter(|_| found.as_ref().is_err_and(|error| error.kind == Kind::NotFound));
            if !app.editor.end_opening(ticket, found.is_ok() || similar.is_some()) {
                return;
            }
            match (found, similar) {
                (Ok(object), _) => app.open_object(&object, line),
                (Err(_), Some(similar)) => (similar.take)(app),
                (Err(error), None) => app.fail(error),
            }
        });
    }

    pub fn list_methods(&mut self) {
        self.when_open(|app, uri| {
            let procedures = app.editor.source().map(|source| source.procedures.clone()).unwrap_or_default();
            let choices = procedures.into_iter().map(|procedure| {
                let (uri, line) = (uri.clone(), procedure.first_line);
                let class = procedure.class.filter(|class| class != uri.name()).unwrap_or_default();
                Choice::new(procedure.name, format!("{line}  {class}"), move |app| app.visit(uri.clone(), Some(line)))
            });
            app.overlay = Some(Overlay::Picker(Picker::new("Methods", choices.collect())));
        });
        self.expect_text();
    }

    pub fn find(&mut self, text: &str) {
        if !self.grids.is_empty() {
            self.scan_grid(text, false);
        } else if text.is_empty() {
            self.ask(Form::line(
                "Find",
                |app, text| if text.is_empty() { app.find_again(true) } else { app.find(text) },
            ));
        } else {
            self.editor.sought = Some(Arc::from(text.to_lowercase()));
            self.when_open(|app, _| app.find_in_source(true, true));
        }
    }

    pub fn find_again(&mut self, forward: bool) {
        match self.grids.last_mut().map(|grid| grid.next_match(forward)) {
            Some(true) => {}
            Some(false) => self.say(format!("There is no match. Search with {}.", self.keymap.label("find"))),
            None => self.when_open(move |app, _| app.find_in_source(forward, false)),
        }
    }
}

fn neighbour<T: PartialEq + Clone>(ring: &[T], of: &T, forward: bool) -> Option<T> {
    let place = ring.iter().position(|item| item == of)?;
    Some(ring[(place + if forward { 1 } else { ring.len() - 1 }) % ring.len()].clone())
}
