// Finds a tile's part of each stage of a dispatch, and runs the stages for it.
#include "loop/gpu.h"
#include "lower/gpu.h"
#include "lower/kernel.h"

typedef struct tile {
  frit_scope_t scope;
  frit_scope_t *outer;
  const frit_dispatch_t *dispatch;
  frit_value_t scratch;
  frit_value_t numbers[FRIT_PLAN_MAX_GRID];  // along each axis
} tile_t;

static frit_value_t tile_symbol(frit_scope_t *scope, int number) {
  frit_scope_t *outer = ((tile_t *)scope)->outer;
  return outer->symbol(outer, number);
}

static frit_value_t tile_scalar(frit_scope_t *scope, frit_buffer_t *buffer) {
  frit_scope_t *outer = ((tile_t *)scope)->outer;
  return outer->scalar ? outer->scalar(outer, buffer) : NULL;
}

static frit_value_t tile_origin(tile_t *tile, int g, int place) {
  const frit_grid_axis_t *axis = &tile->dispatch->grid[g];
  return frit_loop_binary(tile->scope.loop, FRIT_OP_MUL, tile->numbers[g],
                          frit_scope_integer(&tile->scope, axis->tile * axis->shares[place].scale));
}

// Where a buffer ends in a GPU's shared array, in elements.
static int64_t shared_end(const frit_scope_t *scope, const frit_buffer_t *buffer) {
  return buffer->offset->number / (int64_t)frit_dtype_size(buffer->dtype) +
         frit_shape_elements(scope->graph, buffer->held)->number;
}

frit_value_t frit_gpu_work(frit_scope_t *scope, frit_dtype_t dtype, int64_t count) {
  const frit_dispatch_t *dispatch = ((tile_t *)scope)->dispatch;
  int64_t size = (int64_t)frit_dtype_size(dtype), start = 0;
  for (int s = 0; s < dispatch->stage_count; s++) {
    for (int i = 0; i < dispatch->stages[s]->count; i++) {
      const frit_buffer_t *buffer = dispatch->stages[s]->outputs[i];
      if (buffer->home == FRIT_HOME_SCRATCH && frit_dtype_size(buffer->dtype) == (size_t)size)
        start = FRIT_MAX(start, shared_end(scope, buffer));
    }
  }
  start = (start + FRIT_LOOP_GPU_ALIGNMENT - 1) & -FRIT_LOOP_GPU_ALIGNMENT;
  frit_loop_t *loop = scope->loop;
  return PAST(frit_loop_shared(loop, (int)size, start + count), start * size);
}

static frit_value_t tile_pointer(frit_scope_t *scope, frit_buffer_t *buffer) {
  tile_t *tile = (tile_t *)scope;
  if (buffer->home != FRIT_HOME_SCRATCH) return tile->outer->pointer(tile->outer, buffer);
  frit_loop_t *loop = scope->loop;
  const frit_dispatch_t *dispatch = tile->dispatch;
  int place = 0, size = (int)frit_dtype_size(buffer->dtype);
  while (dispatch->stages[place] != buffer->producer) place++;
  frit_value_t pointer =
      scope->thread ? frit_loop_shared(loop, size, shared_end(scope, buffer)) : tile->scratch;
  pointer = frit_loop_offset(loop, pointer, frit_scope_size(scope, buffer->offset));
  for (int g = 0; g < dispatch->rank; g++) {  // back from the tile's part to element 0
    int axis = dispatch->grid[g].shares[place].axis;
    if (axis < 0) continue;
    frit_shape_t inner = {buffer->held.rank - axis - 1, buffer->held.dims + axis + 1};
    frit_index_t back =
        frit_index_affine(scope->graph, frit_shape_elements(scope->graph, inner), -size, 0);
    pointer = frit_loop_offset(
        loop, pointer, APPLY(MUL, tile_origin(tile, g, place), frit_scope_size(scope, back)));
  }
  return pointer;
}

static frit_box_t find_box(tile_t *tile, int place) {
  frit_loop_t *loop = tile->scope.loop;
  const frit_dispatch_t *dispatch = tile->dispatch;
  frit_shape_t domain = dispatch->stages[place]->domain;
  frit_box_t box;
  for (int axis = 0; axis < domain.rank; axis++) {
    int64_t size = frit_index_is_constant(domain.dims[axis]) ? domain.dims[axis]->number : 0;
    box.ranges[axis] =
        (frit_range_t){NULL, frit_scope_size(&tile->scope, domain.dims[axis]), size, size};
  }
  for (int g = 0; g < dispatch->rank; g++) {
    frit_share_t share = dispatch->grid[g].shares[place];
    if (share.axis < 0) continue;
    frit_range_t *range = &box.ranges[share.axis];
    range->origin = tile_origin(tile, g, place);
    range->usual = dispatch->grid[g].tile * share.scale;
    range->last = range->usual == 1 ? 1 : range->last ? (range->last - 1) % range->usual + 1 : 0;
    frit_value_t left = APPLY(SUB, range->count, range->origin);
    range->count = frit_scope_integer(&tile->scope, range->usual);
    if (range->last != range->usual) range->count = APPLY(MIN, left, range->count);
  }
  return box;
}

