//! Changed copies of an object. Anything else is given back as it is.

use bumpalo::Bump;

use super::{Json, Member};

impl<'a> Json<'a> {
    /// An object of these members, whose keys have to be unique.
    pub fn object(arena: &'a Bump, members: impl IntoIterator<Item = Member<'a>>) -> Self {
        Json::Object(bumpalo::collections::Vec::from_iter_in(members, arena).into_bump_slice())
    }

    /// The object with each value replaced by `change(key, value)`.
    pub fn map_members(
        self,
        arena: &'a Bump,
        mut change: impl FnMut(&'a str, Json<'a>) -> Json<'a>,
    ) -> Self {
        let Json::Object(members) = self else {
            return self;
        };
        let changed = members
            .iter()
            .map(|&(key, value)| (key, change(key, value)));
        Json::Object(arena.alloc_slice_fill_iter(changed))
    }

    /// The object with this value under a key. A new key comes last.
    pub fn with(self, arena: &'a Bump, key: &'a str, value: Json<'a>) -> Self {
        match self {
            Json::Object(members) if self.get(key).is_none() => {
                Json::object(arena, members.iter().copied().chain([(key, value)]))
            }
            _ => self.map_members(arena, |name, old| if name == key { value } else { old }),
        }
    }

    /// The object without the members that are `unwanted`.
    pub fn without(self, arena: &'a Bump, unwanted: impl Fn(&str, Json<'a>) -> bool) -> Self {
        let Json::Object(members) = self else {
            return self;
        };
        let kept = members
            .iter()
            .filter(|&&(key, value)| !unwanted(key, value));
        Json::object(arena, kept.copied())
    }
}
