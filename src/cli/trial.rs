//! `abapdbg doctor --try`: asking first, and printing what was found.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::lifetime;
use super::system::Chosen;
use crate::adt::Connection;
use crate::config::{Choice, Profile};
use crate::engine::trial::{Status, Trial, Tried};
use crate::engine::{Engine, Setup};
use crate::tui::{clean, with_line};

pub fn place(text: &str) -> Result<(String, u32), &'static str> {
    match with_line(text.trim()) {
        (object, Some(line)) if line > 0 && !object.trim().is_empty() => Ok((object.trim().into(), line)),
        _ => Err("name a class or a program and a line that it runs, such as ZCL_DEMO:29"),
    }
}

pub fn refuse_production(chosen: &Chosen) -> Result<()> {
    if let Choice::System(profile) = &chosen.choice
        && profile.is_production
    {
        bail!(
            "{} is a production system, and --try runs code. Choose a development system with --system",
            profile.name
        );
    }
    Ok(())
}

/// Fails if nothing was run.
pub async fn run(
    chosen: &Chosen,
    profile: Profile,
    connection: Arc<Connection>,
    (object, line): (String, u32),
    is_agreed: bool,
) -> Result<Vec<Tried>> {
    // The run is started here, so it is the logged-on user's, whoever else the profile debugs.
    let profile = Profile { debug_user: None, by_terminal: false, ..profile };
    let engine = Engine::new(Setup { keeps_state: false, ..chosen.setup(profile, connection) })?;

    let agreed = async {
        let trial = Trial::plan(&engine, &object, line).await?;
        ensure!(is_agreed || ask(&engine, &trial).await?, "nothing was run. Answer y, or add --yes");
        Ok(trial)
    };
    let trial = match lifetime::until_the_end(agreed).await {
        Ok(Some(trial)) => trial,
        not_agreed => {
            engine.shutdown().await;
            not_agreed?;
            bail!("nothing was run");
        }
    };

    // The trial is cleaned up also when a signal interrupts it.
    let ran = lifetime::until_the_end(async {
        trial.run().await;
        Ok(())
    });
    let is_whole = matches!(ran.await, Ok(Some(())));
    let tried = trial.finish().await;
    if !is_whole {
        bail!("the trial was interrupted. Clean-up: {}", tried.last().map_or("", |clean_up| &clean_up.detail));
    }
    Ok(tried)
}

/// Asks whether the trial may run. The question goes to standard error, so that `--json` stays JSON.
async fn ask(engine: &Engine, trial: &Trial) -> Result<bool> {
    let system = engine.read(|state| state.system.clone());
    let question = format!(
        "This runs {} once on {} as {}, with all that it does there, and stops it at {}.",
        trial.launch, system.name, system.user, trial.target
    );
    write!(
        std::io::stderr(),
        "\n{}\nBreakpoints that another debugger has set for this user are replaced. Go on? [y/N] ",
        clean(&question)
    )?;

    let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().transpose()).await??;
    Ok(answer.is_some_and(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())))
}

pub fn text(tried: &[Tried]) -> String {
    let mut text = String::from(if tried.is_empty() { "" } else { "\n" });
    for Tried { name, status, ms, detail } in tried {
        let (mark, word) = match status {
            Status::Works => ("✓", "works"),
            Status::FallsBack => ("!", "falls back"),
            Status::Fails => ("✗", "fails"),
            Status::Skipped => ("-", "skipped"),
        };
        let time = ms.map(|ms| format!("{ms} ms")).unwrap_or_default();
        text += &format!("{mark} {name:<14} {word:<10} {time:>8}  {}\n", clean(detail));
    }
    text
}
