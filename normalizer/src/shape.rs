//! Ways of using keywords, and counts, that providers treat differently.

/// A way of using keywords, or a count. Its name is that of the lint's rule.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum Shape {
    /// a keyword whose value is not valid JSON Schema
    InvalidSchema,
    /// a type name in upper case, as in `STRING`
    UpperCaseType,
    /// a root that is not `type: object`
    RootNotObject,
    /// `anyOf`, `oneOf`, `allOf`, `enum`, `const` or `not` at the root
    RootUnion,
    /// a branch of a union at the root that is not `type: object`
    RootBranchNotObject,
    /// a root object with no `properties` keyword
    RootWithoutProperties,
    /// a keyword at the root, where only a few are read
    RootKeyword,
    /// an object that does not say `additionalProperties`
    OpenObject,
    /// `additionalProperties` that is `true` or a schema
    Map,
    /// an object that declares no property
    EmptyObject,
    /// `required` on an object that declares no property
    EmptyRequired,
    /// a property that is not in `required`
    OptionalProperty,
    /// a property whose schema is `false`
    ForbiddenProperty,
    /// a name in `required` that is not in `properties`
    UndeclaredRequired,
    /// a property name with other characters or a greater length than allowed
    PropertyName,
    /// the same, for a property of the root
    RootPropertyName,
    /// a property name that the provider keeps for itself
    ReservedName,
    /// a schema that allows every value
    AnyValue,
    /// `{}`, a schema with no keyword at all
    EmptySchema,
    /// `true` or `false` in place of a schema
    BooleanSchema,
    /// constraints without a `type`
    MissingType,
    /// `items` on what is no array, or `properties` on what is no object
    MisplacedKeyword,
    /// an array that does not say `items`
    ArrayWithoutItems,
    /// `items` as a list, the older spelling of a tuple
    ItemsList,
    /// a list of types
    TypeList,
    /// `enum` beside a list of types
    TypeListEnum,
    /// `array` or `object` in a list of types
    TypeListContainer,
    /// another keyword beside a list of types that has no `enum`
    TypeListSibling,
    /// `enum` or `const` without a `type`
    UntypedEnum,
    /// an enum with values of several types
    MixedEnum,
    /// a number in an enum
    NumberEnum,
    /// a boolean in an enum
    BooleanEnum,
    /// `null` in an enum
    NullEnum,
    /// an array or an object in an enum
    StructuredEnum,
    /// the empty string in an enum
    EmptyLiteral,
    /// a double quote or a line break in an enum value
    QuotedLiteral,
    /// an enum value that is not of the declared type
    EnumMismatch,
    /// `format` on a number
    NumberFormat,
    /// a bound that is a fraction, or is on a number that need not be an integer
    FractionBound,
    /// a length bound beside `pattern` or `format`
    LengthWithPattern,
    /// lookahead or lookbehind in a pattern
    #[strum(serialize = "regex-lookaround")]
    Lookaround,
    /// a backreference in a pattern
    #[strum(serialize = "regex-backreference")]
    Backreference,
    /// `\b` or `\B` in a pattern
    #[strum(serialize = "regex-word-boundary")]
    WordBoundary,
    /// `\p{..}` in a pattern
    #[strum(serialize = "regex-unicode-class")]
    UnicodeClass,
    /// `\d`, `\w` or `\s` in a pattern
    #[strum(serialize = "regex-shorthand")]
    ShorthandClass,
    /// a pattern that is not written `^...$`
    #[strum(serialize = "regex-unanchored")]
    Unanchored,
    /// `^` or `$` that holds for only a part of a pattern, as in `^a|b$`
    #[strum(serialize = "regex-partial-anchor")]
    PartialAnchor,
    /// a backslash that a pattern can do without, as in `\/` or `[\.]`
    #[strum(serialize = "regex-needless-escape")]
    NeedlessEscape,
    /// a quantifier on an escape that follows plain text, as in `a\.?`, or on a character beyond ASCII
    #[strum(serialize = "regex-repeated-escape")]
    RepeatedEscape,
    /// a pattern that can match `"`, `\` or a control character, which JSON writes with an escape
    #[strum(serialize = "regex-json-escape")]
    JsonEscape,
    /// a large counted repetition in a pattern
    #[strum(serialize = "regex-repetition")]
    Repetition,
    /// `\xHH` in a pattern, or a character beyond ASCII in one of its classes
    #[strum(serialize = "regex-code-point")]
    CodePoint,
    /// a bare `[` in a character class, which some engines take for a class that is never closed
    #[strum(serialize = "regex-bare-bracket")]
    BareBracket,
    /// an octal escape such as `\0` in a character class
    #[strum(serialize = "regex-octal")]
    OctalEscape,
    /// regex syntax on which engines differ, such as inline flags or named groups
    #[strum(serialize = "regex-exotic")]
    ExoticRegex,
    /// a reference that leads nowhere, or out of the document
    DanglingRef,
    /// a reference to anything but the root or a top-level definition
    DeepRef,
    /// the reference `#`
    RootRef,
    /// a definition that nothing uses, which has the gravest verdict of anything in it
    UnusedDefinition,
    /// a keyword beside `$ref`
    RefSibling,
    /// a definition that refers to itself, directly or not
    Recursion,
    /// recursion with no way out
    RequiredRecursion,
    /// an `allOf` of several parts, of which one is a reference, a union or an `allOf`
    CompositeAllOf,
    /// a keyword beside `anyOf`
    UnionSibling,
    /// `anyOf` objects that start with the same key and have no tag
    SameFirstKey,
    /// `anyOf` branches that cannot be told apart without following `$ref`
    AmbiguousUnion,
    /// levels of `properties` and `items` within one definition
    Depth,
    /// levels of objects and arrays, through references
    TotalDepth,
    /// properties in the whole schema
    PropertyCount,
    /// enum values in the whole schema
    EnumValues,
    /// characters in one enum of over 250 values
    LongEnum,
    /// characters in all names and literals
    Characters,
    /// optional properties in a request
    OptionalCount,
    /// properties with `anyOf` or a list of types in a request
    UnionCount,
    /// optional properties in one object
    OptionalsPerObject,
    /// properties with `anyOf` or a list of types in one object
    UnionsPerObject,
    /// the sum of all `maxItems`
    MaxItemsSum,
    /// tools in a request
    ToolCount,
    /// strict tools in a request
    StrictToolCount,
    /// a tool name with other characters or a greater length than allowed
    ToolName,
    /// two tools with one name
    DuplicateTool,
}

