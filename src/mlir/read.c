// Tells the forms of a program apart, and brings what their readers give into one checked shape:
// a module of functions, whose values are numbered and whose calls and returns fit their types.
#include <string.h>

#include "mlir/bytecode.h"
#include "mlir/text.h"

static const frit_mlir_attribute_t *find_kind(frit_job_t *job, const frit_mlir_op_t *op,
                                              const char *name, frit_mlir_attribute_kind_t kind) {
  const frit_mlir_attribute_t *attribute = frit_mlir_find(&op->attributes, name);
  if (!attribute || attribute->kind != kind ||
      (kind == FRIT_MLIR_TYPE && attribute->type->kind != FRIT_MLIR_FUNCTION))
    frit_fail(job, FRIT_INVALID, "%s: attribute '%s' is missing or malformed", op->name, name);
  return attribute;
}

static const char *name_of(frit_job_t *job, const frit_mlir_op_t *function) {
  return find_kind(job, function, "sym_name", FRIT_MLIR_STRING)->text;
}

const frit_mlir_type_t *frit_mlir_function_type(frit_job_t *job, const frit_mlir_op_t *function) {
  return find_kind(job, function, "function_type", FRIT_MLIR_TYPE)->type;
}

// Checks values against a function's inputs or results.
static void check_ports(frit_job_t *job, const frit_mlir_op_t *op, const frit_mlir_op_t *function,
                        bool are_results, frit_mlir_value_t *const *values, int count) {
  const frit_mlir_type_t *type = frit_mlir_function_type(job, function);
  const char *noun = are_results ? "result" : "argument";
  int first = are_results ? type->input_count : 0;
  int expected = are_results ? type->member_count - first : type->input_count;
  job->place = op->location;
  if (count != expected)
    frit_fail(job, FRIT_INVALID, "%s: @%s has %d %s%s, not %d", op->name, name_of(job, function),
              expected, noun, expected == 1 ? "" : "s", count);
  for (int i = 0; i < count; i++)
    if (!frit_mlir_type_equals(values[i]->type, type->members[first + i]))
      frit_fail(job, FRIT_INVALID, "%s: %s %d of @%s is a %s, not a %s", op->name, noun, i,
                name_of(job, function), frit_mlir_type_text(job, type->members[first + i]),
                frit_mlir_type_text(job, values[i]->type));
}

static bool has_body(const frit_mlir_op_t *function) {
  return function->region_count == 1 && function->regions[0].op_count;
}

static void check_call(frit_job_t *job, const frit_table_t *functions, const frit_mlir_op_t *call) {
  const char *name = find_kind(job, call, "callee", FRIT_MLIR_STRING)->text;
  const frit_mlir_op_t *callee = frit_table_find(functions, name, strlen(name));
  if (!callee || !has_body(callee))
    frit_fail(job, FRIT_INVALID, "func.call: @%s %s", name,
              callee ? "is declared, but has no body" : "is not defined");
  check_ports(job, call, callee, false, call->operands, call->operand_count);
  check_ports(job, call, callee, true, call->results, call->result_count);
}

// MHLO once passed each branch of `if` and `case` an operand, where now a branch uses it directly.
static void capture_branch_operands(frit_mlir_op_t *op) {
  if (!op->region_count || op->operand_count != 1 + op->region_count ||
      !frit_mlir_is_among(op->name, "stablehlo.case stablehlo.if"))
    return;
  for (int i = 0; i < op->region_count; i++)
    if (op->regions[i].argument_count != 1 ||
        !frit_mlir_type_equals(op->regions[i].arguments[0]->type, op->operands[1 + i]->type))
      return;
  for (int i = 0; i < op->region_count; i++) {
    op->regions[i].arguments[0]->number = op->operands[1 + i]->number;
    op->regions[i].argument_count = 0;
  }
  op->operand_count = 1;
}

// In scf, an `else` may be left out, and so may a yield of nothing.
static void complete_structure(frit_job_t *job, frit_mlir_op_t *op) {
  if (!frit_mlir_after(op->name, "scf.")) return;
  if (!strcmp(op->name, "scf.if") && op->region_count == 1) {
    frit_mlir_region_t both[2] = {op->regions[0]};
    op->regions = FRIT_COPY(job, frit_mlir_region_t, both, op->region_count = 2);
  }
  for (int i = 0; i < op->region_count; i++) {
    frit_mlir_region_t *region = &op->regions[i];
    frit_mlir_ops_t ops = {region->ops, region->op_count, region->op_count};
    if (ops.count && frit_mlir_is_among(ops.items[ops.count - 1]->name, "scf.yield scf.condition"))
      continue;
    FRIT_PUSH(job, ops, frit_mlir_op(job, "scf.yield", 0, NULL));
    region->ops = ops.items;
    region->op_count = ops.count;
  }
}

static void finish_region(frit_job_t *job, const frit_table_t *functions, frit_mlir_op_t *function,
                          const frit_mlir_region_t *region) {
  for (int i = 0; i < region->argument_count; i++)
    region->arguments[i]->number = function->value_count++;
  for (int i = 0; i < region->op_count; i++) {
    frit_mlir_op_t *op = region->ops[i];
    job->place = op->location;
    if (!strcmp(op->name, "func.call")) check_call(job, functions, op);
    capture_branch_operands(op);
    complete_structure(job, op);
    for (int j = 0; j < op->region_count; j++) {
      job->place = op->location;
      if (!op->regions[j].op_count) frit_fail(job, FRIT_INVALID, "%s: a region is empty", op->name);
      finish_region(job, functions, function, &op->regions[j]);
    }
    for (int j = 0; j < op->result_count; j++) op->results[j]->number = function->value_count++;
  }
}

