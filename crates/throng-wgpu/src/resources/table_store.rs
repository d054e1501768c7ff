//! Uploads the tables of per-object data, skin matrices and morph deltas, and keeps their bind groups current.

use super::scatter::ScatterEncoder;
use super::table::{GpuTable, TableUpdate};
use crate::device::{DeviceContext, TableLayout};
use crate::error::Error;
use throng::backend::{PageId, PendingUploads, PlanReader, TableId};
use throng_shading::{PageUniform, bindings};

/// The tables that all pages share.
const DEFORM_TABLE_IDS: [TableId; 3] = [TableId::Palettes, TableId::DeformData, TableId::MorphDeltas];

/// Returns the layout for the plan's skin matrices, deform data and morph deltas. All three are layered if any of them
/// exceeds the maximum size of a flat table.
pub(crate) fn select_deform_layout(context: &DeviceContext, plan: &PlanReader) -> TableLayout {
    let max_texel_count = context.max_table_texels();
    let exceeds_flat_table = DEFORM_TABLE_IDS.iter().any(|&id| plan.table(id).len() as u64 > max_texel_count);
    if exceeds_flat_table { TableLayout::Layered } else { TableLayout::Flat }
}

/// The GPU resources of one page.
struct PageTables {
    page_id: PageId,
    uniform_buffer: wgpu::Buffer,
    transforms: GpuTable,
    properties: GpuTable,
    deform_offsets: GpuTable,
    translation_low: GpuTable,
    /// The bind group, or `None` if it must be recreated.
    bind_group: Option<wgpu::BindGroup>,
}

impl PageTables {
    /// Allocates the uniform block and four empty tables.
    fn new(context: &DeviceContext, queue: &wgpu::Queue, page_id: PageId) -> Result<Self, Error> {
        let uniform = PageUniform::new(page_id);
        let uniform_buffer =
            context.create_buffer("throng page", size_of_val(&uniform) as u64, wgpu::BufferUsages::UNIFORM)?;
        queue.write_buffer(&uniform_buffer, 0, bytemuck::bytes_of(&uniform));

        let create_empty_table = || GpuTable::new(context, queue, &[], TableLayout::Flat);
        Ok(Self {
            page_id,
            uniform_buffer,
            transforms: create_empty_table()?,
            properties: create_empty_table()?,
            deform_offsets: create_empty_table()?,
            translation_low: create_empty_table()?,
            bind_group: None,
        })
    }

    fn ensure_bind_group(&mut self, context: &DeviceContext) {
        if self.bind_group.is_some() {
            return;
        }
        let entries = [
            self.transforms.bind_group_entry(bindings::page::TRANSFORMS),
            self.properties.bind_group_entry(bindings::page::PROPERTIES),
            self.deform_offsets.bind_group_entry(bindings::page::DEFORM_OFFSETS),
            self.translation_low.bind_group_entry(bindings::page::TRANSLATION_LOW),
            wgpu::BindGroupEntry {
                binding: bindings::page::UNIFORM,
                resource: self.uniform_buffer.as_entire_binding(),
            },
        ];
        self.bind_group = Some(context.create_bind_group(&context.layouts.page, &entries));
    }
}

/// The tables that all pages share, which skinning and morphing read. All three have the same layout.
struct DeformTables {
    palettes: GpuTable,
    deform_data: GpuTable,
    morph_deltas: GpuTable,
    /// The bind group, or `None` if it must be recreated.
    bind_group: Option<wgpu::BindGroup>,
}

impl DeformTables {
    /// Allocates the tables, and uploads their entire contents from `plan`.
    fn new(
        context: &DeviceContext,
        queue: &wgpu::Queue,
        plan: &PlanReader,
        layout: TableLayout,
    ) -> Result<Self, Error> {
        let create_table = |id| GpuTable::new(context, queue, plan.table(id), layout);
        Ok(Self {
            palettes: create_table(TableId::Palettes)?,
            deform_data: create_table(TableId::DeformData)?,
            morph_deltas: create_table(TableId::MorphDeltas)?,
            bind_group: None,
        })
    }

    fn layout(&self) -> TableLayout {
        self.palettes.layout()
    }

    fn ensure_bind_group(&mut self, context: &DeviceContext) {
        if self.bind_group.is_some() {
            return;
        }
        let entries = [
            self.palettes.bind_group_entry(bindings::deform::PALETTES),
            self.deform_data.bind_group_entry(bindings::deform::DEFORM_DATA),
            self.morph_deltas.bind_group_entry(bindings::deform::MORPH_DELTAS),
        ];
        self.bind_group = Some(context.create_bind_group(context.layouts.deform_layout(self.layout()), &entries));
    }
}

/// The GPU copies of all tables of the scene.
#[derive(Default)]
pub(crate) struct TableStore {
    /// The pages by index. An element is `None` until the first upload to that page.
    pages: Vec<Option<PageTables>>,
    /// The shared tables, or `None` until the first upload.
    deform_tables: Option<DeformTables>,
    scatter: ScatterEncoder,
    /// The tables to which the latest call to `upload_changes` recorded a scatter pass.
    scattered_table_ids: Vec<TableId>,
}

impl TableStore {
    /// Releases every table. The scatter pipelines are kept.
    pub fn release(&mut self) {
        self.pages.clear();
        self.deform_tables = None;
        self.scattered_table_ids.clear();
    }

