/* Texture objects over a matrix's own memory. */
#include "matrix/matrix_cuda.h"

#include "runtime/numbers.h"

static ups_status ask(const ups_cuda_matrix *plan, CUdevice_attribute attribute, size_t *answer)
{
    int value;
    const ups_gpu *gpu = (const ups_gpu *)plan->matrix.base.device;
    UPS_TRY(UPS_CU(DeviceGetAttribute, &value, attribute, gpu->handle));
    *answer = (size_t)value;
    return UPS_OK;
}

ups_status ups_textures_init(ups_cuda_matrix *plan)
{
    plan->textures_lock = UPS_MUTEX_INIT;
    UPS_TRY(ask(plan, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, &plan->most_rows));
    UPS_TRY(ask(plan, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, &plan->most_columns));
    UPS_TRY(ask(plan, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH, &plan->most_pitch_bytes));
    return ask(plan, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, &plan->pitch_alignment);
}

bool ups_fits_texture(const ups_cuda_matrix *plan, size_t rows, size_t columns)
{
    return rows > 0 && columns > 0 && rows <= plan->most_rows && columns <= plan->most_columns &&
           columns * plan->matrix.item.size <= plan->most_pitch_bytes;
}

/* The hardware blends narrow integers as fractions of the largest. It blends no other type. */
float ups_blend_scale(ups_type type)
{
    return type == UPS_U8 || type == UPS_U16 ? (float)ups_type_highest(type)
                                             : (float)(type == UPS_F32);
}

/* Otherwise the hardware would clamp, and not say so. */
static bool needs_fractions(ups_edge row_edge, ups_edge column_edge)
{
    return row_edge >= UPS_WRAP || column_edge >= UPS_WRAP;
}

static CUDA_RESOURCE_DESC resource_of(ups_value_type item, ups_panel panel)
{
    static const CUarray_format formats[] = {
        [UPS_I8] = CU_AD_FORMAT_SIGNED_INT8,   [UPS_U8] = CU_AD_FORMAT_UNSIGNED_INT8,
        [UPS_I16] = CU_AD_FORMAT_SIGNED_INT16, [UPS_U16] = CU_AD_FORMAT_UNSIGNED_INT16,
        [UPS_I32] = CU_AD_FORMAT_SIGNED_INT32, [UPS_U32] = CU_AD_FORMAT_UNSIGNED_INT32,
        [UPS_F32] = CU_AD_FORMAT_FLOAT,        [UPS_F64] = CU_AD_FORMAT_SIGNED_INT32};
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D.devPtr = (CUdeviceptr)panel.items;
    resource.res.pitch2D.format = formats[item.type];
    resource.res.pitch2D.numChannels = item.type == UPS_F64 ? 2 : 1;
    resource.res.pitch2D.width = panel.columns;
    resource.res.pitch2D.height = panel.rows;
    resource.res.pitch2D.pitchInBytes = panel.pitch * item.size;
    return resource;
}

static ups_status make_pair(const ups_cuda_matrix *plan, ups_panel panel, ups_edge row_edge,
                            ups_edge column_edge, ups_textures *textures)
{
    static const CUaddress_mode modes[] = {[UPS_CLAMP] = CU_TR_ADDRESS_MODE_CLAMP,
                                           [UPS_BORDER] = CU_TR_ADDRESS_MODE_BORDER,
                                           [UPS_WRAP] = CU_TR_ADDRESS_MODE_WRAP,
                                           [UPS_MIRROR] = CU_TR_ADDRESS_MODE_MIRROR};
    struct ups_texture_pair *pair = &textures->by_edges[row_edge][column_edge];
    const CUDA_RESOURCE_DESC resource = resource_of(plan->matrix.item, panel);
    const unsigned flags =
        needs_fractions(row_edge, column_edge) ? CU_TRSF_NORMALIZED_COORDINATES : 0;
    CUDA_TEXTURE_DESC reading = {.addressMode = {modes[column_edge], modes[row_edge]},
                                 .filterMode = CU_TR_FILTER_MODE_POINT,
                                 .flags = flags | CU_TRSF_READ_AS_INTEGER};
    if (!pair->items)
        UPS_TRY(UPS_CU(TexObjectCreate, &pair->items, &resource, &reading, NULL));
    if (pair->blends || ups_blend_scale(plan->matrix.item.type) == 0)
        return UPS_OK;
    reading.filterMode = CU_TR_FILTER_MODE_LINEAR;
    reading.flags = flags;
    return UPS_CU(TexObjectCreate, &pair->blends, &resource, &reading, NULL);
}

