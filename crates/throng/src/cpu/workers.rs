//! Distribution of independent jobs over an optional thread pool.

use super::SimdLevel;
use fearless_simd::Level;

/// The estimated work, in nanoseconds, that justifies one more thread. Waking a thread and waiting for it takes 30 to
/// 60 microseconds.
#[cfg(feature = "threads")]
const MIN_NANOSECONDS_PER_THREAD: usize = 100_000;

/// The SIMD level and the threads that a scene uses.
pub(crate) struct Workers {
    /// The instruction set for all kernels.
    pub simd: Level,
    /// The threads in addition to the calling thread. `None` if all work runs on the calling thread.
    #[cfg(feature = "threads")]
    thread_pool: Option<rayon::ThreadPool>,
}

impl Default for Workers {
    /// Uses the fastest SIMD level and no additional threads.
    fn default() -> Self {
        Self {
            simd: SimdLevel::available()[0].level,
            #[cfg(feature = "threads")]
            thread_pool: None,
        }
    }
}

impl Workers {
    /// Replaces the thread pool. `thread_count` includes the calling thread, so 0 and 1 both remove the pool.
    #[cfg(feature = "threads")]
    pub fn set_thread_count(&mut self, thread_count: usize) -> Result<(), crate::error::Error> {
        if thread_count <= 1 {
            self.thread_pool = None;
            return Ok(());
        }
        let thread_pool = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count - 1)
            .thread_name(|thread_index| format!("throng-{thread_index}"))
            .build()
            .map_err(|error| crate::error::Error::ThreadPool { thread_count, message: error.to_string() })?;
        self.thread_pool = Some(thread_pool);
        Ok(())
    }

    /// Calls `run_job` for every element of `jobs`, in any order, and returns when all calls have finished.
    ///
    /// `estimated_nanoseconds` is the total cost of the jobs on one thread. It decides how many threads are used.
    #[cfg_attr(not(feature = "threads"), allow(unused_variables))]
    pub fn run_jobs<Job>(
        &self,
        estimated_nanoseconds: usize,
        jobs: impl Iterator<Item = Job> + Send,
        run_job: impl Fn(Job) + Sync,
    ) {
        #[cfg(feature = "threads")]
        if let Some(thread_pool) = &self.thread_pool {
            let useful_thread_count = estimated_nanoseconds / MIN_NANOSECONDS_PER_THREAD;
            let worker_count = useful_thread_count.min(thread_pool.current_num_threads());
            if worker_count > 0 {
                run_in_parallel(thread_pool, worker_count, jobs, run_job);
                return;
            }
        }
        jobs.for_each(run_job);
    }
}

/// Runs `jobs` on the calling thread and on `worker_count` threads of `thread_pool`.
///
/// All threads pop jobs from one queue. The calling thread starts immediately, so a worker that wakes late adds little
/// latency.
#[cfg(feature = "threads")]
fn run_in_parallel<Job>(
    thread_pool: &rayon::ThreadPool,
    worker_count: usize,
    jobs: impl Iterator<Item = Job> + Send,
    run_job: impl Fn(Job) + Sync,
) {
    let queue = std::sync::Mutex::new(jobs);
    // The lock is released when this closure returns, before the job runs.
    let pop_job = || queue.lock().ok()?.next();
    let drain_queue = || {
        while let Some(job) = pop_job() {
            run_job(job);
        }
    };
    thread_pool.in_place_scope(|scope| {
        for _ in 0..worker_count {
            scope.spawn(|_| drain_queue());
        }
        drain_queue();
    });
}
