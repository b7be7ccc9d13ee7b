// Loads and stores for the lanes of a point: consecutive, reversed, interleaved or gathered.
#include "lower/point.h"

frit_value_t frit_mask_and(frit_loop_t *loop, frit_value_t a, frit_value_t b) {
  return a && b ? APPLY(AND, a, b) : a ? a : b;
}

static bool is_vector(frit_value_t value) { return value && frit_loop_type_of(value).lanes > 1; }

static frit_value_t reverse(frit_loop_t *loop, frit_value_t value) {
  if (!is_vector(value)) return value;
  int lanes = frit_loop_type_of(value).lanes, picks[FRIT_LOOP_MAX_LANES];
  for (int i = 0; i < lanes; i++) picks[i] = lanes - 1 - i;
  return frit_loop_shuffle(loop, value, value, lanes, picks);
}

// How the lanes lie in memory.
typedef struct place {
  frit_value_t pointer, offsets;
  int64_t stride;  // in elements; it counts only without offsets
} place_t;

// Keeps strides of up to `longest` either way, and gives offsets for all others.
static place_t locate(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                      int longest) {
  frit_loop_t *loop = point->scope->loop;
  place_t place = {0};
  place.pointer = frit_point_pointer(point, buffer, address, &place.offsets);
  if (place.offsets || point->lane_axis < 0) return place;
  frit_index_t stride = frit_index_stride(point->scope->graph, address, point->lane_axis);
  if (frit_index_is_constant(stride) && stride->number >= -longest && stride->number <= longest) {
    place.stride = stride->number;
    return place;
  }
  int64_t limit = INT32_MAX / point->lanes;
  frit_dtype_t dtype = stride->low > -limit && stride->high < limit ? FRIT_I32 : FRIT_I64;
  place.offsets = APPLY(MUL, frit_loop_lane_numbers(loop, dtype, point->lanes),
                        frit_loop_convert(loop, frit_point_index(point, stride), dtype));
  return place;
}

// Takes every `stride`th element, from `first`, of as many vectors. Halving first lets the reads of
// neighbouring elements share their shuffles.
static frit_value_t deinterleave(frit_loop_t *loop, frit_value_t *vectors, int stride, int first) {
  int lanes = frit_loop_type_of(vectors[0]).lanes, picks[FRIT_LOOP_MAX_LANES];
  for (; stride % 2 == 0; stride /= 2, first /= 2) {
    for (int i = 0; i < lanes; i++) picks[i] = 2 * i + first % 2;
    for (int i = 0; i < stride; i += 2)
      vectors[i / 2] = frit_loop_shuffle(loop, vectors[i], vectors[i + 1], lanes, picks);
  }
  frit_value_t result = vectors[0];
  for (int v = 1; v < stride; v++) {
    for (int i = 0; i < lanes; i++) {
      int source = i * stride + first;
      picks[i] = source / lanes == v        ? lanes + source % lanes
                 : v == 1 && source < lanes ? source
                                            : i;
    }
    result = frit_loop_shuffle(loop, result, vectors[v], lanes, picks);
  }
  return result;
}

typedef frit_value_t load_t(frit_loop_t *, frit_loop_type_t, frit_value_t, frit_value_t,
                            frit_value_t);

