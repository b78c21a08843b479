//! llguidance, on what `vllm` gets. `.ci/engines` runs the engines that are no Rust libraries.

use std::sync::LazyLock;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::ApproximateTokEnv;
use llguidance::{Matcher, ParserFactory};
use rstest::rstest;
use schemalect::Compiled;
use serde_json::Value;

use crate::corpus::{Case, corpus};

/// The grammar of a wire schema, for a model whose tokens are bytes.
pub fn grammar_of(compiled: &Compiled) -> Result<Matcher, String> {
    static FACTORY: LazyLock<ParserFactory> = LazyLock::new(|| {
        let mut factory = ParserFactory::new_simple(&ApproximateTokEnv::single_byte_env()).unwrap();
        factory.quiet();
        factory
    });
    let grammar = TopLevelGrammar::from_json_schema(compiled.wire_schema().clone());
    let parser = FACTORY
        .create_parser(grammar)
        .map_err(|error| error.to_string())?;
    Ok(Matcher::new(Ok(parser)))
}

pub fn can_write(grammar: &Matcher, value: &Value) -> bool {
    let mut matcher = grammar.deep_clone();
    let tokens: Vec<u32> = value.to_string().bytes().map(u32::from).collect();
    matcher.consume_tokens(&tokens).is_ok() && matcher.is_accepting().unwrap_or(false)
}

#[rstest]
fn llguidance_can_write_each_valid_value_of_the_corpus(corpus: &[Case]) {
    for case in corpus.iter().filter(|case| case.error_at.is_none()) {
        let compiled = case.through("vllm").as_ref().expect(&case.name);
        let grammar = grammar_of(compiled).expect(&case.name);
        for value in &case.valid {
            let wire = compiled.encode(value).unwrap();
            assert!(
                can_write(&grammar, &wire),
                "{}: {wire} by {}",
                case.name,
                compiled.wire_text()
            );
        }
        if compiled.wire_schema()["type"] == "object" {
            assert!(!can_write(&grammar, &Value::Null), "{}", case.name);
        }
    }
}
