//! `kill -9`, then `runs resume`.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::*;

fn kill_after(lab: &Lab, arrived: impl FnOnce()) {
    let mut child = lab.asking().spawn().unwrap();
    arrived();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(lab.candor(&["runs", "list", "--json"]).json()[0]["outcome"], json!(null));
}

fn hanging_at(index: usize) -> impl Fn(&Request, usize) -> Reply {
    move |request, earlier| if earlier == index { Reply::Hang } else { invoices(request) }
}

#[test]
fn a_killed_run_resumes_without_repeating_a_finished_call() {
    let lab = Lab::new(
        AGENT,
        hanging_at(1),
        vec![look_up(&["ACME"]), look_up(&["Globex"]), say("Globex owes $875.25.")],
    );
    kill_after(&lab, || lab.api.wait_for(2));
    // The run goes on with the file as it was.
    std::fs::remove_file(lab.path("agent.toml")).unwrap();

    let result = lab.candor(&["runs", "resume", "last", "--json"]).ended("complete");

    let customers: Vec<String> = lab
        .api
        .requests()
        .iter()
        .map(|request| request.target.split('/').nth(2).unwrap().to_owned())
        .collect();
    assert_eq!(customers, ["ACME", "Globex", "Globex"]);
    assert_eq!(lab.model.count(), 3);
    assert_eq!(result["usage"]["input_tokens"], 3000);
    assert_eq!(lab.candor(&["runs", "show", "last", "--json"]).json(), result);
    assert_eq!(Ran::of(&mut lab.bare_command(&["runs", "replay", "last"])).code, 0);
    assert_eq!(lab.counts(), (3, 3));
}

#[test]
fn budgets_stay_spent() {
    let lab = Lab::new(&format!("{AGENT}\n[limits]\nturns = 3"), hanging_at(1), vec![look_up(&["ACME"])]);
    kill_after(&lab, || lab.api.wait_for(2));
    let result = lab.candor(&["runs", "resume", "last", "--json"]).ended("refused");
    assert_eq!(gaps(&result), json!([["model", "limit", null, 0]]));
    assert_eq!(lab.counts(), (4, 3));
}

#[test]
fn a_write_in_flight_at_the_kill_goes_to_a_person() {
    let lab = Lab::new(&without_require(), hanging_at(0), vec![pay("INV-1001"), say("Done.")]);
    kill_after(&lab, || lab.api.wait_for(1));
    let result = lab.candor(&["runs", "resume", "last", "--json"]).ended("needs_human");
    assert_eq!(gaps(&result), json!([["pay_invoice", "ambiguous", null, 1]]));
    assert_eq!(lab.counts(), (1, 1));
}

#[test]
fn two_processes_resuming_one_run_send_its_write_once() {
    let gate = Arc::new(Mutex::new(()));
    let closed = gate.lock().unwrap();
    let (script, held) = (vec![look_up(&["ACME"]), pay("INV-1001"), say("INV-1001 is paid.")], gate.clone());
    let model = Server::start(move |request, earlier| {
        if earlier == 1 {
            drop(held.lock());
        }
        scripted_reply(&script, request)
    });
    let lab = Lab::with_servers(AGENT, Server::start(hanging_at(0)), model);
    kill_after(&lab, || lab.api.wait_for(1));

    // The winner is held at its model call until the other has given up.
    let mut both = [(); 2].map(|()| lab.command(&["runs", "resume", "last", "--json"]).spawn().unwrap());
    wait_until("one to give up", || both.iter_mut().any(|child| child.try_wait().unwrap().is_some()));
    drop(closed);
    let mut ran = both.map(Ran::after);
    ran.sort_by_key(|ran| ran.code);

    ran[0].ended("complete");
    assert_eq!(ran[1].code, 2);
    assert!(ran[1].stderr.contains("another process"), "{ran:?}");
    assert_eq!(lab.api.requests().iter().filter(|request| request.method == "POST").count(), 1);
    assert_eq!(lab.counts(), (3, 3));
}

#[test]
fn several_processes_can_create_and_share_one_store() {
    let lab = Lab::healthy(AGENT, vec![look_up(&["Globex"]), say("Globex owes $875.25.")]);
    let children: Vec<_> = (0..8).map(|_| lab.asking().spawn().unwrap()).collect();
    for child in children {
        Ran::after(child).ended("complete");
    }
    assert_eq!(lab.candor(&["stats", "--json"]).json()["outcomes"]["complete"], 8);
}

#[test]
fn a_person_resolves_a_write_in_doubt_and_the_run_goes_on() {
    for (finding, payments) in [("--applied", 1), ("--not-applied", 2)] {
        let script = vec![pay("INV-1001"), pay("INV-1001"), say("INV-1001 is paid.")];
        let lab = Lab::new(&without_require(), first_meets(Reply::Drop), script);
        lab.ask().ended("needs_human");
        lab.candor(&["runs", "resume", "last", "--json"]).ended("needs_human");

        assert_eq!(lab.candor(&["runs", "resolve", "last", finding]).code, 0);
        let second_opinion = lab.candor(&["runs", "resolve", "last", "--not-applied"]);
        let result = lab.candor(&["runs", "resume", "last", "--json"]).ended("complete");

        assert_eq!(second_opinion.code, 2);
        assert!(second_opinion.stderr.contains("no write that waits for a person"));
        assert_eq!(gaps(&result), json!([]));
        assert_eq!(lab.counts(), (payments, 3));
        assert_eq!(lab.candor(&["runs", "replay", "last"]).code, 0);
    }
}