static frit_value_t load_interleaved(frit_point_t *point, const frit_buffer_t *buffer,
                                     frit_index_t address, place_t place, frit_value_t mask,
                                     load_t *load) {
  frit_graph_t *graph = point->scope->graph;
  frit_loop_t *loop = point->scope->loop;
  int stride = (int)place.stride, lanes = point->lanes, last = buffer->shape.rank - 1;
  // If the buffer is made of whole groups, the neighbours of an element may be read with it.
  frit_index_t group = frit_index_constant(graph, stride),
               first = frit_index_mod(graph, address, group);
  bool in_groups = frit_index_is_constant(first) &&
                   buffer->held.dims[last] == buffer->shape.dims[last] &&
                   frit_index_equals(frit_index_mod(graph, buffer->shape.dims[last], group), 0);
  int skipped = in_groups ? (int)first->number : 0;
  frit_value_t vectors[FRIT_PLAN_MAX_INTERLEAVE];
  for (int v = 0; v < stride; v++) {
    int owners[FRIT_LOOP_MAX_LANES];
    uint64_t wanted[FRIT_LOOP_MAX_LANES];
    for (int i = 0; i < lanes; i++) {
      owners[i] = (v * lanes + i) / stride;
      wanted[i] = (v * lanes + i) % stride == 0;
    }
    frit_value_t part = is_vector(mask) ? frit_loop_shuffle(loop, mask, mask, lanes, owners) : mask;
    if (!in_groups && (is_vector(mask) || owners[lanes - 1] == lanes - 1))
      part = frit_mask_and(loop, part, frit_loop_constant_vector(loop, FRIT_I1, lanes, wanted));
    vectors[v] = load(
        loop, (frit_loop_type_t){buffer->dtype, lanes},
        frit_loop_element(loop, place.pointer, buffer->dtype, I64((int64_t)v * lanes - skipped)),
        NULL, part);
  }
  return deinterleave(loop, vectors, stride, skipped);
}

static frit_value_t any_lane(frit_loop_t *loop, frit_value_t mask) {
  return WITH(NE, frit_loop_mask_bits(loop, mask), 0);
}

// Whether a guarded address may lie pages away from its buffer. Where those are not mapped, even a
// load with no lanes takes hundreds of cycles.
static bool strays(const frit_point_t *point, const frit_buffer_t *buffer, frit_index_t address) {
  enum { NEAR = 1024 };
  frit_graph_t *graph = point->scope->graph;
  frit_index_t room = frit_index_sub(graph, frit_shape_elements(graph, buffer->held), address);
  return !frit_index_is_nonnegative(graph, frit_index_affine(graph, address, 1, NEAR)) ||
         (buffer->home != FRIT_HOME_SCRATCH &&
          !frit_index_is_nonnegative(graph, frit_index_affine(graph, room, 1, NEAR)));
}

static frit_value_t load_lanes(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                               frit_value_t guards, load_t *load) {
  frit_loop_t *loop = point->scope->loop;
  place_t place =
      locate(point, buffer, address, point->scope->thread ? 1 : FRIT_PLAN_MAX_INTERLEAVE);
  frit_loop_type_t type = {buffer->dtype, place.offsets || place.stride ? point->lanes : 1};
  if (type.lanes == 1 && !is_vector(guards)) return load(loop, type, place.pointer, NULL, guards);
  frit_value_t mask = frit_mask_and(loop, guards, point->mask);
  if (type.lanes == 1) {
    return frit_loop_select(loop, mask, load(loop, type, place.pointer, NULL, any_lane(loop, mask)),
                            frit_loop_constant(loop, type.dtype, 0));
  }

  bool descends = place.stride < 0;
  if (descends) {
    place.stride = -place.stride;
    place.pointer =
        frit_loop_element(loop, place.pointer, type.dtype, I64((1 - type.lanes) * place.stride));
    mask = reverse(loop, mask);
  }
  if (guards && is_vector(mask) && !place.offsets && !point->scope->thread &&
      strays(point, buffer, address))
    place.pointer = frit_loop_select(loop, is_vector(guards) ? any_lane(loop, guards) : guards,
                                     place.pointer, point->scope->pointer(point->scope, buffer));
  frit_value_t value = place.stride > 1
                           ? load_interleaved(point, buffer, address, place, mask, load)
                           : load(loop, type, place.pointer, place.offsets, mask);
  return descends ? reverse(loop, value) : value;
}

// The address, if it is the same on every run.
static bool is_fixed(frit_point_t *point, frit_index_t address, int64_t *out_address) {
  uint64_t scalar;
  frit_value_t value = frit_point_index(point, address);
  if (!frit_loop_is_constant(value, &scalar)) return false;
  *out_address = frit_scalar_to_int(frit_loop_type_of(value).dtype, scalar);
  return true;
}