impl Shape {
    /// Every shape.
    pub const ALL: &[Shape] = <Shape as strum::VariantArray>::VARIANTS;

    /// The shapes that a regular expression can have.
    pub(crate) const OF_PATTERNS: [Shape; 15] = [
        Shape::Lookaround,
        Shape::Backreference,
        Shape::WordBoundary,
        Shape::UnicodeClass,
        Shape::ShorthandClass,
        Shape::Unanchored,
        Shape::PartialAnchor,
        Shape::NeedlessEscape,
        Shape::RepeatedEscape,
        Shape::JsonEscape,
        Shape::Repetition,
        Shape::CodePoint,
        Shape::BareBracket,
        Shape::OctalEscape,
        Shape::ExoticRegex,
    ];

    /// The kinds of [`Shape::ExoticRegex`] that have a rule of their own.
    pub(crate) const NAMED_EXOTICS: [Shape; 2] = [Shape::BareBracket, Shape::OctalEscape];

    /// The counts that are summed over all the schemas of a request.
    pub const SPANNING_A_REQUEST: [Shape; 4] = [
        Shape::ToolCount,
        Shape::StrictToolCount,
        Shape::OptionalCount,
        Shape::UnionCount,
    ];

    /// Whether it is a count, on which a provider may set a limit.
    pub fn is_count(self) -> bool {
        use Shape::*;
        Shape::SPANNING_A_REQUEST.contains(&self)
            || matches!(
                self,
                Depth
                    | TotalDepth
                    | PropertyCount
                    | EnumValues
                    | LongEnum
                    | Characters
                    | OptionalsPerObject
                    | UnionsPerObject
                    | MaxItemsSum
            )
    }

    /// Whether it is about the syntax of a regular expression.
    pub fn is_of_patterns(self) -> bool {
        Shape::OF_PATTERNS.contains(&self)
    }

    /// Whether it is about a request's tools, and not about a place in a schema.
    pub fn is_of_tools(self) -> bool {
        use Shape::*;
        matches!(self, ToolCount | StrictToolCount | ToolName | DuplicateTool)
    }

    /// The stable name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What it means, in a line.
    pub fn summary(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).expect("each variant has a comment")
    }
}
