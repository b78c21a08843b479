//! Finding properties by name, in time that does not grow with their number.

use foldhash::HashMap;

use super::{Node, Property};

pub(crate) struct Lookup<'a> {
    properties: &'a [Property<'a>],
    next: usize,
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
        // Names mostly come in the schema's order.
        let found = if properties
            .get(self.next)
            .is_some_and(|property| property.name == name)
        {
            Some(self.next)
        } else if properties.len() <= 32 {
            properties.iter().position(|property| property.name == name)
        } else {
            let index = || {
                properties
                    .iter()
                    .map(|property| property.name)
                    .zip(0..)
                    .collect()
            };
            self.index.get_or_insert_with(index).get(name).copied()
        };
        self.next = found.map_or(self.next, |position| position + 1);
        found
    }

    pub fn find(&mut self, name: &str) -> Option<&'a Property<'a>> {
        self.position(name)
            .map(|position| &self.properties[position])
    }
}