static void finish_function(frit_job_t *job, const frit_table_t *functions,
                            frit_mlir_op_t *function) {
  const frit_mlir_region_t *body = &function->regions[0];
  check_ports(job, function, function, false, body->arguments, body->argument_count);
  finish_region(job, functions, function, body);
  frit_mlir_op_t *last = body->ops[body->op_count - 1];
  job->place = last->location;
  if (!frit_mlir_is_among(last->name, "func.return stablehlo.return"))
    frit_fail(job, FRIT_INVALID, "@%s must end with a return, not with %s", name_of(job, function),
              last->name);
  last->name = "func.return";
  check_ports(job, last, function, true, last->operands, last->operand_count);
}

// The module around the functions: the innermost of the program's own, or a new one.
static frit_mlir_op_t *module_of(frit_job_t *job, frit_mlir_region_t top) {
  frit_mlir_op_t *module = frit_mlir_op(job, "builtin.module", 0, NULL);
  module->region_count = 1;
  module->regions = FRIT_COPY(job, frit_mlir_region_t, &top, 1);
  while (module->regions->op_count == 1 && !strcmp(module->regions->ops[0]->name, module->name)) {
    module = module->regions->ops[0];
    job->place = module->location;
    if (module->region_count != 1 || module->regions->argument_count)
      frit_fail(job, FRIT_INVALID, "a module has one region, without arguments");
  }
  return module;
}

static bool is_mesh(const frit_mlir_op_t *op) {
  return !strcmp(op->name, "sdy.mesh") && !op->result_count;
}

static bool is_global(const frit_mlir_op_t *op) {
  return frit_mlir_is_among(op->name, "util.global ml_program.global util.initializer");
}

static void list_unread(frit_job_t *job, const frit_mlir_op_t *parent, frit_mlir_ops_t *ops) {
  for (int i = 0; i < parent->region_count; i++) {
    for (int j = 0; j < parent->regions[i].op_count; j++) {
      frit_mlir_op_t *op = parent->regions[i].ops[j];
      if (op->is_unread) FRIT_PUSH(job, *ops, op);
      list_unread(job, op, ops);
    }
  }
}

// Unread ops are left to the importer, which may find them dead, unless they shape the module.
static void check_members(frit_job_t *job, const frit_mlir_op_t *module) {
  frit_mlir_ops_t refused = {0};
  bool is_refused = false;
  for (int i = 0; i < module->regions->op_count; i++) {
    frit_mlir_op_t *op = module->regions->ops[i];
    job->place = op->location;
    if (!strcmp(op->name, module->name))
      frit_fail(job, FRIT_UNSUPPORTED, "a program must be one module, with no other inside it");
    if (!strcmp(op->name, "func.func")) {
      is_refused |= has_body(op) && op->regions->ops[op->regions->op_count - 1]->is_unread;
    } else if (!is_mesh(op) && !is_global(op)) {
      FRIT_PUSH(job, refused, op);
      is_refused = true;
    }
    list_unread(job, op, &refused);
  }
  if (is_refused)
    frit_mlir_refuse_ops(job, refused,
                         "a module may hold only globals, and functions that end with a return");
}

static void finish_module(frit_job_t *job, frit_mlir_op_t *module) {
  check_members(job, module);
  frit_mlir_region_t *body = module->regions;
  frit_table_t functions = {0};
  int kept = 0;
  for (int i = 0; i < body->op_count; i++) {
    frit_mlir_op_t *op = body->ops[i];
    job->place = op->location;
    if (is_global(op)) body->ops[kept++] = op;
    if (is_mesh(op) || is_global(op)) continue;
    if (op->operand_count || op->result_count)
      frit_fail(job, FRIT_INVALID, "func.func: a function has no operands or results of its own");
    const char *name = name_of(job, op);
    frit_mlir_function_type(job, op);
    void **place = frit_table_place(job, &functions, name, strlen(name));
    if (*place) frit_fail(job, FRIT_INVALID, "@%s is already defined", name);
    *place = op;
    if (has_body(op)) body->ops[kept++] = op;
  }
  body->op_count = kept;
  for (int i = 0; i < kept; i++) {
    frit_mlir_op_t *op = body->ops[i];
    if (!is_global(op))
      finish_function(job, &functions, op);
    else if (has_body(op))
      finish_region(job, &functions, op, op->regions);
  }
}

static frit_mlir_op_t *read_jax_export(frit_job_t *job, const char *bytes, size_t length) {
  frit_mlir_attributes_t attributes = {0};
  frit_cursor_t inner = frit_mlir_open_jax_export(job, bytes, length, &attributes);
  frit_mlir_op_t *module = module_of(
      job, frit_mlir_read_bytecode(job, (const char *)inner.at, (size_t)(inner.end - inner.at)));
  for (int i = 0; i < module->attributes.count; i++)
    FRIT_PUSH(job, attributes, module->attributes.items[i]);
  module->attributes = frit_mlir_dictionary(job, attributes);
  return module;
}

const frit_mlir_op_t *frit_mlir_read(frit_job_t *job, const char *bytes, size_t length) {
  job->place = (frit_location_t){0};
  frit_mlir_op_t *module;
  if (frit_mlir_is_jax_export(bytes, length))
    module = read_jax_export(job, bytes, length);
  else if (frit_mlir_is_bytecode(bytes, length))
    module = module_of(job, frit_mlir_read_bytecode(job, bytes, length));
  else
    module = module_of(job, frit_mlir_read_text(job, length ? bytes : "", length));
  finish_module(job, module);
  job->place = (frit_location_t){0};
  return module;
}
