// Prints functions: their headings, their control flow and their calls.
#include <inttypes.h>
#include <string.h>

#include "emit/source_printer.h"

#define FRIT_LINE(...) frit_source_line(printer, __VA_ARGS__)

static const char *operand(frit_printer_t *printer, frit_value_t value, int position) {
  return frit_source_scalar(printer, value->operands[position]);
}

// The operands from `first` on, each after a comma.
static const char *operand_list(frit_printer_t *printer, frit_value_t value, int first) {
  frit_text_t list = {0};
  for (int i = first; i < value->operand_count; i++)
    frit_text_print(printer->job, &list, ", %s", operand(printer, value, i));
  return frit_text_of(list);
}

static const char *name_of(const frit_printer_t *printer, const frit_loop_function_t *function) {
  return frit_format(printer->job, "%s%d", frit_source_is_wide(printer) ? "wide" : "function",
                     function->number);
}

static void name(frit_printer_t *printer, frit_value_t value, frit_piece_t whole) {
  *frit_source_define(printer, value, value->type.lanes) = whole;
}

static frit_loop_type_t usual_piece(const frit_printer_t *printer, frit_loop_type_t type) {
  return frit_source_piece_type(
      printer, type, type.dtype == FRIT_I1 ? sizeof(int32_t) : frit_dtype_size(type.dtype));
}

static void declare_after(frit_printer_t *printer, frit_value_t marker) {
  FRIT_LOOP_EACH_AFTER(printer->function, marker, value) {
    frit_loop_type_t type = usual_piece(printer, value->type);
    frit_piece_t *pieces = frit_source_define(printer, value, type.lanes);
    for (int i = 0; i < value->type.lanes / type.lanes; i++)
      pieces[i] = frit_source_zero(printer, type);
  }
}

static void assign(frit_printer_t *printer, frit_piece_t to, frit_piece_t from) {
  FRIT_LINE(to.type.lanes > 1 ? "COPY(%s, %s);" : "%s = %s;", to.name, from.name);
}

// Gives the carries or merges after a marker one of their operands, all at once.
static void assign_after(frit_printer_t *printer, frit_value_t marker, int position) {
  FRIT_LIST(frit_piece_t) pairs = {0};
  FRIT_LOOP_EACH_AFTER(printer->function, marker, value) {
    frit_value_t source = value->operands[position];
    const frit_piece_t *to = printer->pieces[value->number];
    for (int first = 0; first < value->type.lanes; first += to++->type.lanes) {
      frit_piece_t from = frit_source_part(printer, source, first, to->type), copy = from;
      bool may_change = source->kind == FRIT_LOOP_CARRY || source->kind == FRIT_LOOP_SPLAT ||
                        source->kind == FRIT_LOOP_MAP;  // which may be its own operand
      if (may_change && position && value->kind == FRIT_LOOP_CARRY)
        assign(printer, copy = frit_source_zero(printer, to->type), from);
      FRIT_PUSH(printer->job, pairs, *to);
      FRIT_PUSH(printer->job, pairs, copy);
    }
  }
  for (int i = 0; i < pairs.count; i += 2) assign(printer, pairs.items[i], pairs.items[i + 1]);
}

static void begin_loop(frit_printer_t *printer, frit_value_t opener) {
  declare_after(printer, opener);
  assign_after(printer, opener, 0);
  if (opener->kind == FRIT_LOOP_WHILE) {
    FRIT_LINE("for (;;) {");
    return;
  }
  name(printer, opener, frit_source_variable(printer, opener->type));
  const char *counter = frit_source_scalar(printer, opener), *end = operand(printer, opener, 1);
  int bits = frit_dtype_bits(opener->type.dtype);
  int64_t step = opener->immediate;
  uint64_t last;
  bool cannot_wrap = step == 1 || (frit_loop_is_constant(opener->operands[1], &last) &&
                                   last <= (UINT64_MAX >> (65 - bits)) - (uint64_t)step);
  if (cannot_wrap) {
    FRIT_LINE("for (i%d %s = %s; %s < %s; %s += %" PRId64 ") {", bits, counter,
              operand(printer, opener, 0), counter, end, counter, step);
    return;
  }
  frit_source_line(printer, "i%d %s = %s;", bits, counter, operand(printer, opener, 0));
  FRIT_LINE("for (u%d turns = %s < %s ? ((u%d)%s - (u%d)%s - 1) / %" PRId64
            " + 1 : 0; turns--; %s = (i%d)((u%d)%s + %" PRId64 ")) {",
            bits, counter, end, bits, end, bits, counter, step, counter, bits, bits, counter, step);
}

