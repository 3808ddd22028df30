//! Store-to-load forwarding and local DSE: removes loads whose value is at hand, and stores that
//! change nothing or are overwritten.
//!
//! The writes on the way to a point form a path in a tree. An earlier access to the same address
//! still tells its contents if no write since then can overlap it.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};
use dialects::{Op, Type};
use smallvec::SmallVec;

use crate::{
    analysis::{Effect, Location, data_of, location},
    cfg::{Block, Dominators},
    ir::{Builder, Function, Opcode, Value},
    optimize::ConstantData,
};

/// How many writes a query looks past. It keeps each query constant in time.
const SEARCH_DEPTH: usize = 32;
/// How many selects of addresses, one within another, it looks through.
const DEEPEST_CHOICE: u32 = 4;

/// The contents of memory after some write.
#[derive(Clone, Copy, PartialEq, Eq)]
struct State(u32);
entity_impl!(State);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Sighting(u32);
entity_impl!(Sighting);

pub(super) struct Memory {
    /// The state before and the bytes written; `None` where anything may have changed.
    writes: PrimaryMap<State, Option<(State, Location)>>,
    current: Option<State>,
    on_exit: SecondaryMap<Block, Option<State>>,
    /// For each address, its latest load or store.
    latest: SecondaryMap<Value, PackedOption<Sighting>>,
    /// The access, the state after it, and the one before it at that address.
    sightings: PrimaryMap<Sighting, (Value, State, PackedOption<Sighting>)>,
    /// The stores in this block that nothing can have read yet are the states after this one.
    last_read: usize,
}

impl Memory {
    pub fn new(function: &Function) -> Self {
        Self {
            writes: PrimaryMap::with_capacity(16),
            current: None,
            on_exit: function.cfg().block_table(),
            latest: function.roomy_value_table(),
            sightings: PrimaryMap::with_capacity(function.value_count() / 8),
            last_read: 0,
        }
    }

    pub fn enter(&mut self, function: &Function, dominators: &Dominators, block: Block) {
        self.current = self.join(function, dominators, block);
        self.last_read = self.writes.len();
    }

    pub fn leave(&mut self, block: Block) {
        self.on_exit[block] = Some(self.state());
    }

    /// The state of the dominator, and then the writes on every way from there.
    fn join(&mut self, function: &Function, tree: &Dominators, block: Block) -> Option<State> {
        let common = self.on_exit[tree.parent(block)?]?;
        let mut written = SmallVec::<[Location; 4]>::new();
        for &predecessor in function.cfg().predecessors(block) {
            let mut state = self.on_exit[predecessor]?;
            while state != common {
                let (before, location) = self.writes[state].filter(|_| written.len() < 8)?;
                written.push(location);
                state = before;
            }
        }
        let append = |state, location| self.writes.push(Some((state, location)));
        Some(written.into_iter().fold(common, append))
    }

    fn state(&mut self) -> State {
        *self.current.get_or_insert_with(|| self.writes.push(None))
    }

    /// Notes what an instruction does to memory. Returns the replacement for a redundant load.
    pub fn visit(
        &mut self,
        function: &mut Function,
        dominators: &Dominators,
        data: &ConstantData,
        value: Value,
    ) -> Option<Value> {
        let effect = Effect::of(function, value);
        if matches!(effect, Effect::Load | Effect::Store) && drop_constant_mask(function, value) {
            return Some(value);
        }
        match (effect, function.opcode(value)) {
            (Effect::None, _) => return None,
            (Effect::Load, Opcode::Load(_)) => {
                if let Some(known) = self.load(function, dominators, data, value) {
                    return Some(known);
                }
            }
            (Effect::Load, _) if function.as_bits(function.operand(value, 1)) == Some(0) => {
                return Some(function.operand(value, 2));
            }
            (Effect::Store, _) => {
                self.store(function, dominators, value);
                return None;
            }
            (Effect::WritesAll, _) => self.current = None,
            _ => {}
        }
        self.last_read = self.writes.len();
        None
    }

    fn load(
        &mut self,
        function: &mut Function,
        dominators: &Dominators,
        data: &ConstantData,
        load: Value,
    ) -> Option<Value> {
        let address = function.operand(load, 0);
        let known = self.value_at(function, (dominators, data), load, address, DEEPEST_CHOICE);
        if known.is_none() {
            self.note(address, load);
        }
        known
    }

