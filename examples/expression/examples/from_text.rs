//! The shortest use of the library.

use rust_opt::{Emit, Options, Target, melior::Context};

const SOURCE: &str = "
func.func @axpy(%a: f32, %x: f32, %y: f32) -> f32 {
  %product = arith.mulf %a, %x fastmath<contract> : f32
  %sum = arith.addf %product, %y fastmath<contract> : f32
  return %sum : f32
}";

fn main() -> Result<(), rust_opt::Error> {
    let context = Context::new();
    rust_opt::register(&context);
    let module = rust_opt::parse(&context, "axpy.mlir", SOURCE)?;
    let options = Options::new().target(Target::named("aarch64")?);
    let assembly = rust_opt::compile(&module, &options.emit(Emit::Assembly))?;
    print!("{}", String::from_utf8_lossy(&assembly));
    Ok(())
}
