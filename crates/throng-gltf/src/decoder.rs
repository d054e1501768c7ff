//! Runs third-party decoders on untrusted input: converts their panics to errors, and runs them in parallel.

use crate::error::ErrorKind;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    /// True while the current thread is inside [`catch_decoder_panic`].
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Wraps the process's panic hook so that it prints nothing for a panic inside a decoder.
///
/// Such a panic is returned as an error, but the hook runs before the panic is caught. All other panics still reach
/// the previous hook.
pub fn silence_decoder_panics() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic_info| {
        if !IS_DECODING.get() {
            previous_hook(panic_info);
        }
    }));
}

/// Runs `decode`, and reports a panic as malformed data of `format`. `decode` must not mutate state that outlives
/// it, because a panic could leave that state inconsistent.
pub(crate) fn catch_decoder_panic<T>(
    format: &'static str,
    decode: impl FnOnce() -> Result<T, ErrorKind>,
) -> Result<T, ErrorKind> {
    let was_decoding = IS_DECODING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    result.unwrap_or_else(|_| Err(ErrorKind::malformed(format, "the decoder panicked")))
}

/// Applies `run_job` to each of `jobs`, in parallel with the `threads` feature. Results are in the order of `jobs`.
pub(crate) fn map_in_parallel<J: Sync, T: Send>(jobs: &[J], run_job: impl Fn(&J) -> T + Sync) -> Vec<T> {
    #[cfg(feature = "threads")]
    if jobs.len() > 1 {
        use rayon::prelude::*;
        return jobs.par_iter().with_max_len(1).map(&run_job).collect();
    }
    jobs.iter().map(run_job).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoder_panic_is_returned_as_error() {
        let result = catch_decoder_panic("Draco", || Ok(Vec::<u8>::new().remove(0)));
        assert_eq!(result.unwrap_err().to_string(), "invalid Draco data: the decoder panicked");
        assert!(!IS_DECODING.get());
    }
}
