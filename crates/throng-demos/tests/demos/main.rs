//! Tests that plan the generated scenes without a GPU.

mod workloads;
