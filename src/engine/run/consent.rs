//! Which launches need the person's yes. Every launch passes here.

use super::Launch;
use crate::adt::unit::Risk;
use crate::config::Level;
use crate::engine::{Engine, Error, Kind, Result, Who};

/// Who has chosen that this code is to run now.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The person or an AI has asked for this run.
    Asked,
    /// The debugger would repeat a run by itself, after a fix or for a trace.
    Repeat,
}

impl Engine {
    /// What the person must say yes to before this launch, if anything.
    pub fn question_before(&self, launch: &Launch, occasion: Occasion) -> Option<String> {
        let system = self.read(|state| state.system.clone());
        let may_change_data = launch.risk() != Some(Risk::Harmless);
        let needs_yes = system.is_production
            || launch.is_post()
            || matches!(launch, Launch::Function(_))
            || launch.risk() > Some(Risk::Harmless)
            || (occasion == Occasion::Repeat && may_change_data);
        if !needs_yes {
            return None;
        }

        let again = if occasion == Occasion::Repeat { " again" } else { "" };
        let kind = if system.is_production { "the production system " } else { "" };
        let effect = match launch.risk() {
            Some(Risk::Harmless) => "",
            Some(Risk::Critical) => " It may change data and the system's settings.",
            Some(Risk::Dangerous) | None => " It may change data.",
        };
        Some(format!("Run {launch}{again} on {kind}{}, client {}?{effect}", system.name, system.client))
    }

    /// The handle for a launch that the person has said yes to.
    pub fn agreed(&self) -> Self {
        Self { may_launch: true, ..self.clone() }
    }

    /// Gives the handle to launch with. Call it before a held run is released to make way.
    pub async fn permit_launch(&self, launch: &Launch, occasion: Occasion) -> Result<Self> {
        self.require(Level::Drive, "start runs")?;
        self.end_comparison().await;
        if self.may_launch {
            return Ok(self.clone());
        }

        if self.who() == Who::Person {
            return match self.question_before(launch, occasion) {
                Some(question) => {
                    Err(Error::new(Kind::Refused, format!("Nothing was run without a yes to: {question}")))
                }
                None => Ok(self.agreed()),
            };
        }

        if launch.is_post() {
            let message = "The last run was a POST, which may change data, so it is not repeated. \
                           It can only be sent again from the screen, which asks first.";
            return Err(Error::new(Kind::Refused, message));
        }
        if launch.risk() > Some(Risk::Harmless) || matches!(launch, Launch::Report(_) | Launch::Function(_)) {
            self.permit_change(format!("run {launch}, which may change data")).await?;
        }
        if launch.is_profiled() {
            self.permit_on_production(format!("run {launch}")).await?;
        }
        Ok(self.agreed())
    }
}
