//! A program that makes a test's calls under qemu. LLVM compiles it, so it follows LLVM's
//! calling convention and not our reading of it.
//!
//! Each call has one array for its arguments, buffers and results, which is written to standard
//! output when the call returns. Guard bytes lie between them.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    process::Output,
};

use anyhow::{Result, bail, ensure};
use bench::{
    machine::Machine,
    tool::{Run, describe_failure},
};
use dialects::Type;
use inkwell::{
    AddressSpace,
    attributes::AttributeLoc,
    builder::Builder,
    context::Context,
    module::Module,
    targets::FileType,
    types::BasicTypeEnum,
    values::{
        AggregateValueEnum, BasicValue, BasicValueEnum, FunctionValue, GlobalValue, PointerValue,
    },
};
use lowering::interpret::{Argument, Datum, Lane};

use super::{
    call::{self, Call, Seen},
    llvm::{Reference, leaf, members},
};

const GUARD_BYTE: u8 = 0x7e;
const ALIGNMENT: usize = 64;

pub struct Driver {
    pub object: PathBuf,
    arrays: Vec<Array>,
}

/// One call's memory.
#[derive(Default)]
struct Array {
    /// What a message calls the call.
    label: String,
    initial: Vec<u8>,
    buffers: Vec<Range<usize>>,
    results: Vec<(Type, Range<usize>)>,
}

impl Array {
    /// Appends guard bytes and then `bytes`, and returns the place of those.
    fn push(&mut self, bytes: &[u8]) -> Range<usize> {
        let start = self.initial.len().next_multiple_of(ALIGNMENT) + ALIGNMENT;
        self.initial.resize(start, GUARD_BYTE);
        self.initial.extend(bytes);
        start..self.initial.len()
    }

    fn read(&self, after: &[u8]) -> Result<Seen> {
        let mut expected = self.initial.clone();
        let mut take = |place: &Range<usize>| {
            let bytes = &after[place.clone()];
            expected[place.clone()].copy_from_slice(bytes);
            Vec::from_iter(bytes.iter().map(|&byte| Lane::exactly(byte.into())))
        };
        let buffers = self.buffers.iter().map(&mut take).collect();
        let result = |(ty, place): &(Type, _)| Datum::repack(&take(place), 8, *ty);
        let results = self.results.iter().map(result).collect();
        ensure!(
            expected == after,
            "{}: bytes outside the buffers changed",
            self.label
        );
        Ok(Seen { results, buffers })
    }
}

impl Driver {
    pub fn build(reference: &Reference, calls: &[Call], folder: &Path) -> Result<Self> {
        let context = reference.context;
        let writer = Writer {
            context,
            module: context.create_module("driver"),
            builder: context.create_builder(),
        };
        let main_type = context.i32_type().fn_type(&[], false);
        let main = writer.module.add_function("main", main_type, None);
        let entry = context.append_basic_block(main, "");
        writer.builder.position_at_end(entry);
        let mut arrays = Vec::new();
        let (held, values) = writer.hold_registers()?;
        for call in calls {
            arrays.push(writer.call(call, reference.function(&call.run.function)?)?);
        }
        arrays.push(writer.release_registers(held, values)?);
        let zero = context.i32_type().const_zero();
        writer.builder.build_return(Some(&zero))?;

        let object = folder.join("driver.o");
        reference.compile(writer.module, FileType::Object, &object)?;
        Ok(Self { object, arrays })
    }

    /// Makes the calls to the functions in `object`.
    pub fn run(&self, machine: Machine, object: &Path) -> Result<Vec<Seen>> {
        let program = object.with_extension("exe");
        machine.link(&[&self.object, object], &program)?;
        self.read(&machine.runner().arg(&program).attempt()?)
    }

    /// What each call did, from the output of the linked program.
    pub fn read(&self, output: &Output) -> Result<Vec<Seen>> {
        let mut rest = &output.stdout[..];
        let mut seen = Vec::new();
        for array in &self.arrays {
            let Some(after) = rest.split_off(..array.initial.len()) else {
                bail!("{} {}", array.label, describe_failure(output));
            };
            seen.push(array.read(after)?);
        }
        ensure!(output.status.success(), "{}", describe_failure(output));
        Ok(seen)
    }
}

/// Writes the driver's IR.
struct Writer<'c> {
    context: &'c Context,
    module: Module<'c>,
    builder: Builder<'c>,
}

/// An [`Array`] that is still growing, and the global that stands for it until it is done.
struct OpenArray<'c> {
    array: Array,
    global: GlobalValue<'c>,
}

/// A value, and where it was loaded from.
type Held<'c> = (BasicValueEnum<'c>, PointerValue<'c>);

