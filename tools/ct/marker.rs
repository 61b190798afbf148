//! The subject signals to a tracer by writing to these file descriptors, which cannot exist.

/// Start a trace.
pub const BEGIN: i32 = -101;
/// End it.
pub const END: i32 = -102;
/// Report whether the traces since the last report were equal.
pub const REPORT: i32 = -103;
