//! Memory and stack for one piece of work.

use std::cell::RefCell;

use bumpalo::Bump;

/// Runs `work` with this thread's arena, whose memory serves one call after another.
pub fn with_arena<T>(work: impl FnOnce(&Bump) -> T) -> T {
    /// A larger arena is given back, so that one huge input does not stay paid for.
    const MAX_KEPT: usize = 16 << 20;
    thread_local!(static SPARE: RefCell<Option<Bump>> = const { RefCell::new(None) });
    let mut arena = SPARE.take().unwrap_or_default();
    let result = work(&arena);
    arena.reset();
    SPARE.set(Some(arena).filter(|arena| arena.allocated_bytes() <= MAX_KEPT));
    result
}

/// Runs one level of a recursion that references can make as deep as the schema is long.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}
