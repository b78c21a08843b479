//! The pages that are made from the profiles, `corpus/rules.toml` and the conformance checks.
//! `UPDATE_DOCS=1` rewrites them.

use std::collections::BTreeMap;
use std::path::Path;

use rstest::rstest;
use schemalect::conform::probe::Probe;
use schemalect::conform::{Case, Check};
use schemalect::{
    Assumptions, Change, Dialect, Document, Feature, Keyword, Nulls, Profile, Purpose, RequestFact,
    RequestRule, Rule, Shape, ToolSpec, Verdict,
};
use serde::Deserialize;
use serde_json::{Value, json};

const NOTICE: &str =
    "<!-- Made from the profiles by `UPDATE_DOCS=1 cargo test --test it docs`. -->";
/// Each purpose, with its name in a heading.
const PURPOSES: [(Purpose, &str); 3] = [
    (Purpose::Output, "output"),
    (Purpose::Tool, "strict tools"),
    (Purpose::PlainTool, "plain tools"),
];

#[rstest]
#[case::rules("rules.md", rules_page())]
#[case::keywords("keywords.md", keywords_page())]
#[case::checks("conformance-checks.md", checks_page())]
fn the_page_is_current(#[case] name: &str, #[case] page: String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("docs")
        .join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .eq(page.lines());
    assert!(
        is_current,
        "docs/{name} is stale; run `UPDATE_DOCS=1 cargo test --test it docs`"
    );
}

#[test]
fn each_rule_has_an_example_that_triggers_it() {
    let mut examples = examples();
    for &rule in Rule::ALL {
        let Some(example) = examples.remove(rule.name()) else {
            panic!("`{rule}` has no example in corpus/rules.toml");
        };
        let changes = example.run().changes;
        let triggered: Vec<Rule> = changes.iter().map(|change| change.rule).collect();
        assert!(
            triggered.contains(&rule),
            "the example of `{rule}` triggers only {triggered:?}"
        );
    }
    let unknown: Vec<&String> = examples.keys().collect();
    assert!(unknown.is_empty(), "these are no rules: {unknown:?}");
}

/// An entry of `corpus/rules.toml`, which explains the fields.
#[derive(Deserialize)]
struct Example {
    target: String,
    #[serde(default, rename = "for")]
    purpose: Purpose,
    #[serde(default)]
    nulls: Nulls,
    #[serde(flatten)]
    input: Input,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Input {
    Schema(String),
    Property(String),
    Properties { count: usize, schema: String },
    Tools { count: usize, schema: String },
    Tool(String),
}

/// The part of an example that the page shows, and all the changes that were made.
struct Outcome {
    before: Value,
    after: Value,
    changes: Vec<Change>,
}

/// The examples, by the name of their rule.
fn examples() -> BTreeMap<String, Example> {
    toml::from_str(include_str!("../../corpus/rules.toml")).unwrap()
}

fn parse(schema: &str) -> Value {
    serde_json::from_str(schema).unwrap_or_else(|error| panic!("{error} in {schema}"))
}

impl Example {
    fn profile(&self) -> Profile {
        let profile = Profile::built_in(&self.target).unwrap();
        let mut options = profile.options();
        options.nulls = self.nulls;
        profile.with_options(options)
    }

    fn run(&self) -> Outcome {
        match &self.input {
            Input::Schema(schema) => self.normalize(&parse(schema), ""),
            Input::Property(schema) => {
                let mut object = closed_object(json!({"x": parse(schema)}));
                object["required"] = json!(["x"]);
                self.normalize(&object, "/properties/x")
            }
            Input::Properties { count, schema } => {
                let properties = (1..=*count).map(|number| (format!("p{number}"), parse(schema)));
                let last = format!("/properties/p{count}");
                self.normalize(&closed_object(properties.collect()), &last)
            }
            Input::Tools { count, schema } => self.normalize_tools(*count, schema),
            Input::Tool(tool) => self.convert_tool(tool),
        }
    }

    /// Normalizes a schema, of which the part at the pointer `shown` goes on the page.
    fn normalize(&self, schema: &Value, shown: &str) -> Outcome {
        let compiled = self.profile().compile(schema, self.purpose).unwrap();
        Outcome {
            before: schema.pointer(shown).unwrap().clone(),
            after: compiled.wire_schema().pointer(shown).unwrap().clone(),
            changes: compiled.changes().to_vec(),
        }
    }

    /// Normalizes a list of strict tools, of which the last goes on the page.
    fn normalize_tools(&self, count: usize, schema: &str) -> Outcome {
        let tool = |number| ToolSpec {
            name: format!("tool_{number}"),
            description: None,
            schema: schema.to_owned(),
            strict: true,
        };
        let tools: Vec<ToolSpec> = (1..=count).map(tool).collect();
        let last = self.profile().toolset(&tools, None).tools.pop().unwrap();
        Outcome {
            before: json!({"name": last.name, "strict": true}),
            after: json!({"name": last.wire_name, "strict": last.strict}),
            changes: last.changes,
        }
    }

