//! Loops whose bounds are at the ends of their types, and branches. They may hold whole episodes.

use super::{BIT, Index, Integer, Lanes, Writer, join};

const HASH: super::Element = Integer(64);

impl Writer {
    /// An episode of control flow, which hashes the counters that it meets.
    pub(super) fn loops(&mut self) {
        let start = self.input(&[], HASH).name;
        let name = self.control(&start, 0);
        self.observe(&Lanes {
            name,
            element: HASH,
            shape: vec![],
        });
    }

    fn control(&mut self, hash: &str, nesting: usize) -> String {
        match self.below(10) {
            0..=3 => self.counted_loop(hash, nesting),
            4..=5 => self.affine_loop(hash, nesting),
            6 => self.while_loop(hash, nesting),
            7 => self.parallel_loop(hash),
            _ => self.choice(hash, nesting),
        }
    }

    fn mix(&mut self, hash: &str, name: &str, element: super::Element) -> String {
        let term = self.convert(
            &Lanes {
                name: name.into(),
                element,
                shape: vec![],
            },
            HASH,
        );
        let prime = self.value("arith.constant 1000003 : i64");
        let scaled = self.value(format!("arith.muli {hash}, {prime} : i64"));
        self.value(format!("arith.addi {scaled}, {term} : i64"))
    }

    /// What a region does with the hash, up to its terminator.
    fn body(&mut self, hash: &str, nesting: usize) -> String {
        match self.below(6) {
            0 if nesting == 0 => self.episode(),
            1 if nesting < 2 => return self.control(hash, nesting + 1),
            _ => {}
        }
        hash.into()
    }

    fn counted_loop(&mut self, hash: &str, nesting: usize) -> String {
        let ty = self.pick(&[Integer(8), Integer(16), Integer(32), Integer(64), Index]);
        let (is_unsigned, half) = (self.chance(35), 1_i128 << (ty.bits() - 1));
        let (least, most) = if is_unsigned {
            (0, 2 * half - 1)
        } else {
            (-half, half - 1)
        };
        let step = self.pick(&[1, 1, 2, 3, 7, half / 4 + 1, half / 2, half - 1]);
        // With no trips, the upper bound may be below the lower.
        let length = (step * i128::from(self.between(-1, 9)) - self.rng.i128(0..step))
            .clamp(least - most, most - least);
        let near = self.pick(&[least, most, 0, half]) + i128::from(self.between(-3, 3));
        let from = (near - self.pick(&[0, length]))
            .clamp(least.max(least - length), most.min(most - length));
        let [from, to, step] =
            [from, from + length, step].map(|each| self.integer(each as i64, ty));

        let (counter, carried) = (self.name(), self.name());
        let body = self.aside(|writer| {
            let mut hash = writer.mix(&carried, &counter, ty);
            if writer.chance(30) {
                let division =
                    writer.pick(&["ceildivsi", "floordivsi", "ceildivui", "remsi", "divui"]);
                let divisor = writer.pick(&[2, 3, -2, -7, 64]);
                let divisor = writer.integer(divisor, ty);
                let quotient =
                    writer.value(format!("arith.{division} {counter}, {divisor} : {ty}"));
                hash = writer.mix(&hash, &quotient, ty);
            }
            let hash = writer.body(&hash, nesting);
            writer.line(format!("scf.yield {hash} : i64"));
        });
        let unsigned = if is_unsigned { "unsigned " } else { "" };
        let range = format!("{counter} = {from} to {to} step {step}");
        self.value(format!(
            "scf.for {unsigned}{range} iter_args({carried} = {hash}) -> i64 : {ty} {{\n{body}}}"
        ))
    }

    /// An affine function of `d0`, which may be negative before it is divided.
    fn expression(&mut self) -> String {
        let linear = format!(
            "d0 * {} + {}",
            self.pick(&[1, 1, 2, -1, -3]),
            self.between(-9, 9)
        );
        match self.pick(&["", "floordiv", "ceildiv", "mod"]) {
            "" => linear,
            division => format!("({linear}) {division} {}", self.between(2, 5)),
        }
    }

    fn affine_loop(&mut self, hash: &str, nesting: usize) -> String {
        let origin = self.pick(&[0, -5, (1 << 31) - 2, -(1 << 40), i64::MAX / 8]);
        let bound = |writer: &mut Self, low, high| {
            join((0..writer.between(1, 2)).map(|_| format!("s0 + {}", writer.between(low, high))))
        };
        let (from, to, step) = (bound(self, -4, 1), bound(self, -1, 7), self.between(1, 3));
        // Only a constant is a symbol inside any other region.
        let symbol = match self.depth + nesting {
            1 => self.index(origin),
            _ => self.value(format!("arith.constant {origin} : index")),
        };
        let (counter, carried) = (self.name(), self.name());
        let body = self.aside(|writer| {
            let operation = writer.pick(&["apply", "min", "max"]);
            let results =
                join((0..if operation == "apply" { 1 } else { 2 }).map(|_| writer.expression()));
            let value = writer.value(format!(
                "affine.{operation} affine_map<(d0) -> ({results})>({counter})"
            ));
            let mut hash = writer.mix(&carried, &value, Index);
            if writer.chance(40) {
                let place = format!(
                    "%pool_i64[{counter} mod 7 + 900] : {}",
                    super::pool_type(HASH)
                );
                let old = writer.value(format!("affine.load {place}"));
                hash = writer.mix(&hash, &old, HASH);
                writer.line(format!("affine.store {hash}, {place}"));
            }
            let hash = writer.body(&hash, nesting);
            writer.line(format!("affine.yield {hash} : i64"));
        });
        let [from, to] =
            [from, to].map(|bounds| format!("affine_map<()[s0] -> ({bounds})>()[{symbol}]"));
        self.value(format!("affine.for {counter} = max {from} to min {to} step {step} iter_args({carried} = {hash}) -> i64 {{\n{body}}}"))
    }

