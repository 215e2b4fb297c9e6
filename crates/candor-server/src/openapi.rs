//! The OpenAPI document: the common routes, with the program's own added.

use candor::Error;
use serde_json::{Map, Value, json};

pub(crate) fn document(service: &str, mut body: Value, paths: Map<String, Value>) -> Result<Value, Error> {
    let broken = |why: String| Error::Config(format!("the OpenAPI document is broken: {why}"));
    let mut document: Value =
        serde_json::from_str(include_str!("openapi.json")).map_err(|error| broken(error.to_string()))?;
    let conversation = json!({"conversation": {"$ref": "#/components/schemas/ConversationId"}});
    extend(&mut body, "/properties", conversation).map_err(broken)?;
    extend(&mut document, "/components/schemas", json!({"RunRequest": body})).map_err(broken)?;
    extend(&mut document, "/info", json!({"title": service, "version": env!("CARGO_PKG_VERSION")}))
        .map_err(broken)?;
    extend(&mut document, "/paths", paths.into()).map_err(broken)?;
    Ok(document)
}

fn extend(document: &mut Value, pointer: &str, more: Value) -> Result<(), String> {
    let (Some(Value::Object(fields)), Value::Object(more)) = (document.pointer_mut(pointer), more) else {
        return Err(format!("{pointer} is not an object"));
    };
    fields.extend(more);
    Ok(())
}