frit_value_t frit_stage_work(frit_scope_t *scope, const frit_stage_t *stage) {
  if (!stage->work_bytes) return NULL;
  return frit_loop_offset(scope->loop, ((tile_t *)scope)->scratch,
                          frit_scope_size(scope, stage->work_offset));
}

// For a CPU, and for a GPU.
static void (*const LOWERINGS[][2])(frit_point_t *origin, const frit_box_t *box) = {
    [FRIT_STAGE_MAP] = {frit_lower_map, frit_gpu_map},
    [FRIT_STAGE_REDUCE] = {frit_lower_reduce, frit_gpu_reduce},
    [FRIT_STAGE_CONTRACT] = {frit_lower_contract, frit_gpu_contract},
    [FRIT_STAGE_SCAN] = {frit_lower_scan, frit_gpu_scan},
    [FRIT_STAGE_SCATTER] = {frit_lower_scatter, frit_gpu_scatter},
    [FRIT_STAGE_SORT] = {frit_lower_sort, frit_gpu_sort},
};

// Its readers may have been simplified away.
static bool is_read(const frit_stage_t *stage) {
  for (int i = 0; i < stage->count; i++)
    if (stage->outputs[i]->users.count || stage->outputs[i]->home != FRIT_HOME_NOWHERE) return true;
  return false;
}

static void lower_stage(tile_t *tile, int place) {
  frit_scope_t *scope = &tile->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = tile->dispatch->stages[place];
  if (!is_read(stage)) return;
  frit_box_t box = find_box(tile, place);
  frit_point_t origin = frit_point_origin(scope, stage);
  // This also keeps the stage's reads behind the stores of the stages before it.
  frit_value_t has_points = frit_loop_constant(loop, FRIT_I1, 1);
  for (int axis = 0; axis < stage->kept_rank; axis++) {
    if (stage->domain.dims[axis]->high < 1) return;
    if (stage->domain.dims[axis]->low < 1)
      has_points = frit_mask_and(loop, has_points, APPLY(LT, INTEGER(0), box.ranges[axis].count));
  }
  scope->job->place = stage->location;
  if (place && scope->thread) frit_loop_barrier(loop);
  frit_loop_begin_if(loop, has_points);
  LOWERINGS[stage->kind][scope->thread != NULL](&origin, &box);
  frit_loop_end_if(loop, 0, NULL);
}

// Whether a stage's positions can be counted in 32 bits, which a GPU does much faster. The room
// that is left is for the bytes of an element.
static bool is_narrow(frit_graph_t *graph, const frit_stage_t *stage) {
  frit_shape_t kept = {stage->kept_rank, stage->domain.dims},
               rest = {stage->domain.rank - kept.rank, kept.dims + kept.rank};
  return FRIT_MAX(frit_shape_elements(graph, kept)->high, frit_shape_elements(graph, rest)->high) <
         INT32_MAX / 16;
}

void frit_lower_tile(frit_scope_t *outer, const frit_dispatch_t *dispatch, frit_value_t number,
                     frit_value_t scratch) {
  frit_loop_t *loop = outer->loop;
  tile_t tile = {{outer->job, outer->graph, loop, outer->plan, tile_symbol, tile_pointer,
                  .scalar = tile_scalar, .threads = outer->threads, .is_narrow = outer->thread},
                 outer,
                 dispatch,
                 scratch};
  for (int s = 0; tile.scope.is_narrow && s < dispatch->stage_count; s++)
    tile.scope.is_narrow = is_narrow(outer->graph, dispatch->stages[s]);
  frit_dtype_t dtype = tile.scope.is_narrow ? FRIT_I32 : FRIT_I64;
  if (outer->thread) tile.scope.thread = frit_loop_convert(loop, outer->thread, dtype);
  number = frit_loop_convert(loop, number, dtype);
  for (int g = dispatch->rank - 1; g >= 0; g--) {
    frit_value_t tiles =
        frit_scope_size(&tile.scope, frit_grid_tiles(outer->graph, &dispatch->grid[g]));
    tile.numbers[g] = g ? frit_take_digit(loop, &number, tiles) : number;
  }
  // The stages that follow a GPU's contraction are lowered with it.
  for (int place = 0; place < (dispatch->stages[0]->height ? 1 : dispatch->stage_count); place++)
    lower_stage(&tile, place);
}