    /// Gives one tool the target's form.
    fn convert_tool(&self, tool: &str) -> Outcome {
        let document = Document::parse(tool, None).unwrap();
        let compiled = document
            .compile(&self.profile(), Assumptions::default().preferring_strict())
            .unwrap();
        let mut list = document.tool_list(&compiled, None).unwrap();
        Outcome {
            before: parse(tool),
            after: list.entries.remove(0),
            changes: list.changes.into_iter().map(|entry| entry.change).collect(),
        }
    }

    /// The options that give this example, and what part of the input is shown.
    fn caption(&self) -> String {
        let purpose = match self.purpose {
            Purpose::Tool => " --for tool",
            Purpose::PlainTool => " --for tool --no-strict",
            _ => "",
        };
        let nulls = match self.nulls {
            Nulls::Merge => " --nulls merge",
            Nulls::Distinct => " --nulls distinct",
            _ => "",
        };
        let part = match self.input {
            Input::Schema(_) | Input::Tool(_) => String::new(),
            Input::Property(_) => ", for a required property".to_owned(),
            Input::Properties { count, .. } => {
                format!(", for the last of {count} optional properties in one object")
            }
            Input::Tools { count, .. } => format!(", for the last of {count} strict tools"),
        };
        format!("With `-t {}{purpose}{nulls}`{part}:", self.target)
    }
}

fn closed_object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

/// A Markdown table.
fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows
        .map(|cells| format!("| {} |\n", cells.join(" | ")))
        .collect();
    let divider = "---|".repeat(headings.len());
    format!("| {} |\n|{divider}\n{rows}", headings.join(" | "))
}

fn rules_page() -> String {
    let lint_headings = [
        "Rule",
        "Finds",
        "Refused by",
        "Not enforced by",
        "Uncertain at",
    ];
    let lints = table(&lint_headings, Shape::ALL.iter().copied().map(lint_row));
    let request_rows = RequestRule::ALL.iter().copied().map(request_row);
    let requests = table(
        &["Rule", "Finds", "Refused by", "Uncertain at"],
        request_rows,
    );
    let change_rows = Rule::ALL.iter().copied().map(change_row);
    let changes = table(&["Rule", "Effect", "Change"], change_rows);
    let examples = examples();
    // A missing example fails a test of its own, with a clearer message.
    let sections: String = Rule::ALL
        .iter()
        .filter_map(|&rule| Some(example_section(rule, examples.get(rule.name())?)))
        .collect();
    format!(
        "{NOTICE}
# Rules

## What `check` finds

Each [keyword](keywords.md) is a rule too, under its own name. `unreadable-schema` is a schema that
`normalize` cannot rewrite, such as one with a reference that leads nowhere.

A provider is listed if the verdict holds for at least one of output, strict tools and plain tools,
with no `--model`. A number is the greatest count or length that escapes the verdict.
`schemalect targets NAME` gives the scope and the evidence.

{lints}
## What `check` finds in a whole request

A provider is listed if the verdict holds for some request with no `--model`. Several rules hold only for
certain models, which `schemalect targets NAME --model MODEL` shows.

{requests}
## What `normalize` changes

[Normalizing](normalizing.md) explains the effects. Each rule links to an example.

{changes}
## Each change, before and after

The inputs are in `corpus/rules.toml`, and each `after` is what `schemalect normalize` makes of
one. Some show a second rule too, where one change brings another with it.
{sections}"
    )
}

fn lint_row(shape: Shape) -> Vec<String> {
    let providers_with = |verdicts: &[Verdict]| {
        let profiles = Profile::all();
        let named = profiles
            .iter()
            .filter_map(|profile| name_and_limit(profile, shape, verdicts));
        named.collect::<Vec<_>>().join(", ")
    };
    vec![
        format!("`{shape}`"),
        shape.summary().to_owned(),
        providers_with(&[Verdict::Rejected]),
        providers_with(&[Verdict::Ignored]),
        providers_with(&[Verdict::Unknown, Verdict::Conflict]),
    ]
}

fn request_row(rule: RequestRule) -> Vec<String> {
    let providers_with = |verdicts: &[Verdict]| {
        let has_verdict = |profile: &Profile| {
            profile.api().wires.iter().any(|&wire| {
                let on_wire = profile
                    .request_facts()
                    .filter(|fact| fact.about.contains(&rule) && fact.holds_on(wire));
                let mut facts: Vec<_> = on_wire.collect();
                // A fact with no conditions overrides all before it.
                let is_general = |fact: &&RequestFact| {
                    [&fact.fields, &fact.when, &fact.unless, &fact.when_headers]
                        .iter()
                        .all(|list| list.is_empty())
                };
                facts.drain(..facts.iter().rposition(is_general).unwrap_or(0));
                facts.iter().any(|fact| verdicts.contains(&fact.verdict))
            })
        };
        let profiles = Profile::all().into_iter().filter(has_verdict);
        profiles
            .map(|profile| profile.name().to_owned())
            .collect::<Vec<_>>()
            .join(", ")
    };
    vec![
        format!("`{rule}`"),
        rule.summary().to_owned(),
        providers_with(&[Verdict::Rejected]),
        providers_with(&[Verdict::Unknown, Verdict::Conflict]),
    ]
}