static void end_block(frit_printer_t *printer, frit_value_t marker) {
  frit_value_t opener = marker->opener;
  bool is_last = marker->kind == FRIT_LOOP_END;
  assign_after(printer, opener->kind == FRIT_LOOP_IF ? opener->end : opener, is_last);
  FRIT_LINE(is_last ? "}" : "} else {");
}

static void declare_array(frit_printer_t *printer, frit_value_t value, const char *storage,
                          frit_dtype_t dtype, int64_t bytes, const char *initializer) {
  const char *array = frit_source_variable(printer, value->type).name;
  FRIT_LINE("%s %s %s[%" PRId64 "]%s;", storage,
            frit_source_type(printer, (frit_loop_type_t){dtype, 1}), array,
            FRIT_MAX(bytes - 1, 0) / (int64_t)frit_dtype_size(dtype) + 1, initializer);
  name(printer, value, frit_source_declare(printer, value->type, "ADDRESS(%s)", array));
}

static void declare_table(frit_printer_t *printer, frit_value_t table) {
  frit_text_t words = {0};
  for (size_t at = 0; !at || at < table->length; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    if (table->length)
      memcpy(&word, (const char *)table->data + at, FRIT_MIN(sizeof word, table->length - at));
    frit_text_print(printer->job, &words, "%s0x%" PRIx64 "u,", at % 32 ? " " : "\n    ", word);
  }
  declare_array(printer, table, "TABLE", FRIT_U64, (int64_t)table->length,
                frit_format(printer->job, " = {%s}", words.bytes));
}

static void shuffle(frit_printer_t *printer, frit_value_t value) {
  frit_loop_type_t type = usual_piece(printer, value->type);
  frit_piece_t *pieces = frit_source_define(printer, value, type.lanes);
  for (int first = 0; first < value->type.lanes; first += type.lanes)
    *pieces++ = frit_source_shuffle(printer, value, first, type);
}

static void mask_bits(frit_printer_t *printer, frit_value_t value) {
  static const frit_spelling_t spelling = {"u64 $r = 0; EACH($N) $r |= (u64)($a[i] & 1) << i", NULL,
                                           "u64 $r = (u32)$P_movemask_ps($P_cvtepi32_ps(($I)$a))",
                                           "u64 $r = $P_movepi32_mask(($I)$a)"};
  frit_value_t mask = value->operands[0];
  frit_loop_type_t type = usual_piece(printer, mask->type);
  name(printer, value, frit_source_zero(printer, value->type));
  for (int first = 0; first < mask->type.lanes; first += type.lanes) {
    frit_piece_t bits = frit_source_part(printer, mask, first, type);
    if (type.lanes > 1) bits = frit_source_macro(printer, "bits", spelling, value->type, 1, &bits);
    FRIT_LINE("%s |= (u64)%s << %d;", frit_source_scalar(printer, value), bits.name, first);
  }
}

static void mma(frit_printer_t *printer, frit_value_t value) {
  const char *x[3];
  for (int i = 0; i < 3; i++)
    x[i] = frit_source_part(printer, value->operands[i], 0, value->operands[i]->type).name;
  name(printer, value, frit_source_zero(printer, value->type));
  FRIT_LINE("mma_%s(%s, %s, %s, %s);", frit_dtype_name((frit_dtype_t)value->immediate),
            frit_source_scalar(printer, value), x[0], x[1], x[2]);
}

