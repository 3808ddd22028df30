//! Compiles a function into this process, and calls it.

use rust_opt::{Jit, JitOptions, melior::Context};

const SOURCE: &str = "
func.func @square(%x: f32) -> f32 attributes {llvm.emit_c_interface} {
  %y = arith.mulf %x, %x : f32
  return %y : f32
}";

fn main() -> Result<(), rust_opt::Error> {
    let context = Context::new();
    let module = rust_opt::parse(&context, "square.mlir", SOURCE)?;
    let (mut x, mut result) = (1.5f32, 0f32);
    // SAFETY: the module has no constructors, and these are the function's types.
    unsafe {
        let jit = Jit::new(&module, &JitOptions::new())?;
        let mut arguments = [(&raw mut x).cast(), (&raw mut result).cast()];
        jit.invoke_packed("square", &mut arguments)?;
    }
    println!("{result}");
    Ok(())
}
