//! Reads and writes examples. They are our own text, so a mistake in one is a panic.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Definition, Example, Id, Node};
use crate::{
    Denormals, Flags, FloatClasses, FloatCondition, IntCondition, OPS, Op, Signedness, Type,
    costs::{Aarch64Costs, AmdgpuCosts, Costs, PowerPcCosts, X86Costs},
};

/// The costs of the target that an example names.
pub fn costs_named(name: &str) -> &'static dyn Costs {
    match name {
        "aarch64" => &Aarch64Costs,
        "ppc64le" => &PowerPcCosts,
        "x86_64" => &X86Costs,
        "gfx1010" => &AmdgpuCosts::GFX1010,
        "gfx1030" => &AmdgpuCosts::GFX1030,
        _ => panic!("no example has the target {name}"),
    }
}

impl Example {
    pub fn parse(text: &str) -> Self {
        let mut parser = Parser {
            rest: text,
            example: Self::default(),
            known: FxHashMap::default(),
        };
        if parser.eat('[') {
            while !parser.eat(']') {
                match parser.word() {
                    "flush" => parser.example.denormals = Denormals::FLUSH,
                    target => parser.example.target = Some(target.to_owned()),
                }
            }
        }
        for result in parser.list(|parser, _| parser.value(Type::F16)) {
            parser.example.add_result(result);
        }
        assert!(parser.rest.is_empty(), "{text} ends in {}", parser.rest);
        parser.example
    }

    /// The costs of the example's target.
    pub fn costs(&self) -> Option<&'static dyn Costs> {
        self.target.as_deref().map(costs_named)
    }

    fn write(&self, f: &mut fmt::Formatter, value: Id, implied: Type) -> fmt::Result {
        let Node {
            definition,
            ty,
            flags,
            operands,
        } = &self.nodes[value];
        match definition {
            Definition::Input(name) => f.write_str(name)?,
            Definition::Undefined => f.write_str("undef")?,
            Definition::Argument => write!(f, "argument{value}")?,
            Definition::Constant(constant) => {
                let lanes = constant
                    .distinct_lanes()
                    .iter()
                    .map(|&bits| match ty.is_float() {
                        true => ty.format().to_f64(bits).to_string().to_lowercase(),
                        false => ty.signed(bits).to_string(),
                    });
                match &lanes.collect::<Vec<_>>()[..] {
                    [splat] => f.write_str(splat)?,
                    lanes => write!(f, "<{}>", lanes.join(", "))?,
                }
            }
            Definition::Operation(op) => f.write_str(&name_of(*op))?,
        }
        flags
            .names()
            .iter()
            .try_for_each(|flag| write!(f, ".{flag}"))?;
        if *ty != result_type(definition, implied) {
            write!(f, ":{ty}")?;
        }
        if let Definition::Operation(op) = definition {
            for (index, &operand) in operands.iter().enumerate() {
                f.write_str(if index == 0 { "(" } else { ", " })?;
                self.write(f, operand, operand_type(*op, *ty, index))?;
            }
            f.write_str(")")?;
        }
        Ok(())
    }
}

/// The results, without the brackets.
impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, &result) in self.results.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            self.write(f, result, Type::F16)?;
        }
        Ok(())
    }
}

fn name_of(op: Op) -> String {
    match op {
        Op::IsClass(classes) => format!("isclass_{}", classes.bits()),
        _ => format!("{op:?}")
            .to_lowercase()
            .replace('(', "_")
            .replace(')', ""),
    }
}

fn op_named(name: &str) -> Op {
    if let Some(mask) = name.strip_prefix("isclass_") {
        return Op::IsClass(FloatClasses::from_bits_truncate(
            mask.parse().expect("a mask"),
        ));
    }
    (OPS.iter().map(|info| info.op))
        .chain(FloatCondition::ALL.map(Op::FCmp))
        .chain(IntCondition::ALL.map(Op::ICmp))
        .chain([Op::MulWide(Signedness::Unsigned)])
        .find(|&op| name_of(op) == name)
        .unwrap_or_else(|| panic!("no operation is called {name}"))
}

