//! The read-only view of the typed tree.

use serde_json::Value;

use crate::json::{Json, amount, value_of};
use crate::keyword::Keyword;
use crate::tree::{Check, Document, Id, Node, Tree};
use crate::types::Types;
use crate::write::write_part;

/// One schema within a [`Schema`](crate::Schema). Two are equal if they are the very same part.
#[derive(Clone, Copy)]
pub struct Subschema<'s> {
    tree: &'s Tree<'s>,
    document: &'s Document,
    id: Id,
}

/// What a subschema is as a whole.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Form<'s> {
    /// Every value meets it.
    Anything,
    /// No value does.
    Nothing,
    /// It stands for this definition.
    Reference(Subschema<'s>),
    /// It is a union, and says nothing else.
    Union(Union<'s>),
    /// It has types, literals, parts or constraints.
    Constrained,
}

/// A declared property of an object.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Property<'s> {
    /// Its name.
    pub name: &'s str,
    /// The schema of its value.
    pub schema: Subschema<'s>,
    /// Whether `required` names it.
    pub is_required: bool,
}

/// A keyword that only informs, or a key that is no keyword.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Annotation<'s> {
    /// The keyword.
    pub keyword: Keyword,
    /// The key as it is written.
    pub name: &'s str,
    /// What it says.
    pub value: Json<'s>,
}

/// An `anyOf` or a `oneOf`.
#[derive(Clone, Copy, Debug)]
pub struct Union<'s> {
    holder: Subschema<'s>,
    branches: &'s [Id],
    is_exclusive: bool,
}

