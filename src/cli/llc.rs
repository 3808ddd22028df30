//! The options that are spelled as `llc` has them.

use mlir_sys::MlirStringRef;
use rust_opt::internal::{
    Options,
    native::{self, RustOptLlcOptions},
    target::Request,
};

pub struct Llc(pub RustOptLlcOptions);

fn text(string: MlirStringRef) -> Option<String> {
    // SAFETY: the command line's strings live as long as the process.
    unsafe { native::text(string) }.map(String::from)
}

impl Llc {
    /// What `--emit` comes to. An option that only `llc` has asks for assembly, as it does there.
    pub fn emit(&self, stated: Option<String>) -> Result<Option<String>, String> {
        let raw = &self.0;
        let only_llcs = [
            raw.architecture,
            raw.relocationModel,
            raw.codeModel,
            raw.floatAbi,
            raw.framePointer,
            raw.level,
        ];
        let implied = only_llcs.into_iter().find_map(text).map(|_| "asm".into());
        match (text(raw.fileType), stated) {
            (Some(kind), _) if kind != "asm" && kind != "obj" => {
                Err(format!("cannot honour -filetype={kind}; choose asm or obj"))
            }
            (Some(kind), Some(stated)) if kind != stated => {
                Err(format!("-filetype={kind} contradicts --emit={stated}"))
            }
            (kind, stated) => Ok(kind.or(stated).or(implied)),
        }
    }

    /// Refuses what our one kind of code does not give, and notes the rest.
    pub fn apply(&self, options: &mut Options) -> Result<(), String> {
        let raw = &self.0;
        let choices: [(_, _, &[&str], _); 5] = [
            ("-O", raw.level, &["0", "1", "2", "3"], "choose 0 to 3"),
            (
                "-relocation-model=",
                raw.relocationModel,
                &["pic", "static", "dynamic-no-pic"],
                "code is always position-independent",
            ),
            (
                "-code-model=",
                raw.codeModel,
                &["small"],
                "there is only the small model",
            ),
            (
                "-float-abi=",
                raw.floatAbi,
                &["default", "hard"],
                "floats have their own registers",
            ),
            (
                "-frame-pointer=",
                raw.framePointer,
                &["none"],
                "give the functions a `frame-pointer` attribute",
            ),
        ];
        for (option, value, served, why) in choices {
            if let Some(value) = text(value).filter(|value| !served.contains(&value.as_str())) {
                return Err(format!("cannot honour {option}{value}: {why}"));
            }
        }
        options.own_sections.functions = raw.functionSections;
        options.own_sections.data = raw.dataSections;
        Ok(())
    }

    pub fn machine(&self, options: &Options) -> Request {
        Request {
            target: options.target,
            triple: text(self.0.triple),
            architecture: text(self.0.architecture).map(|name| name.replace('-', "_")),
            processor: text(self.0.cpu),
            features: text(self.0.features).unwrap_or_default(),
        }
    }
}
