//! Tests that reused resources never show old data, and that uploads are correct in any order of submission.

mod description;
mod device_loss;
mod edits;
mod fixture;
mod host_textures;
mod random;
mod reused_page;
mod submission_order;
mod world;
