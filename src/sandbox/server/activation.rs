//! Check runs, activation, and the list of what is inactive.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use roxmltree::Node;

use super::Server;
use super::browse::identified;
use super::editing::object_of;
use super::http::{Answer, Request, Response, invalid_data, not_found};
use super::xml::{Element, core_uri, element, named};
use crate::sandbox::check::{Finding, check};
use crate::sandbox::folder;
use crate::sandbox::repository::{Repository, SourceFile};

const CHECKS: &str = "http://www.sap.com/adt/checkrun";
const INACTIVE_LIST: &str = "application/vnd.sap.adt.inactivectsobjects.v1+xml";

/// The URI of the code that a finding is about.
fn finding_uri(finding: &Finding) -> String {
    let (line, column) = finding.file.position(finding.span.end);
    format!("{};end={line},{column}", finding.file.uri_at(finding.span.start))
}

/// The unsaved texts that a check is to take in place of the saved ones.
fn artifacts(repository: &Repository, object: Node) -> Result<Vec<Arc<SourceFile>>, Response> {
    let mut files = Vec::new();
    for artifact in named(object, "artifact") {
        let uri = artifact.attribute((CHECKS, "uri")).and_then(|uri| uri.split('?').next()).unwrap_or_default();
        let class = uri.strip_suffix("/includes/testclasses").and_then(|class| repository.object_at(class));
        let known = repository.file(uri).or(repository.object_at(uri)).cloned();
        let file = known.or(class.map(|class| class.empty_test_include())).ok_or_else(|| not_found(uri))?;
        let content = named(artifact, "content").find_map(|node| node.text()).unwrap_or_default();
        let bytes = BASE64_STANDARD.decode(content.split_whitespace().collect::<String>()).map_err(invalid_data)?;
        files.push(file.with_text(&String::from_utf8_lossy(&bytes)));
    }
    Ok(files)
}

impl Server {
    pub(super) fn check_objects(&self, repository: &Repository, request: &Request) -> Answer {
        let document = request.document()?;
        let mut reports = element("chkrun:checkRunReports");
        for node in named(document.root(), "checkObject") {
            reports = reports.child(self.check_report(repository, node)?);
        }
        Ok(Response::typed("application/vnd.sap.adt.checkmessages+xml", reports))
    }

    /// Checks the object that one `checkObject` of the request names.
    fn check_report(&self, repository: &Repository, node: Node) -> Result<Element, Response> {
        let uri = core_uri(node).unwrap_or_default();
        let report =
            element("chkrun:checkReport").with("chkrun:reporter", "abapCheckRun").with("chkrun:triggeringUri", uri);
        let Some(object) = object_of(repository, uri) else {
            let text = format!("Resource {uri} does not exist.");
            return Ok(report.with("chkrun:status", "notProcessed").with("chkrun:statusText", text));
        };

        let mut files = Vec::new();
        if node.attribute((CHECKS, "version")) != Some("active") {
            files = self.shared().edits.inactive_in(&object.home);
        }
        let unsaved = artifacts(repository, node)?;
        let notes: Vec<_> = unsaved.iter().filter_map(|file| self.note_on_file(file)).collect();
        files.extend(unsaved);

        // The notes tell what activating does, and a source with errors cannot be activated.
        let errors: Vec<_> = check(&repository.with(files), &object.home).into_iter().map(check_message).collect();
        let messages = element("chkrun:checkMessageList").children(if errors.is_empty() { notes } else { errors });

        let text = format!("Object {} has been checked", object.object);
        let report = report.with("chkrun:status", "processed").with("chkrun:statusText", text);
        Ok(if messages.is_empty() { report } else { report.child(messages) })
    }

