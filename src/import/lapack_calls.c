// The operands, options and results of XLA's and jaxlib's linear algebra calls, and the loop that
// takes a batch through one of them a group at a time.
#include <string.h>

#include "import/lapack_factor.h"
#include "import/traits.h"

enum {
  MAX_VALUES = 5,  // operands or results
  // Many small problems are solved in step, in groups that stay in cache. Others go one by one.
  MIN_LANES = 16,
  MAX_LANES = 128,
  MAX_ELEMENTS_IN_STEP = 32 * 32,
  MAX_ELEMENTS_IF_UNKNOWN = 16 * 16,  // since a batch of one then costs a whole group
};

// One group's part of a call. A vector is a row.
typedef struct {
  frit_step_t *step;
  frit_matrix_t in[MAX_VALUES], out[MAX_VALUES];
} call_t;

static int64_t option(const call_t *call, const char *name) {
  frit_step_t record = frit_step_config(call->step);
  return frit_step_integer(&record, name);
}

// One of LAPACK's options, which is the code of a letter.
static char letter(const call_t *call, const char *name, const char *choices) {
  int64_t code = option(call, name);
  FRIT_SUPPORT(call->step, code >= 'A' && code <= 'Z' && strchr(choices, (int)code),
               "%s must be the code of one of the letters %s, not %lld", name, choices,
               (long long)code);
  return (char)code;
}

// The operand, once it is required to have this shape.
static frit_matrix_t operand(frit_group_t *group, const call_t *call, int number,
                             frit_index_t height, frit_index_t width) {
  frit_index_t dims[] = {height, width, COUNT(group->lanes)};
  const char *message = frit_format(
      call->step->job, "operand %d has a dimension of size {0}, where {1} is needed", number);
  frit_step_require_equal(call->step, HEIGHT(call->in[number]), height, message);
  frit_step_require_equal(call->step, WIDTH(call->in[number]), width, message);
  return frit_step_conform_value(call->step, call->in[number], frit_shape(group->graph, 3, dims));
}

static frit_matrix_t square_operand(frit_group_t *group, const call_t *call) {
  return operand(group, call, 0, HEIGHT(call->in[0]), HEIGHT(call->in[0]));
}

static frit_matrix_t from_one(frit_group_t *group, frit_matrix_t positions) {
  return PLUS(positions, INDEX(COUNT(1)));
}

static frit_matrix_t info_of(frit_group_t *group, frit_matrix_t has_failed) {
  return WHERE(has_failed, INDEX(COUNT(1)), INDEX(COUNT(0)));
}

// The other triangle is left as it is.
static void potrf(frit_group_t *group, call_t *call) {
  bool is_lower = letter(call, "uplo", "LU") == 'L';
  frit_matrix_t a = square_operand(group, call), row = DOWN(HEIGHT(a)), column = ACROSS(WIDTH(a));
  frit_matrix_t l = frit_lapack_cholesky(group, is_lower ? a : ADJOINT(a));
  call->out[0] =
      is_lower ? WHERE(AT_MOST(column, row), l, a) : WHERE(AT_MOST(row, column), ADJOINT(l), a);
  frit_matrix_t is_positive = BELOW(NUMBER(0), frit_group_diagonal(group, REAL_PART(l)));
  call->out[1] = frit_group_find_first(group, MAP(NOT, is_positive));
}

static void trsm(frit_group_t *group, call_t *call) {
  bool is_left = letter(call, "side", "LR") == 'L', is_lower = letter(call, "uplo", "LU") == 'L';
  char transpose = letter(call, "trans_x", "NTC");
  frit_matrix_t a = square_operand(group, call), b = call->in[1];
  b = operand(group, call, 1, HEIGHT(is_left ? a : b), WIDTH(is_left ? b : a));
  frit_solve_t form = {is_left, is_lower, letter(call, "diag", "NU") == 'U', transpose != 'N',
                       transpose == 'C'};
  call->out[0] = frit_lapack_solve(group, a, b, form);
}

static void lu_decomposition(frit_group_t *group, call_t *call) {
  frit_lu_t lu = frit_lapack_lu(group, call->in[0]);
  call->out[0] = lu.factors;
  call->out[1] = lu.pivots;
  call->out[2] = lu.order;
}

