//! The pages that are made from the profiles. `UPDATE_DOCS=1` rewrites them.

use std::path::Path;

use rstest::rstest;
use schemalect::{Dialect, Fact, Feature, Keyword, Profile, Purpose, Rule, Shape, Verdict};

const NOTICE: &str =
    "<!-- Made from the profiles by `UPDATE_DOCS=1 cargo test --test it docs`. -->";
const PURPOSES: [(Purpose, &str); 3] = [
    (Purpose::Output, "output"),
    (Purpose::Tool, "strict tools"),
    (Purpose::PlainTool, "plain tools"),
];

#[rstest]
#[case::rules("rules.md", rules())]
#[case::keywords("keywords.md", keywords())]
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

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows
        .map(|cells| format!("| {} |\n", cells.join(" | ")))
        .collect();
    format!(
        "| {} |\n|{}\n{rows}",
        headings.join(" | "),
        "---|".repeat(headings.len())
    )
}

fn rules() -> String {
    let lint_row = |&shape: &Shape| {
        let who = |verdicts: &[Verdict]| {
            let named = Profile::all()
                .into_iter()
                .filter_map(|profile| mention(&profile, shape, verdicts));
            named.collect::<Vec<_>>().join(", ")
        };
        let (refused, ignored) = (who(&[Verdict::Rejected]), who(&[Verdict::Ignored]));
        let uncertain = who(&[Verdict::Unknown, Verdict::Conflict]);
        vec![
            format!("`{shape}`"),
            shape.summary().to_owned(),
            refused,
            ignored,
            uncertain,
        ]
    };
    let change_row = |rule: &Rule| {
        let warning = if rule.warns() { ", with a warning" } else { "" };
        vec![
            format!("`{rule}`"),
            format!("{}{warning}", rule.effect()),
            rule.summary().replace("{}", "…"),
        ]
    };
    let lints = table(
        &[
            "Rule",
            "Finds",
            "Refused by",
            "Not enforced by",
            "Uncertain at",
        ],
        Shape::ALL.iter().map(lint_row),
    );
    let changes = table(
        &["Rule", "Effect", "Change"],
        Rule::ALL.iter().map(change_row),
    );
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
## What `normalize` changes

[Normalizing](normalizing.md) explains the effects.

{changes}"
    )
}

/// The profile's name and its limit, if it has one of the verdicts on the shape.
fn mention(profile: &Profile, shape: Shape, verdicts: &[Verdict]) -> Option<String> {
    let facts = PURPOSES
        .iter()
        .flat_map(|own| profile.dialect(own.0).facts(shape));
    let least = facts
        .filter(|fact| verdicts.contains(&fact.verdict))
        .map(|fact| fact.above)
        .min()?;
    Some(format!(
        "{}{}",
        profile.name(),
        least.map(|limit| format!(" ({limit})")).unwrap_or_default()
    ))
}

fn keywords() -> String {
    let profiles = Profile::all();
    let headings: Vec<&str> = ["Keyword"].into_iter().chain(Profile::names()).collect();
    let section = |(purpose, title)| {
        let row = |&keyword: &Keyword| {
            let cells = profiles
                .iter()
                .map(|profile| cell(profile.dialect(purpose), keyword.into()));
            [format!("`{keyword}`")].into_iter().chain(cells).collect()
        };
        format!(
            "\n## For {title}\n\n{}",
            table(&headings, Keyword::ALL.iter().map(row))
        )
    };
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
        PURPOSES.map(section).concat()
    )
}

/// The mark of the gravest fact.
fn cell(dialect: &Dialect, feature: Feature) -> String {
    let mark = |fact: &Fact| {
        let letter = match fact.verdict {
            Verdict::Enforced => "E",
            Verdict::Accepted => "A",
            Verdict::Ignored => "I",

            Verdict::Rejected => "R",
            _ => "?",
        };
        let is_partial = !fact.scope().is_empty() && !fact.about.contains(&Keyword::Other.into());
        format!("{letter}{}", if is_partial { "+" } else { "" })
    };
    dialect
        .facts(feature)
        .max_by_key(|fact| fact.verdict.gravity())
        .map(mark)
        .unwrap_or_default()
}
