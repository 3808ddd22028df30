//! What an SSA value may hold.

use std::{fmt, rc::Rc};

use anyhow::{Context, Result, bail, ensure};

use super::syntax::DYNAMIC;

/// A scalar type, with its bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Element {
    Integer(u32),
    Index,
    Float(u32),
}

impl Element {
    pub fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) | Self::Float(bits) => bits,
            Self::Index => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits())
    }

    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    pub fn float(self, bits: u64) -> f64 {
        match self.bits() {
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// A double has bits enough that rounding a sum or a product twice does no harm.
    pub fn of_float(self, value: f64) -> u64 {
        match self.bits() {
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(bits) => write!(f, "i{bits}"),
            Self::Index => write!(f, "index"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}

/// A scalar's bits; none for poison, or what was never written.
pub type Lane = Option<u64>;

/// A scalar, a vector or a tensor, in row-major order.
#[derive(Clone)]
pub struct Array {
    pub element: Element,
    pub shape: Vec<i64>,
    pub lanes: Rc<Vec<Lane>>,
}

/// Every index into a shape, in row-major order.
pub fn points(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> + use<> {
    let shape = shape.to_vec();
    (0..shape.iter().product()).map(move |mut rest: i64| {
        let mut point = shape.clone();
        for size in point.iter_mut().rev() {
            (*size, rest) = (rest % *size, rest / *size);
        }
        point
    })
}

pub fn is_inside(point: &[i64], shape: &[i64]) -> bool {
    point.len() == shape.len()
        && point
            .iter()
            .zip(shape)
            .all(|(at, &size)| (0..size).contains(at))
}

impl Array {
    pub fn new(element: Element, shape: &[i64], lanes: impl IntoIterator<Item = Lane>) -> Self {
        let lanes = Rc::new(Vec::from_iter(lanes));
        assert_eq!(lanes.len() as i64, shape.iter().product::<i64>());
        Self {
            element,
            shape: shape.into(),
            lanes,
        }
    }

    pub fn build(
        element: Element,
        shape: &[i64],
        mut lane: impl FnMut(&[i64]) -> Result<Lane>,
    ) -> Result<Self> {
        let lanes: Result<Vec<_>> = points(shape).map(|point| lane(&point)).collect();
        Ok(Self::new(element, shape, lanes?))
    }

    fn position(&self, point: &[i64]) -> Result<usize> {
        ensure!(
            is_inside(point, &self.shape),
            "{point:?} is outside {:?}",
            self.shape
        );
        let steps = point.iter().zip(&self.shape);
        Ok(steps.fold(0, |position, (at, size)| position * size + at) as usize)
    }

    pub fn at(&self, point: &[i64]) -> Result<Lane> {
        Ok(self.lanes[self.position(point)?])
    }

    pub fn set(&mut self, point: &[i64], lane: Lane) -> Result<()> {
        let position = self.position(point)?;
        Rc::make_mut(&mut self.lanes)[position] = lane;
        Ok(())
    }

    pub fn integer_at(&self, point: &[i64]) -> Result<i64> {
        Ok(self
            .element
            .signed(self.at(point)?.context("it depends on poison")?))
    }
}

/// Whether a lane is on, where there may be no mask.
pub fn is_on(mask: Option<&Array>, point: &[i64]) -> Result<bool> {
    mask.map_or(Ok(true), |mask| Ok(mask.integer_at(point)? != 0))
}

/// A memref. Its offset and strides count elements.
#[derive(Clone)]
pub struct View {
    pub buffer: usize,
    pub element: Element,
    pub offset: i64,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

#[derive(Clone)]
pub enum Value {
    Array(Array),
    View(View),
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl Value {
    pub fn scalar(element: Element, lane: Lane) -> Self {
        Array::new(element, &[], [lane]).into()
    }

    pub fn index(value: i64) -> Self {
        Self::scalar(Element::Index, Some(value as u64))
    }

    pub fn array(&self) -> &Array {
        match self {
            Self::Array(array) => array,
            Self::View(_) => panic!("it is a memref"),
        }
    }

    pub fn view(&self) -> Result<&View> {
        match self {
            Self::View(view) => Ok(view),
            Self::Array(_) => bail!("it is no memref"),
        }
    }

    pub fn lane(&self) -> Lane {
        self.array().lanes[0]
    }

    pub fn integer(&self) -> Result<i64> {
        self.array().integer_at(&[])
    }

    pub fn sizes(&self) -> &[i64] {
        match self {
            Self::Array(array) => &array.shape,
            Self::View(view) => &view.sizes,
        }
    }

    pub fn element(&self) -> Element {
        match self {
            Self::Array(array) => array.element,
            Self::View(view) => view.element,
        }
    }
}

pub fn integers(values: &[Value]) -> Result<Vec<i64>> {
    values.iter().map(Value::integer).collect()
}

/// The numbers of a list in which each [`DYNAMIC`] stands for the next of `dynamic`.
pub fn mixed(mut numbers: Vec<i64>, dynamic: &[Value]) -> Result<Vec<i64>> {
    let holes = numbers.iter_mut().filter(|number| **number == DYNAMIC);
    for (hole, value) in holes.zip(dynamic) {
        *hole = value.integer()?;
    }
    Ok(numbers)
}
