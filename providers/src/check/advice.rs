//! What to change in the source, so that a finding goes away without `normalize`.

use schemalect_normalizer::{Feature, Keyword, Shape};

use super::{MISSPELT, UNREADABLE};
use crate::RequestRule;

const CHECK_IT_YOURSELF: &str =
    "say it in the description and check it in your code, or leave it out";
const SIMPLIFY_PATTERN: &str = "write the pattern without that, or check it in your code";

/// What a rule is about, in a line; `None` if there is no such rule.
pub fn rule_summary(rule: &str) -> Option<String> {
    Some(match (rule, rule.parse(), rule.parse::<RequestRule>()) {
        (UNREADABLE, ..) => "a schema that cannot be read".to_owned(),
        (MISSPELT, ..) => "a key or a required name that looks like a typo".to_owned(),
        (_, Ok(Feature::Keyword(keyword)), _) => format!("the keyword `{keyword}`"),
        (_, Ok(Feature::Shape(shape)), _) => shape.summary().to_owned(),
        (.., Ok(rule)) => rule.summary().to_owned(),
        _ => return None,
    })
}

/// What to change in the source for a rule.
pub fn advice(rule: &str) -> &'static str {
    match (rule, rule.parse(), rule.parse()) {
        (MISSPELT, ..) => "correct the spelling",
        (_, Ok(Feature::Keyword(keyword)), _) => for_keyword(keyword),
        (_, Ok(Feature::Shape(shape)), _) => for_shape(shape),
        (.., Ok(rule)) => for_request(rule),
        _ => "mend the schema as the message says",
    }
}

fn for_keyword(keyword: Keyword) -> &'static str {
    use Keyword::*;
    match keyword {
        Const => "write an `enum` of one value",
        OneOf => "write `anyOf`, with a tag in each branch if they overlap",
        AllOf => "merge the parts into one schema",
        AnyOf => "use one object with optional properties, or a tool for each branch",
        Ref | Defs | DynamicRef | RecursiveRef => "write each definition out where it is used",
        Definitions => "rename it to `$defs`, and its references too",
        Nullable => "add `\"null\"` to `type`, and remove `nullable`",
        ExclusiveMinimum | ExclusiveMaximum => "use `minimum` or `maximum`",
        PrefixItems | AdditionalItems => "use an object with a property for each position",
        AdditionalProperties => "remove it, or for a map use a list of key and value entries",
        PatternProperties | PropertyNames => "use a list of key and value entries",
        If | Then | Else | DependentSchemas => "write each case as a branch of `anyOf`",
        Default | Examples | Example | Title | Deprecated => {
            "move it into the description, or leave it out"
        }
        _ if keyword.is_annotation() => "leave it out",
        _ => CHECK_IT_YOURSELF,
    }
}

fn for_shape(shape: Shape) -> &'static str {
    use Shape::*;
    match shape {
        InvalidSchema => "give the keyword a value of the kind that JSON Schema asks for",
        UpperCaseType => "write the type in lower case",
        RootNotObject | RootUnion | RootBranchNotObject | RootKeyword => {
            "make the root a plain object, with this as a property"
        }
        RootWithoutProperties => "add `\"properties\": {}`",
        OpenObject => "add `\"additionalProperties\": false`",
        Map => "declare the keys, or use a list of key and value entries",
        EmptyObject => "declare its properties, or take JSON text in a string",
        EmptyRequired | UndeclaredRequired => "declare the property, or take it out of `required`",
        ForbiddenProperty => "leave the property out, and close the object",
        OptionalProperty => "list it in `required`, and allow `null`",
        PropertyName | RootPropertyName | ReservedName => {
            "rename the property, with letters, digits and `_`"
        }
        AnyValue | EmptySchema | BooleanSchema | MissingType | UntypedEnum => "state the `type`",
        MisplacedKeyword => "correct the `type`, or remove the keyword",
        ArrayWithoutItems => "say what `items` are",
        ItemsList => "use `prefixItems`, or an object with a property for each position",
        TypeList | TypeListEnum | TypeListContainer | TypeListSibling | MixedEnum | NullEnum => {
            "write `anyOf`, with a branch for each type"
        }
        NumberEnum | BooleanEnum | StructuredEnum | EmptyLiteral | QuotedLiteral => {
            "use plain words for the values"
        }
        EnumMismatch => "correct the `type`, or remove the value",
        NumberFormat => "remove `format`, and use bounds if they matter",
        LengthWithPattern => "put the length into the pattern",
        Unanchored => "start the pattern with `^`, and end it with `$`",
        PartialAnchor => "anchor the whole pattern once, as in `^(a|b)$`",
        NeedlessEscape => "leave the backslash out; in a class, put `-` last",
        RepeatedEscape => "put the character in a group, as in `(\\.)?`",
        JsonEscape => "list the characters that are allowed, or check the pattern in your code",
        ShorthandClass => "spell the class out, as in `[0-9]`",
        DanglingRef => "add the definition, or correct the reference",
        DeepRef | RootRef => "move the target into `$defs`",
        UnusedDefinition => "delete what nothing refers to",
        RefSibling => "move the other keywords into the definition",
        Recursion => "write out as many levels as you need",
        RequiredRecursion => "allow `null` or an empty list, so that it can end",
        CompositeAllOf => "merge the parts into one schema",
        UnionSibling => "move the other keywords into each branch",
        SameFirstKey | AmbiguousUnion => "give each branch a required tag with a value of its own",
        Depth | TotalDepth => "flatten the deepest objects",
        PropertyCount | Characters => "split the schema, or shorten it",
        EnumValues | LongEnum => {
            "take a string in place of the largest enum, and check it in your code"
        }
        OptionalCount | OptionalsPerObject => "make more properties required",
        UnionCount | UnionsPerObject => "give more properties a single type",
        MaxItemsSum => "remove the largest `maxItems`",
        ToolCount => "send fewer tools",
        StrictToolCount => "mark fewer tools as strict",
        ToolName => "rename the tool, with letters, digits and `_`",
        DuplicateTool => "rename one of them",
        _ if shape.is_of_patterns() => SIMPLIFY_PATTERN,
        _ => CHECK_IT_YOURSELF,
    }
}

fn for_request(rule: RequestRule) -> &'static str {
    use RequestRule::*;
    match rule {
        RequestField | RequestHeader => "add, remove or correct what the message names",
        NoMessages => "add a message",
        ToolForm | OutputForm => "write it in the form of the request's wire",
        FunctionTools | OutputSchema | JsonMode => "leave it out, or use a model that has it",
        StrictFlag => "remove `strict`",
        MixedStrictness => "make all tools strict, or none",
        ForcedTool => "let the model choose, and ask for the tool in words",
        UnknownToolChoice => "name a tool of the request",
        ChoiceWithoutTools => "remove the tool choice",
        OutputName => "rename the output",
        JsonWord => "ask for JSON in a message",
        ToolsWithOutput => "ask for the output in a request of its own",
        UnansweredCall => "add a result for each call",
        ResultWithoutCall => "keep the call in the history, or remove its result",
        RepeatedCallId | ReusedCallId => "give each call an id of its own",
        UnsignedCall | StrandedReasoning => "send the model's turn back whole",
        ReturnedReasoning => "leave the reasoning out of the history",
        CallsWithoutTools => "send the tools again",
        LateSystemMessage => "move the system message to the start",
        Prefill => "end with a message of the user's",
    }
}
