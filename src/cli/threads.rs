//! Gives every thread a second stack, on which an overflow of its first can be reported.
//!
//! Rust does so for its own threads. MLIR's pool has no hook for it, so the tool stands in for
//! `pthread_create`.

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
};

use libc::{pthread_attr_t, pthread_t};

const SIGNAL_STACK_BYTES: usize = 64 << 10;

type Start = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
type Create =
    unsafe extern "C" fn(*mut pthread_t, *const pthread_attr_t, Start, *mut c_void) -> c_int;

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    start: Start,
    argument: *mut c_void,
) -> c_int {
    let job = Box::into_raw(Box::new((start, argument)));
    // SAFETY: the C library defines this function, and `run` takes this job.
    unsafe {
        let create = libc::dlsym(libc::RTLD_NEXT, c"pthread_create".as_ptr());
        mem::transmute::<*mut c_void, Create>(create)(thread, attributes, run, job.cast())
    }
}

unsafe extern "C" fn run(job: *mut c_void) -> *mut c_void {
    // The pools' threads last as long as the process.
    let stack = libc::stack_t {
        ss_sp: Box::into_raw(Box::<[u8]>::new_uninit_slice(SIGNAL_STACK_BYTES)).cast(),
        ss_flags: 0,
        ss_size: SIGNAL_STACK_BYTES,
    };
    // SAFETY: the stack is never freed, and the job is the box above.
    unsafe {
        libc::sigaltstack(&stack, ptr::null_mut());
        let (start, argument) = *Box::from_raw(job.cast::<(Start, *mut c_void)>());
        start(argument)
    }
}
