//! Values that move between the lanes of a wave, 32 bits at a time.

use std::cmp::Ordering;

use melior::ir::{Type, TypeLike, ValueLike, operation::OperationLike};

use super::{ULT, Wave};
use crate::{
    lower::build::{lane_type, sizes},
    walk::properties::{Operand, Properties, attribute_number},
};

/// Past the first `width` lanes, whose results are all that `gpu` defines, each further group of
/// as many shuffles among itself. So a shuffle of 32 lanes means the same in a wave of 64.
pub fn shuffle(w: Wave) -> Option<()> {
    const STEPS: [&str; 3] = ["arith.xori", "arith.addi", "arith.subi"];
    let b = w.b;
    let [value, offset, width] = [0, 1, 2].map(|index| b.root.input(index));
    let lane = w.lane_id();
    let in_group = w.ones_to_cover(b.simple("arith.subi", &[width, w.word(1)]));
    let own_place = b.simple("arith.andi", &[lane, in_group]);
    let (source, place) = match STEPS.get(attribute_number(b.root.property("mode")?) as usize) {
        Some(step) => (
            b.simple(step, &[lane, offset]),
            b.simple(step, &[own_place, offset]),
        ),
        None => {
            let group = b.simple("arith.xori", &[lane, own_place]);
            (b.simple("arith.addi", &[group, offset]), offset)
        }
    };
    let is_valid = b.compare("arith.cmpi", ULT, place, width);
    let moved = w.permute(value, b.select(is_valid, source, lane))?;
    b.replace(&[moved, is_valid]);
    Some(())
}

pub fn rotate(w: Wave) -> Option<()> {
    let (b, lane) = (w.b, w.lane_id());
    let (offset, width) = (b.root.number("offset")?, b.root.number("width")?);
    let further = b.simple("arith.addi", &[lane, w.word(offset)]);
    let place = b.simple("arith.andi", &[further, w.word(width - 1)]);
    let group = b.simple("arith.andi", &[lane, w.word(-width)]);
    let moved = w.permute(b.root.input(0), b.simple("arith.ori", &[group, place]))?;
    b.replace(&[moved, b.compare("arith.cmpi", ULT, lane, w.word(width))]);
    Some(())
}

pub fn broadcast(w: Wave) -> Option<()> {
    let (b, value) = (w.b, w.b.root.input(0));
    let shared = match b.root.operand_count() {
        1 => w.each_word(value, &|word| b.simple("rocdl.readfirstlane", &[word])),
        _ => w.read_lane(value, b.root.input(1)),
    };
    b.replace(&[shared?]);
    Some(())
}

impl<'c> Wave<'c> {
    /// Each lane gets the value in the lane that it names.
    pub(super) fn permute(self, value: Operand<'c>, lane: Operand<'c>) -> Option<Operand<'c>> {
        let address = self.b.simple("arith.shli", &[lane, self.word(2)]);
        let permute = |word| self.b.simple("rocdl.ds_bpermute", &[address, word]);
        self.each_word(value, &permute)
    }

    /// All lanes name the same one.
    pub(super) fn read_lane(self, value: Operand<'c>, lane: Operand<'c>) -> Option<Operand<'c>> {
        let read = |word| self.b.simple("rocdl.readlane", &[word, lane]);
        self.each_word(value, &read)
    }

    /// The least run of low ones that is not below `number`.
    fn ones_to_cover(self, number: Operand<'c>) -> Operand<'c> {
        let zeros = self.b.simple("math.ctlz", &[number]);
        let shift = self.b.simple("arith.subi", &[zeros, self.word(1)]);
        let most = self.word(i32::MAX.into());
        self.b.simple("arith.shrui", &[most, shift])
    }

    fn each_word(
        self,
        value: Operand<'c>,
        apply: &dyn Fn(Operand<'c>) -> Operand<'c>,
    ) -> Option<Operand<'c>> {
        let (b, ty) = (self.b, value.r#type());
        let (sizes, lane) = (sizes(ty), lane_type(ty).filter(|_| !ty.is_mem_ref())?);
        let bits = i64::from(lane.bits()) * sizes.iter().product::<i64>();
        if ty.is_vector() && (bits > 128 || sizes.len() > 1 || lane.bits() > 32) {
            let row = |index| self.each_word(b.extract(value, &[index]), apply);
            let rows = (0..*sizes.first()?).map(row).collect::<Option<Vec<_>>>()?;
            return Some(b.assemble(ty, &rows));
        }
        let exact = self.int_type(bits as u32);
        let cast = |value: Operand<'c>, to| match value.r#type() == to {
            true => value,
            false if ty.is_index() => b.value("arith.index_cast", &[value], to),
            false => b.value("llvm.bitcast", &[value], to),
        };
        let padded = self.int_type((bits as u32).next_multiple_of(32));
        let whole = self.resize(cast(value, exact), padded);
        let moved = (0..bits).step_by(32).map(|shift| {
            let shift = b.bits(padded, shift as u128);
            let word = self.resize(b.simple("arith.shrui", &[whole, shift]), self.int_type(32));
            b.simple("arith.shli", &[self.resize(apply(word), padded), shift])
        });
        let moved = moved.reduce(|low, high| b.simple("arith.ori", &[low, high]))?;
        Some(cast(self.resize(moved, exact), ty))
    }

    /// An unsigned integer, at another width.
    pub(super) fn resize(self, value: Operand<'c>, ty: Type<'c>) -> Operand<'c> {
        let bits = |ty| lane_type(ty).map(|lane| lane.bits());
        match bits(value.r#type()).cmp(&bits(ty)) {
            Ordering::Less => self.b.value("arith.extui", &[value], ty),
            Ordering::Equal => value,
            Ordering::Greater => self.b.value("arith.trunci", &[value], ty),
        }
    }
}