fn type_named(name: &str) -> Type {
    match (name, name.split_once('x')) {
        (_, Some((lanes, element))) => type_named(element).vector(lanes.parse().expect("a count")),
        ("f16", _) => Type::F16,
        ("bf16", _) => Type::BF16,
        ("f32", _) => Type::F32,
        ("f64", _) => Type::F64,
        _ => Type::int(name[1..].parse().expect("a width")),
    }
}

/// The type of a value that states none, where its user implies `implied`.
fn result_type(definition: &Definition, implied: Type) -> Type {
    match definition {
        Definition::Operation(Op::FCmp(_) | Op::ICmp(_) | Op::IsClass(_)) => {
            implied.with_int_lanes(1)
        }
        _ => implied,
    }
}

fn operand_type(op: Op, ty: Type, index: usize) -> Type {
    match (op, index) {
        (Op::FCmp(_) | Op::IsClass(_), _) => ty.with_element(Type::F16.element()),
        (Op::Select, 0) => ty.with_int_lanes(1),
        (Op::Splat, _) | (Op::InsertLane, 1) => ty.scalar(),
        (Op::InsertLane, 2) | (Op::ExtractLane, 1) => Type::I64,
        (Op::Shuffle, 2) => ty.with_int_lanes(32),
        _ => ty,
    }
}

struct Parser<'t> {
    rest: &'t str,
    example: Example,
    known: FxHashMap<Node, Id>,
}

impl<'t> Parser<'t> {
    fn eat(&mut self, punctuation: char) -> bool {
        let rest = self.rest.trim_start().strip_prefix(punctuation);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn word(&mut self) -> &'t str {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        assert!(!word.is_empty(), "a word is missing before {rest:?}");
        self.rest = rest;
        word
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self, usize) -> T) -> Vec<T> {
        let mut items = vec![item(self, 0)];
        while self.eat(',') {
            items.push(item(self, items.len()));
        }
        items
    }

    fn value(&mut self, implied: Type) -> Id {
        let is_vector = self.eat('<');
        let words = match is_vector {
            true => self.list(|parser, _| parser.word()),
            false => vec![self.word()],
        };
        assert!(
            !is_vector || self.eat('>'),
            "`>` is missing before {:?}",
            self.rest
        );
        let stated = self.eat(':').then(|| type_named(self.word()));
        let node = if self.eat('(') {
            self.operation(words[0], stated, implied)
        } else {
            leaf(&words, stated.unwrap_or(implied))
        };
        let example = &mut self.example;
        *self.known.entry(node).or_insert_with_key(|node| {
            example.add(node.definition.clone(), node.ty, node.flags, &node.operands)
        })
    }

    fn operation(&mut self, head: &str, stated: Option<Type>, implied: Type) -> Node {
        let mut parts = head.split('.');
        let op = op_named(parts.next().expect("a name"));
        let flags = parts.map(|name| match name {
            "fast" => Flags::FAST,
            _ => Flags::from_name(&name.to_uppercase()).expect("a flag"),
        });
        let definition = Definition::Operation(op);
        let ty = stated.unwrap_or(result_type(&definition, implied));
        let operands = self.list(|parser, index| parser.value(operand_type(op, ty, index)));
        assert!(
            self.eat(')') && operands.len() == op.info().arity,
            "{head} is malformed"
        );
        Node {
            definition,
            ty,
            flags: flags.collect(),
            operands: operands.into(),
        }
    }
}

fn leaf(words: &[&str], ty: Type) -> Node {
    let bits = |word: &&str| match ty.is_float() {
        true => word.parse().ok().map(|number| ty.format().round(number)),
        false => word
            .parse::<i128>()
            .ok()
            .map(|number| number as u128 & ty.lane_mask()),
    };
    let definition = match words.iter().map(bits).collect() {
        Some(constant) => Definition::Constant(constant),
        None if words == ["undef"] => Definition::Undefined,
        None => Definition::Input(words[0].to_owned()),
    };
    Node {
        definition,
        ty,
        flags: Flags::NONE,
        operands: Default::default(),
    }
}
