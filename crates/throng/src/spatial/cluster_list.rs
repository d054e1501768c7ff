//! Block-allocated storage for the clusters of a scene.

use super::cluster::Cluster;
use std::ops::{Index, IndexMut};

/// The number of clusters in a block. One block corresponds to one 64-bit word of the dirty set.
const BLOCK_SIZE: usize = 64;

/// A list of clusters that grows one block at a time. Reallocating one array would stall a frame of a large scene.
#[derive(Default)]
pub(crate) struct ClusterList {
    blocks: Vec<Vec<Cluster>>,
    len: usize,
}

impl ClusterList {
    /// The number of clusters, including free ones.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&Cluster> {
        self.blocks.get(index / BLOCK_SIZE)?.get(index % BLOCK_SIZE)
    }

    pub(super) fn push(&mut self, cluster: Cluster) {
        if self.len.is_multiple_of(BLOCK_SIZE) {
            self.blocks.push(Vec::with_capacity(BLOCK_SIZE));
        }
        self.blocks[self.len / BLOCK_SIZE].push(cluster);
        self.len += 1;
    }

    /// Iterates over the blocks. Each has `BLOCK_SIZE` clusters, except that the last may have fewer.
    pub(super) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut [Cluster]> {
        self.blocks.iter_mut().map(Vec::as_mut_slice)
    }
}

impl Index<usize> for ClusterList {
    type Output = Cluster;

    #[inline(always)]
    fn index(&self, index: usize) -> &Cluster {
        &self.blocks[index / BLOCK_SIZE][index % BLOCK_SIZE]
    }
}

impl IndexMut<usize> for ClusterList {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut Cluster {
        &mut self.blocks[index / BLOCK_SIZE][index % BLOCK_SIZE]
    }
}
