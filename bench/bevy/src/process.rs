//! The CPU time and memory of the process, on Linux.

use std::ffi::CStr;
use std::fs;

/// The name of the thread that opens the device. A software driver's threads inherit it, or are named `llvmpipe-N`.
pub const DRIVER_THREAD_NAME: &CStr = c"swgpu";

/// Renames the calling thread.
pub fn set_thread_name(name: &CStr) {
    // SAFETY: `PR_SET_NAME` reads one NUL-terminated string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// Measures the CPU time of the process, without the threads of a software driver.
pub struct CpuClock {
    driver_clock_ids: Vec<libc::clockid_t>,
}

impl CpuClock {
    /// Finds the driver threads that exist now. A hardware driver's threads are part of the cost, so they are kept.
    pub fn new(is_software_driver: bool) -> Self {
        let tasks = fs::read_dir("/proc/self/task").expect("Linux lists the process's threads").flatten();
        let driver_clock_ids = tasks.filter_map(|task| {
            let name = fs::read_to_string(task.path().join("comm")).ok()?;
            let thread_id: i32 = task.file_name().to_str()?.parse().ok()?;
            let is_driver = name.as_bytes().starts_with(DRIVER_THREAD_NAME.to_bytes()) || name.starts_with("llvmpipe");
            // This is the kernel's encoding of a thread's CPU clock, as `pthread_getcpuclockid` computes it.
            (is_software_driver && is_driver).then_some((!thread_id << 3) | 6)
        });
        Self { driver_clock_ids: driver_clock_ids.collect() }
    }

    /// The CPU time so far, in milliseconds.
    pub fn elapsed_ms(&self) -> f64 {
        let process_ms = read_clock_ms(libc::CLOCK_PROCESS_CPUTIME_ID);
        process_ms - self.driver_clock_ids.iter().map(|&id| read_clock_ms(id)).sum::<f64>()
    }
}

fn read_clock_ms(clock_id: libc::clockid_t) -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writes.
    unsafe { libc::clock_gettime(clock_id, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

/// Returns the peak resident memory of the process, in MiB.
pub fn read_peak_memory() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<usize>().ok()? / 1024)
}