static void print_instruction(frit_printer_t *printer, frit_value_t value) {
  switch (value->kind) {
    case FRIT_LOOP_PARAMETER:  // named in the heading
    case FRIT_LOOP_SPLAT:      // made where it is used
    case FRIT_LOOP_CARRY:      // declared before the block, as a merge is
    case FRIT_LOOP_MERGE:
    case FRIT_LOOP_RELEASE:
      break;
    case FRIT_LOOP_CONSTANT:
      if (value->type.lanes == 1)
        name(printer, value, frit_source_constant(printer, value, 0, value->type));
      break;
    case FRIT_LOOP_TABLE:
      declare_table(printer, value);
      break;
    case FRIT_LOOP_LOCAL:
      declare_array(printer, value, "ALIGNED", FRIT_U64, value->immediate, "");
      break;
    case FRIT_LOOP_SHARED:
      declare_array(printer, value, "SHARED", *(const frit_dtype_t *)value->data, value->immediate,
                    "");
      break;
    case FRIT_LOOP_MAP:
      frit_source_map(printer, value);
      break;
    case FRIT_LOOP_SHUFFLE:
      shuffle(printer, value);
      break;
    case FRIT_LOOP_MASK_BITS:
      mask_bits(printer, value);
      break;
    case FRIT_LOOP_OFFSET:
      name(printer, value,
           frit_source_declare(printer, value->type, "%s + %s", operand(printer, value, 0),
                               operand(printer, value, 1)));
      break;
    case FRIT_LOOP_READ:
    case FRIT_LOOP_LOAD:
    case FRIT_LOOP_STORE:
    case FRIT_LOOP_ATOMIC:
      frit_source_access(printer, value);
      break;
    case FRIT_LOOP_PREFETCH:
      FRIT_LINE("PREFETCH(%s);", operand(printer, value, 0));
      break;
    case FRIT_LOOP_FOR:
    case FRIT_LOOP_WHILE:
      begin_loop(printer, value);
      break;
    case FRIT_LOOP_TEST:
      FRIT_LINE("if (!%s) break;", operand(printer, value, 0));
      break;
    case FRIT_LOOP_IF:
      declare_after(printer, value->end);
      FRIT_LINE("if (%s) {", operand(printer, value, 0));
      break;
    case FRIT_LOOP_ELSE:
    case FRIT_LOOP_END:
      end_block(printer, value);
      break;
    case FRIT_LOOP_FINAL:
      printer->pieces[value->number] = printer->pieces[value->operands[0]->number];
      break;
    case FRIT_LOOP_CALL:
      FRIT_LINE("%s(%s);", name_of(printer, value->callee),
                value->operand_count ? operand_list(printer, value, 0) + 2 : "");
      break;
    case FRIT_LOOP_LAUNCH:
      FRIT_LINE("for (i64 tile = 0; tile < %s; tile++) %s(tile, scratch%s);",
                operand(printer, value, 0), name_of(printer, value->callee),
                operand_list(printer, value, 1));
      break;
    case FRIT_LOOP_HOST_CALL:
      FRIT_LINE("if (call_host(host, %d, (const u64[]){0%s} + 1)) return 1;", (int)value->immediate,
                operand_list(printer, value, 0));
      break;
    case FRIT_LOOP_BARRIER:
      FRIT_LINE("BARRIER();");
      break;
    case FRIT_LOOP_EXCHANGE:
      name(printer, value,
           frit_source_declare(printer, value->type, "EXCHANGE(%s, %d)", operand(printer, value, 0),
                               (int)value->immediate));
      break;
    case FRIT_LOOP_MMA:
      mma(printer, value);
      break;
    case FRIT_LOOP_RETURN:
      if (value->operand_count) FRIT_LINE("return %s;", operand(printer, value, 0));
      break;
    case FRIT_LOOP_DOT:
    case FRIT_LOOP_MATMUL:
    case FRIT_LOOP_COMMAND:
      frit_fail(printer->job, FRIT_INTERNAL, "internal fault: a Loop %s has no form as source",
                frit_loop_kind_info(value->kind)->name);
  }
}

