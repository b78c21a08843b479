//! Everything that a dialect can have an opinion on: keywords, shapes and counts.

use std::fmt;

use crate::keyword::Keyword;
use crate::shape::Shape;

/// A keyword or a shape: the subject of a [`Fact`](crate::Fact), and the name of a lint rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// Its slot in a table that has one for each feature.
    pub(crate) fn index(self) -> usize {
        match self {
            Feature::Shape(shape) => shape as usize,
            Feature::Keyword(keyword) => Shape::ALL.len() + keyword.row(),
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
        let shape = name.parse().map(Feature::Shape);
        let feature = shape.or_else(|_| name.parse().map(Feature::Keyword));
        feature.map_err(|_| format!("no keyword or rule is named `{name}`"))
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
