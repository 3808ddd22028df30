//! Compiles an expression in `x` and `y` to `double f(double x, double y)`.

#![forbid(unsafe_code)]

mod parser;
mod rule;

use std::{env, error::Error, fs, process::ExitCode};

use rust_opt::{
    Options, Target,
    melior::{
        Context,
        dialect::func,
        ir::{
            Block, BlockLike, Location, Module, Region, RegionLike, Type,
            attribute::{StringAttribute, TypeAttribute},
            r#type::FunctionType,
        },
    },
    rules::Combiner,
};

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [source, target, output] => run(source, target, output),
        _ => Err("usage: expression EXPRESSION TARGET OUTPUT".into()),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(source: &str, target: &str, output: &str) -> Result<(), Box<dyn Error>> {
    let context = Context::new();
    rust_opt::register(&context);
    let target = Target::named(target)?;
    let mut module = translate(&context, source)?;

    let combiner = Combiner::new().rule(rule::DifferenceOfSquares);
    combiner.target(target).run(&mut module)?;
    print!("{}", module.as_operation());

    let object = rust_opt::compile(&module, &Options::new().target(target))?;
    Ok(fs::write(output, object)?)
}

fn translate<'c>(context: &'c Context, source: &str) -> Result<Module<'c>, String> {
    let location = parser::location(context, 0);
    let double = Type::float64(context);
    let body = Block::new(&[(double, location); 2]);
    let result = parser::emit(context, &body, source)?;
    body.append_operation(func::r#return(&[result], location));

    let region = Region::new();
    region.append_block(body);
    let name = StringAttribute::new(context, "f");
    let signature = FunctionType::new(context, &[double; 2], &[double]);
    let signature = TypeAttribute::new(signature.into());
    let function = func::func(context, name, signature, region, &[], location);
    let module = Module::new(Location::unknown(context));
    module.body().append_operation(function);
    Ok(module)
}
