//! Collects the messages of the Vulkan validation layers and of OpenGL debug output, which wgpu forwards to `log`.

use crate::harness::{Gpu, wgpu};
use std::cell::RefCell;

thread_local! {
    /// The layers report on the thread that made the API call, so each test receives only its own messages.
    static MESSAGES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// A false positive. wgpu forwards messages only in debug mode, in which it also marks each SPIR-V module as translated
/// from WGSL. Older layers, such as version 1.3.239, do not recognize that source language.
const UNKNOWN_SOURCE_LANGUAGE_MESSAGE: &str = "Invalid source language operand: 10";

/// A logger that appends validation messages to [`MESSAGES`].
struct ValidationLogger;

impl log::Log for ValidationLogger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        ["wgpu_hal::vulkan::instance", "wgpu_hal::gles"].contains(&metadata.target())
    }

    fn log(&self, record: &log::Record) {
        if !self.enabled(record.metadata()) {
            return;
        }

        let message = record.args().to_string();
        // A line that starts with a tab only lists the objects of the previous message.
        if !message.starts_with('\t') && !message.ends_with(UNKNOWN_SOURCE_LANGUAGE_MESSAGE) {
            MESSAGES.with_borrow_mut(|messages| messages.push(message));
        }
    }

    fn flush(&self) {}
}

/// Installs the logger and creates an instance that has validation enabled in every build profile.
pub fn create_instance() -> wgpu::Instance {
    // This fails if another test has already installed the logger.
    _ = log::set_logger(&ValidationLogger);
    log::set_max_level(log::LevelFilter::Warn);

    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    descriptor.flags |= wgpu::InstanceFlags::debugging();
    wgpu::Instance::new(descriptor)
}

/// Asserts that no validation message has been logged on this thread since the previous check.
#[track_caller]
pub fn assert_no_messages() {
    let messages = MESSAGES.take();
    assert!(messages.is_empty(), "expected no validation messages, but got {messages:#?}");
}

/// On Vulkan, makes an invalid call that bypasses wgpu and asserts that it is reported. Without this check, the test
/// would pass on a machine that has no validation layers. It also discards the messages from device creation.
#[allow(unsafe_code)]
pub fn assert_layers_are_active(gpu: &Gpu) {
    MESSAGES.take();

    #[cfg(not(target_vendor = "apple"))]
    // SAFETY: The buffer, which has zero size and no usage flags, is never bound to memory or used, and is destroyed
    // immediately.
    unsafe {
        if let Some(device) = gpu.device.as_hal::<wgpu::hal::api::Vulkan>() {
            let raw_device = device.raw_device();
            if let Ok(buffer) = raw_device.create_buffer(&Default::default(), None) {
                raw_device.destroy_buffer(buffer, None);
            }

            let messages = MESSAGES.take().concat();
            assert!(
                messages.contains("VUID-VkBufferCreateInfo"),
                "an invalid buffer was not reported; install the Vulkan validation layers. Messages: {messages}"
            );
        }
    }
}
