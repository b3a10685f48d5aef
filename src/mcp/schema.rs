//! Input schemas in the plain subset that every client takes: no references, no nullable types.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

pub fn of<Arguments: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    let mut schema = std::mem::take(generator.into_root_schema_for::<Arguments>().ensure_object());
    schema.shift_remove("description");
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.insert("cwd".to_owned(), json!({"type": "string", "description": "Your worktree, if you have moved to another."}));
    }
    schema
}

fn simplify(schema: &mut Schema) {
    let schema = schema.ensure_object();
    if let Some(Value::Array(choices)) = schema.get("anyOf")
        && let [Value::Object(only), null] = &choices[..]
        && null["type"] == "null"
    {
        let only = only.clone();
        schema.shift_remove("anyOf");
        for (key, value) in only {
            schema.entry(key).or_insert(value);
        }
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned();
        schema["type"] = only.unwrap_or_default();
    }
    if let Some(Value::Array(words)) = schema.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    schema.retain(|key, value| {
        !matches!(key.as_str(), "title" | "format" | "default" | "minimum" | "additionalProperties")
            && value != ""
    });
}
