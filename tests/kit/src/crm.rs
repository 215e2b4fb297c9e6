//! An MCP server of contacts, and the file of an agent that uses it.

use serde_json::{Value, json};

use crate::model::call;
use crate::server::{Reply, Request};

pub const HEAD: &str = "name = \"contacts\"\nmodel = \"openai:scripted\"\n\n[[mcp]]\nname = \"crm\"\n";
pub const FIND: &[&str] = &["crm.find"];
pub const READ: &str = "read_only = [\"crm.find\"]\n";

pub fn agent(keys: &str) -> String {
    let headers = "headers = { Authorization = \"Bearer ${INVOICE_TOKEN}\" }";
    format!("{HEAD}url = \"${{INVOICE_API}}/mcp\"\n{headers}\n{keys}")
}

fn tool(name: &str) -> Value {
    let credit = json!({"type": "object", "required": ["credit"]});
    let name_only = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    json!({"name": name, "inputSchema": name_only, "outputSchema": credit, "annotations": {"readOnlyHint": true}})
}

pub fn result(request: &Request, result: Value) -> Reply {
    Reply::json(json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result}))
}

/// A 2025-11-25 server with sessions. Its first page of tools is empty, and so is the cursor of the second.
pub fn crm(tools: &[&str], call: impl Fn(&Request) -> Reply) -> impl Fn(&Request, usize) -> Reply {
    move |request, _| {
        let message = if request.method == "POST" { request.json() } else { json!({"method": "end"}) };
        match message["method"].as_str().unwrap() {
            "server/discover" => Reply::text(400, "no session"),
            "initialize" => {
                let us = json!({"name": "crm", "version": "1"});
                result(
                    request,
                    json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": us}),
                )
                .header("mcp-session-id", "s")
            }
            "tools/list" if message["params"]["cursor"] == "" => {
                result(request, json!({"tools": tools.iter().map(|name| tool(name)).collect::<Vec<_>>()}))
            }
            "tools/list" => result(request, json!({"tools": [], "nextCursor": ""})),
            "tools/call" => call(request),
            _ => Reply::text(202, ""),
        }
    }
}

pub fn find(name: &str) -> Value {
    call(&[("crm_find", json!({"name": name}))])
}
