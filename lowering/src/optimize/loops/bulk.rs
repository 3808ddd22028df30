//! Loop idioms: a nest that only fills or copies consecutive bytes becomes `memset`, `memcpy`
//! or `memmove`.
//!
//! libc's are tuned to the processor, and a call is less code than any vector loop.

use dialects::{Op, Type};

use crate::{
    analysis::{Counters, ExitTest, Flow, Location, LoopShape, Polynomial, Progression, TripCount},
    ir::{Access, Function, Opcode, Value},
    optimize::{Context, branches},
};

/// Fewer bytes are moved faster in line.
const FEWEST_BYTES: i64 = 1024;
/// A loop that only moves bytes is never longer.
const MOST_INSTRUCTIONS: usize = 32;

/// A nest that writes `count` times `step` bytes. With a negative step it goes downwards.
struct Run<'s> {
    shape: &'s LoopShape,
    count: TripCount,
    step: i64,
    /// Where it writes, and where it reads if it is a copy.
    places: Vec<Progression>,
}

/// Returns whether anything changed.
pub(in crate::optimize) fn run(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
) -> bool {
    let mut changed = false;
    let innermost = shapes.iter().filter(|shape| shape.header == shape.latch);
    for shape in innermost
        .filter(|_| !function.attributes.shuns_builtins)
        .collect::<Vec<_>>()
    {
        changed |= replace(function, flow, shapes, shape, context).is_some();
    }
    changed
}

fn replace(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    shape: &LoopShape,
    context: &Context,
) -> Option<()> {
    let store = only_store(function, flow, shape)?;
    let data = function.operand(store, 1);
    let (ty, to) = (function.ty(data), Location::of(function, store)?);
    let is_whole = ty.bits().is_power_of_two() && ty.lane_bits() >= 8;
    (is_whole && function.opcode(store).access()?.space == 0).then_some(())?;
    let (mut accesses, mut may_overlap) = (vec![store], false);
    if shape.defines(function, flow, data) {
        let from = Location::of(function, data)?;
        let is_load = matches!(function.opcode(data), Opcode::Load(how) if how.space == 0);
        may_overlap = from.object.may_overlap(to.object) && from.class.may_overlap(to.class);
        is_load.then(|| accesses.push(data))?;
    }
    let byte = repeated_byte(function, data);
    (byte.is_some() || accesses.len() == 2).then_some(())?;
    let start = |&access: &Value| Progression {
        root: function.operand(access, 0),
        start: Polynomial::default(),
        step: Polynomial::default(),
    };
    let places = Vec::from_iter(accesses.iter().map(start));
    let bytes = i64::from(ty.bytes());
    let mut run = Run::of(function, flow, shape, &places, bytes)
        .or_else(|| may_overlap.then(|| Run::of(function, flow, shape, &places, -bytes))?)?;
    if may_overlap {
        run.reads_ahead().then_some(())?;
    } else {
        while let Some(wider) = run.widened(function, flow, shapes) {
            run = wider;
        }
    }
    // A call in a nest would keep the vectorizer from the rest of it.
    let is_alone = may_overlap || flow.loops.parent(run.shape.id).is_none();
    run.bytes()
        .map_or(is_alone, |bytes| bytes >= FEWEST_BYTES)
        .then_some(())?;

    let b = &mut run.shape.before_loop(function);
    let mut operands = Vec::from_iter(
        (run.places.iter()).map(|place| place.start.build(b, flow, Type::I64, Some(place.root))),
    );
    operands.extend(byte);
    let repeats = run.count.build_repeats(b, flow);
    let count = b.binary_int(Op::Add, repeats, 1);
    if run.step < 0 {
        let back = b.binary_int(Op::Mul, repeats, run.step);
        for address in &mut operands {
            *address = b.binary(Op::PtrAdd, *address, back);
        }
    }
    operands.push(b.binary_int(Op::Mul, count, run.step.abs()));
    let (opcode, name) = match byte {
        Some(_) => (Opcode::MemorySet(Access::default()), "memset"),
        None if may_overlap => (Opcode::MemoryMove(Access::default()), "memmove"),
        None => (Opcode::MemoryCopy(Access::default()), "memcpy"),
    };
    b.emit(opcode, Type::VOID, &operands);
    function.remove(store);
    context.note_loop(function, shape, || format!("became `{name}`"));
    let mut level = shape;
    loop {
        branches::jump_only_to(function, level.latch, level.exit?);
        match flow
            .loops
            .parent(level.id)
            .filter(|_| level.id != run.shape.id)
        {
            Some(id) => level = LoopShape::find(shapes, id)?,
            None => return Some(()),
        }
    }
}

