; A constant that is `externally_initialized` need not hold its initializer.
; skip llc: it puts the constant in read-only memory
; exit: 42
@level = externally_initialized constant i32 1
define i32 @ask() {
  %v = load i32, ptr @level
  ret i32 %v
}
