//! Locations in a document, kept as linked steps and spelt out only when shown.

use bumpalo::Bump;

/// A location in a JSON document. The default is the root.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place<'a>(Option<&'a (Place<'a>, Segment<'a>)>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Segment<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Place<'a> {
    pub fn key(self, arena: &'a Bump, key: &'a str) -> Self {
        Place(Some(arena.alloc((self, Segment::Key(key)))))
    }

    pub fn index(self, arena: &'a Bump, index: usize) -> Self {
        Place(Some(arena.alloc((self, Segment::Index(index)))))
    }

    /// The steps from here up to the root.
    pub fn steps(self) -> impl Iterator<Item = Segment<'a>> {
        std::iter::successors(self.0, |(parent, _)| parent.0).map(|&(_, step)| step)
    }

    /// The JSON Pointer, which is empty for the root.
    pub fn pointer(self) -> String {
        let steps: Vec<Segment> = self.steps().collect();
        let mut pointer = String::new();
        for step in steps.into_iter().rev() {
            match step {
                Segment::Key(key) => push_step(&mut pointer, key),
                Segment::Index(index) => push_step(&mut pointer, &index.to_string()),
            }
        }
        pointer
    }
}

/// Appends one key to a JSON Pointer.
pub fn push_step(pointer: &mut String, key: &str) {
    pointer.push('/');
    if key.contains(['~', '/']) {
        pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
    } else {
        pointer.push_str(key);
    }
}

/// The keys of a JSON Pointer.
pub fn pointer_steps(pointer: &str) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    pointer
        .split('/')
        .skip(1)
        .map(|step| match step.contains('~') {
            true => step.replace("~1", "/").replace("~0", "~").into(),
            false => step.into(),
        })
}
