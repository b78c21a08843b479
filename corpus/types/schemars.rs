//! Prints the schema that schemars emits for each type, as one object.
#![expect(dead_code, reason = "only the schemas of these types are wanted")]

use std::collections::{BTreeMap, BTreeSet};

use schemars::{JsonSchema, schema_for};
use serde_json::{Value, json};

#[derive(JsonSchema)]
struct Contact {
    name: String,
    #[schemars(email)]
    email: Option<String>,
}

#[derive(JsonSchema)]
struct Patch {
    title: Option<String>,
    note: Option<String>,
}

#[derive(Default, JsonSchema, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Priority {
    #[default]
    Low,
    High,
}

#[derive(JsonSchema)]
struct Ticket {
    #[serde(default)]
    priority: Priority,
}

#[derive(JsonSchema)]
struct Rating {
    #[schemars(range(min = 1, max = 5))]
    stars: u8,
    #[schemars(range(min = 0.01, max = 1))]
    weight: f64,
}

#[derive(JsonSchema)]
struct Voucher {
    #[schemars(pattern(r"^[A-Z]{2}\-\d+$"))]
    code: String,
    #[schemars(length(min = 1, max = 80))]
    text: String,
}

#[derive(JsonSchema)]
struct Event {
    #[schemars(extend("format" = "uuid"))]
    id: String,
    #[schemars(extend("format" = "date"))]
    day: String,
}

#[derive(JsonSchema)]
struct Tags {
    #[schemars(length(min = 1, max = 3))]
    tags: BTreeSet<String>,
}

#[derive(JsonSchema)]
struct Point {
    at: (f64, String),
}

#[derive(JsonSchema)]
struct Stock {
    stock: BTreeMap<String, i64>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Device {
    Fan,
    Lamp,
}

#[derive(JsonSchema)]
struct Switches {
    on: BTreeMap<Device, bool>,
}

#[derive(JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Figure {
    Circle { radius: f64 },
    Square { side: f64 },
}

#[derive(JsonSchema)]
struct Shape {
    shape: Figure,
}

#[derive(JsonSchema)]
#[serde(untagged)]
enum NameOrNumber {
    Name(String),
    Number(u64),
}

#[derive(JsonSchema)]
struct Key {
    key: NameOrNumber,
}

#[derive(JsonSchema)]
struct Tree {
    name: String,
    children: Vec<Tree>,
}

#[derive(JsonSchema)]
struct Place {
    city: String,
}

#[derive(JsonSchema)]
struct Trip {
    start: Place,
    end: Place,
}

#[derive(JsonSchema)]
struct Envelope {
    payload: Value,
}

#[derive(schemars::JsonSchema_repr)]
#[repr(u8)]
enum Grade {
    One = 1,
    Two,
    Three,
}

#[derive(JsonSchema)]
struct Level {
    level: Grade,
}

#[derive(JsonSchema)]
struct Stamped {
    #[serde(flatten)]
    place: Place,
    year: i32,
}

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct Closed {
    /// The stock number.
    sku: String,
}

#[derive(JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Condition {
    Field(String),
    All(Vec<Condition>),
}

#[derive(JsonSchema)]
struct Filter {
    r#where: Condition,
}

fn main() {
    let schemas = json!({
        "contact": schema_for!(Contact), "patch": schema_for!(Patch), "ticket": schema_for!(Ticket),
        "rating": schema_for!(Rating), "voucher": schema_for!(Voucher), "event": schema_for!(Event),
        "tags": schema_for!(Tags), "point": schema_for!(Point), "stock": schema_for!(Stock),
        "switches": schema_for!(Switches), "shape": schema_for!(Shape), "key": schema_for!(Key),
        "tree": schema_for!(Tree), "trip": schema_for!(Trip), "envelope": schema_for!(Envelope),
        "places": schema_for!(Vec<Place>), "level": schema_for!(Level), "stamped": schema_for!(Stamped),
        "closed": schema_for!(Closed), "filter": schema_for!(Filter),
    });
    println!("{schemas}");
}