    /// Its counter wraps on the way to the end.
    fn while_loop(&mut self, hash: &str, nesting: usize) -> String {
        let ty = self.pick(&[Integer(8), Integer(32), Integer(64)]);
        let (step, trips) = (self.pick(&[1, -1, 3]), self.between(0, 6));
        let from = self
            .pick(&[0, i64::MIN >> (64 - ty.bits())])
            .wrapping_add(self.between(-3, 3));
        let [from, to, step] =
            [from, from.wrapping_add(step * trips), step].map(|each| self.integer(each, ty));
        let [tested, before, counter, carried] = [(); 4].map(|()| self.name());
        let test = self.aside(|writer| {
            let goes_on = writer.value(format!("arith.cmpi ne, {tested}, {to} : {ty}"));
            let hash = writer.mix(&before, &tested, ty);
            writer.line(format!(
                "scf.condition({goes_on}) {hash}, {tested} : i64, {ty}"
            ));
        });
        let body = self.aside(|writer| {
            let (hash, next) = (
                writer.body(&carried, nesting),
                writer.value(format!("arith.addi {counter}, {step} : {ty}")),
            );
            writer.line(format!("scf.yield {next}, {hash} : {ty}, i64"));
        });
        let head = format!(
            "scf.while ({tested} = {from}, {before} = {hash}) : ({ty}, i64) -> (i64, {ty})"
        );
        self.values(
            2,
            format!("{head} {{\n{test}}} do {{\n^bb0({carried}: i64, {counter}: {ty}):\n{body}}}"),
        )
        .remove(0)
    }

    fn parallel_loop(&mut self, hash: &str) -> String {
        let (mut counters, mut bounds) = (Vec::new(), [const { Vec::new() }; 3]);
        for _ in 0..self.between(1, 3) {
            let (from, step) = (
                self.pick(&[0, -3, i64::MIN, i64::MAX - 5]),
                self.between(1, 4),
            );
            let to = from + self.between(0, 5);
            counters.push(self.name());
            for (list, bound) in bounds.iter_mut().zip([from, to, step]) {
                list.push(self.index(bound));
            }
        }
        let body = self.aside(|writer| {
            let term = (counters.iter()).fold(hash.to_owned(), |term, counter| {
                writer.mix(&term, counter, Index)
            });
            let (operator, [a, b]) = (
                writer.pick(&["addi", "xori", "maxsi"]),
                [(); 2].map(|()| writer.name()),
            );
            writer.line(format!(
                "scf.reduce({term} : i64) {{\n^bb0({a}: i64, {b}: i64):"
            ));
            let combined = writer.value(format!("arith.{operator} {a}, {b} : i64"));
            writer.line(format!("scf.reduce.return {combined} : i64\n}}"));
        });
        let [from, to, step] = bounds.map(join);
        self.value(format!("scf.parallel ({}) = ({from}) to ({to}) step ({step}) init ({hash}) -> i64 {{\n{body}}}", join(counters)))
    }

    fn choice(&mut self, hash: &str, nesting: usize) -> String {
        let arm = |writer: &mut Self| {
            writer.aside(|writer| {
                let tag = writer.input(&[], HASH);
                let hash = writer.mix(hash, &tag.name, HASH);
                let hash = writer.body(&hash, nesting);
                writer.line(format!("scf.yield {hash} : i64"));
            })
        };
        if self.chance(50) {
            let condition = self.convert(
                &Lanes {
                    name: hash.into(),
                    element: HASH,
                    shape: vec![],
                },
                BIT,
            );
            let (then, otherwise) = (arm(self), arm(self));
            return self.value(format!(
                "scf.if {condition} -> i64 {{\n{then}}} else {{\n{otherwise}}}"
            ));
        }
        const CASES: [i64; 6] = [0, 1, -1, 1 << 32, (1 << 32) + 1, -(1 << 62)];
        let chosen = self.pick(&CASES);
        let (value, mut arms) = (self.index(chosen), String::new());
        for case in self.subset(CASES.len()) {
            arms += &format!("case {} {{\n{}}}\n", CASES[case], arm(self));
        }
        let default = arm(self);
        self.value(format!(
            "scf.index_switch {value} -> i64\n{arms}default {{\n{default}}}"
        ))
    }
}
