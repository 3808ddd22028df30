//! Does 64-bit arithmetic in 32 bits where the result fits, or where only its low half is used.
//!
//! Front ends compute every index in 64 bits, which takes two to four instructions a step here.

use dialects::{Op, Type};
use smallvec::SmallVec;

use crate::{
    analysis::{Range, Ranges},
    cfg::Order,
    ir::{Builder, Function, Opcode, Value},
};

/// Returns whether anything changed.
pub fn narrow(function: &mut Function, order: &Order) -> bool {
    let ranges = Ranges::new(function, order);
    let narrowed = choose(function, order, &ranges);
    let mut phis = Vec::new();
    for &value in narrowed.iter().rev() {
        let twin = build_twin(function, value);
        phis.extend((function.is_phi(value)).then_some(twin));
        let extension = |function| {
            if ranges.of(function, value).low < 0 {
                Op::SExt
            } else {
                Op::ZExt
            }
        };
        let whole = match function.ty(value) {
            Type::I64 => {
                let extension = extension(function);
                function
                    .builder_after(value)
                    .emit(extension, Type::I64, &[twin])
            }
            _ => twin,
        };
        function.replace_uses(value, whole);
        function.remove(value);
    }
    for phi in phis {
        let block = function.block_of(phi).expect("a phi is in a block");
        for index in 0..function.operands(phi).len() {
            let end = function.terminator(function.cfg().predecessors(block)[index]);
            let input = function.operand(phi, index);
            let low = low_half(&mut Builder::before(function, end), input);
            function.set_operand(phi, index, low);
        }
    }
    !narrowed.is_empty()
}

/// The values to narrow, last first.
fn choose(function: &Function, order: &Order, ranges: &Ranges) -> Vec<Value> {
    let mut narrowed = Vec::new();
    let mut needs_high_half = function.value_table::<bool>();
    // A phi is reached after the values that flow back to it, so it speaks first.
    for phi in order
        .blocks()
        .iter()
        .flat_map(|&block| function.phis(block))
    {
        function
            .operands(phi)
            .iter()
            .for_each(|&input| needs_high_half[input] = true);
    }
    for &block in order.blocks().iter().rev() {
        for value in std::iter::successors(function.last(block), |&value| function.previous(value))
        {
            let ty = function.ty(value);
            if can_narrow(function, ranges, value, needs_high_half[value]) {
                narrowed.push(value);
            } else if function.op(value) != Some(Op::Trunc) || ty.bits() > 32 {
                function
                    .operands(value)
                    .iter()
                    .for_each(|&operand| needs_high_half[operand] = true);
            }
        }
    }
    narrowed
}

fn can_narrow(function: &Function, ranges: &Ranges, value: Value, needs_high_half: bool) -> bool {
    let operands = function.operands(value);
    if operands
        .last()
        .is_none_or(|&last| function.ty(last) != Type::I64)
    {
        return false;
    }
    let lies_in = |range, value| ranges.of(function, value).is_within(range);
    let all_lie_in = |range| operands.iter().all(|&operand| lies_in(range, operand));
    let (signed, unsigned) = (Range::signed(32), Range::unsigned(32));
    let suffices = || !needs_high_half || lies_in(signed, value) || lies_in(unsigned, value);
    let is_short_shift = || lies_in(Range::unsigned(5), operands[1]);
    match function.opcode(value) {
        Opcode::Phi => lies_in(signed, value),
        Opcode::Pure(op) => match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select => suffices(),
            Op::Shl => is_short_shift() && suffices(),
            Op::AShr => is_short_shift() && all_lie_in(signed) && suffices(),
            Op::LShr => is_short_shift() && all_lie_in(unsigned) && suffices(),
            Op::UDiv | Op::URem | Op::UMin | Op::UMax => all_lie_in(unsigned) && suffices(),
            // The one quotient that overflows is left out.
            Op::SDiv | Op::SRem | Op::SMin | Op::SMax => {
                all_lie_in(Range::new(-signed.high, signed.high)) && suffices()
            }
            // Sign extension keeps the unsigned order too.
            Op::ICmp(_) | Op::SIToFP => all_lie_in(signed),
            Op::UIToFP => all_lie_in(unsigned),
            _ => false,
        },
        _ => false,
    }
}

/// The same operation on low halves. A phi keeps its wide inputs until they have twins too.
fn build_twin(function: &mut Function, value: Value) -> Value {
    let (opcode, ty) = (function.opcode(value), function.ty(value));
    let mut operands = SmallVec::<[Value; 3]>::from_slice(function.operands(value));
    let mut builder = Builder::before(function, value);
    for operand in operands.iter_mut().filter(|_| opcode != Opcode::Phi) {
        *operand = low_half(&mut builder, *operand);
    }
    builder.emit(
        opcode,
        if ty == Type::I64 { Type::I32 } else { ty },
        &operands,
    )
}

fn low_half(builder: &mut Builder, value: Value) -> Value {
    let extended = builder
        .matches(value, Op::ZExt)
        .or(builder.matches(value, Op::SExt));
    match (builder.as_bits(value), extended) {
        _ if builder.ty(value) != Type::I64 => value,
        (Some(bits), _) => builder.bits(Type::I32, bits),
        (_, Some([word])) if builder.ty(word) == Type::I32 => word,
        _ => builder.emit(Op::Trunc, Type::I32, &[value]),
    }
}

/// Legalization widens bytes and halves for each operation anew. This skips the widenings that
/// give a word back as it was, and returns whether there were any.
pub fn keep_words(function: &mut Function) -> bool {
    let word_of = |function: &Function, value| {
        let [narrow] = (function.matches(value, Op::SExt)).or(function.matches(value, Op::ZExt))?;
        let [word] = function.matches(narrow, Op::Trunc)?;
        ([word, value].map(|each| function.ty(each)) == [Type::I32; 2])
            .then(|| (word, function.ty(narrow).bits()))
    };
    if !function
        .values()
        .any(|value| word_of(function, value).is_some())
    {
        return false;
    }
    let (ranges, mut changed) = (Ranges::new(function, &Order::new(function.cfg())), false);
    for value in function.values() {
        let kept = if function.op(value) == Some(Op::SExt) {
            Range::signed
        } else {
            Range::unsigned
        };
        if let Some((word, bits)) = word_of(function, value)
            && ranges.of(function, word).is_within(kept(bits))
        {
            function.replace(value, word);
            changed = true;
        }
    }
    changed
}
