//! Constant tensors become globals. Upstream would search the whole module for each one.

use melior::ir::{
    Attribute, AttributeLike, BlockLike, TypeLike, ValueLike,
    attribute::{FlatSymbolRefAttribute, StringAttribute, TypeAttribute},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{self, Builder, Key};
use crate::ops::{
    properties::{Operation, Properties},
    string_attribute,
    structure::{children, descendants, name},
};

pub struct Constants<'c> {
    /// Inserts ahead of all that the module held.
    builder: Builder<'c>,
    taken: FxHashSet<&'c str>,
    next_number: usize,
    by_value: FxHashMap<Key, Attribute<'c>>,
}

impl<'c> Constants<'c> {
    pub fn new(module: Operation<'c>) -> Self {
        let body = edit::body(module).and_then(|body| body.first_operation());
        Self {
            builder: Builder::before(body.expect("it holds a function")),
            taken: (children(module).filter_map(|each| string_attribute(each, "sym_name")))
                .collect(),
            next_number: 0,
            by_value: FxHashMap::default(),
        }
    }

    pub fn move_to_globals(&mut self, function: Operation<'c>) {
        for constant in descendants(function) {
            if name(constant) != "arith.constant" || !constant.output().r#type().is_tensor() {
                continue;
            }
            let (builder, ty) = (Builder::before(constant), constant.output().r#type());
            let symbol = self.global(constant.property("value").expect("it was verified"));
            let buffer_type = [edit::buffer_type(ty, None)];
            let buffer =
                builder.create("memref.get_global", &[], &buffer_type, &[("name", symbol)]);
            edit::replace(
                constant,
                builder.to_tensor(buffer.output(), ty, false).output(),
            );
        }
    }

    fn global(&mut self, value: Attribute<'c>) -> Attribute<'c> {
        let key = value.to_raw().ptr as Key;
        if let Some(&symbol) = self.by_value.get(&key) {
            return symbol;
        }
        let name = loop {
            let name = format!("__constant_{}", self.next_number);
            self.next_number += 1;
            if !self.taken.contains(&*name) {
                break name;
            }
        };
        let context = self.builder.context;
        let attributes = [
            ("sym_name", StringAttribute::new(context, &name).into()),
            (
                "sym_visibility",
                StringAttribute::new(context, "private").into(),
            ),
            (
                "type",
                TypeAttribute::new(edit::buffer_type(value.r#type(), None)).into(),
            ),
            ("initial_value", value),
            ("constant", Attribute::unit(context)),
        ];
        self.builder.create("memref.global", &[], &[], &attributes);
        let symbol = FlatSymbolRefAttribute::new(context, &name).into();
        self.by_value.insert(key, symbol);
        symbol
    }
}
