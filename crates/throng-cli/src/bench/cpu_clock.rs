//! Measures the CPU time of the process. On Linux it excludes the threads of a software rasterizer.

use anyhow::Result;
use std::time::Duration;
use std::{fs, io, thread};
use throng_wgpu::offscreen::Gpu;
use throng_wgpu::{Tier, wgpu};

/// The name of the thread that opens the device. The driver's threads inherit it, or name themselves `llvmpipe-N`.
const DEVICE_THREAD_NAME: &str = "swgpu";

/// Opens a device without validation layers or debug labels, such that [`CpuClock`] can identify its threads.
pub fn open_benchmark_gpu(tier: Option<Tier>) -> Result<Gpu> {
    let device_thread = thread::Builder::new().name(DEVICE_THREAD_NAME.into()).spawn(move || {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        descriptor.flags = wgpu::InstanceFlags::empty();
        Gpu::with_instance(wgpu::Instance::new(descriptor), tier)
    })?;
    Ok(device_thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
}

/// A clock of the CPU time of all threads in the process, except for a fixed set.
#[derive(Default)]
pub struct CpuClock {
    excluded_thread_ids: Vec<i32>,
}

impl CpuClock {
    /// Creates a clock that excludes the driver threads that exist now. Without `/proc` it excludes none.
    pub fn excluding_driver_threads() -> Self {
        let mut excluded_thread_ids = Vec::new();
        for task in fs::read_dir("/proc/self/task").into_iter().flatten().flatten() {
            if let Ok(name) = fs::read_to_string(task.path().join("comm"))
                && (name.starts_with(DEVICE_THREAD_NAME) || name.starts_with("llvmpipe"))
                && let Ok(thread_id) = task.file_name().to_string_lossy().parse()
            {
                excluded_thread_ids.push(thread_id);
            }
        }
        Self { excluded_thread_ids }
    }

    pub fn read_time(&self) -> io::Result<Duration> {
        // The threads are read first, because reading a running thread's clock updates its part of the process total.
        let excluded_time: Duration = self.excluded_thread_ids.iter().filter_map(|&id| read_thread_time(id)).sum();
        Ok(read_process_time()?.saturating_sub(excluded_time))
    }
}

/// Returns the user and kernel time of all threads in the process.
#[cfg(unix)]
fn read_process_time() -> io::Result<Duration> {
    Ok(nix::time::ClockId::CLOCK_PROCESS_CPUTIME_ID.now()?.into())
}

/// Returns the user and kernel time of all threads in the process.
#[cfg(windows)]
#[allow(unsafe_code)]
fn read_process_time() -> io::Result<Duration> {
    use windows_sys::Win32::Foundation::FILETIME;
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};
    const NANOSECONDS_PER_TICK: u64 = 100;

    let [mut creation, mut exit, mut kernel, mut user] = [FILETIME { dwLowDateTime: 0, dwHighDateTime: 0 }; 4];
    // SAFETY: The handle of the current process is always valid, and each pointer refers to a local `FILETIME`.
    let status = unsafe { GetProcessTimes(GetCurrentProcess(), &mut creation, &mut exit, &mut kernel, &mut user) };
    if status == 0 {
        return Err(io::Error::last_os_error());
    }

    let to_ticks = |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Ok(Duration::from_nanos((to_ticks(kernel) + to_ticks(user)) * NANOSECONDS_PER_TICK))
}

/// Returns `None` if the thread has exited.
#[cfg(target_os = "linux")]
fn read_thread_time(thread_id: i32) -> Option<Duration> {
    /// The kernel's `CPUCLOCK_PERTHREAD_MASK | CPUCLOCK_SCHED`.
    const THREAD_CLOCK_FLAGS: i32 = 6;

    // This is the clock id that `pthread_getcpuclockid` computes.
    let clock_id = nix::time::ClockId::from_raw((!thread_id << 3) | THREAD_CLOCK_FLAGS);
    clock_id.now().ok().map(Duration::from)
}

#[cfg(not(target_os = "linux"))]
fn read_thread_time(_thread_id: i32) -> Option<Duration> {
    None
}
