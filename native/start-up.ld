/* Gathers what runs as the tool starts. It is spread thinly over 100 MB of code, all of which the
   kernel would otherwise map in. */
SECTIONS {
  .text.start_up : {
    /* Static constructors, and the options that they make. */
    *(.text.startup .text.startup.* .text.*2cl[0-9]* .text._ZNSt17_Function_handlerIFvRK*)
    /* The registration of dialects. */
    *(.text.*register* .text.*DialectRegistry*)
    /* That of passes, which makes and deletes one of each. */
    *(.text._ZN4mlir*[0-9]create[A-Z]* .text._ZN*4impl*Base*Ev .text.*PassOptions* .text._ZN12_GLOBAL__N_1*D0Ev)
  }
} INSERT BEFORE .text;
