//! The flags and variables that say who gets in.

use reqwest::Method;

use super::site::*;
use crate::support::*;

#[test]
fn an_address_beyond_loopback_needs_a_key() {
    let site = Site::healthy(Backend::Sqlite);
    for (command, key) in [("serve", ""), ("serve", " "), ("worker", "")] {
        let ran = Ran::of(
            site.command(&[command, "agent.toml", "--listen", "0.0.0.0:0"]).env("CANDOR_API_KEY", key),
        );
        assert!(ran.code == 2 && ran.stderr.contains("CANDOR_API_KEY"), "{ran:?}");
    }
}

#[test]
fn the_key_the_hosts_and_the_rate_reach_the_server_and_the_key_stays_out_of_its_log() {
    const KEY: &str = "synthetic-server-key-3e1d";
    let site = Site::healthy(Backend::Sqlite);
    let start = |flags| Process::start(site.serving(flags).env("CANDOR_API_KEY", KEY));
    let (named, slow) = (start(&["--allow-host", "qc.example.org"]), start(&["--max-rate", "1"]));
    let status = |host: &str, key: &str| {
        named
            .request(Method::GET, "/metrics")
            .header("host", host)
            .header("x-api-key", key)
            .send()
            .unwrap()
            .status()
    };
    assert_eq!([status("qc.example.org", KEY), status("localhost", &format!("{KEY}x"))], [200, 401]);
    assert!(!named.log().contains(KEY));
    wait_until("the rate to be limited", || slow.get("/metrics").0 == 429);
}