frit_value_t frit_point_read(frit_point_t *point, const frit_read_t *read) {
  frit_scope_t *scope = point->scope;
  frit_buffer_t *buffer = read->buffer;
  frit_index_t address = frit_read_address(scope->plan, read);
  frit_value_t guards = frit_point_guards(point, read->access.guard_count, read->access.guards);
  // A read that has lost its guards must stay in the loop over the interior, which may be empty.
  bool could_escape = point->is_interior && read->access.guard_count &&
                      !(address->variables & FRIT_AXIS(point->stage->lane_axis));
  frit_value_t element = scope->scalar ? scope->scalar(scope, buffer) : NULL;
  if (!element && !scope->element)
    return load_lanes(point, buffer, address, guards,
                      could_escape ? frit_loop_load : frit_loop_read);

  frit_value_t zero = frit_loop_constant(scope->loop, buffer->dtype, 0);
  uint64_t holds;
  int64_t fixed;
  if (guards && frit_loop_is_constant(guards, &holds) && !holds) return zero;
  if (!element && is_fixed(point, address, &fixed)) element = scope->element(scope, buffer, fixed);
  if (element) return guards ? frit_loop_select(scope->loop, guards, element, zero) : element;
  bool never_changes = (buffer->home == FRIT_HOME_ARGUMENT && !buffer->is_overwritten) ||
                       buffer->home == FRIT_HOME_CONSTANT;
  return load_lanes(point, buffer, address, guards,
                    never_changes ? frit_loop_read : frit_loop_load);
}

frit_value_t frit_point_place(frit_point_t *point, const frit_read_t *read) {
  frit_value_t offsets;
  return frit_point_pointer(point, read->buffer, frit_read_address(point->scope->plan, read),
                            &offsets);
}

void frit_point_prefetch(frit_point_t *point, const frit_read_t *read, int64_t ahead,
                         int64_t bytes) {
  frit_loop_t *loop = point->scope->loop;
  frit_value_t place = frit_point_place(point, read);
  for (int64_t line = 0; line < bytes; line += FRIT_LINE_BYTES)
    frit_loop_prefetch(loop, PAST(place, ahead + line));
}

frit_value_t frit_point_load(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                             frit_value_t mask) {
  return load_lanes(point, buffer, address, mask, frit_loop_load);
}

void frit_point_store(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                      frit_value_t value, frit_value_t mask) {
  frit_loop_t *loop = point->scope->loop;
  place_t place = locate(point, buffer, address, 1);
  value = frit_loop_splat(loop, value, point->lanes);
  mask = frit_mask_and(loop, mask, point->mask);
  if (place.stride < 0)
    frit_loop_store(loop, reverse(loop, value),
                    frit_loop_element(loop, place.pointer, buffer->dtype, I64(1 - point->lanes)),
                    NULL, reverse(loop, mask));
  else
    frit_loop_store(loop, value, place.pointer, place.offsets, mask);
}

void frit_point_store_interleaved(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                                  int count, const frit_value_t *values) {
  frit_loop_t *loop = point->scope->loop;
  int lanes = point->lanes, picks[FRIT_LOOP_MAX_LANES], owners[FRIT_LOOP_MAX_LANES];
  frit_value_t pointer = locate(point, buffer, address, count).pointer;
  for (int v = 0; v < count; v++) {
    for (int i = 0; i < lanes; i++) owners[i] = (v * lanes + i) / count;
    frit_value_t mixed = frit_loop_splat(loop, values[0], lanes);
    for (int piece = 1; piece < count; piece++) {
      for (int i = 0; i < lanes; i++)
        picks[i] = (v * lanes + i) % count == piece ? lanes + owners[i]
                   : piece == 1                     ? owners[i]
                                                    : i;
      mixed =
          frit_loop_shuffle(loop, mixed, frit_loop_splat(loop, values[piece], lanes), lanes, picks);
    }
    frit_loop_store(
        loop, mixed, frit_loop_element(loop, pointer, buffer->dtype, I64((int64_t)v * lanes)), NULL,
        point->mask ? frit_loop_shuffle(loop, point->mask, point->mask, lanes, owners) : NULL);
  }
}