    /// Tells whoever is about to activate a source of the `--source` folder what that does to its file.
    fn note_on_file(&self, file: &SourceFile) -> Option<Element> {
        let path = file.path.as_ref()?.display();
        let text = if self.options.writes_back {
            format!("Activating also writes {path}")
        } else {
            format!("The change lasts until this sandbox ends, and is not written to {path}")
        };
        let note = element("chkrun:checkMessage").with("chkrun:uri", file.uri());
        Some(note.with("chkrun:type", "I").with("chkrun:shortText", text))
    }

    /// Gives the reason if the file cannot be written.
    fn write_back(&self, repository: &Repository, file: &Arc<SourceFile>) -> Option<Finding> {
        let (path, active) = (file.path.as_ref()?, repository.file(&file.uri())?);
        let error = folder::write_source(path, &active.text, &file.text).err()?;
        Some(Finding { file: file.clone(), span: 0..0, text: format!("The sandbox cannot keep the change: {error:#}") })
    }

    /// Activates all the objects, or none.
    pub(super) fn activate(&self, repository: &Repository, request: &Request) -> Answer {
        let document = request.document()?;
        let (mut homes, mut files) = (indexmap::IndexSet::new(), Vec::new());
        for uri in named(document.root(), "objectReference").filter_map(core_uri) {
            let object = object_of(repository, uri).ok_or_else(|| not_found(uri))?;
            let edits = &self.shared().edits;
            edits.require_unlocked(object)?;
            files.extend(edits.inactive_in(&object.home));
            homes.insert(&object.home);
        }

        let changed = repository.with(files.clone());
        let mut findings = Vec::new();
        if !files.is_empty() {
            findings.extend(homes.iter().flat_map(|home| check(&changed, home)));
        }
        if findings.is_empty() && self.options.writes_back {
            findings.extend(files.iter().find_map(|file| self.write_back(repository, file)));
        }

        let is_done = findings.is_empty() && !files.is_empty();
        if is_done {
            self.make_active(files.clone());
            // What has been written during the check stays inactive.
            self.shared()
                .edits
                .inactive
                .retain(|_, version| !files.iter().any(|file| Arc::ptr_eq(file, &version.file)));
        }

        if findings.is_empty() && self.is_old() {
            return Ok(Response::empty());
        }
        let properties = element("chkl:properties").with("checkExecuted", !files.is_empty());
        let properties = properties.with("activationExecuted", is_done).with("generationExecuted", is_done);
        Ok(Response::xml(element("chkl:messages").child(properties).children(findings.iter().map(activation_message))))
    }

    /// Lists the objects that the asking user has left inactive.
    pub(super) fn inactive_objects(&self, request: &Request) -> Response {
        let edits = &self.shared().edits;
        let versions = edits.inactive.values().filter(|version| version.user == request.user);
        let files: indexmap::IndexMap<_, _> = versions.map(|version| (&version.file.home, &version.file)).collect();

        if self.is_old() || !request.header("accept").contains(INACTIVE_LIST) {
            let references =
                files.iter().map(|(home, file)| identified(element("adtcore:objectReference"), home, file));
            return Response::xml(element("adtcore:objectReferences").children(references));
        }

        let entries = files.iter().map(|(home, file)| {
            let object = element("ioc:object").with("ioc:user", &request.user).with("ioc:deleted", false);
            element("ioc:entry")
                .child(object.child(identified(element("ioc:ref"), home, file)))
                .child(element("ioc:transport"))
        });
        Response::typed(INACTIVE_LIST, element("ioc:inactiveObjects").children(entries))
    }
}

fn check_message(finding: Finding) -> Element {
    let message = element("chkrun:checkMessage").with("chkrun:uri", finding_uri(&finding));
    message.with("chkrun:type", "E").with("chkrun:shortText", finding.text)
}

/// SAP's `line` attribute is not the line in the source. Only `href` has that.
fn activation_message(finding: &Finding) -> Element {
    let message = element("msg").with("objDescr", finding.file.title()).with_fixed("type=E line=1");
    message
        .with("href", finding_uri(finding))
        .with("forceSupported", true)
        .child(element("shortText").field("txt", &finding.text))
}
