//! Records the draws of a plan as one command list for each pass, and replays those lists as GL calls.

mod command_list;
mod cpu_deform;
mod pipeline_state;
mod recorder;
mod staging;
mod uniform_writer;

pub(crate) use command_list::CommandList;
pub(crate) use recorder::Recorder;
pub(crate) use staging::FrameStaging;
