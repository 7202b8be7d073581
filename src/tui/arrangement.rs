//! The sizes that the person has given the panes, and which panes they have hidden. Both outlast the session.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::context::Context;
use super::panes::PaneId;
use crate::config::Store;

/// The file belongs to no system, since the panes suit the terminal.
const STORE_KEY: &str = "screen";
/// A size is kept as a share of this, so that it suits another terminal too.
const WHOLE: u32 = 1_000;

/// What can be hidden. The source cannot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    Objects,
    Variables,
    Stack,
    Tabs,
}

impl Region {
    pub const ALL: [Self; 4] = [Self::Objects, Self::Variables, Self::Stack, Self::Tabs];

    pub fn of(pane: PaneId) -> Option<Self> {
        match pane {
            PaneId::Source => None,
            PaneId::Objects => Some(Self::Objects),
            PaneId::Variables => Some(Self::Variables),
            PaneId::Stack => Some(Self::Stack),
            _ => Some(Self::Tabs),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Objects => "Objects",
            Self::Variables => "Variables",
            Self::Stack => "Stack",
            Self::Tabs => "Tabs",
        }
    }
}

/// What can be resized. The bottom of the screen has a height for each of its uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Objects,
    /// The column of the variables and the stack.
    Side,
    Stack,
    Tabs,
    TabsAtStop,
    Origin,
    Grid,
}

impl Extent {
    pub fn is_width(self) -> bool {
        matches!(self, Self::Objects | Self::Side)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrangement {
    shares: BTreeMap<Extent, u16>,
    hidden: BTreeSet<Region>,
}

impl Arrangement {
    pub fn load(&mut self, cx: &Context) {
        match Store::new(STORE_KEY).and_then(|store| store.load()) {
            Ok((saved, damage)) => {
                *self = saved;
                if let Some(damage) = damage {
                    cx.complain(format!("The panes have their usual sizes. {damage}"));
                }
            }
            Err(error) => cx.complain(format!("The panes have their usual sizes: {error:#}.")),
        }
    }

    pub fn save(&mut self, cx: &Context) {
        let arrangement = self.clone();
        cx.spawn_local(
            |_| Store::new(STORE_KEY)?.update(|saved| *saved = arrangement),
            |_: &mut Self, cx, outcome| {
                if let Err(error) = outcome {
                    cx.complain(format!("The panes stay so only until you quit: {error:#}."));
                }
            },
        );
    }

    /// The size that the person has chosen, out of `total` cells.
    pub fn size(&self, extent: Extent, total: u16) -> Option<u16> {
        let share = u32::from(*self.shares.get(&extent)?).min(WHOLE);
        Some((u32::from(total) * share / WHOLE) as u16)
    }

    pub fn set_size(&mut self, extent: Extent, size: u16, total: u16) {
        self.shares.insert(extent, (u32::from(size) * WHOLE).div_ceil(total.max(1).into()) as u16);
    }

    pub fn hides(&self, pane: PaneId) -> bool {
        Region::of(pane).is_some_and(|region| self.hidden.contains(&region))
    }

    /// Tells whether the region is hidden now.
    pub fn toggle(&mut self, region: Region) -> bool {
        let was_hidden = self.hidden.remove(&region);
        if !was_hidden {
            self.hidden.insert(region);
        }
        !was_hidden
    }
}
