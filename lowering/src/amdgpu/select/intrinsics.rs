//! The instructions that the input names, and results of several words.

use dialects::Type;
use smallvec::SmallVec;

use super::{
    Select,
    sources::{Place, Source},
};
use crate::{
    Result,
    amdgpu::{
        dpp,
        intrinsics::listed_count,
        registers::{SCALAR, VECTOR, class},
        table::{Kind, op},
    },
    ir::{Conduct, GpuOp, Opcode, Value, space},
    mir::{Opcode as Row, Operand, Role, VReg},
};

impl Select<'_, '_> {
    pub(super) fn select_named(&mut self, row: Row, conduct: Conduct) -> Result<Option<VReg>> {
        let (function, root, chip) = (self.function, self.root(), self.state.chip);
        if conduct != Conduct::Writes && !self.is_needed(root) {
            return Ok(None);
        }
        let info = &self.machine.table[usize::from(row.0)];
        let count = (info.operands.iter())
            .take_while(|listed| listed.role != Role::Use)
            .count();
        let (mut rest, mut sources) = (function.operands(root), SmallVec::<[Source; 8]>::new());
        for listed in &info.operands[count..listed_count(info)] {
            let kind = Kind::of(listed);
            let sized = if matches!(kind, Kind::Hidden | Kind::Addend) {
                Kind::of(&info.operands[0])
            } else {
                kind
            };
            let words;
            (words, rest) = rest.split_at(sized.words(chip.wave_size()).into());
            if conduct == Conduct::ReadsTogether {
                let (base, offset) = self.split_offset(words[0], |_, offset| {
                    chip.folds_offset(space::LOCAL, offset)
                });
                sources.extend([
                    Source::vector(self.register(base, VECTOR)),
                    Source::constant(offset),
                ]);
            } else {
                sources.push(self.named_source(kind, words));
            }
        }
        self.check_fields(row, &sources)?;
        if row == op::WAVE_UPDATE_DPP {
            self.forget_old_value(&mut sources);
        }
        self.fit_constant_bus(row, &mut sources, count, false);
        let classes = info.operands[..count]
            .iter()
            .map(|listed| listed.class.expect("a result has a class"));
        let results: SmallVec<[VReg; 2]> =
            classes.map(|class| self.machine.new_vreg(class)).collect();
        let defined = results.iter().map(|&result| Operand::from(result));
        self.emit(
            row,
            defined.chain(sources.iter().map(|source| source.operand())),
        );
        Ok(self.define_words(&results))
    }

    fn named_source(&mut self, kind: Kind, words: &[Value]) -> Source {
        let function = self.function;
        match (kind, words) {
            (_, &[field]) if kind.field_bits().is_some() => self.source(field),
            (Kind::Addend, _) if words.iter().all(|&word| self.is_blank(word)) => {
                Source::constant(0)
            }
            (Kind::Hidden, &[old]) if function.opcode(old) == Opcode::Undefined => {
                Source::vector(self.undefined(class::V32))
            }
            (Kind::Hidden, &[old]) => Source::vector(self.private_register(old, VECTOR)),
            (Kind::Src32, &[word]) => self.source(word),
            (Kind::SSrc32, &[word]) => self.read_first_lane(word),
            (Kind::S32, &[word]) => {
                let word = self.read_first_lane(word);
                Source::scalar(self.place(word, SCALAR, 1))
            }
            _ => Source::vector(self.vector_of(words)),
        }
    }

    /// Where every lane is written, one without a source can take the zero that the bound gives.
    fn forget_old_value(&mut self, sources: &mut [Source]) {
        let [old, _, _, rows, banks, bound] = sources else {
            unreachable!("the row has these operands")
        };
        let is_whole = [rows, banks]
            .iter()
            .all(|mask| mask.as_constant() == Some(15));
        if is_whole
            && (bound.as_constant() == Some(1)
                || self.is_blank(self.function.operand(self.root(), 0)))
        {
            (*old, *bound) = (
                Source::vector(self.undefined(class::V32)),
                Source::constant(1),
            );
        }
    }

    fn is_blank(&self, word: Value) -> bool {
        self.function.as_packed(word) == Some(0) || self.function.opcode(word) == Opcode::Undefined
    }

    fn check_fields(&self, row: Row, sources: &[Source]) -> Result<()> {
        /// A hardware register's field is `number | first bit << 6 | (width - 1) << 11`.
        const MODE: i64 = 1;
        /// Those for rounding, subnormals and NaNs, which the compiler relies on.
        const FLOAT_MODE_BITS: i64 = 10;
        let chip = self.state.chip;
        let field = |index: usize| sources[index].as_constant().expect("a field is a constant");
        match row {
            op::WAVE_UPDATE_DPP if dpp::spell(chip, field(2)).is_none() => Err(self.error(
                format!("{} has no DPP control {:#x}", chip.names().name, field(2)),
            )),
            op::WAVE_S_SETREG if field(0) & 63 != MODE || field(0) >> 6 & 31 < FLOAT_MODE_BITS => {
                Err(self.error("`s.setreg` may set only `MODE`, and none of its first ten bits"))
            }
            _ => Ok(()),
        }
    }

    /// Some words, in consecutive vector registers.
    pub(super) fn vector_of(&mut self, words: &[Value]) -> VReg {
        if let &[word] = words {
            return self.register(word, VECTOR);
        }
        let parts: SmallVec<[Source; 16]> = words.iter().map(|&word| self.source(word)).collect();
        self.collect(VECTOR, &parts)
    }

    /// Gives the root's result if it is one word, and else defines each `Word` of it.
    pub(super) fn define_words(&mut self, results: &[VReg]) -> Option<VReg> {
        let (function, root) = (self.function, self.root());
        let mut words = SmallVec::<[VReg; 16]>::new();
        for &result in results {
            let class = self.machine.registers.class(self.machine.classes[result]);
            let parts = match class.size {
                1 => smallvec::smallvec![result],
                size => self.split(result, class.bank, std::iter::repeat_n(1, size.into())),
            };
            let placed =
                |part| self.place(Source::new(Place::Register(part, class.bank)), VECTOR, 1);
            words.extend(parts.into_iter().map(placed));
        }
        for user in function.users(root) {
            if let Opcode::Gpu(GpuOp::Word(index)) = function.opcode(user) {
                self.define(user, words[usize::from(index)]);
            }
        }
        words
            .first()
            .copied()
            .filter(|_| function.ty(root) != Type::VOID)
    }
}
