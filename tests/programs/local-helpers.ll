; Local symbols with the names of the runtime's helpers capture none of the compiler's calls.
; skip llc: they do there
; link: shared
; exit: 56
define internal i128 @__divti3(i128 %a, i128 %b) noinline { ret i128 7 }
define internal i128 @__umodti3(i128 %a, i128 %b) noinline { ret i128 7 }
define internal ptr @__tls_get_addr(ptr %p) noinline { ret ptr null }
define internal double @powf64(double %x, double %y) noinline { ret double 0.0 }
define void @pow() { ret void }
@keep = global [4 x ptr] [ptr @__divti3, ptr @__umodti3, ptr @__tls_get_addr, ptr @powf64]

@dividend = global i128 u0x640000000000000003
@divisor = global i128 u0x50000000000000000
@three = global double 3.0
@six = thread_local global i32 6

define i32 @main() {
  %a = load volatile i128, ptr @dividend
  %b = load volatile i128, ptr @divisor
  %twenty = sdiv i128 %a, %b
  %rest = urem i128 %a, %b
  %wide = add i128 %twenty, %rest
  %divided = trunc i128 %wide to i32
  %x = load volatile double, ptr @three
  %power = call double @llvm.pow(double %x, double %x)
  %raised = fptosi double %power to i32
  %own = load volatile i32, ptr @six
  %sum = add i32 %divided, %raised
  %r = add i32 %sum, %own
  ret i32 %r
}
