// Begins and launches kernels. One takes the buffers, symbols and scalars that it uses as
// parameters, in the order of first use, so that dispatches that differ only in those have equal
// kernels.
#include "lower/kernel.h"

#include "loop/gpu.h"
#include "runtime/abi.h"

// A buffer's place, a scalar of the host, or else a symbol.
typedef struct frit_import {
  frit_buffer_t *buffer;
  frit_value_t scalar;
  int symbol;
  frit_value_t parameter;
} import_t;

static frit_value_t import(frit_callee_t *callee, import_t wanted, frit_loop_type_t type) {
  for (int i = 0; i < callee->imports.count; i++) {
    import_t known = callee->imports.items[i];
    if (known.buffer == wanted.buffer && known.scalar == wanted.scalar &&
        known.symbol == wanted.symbol)
      return known.parameter;
  }
  wanted.parameter = frit_loop_parameter(callee->scope.loop, type);
  FRIT_PUSH(callee->scope.job, callee->imports, wanted);
  return wanted.parameter;
}

static frit_value_t import_symbol(frit_scope_t *scope, int number) {
  return import((frit_callee_t *)scope, (import_t){.symbol = number}, FRIT_LOOP_I64);
}

static frit_value_t import_pointer(frit_scope_t *scope, frit_buffer_t *buffer) {
  return import((frit_callee_t *)scope, (import_t){buffer}, FRIT_LOOP_POINTER);
}

// Between a scalar and an integer that has its bits.
static frit_value_t recast(frit_loop_t *loop, frit_value_t value, frit_dtype_t to) {
  frit_dtype_t from = frit_loop_type_of(value).dtype;
  if (from == FRIT_I1 || to == FRIT_I1) return frit_loop_convert(loop, value, to);
  value = frit_loop_bitcast(loop, value, frit_dtype_integer(frit_dtype_size(from), false));
  value = frit_loop_convert(loop, value, frit_dtype_integer(frit_dtype_size(to), false));
  return frit_loop_bitcast(loop, value, to);
}

frit_value_t frit_callee_take(frit_callee_t *callee, frit_value_t scalar) {
  if (frit_loop_is_constant(scalar, NULL)) return scalar;
  frit_dtype_t dtype = frit_loop_type_of(scalar).dtype;
  frit_loop_type_t word = {frit_dtype_size(dtype) > 4 ? FRIT_I64 : FRIT_I32, 1};
  return recast(callee->scope.loop, import(callee, (import_t){.scalar = scalar}, word), dtype);
}

static frit_value_t import_scalar(frit_scope_t *scope, frit_buffer_t *buffer) {
  frit_callee_t *callee = (frit_callee_t *)scope;
  frit_value_t scalar = callee->host->scalar(callee->host, buffer);
  return scalar ? frit_callee_take(callee, scalar) : NULL;
}

frit_callee_t *frit_callee_begin(frit_scope_t *host, int dispatch, int threads) {
  frit_loop_t *loop = host->loop;
  frit_callee_t *callee = FRIT_NEW(host->job, frit_callee_t, 1);
  *callee = (frit_callee_t){
      {host->job, host->graph, loop, host->plan, import_symbol, import_pointer}, host};
  frit_loop_begin_function(loop, FRIT_LOOP_KERNEL, frit_format(host->job, "dispatch_%d", dispatch));
  if (!threads) {
    callee->tile = frit_loop_parameter(loop, FRIT_LOOP_I64);
    callee->scratch = frit_loop_parameter(loop, FRIT_LOOP_POINTER);
    return callee;
  }
  frit_loop_set_threads(loop, threads);
  callee->tile = frit_loop_parameter(loop, (frit_loop_type_t){FRIT_I32, 1});
  callee->scope.thread = frit_loop_parameter(loop, (frit_loop_type_t){FRIT_I32, 1});
  callee->scope.threads = threads;
  callee->scope.scalar = import_scalar;
  return callee;
}

void frit_callee_launch(frit_callee_t *callee, int dispatch, frit_index_t tiles, bool waits) {
  enum { LEADING = 3 };  // arguments of a GPU's command
  frit_scope_t *host = callee->host;
  frit_loop_t *loop = host->loop;
  frit_loop_function_t *kernel = frit_loop_end_function(loop, NULL);
  frit_value_t *arguments = FRIT_NEW(host->job, frit_value_t, LEADING + callee->imports.count);
  for (int i = 0; i < callee->imports.count; i++) {
    import_t imported = callee->imports.items[i];
    arguments[LEADING + i] = imported.buffer   ? host->pointer(host, imported.buffer)
                             : imported.scalar ? recast(loop, imported.scalar, FRIT_I64)
                                               : host->symbol(host, imported.symbol);
  }
  frit_value_t count = frit_scope_size(host, tiles);
  if (!callee->scope.threads) {
    frit_loop_launch(loop, kernel, dispatch, count, arguments + LEADING);
    return;
  }
  arguments[0] = I64(frit_loop_kernel_number(kernel));
  arguments[1] = I64(dispatch);
  arguments[2] = count;
  frit_loop_command(loop, waits ? FRIT_COMMAND_LAUNCH : FRIT_COMMAND_LAUNCH_BESIDE,
                    LEADING + callee->imports.count, arguments);
}