    /// Creates the pipeline that sparse uploads use.
    pub fn warm_up(&mut self, context: &DeviceContext) {
        self.scatter.warm_up(context);
    }

    /// Uploads every changed table.
    pub fn upload_changes(
        &mut self,
        context: &DeviceContext,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        uploads: &PendingUploads,
    ) -> Result<(), Error> {
        profiling::scope!("upload instances");

        // When their layout changes, the shared tables are released and then uploaded whole.
        let deform_layout = select_deform_layout(context, uploads);
        self.deform_tables.take_if(|tables| tables.layout() != deform_layout);
        let are_deform_tables_new = self.deform_tables.is_none();
        let deform_tables = match &mut self.deform_tables {
            Some(tables) => tables,
            None => self.deform_tables.insert(DeformTables::new(context, queue, uploads, deform_layout)?),
        };

        // A scatter pass that has not been submitted may execute after this upload's frame, or never.
        for &table_id in &self.scattered_table_ids {
            let entry = get_or_create_table(&mut self.pages, deform_tables, context, queue, table_id)?;
            if entry.table.has_unsubmitted_scatter() {
                entry.table.reallocate(context, queue, uploads.table(table_id))?;
                *entry.bind_group = None;
            }
        }
        self.scattered_table_ids.clear();

        for upload in uploads.table_uploads() {
            if are_deform_tables_new && DEFORM_TABLE_IDS.contains(&upload.id) {
                continue;
            }

            let entry = get_or_create_table(&mut self.pages, deform_tables, context, queue, upload.id)?;
            match entry.table.upload_changes(context, queue, encoder, &mut self.scatter, &upload)? {
                TableUpdate::Copied => {}
                TableUpdate::Scattered => self.scattered_table_ids.push(upload.id),
                TableUpdate::Reallocated => *entry.bind_group = None,
            }
        }

        deform_tables.ensure_bind_group(context);
        for page in self.pages.iter_mut().flatten() {
            page.ensure_bind_group(context);
        }
        Ok(())
    }

    /// Returns the id of every page that has been uploaded.
    pub fn collect_page_ids(&self) -> Vec<PageId> {
        self.pages.iter().flatten().map(|page| page.page_id).collect()
    }

    /// The bind group of a page, or `None` if the page has not been uploaded.
    #[inline]
    pub fn page_bind_group(&self, page_id: PageId) -> Option<&wgpu::BindGroup> {
        self.pages.get(page_id.index())?.as_ref()?.bind_group.as_ref()
    }

    /// The bind group of the shared tables, or `None` before the first upload.
    pub fn deform_bind_group(&self) -> Option<&wgpu::BindGroup> {
        self.deform_tables.as_ref()?.bind_group.as_ref()
    }

    /// The current layout of the shared tables.
    pub fn deform_layout(&self) -> TableLayout {
        self.deform_tables.as_ref().map_or(TableLayout::Flat, DeformTables::layout)
    }
}

/// A table, with the bind group that contains it.
struct TableEntry<'a> {
    table: &'a mut GpuTable,
    bind_group: &'a mut Option<wgpu::BindGroup>,
}

/// Returns the table `table_id`, and allocates its page if this is the first upload to that page.
fn get_or_create_table<'a>(
    pages: &'a mut Vec<Option<PageTables>>,
    deform_tables: &'a mut DeformTables,
    context: &DeviceContext,
    queue: &wgpu::Queue,
    table_id: TableId,
) -> Result<TableEntry<'a>, Error> {
    let (table, bind_group) = match table_id {
        TableId::Transforms(page_id) => {
            let page = get_or_create_page(pages, context, queue, page_id)?;
            (&mut page.transforms, &mut page.bind_group)
        }
        TableId::Properties(page_id) => {
            let page = get_or_create_page(pages, context, queue, page_id)?;
            (&mut page.properties, &mut page.bind_group)
        }
        TableId::DeformOffsets(page_id) => {
            let page = get_or_create_page(pages, context, queue, page_id)?;
            (&mut page.deform_offsets, &mut page.bind_group)
        }
        TableId::TranslationLow(page_id) => {
            let page = get_or_create_page(pages, context, queue, page_id)?;
            (&mut page.translation_low, &mut page.bind_group)
        }
        TableId::Palettes => (&mut deform_tables.palettes, &mut deform_tables.bind_group),
        TableId::DeformData => (&mut deform_tables.deform_data, &mut deform_tables.bind_group),
        TableId::MorphDeltas => (&mut deform_tables.morph_deltas, &mut deform_tables.bind_group),
    };
    Ok(TableEntry { table, bind_group })
}

/// Returns the tables of `page_id`, and allocates them if this is the first upload to that page.
fn get_or_create_page<'a>(
    pages: &'a mut Vec<Option<PageTables>>,
    context: &DeviceContext,
    queue: &wgpu::Queue,
    page_id: PageId,
) -> Result<&'a mut PageTables, Error> {
    if pages.len() <= page_id.index() {
        pages.resize_with(page_id.index() + 1, || None);
    }
    match &mut pages[page_id.index()] {
        Some(page) => Ok(page),
        vacant => Ok(vacant.insert(PageTables::new(context, queue, page_id)?)),
    }
}