/// What a schema asks beyond its types, its literals, its properties and its items.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Constraint<'s> {
    /// A keyword that bounds a number, a length or a count, or `multipleOf`, with its number as written.
    Bound(Keyword, &'s str),
    /// `pattern`.
    Pattern(&'s str),
    /// `format`.
    Format(&'s str),
    /// `uniqueItems`.
    UniqueItems,
    /// `contains`.
    Contains {
        /// What some items have to meet.
        schema: Subschema<'s>,
        /// `minContains`, which is 1 unless it is given.
        min: usize,
        /// `maxContains`.
        max: Option<usize>,
    },
    /// `propertyNames`.
    PropertyNames(Subschema<'s>),
    /// An object with the first property needs the others.
    DependentRequired(&'s str, &'s [&'s str]),
    /// An object with the property has to meet the schema.
    DependentSchema(&'s str, Subschema<'s>),
    /// `not`.
    Not(Subschema<'s>),
    /// `if`.
    If {
        /// The schema that picks the arm.
        condition: Subschema<'s>,
        /// `then`.
        then: Option<Subschema<'s>>,
        /// `else`.
        otherwise: Option<Subschema<'s>>,
    },
    /// `anyOf` or `oneOf`.
    Union(Union<'s>),
    /// A part of an `allOf` that could not be merged.
    Also(Subschema<'s>),
    /// `unevaluatedProperties` or `unevaluatedItems`, with its schema.
    Unevaluated(Keyword, Subschema<'s>),
    /// A reference that only a validator can follow: to a meta-schema, or a dynamic one.
    Opaque(&'s str),
}

impl<'s> Subschema<'s> {
    pub(crate) fn new(tree: &'s Tree<'s>, document: &'s Document, id: Id) -> Self {
        Subschema { tree, document, id }
    }

    /// What tells it from every other part, of any whole.
    pub(crate) fn identity(self) -> (usize, Id) {
        (std::ptr::from_ref(self.tree).addr(), self.id)
    }

    fn node(self) -> &'s Node<'s> {
        &self.tree[self.id]
    }

    fn at(self, id: Id) -> Self {
        Subschema { id, ..self }
    }

    /// The schema `true`, as a part of the same whole.
    pub(crate) fn anything(self) -> Self {
        self.at(Id::ANY)
    }

    /// What it is as a whole.
    ///
    /// ```
    /// use schemalect_normalizer::{Form, Schema};
    ///
    /// let schema = Schema::from_text(r#"{"oneOf": [{"type": "array"}, {"required": ["id"]}]}"#)?;
    /// let Form::Union(union) = schema.root().form() else { panic!() };
    /// assert!(union.is_exclusive() && union.branches().len() == 2);
    /// # Ok::<(), schemalect_normalizer::SchemaError>(())
    /// ```
    pub fn form(self) -> Form<'s> {
        let node = self.node();
        if let Some(target) = node.reference {
            return Form::Reference(self.at(target));
        }
        let has_only_constraints = node.types.is_none()
            && node.literals.is_none()
            && !node.shapes_objects()
            && !node.shapes_arrays();
        let mut constraints = self.constraints();
        match (constraints.next(), constraints.next()) {
            _ if node.is_never() => Form::Nothing,
            (None, _) if has_only_constraints => Form::Anything,
            (Some(Constraint::Union(union)), None) if has_only_constraints => Form::Union(union),
            _ => Form::Constrained,
        }
    }

    /// Whether it is `true`, or has only annotations.
    pub fn allows_anything(self) -> bool {
        self.node().is_any()
    }

    /// Whether it is `false`.
    pub fn allows_nothing(self) -> bool {
        self.node().is_never()
    }

    /// The schema behind any references.
    pub fn resolved(self) -> Self {
        self.at(self.tree.resolve(self.id))
    }

    /// Where it stands in the schema as written, as a JSON Pointer.
    pub fn location(self) -> String {
        self.node().at.pointer()
    }

    /// The types that it declares; `None` if it is silent.
    pub fn types(self) -> Option<Types> {
        self.node().types
    }

    /// The values of its `enum`, or the one of its `const`.
    pub fn literals(self) -> Option<&'s [Json<'s>]> {
        self.node().literals
    }

    /// Its declared properties, in the order written.
    pub fn properties(self) -> impl ExactSizeIterator<Item = Property<'s>> + Clone {
        self.node().members().iter().map(move |property| Property {
            name: property.name,
            schema: self.at(property.schema),
            is_required: property.required,
        })
    }

    /// The declared property of this name.
    pub fn property(self, name: &str) -> Option<Property<'s>> {
        self.properties().find(|property| property.name == name)
    }

    /// The names in `required`, declared or not.
    pub fn required(self) -> &'s [&'s str] {
        self.node().required
    }

    /// Each pattern of `patternProperties`, with its schema.
    pub fn pattern_properties(self) -> impl ExactSizeIterator<Item = (&'s str, Self)> + Clone {
        self.node()
            .patterns
            .iter()
            .map(move |&(pattern, schema)| (pattern, self.at(schema)))
    }

    /// `additionalProperties`; `None` if it is silent.
    pub fn additional_properties(self) -> Option<Self> {
        self.node().extras.map(|extras| self.at(extras))
    }

    /// The schemas of a tuple's positions.
    pub fn prefix_items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.node().prefix.iter().map(move |&item| self.at(item))
    }

    /// The schema of the items after those; `None` if it is silent.
    pub fn items(self) -> Option<Self> {
        self.node().items.map(|items| self.at(items))
    }

    /// The schema of the item at an index.
    pub fn item(self, index: usize) -> Self {
        self.at(self.node().item_schema(index))
    }

    /// All else that it asks.
    pub fn constraints(self) -> impl Iterator<Item = Constraint<'s>> {
        let node = self.node();
        let union = (!node.union.is_empty()).then_some(Check::Either {
            branches: node.union,
            exclusive: node.exclusive,
        });
        let unmerged = node.all_of.iter().map(|&part| Check::Also(part));
        let checks = union
            .into_iter()
            .chain(unmerged)
            .chain(node.checks.iter().copied());
        checks.map(move |check| self.constraint(check))
    }

    fn constraint(self, check: Check<'s>) -> Constraint<'s> {
        let count = |number| amount(number) as usize;
        match check {
            Check::Bound(keyword, limit) => Constraint::Bound(keyword, limit),
            Check::Pattern(pattern) => Constraint::Pattern(pattern),
            Check::Format(format) => Constraint::Format(format),
            Check::Unique => Constraint::UniqueItems,
            Check::Contains { schema, min, max } => Constraint::Contains {
                schema: self.at(schema),
                min: min.map_or(1, count),
                max: max.map(count),
            },
            Check::PropertyNames(schema) => Constraint::PropertyNames(self.at(schema)),
            Check::DependentRequired(name, needed) => Constraint::DependentRequired(name, needed),
            Check::DependentSchema(name, schema) => {
                Constraint::DependentSchema(name, self.at(schema))
            }
            Check::Not(schema) => Constraint::Not(self.at(schema)),
            Check::If {
                condition,
                then,
                otherwise,
            } => Constraint::If {
                condition: self.at(condition),
                then: then.map(|arm| self.at(arm)),
                otherwise: otherwise.map(|arm| self.at(arm)),
            },
            Check::Either {
                branches,
                exclusive,
            } => Constraint::Union(Union {
                holder: self,
                branches,
                is_exclusive: exclusive,
            }),
            Check::Also(schema) => Constraint::Also(self.at(schema)),
            Check::Unevaluated(keyword, schema) => {
                Constraint::Unevaluated(keyword, self.at(schema))
            }
            Check::Opaque(reference) => Constraint::Opaque(reference),
        }
    }

    /// The number that a keyword such as `minLength` holds, as it is written.
    pub fn bound(self, keyword: Keyword) -> Option<&'s str> {
        self.node().bound(keyword)
    }

    /// Its annotations, the description among them.
    pub fn annotations(self) -> impl Iterator<Item = Annotation<'s>> {
        let node = self.node();
        let description = node.description.map(|text| Annotation {
            keyword: Keyword::Description,
            name: Keyword::Description.name(),
            value: Json::String(text),
        });
        let others = node.notes.iter().map(|note| Annotation {
            keyword: note.keyword,
            name: note.name,
            value: note.value,
        });
        description.into_iter().chain(others)
    }

    /// What an annotation such as `default` says.
    pub fn annotation(self, keyword: Keyword) -> Option<Json<'s>> {
        self.annotations()
            .find(|annotation| annotation.keyword == keyword)
            .map(|annotation| annotation.value)
    }

    /// It as JSON. Its references point into [`Schema::to_value`](crate::Schema::to_value).
    pub fn to_value(self) -> Value {
        value_of(&write_part(self.tree, self.document, self.node()))
    }

    /// Its location, unless it is a boolean or was made by merging.
    pub(crate) fn written_location(self) -> Option<String> {
        (self.id == self.document.root || !self.node().at.is_root()).then(|| self.location())
    }

    /// The JSON text of its keywords that hold no other schema, `required` apart.
    pub(crate) fn local_keywords(self) -> String {
        let node = self.node();
        let checks: Vec<Check> = node
            .checks
            .iter()
            .copied()
            .filter(|check| !check.holds_schemas())
            .collect();
        let local = Node {
            types: node.types,
            literals: node.literals,
            constant: node.constant,
            order: node.order,
            checks: &checks,
            ..Node::default()
        };
        write_part(self.tree, self.document, &local)
    }
}

impl PartialEq for Subschema<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Subschema<'_> {}

impl std::hash::Hash for Subschema<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl std::fmt::Debug for Subschema<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Subschema({})", self.to_value())
    }
}

