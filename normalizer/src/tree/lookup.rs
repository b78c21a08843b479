//! Finding properties by name, in time that does not grow with their number.

use foldhash::HashMap;

use super::{Node, Property};

/// Up to this many properties, searching them is faster than building an index.
const MAX_SEARCHED: usize = 32;

/// Finds the properties of one object by name.
pub(crate) struct Lookup<'a> {
    properties: &'a [Property<'a>],
    /// The position after the last one found. Names mostly come in the schema's order, so it is
    /// tried first.
    next: usize,
    /// Each name's position, built when it is first needed.
    index: Option<HashMap<&'a str, usize>>,
}

impl<'a> Lookup<'a> {
    pub fn new(node: &Node<'a>) -> Self {
        Lookup::among(node.members())
    }

    pub fn among(properties: &'a [Property<'a>]) -> Self {
        Lookup {
            properties,
            next: 0,
            index: None,
        }
    }

    pub fn position(&mut self, name: &str) -> Option<usize> {
        let properties = self.properties;
        let has_name = |property: &Property| property.name == name;
        let position = if properties.get(self.next).is_some_and(has_name) {
            self.next
        } else if properties.len() <= MAX_SEARCHED {
            properties.iter().position(has_name)?
        } else {
            let names = properties.iter().map(|property| property.name);
            let index = self.index.get_or_insert_with(|| names.zip(0..).collect());
            *index.get(name)?
        };
        self.next = position + 1;
        Some(position)
    }

    pub fn find(&mut self, name: &str) -> Option<&'a Property<'a>> {
        self.position(name)
            .map(|position| &self.properties[position])
    }
}