/// The one effect of a short nest that has no results, and no branch but its latches'.
fn only_store(function: &Function, flow: &Flow, shape: &LoopShape) -> Option<Value> {
    let mut store = None;
    for (index, value) in shape.instructions(function, flow).enumerate() {
        let block = function.block_of(value)?;
        let goes_back = |&to: &_| flow.order.position(to) <= flow.order.position(block);
        match function.opcode(value) {
            _ if index == MOST_INSTRUCTIONS => return None,
            Opcode::Store(_) if store.is_none() => store = Some(value),
            Opcode::Branch if function.cfg().successors(block).iter().any(goes_back) => {}
            Opcode::Jump => {}
            other if other.has_effect() => return None,
            _ => {}
        }
    }
    // Another load would be dead, since the store has only one operand to give it to.
    store.filter(|_| !shape.has_results(function, flow))
}

/// The byte that all those of `data` are.
fn repeated_byte(function: &mut Function, data: Value) -> Option<Value> {
    let ty = function.ty(data);
    match function.as_bits(data) {
        Some(bits) => {
            ((bits & 0xff) * (ty.lane_mask() / 0xff) == bits).then(|| function.bits(Type::I8, bits))
        }
        None => {
            (ty == Type::I8 && !matches!(function.opcode(data), Opcode::Load(_))).then_some(data)
        }
    }
}

impl<'s> Run<'s> {
    /// If each iteration goes on where the `step` bytes from `places` end.
    fn of(
        function: &mut Function,
        flow: &Flow,
        shape: &'s LoopShape,
        places: &[Progression],
        step: i64,
    ) -> Option<Self> {
        let test = ExitTest::of(function, flow, shape)?;
        let count = test.promise_no_wrap(function, flow, shape)?;
        let counters = Counters {
            function,
            flow,
            shape,
        };
        let moved = |place: &Progression| {
            let moved = counters.progression_past(place.root, &place.start)?;
            (moved.step.as_constant() == Some(step)).then_some(moved)
        };
        let places = places.iter().map(moved).collect::<Option<_>>()?;
        Some(Self {
            shape,
            count,
            step,
            places,
        })
    }

    /// Whether a copy reads each byte before it overwrites it.
    fn reads_ahead(&self) -> bool {
        let (to, from) = (&self.places[0], &self.places[1]);
        let lead = (from.start.clone().plus(&to.start, -1)).and_then(|lead| lead.as_constant());
        from.root == to.root && lead.is_some_and(|lead| lead.signum() == self.step.signum())
    }

    fn bytes(&self) -> Option<i64> {
        (self.step.abs()).checked_mul(self.count.as_constant()?.try_into().ok()?)
    }

    /// With the loop around it, if that does nothing else.
    fn widened(
        &self,
        function: &mut Function,
        flow: &Flow,
        shapes: &'s [LoopShape],
    ) -> Option<Self> {
        let around = LoopShape::find(shapes, flow.loops.parent(self.shape.id)?)?;
        let data = function.operand(only_store(function, flow, around)?, 1);
        (self.places.len() == 2 || !around.defines(function, flow, data)).then_some(())?;
        Self::of(function, flow, around, &self.places, self.bytes()?)
    }
}
