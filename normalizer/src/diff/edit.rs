//! What the walk hands to the judge: an edit, and where in a value it matters.

use std::ops::Range;
use std::rc::Rc;

use super::Difference;
use super::sides::{Side, Sides};
use crate::place::push_step;
use crate::schema::Subschema;
use crate::solve::{Formula, Solver};

pub(super) enum Finding<'s> {
    Harmless(Difference),
    Edit(Edit<'s>),
}

/// A difference that may change which values are valid.
pub(super) struct Edit<'s> {
    pub pair: Pair<'s>,
    pub message: String,
    /// What would undo the harm.
    pub advice: String,
    /// What each side asks of a value, in the one respect that changed.
    pub asks: Sides<Formula>,
    /// The property that it is about, if it is whether that is declared or required.
    pub property: Option<&'s str>,
    /// The side, if any, whose values could break only by a property that it does not know.
    pub unaware: Option<Side>,
}

/// Two schemas that describe the same part of a value.
#[derive(Clone)]
pub(super) struct Pair<'s> {
    pub schemas: Sides<Subschema<'s>>,
    pub location: String,
    pub setting: Setting,
    /// From the part up to the root.
    pub route: Option<Rc<Route<'s>>>,
    /// The nearest definitions that hold these, or else the roots.
    pub anchor: Anchor<'s>,
}

/// How a part bears on the whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Setting {
    /// To widen the part can only widen the whole.
    Monotone,
    /// It may go either way, as under `not`.
    Mixed,
    /// An `unevaluatedProperties` or `unevaluatedItems` counts what the part names, so even one that
    /// allows the same values may matter.
    Counted,
}

/// Definitions are compared once, however often they are used, so a proof must not look above them.
#[derive(Clone, Copy)]
pub(super) struct Anchor<'s> {
    pub schemas: Sides<Subschema<'s>>,
    pub setting: Setting,
    /// How many steps of the route lie below it.
    pub steps_below: usize,
}

/// One step from a part to the value that holds it.
pub(super) struct Route<'s> {
    pub holders: Sides<Subschema<'s>>,
    pub position: Position<'s>,
    pub outer: Option<Rc<Route<'s>>>,
}

/// Where a part sits in the value around it.
#[derive(Clone)]
pub(super) enum Position<'s> {
    Member(&'s str),
    /// Under some key that meets a formula.
    UnderKey(Formula),
    /// It is a key.
    Key,
    Item(Range<usize>),
}

impl<'s> Position<'s> {
    /// The holder has a part here that meets the formula.
    pub fn holds(&self, solver: &mut Solver<'s>, part: Formula) -> Formula {
        match self {
            Position::Member(name) => solver.has_member(name, part),
            Position::UnderKey(key) => solver.has_some_member(*key, part),
            Position::Key => solver.has_some_member(part, Formula::TRUE),
            Position::Item(indexes) => solver.has_item(indexes.clone(), part),
        }
    }

    pub fn name(&self) -> Option<&'s str> {
        match self {
            Position::Member(name) => Some(name),
            _ => None,
        }
    }
}

impl<'s> Pair<'s> {
    pub fn of_roots(schemas: Sides<Subschema<'s>>) -> Self {
        let setting = Setting::Monotone;
        Pair {
            schemas,
            location: String::new(),
            setting,
            route: None,
            anchor: Anchor {
                schemas,
                setting,
                steps_below: 0,
            },
        }
    }

    /// Schemas that these keys lead to, and that describe the same value.
    pub fn under(&self, keys: &[&str], schemas: Sides<Subschema<'s>>) -> Self {
        let mut location = self.location.clone();
        for key in keys {
            push_step(&mut location, key);
        }
        Pair {
            schemas,
            location,
            route: self.route.clone(),
            ..*self
        }
    }

    /// Schemas that these keys lead to, and that describe a member or an item of the value.
    pub fn part(
        &self,
        keys: &[&str],
        schemas: Sides<Subschema<'s>>,
        position: Position<'s>,
    ) -> Self {
        let mut pair = self.under(keys, schemas);
        pair.route = Some(Rc::new(Route {
            holders: self.schemas,
            position,
            outer: self.route.clone(),
        }));
        pair.anchor.steps_below += 1;
        if self.setting == Setting::Counted {
            pair.setting = Setting::Mixed;
        }
        pair
    }

    /// The pair in a place where to widen it may narrow the whole.
    pub fn mixed(mut self) -> Self {
        if self.setting == Setting::Monotone {
            self.setting = Setting::Mixed;
        }
        self
    }

    pub fn steps(&self) -> impl Iterator<Item = &Route<'s>> {
        std::iter::successors(self.route.as_deref(), |route| route.outer.as_deref())
    }
}

impl<'s> Edit<'s> {
    pub fn new(
        pair: &Pair<'s>,
        message: impl Into<String>,
        advice: impl Into<String>,
        asks: Sides<Formula>,
    ) -> Self {
        Edit {
            pair: pair.clone(),
            message: message.into(),
            advice: advice.into(),
            asks,
            property: None,
            unaware: None,
        }
    }

    pub fn of_property(mut self, name: &'s str) -> Self {
        self.property = Some(name);
        push_step(&mut self.pair.location, "properties");
        push_step(&mut self.pair.location, name);
        self
    }
}