impl<'c> Writer<'c> {
    fn open(&self, label: String) -> OpenArray<'c> {
        OpenArray {
            array: Array {
                label,
                ..Array::default()
            },
            global: self.module.add_global(self.context.i8_type(), None, ""),
        }
    }

    fn address(&self, open: &OpenArray<'c>, place: &Range<usize>) -> PointerValue<'c> {
        let offset = self.context.i64_type().const_int(place.start as u64, false);
        let base = open.global.as_pointer_value();
        // SAFETY: one index is right for a byte.
        unsafe { base.const_gep(self.context.i8_type(), &[offset]) }
    }

    /// Defines the array, and writes it to standard output.
    fn close(&self, mut open: OpenArray<'c>) -> Result<Array> {
        open.array.push(&[]);
        let contents = self.context.const_string(&open.array.initial, false);
        let global = self.module.add_global(contents.get_type(), None, "");
        global.set_initializer(&contents);
        global.set_alignment(ALIGNMENT as u32);
        global.set_linkage(inkwell::module::Linkage::Private);
        let address = global.as_pointer_value();
        open.global
            .as_pointer_value()
            .replace_all_uses_with(address);
        // SAFETY: nothing uses it any more.
        unsafe { open.global.delete() };

        let word = self.context.i64_type();
        let pointer = self.context.ptr_type(AddressSpace::default());
        let write = self.module.get_function("write").unwrap_or_else(|| {
            let ty = word.fn_type(&[word.into(), pointer.into(), word.into()], false);
            self.module.add_function("write", ty, None)
        });
        let [stdout, size] = [1, open.array.initial.len()].map(|n| word.const_int(n as u64, false));
        let arguments = [stdout.into(), address.into(), size.into()];
        self.builder.build_call(write, &arguments, "")?;
        Ok(open.array)
    }

    /// Loads enough values to fill every callee-saved register.
    fn hold_registers(&self) -> Result<(OpenArray<'c>, Vec<Held<'c>>)> {
        let mut open = self.open("the check of callee-saved registers".into());
        let (integer, float) = (self.context.i64_type(), self.context.f64_type());
        let kinds: [BasicTypeEnum; 3] = [integer.into(), float.into(), float.vec_type(2).into()];
        let mut values = Vec::new();
        for (ty, byte) in kinds.repeat(18).into_iter().zip(1..) {
            let place = open.array.push(&[byte; 16]);
            let address = self.address(&open, &place);
            let value = self.builder.build_load(ty, address, "")?;
            value.as_instruction_value().map(|i| i.set_volatile(true));
            values.push((value, address));
        }
        Ok((open, values))
    }

    /// Stores the values back, which must change nothing.
    fn release_registers(&self, open: OpenArray<'c>, values: Vec<Held<'c>>) -> Result<Array> {
        for (value, address) in values {
            self.builder
                .build_store(address, value)?
                .set_volatile(true)?;
        }
        self.close(open)
    }

    fn call(&self, call: &Call, original: FunctionValue<'c>) -> Result<Array> {
        let mut open = self.open(call.run.to_string());
        let mut leaves = call.arguments.iter();
        let mut arguments = Vec::new();
        for parameter in original.get_param_iter() {
            arguments.push(
                self.argument(&mut open, parameter.get_type(), &mut leaves)?
                    .into(),
            );
        }
        let callee = self.declare(&call.run.function, original);
        let site = self.builder.build_call(callee, &arguments, "")?;
        if let Some(result) = site.try_as_basic_value().basic() {
            self.keep(&mut open, result)?;
        }
        self.close(open)
    }

    /// A declaration with the attributes that a calling convention reads.
    fn declare(&self, name: &str, original: FunctionValue<'c>) -> FunctionValue<'c> {
        self.module.get_function(name).unwrap_or_else(|| {
            let copy = self.module.add_function(name, original.get_type(), None);
            let parameters = (0..original.count_params()).map(AttributeLoc::Param);
            for place in parameters.chain([AttributeLoc::Return]) {
                for attribute in original.attributes(place) {
                    copy.add_attribute(place, attribute);
                }
            }
            copy
        })
    }

    fn argument(
        &self,
        open: &mut OpenArray<'c>,
        ty: BasicTypeEnum<'c>,
        leaves: &mut std::slice::Iter<Argument>,
    ) -> Result<BasicValueEnum<'c>> {
        if let Some(members) = members(ty) {
            let mut whole = aggregate(ty.const_zero());
            for (member, index) in members.into_iter().zip(0..) {
                let member = self.argument(open, member, leaves)?;
                whole = self.builder.build_insert_value(whole, member, index, "")?;
            }
            return Ok(whole.as_basic_value_enum());
        }
        match leaves.next().expect("each leaf has an argument") {
            Argument::Buffer(bytes) => {
                ensure!(ty.is_pointer_type(), "a buffer is passed as {ty}");
                let place = open.array.push(bytes);
                open.array.buffers.push(place.clone());
                Ok(self.address(open, &place).into())
            }
            Argument::Value(constant) => {
                let ours = leaf(ty)?;
                let lanes = (0..ours.lanes() as usize).map(|lane| constant.lane(lane));
                let place = open.array.push(&call::bytes(ours, lanes));
                Ok(self
                    .builder
                    .build_load(ty, self.address(open, &place), "")?)
            }
        }
    }

    /// Stores each leaf of a result.
    fn keep(&self, open: &mut OpenArray<'c>, value: BasicValueEnum<'c>) -> Result<()> {
        if let Some(members) = members(value.get_type()) {
            return (0..members.len() as u32).try_for_each(|index| {
                let member = self
                    .builder
                    .build_extract_value(aggregate(value), index, "")?;
                self.keep(open, member)
            });
        }
        let ty = leaf(value.get_type())?;
        // LLVM may store the padding of an odd vector too.
        let size = ty.bytes().next_power_of_two() as usize;
        let place = open.array.push(&vec![GUARD_BYTE; size]);
        self.builder
            .build_store(self.address(open, &place), value)?;
        open.array.results.push((ty, place));
        Ok(())
    }
}

fn aggregate(value: BasicValueEnum) -> AggregateValueEnum {
    match value {
        BasicValueEnum::ArrayValue(array) => array.into(),
        other => other.into_struct_value().into(),
    }
}
