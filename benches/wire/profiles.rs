//! How long a profile takes to read, beside the peer.

use crate::support::*;
use crate::waits::Bench;
use crate::{milliseconds, peer_figures, percentile, spin_until};

/// Its hit list has a row for each site, and its call tree ten times as many.
fn report(sites: usize) -> String {
    let (outer, inner) = ("PERFORM outer.\n".repeat(10), "PERFORM leaf.\n".repeat(sites));
    format!(
        "REPORT zwork.\nSTART-OF-SELECTION.\n{outer}FORM outer.\n{inner}ENDFORM.\nFORM leaf.\nCLEAR sy-subrc.\nENDFORM.\n"
    )
}

pub fn measure() {
    for (size, sites) in [("1,000 hits", 1_000), ("10,000 hits", 10_000)] {
        let bench = Bench::new(size, &[("zwork.prog.abap".into(), report(sites))]);
        let owner = &mut bench.client();
        let id =
            bench.call(owner, "profile", "run", json!({"program": "zwork", "profile": true}))["profile"]["id"].clone();

        // Another process has nothing of it in memory.
        let user = User::of(&bench.sandbox.url);
        let mut reader = user.client(&[]);
        reader.call("profiles", json!({}));
        let time = milliseconds(|| drop(reader.call("profiles", json!({"id": id}))));
        let (peer_time, peer_memory) = peer_figures(&["profile", &bench.sandbox.url]);
        owner.end();

        let mut screen = bench.user.screen(&["zwork"]);
        screen.see("PERFORM outer");
        bench.press(&mut screen, "`:profile`", ":profile\r", "% in the database");
        let tree = milliseconds(|| {
            screen.press("G\r");
            spin_until(|| screen.has("Perform OUTER"));
        });
        let memory = peak_memory(screen.process.process_id().unwrap());
        let peer = format!("{peer_time:.0} ms, {peer_memory:.0} MiB");
        println!("| Read a profile of {size}, with its call tree | {:.0} ms, {memory} MiB | {peer} |", time + tree);

        let frames = (0..200).map(|key| {
            let drawn = screen.written.lock().len();
            milliseconds(|| {
                screen.press(if key % 2 == 0 { "j" } else { "k" });
                spin_until(|| screen.written.lock()[drawn..].ends_with(FRAME_END.as_bytes()));
            })
        });
        println!("| Key to frame in it, 99th percentile | {:.1} ms | |", percentile(0.99, frames));
    }
}
