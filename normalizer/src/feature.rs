//! Everything that a dialect can have an opinion on: keywords, shapes and counts.

use std::fmt;

/// Declares an enum whose variants have a name in files and reports, and a one-line summary.
macro_rules! named {
    ($(#[$meta:meta])* $kind:ident { $($variant:ident $name:literal $($summary:literal)?,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $kind {
            $(#[doc = concat!("`", $name, "`" $(, ": ", $summary)?)] $variant,)*
        }

        impl $kind {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The stable name.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it means, in a line; empty where the name says it all.
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => concat!("" $(, $summary)?),)* }
            }

            /// The variant with this name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(self.name())
            }
        }

        impl serde::Serialize for $kind {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    };
}
pub(crate) use named;

named! {
    /// The keywords of JSON Schema and OpenAPI, in the order in which new ones are written.
    Keyword {
        Schema "$schema", Id "$id", LegacyId "id", Ref "$ref", Title "title", Type "type",
        Nullable "nullable", Description "description", Const "const", Enum "enum",
        Format "format", Pattern "pattern", MinLength "minLength", MaxLength "maxLength",
        Minimum "minimum", ExclusiveMinimum "exclusiveMinimum", Maximum "maximum",
        ExclusiveMaximum "exclusiveMaximum", MultipleOf "multipleOf",
        PrefixItems "prefixItems", Items "items", AdditionalItems "additionalItems",
        UnevaluatedItems "unevaluatedItems", Contains "contains", MinContains "minContains",
        MaxContains "maxContains", MinItems "minItems", MaxItems "maxItems",
        UniqueItems "uniqueItems",
        Properties "properties", PatternProperties "patternProperties", Required "required",
        AdditionalProperties "additionalProperties",
        UnevaluatedProperties "unevaluatedProperties", PropertyNames "propertyNames",
        MinProperties "minProperties", MaxProperties "maxProperties",
        Dependencies "dependencies", DependentRequired "dependentRequired",
        DependentSchemas "dependentSchemas",
        AllOf "allOf", AnyOf "anyOf", OneOf "oneOf", Not "not", If "if", Then "then", Else "else",
        Default "default", Examples "examples", Example "example", Deprecated "deprecated",
        ReadOnly "readOnly", WriteOnly "writeOnly", Comment "$comment",
        ContentEncoding "contentEncoding", ContentMediaType "contentMediaType",
        ContentSchema "contentSchema", Discriminator "discriminator",
        PropertyOrdering "propertyOrdering", Anchor "$anchor", DynamicRef "$dynamicRef",
        DynamicAnchor "$dynamicAnchor", RecursiveRef "$recursiveRef",
        RecursiveAnchor "$recursiveAnchor", Defs "$defs", Definitions "definitions",
        Other "other-keyword" "a keyword that no standard defines",
    }
}

impl Keyword {
    /// The keyword that a key of a schema spells.
    pub fn of(key: &str) -> Self {
        Keyword::from_name(key).unwrap_or(Keyword::Other)
    }

    /// Whether the keyword only informs, so that no value is invalid because of it.
    pub fn is_annotation(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            Schema | Id | LegacyId | Title | Description | DynamicAnchor
        ) || (Default..=Anchor).contains(&self)
            || self >= RecursiveAnchor
    }
}

