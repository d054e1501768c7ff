//! Tests the core's heap allocations, which are counted on the planning thread.

mod animation;
mod fixture;
mod scene;