    /// What `load` would give from `address`, if that is at hand. C++'s `max` and its kin choose
    /// between the addresses of values that they have just read.
    fn value_at(
        &mut self,
        function: &mut Function,
        (dominators, data): (&Dominators, &ConstantData),
        load: Value,
        address: Value,
        depth: u32,
    ) -> Option<Value> {
        let ty = function.ty(load);
        if let Some(constant) = data.read(function, address, ty) {
            return Some(function.constant(ty, constant));
        }
        if let Some((symbol, offset)) = data
            .read_pointer(function, address)
            .filter(|_| ty == Type::I64)
        {
            let start = function.floating(Opcode::Symbol(symbol), ty);
            return Some(Builder::before(function, load).offset(start, offset));
        }
        let earlier = self.last_before(function, dominators, load, address);
        match self.contents(function, earlier, load, address) {
            Some(known) if function.ty(known) == ty => Some(known),
            Some(known) => Some(Builder::before(function, load).emit(Op::Bitcast, ty, &[known])),
            None => {
                let [condition, a, b] = function.matches(address, Op::Select)?;
                let depth = depth.checked_sub(1)?;
                let a = self.value_at(function, (dominators, data), load, a, depth)?;
                let b = self.value_at(function, (dominators, data), load, b, depth)?;
                Some(Builder::before(function, load).select(condition, a, b))
            }
        }
    }

    fn store(&mut self, function: &mut Function, dominators: &Dominators, store: Value) {
        let (address, stored) = (function.operand(store, 0), function.operand(store, 1));
        let is_masked = matches!(function.opcode(store), Opcode::MaskedStore(_));
        let earlier = self.last_before(function, dominators, store, address);
        let changes_nothing = if is_masked {
            function.as_bits(function.operand(store, 2)) == Some(0)
        } else {
            // A store as another type is what later loads of that type must follow.
            let class = |access| function.opcode(access).access().map(|how| how.class);
            function.opcode(stored) == Opcode::Undefined
                || self.contents(function, earlier, store, address) == Some(stored)
                    && earlier.is_some_and(|(earlier, _)| class(earlier) == class(store))
        };
        if changes_nothing {
            return remove_store(function, store);
        }
        let (before, written) = (self.state(), location(function, store));
        self.current = Some(self.writes.push(Some((before, written))));
        if is_masked {
            return;
        }
        self.note(address, store);
        if let Some((earlier, state)) = earlier
            && state.0 as usize >= self.last_read
            && matches!(function.opcode(earlier), Opcode::Store(_))
            && is_same_place(function, earlier, store)
        {
            remove_store(function, earlier);
        }
    }

    fn note(&mut self, address: Value, access: Value) {
        let sighting = (access, self.state(), self.latest[address]);
        self.latest[address] = self.sightings.push(sighting).into();
    }

    /// The last access at `address` that dominates this one, and the state after it. The
    /// sweep has left the others behind for good.
    fn last_before(
        &mut self,
        function: &Function,
        tree: &Dominators,
        access: Value,
        address: Value,
    ) -> Option<(Value, State)> {
        let (latest, block) = (&mut self.latest[address], function.block_of(access)?);
        loop {
            let (earlier, state, before) = self.sightings[latest.expand()?];
            if (function.block_of(earlier)).is_some_and(|home| tree.dominates(home, block)) {
                return Some((earlier, state));
            }
            *latest = before;
        }
    }

    /// A value with the bits that `access` would find at `address`.
    fn contents(
        &self,
        function: &Function,
        earlier: Option<(Value, State)>,
        access: Value,
        address: Value,
    ) -> Option<Value> {
        let (earlier, since) =
            earlier.filter(|&(earlier, _)| is_same_place(function, earlier, access))?;
        let (mut state, mut wanted) = (self.current?, location(function, access));
        if address != function.operand(access, 0) {
            wanted = Location {
                space: wanted.space,
                class: wanted.class,
                ..Location::at(function, address, wanted.size)
            };
        }
        for _ in 0..SEARCH_DEPTH {
            if state == since {
                return Some(data_of(function, earlier));
            }
            (state, _) = self.writes[state]
                .filter(|(_, written)| !written.may_overlap_in(function, &wanted))?;
        }
        None
    }
}

/// Whether two accesses through one address cover the same bits.
fn is_same_place(function: &Function, a: Value, b: Value) -> bool {
    let place = |access| {
        let space = function.opcode(access).access().map(|how| how.space);
        (space, function.ty(data_of(function, access)).bits())
    };
    place(a) == place(b)
}

fn remove_store(function: &mut Function, store: Value) {
    let operands = SmallVec::<[Value; 3]>::from(function.operands(store));
    function.remove(store);
    for operand in operands {
        function.remove_if_dead(operand);
    }
}

/// Makes a masked access with every lane on a plain one.
fn drop_constant_mask(function: &mut Function, access: Value) -> bool {
    let (plain, mask) = match function.opcode(access) {
        Opcode::MaskedLoad(how) => (Opcode::Load(how), 1),
        Opcode::MaskedStore(how) => (Opcode::Store(how), 2),
        _ => return false,
    };
    let operands: [Value; 3] = function.operand_array(access);
    let is_full = function.as_bits(operands[mask]) == Some(1);
    if is_full {
        function.set_opcode(access, plain);
        function.set_operands(access, &operands[..mask]);
    }
    is_full
}
