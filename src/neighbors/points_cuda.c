/* A point set on a GPU: the order of its calls, its scratch, and the launches of points.cu. */
#include "neighbors/points.h"

#include "cuda/tiling.h"
#include "cuda/turns.h"
#include "runtime/numbers.h"

enum {
    THREADS = 128,
    WARPS_PER_PROCESSOR = 32, /* Larger points need more registers, and so get fewer. */
    LONGEST_SHARE = 64,
    SHORT_LIST = 256, /* Lists within a radius that are longer are sorted in global memory. */
    MOST_SHARED_BYTES = 100 << 10,
    MOST_FAR_BYTES = 256 << 20,
};

typedef struct buffer {
    char *memory;
    size_t bytes;
} buffer;

typedef struct cuda_points {
    ups_points set;
    ups_kernel nearest, far_nearest, count, list, distances, step, refine;
    size_t shortlist_bytes, shared_limit;
    ups_scratch record; /* Only for the fault record. */
    ups_turns turns;
    /* The scratch. Graphs have their own, as the host never sees them run. */
    buffer direct, captured;
    bool was_captured;
} cuda_points;

static ups_status enter_locked(ups_points_call *call, ups_points_body *body, const void *given)
{
    cuda_points *plan = (cuda_points *)call->set;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &plan->set.base, &plan->record, call->stream));
    UPS_TRY(ups_run_count(&run, 0, NULL));
    call->own = &run;
    call->is_captured = run.capture;
    plan->was_captured |= call->is_captured;
    UPS_TRY(ups_begin_turn(&plan->turns, &run));
    const ups_status status = body(call, given);
    UPS_TRY(ups_end_turn(&plan->turns, &run));
    return status;
}

static ups_status enter(ups_points_call *call, ups_points_body *body, const void *given)
{
    cuda_points *plan = (cuda_points *)call->set;
    ups_lock(&plan->turns.lock);
    const ups_status status =
        call->stays_on_host ? body(call, given) : enter_locked(call, body, given);
    ups_unlock(&plan->turns.lock);
    call->own = NULL;
    return status;
}

static ups_status locate(ups_points_call *call, const char *name, const void *array, bool *is_away)
{
    ups_place place;
    UPS_TRY(ups_gpu_locate(((const ups_run *)call->own)->gpu, name, array, &place));
    *is_away = place != UPS_ON_GPU;
    if (*is_away && call->is_captured)
        return ups_fail(
            UPS_ERROR_CAPTURE,
            "`%s` is on the host, so the call cannot be captured; give it device memory", name);
    return UPS_OK;
}

/* The driver has read ordinary memory when it returns. Pinned memory it reads later. */
static ups_status send(ups_points_call *call, void *to, const void *from, size_t bytes)
{
    ups_place place;
    UPS_TRY(ups_gpu_locate(((const ups_run *)call->own)->gpu, "from", from, &place));
    UPS_TRY(UPS_CU(MemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, call->stream));
    return place == UPS_PAGEABLE ? UPS_OK : UPS_CU(StreamSynchronize, call->stream);
}

static void free_after_work(ups_points *set, void *memory, size_t bytes)
{
    ups_free(set->base.device, memory);
    set->base.scratch_bytes -= bytes;
}

static void retire(ups_points *set, void *memory, size_t bytes)
{
    cuda_points *plan = (cuda_points *)set;
    if (plan->was_captured)
        ups_turns_keep(&plan->turns, memory);
    else
        free_after_work(set, memory, bytes);
}

static ups_status claim(ups_points_call *call, size_t bytes, char **scratch)
{
    cuda_points *plan = (cuda_points *)call->set;
    buffer *own = call->is_captured ? &plan->captured : &plan->direct;
    if (bytes > own->bytes) {
        bytes = ups_max(bytes, own->bytes + own->bytes / (call->is_captured ? 1 : 8));
        (call->is_captured ? retire : free_after_work)(call->set, own->memory, own->bytes);
        *own = (buffer){0};
        UPS_TRY(ups_alloc(plan->set.base.device, (void **)&own->memory, bytes));
        own->bytes = bytes;
        plan->set.base.scratch_bytes += bytes;
    }
    *scratch = own->memory;
    return UPS_OK;
}