named! {
    /// Ways of using keywords that providers treat differently.
    Shape {
        InvalidSchema "invalid-schema" "a keyword whose value is not valid JSON Schema",
        UpperCaseType "upper-case-type" "a type name in upper case, as in `STRING`",
        RootNotObject "root-not-object" "a root that is not `type: object`",
        RootUnion "root-union" "`anyOf`, `oneOf`, `allOf`, `enum`, `const` or `not` at the root",
        RootWithoutProperties "root-without-properties" "a root object with no `properties` keyword",
        RootKeyword "root-keyword" "a keyword at the root, where only a few are read",
        OpenObject "open-object" "an object that does not say `additionalProperties`",
        Map "map" "`additionalProperties` that is `true` or a schema",
        EmptyObject "empty-object" "an object that declares no property",
        EmptyRequired "empty-required" "`required` on an object that declares no property",
        OptionalProperty "optional-property" "a property that is not in `required`",
        UndeclaredRequired "undeclared-required" "a name in `required` that is not in `properties`",
        PropertyName "property-name" "a property name with other characters or a greater length than allowed",
        RootPropertyName "root-property-name" "the same, for a property of the root",
        ReservedName "reserved-name" "a property name that the provider keeps for itself",
        AnyValue "any-value" "a schema that allows every value",
        BooleanSchema "boolean-schema" "`true` or `false` in place of a schema",
        MissingType "missing-type" "constraints without a `type`",
        MisplacedKeyword "misplaced-keyword" "`items` on what is no array, or `properties` on what is no object",
        ArrayWithoutItems "array-without-items" "an array that does not say `items`",
        ItemsList "items-list" "`items` as a list, the older spelling of a tuple",
        TypeList "type-list" "a list of types",
        TypeListEnum "type-list-enum" "`enum` beside a list of types",
        TypeListContainer "type-list-container" "`array` or `object` in a list of types",
        UntypedEnum "untyped-enum" "`enum` or `const` without a `type`",
        MixedEnum "mixed-enum" "an enum with values of several types",
        NumberEnum "number-enum" "a number in an enum",
        BooleanEnum "boolean-enum" "a boolean in an enum",
        NullEnum "null-enum" "`null` in an enum",
        StructuredEnum "structured-enum" "an array or an object in an enum",
        EmptyLiteral "empty-literal" "the empty string in an enum",
        QuotedLiteral "quoted-literal" "a double quote or a line break in an enum value",
        EnumMismatch "enum-mismatch" "an enum value that is not of the declared type",
        NumberFormat "number-format" "`format` on a number",
        FractionBound "fraction-bound" "a bound on a number that need not be an integer",
        LengthWithPattern "length-with-pattern" "a length bound beside `pattern` or `format`",
        Lookaround "regex-lookaround" "lookahead or lookbehind in a pattern",
        Backreference "regex-backreference" "a backreference in a pattern",
        WordBoundary "regex-word-boundary" "`\\b` or `\\B` in a pattern",
        UnicodeClass "regex-unicode-class" "`\\p{..}` in a pattern",
        ShorthandClass "regex-shorthand" "`\\d`, `\\w` or `\\s` in a pattern",
        Unanchored "regex-unanchored" "a pattern that is not written `^...$`",
        Repetition "regex-repetition" "a large counted repetition in a pattern",
        ExoticRegex "regex-exotic" "regex syntax on which engines differ, such as inline flags or named groups",
        DanglingRef "dangling-ref" "a reference that leads nowhere, or out of the document",
        DeepRef "deep-ref" "a reference to anything but the root or a top-level definition",
        RootRef "root-ref" "the reference `#`",
        RefSibling "ref-sibling" "a keyword beside `$ref`",
        Recursion "recursion" "a definition that refers to itself, directly or not",
        RequiredRecursion "required-recursion" "recursion with no way out",
        CompositeAllOf "composite-all-of" "an `allOf` of several parts, of which one is a reference, a union or an `allOf`",
        UnionSibling "union-sibling" "a keyword beside `anyOf`",
        SameFirstKey "same-first-key" "`anyOf` objects that start with the same key and have no tag",
        AmbiguousUnion "ambiguous-union" "`anyOf` branches that cannot be told apart without following `$ref`",
        Depth "depth" "levels of `properties` and `items` within one definition",
        PropertyCount "property-count" "properties in the whole schema",
        EnumValues "enum-values" "enum values in the whole schema",
        LongEnum "long-enum" "characters in one enum of over 250 values",
        Characters "characters" "characters in all names and literals",
        OptionalCount "optional-count" "optional properties in a request",
        UnionCount "union-count" "properties with `anyOf` or a list of types in a request",
        OptionalsPerObject "optionals-per-object" "optional properties in one object",
        UnionsPerObject "unions-per-object" "properties with `anyOf` or a list of types in one object",
        MaxItemsSum "max-items-sum" "the sum of all `maxItems`",
        ToolCount "tool-count" "tools in a request",
        StrictToolCount "strict-tool-count" "strict tools in a request",
        ToolName "tool-name" "a tool name with other characters or a greater length than allowed",
        DuplicateTool "duplicate-tool" "two tools with one name",
    }
}

/// A keyword or a shape: the subject of a [`Fact`](crate::Fact), and the name of a lint rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    /// A way of using keywords, or a count.
    Shape(Shape),
    /// The presence of a keyword.
    Keyword(Keyword),
}

impl Feature {
    pub(crate) const COUNT: usize = Shape::ALL.len() + Keyword::ALL.len();

    /// Every feature, shapes first.
    pub fn all() -> impl Iterator<Item = Feature> {
        let shapes = Shape::ALL.iter().map(|&shape| shape.into());
        shapes.chain(Keyword::ALL.iter().map(|&keyword| keyword.into()))
    }

    /// The stable name.
    pub fn name(self) -> &'static str {
        match self {
            Feature::Shape(shape) => shape.name(),
            Feature::Keyword(keyword) => keyword.name(),
        }
    }

    pub(crate) fn index(self) -> usize {
        match self {
            Feature::Shape(shape) => shape as usize,
            Feature::Keyword(keyword) => Shape::ALL.len() + keyword as usize,
        }
    }
}

impl From<Shape> for Feature {
    fn from(shape: Shape) -> Self {
        Feature::Shape(shape)
    }
}

impl From<Keyword> for Feature {
    fn from(keyword: Keyword) -> Self {
        Feature::Keyword(keyword)
    }
}

impl std::str::FromStr for Feature {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let shape = Shape::from_name(name).map(Feature::Shape);
        let feature = shape.or_else(|| Keyword::from_name(name).map(Feature::Keyword));
        feature.ok_or_else(|| format!("no keyword or rule is named `{name}`"))
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl serde::Serialize for Feature {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> serde::Deserialize<'de> for Feature {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}
