//! The landmarks of loops in normal form: one way in, and one way round.

use cranelift_entity::SecondaryMap;
use dialects::Flags;

use super::{Flow, Induction};
use crate::{
    cfg::{Block, Loop},
    ir::{Function, Value},
};

/// Loops with more levels inside them are left alone, so a pass may scan each loop whole.
const MOST_LEVELS: u32 = 8;

/// The landmarks of a loop in normal form.
#[derive(Clone, Copy)]
pub struct LoopShape {
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    /// Where the latch leaves to, if that is the only way out.
    pub exit: Option<Block>,
    /// The last block that every iteration reaches.
    pub last_certain: Block,
}

/// The second of two successors, given the first.
pub fn other_successor(function: &Function, block: Block, known: Block) -> Option<Block> {
    match *function.cfg().successors(block) {
        [a, other] | [other, a] if a == known => Some(other),
        _ => None,
    }
}

/// The loops that are in normal form, inner ones first.
pub fn shapes(function: &Function, flow: &Flow) -> Vec<LoopShape> {
    let mut levels = SecondaryMap::<Loop, u32>::new();
    let mut shapes = Vec::new();
    for id in flow.loops.iter() {
        if let Some(parent) = flow.loops.parent(id) {
            levels[parent] = levels[parent].max(levels[id] + 1);
        }
        if levels[id] < MOST_LEVELS {
            shapes.extend(LoopShape::of(function, flow, id));
        }
    }
    shapes
}

impl LoopShape {
    fn of(function: &Function, flow: &Flow, id: Loop) -> Option<Self> {
        let (cfg, loops) = (function.cfg(), &flow.loops);
        let header = loops.header(id);
        let (preheader, latch) = match *cfg.predecessors(header) {
            [outside, latch] | [latch, outside] if !loops.contains(id, outside) => (outside, latch),
            _ => return None,
        };
        if cfg.successors(preheader).len() != 1 || loops.innermost(latch) != Some(id) {
            return None;
        }
        let mut exit = other_successor(function, latch, header)
            .filter(|&to| !loops.contains(id, to) && cfg.predecessors(to).len() == 1);
        let mut last_certain = latch;
        for &block in loops.blocks(id).iter().filter(|&&block| block != latch) {
            if (cfg.successors(block).iter()).any(|&to| !loops.contains(id, to)) {
                last_certain = flow.dominators.common(last_certain, block);
                exit = None;
            }
        }
        Some(Self {
            id,
            preheader,
            header,
            latch,
            exit,
            last_certain,
        })
    }

    /// Whether `value` is computed in the loop.
    #[inline]
    pub fn defines(&self, function: &Function, flow: &Flow, value: Value) -> bool {
        (function.block_of(value)).is_some_and(|block| flow.loops.contains(self.id, block))
    }

    /// The blocks that are in no inner loop, each after its dominators.
    pub fn own_blocks<'a>(&self, flow: &'a Flow) -> impl Iterator<Item = Block> + use<'a> {
        let id = self.id;
        let blocks = flow.loops.blocks(id).iter().copied();
        blocks.filter(move |&block| flow.loops.innermost(block) == Some(id))
    }

    /// Whether every iteration reaches `block`, unless a call on the way does not return.
    pub fn always_reaches(&self, flow: &Flow, block: Block) -> bool {
        flow.dominators.dominates(block, self.last_certain)
    }

    /// The loop among `shapes`, which are in the order that [`shapes`] gives.
    pub fn find(shapes: &[Self], id: Loop) -> Option<&Self> {
        Some(&shapes[shapes.binary_search_by_key(&id, |shape| shape.id).ok()?])
    }

    /// Those of `shapes` that are just inside it, in order.
    pub fn children<'a>(
        &self,
        flow: &'a Flow,
        shapes: &'a [Self],
    ) -> impl Iterator<Item = &'a Self> + use<'a> {
        let id = self.id;
        let inner = flow
            .loops
            .blocks(id)
            .iter()
            .filter_map(|&block| flow.loops.headed_by(block));
        let children = inner.filter(move |&inner| flow.loops.parent(inner) == Some(id));
        children.filter_map(|child| Self::find(shapes, child))
    }

    pub fn instructions<'a>(
        &self,
        function: &'a Function,
        flow: &'a Flow,
    ) -> impl Iterator<Item = Value> + use<'a> {
        let blocks = flow.loops.blocks(self.id).iter();
        blocks.flat_map(|&block| function.instructions(block))
    }

    /// Whether anything after the loop reads one of its values.
    pub fn has_results(&self, function: &Function, flow: &Flow) -> bool {
        let mut users = (self.instructions(function, flow)).flat_map(|value| function.users(value));
        users.any(|user| !self.defines(function, flow, user))
    }

    /// Whether it is to keep one copy of its body: the input asks so, or another version of the
    /// loop does nearly all its work.
    pub fn stays_rolled(&self, function: &Function) -> bool {
        (function.flags(function.terminator(self.latch))).intersects(Flags::SELDOM | Flags::ROLLED)
    }

    /// The induction variable that `phi` is, if it is one of this loop's.
    pub fn induction(&self, function: &Function, flow: &Flow, phi: Value) -> Option<Induction> {
        (function.block_of(phi) == Some(self.header)).then_some(())?;
        Induction::of(function, phi).filter(|found| !self.defines(function, flow, found.step))
    }
}
