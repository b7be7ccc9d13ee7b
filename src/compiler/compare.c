// Differences are taken in f64. -0 equals 0 and NaN matches NaN, while any other unequal pair with
// a value that is not finite is as far apart as can be. Complex numbers go part by part.
#include "compiler/compare.h"

#include <inttypes.h>
#include <math.h>

#include "frit/compiler.h"
#include "runtime/report.h"
#include "runtime/tensor.h"

typedef struct pair {
  frit_dtype_t dtype;
  uint64_t actual, expected;
} pair_t;

static pair_t pair_at(const frit_tensor_t *actual, const frit_tensor_t *expected, size_t position) {
  frit_dtype_t dtype = frit_number_type(actual->dtype);
  return (pair_t){dtype, frit_scalar_load(dtype, actual->data, position),
                  frit_scalar_load(dtype, expected->data, position)};
}

static uint64_t ulps_apart(pair_t pair) {
  double a = frit_scalar_to_double(pair.dtype, pair.actual);
  double b = frit_scalar_to_double(pair.dtype, pair.expected);
  if (a == b || (isnan(a) && isnan(b))) return 0;
  if (!isfinite(a) || !isfinite(b)) return UINT64_MAX;
  uint64_t sign = frit_float_format(pair.dtype)->sign;
  uint64_t first = pair.actual & ~sign, second = pair.expected & ~sign;
  if ((pair.actual ^ pair.expected) & sign) return first + second;
  return first > second ? first - second : second - first;
}

static bool agrees(pair_t pair, const frit_import_check_t *check) {
  if (!frit_dtype_is_float(pair.dtype)) return pair.actual == pair.expected;
  uint64_t ulps = ulps_apart(pair);
  if (check->kind == FRIT_CHECK_ULPS) return check->min_ulps <= ulps && ulps <= check->max_ulps;
  if (ulps == 0 || ulps == UINT64_MAX || check->kind == FRIT_CHECK_EQUAL) return ulps == 0;
  double expected = frit_scalar_to_double(pair.dtype, pair.expected);
  return fabs(frit_scalar_to_double(pair.dtype, pair.actual) - expected) <=
         check->atol + check->rtol * fabs(expected);
}

static void show_place(const frit_tensor_t *tensor, size_t position, frit_error_t *error) {
  bool is_complex = frit_dtype_traits(tensor->dtype).is_complex;
  if (is_complex) frit_report_more(error, "the %s part of ", position % 2 ? "imaginary" : "real");
  size_t at[FRIT_MAX_RANK], element = position >> is_complex;
  for (int axis = tensor->rank - 1; axis >= 0; axis--) {
    at[axis] = element % (size_t)tensor->dims[axis];
    element /= (size_t)tensor->dims[axis];
  }
  frit_report_more(error, "element [");
  for (int axis = 0; axis < tensor->rank; axis++)
    frit_report_more(error, "%s%zu", axis ? ", " : "", at[axis]);
  frit_report_more(error, "]");
}

frit_code_t frit_compare(const frit_tensor_t *actual, const frit_tensor_t *expected,
                         const frit_import_check_t *check, frit_error_t *error) {
  if (!frit_tensor_fits(actual, expected) || !frit_tensor_fits(expected, actual))
    return FRIT_REPORT(error, FRIT_INVALID, "it is %s, but %s was expected",
                       frit_tensor_type(actual).text, frit_tensor_type(expected).text);
  if (!frit_tensor_has_room(actual) || !frit_tensor_has_room(expected))
    return FRIT_REPORT(error, FRIT_INVALID, "a buffer is too small for %s",
                       frit_tensor_type(actual).text);
  size_t count = frit_tensor_size(actual) / frit_dtype_size(frit_number_type(actual->dtype));
  size_t first = 0, differing = 0;
  for (size_t i = 0; i < count; i++)
    if (!agrees(pair_at(actual, expected, i), check) && !differing++) first = i;
  if (!differing) return FRIT_OK;

  pair_t pair = pair_at(actual, expected, first);
  frit_report(error, FRIT_INVALID, "%zu of %zu numbers differ; ", differing, count);
  show_place(actual, first, error);
  frit_report_more(error, " is %s, but %s was expected",
                   frit_scalar_text(pair.dtype, pair.actual).text,
                   frit_scalar_text(pair.dtype, pair.expected).text);
  if (check->kind == FRIT_CHECK_ULPS && frit_dtype_is_float(pair.dtype))
    frit_report_more(error, " (%" PRIu64 " ULP apart)", ulps_apart(pair));
  return FRIT_INVALID;
}

frit_code_t frit_tensor_compare(const frit_tensor_t *actual, const frit_tensor_t *expected,
                                frit_tolerance_t tolerance, frit_error_t *error) {
  frit_import_check_t check = {
      .kind = FRIT_CHECK_NEAR, .atol = tolerance.absolute, .rtol = tolerance.relative};
  return frit_compare(actual, expected, &check, error);
}
