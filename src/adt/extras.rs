//! Whether a system has what is of use beside debugging. No check here runs anything, and none fails the system.

use reqwest::Method;
use reqwest::header::HeaderMap;

use super::call::Request;
use super::checkup::{self, Check, GuiStep, Status};
use super::{Connection, Error, ErrorKind, Identity, Session, dumps, gateway, repository, soap, versions, webgui};

/// Every system has this class, and it has been transported.
const KNOWN_CLASS: &str = "CL_ABAP_CHAR_UTILITIES";

pub async fn examine(session: &Session, identity: &Identity) -> Vec<Check> {
    let (dumps, errors, versions, gui, profiles) = tokio::join!(
        dumps_as_stops(session, identity),
        session.call(gateway::errors(None, 1)),
        versions_of_a_class(session),
        session.call(checkup::gui_step()),
        session.call(super::profiler::list(&identity.user)),
    );

    let gui = gui.map(|step| match step {
        GuiStep::OkCode => "a window is caught after an OK code".into(),
        GuiStep::Transaction => "a window is caught when it is started from SADT_START_TCODE".into(),
    });
    vec![
        row("dumps", dumps, "Transaction ST22 has them."),
        row("gateway", errors.map(|_| "its errors are listed".into()), "Transaction /IWFND/ERROR_LOG has them."),
        row("versions", versions, "SE80 has them."),
        row("sapgui", gui, "Press ! for both ways to catch a window."),
        row("profiler", profiles.map(|_| "its profiles are listed".into()), "Transaction SAT makes profiles."),
    ]
}

/// `connection` has no credentials, so that this opens no session and cannot count as a failed logon.
pub async fn services(connection: &Connection) -> Vec<Check> {
    let (in_browser, by_soap) = tokio::join!(service(connection, webgui::PATH), service(connection, soap::SERVICE));
    vec![
        row("webgui", in_browser, "Switch it on in SICF to start transactions, and reports with select-options."),
        row("soap", by_soap, "Switch it on in SICF to call remote-enabled function modules."),
    ]
}

fn row(name: &'static str, outcome: Result<String, Error>, without: &str) -> Check {
    match outcome {
        Ok(detail) => Check::new(name, Status::Ok, detail, ""),
        Err(error) => Check::new(name, Status::Warning, format!("not available: {error}"), without),
    }
}

async fn dumps_as_stops(session: &Session, identity: &Identity) -> Result<String, Error> {
    let Some(latest) = session.call(dumps::feed(&identity.user, 1)).await?.dumps.pop() else {
        return Ok("are listed, and there is none to open".into());
    };
    let (dump, text) =
        tokio::try_join!(session.call(dumps::detail(latest.clone())), session.call(dumps::formatted(&latest.id)))?;

    match super::dump_text::read(&text, &dump.chapters) {
        Ok(_) => Ok("open as stops".into()),
        Err(cause) => Err(Error::unreadable(format!("the latest is text only, since {cause}"))),
    }
}

async fn versions_of_a_class(session: &Session) -> Result<String, Error> {
    let found = session.call(repository::search(KNOWN_CLASS, None, 1)).await?;
    let class =
        found.first().and_then(repository::Object::source).ok_or_else(|| Error::unreadable("it finds no class"))?;
    session.call(versions::list(&class)).await.map(|_| "are listed".into())
}

/// SAP says that a service is switched off before it asks for a logon.
async fn service(connection: &Connection, path: &str) -> Result<String, Error> {
    let answer = connection.send(&Request::new(Method::HEAD, path).accept("*/*"), HeaderMap::new()).await?;
    match answer.status {
        403 | 404 => Err(Error::new(ErrorKind::Refused, format!("{path} answers {}", answer.status))),
        _ => Ok(format!("{path} is switched on")),
    }
}
