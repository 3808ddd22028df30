//! What a function asks of its frame, its entry and its exits.

/// Each field's greatest value protects the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Protections {
    pub guard: Guard,
    /// The stack must be touched this many bytes apart as it grows, so that no guard page is skipped.
    pub probe_interval: Option<u32>,
    pub frame_pointer: Functions,
    /// Nothing may be kept below the stack pointer.
    pub shuns_red_zone: bool,
    pub signed_return: Functions,
    /// Wherever an indirect branch may go, an instruction says so.
    pub has_landing_pads: bool,
    /// The object says that its returns match its calls, which ours always do.
    pub suits_shadow_stack: bool,
}

/// When a stack protector's value lies above the frame's memory, and is checked on the way out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    #[default]
    Never,
    /// If any of the frame is still memory once the function is optimized.
    IfExposed,
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Functions {
    #[default]
    None,
    NonLeaf,
    All,
}

impl Functions {
    pub fn includes(self, is_leaf: bool) -> bool {
        self == Self::All || self == Self::NonLeaf && !is_leaf
    }
}

impl Protections {
    pub const LEAST_PROBE_INTERVAL: u32 = 1024;

    /// An inlined function's memory keeps its protection in the caller's frame.
    pub fn inherit(&mut self, callee: Self) {
        self.guard = self.guard.max(callee.guard);
        let intervals = [self.probe_interval, callee.probe_interval];
        self.probe_interval = intervals.into_iter().flatten().min();
    }
}
