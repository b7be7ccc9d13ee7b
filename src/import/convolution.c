// Convolutions, each a sum of the product of a window view of its input and a view of its kernel.
//
// Where the input is dilated, the positions of the output fall into phases that each meet its
// elements at the same taps of the kernel. Each phase is a convolution without holes.
#include "import/rules.h"

enum { MAX_PHASES = 16 };

static int position_of(const frit_axes_t *axes, int axis) {
  int position = 0;
  while (axes->items[position] != axis) position++;
  return position;
}

static frit_index_t in_group(frit_graph_t *graph, frit_index_t group, frit_index_t size,
                             frit_index_t position) {
  return INDEX_ADD(INDEX_MUL(group, size), position);
}

// Along one spatial axis, tap i of the window is the kernel's first + i * step.
typedef struct {
  frit_window_t window;
  frit_index_t positions, first, step;
} taps_t;

typedef struct {
  frit_step_t *step;
  const frit_convolution_t *form;
  frit_dtype_t dtype;
  taps_t taps[FRIT_MLIR_MAX_RANK];
} work_t;

static frit_value_t convolve(const work_t *work) {
  frit_step_t *step = work->step;
  frit_graph_t *graph = step->graph;
  const frit_convolution_t *c = work->form;
  frit_shape_t lhs = step->operands[0].node->shape, rhs = step->operands[1].node->shape;
  // Sizes within a group.
  frit_index_t batch = INDEX_DIV(lhs.dims[c->input.outer], c->groups_batch ? c->groups : SIZE(1));
  frit_index_t depth = rhs.dims[c->kernel.feature];
  frit_index_t features = INDEX_DIV(rhs.dims[c->kernel.outer], c->groups);
  frit_domain_t domain = {0};
  frit_place_t lhs_place = {0}, rhs_place = {0};
  frit_index_t dims[FRIT_GRAPH_MAX_RANK], positions[FRIT_GRAPH_MAX_RANK] = {0}, group = SIZE(0);
  for (int axis = 0; axis < lhs.rank; axis++) {
    if (axis == c->output.feature) {
      dims[axis] = rhs.dims[c->kernel.outer];
      group = frit_domain_add_long(graph, &domain, c->groups);
      frit_index_t feature = frit_index_equals(c->groups, 1)
                                 ? frit_domain_add(graph, &domain, features)
                                 : frit_domain_add_long(graph, &domain, features);
      rhs_place.at[c->kernel.outer] = in_group(graph, group, features, feature);
    } else if (axis == c->output.outer) {
      lhs_place.at[c->input.outer] = frit_domain_add(graph, &domain, dims[axis] = batch);
    } else {
      int i = position_of(&c->output.spatial, axis);
      positions[i] = frit_domain_add(graph, &domain, dims[axis] = work->taps[i].positions);
    }
  }
  if (c->groups_batch)
    lhs_place.at[c->input.outer] = in_group(graph, group, batch, lhs_place.at[c->input.outer]);

  // The contracted axes come in the order in which they lie in the input.
  int kept = domain.rank;
  for (int axis = 0; axis < lhs.rank; axis++) {
    if (axis == c->input.feature) {
      frit_index_t feature = rhs_place.at[c->kernel.feature] =
          frit_domain_add_long(graph, &domain, depth);
      lhs_place.at[axis] = c->groups_batch ? feature : in_group(graph, group, depth, feature);
    } else if (axis != c->input.outer) {
      int i = position_of(&c->input.spatial, axis);
      const taps_t *taps = &work->taps[i];
      frit_index_t tap = frit_domain_add_long(graph, &domain, taps->window.size);
      frit_window_place(graph, &taps->window, &lhs_place, axis, lhs.dims[axis], positions[i], tap);
      rhs_place.at[c->kernel.spatial.items[i]] = in_group(graph, tap, taps->step, taps->first);
    }
  }
  if (domain.rank == kept) frit_domain_add(graph, &domain, SIZE(1));  // a sum is never -0
  frit_value_t result =
      frit_build_product_sum(graph, &domain, domain.rank - kept, step->operands[0], &lhs_place,
                             step->operands[1], &rhs_place, work->dtype);
  frit_shape_t shape = frit_shape(graph, lhs.rank, dims);
  if (kept != lhs.rank) result = frit_value_reshape(graph, result, shape);
  return frit_step_conform_value(step, result, shape);
}

