//! A function for each operation of ours. `dialects/build/builders.rs` writes them from ODS.

use dialects::Flags;
use melior::ir::{
    Attribute, Identifier, Location, Operation, Type, Value, ValueLike,
    operation::{OperationBuilder, OperationLike},
};

use crate::{native, ops::borrow_context, register};

include!(env!("RUST_OPT_BUILDERS"));

/// Like MLIR's own builders, it leaves the checking of types to the verifier.
fn build<'c>(
    name: &str,
    operands: &[Value<'c, '_>],
    result: Type<'c>,
    flags: Flags,
    switches: &[(&str, bool)],
    location: Location<'c>,
) -> Operation<'c> {
    let context = borrow_context(location.context());
    // An operation of a dialect that is not loaded would drop its flags.
    if !context.is_registered_operation(name) {
        register(context);
    }
    let mut builder = OperationBuilder::new(name, location)
        .add_operands(operands)
        .add_results(&[result]);
    for &(switch, _) in switches.iter().filter(|&&(_, is_on)| is_on) {
        let attribute = (Identifier::new(context, switch), Attribute::unit(context));
        builder = builder.add_attributes(&[attribute]);
    }
    let operation = builder.build().expect("nothing is inferred");
    // SAFETY: the operation is alive, and has no other owner.
    unsafe { native::rustOptSetFlags(operation.to_raw(), flags.bits()) };
    operation
}