static void getrf(frit_group_t *group, call_t *call) {
  lu_decomposition(group, call);
  call->out[1] = from_one(group, call->out[1]);
  call->out[2] = frit_group_find_first(group, IS_ZERO(frit_group_diagonal(group, call->out[0])));
}

static void gtsv(frit_group_t *group, call_t *call) {
  frit_matrix_t rows[3];
  for (int i = 0; i < 3; i++) rows[i] = operand(group, call, i, COUNT(1), HEIGHT(call->in[3]));
  frit_tridiagonal_t a = {rows[0], rows[1], rows[2]};
  call->out[3] = frit_lapack_solve_tridiagonal(group, &a, call->in[3]);
  call->out[0] = a.left;
  call->out[1] = a.diagonal;
  call->out[2] = a.right;
  call->out[4] = frit_group_find_first(group, IS_ZERO(a.diagonal));
}

static void geqrf(frit_group_t *group, call_t *call) {
  frit_reflectors_t q = frit_lapack_qr(group, TRANSPOSE(call->in[0]));
  call->out[0] = TRANSPOSE(q.vectors);
  call->out[1] = q.taus;
}

static void geqp3(frit_group_t *group, call_t *call) {
  frit_matrix_t marks = operand(group, call, 1, COUNT(1), WIDTH(call->in[0])), order;
  frit_reflectors_t q = frit_lapack_pivoted_qr(group, TRANSPOSE(call->in[0]),
                                               ZIP(NE, marks, INDEX(COUNT(0))), &order);
  call->out[0] = TRANSPOSE(q.vectors);
  call->out[1] = from_one(group, order);
  call->out[2] = q.taus;
}

static frit_reflectors_t reflector_operands(frit_group_t *group, const call_t *call) {
  frit_matrix_t a = call->in[0], taus = call->in[1];
  frit_step_require_at_most(call->step, WIDTH(taus), SMALLER(HEIGHT(a), WIDTH(a)),
                            "there are {0} taus, but room for only {1} reflectors");
  return (frit_reflectors_t){TRANSPOSE(COLUMNS(a, COUNT(0), WIDTH(taus))), taus};
}

static void orgqr(frit_group_t *group, call_t *call) {
  frit_matrix_t a = call->in[0];
  frit_step_require_at_most(call->step, WIDTH(a), HEIGHT(a),
                            "the matrix has {0} columns, but only {1} rows");
  call->out[0] = TRANSPOSE(frit_lapack_reflect(group, reflector_operands(group, call),
                                               IDENTITY(WIDTH(a), HEIGHT(a)), false));
}

static void ormqr(frit_group_t *group, call_t *call) {
  bool is_left = option(call, "left"), is_adjoint = option(call, "transpose");
  frit_reflectors_t q = reflector_operands(group, call);
  frit_index_t size = HEIGHT(call->in[0]);
  frit_matrix_t c = call->in[2];
  c = operand(group, call, 2, is_left ? size : HEIGHT(c), is_left ? WIDTH(c) : size);
  // c Q is (Q^H c^H)^H.
  call->out[0] = is_left ? TRANSPOSE(frit_lapack_reflect(group, q, TRANSPOSE(c), is_adjoint))
                         : CONJUGATE(frit_lapack_reflect(group, q, CONJUGATE(c), !is_adjoint));
}

static void hermitian(frit_group_t *group, call_t *call, bool is_lower, bool has_vectors) {
  frit_matrix_t a = square_operand(group, call);
  frit_spectrum_t spectrum = frit_lapack_eigh(group, is_lower ? a : ADJOINT(a), has_vectors);
  call->out[0] = has_vectors ? spectrum.left : a;
  call->out[1] = spectrum.values;
  call->out[2] = info_of(group, spectrum.has_failed);
}

static void syevd(frit_group_t *group, call_t *call) {
  hermitian(group, call, letter(call, "uplo", "LU") == 'L', letter(call, "mode", "VN") == 'V');
}

