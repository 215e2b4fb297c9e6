//! What passes through untouched, and what is turned away.

use candor::Secret;

use super::*;

fn before(file: &str, reply: Reply) -> Gateway {
    Gateway::start(Lab::with_model(file, move |_, _| reply.clone()), |_| {})
}

fn hello() -> Value {
    json!({"messages": [user("Hello")]})
}

#[test]
fn requests_credentials_errors_and_other_routes_pass_unchanged() {
    let gateway = before(&minimal(""), Reply::text(429, "slow  down").header("retry-after", "7"));
    let body = "{ \"messages\": [], \"novel\": 1.10 }";
    for line in [
        "POST /v1/chat/completions?v=1",
        "GET /v1/models",
        "POST /v1/messages/count_tokens",
        "POST /v1/embeddings",
    ] {
        let got =
            gateway.send(line, "authorization: Bearer theirs\r\nx-novel: yes\r\ncookie: ours\r\n", body);
        assert_eq!(
            (got.status, got.body.as_str(), got.headers["retry-after"].as_str()),
            (429, "slow  down", "7")
        );
        let Request { method, target, headers, body: received, .. } =
            gateway.lab.model.requests().pop().unwrap();
        assert_eq!((format!("{method} {target}"), received), (line.to_owned(), body.to_owned()));
        assert!(
            headers["authorization"] == "Bearer theirs"
                && headers["x-novel"] == "yes"
                && !headers.contains_key("cookie")
        );
    }
    assert_eq!(gateway.lab.model.count(), 4);
}

#[test]
fn a_credential_goes_to_no_other_upstream() {
    let gateway = before("name = \"a\"\n[gateway]\nopenai = \"${OPENAI_BASE_URL}\"", Reply::json(json!({})));
    for line in ["POST /v1/messages", "GET /v1/models"] {
        let got = gateway.send(line, "x-api-key: theirs\r\n", &hello().to_string());
        assert_eq!((got.status, &got.json()["error"]["type"]), (404, &json!("not_found_error")));
    }
    assert_eq!(gateway.send("GET /v1/%2e%2e/admin", "", "").status, 400);
    assert_eq!(gateway.lab.model.count(), 0);

    let elsewhere = Server::start(|_, _| Reply::json(json!({})));
    let gateway = before(&minimal(""), Reply::text(307, "").header("location", &elsewhere.url));
    assert_eq!((gateway.post(CHAT, &hello()).status, elsewhere.count()), (502, 0));
}

#[test]
fn no_spelling_of_a_route_leads_round_the_guard() {
    let gateway = before(&minimal(""), Reply::json(json!({"choices": [say("It is $1,240.")]})));
    for path in ["/v1/chat/completions/", "/v1//chat/completions", "/v1/chat/%63ompletions"] {
        assert_eq!(gateway.post(path, &hello()).status, 424, "{path}");
    }
}

#[test]
fn a_bad_request_gets_the_apis_own_error_and_is_not_sent() {
    let gateway = before(&minimal("max_request_bytes = 1000"), Reply::Drop);
    let (deep, long) = ("[".repeat(900), " ".repeat(1001));
    let bodies = [
        ("{", 400),
        ("[]", 400),
        ("{\"input\": \"a\"}", 400),
        ("{\"messages\": [7]}", 400),
        (&deep, 400),
        (&long, 413),
    ];
    for (body, status) in bodies {
        let (openai, anthropic) =
            (gateway.send(&format!("POST {CHAT}"), "", body), gateway.send("POST /v1/messages", "", body));
        assert_eq!((openai.status, anthropic.status), (status, status), "{body}");
        assert!(openai.json()["error"]["message"].is_string() && anthropic.json()["type"] == "error");
    }
    assert_eq!(gateway.lab.model.count(), 0);
}

#[test]
fn an_upstream_that_breaks_off_is_an_error_and_never_a_short_answer() {
    let begun = events("Secret words").split_inclusive("\n\n").next().unwrap().to_owned();
    let failing =
        format!("{begun}data: {}\n\n", json!({"error": {"type": "server_error", "message": "oops"}}));
    let truncated = json!({"choices": [{"finish_reason": "length", "message": {"content": "Secret words"}}]});
    let cases = [
        (Reply::stream(&begun), 502),
        (Reply::stream(&failing), 502),
        (Reply::CutOff, 502),
        (Reply::Drop, 502),
        (Reply::login_page(), 502),
        (Reply::Hang, 504),
        (Reply::json(truncated), 424),
    ];
    for (reply, status) in cases {
        let gateway = before(&minimal(if status == 504 { "[limits]\ntime = \"1s\"" } else { "" }), reply);
        let got = gateway.post(CHAT, &hello());
        assert!(
            got.status == status && got.json()["error"].is_object() && !got.body.contains("Secret"),
            "{got:?}"
        );
        gateway.lab.model.wait_for(1);
        assert_eq!(gateway.lab.model.count(), 1);
    }
}

#[test]
fn our_key_goes_in_its_own_header_and_no_further() {
    let lab = Lab::healthy(&minimal(""), vec![say("Hello.")]);
    let gateway =
        Gateway::start(lab, |options| options.security.key = Some(Secret::new("synthetic-gateway-key")));
    let (line, body) = (format!("POST {CHAT}"), hello().to_string());
    let misplaced = gateway.send(&line, "authorization: Bearer synthetic-gateway-key\r\n", &body);
    assert_eq!((misplaced.status, &misplaced.json()["error"]["type"]), (401, &json!("authentication_error")));
    let open = ["GET /health", "GET /metrics", "POST /mcp"].map(|line| gateway.send(line, "", "").status);
    assert_eq!(open, [200, 401, 401]);
    let key = "candor-key: synthetic-gateway-key\r\n";
    assert_eq!((gateway.send(&line, key, &body).status, gateway.lab.model.count()), (200, 1));
    assert!(!gateway.lab.model.requests()[0].headers.contains_key("candor-key"));
    assert_eq!(gateway.send("GET /operations", key, "").status, 200);
}
