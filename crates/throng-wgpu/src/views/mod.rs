//! The state that the renderer keeps for each view: its uniforms, instance ids, command lists and shadow maps.

mod shadow_maps;
mod view_state;
mod view_store;

pub(crate) use shadow_maps::ShadowMaps;
pub(crate) use view_state::ViewState;
pub(crate) use view_store::ViewStore;