// The options are "lower,sorted,iterations,tolerance". Sorted values of full precision meet any.
static void eigh(frit_group_t *group, call_t *call) {
  const char *options = frit_step_text(call->step, "backend_config", NULL);
  FRIT_EXPECT(call->step, !strncmp(options, "0,", 2) || !strncmp(options, "1,", 2),
              "backend_config must begin with 1 for the lower triangle, or 0, and a comma");
  hermitian(group, call, options[0] == '1', true);
}

static void gesdd(frit_group_t *group, call_t *call) {
  char mode = letter(call, "mode", "ASN");
  frit_matrix_t a = call->in[0];
  frit_spectrum_t spectrum = frit_lapack_svd(group, a, mode != 'N', mode == 'A');
  call->out[0] = a;
  call->out[1] = spectrum.values;
  call->out[4] = info_of(group, spectrum.has_failed);
  if (mode == 'N') return;
  call->out[2] = spectrum.left;
  call->out[3] = ADJOINT(spectrum.right);
}

// A letter for each value: a Matrix, a Vector, a Real vector, a vector of Positions, or Info.
typedef struct {
  void (*build)(frit_group_t *group, call_t *call);
  const char *operands, *results;
} routine_t;

enum { POTRF, TRSM, GETRF, GTSV, GEQRF, GEQP3, ORGQR, ORMQR, SYEVD, GESDD, LU, EIGH };
static const routine_t routines[] = {
    [POTRF] = {potrf, "M", "MI"},          [TRSM] = {trsm, "MM", "M"},
    [GETRF] = {getrf, "M", "MPI"},         [GTSV] = {gtsv, "VVVM", "VVVMI"},
    [GEQRF] = {geqrf, "M", "MV"},          [GEQP3] = {geqp3, "MP", "MPV"},
    [ORGQR] = {orgqr, "MV", "M"},          [ORMQR] = {ormqr, "MVM", "M"},
    [SYEVD] = {syevd, "M", "MRI"},         [GESDD] = {gesdd, "M", "MRMMI"},
    [LU] = {lu_decomposition, "M", "MPP"}, [EIGH] = {eigh, "M", "MR"},
};

static int own_rank(char role) { return role == 'M' ? 2 : role != 'I'; }

static frit_dtype_t dtype_of(char role, frit_dtype_t dtype) {
  if (role == 'P' || role == 'I') return FRIT_I32;
  return role == 'R' ? frit_mlir_part_dtype(dtype) : dtype;
}

// LAPACK would take a matrix in any other layout for a different one. Layouts list the minor axis
// first.
static void check_layouts(frit_step_t *step, const char *name, const char *roles, int batch_rank) {
  const frit_mlir_attribute_t *layouts = frit_step_attribute(step, name);
  for (int i = 0; layouts && i < layouts->count && roles[i]; i++) {
    frit_mlir_attribute_t item = layouts->items[i];
    frit_step_t record = *step;
    item.name = name;
    record.attributes = &(frit_mlir_attribute_t){FRIT_MLIR_DICTIONARY, .count = 1, .items = &item};
    int rank = batch_rank + own_rank(roles[i]);
    frit_index_t *axes = frit_step_list(&record, name, rank);
    for (int k = 0; k < rank; k++)
      FRIT_SUPPORT(step,
                   axes[k]->number == (roles[i] == 'M' && k < 2 ? batch_rank + k : rank - 1 - k),
                   "%s must keep matrices column-major, and all else row-major", name);
  }
}

// The name of a LAPACK routine begins with a letter for the element type.
static void check_lapack(frit_step_t *step, const routine_t *routine, int batch_rank) {
  static const char prefix[] = "lapack_", letters[] = "sdcz";
  static const frit_dtype_t dtypes[] = {FRIT_F32, FRIT_F64, FRIT_C64, FRIT_C128};
  if (strncmp(step->name, prefix, strlen(prefix)) != 0) return;
  frit_step_same_dtype(step, dtypes[strchr(letters, step->name[strlen(prefix)]) - letters],
                       frit_value_dtype(step->operands[0]));
  check_layouts(step, "operand_layouts", routine->operands, batch_rank);
  check_layouts(step, "result_layouts", routine->results, batch_rank);
}

