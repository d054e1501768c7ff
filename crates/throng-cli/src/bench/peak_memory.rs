//! Measures the peak resident set size (RSS) of the process. This is supported only on Linux.

use std::fs;

/// Resets the peak to the current RSS if the system permits it, so that earlier workloads do not count.
pub fn reset_peak_rss() {
    // proc(5) defines the value 5 as "reset the peak resident set size".
    _ = fs::write("/proc/self/clear_refs", "5");
}

/// Returns the peak RSS since the last reset, in MiB.
pub fn read_peak_rss_mib() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: u64 = value.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes / 1024)
}
