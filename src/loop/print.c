// Prints a Loop program, with an instruction a line and constants in place.
#include <inttypes.h>

#include "loop/program.h"

typedef struct printer {
  frit_job_t *job;
  frit_text_t *text;
} printer_t;

#define PRINT(printer, ...) frit_text_print((printer)->job, (printer)->text, __VA_ARGS__)

static void print_type(const printer_t *printer, frit_loop_type_t type) {
  PRINT(printer, "%s", type.is_pointer ? "pointer" : frit_dtype_name(type.dtype));
  if (type.lanes > 1) PRINT(printer, "x%d", type.lanes);
}

static void print_operand(const printer_t *printer, frit_value_t value) {
  if (!value) {
    PRINT(printer, "_");
  } else if (value->kind != FRIT_LOOP_CONSTANT) {
    PRINT(printer, "%%%d", value->number);
  } else if (!value->data) {
    PRINT(printer, "%s", frit_scalar_text(value->type.dtype, frit_loop_lane(value, 0)).text);
  } else {
    for (int i = 0; i < value->type.lanes; i++)
      PRINT(printer, "%s%s", i ? " " : "<",
            frit_scalar_text(value->type.dtype, frit_loop_lane(value, i)).text);
    PRINT(printer, ">");
  }
}

static void print_instruction(const printer_t *printer, frit_value_t value) {
  const frit_loop_kind_info_t *info = frit_loop_kind_info(value->kind);
  if (value->type.lanes) {
    PRINT(printer, "%%%d: ", value->number);
    print_type(printer, value->type);
    PRINT(printer, " = ");
  }
  PRINT(printer, "%s", value->kind == FRIT_LOOP_MAP ? frit_op_info(value->op)->name : info->name);
  if (value->callee) PRINT(printer, " @%d", value->callee->number);
  int count = value->operand_count;
  while (count && !value->operands[count - 1]) count--;
  for (int i = 0; i < count; i++) {
    PRINT(printer, i ? ", " : " ");
    print_operand(printer, value->operands[i]);
  }
  if (info->immediate) PRINT(printer, " %s=%" PRId64, info->immediate, value->immediate);
  if (value->kind == FRIT_LOOP_TABLE) PRINT(printer, " bytes=%zu", value->length);
  for (size_t i = 0; value->kind == FRIT_LOOP_SHUFFLE && i < value->length; i++)
    PRINT(printer, "%s%d", i ? "," : " picks=", ((const uint8_t *)value->data)[i]);
  PRINT(printer, "\n");
}

void frit_loop_print(const frit_loop_t *loop, frit_text_t *text) {
  static const char *const roles[] = {
      [FRIT_LOOP_ENTRY] = "entry", [FRIT_LOOP_KERNEL] = "kernel", [FRIT_LOOP_HELPER] = "helper"};
  const frit_loop_program_t *program = frit_loop_program(loop);
  const printer_t *printer = &(printer_t){program->job, text};
  for (int f = 0; f < program->functions.count; f++) {
    const frit_loop_function_t *function = program->functions.items[f];
    PRINT(printer, "%s%s @%d %s\n", f ? "\n" : "", roles[function->role], f, function->name);
    for (int i = 0, depth = 1; i < function->count; i++) {
      frit_value_t value = function->instructions[i];
      if (value->kind == FRIT_LOOP_CONSTANT) continue;
      if (value->kind == FRIT_LOOP_END) depth--;
      PRINT(printer, "%*s", 2 * (depth - (value->kind == FRIT_LOOP_ELSE)), "");
      print_instruction(printer, value);
      if (value->end) depth++;
    }
  }
}
