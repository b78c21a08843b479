//! An object that has the members which are asked for, and no forbidden ones.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::formula::{MemberRule, Term};
use super::{Formula, Found, Miss, Solver};
use crate::arena::with_stack;
use crate::json::{Json, Member};
use crate::types::Types;

struct Demands {
    sizes: RangeInclusive<usize>,
    /// What no member may be like.
    forbidden: Vec<MemberRule>,
}

/// What is said of one name.
#[derive(Clone)]
struct Named<'s> {
    name: &'s str,
    is_present: bool,
    /// What its value has to meet, if it is present.
    goal: Vec<Formula>,
}

/// An object in the making.
#[derive(Clone)]
struct Outline<'s> {
    /// In the order of their first mention.
    named: Vec<Named<'s>>,
    /// The members whose keys are made up.
    free: Vec<Member<'s>>,
}

impl<'s> Solver<'s> {
    pub(super) fn build_object(&mut self, facts: &[Formula]) -> Found<'s> {
        self.spend(facts.len())?;
        let mut demands = Demands {
            sizes: self.sizes(facts)?,
            forbidden: Vec::new(),
        };
        let mut outline = Outline {
            named: Vec::new(),
            free: Vec::new(),
        };
        let mut wanted = Vec::new();
        let mut positions = HashMap::default();
        for &fact in facts {
            match self.term(fact) {
                Term::SomeMember(rule) if fact.is_negated => demands.forbidden.push(rule),
                Term::SomeMember(rule) => wanted.push(rule),
                Term::Member(name, value) => {
                    let position = *positions.entry(name).or_insert_with(|| {
                        outline.named.push(Named {
                            name,
                            is_present: false,
                            goal: Vec::new(),
                        });
                        outline.named.len() - 1
                    });
                    outline.named[position].is_present |= !fact.is_negated;
                    outline.named[position]
                        .goal
                        .push(value.negated_if(fact.is_negated));
                }
                _ => {}
            }
        }
        if self.named_members(&demands, &outline) == Err(Miss::Impossible) {
            return Err(Miss::Impossible);
        }
        match self.add_wanted(&demands, outline.clone(), &wanted) {
            // Where there is no room for a member for each rule, one may serve them all.
            Err(Miss::Undecided) if wanted.len() > 1 => {
                let together = MemberRule {
                    key: self.all(wanted.iter().map(|rule| rule.key)),
                    value: self.all(wanted.iter().map(|rule| rule.value)),
                };
                self.add_wanted(&demands, outline, &[together])
                    .or(Err(Miss::Undecided))
            }
            found => found,
        }
    }

    /// Finds a member for each rule: under a key of its own, or else under one of the names.
    fn add_wanted(
        &mut self,
        demands: &Demands,
        outline: Outline<'s>,
        wanted: &[MemberRule],
    ) -> Found<'s> {
        let Some((&rule, later)) = wanted.split_first() else {
            return self.complete(demands, outline);
        };
        let positions = std::iter::once(None).chain((0..outline.named.len()).map(Some));
        self.first_of(positions, |solver, position| {
            let mut free = None;
            if let Some(position) = position {
                if solver.holds(rule.key, Json::String(outline.named[position].name)) == Some(false)
                {
                    return Err(Miss::Impossible);
                }
                solver.value_of(demands, &outline.named[position], rule.value)?;
            } else {
                free = Some(solver.wanted_free_member(demands, &outline, rule)?);
            }
            solver.spend(outline.named.len())?;
            let mut outline = outline.clone();
            outline.free.extend(free);
            if let Some(position) = position {
                outline.named[position].is_present = true;
                outline.named[position].goal.push(rule.value);
            }
            with_stack(|| solver.add_wanted(demands, outline, later))
        })
    }

    fn wanted_free_member(
        &mut self,
        demands: &Demands,
        outline: &Outline<'s>,
        rule: MemberRule,
    ) -> Result<Member<'s>, Miss> {
        match self.free_member(demands, &outline.named, &outline.free, rule) {
            // An earlier member may have taken the only key, and could have served for both.
            Err(Miss::Impossible) if !outline.free.is_empty() => self
                .free_member(demands, &outline.named, &[], rule)
                .and(Err(Miss::Undecided)),
            found => found,
        }
    }

    /// Adds members until there are enough, and gives the object.
    fn complete(&mut self, demands: &Demands, mut outline: Outline<'s>) -> Found<'s> {
        let present = outline
            .named
            .iter()
            .filter(|named| named.is_present)
            .count();
        if present + outline.free.len().min(1) > *demands.sizes.end() {
            return Err(Miss::Impossible);
        } else if present + outline.free.len() > *demands.sizes.end() {
            return Err(Miss::Undecided);
        }
        let mut missing = demands
            .sizes
            .start()
            .saturating_sub(present + outline.free.len());
        let mut miss = Miss::Impossible;
        for named in outline.named.iter_mut().filter(|named| !named.is_present) {
            if missing == 0 {
                break;
            }
            match self.value_of(demands, named, Formula::TRUE) {
                Ok(_) => (named.is_present, missing) = (true, missing - 1),
                Err(other) => miss = miss.or(other),
            }
        }
        for _ in 0..missing {
            let any = MemberRule {
                key: Formula::TRUE,
                value: Formula::TRUE,
            };
            let member = self.free_member(demands, &outline.named, &outline.free, any);
            outline.free.push(member.map_err(|other| miss.or(other))?);
        }
        let members = self.named_members(demands, &outline)?;
        Ok(Json::object(
            self.arena,
            members.into_iter().chain(outline.free),
        ))
    }

    fn named_members(
        &mut self,
        demands: &Demands,
        outline: &Outline<'s>,
    ) -> Result<Vec<Member<'s>>, Miss> {
        let present = outline.named.iter().filter(|named| named.is_present);
        self.each_of(present, |solver, named| {
            Ok((named.name, solver.value_of(demands, named, Formula::TRUE)?))
        })
    }

    fn value_of(&mut self, demands: &Demands, named: &Named<'s>, also: Formula) -> Found<'s> {
        let mut goal = [&named.goal[..], &[also]].concat();
        for rule in &demands.forbidden {
            if self.holds(rule.key, Json::String(named.name)) == Some(true) {
                goal.push(!rule.value);
            }
        }
        self.find(goal)
    }

    /// A member that meets a rule, under a key that is neither named nor `taken`.
    fn free_member(
        &mut self,
        demands: &Demands,
        named: &[Named<'s>],
        taken: &[Member<'s>],
        rule: MemberRule,
    ) -> Result<Member<'s>, Miss> {
        self.spend(named.len() + taken.len())?;
        let names = named
            .iter()
            .map(|named| named.name)
            .chain(taken.iter().map(|&(key, _)| key));
        let key = [
            self.is(Types::STRING),
            rule.key,
            !self.among(names.map(Json::String)),
        ];
        let key = self.all(key);
        self.allowed_member(MemberRule { key, ..rule }, &demands.forbidden)
    }

    /// A member escapes each forbidden rule by its value or by its key.
    fn allowed_member(
        &mut self,
        rule: MemberRule,
        forbidden: &[MemberRule],
    ) -> Result<Member<'s>, Miss> {
        let member = match self
            .each_of([rule.value, rule.key], |solver, goal| solver.find([goal]))
            .as_deref()
        {
            Ok(&[value, Json::String(key)]) => Ok((key, value)),
            Err(Miss::Impossible) => return Err(Miss::Impossible),
            _ => Err(Miss::Undecided),
        };
        let is_broken = |&other: &MemberRule| {
            member.is_err()
                || member
                    .is_ok_and(|(key, value)| self.member_meets(other, key, value) != Some(false))
        };
        let Some(position) = forbidden.iter().position(is_broken) else {
            return member;
        };
        let mut others = forbidden.to_vec();
        let broken = others.remove(position);
        let escapes = [
            MemberRule {
                value: self.all([rule.value, !broken.value]),
                ..rule
            },
            MemberRule {
                key: self.all([rule.key, !broken.key]),
                ..rule
            },
        ];
        self.first_of(escapes, |solver, escape| {
            with_stack(|| solver.allowed_member(escape, &others))
        })
    }
}
