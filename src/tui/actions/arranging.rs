//! The actions that resize and hide panes.

use super::grid::close_grid;
use crate::tui::app::App;
use crate::tui::arrangement::{Arrangement, Extent, Region};
use crate::tui::grid::Grids;
use crate::tui::layout::Focus;
use crate::tui::panes::PaneId;

const COLUMNS_PER_KEY: i16 = 4;
const ROWS_PER_KEY: i16 = 2;
const BOTTOM: [Extent; 4] = [Extent::Tabs, Extent::TabsAtStop, Extent::Origin, Extent::Grid];

/// Makes the focused pane larger by so many steps, or with a negative number smaller.
pub fn resize(app: &mut App, steps: i16) {
    // The source has no size of its own: it gets what its neighbours leave.
    let is_source = app.has_focus(PaneId::Source);
    let steps = if is_source { -steps } else { steps };

    let extents = extents_of_focus(app);
    let dividers = app.places().dividers;
    let Some(divider) = extents.iter().find_map(|extent| dividers.iter().find(|known| known.extent == *extent)) else {
        return app.cx().say("This pane has the whole screen.");
    };

    let cells = steps * if divider.extent.is_width() { COLUMNS_PER_KEY } else { ROWS_PER_KEY };
    divider.grow(cells, app.get_mut());
    app.update(Arrangement::save);
}

/// The extents by which the focused pane or grid can be resized. The first one that is on the screen is taken.
fn extents_of_focus(app: &App) -> Vec<Extent> {
    if app.get::<Grids>().has_focus() {
        return BOTTOM.to_vec();
    }
    match app.focused() {
        PaneId::Source => [&[Extent::Objects, Extent::Side, Extent::Stack], &BOTTOM[..]].concat(),
        PaneId::Objects => vec![Extent::Objects],
        PaneId::Variables => vec![Extent::Side, Extent::Stack],
        PaneId::Stack => vec![Extent::Stack, Extent::Side],
        _ => BOTTOM.to_vec(),
    }
}

/// With no name, it acts on the focused pane.
pub fn hide(app: &mut App, name: &str) {
    if name.is_empty() && app.get::<Grids>().has_focus() {
        close_grid(app);
        return;
    }

    let region = if name.is_empty() {
        Region::of(app.focused())
    } else {
        Region::ALL.into_iter().find(|region| region.name().eq_ignore_ascii_case(name))
    };
    match region {
        Some(region) => toggle_region(app, region),
        None if name.is_empty() => {
            let next_pane = app.cx().keymap.label("next_pane");
            app.cx().say(format!("The source cannot be hidden. Go to another pane with {next_pane} first."));
        }
        None => {
            app.cx().complain(format!("There is no pane `{name}`. Choose from objects, variables, stack and tabs."));
        }
    }
}

pub fn toggle_region(app: &mut App, region: Region) {
    if app.get_mut::<Arrangement>().toggle(region) {
        if Region::of(app.focused()) == Some(region) {
            app.get_mut::<Focus>().end_zoom();
            app.get_mut::<Focus>().move_to(PaneId::Source);
        }
        let (name, reset) = (region.name(), app.cx().keymap.label("reset_panes"));
        app.cx().say(format!("Hid {name}. :hide_pane {} or {reset} brings it back.", name.to_lowercase()));
    }
    app.update(Arrangement::save);
}

pub fn reset(app: &mut App) {
    *app.get_mut() = Arrangement::default();
    app.update(Arrangement::save);
}
