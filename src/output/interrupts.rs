//! Holds back the signals that end a process, for as long as a temporary file exists.
//!
//! A signal mask would not do: it covers one thread, and a signal goes to any.

use std::{
    ffi::c_int,
    mem, ptr,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicI32, Ordering},
    },
};

const SIGNALS: [c_int; 5] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGXFSZ,
];

/// The signal that has arrived, or one of the two values below.
static ARRIVED: AtomicI32 = AtomicI32::new(NOT_DEFERRING);
const NOT_DEFERRING: c_int = -1;
const NONE: c_int = 0;

/// Dropping it restores the host's handlers, and delivers the signal that arrived meanwhile.
pub struct Deferred {
    replaced: Vec<(c_int, libc::sigaction)>,
    _only_one: MutexGuard<'static, ()>,
}

pub fn defer() -> Deferred {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    ARRIVED.store(NONE, Ordering::SeqCst);
    // SAFETY: zeros are a valid action, and `note` does only what a handler may.
    let replace = |signal| unsafe {
        let [mut old, mut new]: [libc::sigaction; 2] = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut old);
        new.sa_sigaction = note as extern "C" fn(c_int) as usize;
        new.sa_flags = libc::SA_RESTART;
        // Under `nohup`, a hangup is no reason to stop.
        (old.sa_sigaction != libc::SIG_IGN).then(|| {
            libc::sigaction(signal, &new, ptr::null_mut());
            (signal, old)
        })
    };
    Deferred {
        replaced: SIGNALS.into_iter().filter_map(replace).collect(),
        _only_one: turn,
    }
}

extern "C" fn note(signal: c_int) {
    // On another thread, this may still be running when the old handlers are back.
    if ARRIVED.swap(signal, Ordering::SeqCst) == NOT_DEFERRING {
        // SAFETY: a handler may raise a signal.
        unsafe { libc::raise(signal) };
    }
}

impl Deferred {
    pub fn have_arrived(&self) -> bool {
        ARRIVED.load(Ordering::SeqCst) != NONE
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        for (signal, old) in &self.replaced {
            // SAFETY: the action is the one that was there.
            unsafe { libc::sigaction(*signal, old, ptr::null_mut()) };
        }
        let signal = ARRIVED.swap(NOT_DEFERRING, Ordering::SeqCst);
        if signal != NONE {
            // SAFETY: the process was sent this signal.
            unsafe { libc::raise(signal) };
        }
    }
}
