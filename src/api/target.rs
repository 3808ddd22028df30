//! A machine, without the back end's view of it.

use std::{fmt, str::FromStr};

use crate::{Error, ErrorKind};

/// A machine to compile for.
#[derive(Clone, Copy)]
pub struct Target(pub(crate) &'static dyn lowering::Target);

impl Target {
    /// The target that `--target` calls `name`, such as `aarch64`, `neoverse-v2`, `native` or
    /// `gfx1100`.
    pub fn named(name: &str) -> Result<Self, Error> {
        let found = crate::target::named(name).map(Self);
        found.map_err(|message| Error::without_location(ErrorKind::Target, message))
    }

    /// The same machine with more features or fewer, listed as for `-mattr`: `+dotprod,-lse`.
    pub fn with_features(self, features: &str) -> Result<Self, Error> {
        let found = crate::target::with_processor(self.0, None, features).map(Self);
        found.map_err(|message| Error::without_location(ErrorKind::Target, message))
    }

    /// Every target.
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        lowering::targets().iter().copied().map(Self)
    }

    /// Its name in `--list-targets`, whichever processor it is for.
    pub fn name(self) -> &'static str {
        self.0.identity().name
    }

    /// LLVM's triple for it.
    pub fn triple(self) -> &'static str {
        self.0.identity().triple
    }

    /// Whether it runs kernels, which a runtime loads from a code object.
    pub fn is_gpu(self) -> bool {
        self.0.identity().is_gpu
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name)
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && self.0.subtarget() == other.0.subtarget()
    }
}

impl Eq for Target {}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
