//! `memref.global` becomes `llvm.mlir.global`, and so do the strings and buffers that others need.

use lowering::{emit::MAX_STORED_BYTES, ir::space};
use melior::ir::{Attribute, AttributeLike, Type};
use rustc_hash::FxHashSet;

use crate::{
    failure::Reading,
    layout::shapes::TypeShapes,
    lower::{
        attributes::Stored,
        build::{Builder, Named, set_attribute},
        small_floats::SmallFloat,
        types::{array, converted, element, has_identity_layout, is_complex, memory_space, sizes},
    },
    ops::{
        Parts,
        properties::{FunctionType, Operation, Properties},
        string_attribute, structure,
    },
};

/// Vectors of four words may be read from any variable in LDS, as front ends expect.
const LOCAL_ALIGNMENT: i64 = 16;

/// Makes globals whose names the module does not have.
pub struct Names<'c> {
    module: Operation<'c>,
    taken: FxHashSet<&'c str>,
    count: usize,
}

impl<'c> Names<'c> {
    pub fn new(module: Operation<'c>) -> Self {
        let names =
            structure::children(module).filter_map(|symbol| string_attribute(symbol, "sym_name"));
        Self {
            module,
            taken: names.collect(),
            count: 0,
        }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// Gives a reference to a new global.
    fn add(
        &mut self,
        user: Operation<'c>,
        ty: Type<'c>,
        attributes: &[Named<'_, 'c>],
    ) -> Attribute<'c> {
        let mut names = (self.count..).map(|number| (number, format!("__rust_opt.{number}")));
        let (number, name) = names
            .find(|(_, name)| !self.is_taken(name))
            .expect("the numbers never end");
        self.count = number + 1;
        let b = Builder::before(user).at_end(self.module.entry_of(0).expect("it holds the user"));
        b.symbol(
            "llvm.mlir.global",
            &name,
            &[attributes, &[("global_type", b.of_type(ty))]].concat(),
        );
        b.reference(&name)
    }

    /// Declares a function of one parameter, unless the module has that name.
    pub fn declare(
        &mut self,
        user: Operation<'c>,
        name: &'static str,
        parameter: Type<'c>,
        result: Option<Type<'c>>,
    ) {
        if self.taken.insert(name) {
            let b =
                Builder::before(user).at_end(self.module.entry_of(0).expect("it holds the user"));
            let ty = b.function_type(&FunctionType {
                parameters: vec![parameter],
                result,
                is_variadic: false,
            });
            b.symbol("llvm.func", name, &[("function_type", ty)]);
        }
    }

    /// A string, as C has them.
    pub fn text(&mut self, user: Operation<'c>, text: &[u8]) -> Attribute<'c> {
        let (b, bytes) = (Builder::before(user), [text, &[0]].concat());
        let attributes = [
            ("linkage", b.linkage(true)),
            ("constant", b.unit()),
            ("value", b.text(&bytes)),
        ];
        self.add(user, array(b.integer(8), bytes.len() as u64), &attributes)
    }

    /// A variable in LDS. One that is not defined is what the launch adds, as in LLVM.
    pub fn local(
        &mut self,
        user: Operation<'c>,
        ty: Type<'c>,
        alignment: Option<i64>,
        is_defined: bool,
    ) -> Attribute<'c> {
        let b = Builder::before(user);
        let mut attributes = vec![
            ("linkage", b.linkage(is_defined)),
            ("addr_space", b.number(32, space::LOCAL.into())),
            (
                "alignment",
                b.number(64, alignment.unwrap_or(0).max(LOCAL_ALIGNMENT)),
            ),
        ];
        attributes.extend(is_defined.then(|| ("value", b.parse("#llvm.undef"))));
        self.add(user, ty, &attributes)
    }
}

/// The nested arrays that hold the elements of a static memref.
pub fn storage(memref: Type<'_>) -> Reading<Type<'_>> {
    if !has_identity_layout(memref) {
        return Err(format!("a global cannot have the layout of `{memref}`"));
    }
    let innermost = converted(element(memref))?;
    Ok((sizes(memref).into_iter().rev()).fold(innermost, |inner, size| array(inner, size as u64)))
}

pub fn convert<'c>(global: Operation<'c>, shapes: &mut TypeShapes) -> Reading<()> {
    let (b, memref) = (
        Builder::before(global),
        global.type_property("type").expect("it has a type"),
    );
    let (mut ty, initial) = (storage(memref)?, global.property("initial_value"));
    let is_private =
        string_attribute(global, "sym_visibility").is_some_and(|seen| seen != "public");
    let mut attributes = vec![
        ("linkage", b.linkage(is_private && initial.is_some())),
        ("addr_space", b.number(32, memory_space(memref)?.into())),
    ];
    attributes.extend(global.property("constant").map(|unit| ("constant", unit)));
    let mut alignment = global.property("alignment");
    if let Some(mut value) = initial {
        let held = element(memref);
        let is_plain = !is_complex(held)
            && SmallFloat::of(held).is_none()
            && sizes(memref).iter().min() > Some(&0);
        if value.is_unit() {
            value = b.parse("#llvm.undef");
        } else if !is_plain || value.is_sparse_elements() {
            let shape = shapes.of(ty)?;
            let count = sizes(memref).into_iter().product::<i64>() as u64;
            value = image(b, &Stored::of(value)?, shape.size, count)?;
            alignment = alignment.or(Some(b.number(64, 1 << shape.align_log2)));
            ty = array(b.integer(8), shape.size);
        }
        attributes.push(("value", value));
    }
    attributes.extend(alignment.map(|bytes| ("alignment", bytes)));
    attributes.push(("global_type", b.of_type(ty)));
    let new = b.symbol("llvm.mlir.global", "", &attributes);
    set_attribute(
        new,
        "sym_name",
        global.property("sym_name").expect("it is a symbol"),
    );
    Ok(())
}

/// The bytes of `count` elements as memory holds them, for constants that `llvm` cannot spell.
fn image<'c>(b: Builder<'c>, stored: &Stored, size: u64, count: u64) -> Reading<Attribute<'c>> {
    if stored.bytes.iter().all(|&byte| byte == 0) {
        return Ok(b.parse("#llvm.zero"));
    } else if size > MAX_STORED_BYTES {
        return Err(format!(
            "a module may have at most {MAX_STORED_BYTES} initialized bytes"
        ));
    } else if stored.bytes.len() as u64 == size {
        return Ok(b.text(&stored.bytes));
    }
    let room = (size / count) as usize / (stored.element_size / stored.number_size);
    let pad = |number: &[u8]| {
        number
            .iter()
            .copied()
            .chain(std::iter::repeat(0))
            .take(room)
            .collect::<Vec<_>>()
    };
    let once: Vec<_> = stored
        .bytes
        .chunks(stored.number_size)
        .flat_map(pad)
        .collect();
    Ok(b.text(&once.repeat(size as usize / once.len())))
}
