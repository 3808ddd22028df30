//! Loads neighbouring bytes and halves of global memory as one word, at any alignment.

use dialects::{Op, Type};

use crate::{
    analysis::Location,
    ir::{Access, AliasClass, Builder, Function, Opcode, Value, space},
};

struct Part {
    load: Value,
    location: Location,
    /// Its place in the block.
    time: usize,
}

/// Returns whether anything changed.
pub fn merge_loads(function: &mut Function) -> bool {
    let (mut parts, mut changed) = (Vec::<Part>::new(), false);
    for block in function.blocks().collect::<Vec<_>>() {
        let (mut next, mut time) = (function.first(block), 0);
        while let Some(value) = next {
            (next, time) = (function.next(value), time + 1);
            let opcode = function.opcode(value);
            if matches!(opcode, Opcode::Pure(_)) {
                continue;
            }
            match (opcode, Location::of(function, value)) {
                (Opcode::Load(_), Some(location)) => {
                    let is_narrow = matches!(function.ty(value).bits(), 8 | 16);
                    if is_narrow && location.space == space::GLOBAL {
                        parts.push(Part {
                            load: value,
                            location,
                            time,
                        });
                    }
                }
                (_, Some(location)) if matches!(location.space, space::LOCAL | space::PRIVATE) => {}
                _ => changed |= merge_run(function, &mut parts),
            }
        }
    }
    changed
}

/// Nothing writes global memory between these loads.
fn merge_run(function: &mut Function, parts: &mut Vec<Part>) -> bool {
    parts.sort_by_key(|part| (part.location.base, part.location.offset));
    let (mut rest, mut changed) = (&parts[..], false);
    while let [first, _, ..] = rest {
        let (mut count, mut bytes) = (0, 0);
        while let Some(Part { location, .. }) = rest.get(count)
            && location.base == first.location.base
            && location.offset == first.location.offset.wrapping_add(bytes)
            && bytes < 4
        {
            (count, bytes) = (count + 1, bytes + i64::from(location.size));
        }
        if bytes == 4 {
            load_word(function, &rest[..count]);
            changed = true;
        }
        rest = &rest[if bytes == 4 { count } else { 1 }..];
    }
    parts.clear();
    changed
}

fn load_word(function: &mut Function, parts: &[Part]) {
    let Location { base, offset, .. } = parts[0].location;
    let access = function
        .opcode(parts[0].load)
        .access()
        .expect("it is a load");
    let earliest = parts
        .iter()
        .min_by_key(|part| part.time)
        .expect("there are parts");
    let mut b = Builder::before(function, earliest.load);
    let address = b.offset(base, offset);
    let word = b.load(
        Type::I32,
        address,
        Access {
            class: AliasClass::ANY,
            ..access
        },
    );
    for part in parts {
        let mut b = Builder::before(function, part.load);
        let ty = b.ty(part.load);
        let moved = b.binary_int(
            Op::LShr,
            word,
            8 * part.location.offset.wrapping_sub(offset),
        );
        let mut narrow = b.resize(moved, Type::int(ty.bits()), Op::ZExt);
        if b.ty(narrow) != ty {
            narrow = b.emit(Op::Bitcast, ty, &[narrow]);
        }
        function.replace(part.load, narrow);
    }
}
