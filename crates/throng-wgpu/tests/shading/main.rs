//! Renders alpha-tested, blended and custom materials on each tier, and measures the images.

mod alpha_test;
mod blended_shadows;
mod custom_materials;
mod fixture;