// An operand as a stack, with the axes [problem, row, column], in the type that is computed in.
static frit_value_t stack_operand(frit_step_t *step, int number, char role, frit_shape_t batch) {
  frit_graph_t *graph = step->graph;
  frit_value_t value = step->operands[number];
  frit_shape_t shape = value.node->shape;
  int rank = batch.rank + own_rank(role);
  FRIT_EXPECT(step, shape.rank == rank, "operand %d must have rank %d", number, rank);
  frit_dtype_t dtype = dtype_of(role, frit_value_dtype(step->operands[0]));
  frit_step_same_dtype(step, dtype, frit_value_dtype(value));
  frit_index_t *dims = FRIT_COPY(step->job, frit_index_t, shape.dims, rank);
  for (int axis = 0; axis < batch.rank; axis++) dims[axis] = batch.dims[axis];
  value = frit_step_conform_value(step, value, frit_shape(graph, rank, dims));
  frit_index_t stack[] = {frit_shape_elements(graph, batch), role == 'M' ? dims[rank - 2] : SIZE(1),
                          dims[rank - 1]};
  value = frit_value_reshape(graph, value, (frit_shape_t){3, stack});
  return frit_value_convert(graph, value, frit_build_sum_dtype(dtype));
}

static frit_value_t unstack_result(frit_graph_t *graph, frit_value_t stack, int rank,
                                   frit_shape_t batch) {
  frit_domain_t domain = frit_domain_of(graph, batch);
  for (int axis = 3 - rank; axis < 3; axis++)
    frit_domain_add(graph, &domain, stack.node->shape.dims[axis]);
  return frit_value_reshape(graph, stack, frit_domain_shape(graph, &domain));
}

static int64_t choose_lanes(frit_graph_t *graph, const routine_t *routine,
                            const frit_value_t *operands) {
  frit_index_t count = operands[0].node->shape.dims[0];
  bool is_known = frit_index_is_constant(count), is_banded = routine->operands[0] == 'V';
  int64_t limit = !is_known   ? MAX_ELEMENTS_IF_UNKNOWN
                  : is_banded ? INT64_MAX
                              : MAX_ELEMENTS_IN_STEP;
  for (int i = 0; routine->operands[i]; i++) {
    const frit_index_t *dims = operands[i].node->shape.dims;
    if (INDEX_MUL(dims[1], dims[2])->high > limit) return 1;
  }
  return count->high < MIN_LANES ? 1 : FRIT_MIN(count->high, MAX_LANES);
}

// Where the lanes of a group lie in a stack. Those past its end hold zeros.
static frit_place_t place_lanes(frit_group_t *group, frit_domain_t *out_domain, frit_value_t stack,
                                frit_index_t first) {
  const frit_index_t *dims = stack.node->shape.dims;
  frit_place_t place = {0};
  *out_domain = (frit_domain_t){0};
  for (int axis = 1; axis < 3; axis++)
    place.at[axis] = frit_domain_add(group->graph, out_domain, dims[axis]);
  frit_index_t lane = frit_domain_add(group->graph, out_domain, COUNT(group->lanes));
  frit_place_spaced(group->graph, &place, 0, SUM(first, lane), dims[0], COUNT(1));
  return place;
}

// Builds the stack of each result. One that the call does not compute is left out.
static void solve_groups(frit_step_t *step, const routine_t *routine, const frit_value_t *operands,
                         frit_value_t *results) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = operands[0].node->shape;
  frit_group_t *group =
      &(frit_group_t){step, graph, operands[0].node->dtype, choose_lanes(graph, routine, operands)};
  // At least one turn, which gives an empty batch its shapes.
  frit_index_t count = INDEX_DIV_UP(shape.dims[0], COUNT(group->lanes));
  frit_repeat_t turn = {count->high ? count : COUNT(1)};
  FOR_TURN(i, &turn, NULL) {
    frit_index_t first = AFFINE(i, group->lanes, 0);
    frit_domain_t domain;
    call_t call = {step};
    for (int k = 0; routine->operands[k]; k++) {
      frit_place_t place = place_lanes(group, &domain, operands[k], first);
      call.in[k] = frit_value_view(graph, &place, &domain, operands[k]);
    }
    routine->build(group, &call);
    for (int k = 0; routine->results[k]; k++) {
      if (!call.out[k].node) continue;
      frit_matrix_t value = frit_group_fill_lanes(group, call.out[k]);
      frit_index_t dims[] = {shape.dims[0], HEIGHT(value), WIDTH(value)};
      results[k] = frit_value_zeros(graph, frit_value_dtype(value), frit_shape(graph, 3, dims));
      if (turn.body) frit_repeat_carry(step, &turn, &results[k]);
      frit_place_t place = place_lanes(group, &domain, results[k], first);
      results[k] = frit_value_overwrite(graph, &place, &domain, results[k], value);
    }
  }
}

