//! A profile's hit list, its database accesses and its call tree. Times are in microseconds.

use indexmap::IndexMap;

use super::browse::identified;
use super::xml::{Element, element};
use crate::sandbox::runtime::{Timed, Timing, Work};

pub struct Views {
    pub total: u64,
    pub database: u64,
    pub hit_list: Element,
    pub accesses: Element,
    pub call_tree: Element,
}

/// One piece of work at one place, whoever has called it.
struct Sum<'t> {
    first: &'t Timed,
    count: u64,
    gross: u64,
    net: u64,
}

impl Views {
    pub fn of(timing: &Timing, uri: &str) -> Self {
        let mut sums: IndexMap<_, Sum> = IndexMap::new();
        for row in &timing.rows {
            let sum = sums.entry((row.spot.uri(), &row.work)).or_insert(Sum { first: row, count: 0, gross: 0, net: 0 });
            sum.count += row.count;
            sum.gross += row.gross.as_micros() as u64;
            sum.net += timing.net(row).as_micros() as u64;
        }
        let mut sums: Vec<Sum> = sums.into_values().collect();
        sums.sort_by_key(|sum| std::cmp::Reverse(sum.net));

        let total = timing.outermost.iter().map(|index| timing.rows[*index].gross.as_micros() as u64).sum();
        let database = sums.iter().filter(|sum| matches!(sum.first.work, Work::Query(..))).map(|sum| sum.net).sum();
        let root = |name| element(name).child(element("atom:link").with("rel", "parent").with("href", uri));

        let accesses = root("trc:dbAccesses").with("totalDbTime", database);
        let tree =
            root("trc:statements").with_fixed("withDetails=false withSysEvents=false").with("count", timing.rows.len());
        Self {
            total,
            database,
            hit_list: root("trc:hitlist").children((1..).zip(&sums).map(|(index, sum)| hit(index, sum, total))),
            accesses: accesses
                .children((1..).zip(&sums).filter_map(|(index, sum)| access(index, sum, total)))
                .child(element("trc:tables")),
            call_tree: tree.children(calls(timing, total)),
        }
    }
}

fn percentage(time: u64, total: u64) -> String {
    format!("{:.4}", 100.0 * time as f64 / total.max(1) as f64)
}

fn description(work: &Work) -> String {
    match work {
        Work::Call(words, _) => words.clone(),
        Work::Query(table, _) => format!("DB: Fetch  {table}"),
        Work::Table(words) => (*words).into(),
    }
}

fn caller(row: &Timed) -> Element {
    let file = &row.spot.file;
    let tag = element("trc:callingProgram").with("adtcore:context", file.program());
    let offset = row.spot.line as usize * 8 + file.include.len() % 8;
    identified(tag.with("byteCodeOffset", offset), &row.spot.uri(), file)
}

fn times(gross: u64, net: u64, total: u64) -> [Element; 3] {
    let time = |name, time| element(name).with("time", time).with("percentage", percentage(time, total));
    [time("trc:grossTime", gross), time("trc:traceEventNetTime", net), time("trc:proceduralNetTime", net)]
}

fn hit(index: usize, sum: &Sum, total: u64) -> Element {
    let called = if let Work::Call(_, program) = &sum.first.work { program } else { "" };
    let tag = element("trc:entry").with("topDownIndex", index).with("index", index).with("hitCount", sum.count);
    let tag = tag.with("recursionDepth", 0).with("description", description(&sum.first.work)).child(caller(sum.first));
    tag.child(element("trc:calledProgram").with("adtcore:context", called)).children(times(sum.gross, sum.net, total))
}

fn access(index: usize, sum: &Sum, total: u64) -> Option<Element> {
    let Work::Query(table, kind) = &sum.first.work else { return None };
    let time = element("trc:accessTime").with("total", sum.net).with("applicationServer", 0).with("database", sum.net);
    let tag = element("trc:dbAccess").with("index", index).with("tableName", table).with("statement", kind);
    let tag = tag.with_fixed("type=OpenSQL bufferedCount=0").with("totalCount", sum.count);
    Some(tag.child(time.with("ratioOfTraceTotal", percentage(sum.net, total))).child(caller(sum.first)))
}

/// Each is followed by those that it has called.
fn calls(timing: &Timing, total: u64) -> Vec<Element> {
    let mut rows = Vec::new();
    let mut unvisited: Vec<_> = timing.outermost.iter().rev().map(|index| (*index, 0, 1)).collect();
    while let Some((index, level, caller_id)) = unvisited.pop() {
        let (row, id) = (&timing.rows[index], rows.len() + 1);
        let mut tag =
            element("trc:statement").with("index", id).with("id", id).with("description", description(&row.work));
        tag = tag
            .with("hitCount", row.count)
            .with("callerId", caller_id)
            .with("callLevel", level)
            .with("hitlistAnchor", 1);
        tag = tag.with("hasDetailSubnodes", false).with("hasProcedureLikeSubnodes", !row.inner.is_empty());
        for name in ["subnodeCount", "directSubnodeCount", "directSubnodeCountProcedureLike"] {
            tag = tag.with(name, row.inner.len());
        }

        rows.push(tag.child(caller(row)).children(times(
            row.gross.as_micros() as u64,
            timing.net(row).as_micros() as u64,
            total,
        )));
        unvisited.extend(row.inner.iter().rev().map(|inner| (*inner, level + 1, id)));
    }
    rows
}