static ups_status step(ups_points_call *call, const ups_step *step)
{
    const ups_kernel *kernel = &((cuda_points *)call->set)->step;
    return ups_run_launch(call->own, kernel,
                          ups_divide_up(step->end - step->first, kernel->threads), 0, step);
}

static size_t refining_bytes(const ups_points *set, uint32_t level)
{
    return (set->point_size + sizeof(uint32_t)) << level;
}

static ups_status refine(ups_points_call *call, const ups_step *step)
{
    const uint32_t level = (uint32_t)ups_max(step->level, UPS_LEAST_REFINED);
    ups_kernel kernel = ((cuda_points *)call->set)->refine;
    kernel.threads = (1U << level) / UPS_REFINED_EACH;
    return ups_run_launch(call->own, &kernel, ups_divide_up(step->end - step->first, 1U << level),
                          refining_bytes(call->set, level), step);
}

/* How the warps share a quest out, and where they keep their lists. */
typedef struct shape {
    const ups_kernel *kernel;
    size_t share, list_room, blocks, shared_bytes, far_bytes;
    bool has_crowds;
} shape;

static shape shape_for(const cuda_points *plan, const ups_quest *quest)
{
    const size_t warps = plan->nearest.threads / UPS_WARP;
    const size_t resident = (size_t)plan->set.base.device->processors * WARPS_PER_PROCESSOR;
    shape it = {&plan->count, .share = 1};
    while (it.share < ups_dial("SHARE", LONGEST_SHARE) &&
           quest->count / resident >= (it.share < UPS_FAN / 2 ? 2 : 8) * it.share)
        it.share *= 2;
    it.has_crowds = quest->aim != UPS_AIM_NEAREST && quest->shortlists && plan->shortlist_bytes &&
                    !quest->cloud_offsets && it.share >= ups_dial("CROWDED", UPS_FAN / 2);
    it.share = it.has_crowds ? UPS_FAN : it.share;
    it.list_room = it.has_crowds ? SHORT_LIST : 0; /* A count needs only the ring. */
    it.blocks = ups_divide_up(quest->count, it.share * warps);
    if (quest->aim == UPS_AIM_NEAREST) {
        it.kernel = &plan->nearest;
        it.list_room = ups_round_up(ups_longest_list(quest->k), 2);
    } else if (quest->aim == UPS_AIM_LIST) {
        it.kernel = &plan->list;
        it.list_room = it.has_crowds ? ups_crowd_list(plan->set.real_size) : SHORT_LIST;
    }
    const size_t lists_bytes = warps * it.list_room * 2 * plan->set.real_size;
    it.shared_bytes = warps * plan->shortlist_bytes;
    if (lists_bytes <= plan->shared_limit - it.shared_bytes) {
        it.shared_bytes += lists_bytes;
    } else {
        it.kernel = &plan->far_nearest;
        it.blocks = ups_min(ups_min(it.blocks, resident / warps), MOST_FAR_BYTES / lists_bytes + 1);
        it.far_bytes = it.blocks * lists_bytes;
    }
    return it;
}

static size_t list_bytes(const ups_points *set, const ups_quest *quest)
{
    ups_quest largest = *quest;
    largest.count *= quest->parts;
    return shape_for((const cuda_points *)set, &largest).far_bytes;
}

static ups_status hunt(ups_points_call *call, ups_quest *quest)
{
    const cuda_points *plan = (const cuda_points *)call->set;
    if (quest->aim == UPS_AIM_DISTANCES) {
        quest->share = LONGEST_SHARE;
        const size_t blocks = ups_divide_up(quest->limit, plan->distances.threads) *
                              ups_divide_up(quest->count, quest->share);
        return ups_run_launch(call->own, &plan->distances, blocks, 0, quest);
    }
    const shape it = shape_for(plan, quest);
    quest->share = (uint32_t)it.share;
    quest->list_room = (uint32_t)it.list_room;
    quest->has_crowds = it.has_crowds;
    quest->shortlists &= it.share >= ups_dial("SHORTLISTED", 8);
    return ups_run_launch(call->own, it.kernel, it.blocks, it.shared_bytes, quest);
}