impl<'s> Union<'s> {
    /// Its branches, in the order written.
    pub fn branches(self) -> impl ExactSizeIterator<Item = Subschema<'s>> + DoubleEndedIterator {
        self.branches
            .iter()
            .map(move |&branch| self.holder.at(branch))
    }

    /// Whether a value may meet only one branch, as in `oneOf`.
    pub fn is_exclusive(self) -> bool {
        self.is_exclusive
    }

    /// Whether it is a `oneOf` whose branches may overlap. Any other union means what `anyOf` does.
    pub(crate) fn refuses_overlaps(self) -> bool {
        self.is_exclusive && !self.holder.tree.are_all_disjoint(self.branches)
    }
}

impl Constraint<'_> {
    /// Whether other schemas are part of it.
    pub(crate) fn holds_schemas(self) -> bool {
        use Constraint::*;
        !matches!(
            self,
            Bound(..) | Pattern(_) | Format(_) | UniqueItems | DependentRequired(..) | Opaque(_)
        )
    }

    /// The keyword that spells it.
    pub fn keyword(self) -> Keyword {
        match self {
            Constraint::Bound(keyword, _) | Constraint::Unevaluated(keyword, _) => keyword,
            Constraint::Pattern(_) => Keyword::Pattern,
            Constraint::Format(_) => Keyword::Format,
            Constraint::UniqueItems => Keyword::UniqueItems,
            Constraint::Contains { .. } => Keyword::Contains,
            Constraint::PropertyNames(_) => Keyword::PropertyNames,
            Constraint::DependentRequired(..) => Keyword::DependentRequired,
            Constraint::DependentSchema(..) => Keyword::DependentSchemas,
            Constraint::Not(_) => Keyword::Not,
            Constraint::If { .. } => Keyword::If,
            Constraint::Union(union) if union.is_exclusive => Keyword::OneOf,
            Constraint::Union(_) => Keyword::AnyOf,
            Constraint::Also(_) => Keyword::AllOf,
            Constraint::Opaque(_) => Keyword::Ref,
        }
    }
}
