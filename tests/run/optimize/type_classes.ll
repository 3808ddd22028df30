; Type-based alias analysis.
; skip amdgpu: it does not use the types

; run: @int_and_float(i32[1] => [7], f32[0.0] => [2.0]) -> 7
; ssa all @int_and_float: no Load
define i32 @int_and_float(ptr %p, ptr %q) {
  store i32 7, ptr %p, !tbaa !10
  store float 2.0, ptr %q, !tbaa !11
  %x = load i32, ptr %p, !tbaa !10
  ret i32 %x
}

; Bytes, a narrower kind of the same type, and another language's types may all be the same memory.
; run: @one_address(i64[0, 0, 0] => [2, 4, 6]) -> 2, 4, 6
define {i64, i64, i64} @one_address(ptr %p) {
  %results = call {i64, i64, i64} @overlapping(ptr %p, ptr %p)
  ret {i64, i64, i64} %results
}

define {i64, i64, i64} @overlapping(ptr %p, ptr %q) noinline {
  store i64 1, ptr %p, !tbaa !12
  store i8 2, ptr %q, !tbaa !13
  %a = load i64, ptr %p, !tbaa !12
  %p1 = getelementptr i64, ptr %p, i64 1
  %q1 = getelementptr i64, ptr %q, i64 1
  store i64 3, ptr %p1, !tbaa !14
  store i64 4, ptr %q1, !tbaa !15
  %b = load i64, ptr %p1, !tbaa !14
  %p2 = getelementptr i64, ptr %p, i64 2
  %q2 = getelementptr i64, ptr %q, i64 2
  store i64 5, ptr %p2, !tbaa !12
  store i64 6, ptr %q2, !tbaa !16
  %c = load i64, ptr %p2, !tbaa !12
  %one = insertvalue {i64, i64, i64} poison, i64 %a, 0
  %two = insertvalue {i64, i64, i64} %one, i64 %b, 1
  %all = insertvalue {i64, i64, i64} %two, i64 %c, 2
  ret {i64, i64, i64} %all
}

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"long", !1, i64 0}
!5 = !{!"any pointer", !1, i64 0}
!6 = !{!"p1 int", !5, i64 0}
!7 = !{!"Simple C++ TBAA"}
!8 = !{!"omnipotent char", !7, i64 0}
!9 = !{!"long long", !8, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!4, !4, i64 0}
!13 = !{!1, !1, i64 0}
!14 = !{!5, !5, i64 0}
!15 = !{!6, !6, i64 0}
!16 = !{!9, !9, i64 0}
