//! Reductions over a wave and over a workgroup.
//!
//! A full wave swaps partial results in a butterfly. That would read inactive lanes in any other,
//! so those go through their active lanes one by one.

use melior::ir::{
    BlockLike, TypeLike, ValueLike,
    attribute::{FlatSymbolRefAttribute, StringAttribute, TypeAttribute},
    operation::OperationLike,
    r#type::FunctionType,
};

use super::{
    EQ, NE, Wave,
    functions::{local_variable, return_from_function, take_body},
};
use crate::ops::Parts;
use crate::{
    lower::{
        build::{element, lane_type},
        expand::rewrite,
    },
    ops::structure,
    walk::properties::{Operand, Properties, attribute_number},
};

type Combine<'a, 'c> = &'a dyn Fn(Operand<'c>, Operand<'c>) -> Operand<'c>;

/// The lanes of one reduction are those whose numbers differ only in these bits.
#[derive(Clone, Copy)]
struct Cluster(u32);

pub fn subgroup_reduce(w: Wave) -> Option<()> {
    let (b, value) = (w.b, w.b.root.input(0));
    let name = combiner(w)?;
    let size = b.root.number("cluster_size").unwrap_or(w.size.into());
    let stride = b.root.number("cluster_stride").unwrap_or(1);
    lane_type(value.r#type()).filter(|_| size * stride <= w.size.into())?;
    let cluster = Cluster(((size - 1) * stride) as u32);
    // Every lane that started reaches a kernel's first block.
    let function = structure::enclosing_function(b.root)?;
    let is_converged = b.root.has("uniform") || b.root.block() == function.entry_of(0);
    let is_full = is_converged && w.has_whole_waves();
    b.replace(&[w.reduce(value, cluster, is_full, &|x, y| b.simple(name, &[x, y]))]);
    Some(())
}

/// Each wave leaves its result in LDS, and then every thread combines them all.
pub fn all_reduce(w: Wave) -> Option<()> {
    const MOST_THREADS: u32 = 1024;
    let (b, value) = (w.b, w.b.root.input(0));
    let (ty, function) = (value.r#type(), structure::enclosing_function(b.root)?);
    lane_type(ty)?;
    let combine: Box<dyn Fn(_, _) -> _> = match combiner(w) {
        Some(name) => Box::new(move |x, y| b.simple(name, &[x, y])),
        None => {
            let callee = [("callee", outline_combiner(w)?.into())];
            Box::new(move |x, y| b.create("func.call", &[x, y], &[ty], &callee).output())
        }
    };
    let own = w.reduce(value, Cluster(w.size - 1), w.has_whole_waves(), &combine);
    if (w.known_thread_count()).is_some_and(|threads| threads <= w.size.into()) {
        b.replace(&[own]);
        return Some(());
    }
    let waves = MOST_THREADS / w.size;
    let buffer = format!("memref<{waves}x{ty}, #gpu.address_space<workgroup>>");
    let buffer = local_variable(
        b,
        function,
        &w.fresh_name("partial"),
        b.parse_type(&buffer),
        None,
        true,
    );
    let wave = w.to_index(w.subgroup_id());
    b.create("memref.store", &[own, buffer, wave], &[], &[]);
    w.barrier();
    let result_of = |wave| b.value("memref.load", &[buffer, wave], ty);
    let (one, count) = (b.index(1), w.to_index(w.subgroup_count()));
    let operands = [one, count, one, result_of(b.index(0))];
    let sum = b.create_with_regions("scf.for", &operands, &[ty], &[], &[&[one.r#type(), ty]]);
    b.fill(sum, 0, |state| {
        let next = combine(state[1], result_of(state[0]));
        b.create("scf.yield", &[next], &[], &[]);
    });
    // The next time round may write the buffer again.
    w.barrier();
    b.replace(&[sum.output()]);
    Some(())
}

/// The operation that the root's `op` names.
fn combiner(w: Wave) -> Option<&'static str> {
    let is_float = element(w.b.root.input(0).r#type()).is_float();
    let names = [
        if is_float { "arith.addf" } else { "arith.addi" },
        if is_float { "arith.mulf" } else { "arith.muli" },
        "arith.minui",
        "arith.minsi",
        "arith.minnumf",
        "arith.maxui",
        "arith.maxsi",
        "arith.maxnumf",
        "arith.andi",
        "arith.ori",
        "arith.xori",
        "arith.minimumf",
        "arith.maximumf",
    ];
    let number = attribute_number(w.b.root.property("op")?);
    names.get(number as usize).copied()
}

/// Makes a function of the root's region, which is needed in several places.
fn outline_combiner(w: Wave) -> Option<FlatSymbolRefAttribute> {
    let (b, ty) = (w.b, w.b.root.input(0).r#type());
    let function = structure::enclosing_function(b.root)?;
    let name = w.fresh_name("combine");
    let signature = FunctionType::new(b.context, &[ty, ty], &[ty]);
    let attributes = [
        ("sym_name", StringAttribute::new(b.context, &name).into()),
        ("function_type", TypeAttribute::new(signature.into()).into()),
        ("sym_visibility", b.attribute("\"private\"")),
    ];
    b.move_before(function);
    let first = take_body(b, b.root, &attributes).entry_of(0);
    b.move_before(b.root);
    let ends = std::iter::successors(first, BlockLike::next_in_region);
    for end in ends.filter_map(|block| block.terminator()) {
        if structure::name(end) == "gpu.yield" {
            rewrite(end, |b| {
                return_from_function(Wave {
                    b,
                    size: w.size,
                    number: w.number,
                })
            });
        }
    }
    Some(FlatSymbolRefAttribute::new(b.context, &name))
}

impl<'c> Wave<'c> {
    fn known_thread_count(self) -> Option<i64> {
        let function = structure::enclosing_function(self.b.root)?;
        let sizes = (self.known_block_size()).filter(|_| function.has_attribute("gpu.kernel"));
        Some(sizes?.into_iter().fold(1, i64::saturating_mul))
    }

    fn has_whole_waves(self) -> bool {
        (self.known_thread_count()).is_some_and(|threads| threads % i64::from(self.size) == 0)
    }

    fn reduce(
        self,
        value: Operand<'c>,
        cluster: Cluster,
        is_full: bool,
        combine: Combine<'_, 'c>,
    ) -> Operand<'c> {
        if is_full {
            return self.butterfly(value, cluster, combine);
        }
        let (b, mask_type) = (self.b, self.int_type(self.size));
        let active = b.value("rocdl.ballot", &[b.bits(self.int_type(1), 1)], mask_type);
        let all = b.bits(mask_type, (1 << self.size) - 1);
        let is_full = b.compare("arith.cmpi", EQ, active, all);
        let choice =
            b.create_with_regions("scf.if", &[is_full], &[value.r#type()], &[], &[&[], &[]]);
        b.fill(choice, 0, |_| {
            let result = self.butterfly(value, cluster, combine);
            b.create("scf.yield", &[result], &[], &[]);
        });
        b.fill(choice, 1, |_| {
            let result = self.lane_by_lane(value, active, cluster, combine);
            b.create("scf.yield", &[result], &[], &[]);
        });
        choice.output()
    }

    fn butterfly(
        self,
        value: Operand<'c>,
        Cluster(bits): Cluster,
        combine: Combine<'_, 'c>,
    ) -> Operand<'c> {
        let lane = self.lane_id();
        let distances = (0..6).map(|bit| 1 << bit).filter(|step| bits & step != 0);
        distances.fold(value, |own, distance| {
            let peer = (self.b).simple("arith.xori", &[lane, self.word(distance.into())]);
            combine(own, self.permute(own, peer).expect("it is a number"))
        })
    }

    fn lane_by_lane(
        self,
        value: Operand<'c>,
        active: Operand<'c>,
        Cluster(bits): Cluster,
        combine: Combine<'_, 'c>,
    ) -> Operand<'c> {
        let (b, lane, flag) = (self.b, self.lane_id(), self.int_type(1));
        let start = [active, value, b.bits(flag, 0)];
        let types = start.map(|each| each.r#type());
        let repeat = b.create_with_regions("scf.while", &start, &types, &[], &[&types, &types]);
        b.fill(repeat, 0, |state| {
            let [left, sum, has_begun] = [state[0], state[1], state[2]];
            let peer = self.resize(b.simple("math.cttz", &[left]), lane.r#type());
            let term = self.read_lane(value, peer).expect("it is a number");
            let distance = b.simple("arith.xori", &[lane, peer]);
            let outside = b.simple(
                "arith.andi",
                &[distance, self.word((!bits & (self.size - 1)).into())],
            );
            let is_ours = b.compare("arith.cmpi", EQ, outside, self.word(0));
            let sum = b.select(is_ours, b.select(has_begun, combine(sum, term), term), sum);
            let has_begun = b.simple("arith.ori", &[has_begun, is_ours]);
            let below = b.simple("arith.subi", &[left, b.bits(types[0], 1)]);
            let left = b.simple("arith.andi", &[left, below]);
            let goes_on = b.compare("arith.cmpi", NE, left, b.bits(types[0], 0));
            b.create("scf.condition", &[goes_on, left, sum, has_begun], &[], &[]);
        });
        b.fill(repeat, 1, |state| {
            b.create("scf.yield", state, &[], &[]);
        });
        repeat.result_at(1).expect("it has three")
    }
}
