//! Creates the device and a headless Bevy app in the selected mode.

use crate::options::{Mode, Options};
use crate::process::{DRIVER_THREAD_NAME, set_thread_name};
use bevy::app::PluginsState;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::gltf::{GltfPlugin, GltfSkinnedMeshBoundsPolicy};
use bevy::log::{Level, LogPlugin};
use bevy::pbr::PbrPlugin;
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::{GpuPreprocessingMode, GpuPreprocessingSupport};
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::renderer::{RenderAdapter, RenderAdapterInfo, RenderDevice, RenderInstance, RenderQueue};
use bevy::render::settings::RenderCreation;
use bevy::render::{RenderApp, RenderPlugin, RenderStartup, init_gpu_resource};
use bevy::tasks::block_on;
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use std::time::Duration;
use wgpu::Features;

/// Opens a Vulkan device with the features and limits of `mode`, and without validation layers.
pub fn open_device(mode: Mode) -> (RenderCreation, wgpu::Device) {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::VULKAN;
    descriptor.flags = wgpu::InstanceFlags::empty();
    set_thread_name(DRIVER_THREAD_NAME);
    let instance = wgpu::Instance::new(descriptor);
    let adapter = block_on(instance.request_adapter(&default())).expect("there is a Vulkan adapter");

    let all_features = adapter.features() - Features::MAPPABLE_PRIMARY_BUFFERS - Features::all_experimental_mask();
    let required_features = match mode {
        Mode::Default | Mode::Fast => all_features,
        Mode::Cpu | Mode::WebGl2 => all_features & Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES,
    };
    let limits = adapter.limits();
    let required_limits = match mode {
        Mode::Default | Mode::Fast => limits,
        // Like OpenGL ES 3.1, this has storage buffers but no bindless textures.
        Mode::Cpu => wgpu::Limits {
            max_storage_buffer_binding_size: limits.max_storage_buffer_binding_size,
            max_buffer_size: limits.max_buffer_size,
            ..default()
        },
        Mode::WebGl2 => wgpu::Limits::downlevel_webgl2_defaults(),
    };
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..default() };
    let (device, queue) = block_on(adapter.request_device(&descriptor)).expect("the adapter supports the mode");
    set_thread_name(c"engine");

    let render_creation = RenderCreation::manual(
        RenderDevice::from(device.clone()),
        RenderQueue::new(queue),
        RenderAdapterInfo::new(adapter.get_info()),
        RenderAdapter::new(adapter),
        RenderInstance::new(instance),
    );
    (render_creation, device)
}

/// Builds an app without a window, whose time advances by 1/60 s in each update.
pub fn build_app(options: &Options, render_creation: RenderCreation) -> App {
    let skinned_mesh_bounds_policy =
        if options.mode == Mode::Fast { GltfSkinnedMeshBoundsPolicy::BindPose } else { default() };
    let mut plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .set(LogPlugin { level: Level::WARN, ..default() })
        .set(AssetPlugin { file_path: options.asset_directory.clone(), ..default() })
        .set(PbrPlugin { use_gpu_instance_buffer_builder: options.mode != Mode::Cpu, ..default() })
        .set(GltfPlugin { skinned_mesh_bounds_policy, ..default() })
        .set(RenderPlugin { render_creation, synchronous_pipeline_compilation: true, ..default() })
        .disable::<PipelinedRenderingPlugin>();
    if options.min_thread_count > 0 {
        let mut task_pool_options = TaskPoolOptions::default();
        task_pool_options.compute.min_threads = options.min_thread_count;
        plugins = plugins.set(TaskPoolPlugin { task_pool_options });
    }

    let mut app = App::new();
    app.add_plugins(plugins);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(1.0 / 60.0)));
    if !options.optimizes_static_transforms {
        app.insert_resource(StaticTransformOptimizations::Disabled);
    }
    let render_app = app.sub_app_mut(RenderApp);
    crate::probe::add_systems(render_app);
    if options.mode == Mode::Cpu {
        let disable_preprocessing =
            |mut support: ResMut<GpuPreprocessingSupport>| support.max_supported_mode = GpuPreprocessingMode::None;
        render_app
            .add_systems(RenderStartup, disable_preprocessing.after(init_gpu_resource::<GpuPreprocessingSupport>));
    }

    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    if options.is_single_threaded {
        use_single_threaded_executors(&mut app);
    }
    app.cleanup();
    app
}

fn use_single_threaded_executors(app: &mut App) {
    for sub_app in app.sub_apps_mut().iter_mut() {
        if let Some(mut schedules) = sub_app.world_mut().get_resource_mut::<Schedules>() {
            for (_, schedule) in schedules.iter_mut() {
                schedule.set_executor(SingleThreadedExecutor::new());
            }
        }
    }
}