// The least positive n for which n * step is a multiple of `spacing`.
static int64_t period(int64_t step, int64_t spacing) {
  int64_t n = 1;
  while (n * (step % spacing) % spacing) n++;
  return n;
}

// How many phases an axis has, or 0 if it has no holes or stays whole.
static int64_t phase_count(const frit_window_t *window) {
  frit_index_t numbers[] = {window->size, window->stride, window->low, window->dilation,
                            window->base_dilation};
  for (int i = 0; i < FRIT_COUNT_OF(numbers); i++)
    if (!frit_index_is_constant(numbers[i]) || numbers[i]->number > INT32_MAX ||
        numbers[i]->number < INT32_MIN)
      return 0;
  int64_t spacing = window->base_dilation->number;
  return spacing > 1 && spacing <= MAX_PHASES ? period(window->stride->number, spacing) : 0;
}

// The taps that meet elements at the positions phase, phase + phases, and so on.
static taps_t taps_of_phase(frit_graph_t *graph, taps_t all, int64_t phase, int64_t phases) {
  int64_t spacing = all.window.base_dilation->number, dilation = all.window.dilation->number;
  int64_t start = phase * all.window.stride->number - all.window.low->number;
  int64_t gap = period(dilation, spacing), first = 0;
  while (first < gap && (start + first * dilation) % spacing) first++;
  int64_t count = first < gap ? (all.window.size->number - first + gap - 1) / gap : 0;
  frit_window_t window = {.size = SIZE(count),
                          .stride = SIZE(phases * all.window.stride->number / spacing),
                          .low = SIZE(-(start + first * dilation) / spacing),
                          .base_dilation = SIZE(1),
                          .dilation = SIZE(gap * dilation / spacing)};
  return (taps_t){window, INDEX_DIV_UP(all.positions, SIZE(phases)),
                  in_group(graph, SIZE(first), all.step, all.first),
                  INDEX_AFFINE(all.step, gap, 0)};
}

// Splits the spatial axes from the `i`th on, into at most `limit` phases in all.
static frit_value_t convolve_in_phases(work_t *work, int i, int64_t limit) {
  frit_graph_t *graph = work->step->graph;
  if (i >= work->form->input.spatial.count) return convolve(work);
  taps_t all = work->taps[i];
  int count = (int)phase_count(&all.window);
  if (count < 1 || count > limit || !graph->simplifies)
    return convolve_in_phases(work, i + 1, limit);
  frit_node_t *real[MAX_PHASES] = {0}, *imaginary[MAX_PHASES] = {0};
  for (int phase = 0; phase < count; phase++) {
    work->taps[i] = taps_of_phase(graph, all, phase, count);
    frit_value_t piece = convolve_in_phases(work, i + 1, limit / count);
    real[phase] = piece.node;
    imaginary[phase] = piece.imaginary;
  }
  work->taps[i] = all;
  int axis = work->form->output.spatial.items[i];
  frit_node_t **parts[] = {real, imaginary}, *whole[2] = {0};
  for (int k = 0; k < 2 && parts[k][0]; k++)
    whole[k] = frit_build_interleave(graph, frit_build_stack(graph, count, parts[k], axis + 1),
                                     axis, all.positions);
  return (frit_value_t){whole[0], whole[1]};
}

frit_value_t frit_build_convolution(frit_step_t *step, const frit_convolution_t *form,
                                    frit_dtype_t dtype) {
  frit_graph_t *graph = step->graph;
  work_t work = {step, form, dtype};
  for (int i = 0; i < form->input.spatial.count; i++) {
    const frit_window_t *window = &form->windows[i];
    frit_index_t size = step->operands[0].node->shape.dims[form->input.spatial.items[i]];
    bool backwards = form->is_reversed[i];
    work.taps[i] = (taps_t){*window, frit_window_count(step, window, size),
                            backwards ? LAST(window->size) : SIZE(0), SIZE(backwards ? -1 : 1)};
  }
  return convolve_in_phases(&work, 0, MAX_PHASES);
}

