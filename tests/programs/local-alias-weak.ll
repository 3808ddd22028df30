; A local alias names this module's body, even if another object replaces the weak name.
; exit: 1
define weak i32 @hook() { ret i32 1 }
@own_hook = internal alias i32 (), ptr @hook
define i32 @call_default() {
  %r = call i32 @own_hook()
  ret i32 %r
}
