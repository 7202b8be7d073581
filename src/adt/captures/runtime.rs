//! The recordings of dumps' texts, versions, profiles and coverage.

use super::{capture, recorded};
use crate::adt::dump_text::{self, KeptValue};
use crate::adt::dumps::{self, Chapter, Dump};
use crate::adt::{Call, SourceUri, Verbatim, coverage, profiler, unit, versions};

#[track_caller]
fn read<T, Effect>(name: &str, call: Call<T, Effect>) -> T {
    call.read(&recorded(&format!("runtime/{name}"))).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The recordings are excerpts, so their chapters are at other lines, and their last rule is cut off.
fn kept_in(name: &str, chapters: &[(&str, usize)]) -> dump_text::Kept {
    let body = capture(&format!("runtime/{name}"))["response"]["body"].as_str().unwrap().trim_end().to_owned();
    let chapters: Vec<_> = chapters.iter().map(|(name, line)| Chapter { name: (*name).into(), line: *line }).collect();
    assert_eq!(dump_text::read(&body, &chapters).err(), Some(dump_text::Unreadable::Cut));
    dump_text::read(&format!("{body}\n{}", "-".repeat(100)), &chapters).unwrap()
}

fn single(text: &str) -> KeptValue {
    KeptValue::Single { text: text.into(), is_cut: false }
}

#[test]
#[ignore = "needs the recordings"]
fn a_dumps_text_gives_its_stack_and_its_values() {
    let listed = dumps::detail(Dump::default()).read(&recorded("dumps-detail")).unwrap().chapters;
    assert!(listed.contains(&Chapter { name: "kap11".into(), line: 285 }));

    let kept = kept_in("dump-text-stack-and-variables-trimmed", &[("kap11", 2), ("kap10", 34)]);
    let (top, bottom) = (&kept.calls[0], &kept.calls[11]);
    assert_eq!((kept.calls.len(), top.procedure(), top.line), (12, "IF_OO_ADT_CLASSRUN~MAIN", 7));
    assert_eq!(
        (top.place().unwrap().source.name(), &*bottom.program, bottom.line),
        ("ZCL_ZMCP_DMP_SQL", "SAPMHTTP", 12)
    );
    assert!(top.variables.contains(&("LV_TAB".into(), single("ZMCP_NO_SUCH_TABLE_XX"))));
    assert!(top.variables.contains(&("LV_CNT".into(), single("0"))));
    assert!(kept.calls[1].variables.contains(&("I_PROFILER_ID".into(), single(""))));

    let kept = kept_in("dump-text-table-rows-trimmed", &[("kap9", 2), ("kap11", 33), ("kap10", 43)]);
    let rows = ["Rice;2;80", "Suger;1;90", "Tea;1;100", "Rice;3;150"].map(|row| KeptValue::Structure(row.into()));
    assert_eq!(kept.calls[0].variables[1], ("ITAB".into(), KeptValue::Table { count: 4, rows: rows.into() }));
    assert!(kept.system_fields.contains(&("SY-TABIX".into(), "3".into())));
}

#[test]
#[ignore = "needs the recordings"]
fn versions_have_their_transports() {
    let of = |path: &str| versions::list(&SourceUri::parse(&format!("/sap/bc/adt/oo/classes/{path}")).unwrap());
    let local = read("revisions-local-object", of("zcl_verhist_probe01/source/main"));
    assert_eq!((local.len(), &*local[0].author, &*local[0].transport), (1, "DEVELOPER", ""));

    let all = read("revisions-transported", of("cl_ci_inspection/includes/testclasses"));
    let second = &all[1];
    assert_eq!([&second.number, &second.transport, &second.description], ["00004", "A4HK900021", "sum required notes"]);
    assert_eq!((&*all[0].transport, &*all[2].time), ("UPGRADE754", "2017-10-16T14:34:12Z"));
}

#[test]
#[ignore = "needs the recordings"]
fn profiles_have_their_times_counts_and_lines() {
    let listed = read("trace-list-758-size-violation", profiler::list(""));
    let (first, last) = (&listed[0], listed.last().unwrap());
    assert_eq!((first.total, first.database, first.is_too_large), (1_445_521, 28_403, true));
    assert_eq!(
        (&*first.id, last.problem.as_deref(), last.has_call_tree),
        ("6B952F02C3D211F1B8A20242AC110011", None, false)
    );

    let mut single = recorded("runtime/trace-entry-with-call-tree");
    single.body = format!("<feed>{}</feed>", single.body.split_once("?>").unwrap().1);
    assert!(profiler::list("").read(&single).unwrap()[0].has_call_tree);
    let wish = &read("trace-request-used-up", profiler::standing_wishes(""))[0];
    assert_eq!([&wish.id, &wish.title], ["4%2c20260915023824", "i77 nonagg"]);

    let hits = read("trace-hitlist-754-trimmed", profiler::hit_list(""));
    let line_of =
        |events: &profiler::Events, row: usize| events.sites[events.rows[row].site as usize].place.as_ref()?.line();
    assert_eq!((&*hits.rows[1].description, hits.rows[1].count, hits.rows[1].net), ("DB: Fetch  TADIR", 5, 25_636));
    assert_eq!([0, 1, 3].map(|row| line_of(&hits, row)), [Some(292), None, Some(292)]);
    assert_eq!(&*hits.rows[4].target, "CL_HTTP_ENTITY================CP");
    assert_eq!(read("trace-hitlist-older-trimmed", profiler::hit_list("")).rows[1].gross, 4_822);

    let accesses = read("trace-db-accesses", profiler::database_accesses(""));
    let (kernel, insert) = (&accesses.rows[0], &accesses.rows[1]);
    assert_eq!((&*kernel.description, kernel.count, line_of(&accesses, 0)), ("<DB Access from Kernel>", 6, None));
    assert_eq!((&*insert.target, insert.net, line_of(&accesses, 1)), ("insert", 432, Some(456)));

    let tree = read("trace-call-tree-trimmed", profiler::call_tree(""));
    assert_eq!(tree.rows.iter().map(|row| (row.level, row.gross)).collect::<Vec<_>>(), [(0, 5_035), (1, 4_822)]);
}

#[test]
#[ignore = "needs the recordings"]
fn coverage_has_its_methods_statements_and_branches() {
    let result = Verbatim::from(&*recorded("runtime/coverage-test-run").body);
    assert!(unit::measurement_in(&result).unwrap().ends_with("/measurements/8EDEEFE4F3661FE19C834C526BB2B8A2"));

    let methods = read("coverage-measurement", coverage::methods("/sap/", ""));
    let sums = methods.all.iter().fold((0, 0), |(all, ran), method| (all + method.statements, ran + method.executed));
    assert_eq!((methods.all.len(), sums, methods.all[0].place.line()), (8, (49, 30), Some(71)));
    assert!(methods.bulk.unwrap().ends_with("/statements") && methods.statement_links.len() == 1);
    assert!(read("coverage-object-not-touched", coverage::methods("/sap/", "")).all.is_empty());

    let statements = read("coverage-statements-edited", coverage::statements("/sap/", &[]));
    let of = |index: usize| (statements[index].place.line(), statements[index].has_run, statements[index].never);
    assert_eq!([of(0), of(1)], [(Some(53), true, None), (Some(54), true, Some(false))]);
    assert!(
        statements.iter().any(|statement| !statement.has_run)
            && statements.iter().all(|statement| !statement.is_outdated)
    );
}