// Zeros, in the declared shape; a dimension that that leaves open is empty.
static frit_value_t unused_result(frit_step_t *step, int number, frit_shape_t batch) {
  const frit_mlir_type_t *type = step->op->results[number]->type;
  frit_domain_t domain = frit_domain_of(step->graph, batch);
  for (int axis = batch.rank; axis < type->rank; axis++)
    frit_domain_add(step->graph, &domain,
                    frit_index_constant(step->graph, FRIT_MAX(0, type->dims[axis])));
  return frit_value_zeros(step->graph, FRIT_F32, frit_domain_shape(step->graph, &domain));
}

static void import_routine(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  const routine_t *routine = &routines[step->variant];
  frit_shape_t batch = step->operands[0].node->shape;
  batch.rank -= own_rank(routine->operands[0]);
  FRIT_EXPECT(step, batch.rank >= 0, "operand 0 must have a rank of at least %d",
              own_rank(routine->operands[0]));
  check_lapack(step, routine, batch.rank);
  frit_value_t *operands = FRIT_NEW(step->job, frit_value_t, step->count);
  frit_value_t results[MAX_VALUES] = {0};
  for (int i = 0; i < step->count; i++)
    operands[i] = stack_operand(step, i, routine->operands[i], batch);
  solve_groups(step, routine, operands, results);
  for (int i = 0; routine->results[i]; i++) {
    char role = routine->results[i];
    frit_value_t value = results[i].node ? unstack_result(graph, results[i], own_rank(role), batch)
                                         : unused_result(step, i, batch);
    step->results[i] =
        frit_value_convert(graph, value, dtype_of(role, frit_value_dtype(step->operands[0])));
  }
}

// clang-format off
#define ROUTINE(target, call, operands, results) \
  {"@" target, import_routine, call, operands, results, INEXACT}
// For each of LAPACK's element types. Some routines have another name for complex numbers.
#define LAPACK(real, complex, ...) \
  ROUTINE("lapack_s" real "_ffi", __VA_ARGS__), ROUTINE("lapack_c" complex "_ffi", __VA_ARGS__), \
  ROUTINE("lapack_d" real "_ffi", __VA_ARGS__), ROUTINE("lapack_z" complex "_ffi", __VA_ARGS__)

const frit_rule_t frit_lapack_rules[] = {
  ROUTINE("Qr", GEQRF, 1, 2),
  ROUTINE("ProductOfElementaryHouseholderReflectors", ORGQR, 2, 1),
  ROUTINE("Eigh", EIGH, 1, 2),
  ROUTINE("LuDecomposition", LU, 1, 3),
  LAPACK("potrf", "potrf", POTRF, 1, 2),
  LAPACK("trsm", "trsm", TRSM, 2, 1),
  LAPACK("getrf", "getrf", GETRF, 1, 3),
  LAPACK("gtsv", "gtsv", GTSV, 4, 5),
  LAPACK("geqrf", "geqrf", GEQRF, 1, 2),
  LAPACK("geqp3", "geqp3", GEQP3, 2, 3),
  LAPACK("orgqr", "ungqr", ORGQR, 2, 1),
  LAPACK("ormqr", "unmqr", ORMQR, 3, 1),
  LAPACK("syevd", "heevd", SYEVD, 1, 3),
  LAPACK("gesdd", "gesdd", GESDD, 1, 5),
  LAPACK("gesvd", "gesvd", GESDD, 1, 5),
  {NULL},
};
// clang-format on
