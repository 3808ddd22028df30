//! The functions of libc, libm and libgcc that compiled code calls.

use dialects::{Flags, OPS, Op, Type};

use super::{
    Datum, Fault, Lane,
    arithmetic::compute,
    datum::{join, split},
    memory::{Memory, Region},
};
use crate::ir::Signature;

/// The results of calling `name`.
pub(super) fn call(
    memory: &mut Memory,
    name: &str,
    signature: &Signature,
    arguments: &[Datum],
) -> Result<Vec<Datum>, Fault> {
    let arguments = join(arguments, &signature.parameters);
    let ty = match &signature.results[..] {
        [] => Type::I64,
        [result] => result.ty,
        _ => Type::I128,
    };
    let result = if let Some(op) = operation(name) {
        compute(op, ty, Flags::NONE, &arguments.iter().collect::<Vec<_>>())?
    } else if matches!(name, "__powisf2" | "__powidf2") {
        integer_power(&arguments[0], &arguments[1])?
    } else {
        Datum::of(ty, libc(memory, name, &arguments)?.into())
    };
    Ok(match (&signature.results[..], result.defined()) {
        ([], _) => Vec::new(),
        ([_], _) => vec![result],
        (parts, Some(whole)) => split(&whole, parts),
        (parts, None) => (parts.iter())
            .map(|part| Datum::splat(part.ty, Lane::poison(part.ty)))
            .collect(),
    })
}

/// The operation that a function computes. Its signature gives the types.
fn operation(name: &str) -> Option<Op> {
    const LIBGCC: [(&str, Op); 11] = [
        ("__divti", Op::SDiv),
        ("__udivti", Op::UDiv),
        ("__modti", Op::SRem),
        ("__umodti", Op::URem),
        ("__multi", Op::Mul),
        ("__extend", Op::FExt),
        ("__trunc", Op::FTrunc),
        ("__fixuns", Op::FPToUI),
        ("__fix", Op::FPToSI),
        ("__floatun", Op::UIToFP),
        ("__float", Op::SIToFP),
    ];
    let on_doubles = |name: &str| match name {
        "fabs" => Some(Op::FAbs),
        "copysign" => Some(Op::CopySign),
        "sqrt" => Some(Op::Sqrt),
        "fma" => Some(Op::Fma),
        "fmin" => Some(Op::MinNum),
        "fmax" => Some(Op::MaxNum),
        "floor" => Some(Op::Floor),
        "ceil" => Some(Op::Ceil),
        "trunc" => Some(Op::RoundToZero),
        "round" => Some(Op::RoundAway),
        "roundeven" | "rint" | "nearbyint" => Some(Op::RoundEven),
        "scalbn" => Some(Op::Ldexp),
        _ => (OPS.iter().find(|info| info.libm == Some(name))).map(|info| info.op),
    };
    let libgcc = LIBGCC.iter().find(|(prefix, _)| name.starts_with(prefix));
    (libgcc.map(|&(_, op)| op))
        .or_else(|| on_doubles(name))
        .or_else(|| on_doubles(name.strip_suffix('f')?))
}

/// By repeated squaring.
fn integer_power(base: &Datum, exponent: &Datum) -> Result<Datum, Fault> {
    let ty = base.ty;
    let binary = |op, a: &Datum, b: &Datum| compute(op, ty, Flags::NONE, &[a, b]);
    let exponent = exponent
        .ty
        .signed(exponent.lanes[0].used_as("an exponent")?);
    let one = Datum::of(ty, ty.format().one());
    let (mut power, mut square) = (one.clone(), base.clone());
    for bit in 0..32 {
        if exponent.abs() >> bit & 1 == 1 {
            power = binary(Op::FMul, &power, &square)?;
        }
        square = binary(Op::FMul, &square, &square)?;
    }
    if exponent < 0 {
        return binary(Op::FDiv, &one, &power);
    }
    Ok(power)
}

fn libc(memory: &mut Memory, name: &str, arguments: &[Datum]) -> Result<u64, Fault> {
    let argument = |index: usize| Ok(arguments[index].lanes[0].used_as("an argument")? as u64);
    let byte = |memory: &Memory, address: u64| memory.read(address, 1)?[0].used_as("a byte");
    match name {
        "memcpy" | "memmove" => {
            memory.copy(argument(0)?, argument(1)?, argument(2)?)?;
            argument(0)
        }
        "memset" => {
            memory.fill(argument(0)?, arguments[1].lanes[0], argument(2)?)?;
            argument(0)
        }
        "memcmp" | "bcmp" => {
            for offset in 0..argument(2)? {
                let a = byte(memory, argument(0)? + offset)?;
                let b = byte(memory, argument(1)? + offset)?;
                if a != b {
                    return Ok(a.wrapping_sub(b) as u64);
                }
            }
            Ok(0)
        }
        "strlen" => {
            let mut length = 0;
            while byte(memory, argument(0)? + length)? != 0 {
                length += 1;
            }
            Ok(length)
        }
        "malloc" => memory.allocate(Region::Heap, argument(0)?, 4),
        "aligned_alloc" => {
            let align_log2 = argument(0)?.max(16).ilog2() as u8;
            memory.allocate(Region::Heap, argument(1)?, align_log2)
        }
        "calloc" => {
            let size = argument(0)?.saturating_mul(argument(1)?);
            let address = memory.allocate(Region::Heap, size, 4)?;
            memory.fill(address, Lane::default(), size)?;
            Ok(address)
        }
        "free" => match argument(0)? {
            0 => Ok(0),
            address => memory.free(address).map(|()| 0),
        },
        "__atomic_load" => {
            memory.copy(argument(2)?, argument(1)?, argument(0)?)?;
            Ok(0)
        }
        "__atomic_store" => {
            memory.copy(argument(1)?, argument(2)?, argument(0)?)?;
            Ok(0)
        }
        "__atomic_compare_exchange" => {
            let (size, place, expected) = (argument(0)?, argument(1)?, argument(2)?);
            let bits = |address| {
                Ok(memory
                    .read(address, size)?
                    .into_iter()
                    .map(|byte| byte.bits))
            };
            let is_expected = bits(place)?.eq(bits(expected)?);
            match is_expected {
                true => memory.copy(place, argument(3)?, size)?,
                false => memory.copy(expected, place, size)?,
            }
            Ok(is_expected.into())
        }
        "abort" => Err(Fault::Trap),
        _ => Err(Fault::Missing(name.into())),
    }
}
