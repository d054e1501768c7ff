//! Tests of what depends on a pose: bounds, winding, root motion, throttling and blob shadows, and of the decal order.

mod blobs;
mod bounds;
mod decals;
mod drawn_pose;
mod fixture;
mod root_motion;
mod throttling;
mod winding;
