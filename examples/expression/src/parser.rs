//! Parses `+ - * /`, `|x|`, brackets, numbers and variables, and emits `rarith` as it goes.

use rust_opt::{
    Flags,
    melior::{
        Context,
        dialect::arith,
        ir::{Block, BlockLike, Location, Operation, Type, Value, attribute::FloatAttribute},
    },
    rarith,
};

/// The language lets the compiler fuse and regroup, but keeps infinities and NaNs.
const FLAGS: Flags = Flags::CONTRACT.union(Flags::REASSOC).union(Flags::NSZ);

/// Appends the expression's operations to `block`, whose arguments are `x` and `y`.
pub fn emit<'c, 'b>(
    context: &'c Context,
    block: &'b Block<'c>,
    source: &str,
) -> Result<Value<'c, 'b>, String> {
    let mut parser = Parser {
        context,
        block,
        source,
        rest: source.trim_start(),
    };
    let value = parser.sum()?;
    match parser.rest {
        "" => Ok(value),
        _ => Err(parser.expected("an operator")),
    }
}

pub fn location(context: &Context, offset: usize) -> Location<'_> {
    Location::new(context, "expression", 1, offset + 1)
}

struct Parser<'c, 'b, 's> {
    context: &'c Context,
    block: &'b Block<'c>,
    source: &'s str,
    rest: &'s str,
}

impl<'c, 'b> Parser<'c, 'b, '_> {
    fn sum(&mut self) -> Result<Value<'c, 'b>, String> {
        let mut sum = self.product()?;
        loop {
            let location = self.location();
            let operation = match self.take(&['+', '-']) {
                Some('+') => rarith::addf(sum, self.product()?, FLAGS, location),
                Some(_) => rarith::subf(sum, self.product()?, FLAGS, location),
                None => return Ok(sum),
            };
            sum = self.append(operation);
        }
    }

    fn product(&mut self) -> Result<Value<'c, 'b>, String> {
        let mut product = self.factor()?;
        loop {
            let location = self.location();
            let operation = match self.take(&['*', '/']) {
                Some('*') => rarith::mulf(product, self.factor()?, FLAGS, location),
                Some(_) => rarith::divf(product, self.factor()?, FLAGS, location),
                None => return Ok(product),
            };
            product = self.append(operation);
        }
    }

    fn factor(&mut self) -> Result<Value<'c, 'b>, String> {
        let location = self.location();
        let argument = |index| self.block.argument(index).expect("there are two").into();
        let (x, y) = (argument(0), argument(1));
        let operation = match self.take(&['x', 'y', '(', '|', '-']) {
            Some('x') => return Ok(x),
            Some('y') => return Ok(y),
            Some('(') => return self.sum_until(')'),
            Some('|') => rarith::absf(self.sum_until('|')?, FLAGS, location),
            Some(_) => rarith::negf(self.factor()?, FLAGS, location),
            None => {
                let double = Type::float64(self.context);
                let number = FloatAttribute::new(self.context, double, self.number()?);
                arith::constant(self.context, number.into(), location)
            }
        };
        Ok(self.append(operation))
    }

    fn sum_until(&mut self, end: char) -> Result<Value<'c, 'b>, String> {
        let sum = self.sum()?;
        match self.take(&[end]) {
            Some(_) => Ok(sum),
            None => Err(self.expected(&format!("`{end}`"))),
        }
    }

    fn number(&mut self) -> Result<f64, String> {
        let after = (self.rest).trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let digits = &self.rest[..self.rest.len() - after.len()];
        let number = digits.parse().map_err(|_| self.expected("a value"))?;
        self.rest = after.trim_start();
        Ok(number)
    }

    fn take(&mut self, choices: &[char]) -> Option<char> {
        let next = self.rest.chars().next().filter(|c| choices.contains(c))?;
        self.rest = self.rest[1..].trim_start();
        Some(next)
    }

    fn append(&self, operation: Operation<'c>) -> Value<'c, 'b> {
        let operation = self.block.append_operation(operation);
        operation.result(0).expect("each has a result").into()
    }

    fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    fn location(&self) -> Location<'c> {
        location(self.context, self.offset())
    }

    fn expected(&self, what: &str) -> String {
        format!("expected {what} at column {}", self.offset() + 1)
    }
}
