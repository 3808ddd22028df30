//! The conditions that comparisons name.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::{Result, fail, number::Type};

/// `order` is `None` if an operand is NaN.
pub fn holds(condition: &str, order: Option<Ordering>) -> Result<bool> {
    Ok(match condition {
        "f" => false,
        "t" | "tru" => true,
        "o" => order.is_some(),
        "u" => order.is_none(),
        "eq" => order == Some(Equal),
        "lt" => order == Some(Less),
        "gt" => order == Some(Greater),
        "le" => matches!(order, Some(Less | Equal)),
        "ge" => matches!(order, Some(Greater | Equal)),
        "lg" | "ne" => matches!(order, Some(Less | Greater)),
        _ => match condition.strip_prefix('n') {
            Some(opposite) => !holds(opposite, order)?,
            None => fail!("the condition is not emulated"),
        },
    })
}

/// The bit of `v_cmp_class`'s mask that a float answers to.
pub fn class_bit(ty: Type, bits: u64) -> u32 {
    let number = ty.float(bits);
    if number.is_nan() {
        return u32::from(!ty.is_signaling(bits));
    }
    let magnitude = [
        number == 0.0,
        ty.is_subnormal(number),
        number.is_finite(),
        true,
    ];
    let rank = magnitude
        .iter()
        .position(|&holds| holds)
        .unwrap_or_default() as u32;
    if number.is_sign_negative() {
        5 - rank
    } else {
        6 + rank
    }
}