static void define_space(ups_program *program, const ups_space *space)
{
    ups_text_print(&program->definitions, "#define UPS_SPACE {%u, %u, %#xU, %d, %d, %d, {",
                   space->dimensions, space->term_count, space->periodic, space->is_sum,
                   space->is_rooted, space->is_indexed);
    for (const ups_term *term = space->terms; term < space->terms + space->term_count; term++)
        ups_text_print(&program->definitions, "{(ups_term_kind)%d, %u, %u}, ", (int)term->kind,
                       term->first, term->end);
    ups_text_print(&program->definitions, "}}\n");
    ups_program_define(program, "UPS_IS_TEXT", space->term_count == 0);
}

static ups_status load_refine(cuda_points *plan)
{
    ups_points *set = &plan->set;
    uint32_t level = UPS_MOST_REFINED;
    while (level > 0 && refining_bytes(set, level) > ((ups_gpu *)set->base.device)->shared_limit)
        level--;
    if (!set->space.is_indexed || level < UPS_LEAST_REFINED)
        return UPS_OK;
    set->refined_level = level;
    UPS_TRY(ups_kernel_beside(&plan->refine, &plan->nearest, &set->base, "ups_refine_kernel"));
    return ups_kernel_allow_shared(&plan->refine, &set->base, refining_bytes(set, level));
}

static ups_status init(ups_points *set, ups_program *program)
{
    cuda_points *plan = (cuda_points *)set;
    ups_plan_base *base = &set->base;
    const size_t threads = ups_dial("HUNT_THREADS", THREADS);
    const size_t warps = set->point_size <= 16   ? WARPS_PER_PROCESSOR
                         : set->point_size <= 32 ? 24
                                                 : 16;
    UPS_TRY(ups_turns_init(&plan->turns, base->device));
    UPS_TRY(ups_scratch_init(&plan->record, base));
    if (set->vectors) /* They have their own kernels. */
        return UPS_OK;
    plan->shared_limit = ups_min(((const ups_gpu *)base->device)->shared_limit, MOST_SHARED_BYTES);
    if (set->space.is_indexed && set->space.dimensions <= UPS_SHORTLIST_DIMENSIONS)
        plan->shortlist_bytes = UPS_SHORTLIST_LEAVES * 2 * (sizeof(uint32_t) + set->point_size);
    ups_plan_summarize(base, ", %zu threads, a warp for each query", threads);

    program->main_file = "neighbors/points.cu";
    define_space(program, &set->space);
    ups_program_define(program, "UPS_REAL_BYTES", set->real_size);
    ups_program_define(program, "UPS_THREADS", threads);
    ups_program_define(program, "UPS_BLOCKS", ups_dial("HUNT_WARPS", warps) * UPS_WARP / threads);
    ups_program_define(program, "UPS_SHORTLIST_BYTES", plan->shortlist_bytes);
    UPS_TRY(ups_kernel_load(&plan->nearest, base, program, "ups_nearest_kernel", threads,
                            plan->shared_limit));
    UPS_TRY(ups_kernel_beside(&plan->far_nearest, &plan->nearest, base, "ups_far_nearest_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->count, &plan->nearest, base, "ups_count_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->list, &plan->nearest, base, "ups_list_kernel"));
    UPS_TRY(ups_kernel_allow_shared(&plan->list, base, plan->shared_limit));
    UPS_TRY(ups_kernel_beside(&plan->distances, &plan->nearest, base, "ups_distances_kernel"));
    UPS_TRY(load_refine(plan));
    return ups_kernel_beside(&plan->step, &plan->nearest, base, "ups_step_kernel");
}

static void destroy(ups_plan_base *base)
{
    cuda_points *plan = (cuda_points *)base;
    ups_scratch_destroy(&plan->record, base);
    ups_points_release(&plan->set);
    ups_free(base->device, plan->direct.memory);
    ups_free(base->device, plan->captured.memory);
    ups_turns_destroy(&plan->turns, base->device);
    ups_kernel_destroy(&plan->nearest, base->device);
}

const ups_points_class ups_points_cuda = {
    .plan = {"points", sizeof(cuda_points), destroy, NULL},
    .init = init,
    .enter = enter,
    .locate = locate,
    .send = send,
    .claim = claim,
    .retire = retire,
    .step = step,
    .refine = refine,
    .list_bytes = list_bytes,
    .hunt = hunt,
    .fewest_arranged = 1 << 15,
    .hunters_per_processor = WARPS_PER_PROCESSOR / 2,
};
