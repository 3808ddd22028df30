//! Holds each architecture's processors and features against LLVM's.

use std::fmt::Write;

use bench::tool::describe_failure;
use lowering::{
    Target,
    subtarget::{Features, Subtarget},
};

use crate::invocation::upstream;

fn cpus() -> impl Iterator<Item = (&'static dyn Target, Subtarget)> {
    (lowering::targets().iter()).filter_map(|&target| Some((target, *target.subtarget()?)))
}

/// The names of `llc`'s processors, and of its features.
fn names_in_llvm(target: &dyn Target) -> [Vec<String>; 2] {
    let llc = upstream("llc", "-mattr=help -mtriple").arg(target.identity().triple);
    let help = String::from_utf8(llc.output().stderr).unwrap();
    let (processors, features) = help.split_once("Available features").unwrap();
    [processors, features].map(|list| {
        let rows = list.lines().filter(|row| row.starts_with("  "));
        let names = rows.filter_map(|row| row.split_whitespace().next());
        names.map(String::from).collect()
    })
}

/// That a processor with some more features has all of `implied`, or that it does not.
#[derive(Debug)]
struct Claim {
    processor: String,
    features: String,
    implied: String,
    holds: bool,
}

/// LLVM inlines a function only into one that has all its features.
fn check_claims(target: &dyn Target, claims: &[Claim]) {
    let mut module = format!("target triple = \"{}\"\n", target.identity().triple);
    for (index, claim) in claims.iter().enumerate() {
        let (features, implied) = (&claim.features, &claim.implied);
        let both = format!("{features},{implied}");
        let both = both.trim_matches(',');
        let on = format!("\"target-cpu\"=\"{}\" \"target-features\"", claim.processor);
        writeln!(
            module,
            "define i32 @inner{index}() {on}=\"{both}\" {{ ret i32 1 }}
             define i32 @outer{index}() {on}=\"{features}\" {{
               %r = call i32 @inner{index}()
               ret i32 %r
             }}"
        )
        .unwrap();
    }
    let output = upstream("opt", "-S -passes=inline").stdin(module).output();
    assert!(output.status.success(), "{}", describe_failure(&output));
    let inlined = String::from_utf8(output.stdout).unwrap();
    let is_wrong = |&(index, claim): &(usize, &Claim)| {
        inlined.contains(&format!("call i32 @inner{index}()")) == claim.holds
    };
    let wrong: Vec<_> = claims.iter().enumerate().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn listed(cpu: Subtarget, features: Features) -> String {
    let names = cpu.architecture.names(features);
    Vec::from_iter(names.map(|name| format!("+{name}"))).join(",")
}

#[test]
fn processors_have_the_features_that_llvm_gives_them() {
    for (target, cpu) in cpus() {
        let (architecture, mut claims) = (cpu.architecture, Vec::new());
        let [processors, _] = names_in_llvm(target);
        for processor in processors {
            let mut claim = |implied, holds| {
                claims.push(Claim {
                    processor: processor.clone(),
                    features: String::new(),
                    implied,
                    holds,
                });
            };
            let Some(features) = architecture.processor(&processor) else {
                // LLVM stops at a processor that has only 32 bits.
                claims.push(Claim {
                    processor,
                    features: "+64bit,+64bit-support,-spe".into(),
                    implied: listed(cpu, architecture.baseline),
                    holds: false,
                });
                continue;
            };
            claim(listed(cpu, features), true);
            if !features.contains(architecture.baseline) {
                claim(listed(cpu, architecture.baseline), false);
                continue;
            }
            for name in architecture.names(!(features | architecture.binding)) {
                claim(format!("+{name}"), false);
            }
        }
        check_claims(target, &claims);
    }
}

#[test]
fn each_of_llvms_features_is_known_and_implies_what_we_say() {
    for (target, cpu) in cpus() {
        let ([_, features], mut claims) = (names_in_llvm(target), Vec::new());
        let bare = cpu.with_processor("generic").unwrap();
        for feature in features.iter().map(|name| format!("+{name}")) {
            match bare.with_features(&feature) {
                Ok(more) if more.features == bare.features => {}
                Ok(more) => claims.push(Claim {
                    processor: "generic".into(),
                    features: feature,
                    implied: listed(cpu, more.features),
                    holds: true,
                }),
                Err(why) => assert!(why.contains("asks for"), "{why}"),
            }
        }
        assert!(!claims.is_empty());
        check_claims(target, &claims);
    }
}