// StableHLO's op

static frit_conv_layout_t read_layout(frit_step_t *step, const char *outer, const char *feature,
                                      const char *spatial, int rank) {
  frit_step_t numbers = frit_step_record(step, "dimension_numbers");
  frit_conv_layout_t layout = {frit_step_axis(&numbers, outer, rank),
                               frit_step_axis(&numbers, feature, rank),
                               frit_step_axes(&numbers, spatial, rank)};
  FRIT_EXPECT(step,
              layout.spatial.count == rank - 2 && layout.outer != layout.feature &&
                  !frit_axes_has(&layout.spatial, layout.outer) &&
                  !frit_axes_has(&layout.spatial, layout.feature),
              "%s, %s and %s must name each axis once", outer, feature, spatial);
  return layout;
}

static void read_windows(frit_step_t *step, frit_convolution_t *form) {
  int count = form->kernel.spatial.count;
  frit_index_t *strides = frit_step_list_or(step, "window_strides", count, 1);
  frit_index_t *padding = step->variant == FRIT_VARIANT_DYNAMIC
                              ? frit_step_sizes(step, step->operands[2].node, 2 * count)
                              : frit_step_list_or(step, "padding", 2 * count, 0);
  frit_index_t *base_dilations = frit_step_list_or(step, "lhs_dilation", count, 1);
  frit_index_t *dilations = frit_step_list_or(step, "rhs_dilation", count, 1);
  frit_index_t *reversed = frit_step_list_or(step, "window_reversal", count, 0);
  for (int i = 0; i < count; i++, padding += 2) {
    frit_index_t size = step->operands[1].node->shape.dims[form->kernel.spatial.items[i]];
    form->windows[i] =
        (frit_window_t){size, strides[i], padding[0], padding[1], base_dilations[i], dilations[i]};
    form->is_reversed[i] = reversed[i]->number;
  }
}

static frit_index_t group_size(frit_step_t *step, frit_index_t size, int64_t groups) {
  frit_graph_t *graph = step->graph;
  frit_step_require_at_most(step, INDEX_MOD(size, SIZE(groups)), SIZE(0),
                            "a dimension does not divide into its groups, but leaves {0}");
  return INDEX_DIV(size, SIZE(groups));
}

void frit_import_convolution(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_shape_t lhs = step->operands[0].node->shape, rhs = step->operands[1].node->shape;
  int rank = lhs.rank;
  FRIT_EXPECT(step, rank >= 2 && rhs.rank == rank,
              "the operands must have one rank, of at least 2");
  frit_convolution_t c = {0};
  c.input = read_layout(step, "input_batch_dimension", "input_feature_dimension",
                        "input_spatial_dimensions", rank);
  c.kernel = read_layout(step, "kernel_output_feature_dimension", "kernel_input_feature_dimension",
                         "kernel_spatial_dimensions", rank);
  c.output = read_layout(step, "output_batch_dimension", "output_feature_dimension",
                         "output_spatial_dimensions", rank);
  read_windows(step, &c);
  int64_t feature_groups = frit_step_integer(step, "feature_group_count");
  int64_t batch_groups = frit_step_integer(step, "batch_group_count");
  FRIT_EXPECT(step, FRIT_MIN(feature_groups, batch_groups) == 1,
              "the group counts must be positive, and one of them must be 1");
  c.groups = SIZE(FRIT_MAX(feature_groups, batch_groups));
  c.groups_batch = batch_groups > 1;
  group_size(step, lhs.dims[c.input.outer], batch_groups);
  group_size(step, rhs.dims[c.kernel.outer], c.groups->number);
  frit_step_require_equal(step, group_size(step, lhs.dims[c.input.feature], feature_groups),
                          rhs.dims[c.kernel.feature],
                          "the input has {0} features in a group, but the kernel has {1}");
  step->results[0] = frit_build_convolution(step, &c, frit_step_dtype(step, 0));
}
