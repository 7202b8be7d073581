//! What a run of tests has covered, by method and by statement.

use std::sync::Arc;

use super::Server;
use super::http::{ADT, Answer, Request, Response, not_found};
use super::xml::{Element, core_uri, element, named};
use crate::sandbox::repository::{Repository, SourceFile, package_uri, plain, uri_name};
use crate::sandbox::runtime::{Counts, address};
use crate::sandbox::syntax::{Instruction, Op, Procedure, Spot};

const RELATIONS: &str = "http://www.sap.com/adt/relations/runtime/traces/coverage/results";

pub struct Measurement {
    /// The procedures that are counted are this one's.
    pub repository: Arc<Repository>,
    pub counts: Counts,
}

fn home() -> String {
    format!("{ADT}/runtime/traces/coverage")
}

pub fn measurement_uri(number: usize) -> String {
    format!("{}/measurements/{number}", home())
}

fn reference(spot: &Spot, kind: &str, name: &str) -> Element {
    let tag = element("adtcore:objectReference").with("adtcore:uri", format!("{},1", spot.uri()));
    tag.with("adtcore:type", kind).with("adtcore:name", name)
}

fn counts(statements: usize, executed: usize) -> Element {
    element("coverages")
        .child(element("coverage").with("type", "statement").with("total", statements).with("executed", executed))
}

impl Measurement {
    /// Those that are no tests. There are none if nothing of the object has run.
    fn procedures(&self, object: &str) -> Vec<Arc<Procedure>> {
        let Some(program) = self.repository.program(object) else { return Vec::new() };
        let has_tests = |class: &&crate::sandbox::syntax::ClassDefinition| {
            class.signatures.values().any(|method| method.for_testing)
        };
        let methods =
            program.classes.values().filter(|class| !has_tests(class)).flat_map(|class| class.methods.values());

        let all = methods.chain(program.procedures.values()).chain(&program.events);
        let own: Vec<_> = all.filter(|procedure| procedure.spot.file.include != "testclasses").cloned().collect();
        if own.iter().any(|procedure| self.counts.contains_key(&address(procedure))) { own } else { Vec::new() }
    }

    /// Each with how often it has run, and how often it has jumped.
    fn statements<'p>(&self, procedure: &'p Arc<Procedure>) -> Vec<(&'p Instruction, (u64, u64))> {
        let counted = |index: usize| self.counts.get(&address(procedure)).map_or((0, 0), |counts| counts[index]);
        let is_end = |instruction: &Instruction| {
            instruction.spot.text.to_uppercase().starts_with("END") && !instruction.spot.text.contains(' ')
        };

        let all =
            procedure.code.iter().enumerate().filter(|(_, instruction)| instruction.stoppable && !is_end(instruction));
        all.map(|(index, instruction)| (instruction, counted(index))).collect()
    }

    fn node_of(&self, main: &SourceFile, results: &str) -> Option<Element> {
        let procedures = self.procedures(&main.object);
        let (mut methods, mut sums) = (element("nodes"), (0, 0));
        for procedure in &procedures {
            let statements = self.statements(procedure);
            let executed = statements.iter().filter(|(_, (runs, _))| *runs > 0).count();
            let node = element("node").child(reference(&procedure.spot, "CLAS/OM", &procedure.name));
            methods = methods.child(node.child(counts(statements.len(), executed)));
            sums = (sums.0 + statements.len(), sums.1 + executed);
        }

        let link = element("atom:link").with("href", format!("{results}/statements/{}", uri_name(&main.object)));
        let node = element("node")
            .child(reference(&procedures.first()?.spot, "CLAS/OCI", &main.object))
            .child(counts(sums.0, sums.1));
        Some(node.child(link.with("rel", format!("{RELATIONS}/statements"))).child(methods))
    }

    fn response_of(&self, procedure: &Arc<Procedure>, is_outdated: bool) -> Element {
        let name = format!("{}.{}", procedure.spot.file.program(), procedure.name);
        let mut response = element("cov:statementsResponse").with("name", &name);
        response = response.child(element("atom:link").with("rel", "up").with("cov:outdated", is_outdated));

        for (instruction, (runs, jumps)) in self.statements(procedure) {
            let place = reference(&instruction.spot, "CLAS/OM", &name);
            let branch = matches!(instruction.op, Op::JumpUnless(..) | Op::When(..)).then(|| {
                let tag = element("branch").with("kind", "conditional").with("executedTrue", runs - jumps);
                tag.with("executedFalse", jumps).child(place.clone())
            });
            response = response.child(element("statement").with("executed", runs).child(place).children(branch));
        }
        response
    }
}

impl Server {
    pub(super) fn coverage(&self, request: &Request, segments: &[&str]) -> Answer {
        let (document, number) = (request.document()?, segments.get(1).copied().unwrap_or_default());
        let found = number.parse().ok().and_then(|index: usize| self.shared().measurements.get(index).cloned());
        let measurement = found.ok_or_else(|| not_found(&request.path))?;

        if segments[0] == "measurements" {
            let scope = plain(named(document.root(), "objectReference").find_map(core_uri).unwrap_or_default());
            let is_meant =
                |main: &&Arc<SourceFile>| plain(&main.home) == scope || plain(&package_uri(main.package)) == scope;
            let results = format!("{}/results/{number}", home());

            let objects = measurement.repository.objects().filter(is_meant);
            let nodes = element("nodes").children(objects.filter_map(|main| measurement.node_of(main, &results)));
            let bulk = element("atom:link")
                .with("href", format!("{results}/statements"))
                .with("rel", format!("{RELATIONS}/bulkstatements"));
            let result = element("cov:result").with("name", "ADT_ROOT_NODE").child(bulk);
            return Ok(Response::xml(result.child(if nodes.is_empty() {
                element("summary").child(counts(0, 0))
            } else {
                nodes
            })));
        }

        let (active, mut answer) = (self.repository(), element("cov:statementsBulkResponse"));
        for link in named(document.root(), "statementsRequest").filter_map(|node| node.attribute("get")) {
            for procedure in measurement.procedures(&plain(link.rsplit('/').next().unwrap_or_default()).to_uppercase())
            {
                let file = &procedure.spot.file;
                let is_outdated = active.file(&file.uri()).is_none_or(|now| now.text != file.text);
                answer = answer.child(measurement.response_of(&procedure, is_outdated));
            }
        }
        Ok(Response::xml(answer))
    }
}
