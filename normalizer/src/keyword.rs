//! The one table of keywords: what each holds, which values it constrains, and since when.

use crate::draft::Draft;
use crate::types::Types;

/// What the value of a keyword has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Holds {
    /// One schema.
    Schema,
    /// A list of schemas.
    SchemaList,
    /// One schema, or in older drafts a list.
    SchemaOrList,
    /// Schemas by name.
    SchemaTable,
    /// By property: a list of other properties, or in older drafts a schema.
    Dependencies,
    /// A value that the schema describes. Whatever it looks like, it is no schema.
    Instance,
    /// A list of such values.
    Instances,
    /// The name of a type, or a list of them.
    TypeNames,
    /// A list of property names.
    Names,
    /// A string.
    Text,
    /// A whole number, zero or more.
    Count,
    /// Any number.
    Number,
    /// A boolean.
    Flag,
    /// Nothing is asked of it.
    Anything,
}

macro_rules! keywords {
    ($($variant:ident $name:literal $holds:ident $types:ident $since:ident;)*) => {
        /// A keyword of JSON Schema or OpenAPI. `Other` stands for every key that is none.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, serde::Serialize)]
        #[serde(into = "&str")]
        #[non_exhaustive]
        pub enum Keyword {
            $(#[doc = concat!("`", $name, "`")] #[strum(serialize = $name)] $variant,)*
        }

        impl Keyword {
            /// Every keyword, in the order in which schemas are customarily written.
            pub const ALL: &[Keyword] = &[$(Keyword::$variant),*];

            /// What its value has to be.
            pub fn holds(self) -> Holds {
                match self { $(Keyword::$variant => Holds::$holds,)* }
            }

            /// The types of the values that it can refuse; none for an annotation.
            pub fn constrains(self) -> Types {
                match self { $(Keyword::$variant => Types::$types,)* }
            }

            /// The first draft in which it constrains values as it does today.
            pub(crate) fn since(self) -> Draft {
                match self { $(Keyword::$variant => Draft::$since,)* }
            }
        }
    };
}

keywords! {
    // Variant            Name                     Holds         Constrains  Since
    Schema                "$schema"                Anything      NONE        V4;
    Id                    "$id"                    Anything      NONE        V4;
    LegacyId              "id"                     Anything      NONE        V4;
    Ref                   "$ref"                   Text          ALL         V4;
    Title                 "title"                  Text          NONE        V4;
    Type                  "type"                   TypeNames     ALL         V4;
    Nullable              "nullable"               Anything      ALL         V4;
    Description           "description"            Text          NONE        V4;
    Const                 "const"                  Instance      ALL         V6;
    Enum                  "enum"                   Instances     ALL         V4;
    Format                "format"                 Text          STRING      V4;
    Pattern               "pattern"                Text          STRING      V4;
    MinLength             "minLength"              Count         STRING      V4;
    MaxLength             "maxLength"              Count         STRING      V4;
    Minimum               "minimum"                Number        NUMBER      V4;
    ExclusiveMinimum      "exclusiveMinimum"       Number        NUMBER      V6;
    Maximum               "maximum"                Number        NUMBER      V4;
    ExclusiveMaximum      "exclusiveMaximum"       Number        NUMBER      V6;
    MultipleOf            "multipleOf"             Number        NUMBER      V4;
    PrefixItems           "prefixItems"            SchemaList    ARRAY       V2020;
    Items                 "items"                  SchemaOrList  ARRAY       V4;
    AdditionalItems       "additionalItems"        Schema        ARRAY       V4;
    UnevaluatedItems      "unevaluatedItems"       Schema        ARRAY       V2019;
    Contains              "contains"               Schema        ARRAY       V6;
    MinContains           "minContains"            Count         ARRAY       V2019;
    MaxContains           "maxContains"            Count         ARRAY       V2019;
    MinItems              "minItems"               Count         ARRAY       V4;
    MaxItems              "maxItems"               Count         ARRAY       V4;
    UniqueItems           "uniqueItems"            Flag          ARRAY       V4;
    Properties            "properties"             SchemaTable   OBJECT      V4;
    PatternProperties     "patternProperties"      SchemaTable   OBJECT      V4;
    Required              "required"               Names         OBJECT      V4;
    AdditionalProperties  "additionalProperties"   Schema        OBJECT      V4;
    UnevaluatedProperties "unevaluatedProperties"  Schema        OBJECT      V2019;
    PropertyNames         "propertyNames"          Schema        OBJECT      V6;
    MinProperties         "minProperties"          Count         OBJECT      V4;
    MaxProperties         "maxProperties"          Count         OBJECT      V4;
    Dependencies          "dependencies"           Dependencies  OBJECT      V4;
    DependentRequired     "dependentRequired"      Dependencies  OBJECT      V2019;
    DependentSchemas      "dependentSchemas"       SchemaTable   OBJECT      V2019;
    AllOf                 "allOf"                  SchemaList    ALL         V4;
    AnyOf                 "anyOf"                  SchemaList    ALL         V4;
    OneOf                 "oneOf"                  SchemaList    ALL         V4;
    Not                   "not"                    Schema        ALL         V4;
    If                    "if"                     Schema        ALL         V7;
    Then                  "then"                   Schema        ALL         V4;
    Else                  "else"                   Schema        ALL         V4;
    Default               "default"                Instance      NONE        V4;
    Examples              "examples"               Instances     NONE        V4;
    Example               "example"                Instance      NONE        V4;
    Deprecated            "deprecated"             Anything      NONE        V4;
    ReadOnly              "readOnly"               Anything      NONE        V4;
    WriteOnly             "writeOnly"              Anything      NONE        V4;
    Comment               "$comment"               Anything      NONE        V4;
    ContentEncoding       "contentEncoding"        Anything      NONE        V4;
    ContentMediaType      "contentMediaType"       Anything      NONE        V4;
    ContentSchema         "contentSchema"          Anything      NONE        V4;
    Discriminator         "discriminator"          Anything      NONE        V4;
    PropertyOrdering      "propertyOrdering"       Anything      NONE        V4;
    Anchor                "$anchor"                Anything      NONE        V4;
    DynamicRef            "$dynamicRef"            Anything      ALL         V4;
    DynamicAnchor         "$dynamicAnchor"         Anything      NONE        V4;
    RecursiveRef          "$recursiveRef"          Anything      ALL         V4;
    RecursiveAnchor       "$recursiveAnchor"       Anything      NONE        V4;
    Defs                  "$defs"                  SchemaTable   NONE        V4;
    Definitions           "definitions"            SchemaTable   NONE        V4;
    Other                 "other-keyword"          Anything      NONE        V4;
}

impl Keyword {
    /// The keyword that a key of a schema spells.
    ///
    /// ```
    /// use schemalect_normalizer::Keyword;
    ///
    /// assert_eq!(Keyword::of("minLength"), Keyword::MinLength);
    /// assert_eq!(Keyword::of("x-order"), Keyword::Other);
    /// ```
    pub fn of(key: &str) -> Self {
        key.parse().unwrap_or(Keyword::Other)
    }

    /// The key that spells it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it only informs, so that no value is invalid because of it.
    pub fn is_annotation(self) -> bool {
        self.constrains().is_empty()
    }

    /// Whether it only keeps schemas for references to name.
    pub fn holds_definitions(self) -> bool {
        matches!(self, Keyword::Defs | Keyword::Definitions)
    }

    /// Its row in the table, and so its place in [`ALL`](Self::ALL). Keywords that the user did not
    /// write are printed in this order, so moving a row changes wire schemas.
    pub(crate) fn row(self) -> usize {
        self as usize
    }
}
