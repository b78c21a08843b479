//! Locations in a document, kept as linked steps and spelt out only when shown.

use std::borrow::Cow;

use bumpalo::Bump;

/// A location in a JSON document. The default is the root.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place<'a> {
    last: Option<&'a Link<'a>>,
}

/// The last step to a place, and where that step starts.
#[derive(Debug)]
struct Link<'a> {
    parent: Place<'a>,
    step: Segment<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Segment<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Place<'a> {
    pub fn key(self, arena: &'a Bump, key: &'a str) -> Self {
        self.child(arena, Segment::Key(key))
    }

    pub fn index(self, arena: &'a Bump, index: usize) -> Self {
        self.child(arena, Segment::Index(index))
    }

    fn child(self, arena: &'a Bump, step: Segment<'a>) -> Self {
        Place {
            last: Some(arena.alloc(Link { parent: self, step })),
        }
    }

    pub fn is_root(self) -> bool {
        self.last.is_none()
    }

    /// The steps from here up to the root.
    pub fn steps(self) -> impl Iterator<Item = Segment<'a>> {
        std::iter::successors(self.last, |link| link.parent.last).map(|link| link.step)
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
pub fn pointer_steps(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(|step| {
        if step.contains('~') {
            step.replace("~1", "/").replace("~0", "~").into()
        } else {
            step.into()
        }
    })
}
