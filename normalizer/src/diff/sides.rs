//! Something that the old schema and the new one each have.

use std::ops::Index;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Old,
    New,
}

impl Side {
    pub fn other(self) -> Side {
        match self {
            Side::Old => Side::New,
            Side::New => Side::Old,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sides<T> {
    pub old: T,
    pub new: T,
}

impl<T> Sides<T> {
    pub fn from_fn(mut of_side: impl FnMut(Side) -> T) -> Self {
        Sides {
            old: of_side(Side::Old),
            new: of_side(Side::New),
        }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides {
            old: change(self.old),
            new: change(self.new),
        }
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides {
            old: &self.old,
            new: &self.new,
        }
    }

    pub fn any(&self, test: impl Fn(&T) -> bool) -> bool {
        test(&self.old) || test(&self.new)
    }

    pub fn all(&self, test: impl Fn(&T) -> bool) -> bool {
        test(&self.old) && test(&self.new)
    }

    pub fn are_equal(&self) -> bool
    where
        T: PartialEq,
    {
        self.old == self.new
    }
}

impl<T> Sides<Option<T>> {
    /// `None` unless both sides have it.
    pub fn both(self) -> Option<Sides<T>> {
        Some(Sides {
            old: self.old?,
            new: self.new?,
        })
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Old => &self.old,
            Side::New => &self.new,
        }
    }
}
