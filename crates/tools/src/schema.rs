//! A type's JSON schema, in the plain dialect that every client takes: no references, formats or needless unions.

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema, transform};
use serde_json::{Value, json};

pub(crate) fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    simplify(&mut schema);
    schema.ensure_object().entry("properties").or_insert(json!({}));
    schema.into()
}

/// `null` stays only in the fields that are marked `nullable`, where it means something.
fn simplify(schema: &mut Schema) {
    let is_nullable = schema.get("nullable").is_some();
    if let Some(fields) = schema.as_object_mut() {
        fields.retain(|key, value| match key.as_str() {
            "$schema" | "title" | "format" | "default" | "nullable" => false,
            "additionalProperties" => *value != false,
            _ => true,
        });
        if let Some(Value::String(text)) = fields.get_mut("description") {
            *text = text.replace('\n', " ");
        }
        if let Some(kind) = fields.get_mut("type").filter(|kind| kind.is_array() && !is_nullable) {
            *kind = kind[0].take();
        }
        if let Some(Value::Array(choices)) = fields.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
    }
    transform::transform_subschemas(&mut simplify, schema);
}

/// A component's data.
pub(crate) fn data(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "additionalProperties": true})
}

pub(crate) fn objects(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": data(generator)})
}

pub(crate) fn grid(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": {"type": "array", "items": {"type": ["number", "null"], "nullable": true}}})
}

pub(crate) fn list_or_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [{"type": "array", "items": {}}, {"type": "object", "additionalProperties": true}]})
}