static void print_heading(frit_printer_t *printer) {
  const frit_loop_function_t *function = printer->function;
  bool is_entry = function->role == FRIT_LOOP_ENTRY;
  if (printer->is_cuda && function->parameter_count - 2 > FRIT_SOURCE_MOST_CUDA_ARGUMENTS)
    frit_fail(printer->job, FRIT_UNSUPPORTED, "a kernel needs %d arguments, but CUDA allows %d",
              function->parameter_count - 2, FRIT_SOURCE_MOST_CUDA_ARGUMENTS);
  frit_text_t list = {0};
  for (int i = 0; i < function->parameter_count; i++) {
    frit_value_t value = function->instructions[i];
    name(printer, value, frit_source_variable(printer, value->type));
    frit_loop_type_t type =
        printer->is_cuda && !value->type.is_pointer ? FRIT_LOOP_I64 : value->type;
    if (!printer->is_cuda || i >= 2)
      frit_text_print(printer->job, &list, ", %s %s", frit_source_type(printer, type),
                      frit_source_scalar(printer, value));
  }
  if (is_entry) frit_text_print(printer->job, &list, ", address scratch, struct host *host");
  const char *parameters = list.length ? list.bytes + 2 : "void";
  if (!printer->is_cuda) {
    FRIT_LINE("\nstatic APART %s%s %s(%s) {", frit_source_is_wide(printer) ? "WIDE " : "",
              is_entry ? "i64" : "void", name_of(printer, function), parameters);
    return;
  }
  FRIT_LINE("\nKERNEL(%d) void k%d(%s) {", function->threads, function->kernel_number, parameters);
  for (int i = 0; i < function->parameter_count; i++) {
    frit_piece_t *piece = printer->pieces[i];
    if (i < 2) piece->name = i ? "THREAD" : "TILE";
    if (piece->type.dtype == FRIT_I32)
      *piece = frit_source_declare(printer, piece->type, "(i32)%s", piece->name);
  }
}

static void print_function(frit_printer_t *printer, const frit_loop_function_t *function) {
  printer->function = function;
  printer->pieces = FRIT_NEW(printer->job, frit_piece_t *, function->count);
  printer->variable_count = 0;
  print_heading(printer);
  for (int i = 0; i < function->count; i++) print_instruction(printer, function->instructions[i]);
  FRIT_LINE("}");
}

static void finish(frit_printer_t *printer, frit_text_t *text) {
  frit_text_print(printer->job, text, "%s%s%s", frit_source_common_prelude,
                  frit_text_of(printer->definitions), frit_text_of(printer->code));
}

void frit_source_cuda(frit_job_t *job, frit_text_t *text, int count,
                      const frit_loop_function_t *const *kernels) {
  frit_printer_t printer = {job, .is_cuda = true};
  for (int i = 0; i < count; i++) print_function(&printer, kernels[i]);
  finish(&printer, text);
}

static void print_with_callees(frit_printer_t *printer, const frit_loop_function_t *function,
                               bool *is_printed) {
  if (is_printed[function->number]) return;
  is_printed[function->number] = true;
  for (int i = 0; i < function->count; i++)
    if (function->instructions[i]->callee)
      print_with_callees(printer, function->instructions[i]->callee, is_printed);
  print_function(printer, function);
}

void frit_source_c(const frit_loop_t *loop, frit_text_t *text, int vector_bytes, int count,
                   const frit_loop_function_t *const *entries) {
  const frit_loop_program_t *program = frit_loop_program(loop);
  frit_printer_t printer = {program->job};
  for (int copy = vector_bytes <= 16; copy < 2; copy++) {
    printer.vector_bytes = copy ? FRIT_MIN(vector_bytes, 16) : vector_bytes;
    frit_source_line(&printer, copy ? "\n#ifndef ONLY_WIDE" : "\n#ifdef WIDE");
    bool *is_printed = FRIT_NEW(printer.job, bool, program->functions.count);
    for (int i = 0; i < count; i++) print_with_callees(&printer, entries[i], is_printed);
    frit_source_line(&printer, "#endif");
  }
  frit_text_print(printer.job, text,
                  "#define VECTOR_BYTES %d\n%sstruct host;\n"
                  "static APART SPARE int call_host(struct host *, int, const u64 *);\n",
                  vector_bytes, frit_source_c_prelude);
  finish(&printer, text);
}