/// The profile's name and its lowest limit, if it has one of the verdicts on the shape.
fn name_and_limit(profile: &Profile, shape: Shape, verdicts: &[Verdict]) -> Option<String> {
    // A fact without a limit covers every use, so `None` counts as the lowest.
    let lowest_limit = PURPOSES
        .iter()
        .flat_map(|&(purpose, _)| profile.dialect(purpose).facts(shape))
        .filter(|fact| verdicts.contains(&fact.verdict))
        .map(|fact| fact.above)
        .min()?;
    Some(match lowest_limit {
        Some(limit) => format!("{} ({limit})", profile.name()),
        None => profile.name().to_owned(),
    })
}

fn change_row(rule: Rule) -> Vec<String> {
    let warning = if rule.warns() { ", with a warning" } else { "" };
    vec![
        format!("[`{rule}`](#{rule})"),
        format!("{}{warning}", rule.effect()),
        rule.summary().replace("{}", "…"),
    ]
}

fn example_section(rule: Rule, example: &Example) -> String {
    let Outcome {
        before,
        after,
        changes,
    } = example.run();
    let change = changes.iter().find(|change| change.rule == rule);
    let message = change.map_or(rule.summary(), |change| &change.message);
    let caption = example.caption();
    format!(
        "
### `{rule}`

{caption} {message}.

```text
before  {before}
after   {after}
```
"
    )
}

fn keywords_page() -> String {
    let sections = PURPOSES.map(|(purpose, title)| keywords_section(purpose, title));
    format!(
        "{NOTICE}
# Keywords by provider

What each profile says of each keyword, with no `--model`. `schemalect targets NAME` gives the evidence.
A keyword with no fact of its own has that of `other-keyword`.

| Mark | Meaning |
|---|---|
| E | enforced |
| A | accepted; whether it is enforced is not known |
| I | accepted and ignored |
| ? | unknown, or the sources disagree |
| R | refused |
| + | the mark holds only for some values, such as some formats or large bounds |
| empty | the profile has no fact, and the keyword is sent |
{}",
        sections.concat()
    )
}

fn keywords_section(purpose: Purpose, title: &str) -> String {
    let profiles = Profile::all();
    let headings: Vec<&str> = ["Keyword"].into_iter().chain(Profile::names()).collect();
    let row = |&keyword: &Keyword| {
        let marks = profiles
            .iter()
            .map(|profile| mark(profile.dialect(purpose), keyword.into()));
        [format!("`{keyword}`")].into_iter().chain(marks).collect()
    };
    let keywords = table(&headings, Keyword::ALL.iter().map(row));
    format!("\n## For {title}\n\n{keywords}")
}

/// The mark of the gravest fact on a feature. It is empty if there is no fact.
fn mark(dialect: &Dialect, feature: Feature) -> String {
    let facts = dialect.facts(feature);
    let Some(gravest) = facts.max_by_key(|fact| fact.verdict.gravity()) else {
        return String::new();
    };
    let letter = match gravest.verdict {
        Verdict::Enforced => "E",
        Verdict::Accepted => "A",
        Verdict::Ignored => "I",
        Verdict::Rejected => "R",
        _ => "?",
    };
    let is_partial = !gravest.scope().is_empty() && !gravest.about.contains(&Keyword::Other.into());
    format!("{letter}{}", if is_partial { "+" } else { "" })
}

fn checks_page() -> String {
    let mut page = format!(
        "# Conformance checks\n\n{}\n\n\
         [A live run](conformance.md) and `replay` apply each check to every exchange that can show it, on every wire\n\
         that has the feature. \"The SDKs\" are the official ones of OpenAI, Anthropic, Google and AWS.\n\n\
         | Check | What has to hold | Source |\n|---|---|---|\n",
        NOTICE.replace("the profiles", "the code")
    );
    for check in Check::ALL {
        page += &format!("| `{check}` | {} | {} |\n", check.reason(), check.source());
    }
    page += "\n## Cases\n\n`--only` takes a case's name, or the part before its `/`.\n\n| Case | Request |\n|---|---|\n";
    for case in Case::of_the_wire() {
        if !case.name.ends_with("/stream") || case.name.starts_with("malformed/") {
            let name = case.name.replace("/whole", "/whole`, `/stream");
            page += &format!("| `{name}` | {} |\n", case.purpose());
        }
    }
    let probes: Vec<String> = Probe::all().iter().map(Probe::name).collect();
    page + &format!("\n## Probes\n\n`{}`\n", probes.join("`, `"))
}

#[rstest]
fn the_manual_shows_each_suite_whole(
    #[values("test_coat_agent.py", "coat-agent.spec.mjs")] name: &str,
) {
    let suite = std::fs::read_to_string(Path::new("tests/frameworks").join(name)).unwrap();
    assert!(include_str!("../../docs/testing.md").contains(&suite));
}
