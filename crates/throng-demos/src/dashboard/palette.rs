//! The dashboard's colors, in sRGB.

pub const ICE: u32 = 0xeaf6ff;
pub const STEEL: u32 = 0x8097b3;
pub const CYAN: u32 = 0x2cd0ff;
pub const AZURE: u32 = 0x1468ff;
pub const AMBER: u32 = 0xffab2e;
pub const RED: u32 = 0xff3b3b;
pub const GREEN: u32 = 0x3dec8c;
pub const NIGHT: u32 = 0x04070e;
