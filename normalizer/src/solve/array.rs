//! An array that has the items which are asked for, and no forbidden ones.

use std::ops::RangeInclusive;

use super::formula::{Items, Term};
use super::{Formula, Found, Miss, Solver};
use crate::arena::with_stack;
use crate::json::Json;

/// A longer array is not worth making.
const MAX_LENGTH: usize = 50_000;

struct Demands<'f> {
    facts: &'f [Formula],
    lengths: RangeInclusive<usize>,
    wanted: Vec<Items>,
    /// It must have fewer items than these count.
    forbidden: Vec<Items>,
    is_unique: Option<bool>,
    /// From this index on, nothing tells the positions apart.
    tail: usize,
}

/// The indexes of the items that were chosen to meet a formula.
type Placed = Vec<(usize, Formula)>;

fn length_of(placed: &Placed) -> usize {
    placed
        .iter()
        .map(|&(index, _)| index + 1)
        .max()
        .unwrap_or(0)
}

impl Demands<'_> {
    /// What the item at an index has to meet.
    fn at(&self, index: usize, placed: &Placed) -> Vec<Formula> {
        let of_every = self
            .forbidden
            .iter()
            .filter(|items| items.count == 1 && items.covers(index));
        let chosen = placed.iter().filter(|&&(at, _)| at == index);
        of_every
            .map(|items| !items.meet)
            .chain(chosen.map(|&(_, formula)| formula))
            .collect()
    }

    /// The end of the indexes that are worth trying for so many more items.
    fn reach(&self, placed: &Placed, more: usize) -> usize {
        (self.tail.max(length_of(placed)) + more).min(*self.lengths.end())
    }
}

impl<'s> Solver<'s> {
    pub(super) fn build_array(&mut self, facts: &[Formula]) -> Found<'s> {
        let mut demands = Demands {
            facts,
            lengths: self.sizes(facts)?,
            wanted: Vec::new(),
            forbidden: Vec::new(),
            is_unique: None,
            tail: 0,
        };
        for &fact in facts {
            match self.term(fact) {
                Term::UniqueItems => demands.is_unique = Some(!fact.is_negated),
                Term::Items(items) => {
                    let last_edge = if items.end == usize::MAX {
                        items.start
                    } else {
                        items.end
                    };
                    demands.tail = demands.tail.max(last_edge);
                    let list = if fact.is_negated {
                        &mut demands.forbidden
                    } else {
                        &mut demands.wanted
                    };
                    list.push(items);
                }
                _ => {}
            }
        }
        self.place(&demands, demands.wanted.clone(), Placed::new())
    }

    /// Chooses an index for each of the items that are still `wanted`.
    fn place(&mut self, demands: &Demands, mut wanted: Vec<Items>, placed: Placed) -> Found<'s> {
        let Some(items) = wanted.pop() else {
            return match demands.is_unique {
                Some(false) => self.fill_with_twins(demands, &placed),
                _ => self.fill(demands, &placed, None),
            };
        };
        self.first_of(
            items.start..items.end.min(demands.reach(&placed, 1)),
            |solver, index| {
                solver.spend(placed.len())?;
                let placed = [&placed[..], &[(index, items.meet)]].concat();
                if solver.find(demands.at(index, &placed)) == Err(Miss::Impossible) {
                    return Err(Miss::Impossible);
                }
                let mut wanted = wanted.clone();
                wanted.extend((items.count > 1).then_some(Items {
                    count: items.count - 1,
                    start: index + 1,
                    ..items
                }));
                with_stack(|| solver.place(demands, wanted, placed))
            },
        )
    }

    fn fill_with_twins(&mut self, demands: &Demands, placed: &Placed) -> Found<'s> {
        let pairs = (1..demands.reach(placed, 2))
            .flat_map(|second| (0..second).map(move |first| (first, second)));
        self.first_of(pairs, |solver, (first, second)| {
            let of_second = solver.all(demands.at(second, placed));
            let placed = [&placed[..], &[(first, of_second), (second, Formula::TRUE)]].concat();
            solver.fill(demands, &placed, Some((first, second)))
        })
    }

    /// Builds the shortest array that has the placed items. The `twins` get the same value.
    fn fill(
        &mut self,
        demands: &Demands,
        placed: &Placed,
        twins: Option<(usize, usize)>,
    ) -> Found<'s> {
        let length = length_of(placed).max(*demands.lengths.start());
        let goals =
            Vec::from_iter((0..length.min(MAX_LENGTH)).map(|index| demands.at(index, placed)));
        self.spend(goals.len() * (1 + placed.len()))?;
        let goals = self.avoiding_surplus(demands, goals)?;
        let mut items = self.each_of(&goals, |solver, goal| solver.find(goal.iter().copied()))?;
        if length > MAX_LENGTH {
            return Err(Miss::Undecided);
        }
        if demands.is_unique == Some(true) {
            items = self.distinct_items(demands, placed, &goals)?;
        }
        if let Some((first, second)) = twins {
            items[second] = items[first];
        }
        let array = Json::Array(self.arena.alloc_slice_copy(&items));
        match self.all_hold(demands.facts, array) {
            Some(false) => Err(Miss::Undecided),
            _ => Ok(array),
        }
    }

    /// For `maxContains`: each item that can do so stays out of the count.
    fn avoiding_surplus(
        &mut self,
        demands: &Demands,
        goals: Vec<Vec<Formula>>,
    ) -> Result<Vec<Vec<Formula>>, Miss> {
        let mut narrowed = goals.clone();
        for limit in demands.forbidden.iter().filter(|items| items.count > 1) {
            let mut unavoidable = 0;
            for (index, goal) in goals
                .iter()
                .enumerate()
                .filter(|&(index, _)| limit.covers(index))
            {
                let mut avoiding =
                    |goal: &[Formula]| self.find(goal.iter().copied().chain([!limit.meet]));
                if avoiding(goal) == Err(Miss::Impossible) {
                    unavoidable += 1;
                } else if avoiding(&narrowed[index]).is_ok() {
                    narrowed[index].push(!limit.meet);
                }
            }
            if unavoidable >= limit.count {
                return Err(Miss::Impossible);
            }
        }
        Ok(narrowed)
    }

    fn distinct_items(
        &mut self,
        demands: &Demands,
        placed: &Placed,
        goals: &[Vec<Formula>],
    ) -> Result<Vec<Json<'s>>, Miss> {
        let mut items = Vec::new();
        for (index, goal) in goals.iter().enumerate() {
            self.spend(index)?;
            let is_new = !self.among(items.iter().copied());
            match self.find(goal.iter().copied().chain([is_new])) {
                Ok(item) => items.push(item),
                Err(miss) => {
                    // Too few values exist only if the earlier items had no others to choose from.
                    let binds_earlier = |formula| {
                        (0..index).all(|earlier| demands.at(earlier, placed).contains(formula))
                    };
                    let is_proof =
                        *goal == demands.at(index, placed) && goal.iter().all(binds_earlier);
                    return Err(if is_proof { miss } else { Miss::Undecided });
                }
            }
        }
        Ok(items)
    }
}
