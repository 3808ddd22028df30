//! The forest of natural loops. A cycle with several entries is not one.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};
use smallvec::SmallVec;

use super::{Block, Cfg, Dominators, Order};

/// A natural loop. Inner loops are numbered before the loops around them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// A function's loops, and an order of its blocks that keeps each loop together.
#[derive(Clone)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
    nested: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
}

#[derive(Clone)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    has_inner_loop: bool,
    /// The loop is `size` blocks of the nested order, from its header on.
    size: u32,
}

impl Loops {
    pub fn new(cfg: &Cfg, order: &Order, dominators: &Dominators) -> Self {
        let mut loops = Self {
            loops: PrimaryMap::new(),
            innermost: SecondaryMap::new(),
            nested: order.blocks().to_vec(),
            positions: SecondaryMap::with_default(u32::MAX),
        };
        loops.positions.resize(cfg.block_count());
        loops.discover(cfg, order, dominators);
        loops.arrange(order);
        loops
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Every loop, inner ones first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent
    }

    pub fn has_inner_loop(&self, id: Loop) -> bool {
        self.loops[id].has_inner_loop
    }

    /// The smallest loop around `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loop that starts at `block`.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&id| self.header(id) == block)
    }

    /// The number of loops around `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    /// Whether `block` is in the loop, or in one inside it.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let data = &self.loops[id];
        self.positions[block].wrapping_sub(self.positions[data.header]) < data.size
    }

    /// The loop's part of `nested_order`, which starts with its header.
    pub fn blocks(&self, id: Loop) -> &[Block] {
        let data = &self.loops[id];
        &self.nested[self.positions[data.header] as usize..][..data.size as usize]
    }

    /// A reverse postorder in which the blocks of each loop are consecutive.
    pub fn nested_order(&self) -> &[Block] {
        &self.nested
    }

    /// Walks back from each header's latches. Inner loops are found first, then stepped over.
    fn discover(&mut self, cfg: &Cfg, order: &Order, dominators: &Dominators) {
        let mut pending = SmallVec::<[Block; 16]>::new();
        let mut outermost = PrimaryMap::<Loop, Loop>::new();
        let predecessors = |block| {
            let all = cfg.predecessors(block).iter().copied();
            all.filter(|&predecessor| order.is_reachable(predecessor))
        };
        for &header in order.blocks().iter().rev() {
            pending.extend(predecessors(header).filter(|&from| dominators.dominates(header, from)));
            if pending.is_empty() {
                continue;
            }
            let id = outermost.push(outermost.next_key());
            let mut data = LoopData {
                header,
                parent: None,
                depth: 1,
                has_inner_loop: false,
                size: 1,
            };
            if self.loops.is_empty() {
                self.innermost.resize(cfg.block_count());
            }
            self.innermost[header] = id.into();
            while let Some(block) = pending.pop() {
                let Some(mut inner) = self.innermost(block) else {
                    self.innermost[block] = id.into();
                    data.size += 1;
                    pending.extend(predecessors(block));
                    continue;
                };
                while outermost[inner] != inner {
                    outermost[inner] = outermost[outermost[inner]];
                    inner = outermost[inner];
                }
                if inner != id {
                    outermost[inner] = id;
                    self.loops[inner].parent = Some(id);
                    data.size += self.loops[inner].size;
                    data.has_inner_loop = true;
                    pending.extend(predecessors(self.header(inner)));
                }
            }
            self.loops.push(data);
        }
    }

    /// Reserves each loop's stretch of the nested order on reaching its header.
    fn arrange(&mut self, order: &Order) {
        let mut next_outside = 0;
        let mut next_inside = SecondaryMap::<Loop, u32>::new();
        for &block in order.blocks() {
            let headed = self.headed_by(block);
            let (around, size) = match headed {
                Some(id) => (self.parent(id), self.loops[id].size),
                None => (self.innermost(block), 1),
            };
            let next = around.map_or(&mut next_outside, |id| &mut next_inside[id]);
            let position = std::mem::replace(next, *next + size);
            self.nested[position as usize] = block;
            self.positions[block] = position;
            if let Some(id) = headed {
                next_inside[id] = position + 1;
                self.loops[id].depth += around.map_or(0, |outer| self.loops[outer].depth);
            }
        }
    }
}