static ups_status make_groups(const ups_cuda_matrix *plan, ups_panel panel, CUtexObject *groups)
{
    CUDA_RESOURCE_DESC resource = resource_of(plan->matrix.item, panel);
    resource.res.pitch2D.numChannels = (unsigned)plan->group;
    resource.res.pitch2D.width = panel.pitch / plan->group;
    return UPS_CU(TexObjectCreate, groups, &resource, &(CUDA_TEXTURE_DESC){.flags = 0}, NULL);
}

static void drop(CUtexObject object)
{
    if (object)
        ups_cu.TexObjectDestroy(object);
}

static void drop_all(const ups_textures *textures)
{
    for (int row_edge = 0; row_edge <= UPS_MIRROR; row_edge++) {
        for (int column_edge = 0; column_edge <= UPS_MIRROR; column_edge++) {
            drop(textures->by_edges[row_edge][column_edge].items);
            drop(textures->by_edges[row_edge][column_edge].blends);
        }
    }
    drop(textures->groups);
}

ups_status ups_textures_replace(ups_cuda_matrix *plan, ups_panel panel)
{
    ups_textures fresh = {0};
    ups_status status = UPS_OK;
    if (ups_fits_texture(plan, panel.rows, panel.columns))
        status = make_pair(plan, panel, UPS_CLAMP, UPS_CLAMP, &fresh);
    if (status == UPS_OK && plan->by_texture && panel.items)
        status = make_groups(plan, panel, &fresh.groups);
    if (status != UPS_OK) {
        drop_all(&fresh);
        return status;
    }
    /* Freeing waits for queued work, which may still read the old textures. */
    ups_storage *old = &plan->matrix.storage;
    ups_free(plan->matrix.base.device, old->memory);
    old->memory = NULL;
    drop_all(&plan->textures);
    plan->textures = fresh;
    return UPS_OK;
}

ups_status ups_textures_give(ups_matrix *matrix, ups_texture *texture, ups_edge row_edge,
                             ups_edge column_edge)
{
    ups_cuda_matrix *plan = (ups_cuda_matrix *)matrix;
    const ups_panel panel = matrix->storage.panel;
    if (!ups_fits_texture(plan, panel.rows, panel.columns))
        return ups_fail(UPS_ERROR_UNAVAILABLE,
                        "a texture has 1 to %zu rows and 1 to %zu columns, and the matrix is "
                        "%zu x %zu; ups_matrix_describe gives its plain memory",
                        plan->most_rows,
                        ups_min(plan->most_columns, plan->most_pitch_bytes / matrix->item.size),
                        (size_t)panel.rows, (size_t)panel.columns);
    UPS_ENTER(matrix->base.device);
    ups_lock(&plan->textures_lock);
    const ups_status status = make_pair(plan, panel, row_edge, column_edge, &plan->textures);
    const struct ups_texture_pair pair = plan->textures.by_edges[row_edge][column_edge];
    ups_unlock(&plan->textures_lock);
    UPS_TRY(status);
    const bool in_fractions = needs_fractions(row_edge, column_edge);
    *texture = (ups_texture){.items = pair.items,
                             .blends = pair.blends,
                             .rows = (int32_t)panel.rows,
                             .columns = (int32_t)panel.columns,
                             .row_scale = in_fractions ? 1 / (float)panel.rows : 1,
                             .column_scale = in_fractions ? 1 / (float)panel.columns : 1,
                             .value_scale = ups_blend_scale(matrix->item.type)};
    return UPS_OK;
}
