// The attributes, types and locations of MLIR bytecode. Each starts with a code of its dialect;
// builtin and VHLO number them differently but mostly lay them out alike, so tables map each code
// to a form, and each form is decoded once.
#include <string.h>

#include "mlir/bytecode.h"

typedef frit_mlir_attribute_t attribute_t;
typedef frit_bytecode_tables_t tables_t;
typedef const frit_mlir_type_t *type_t;

typedef enum type_form {
  TYPE_UNKNOWN,
  TYPE_SCALAR,
  TYPE_INTEGER,
  TYPE_COMPLEX,
  TYPE_TENSOR,
  TYPE_ENCODED_TENSOR,
  TYPE_UNRANKED,
  TYPE_TUPLE,
  TYPE_FUNCTION,
  TYPE_TOKEN,
  TYPE_QUANTIZED,
  TYPE_QUANTIZED_PER_AXIS,
} type_form_t;

typedef struct type_code {
  type_form_t form;
  frit_dtype_t dtype;
  const char *name;  // of a type that no value may have
} type_code_t;

// clang-format off
#define SCALAR(dtype) {TYPE_SCALAR, FRIT_##dtype}
static const type_code_t builtin_types[] = {
    [0] = {TYPE_INTEGER}, SCALAR(I64), {TYPE_FUNCTION}, SCALAR(BF16), SCALAR(F16),
    [5] = SCALAR(F32), SCALAR(F64), {.name = "f80"}, {.name = "f128"}, {TYPE_COMPLEX},
    [10] = {.name = "memref"}, {.name = "memref"}, {.name = "none"}, {TYPE_TENSOR},
    [14] = {TYPE_ENCODED_TENSOR}, {TYPE_TUPLE},
    [18] = {TYPE_UNRANKED}, {TYPE_TENSOR},
    [21] = {.name = "tf32"}, SCALAR(F8E5M2), SCALAR(F8E4M3), SCALAR(F8E4M3FN),
    [25] = SCALAR(F8E5M2FNUZ), SCALAR(F8E4M3FNUZ), SCALAR(F8E4M3B11FNUZ), SCALAR(F8E3M4),
    [29] = SCALAR(F4E2M1FN), SCALAR(F6E2M3FN), SCALAR(F6E3M2FN), SCALAR(F8E8M0FNU),
};
static const type_code_t vhlo_types[] = {
    [0] = SCALAR(I1), {TYPE_COMPLEX}, SCALAR(BF16), SCALAR(F16), SCALAR(F32),
    [5] = SCALAR(F64), SCALAR(F8E4M3FN), SCALAR(F8E5M2), {TYPE_FUNCTION}, SCALAR(I64),
    [10] = SCALAR(I4), SCALAR(I8), SCALAR(I16), SCALAR(I32), SCALAR(I64),
    [15] = SCALAR(U4), SCALAR(U8), SCALAR(U16), SCALAR(U32), SCALAR(U64),
    [20] = {TYPE_TENSOR}, {TYPE_ENCODED_TENSOR}, {TYPE_TOKEN}, {TYPE_TUPLE}, {TYPE_QUANTIZED},
    [25] = {TYPE_UNRANKED}, {.name = "!shape.witness"},
    [27] = SCALAR(F8E4M3FNUZ), SCALAR(F8E5M2FNUZ), SCALAR(F8E4M3B11FNUZ),
    [30] = {TYPE_QUANTIZED_PER_AXIS}, SCALAR(I2), SCALAR(U2), {.name = "none"}, {.name = "tf32"},
    [35] = SCALAR(F8E4M3), SCALAR(F8E3M4), SCALAR(F4E2M1FN), SCALAR(F6E2M3FN), SCALAR(F6E3M2FN),
    [40] = SCALAR(F8E8M0FNU), {.name = "memref"}, {.name = "!stablehlo.future"},
};
// clang-format on

typedef enum attribute_form {
  FORM_OPAQUE,
  FORM_UNIT,
  FORM_VARINT,
  FORM_NUMBER,
  FORM_ENUM,
  FORM_STRING,
  FORM_SYMBOL,
  FORM_TYPE,
  FORM_ARRAY,
  FORM_DENSE_ARRAY,
  FORM_DICTIONARY,
  FORM_ELEMENTS,
  FORM_ALIAS,
  FORM_ACCURACY,
} attribute_form_t;

enum { MAX_CASES = 6 };

typedef struct attribute_code {
  attribute_form_t form;
  const char *cases[MAX_CASES];
} attribute_code_t;

static const attribute_code_t builtin_attributes[] = {
    [0] = {FORM_ARRAY},  [1] = {FORM_DICTIONARY},   [2] = {FORM_STRING},    [3] = {FORM_STRING},
    [4] = {FORM_SYMBOL}, [6] = {FORM_TYPE},         [7] = {FORM_UNIT},      [8] = {FORM_NUMBER},
    [9] = {FORM_NUMBER}, [17] = {FORM_DENSE_ARRAY}, [18] = {FORM_ELEMENTS},
};
static const attribute_code_t vhlo_attributes[] = {
    [1] = {FORM_ARRAY},
    [2] = {FORM_VARINT},
    [3] = {FORM_ENUM, {"EQ", "NE", "GE", "GT", "LE", "LT"}},
    [4] = {FORM_ENUM, {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}},
    [5] = {FORM_VARINT},  // a custom call's API version, which text gives as a number
    [6] = {FORM_DICTIONARY},
    [7] = {FORM_ENUM, {"FFT", "IFFT", "RFFT", "IRFFT"}},
    [8] = {FORM_NUMBER},
    [9] = {FORM_NUMBER},
    [10] = {FORM_ALIAS},
    [11] = {FORM_ENUM, {"DEFAULT", "HIGH", "HIGHEST"}},
    [12] = {FORM_ENUM, {"DEFAULT", "THREE_FRY", "PHILOX"}},
    [13] = {FORM_ENUM, {NULL, "UNIFORM", "NORMAL"}},
    [14] = {FORM_STRING},
    [15] = {FORM_ELEMENTS},
    [16] = {FORM_ENUM, {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}},
    [17] = {FORM_TYPE},
    [19] = {FORM_ENUM, {"DEFAULT", "HIGHEST", "TOLERANCE"}},
    [20] = {FORM_ACCURACY},
};

// Builtin attributes that are locations.
enum { CALL_SITE = 10, FILE_LINE, FUSED, FUSED_WITH_METADATA, NAMED, FILE_RANGE = 22 };

// The entry's code, or one past all tables if it is not encoded by this dialect.
static uint64_t code_in(const frit_bytecode_entry_t *entry, const char *dialect,
                        frit_cursor_t *out_rest) {
  if (entry->is_text || strcmp(entry->dialect, dialect) != 0) return UINT64_MAX;
  *out_rest = entry->bytes;
  return frit_cursor_varint(out_rest);
}

static const char *text_of(const frit_bytecode_entry_t *entry, const char *stops) {
  enum { LONGEST = 80 };
  int length = (int)FRIT_MIN(entry->bytes.end - entry->bytes.at, LONGEST);
  char *text = frit_format(entry->bytes.job, "%.*s", length, (const char *)entry->bytes.at);
  text[strcspn(text, stops)] = '\0';
  return text;
}

static type_code_t type_code_of(const frit_bytecode_entry_t *entry, frit_cursor_t *out_rest) {
  uint64_t code = code_in(entry, "vhlo", out_rest);
  if (code < FRIT_COUNT_OF(vhlo_types)) return vhlo_types[code];
  code = code_in(entry, "builtin", out_rest);
  if (code < FRIT_COUNT_OF(builtin_types)) return builtin_types[code];
  if (!entry->is_text) return (type_code_t){TYPE_UNKNOWN};
  const char *name = text_of(entry, "");
  frit_dtype_t dtype = frit_dtype_named(name, strlen(name));
  if (dtype != FRIT_DTYPE_COUNT) return (type_code_t){TYPE_SCALAR, dtype};
  return (type_code_t){.name = name};
}

static type_t next_type(tables_t *tables, frit_cursor_t *cursor) {
  return frit_bytecode_type(tables, frit_cursor_varint(cursor));
}

static void next_types(tables_t *tables, frit_cursor_t *cursor, frit_mlir_types_t *types) {
  for (int count = frit_cursor_count(cursor); count > 0; count--)
    FRIT_PUSH(tables->job, *types, next_type(tables, cursor));
}

static frit_dtype_t next_dtype(tables_t *tables, frit_cursor_t *cursor) {
  type_t type = next_type(tables, cursor);
  if (type->kind != FRIT_MLIR_SCALAR || frit_dtype_kind(type->dtype) == FRIT_KIND_COMPLEX)
    frit_cursor_fail(tables->job, "a number has a type that no number can have");
  return type->dtype;
}

static double next_double(frit_cursor_t *cursor) {
  return frit_scalar_to_double(FRIT_F64, (uint64_t)frit_cursor_signed(cursor));
}

static frit_dtype_t integer_type(frit_job_t *job, bool is_unsigned, uint64_t bits) {
  const char *name = frit_format(job, "%si%llu", is_unsigned ? "u" : "", (unsigned long long)bits);
  frit_dtype_t dtype = frit_dtype_named(name, strlen(name));
  if (dtype == FRIT_DTYPE_COUNT) frit_mlir_refuse_foreign(job, "type", name);
  return dtype;
}

static type_t decode_tensor(tables_t *tables, frit_cursor_t *cursor) {
  int rank = frit_cursor_count(cursor);
  int64_t *dims = FRIT_NEW(tables->job, int64_t, rank);
  for (int i = 0; i < rank; i++) {
    int64_t size = frit_cursor_signed(cursor);
    dims[i] = size == INT64_MIN ? FRIT_MLIR_DYNAMIC : size;
  }
  return frit_mlir_tensor_type(tables->job, next_type(tables, cursor), rank, dims);
}

static type_t decode_quantized(tables_t *tables, frit_cursor_t *cursor, bool is_per_axis) {
  frit_job_t *job = tables->job;
  bool is_signed = frit_cursor_varint(cursor) & 1;
  int bits = frit_dtype_bits(next_dtype(tables, cursor));
  frit_mlir_quantization_t q = {.expressed = next_dtype(tables, cursor), .axis = -1, .count = 1};
  if (is_per_axis) {
    q.axis = frit_cursor_index(job, frit_cursor_varint(cursor), FRIT_MLIR_MAX_RANK);
    q.low = frit_cursor_signed(cursor);
    q.high = frit_cursor_signed(cursor);
    q.count = frit_cursor_count(cursor);
  }
  double *scales = FRIT_NEW(job, double, q.count);
  int64_t *zero_points = FRIT_NEW(job, int64_t, q.count);
  for (int i = 0; i < q.count; i++) scales[i] = next_double(cursor);
  if (is_per_axis && frit_cursor_count(cursor) != q.count)
    frit_cursor_fail(job, "scales and zero points differ in number");
  for (int i = 0; i < q.count; i++) zero_points[i] = frit_cursor_signed(cursor);
  if (!is_per_axis) {
    q.low = frit_cursor_signed(cursor);
    q.high = frit_cursor_signed(cursor);
  }
  q.scales = scales;
  q.zero_points = zero_points;
  return frit_mlir_quantized_type(job, integer_type(job, !is_signed, (uint64_t)bits), q);
}

static type_t decode_type(tables_t *tables, const frit_bytecode_entry_t *entry) {
  frit_job_t *job = tables->job;
  frit_cursor_t cursor = entry->bytes;
  frit_mlir_types_t members = {0};
  type_code_t code = type_code_of(entry, &cursor);
  switch (code.form) {
    case TYPE_SCALAR:
      return frit_mlir_scalar_type(job, code.dtype);
    case TYPE_INTEGER: {
      uint64_t width_and_sign = frit_cursor_varint(&cursor);
      return frit_mlir_scalar_type(job, integer_type(job, width_and_sign & 2, width_and_sign >> 2));
    }
    case TYPE_COMPLEX:
      return frit_mlir_complex_type(job, next_type(tables, &cursor));
    case TYPE_ENCODED_TENSOR:
      frit_cursor_varint(&cursor);
      return decode_tensor(tables, &cursor);
    case TYPE_TENSOR:
      return decode_tensor(tables, &cursor);
    case TYPE_UNRANKED:
      frit_mlir_refuse_unranked(job);
    case TYPE_TUPLE:
      next_types(tables, &cursor, &members);
      return frit_mlir_compound_type(job, FRIT_MLIR_TUPLE, members, 0);
    case TYPE_FUNCTION: {
      next_types(tables, &cursor, &members);
      int input_count = members.count;
      next_types(tables, &cursor, &members);
      return frit_mlir_compound_type(job, FRIT_MLIR_FUNCTION, members, input_count);
    }
    case TYPE_TOKEN:
      return frit_mlir_compound_type(job, FRIT_MLIR_TOKEN, members, 0);
    case TYPE_QUANTIZED:
    case TYPE_QUANTIZED_PER_AXIS:
      return decode_quantized(tables, &cursor, code.form == TYPE_QUANTIZED_PER_AXIS);
    case TYPE_UNKNOWN:
      break;
  }
  frit_mlir_refuse_foreign(job, code.name ? "type" : "type in the dialect",
                           code.name ? code.name : entry->dialect);
}

static frit_bytecode_entry_t *type_entry(tables_t *tables, uint64_t index) {
  return &tables->types[frit_cursor_index(tables->job, index, tables->type_count)];
}

static frit_bytecode_entry_t *attribute_entry(tables_t *tables, uint64_t index) {
  return &tables->attributes[frit_cursor_index(tables->job, index, tables->attribute_count)];
}

type_t frit_bytecode_type(tables_t *tables, uint64_t index) {
  frit_bytecode_entry_t *entry = type_entry(tables, index);
  if (!entry->type) {
    frit_mlir_check_depth(tables->job, ++tables->depth);
    entry->type = decode_type(tables, entry);
    tables->depth--;
  }
  return entry->type;
}

attribute_t frit_bytecode_string(tables_t *tables, uint64_t index) {
  return tables->strings[frit_cursor_index(tables->job, index, tables->string_count)];
}

static attribute_t next_attribute(tables_t *tables, frit_cursor_t *cursor) {
  return frit_bytecode_attribute(tables, frit_cursor_varint(cursor));
}

static const char *next_text(tables_t *tables, frit_cursor_t *cursor) {
  attribute_t string = next_attribute(tables, cursor);
  if (string.kind != FRIT_MLIR_STRING) frit_cursor_fail(tables->job, "a name is not a string");
  return string.text;
}

static attribute_t next_integers(frit_cursor_t *cursor) {
  frit_mlir_attributes_t items = {0};
  for (int count = frit_cursor_count(cursor); count > 0; count--)
    frit_mlir_add(cursor->job, &items, NULL, frit_mlir_integer(frit_cursor_signed(cursor)));
  return frit_mlir_array(items);
}

static attribute_t decode_number(tables_t *tables, frit_cursor_t *cursor) {
  frit_dtype_t dtype = next_dtype(tables, cursor);
  uint64_t bits =
      frit_dtype_bits(dtype) <= 8 ? frit_cursor_byte(cursor) : (uint64_t)frit_cursor_signed(cursor);
  attribute_t number = frit_mlir_number(dtype, bits);
  number.type = frit_mlir_scalar_type(tables->job, dtype);
  return number;
}

static attribute_t decode_dense_array(tables_t *tables, frit_cursor_t *cursor) {
  frit_dtype_t dtype = next_dtype(tables, cursor);
  int count = frit_cursor_count(cursor);
  frit_cursor_t blob = frit_cursor_take(cursor, frit_cursor_varint(cursor));
  frit_mlir_attributes_t items = {0};
  while (items.count < count) {
    uint64_t bits = 0;
    memcpy(&bits, frit_cursor_take(&blob, frit_dtype_size(dtype)).at, frit_dtype_size(dtype));
    frit_mlir_add(tables->job, &items, NULL, frit_mlir_number(dtype, bits));
  }
  return frit_mlir_array(items);
}

// As in text, a field that has its usual value is left out.
static attribute_t decode_accuracy(tables_t *tables, frit_cursor_t *cursor) {
  frit_mlir_attributes_t fields = {0};
  for (int i = 0; i < 2; i++) {
    attribute_t tolerance = {.kind = FRIT_MLIR_FLOAT, .real = next_double(cursor)};
    if (tolerance.real != 0) frit_mlir_add(tables->job, &fields, i ? "rtol" : "atol", tolerance);
  }
  int64_t ulps = frit_cursor_signed(cursor);
  if (ulps) frit_mlir_add(tables->job, &fields, "ulps", frit_mlir_integer(ulps));
  frit_mlir_add(tables->job, &fields, "mode", frit_mlir_string(next_text(tables, cursor)));
  return frit_mlir_dictionary(tables->job, fields);
}

static attribute_t decode_type_attribute(tables_t *tables, frit_cursor_t *cursor) {
  uint64_t index = frit_cursor_varint(cursor);
  frit_cursor_t rest;
  const char *name = type_code_of(type_entry(tables, index), &rest).name;
  if (name) return frit_mlir_string(name);
  return (attribute_t){.kind = FRIT_MLIR_TYPE, .type = frit_bytecode_type(tables, index)};
}

static attribute_t decode_attribute(tables_t *tables, const frit_bytecode_entry_t *entry) {
  frit_job_t *job = tables->job;
  frit_cursor_t cursor = entry->bytes;
  uint64_t in_vhlo = code_in(entry, "vhlo", &cursor),
           in_builtin = code_in(entry, "builtin", &cursor);
  attribute_code_t code = {FORM_OPAQUE};
  if (in_vhlo < FRIT_COUNT_OF(vhlo_attributes)) code = vhlo_attributes[in_vhlo];
  if (in_builtin < FRIT_COUNT_OF(builtin_attributes)) code = builtin_attributes[in_builtin];
  frit_mlir_attributes_t items = {0};
  switch (code.form) {
    case FORM_UNIT:
      return (attribute_t){.kind = FRIT_MLIR_UNIT};
    case FORM_VARINT:
      return frit_mlir_integer((int64_t)frit_cursor_varint(&cursor));
    case FORM_NUMBER:
      return decode_number(tables, &cursor);
    case FORM_ENUM: {
      uint64_t value = frit_cursor_varint(&cursor);
      if (value >= MAX_CASES || !code.cases[value])
        frit_cursor_fail(job, "an enum has no such case");
      return frit_mlir_string(code.cases[value]);
    }
    case FORM_STRING:
      return frit_bytecode_string(tables, frit_cursor_varint(&cursor));
    case FORM_SYMBOL:
      return frit_mlir_string(next_text(tables, &cursor));
    case FORM_TYPE:
      return decode_type_attribute(tables, &cursor);
    case FORM_ARRAY:
      for (int count = frit_cursor_count(&cursor); count > 0; count--)
        frit_mlir_add(job, &items, NULL, next_attribute(tables, &cursor));
      return frit_mlir_array(items);
    case FORM_DENSE_ARRAY:
      return decode_dense_array(tables, &cursor);
    case FORM_DICTIONARY:
      for (int count = frit_cursor_count(&cursor); count > 0; count--) {
        const char *name = next_text(tables, &cursor);
        frit_mlir_add(job, &items, name, next_attribute(tables, &cursor));
      }
      return frit_mlir_dictionary(job, items);
    case FORM_ELEMENTS: {
      type_t type = next_type(tables, &cursor);
      frit_cursor_t blob = frit_cursor_take(&cursor, frit_cursor_varint(&cursor));
      return frit_mlir_raw_elements(job, type, blob.at, (size_t)(blob.end - blob.at));
    }
    case FORM_ALIAS:
      frit_mlir_add(job, &items, "output_tuple_indices", next_integers(&cursor));
      frit_mlir_add(job, &items, "operand_index", frit_mlir_integer(frit_cursor_signed(&cursor)));
      frit_mlir_add(job, &items, "operand_tuple_indices", next_integers(&cursor));
      return frit_mlir_dictionary(job, items);
    case FORM_ACCURACY:
      return decode_accuracy(tables, &cursor);
    case FORM_OPAQUE:
      break;
  }
  const char *name = entry->is_text ? text_of(entry, "<") : entry->dialect;
  attribute_t opaque = frit_mlir_string(name + (*name == '#'));
  opaque.kind = FRIT_MLIR_OPAQUE;
  return opaque;
}

attribute_t frit_bytecode_attribute(tables_t *tables, uint64_t index) {
  frit_bytecode_entry_t *entry = attribute_entry(tables, index);
  if (!entry->attribute) {
    frit_mlir_check_depth(tables->job, ++tables->depth);
    attribute_t attribute = decode_attribute(tables, entry);
    entry->attribute = FRIT_COPY(tables->job, attribute_t, &attribute, 1);
    tables->depth--;
  }
  return *entry->attribute;
}

static frit_mlir_site_t next_site(tables_t *tables, frit_cursor_t *cursor) {
  return frit_bytecode_site(tables, frit_cursor_varint(cursor));
}

static frit_mlir_site_t decode_site(tables_t *tables, const frit_bytecode_entry_t *entry) {
  frit_cursor_t cursor = entry->bytes;
  frit_mlir_site_t site = {0};
  uint64_t code = code_in(entry, "builtin", &cursor);
  if (code == CALL_SITE || code == FUSED || code == FUSED_WITH_METADATA) {
    int count = code == CALL_SITE ? 2 : frit_cursor_count(&cursor);
    for (int i = 0; i < count; i++) {
      frit_mlir_site_t next = next_site(tables, &cursor);
      site = i ? frit_mlir_join_sites(site, next) : next;
    }
  } else if (code == FILE_LINE || code == FILE_RANGE) {
    const char *file = next_text(tables, &cursor);
    bool has_line = code == FILE_LINE || frit_cursor_varint(&cursor);
    site =
        frit_mlir_file_site(tables->job, file, has_line ? (int64_t)frit_cursor_varint(&cursor) : 0);
  } else if (code == NAMED) {
    const char *name = next_text(tables, &cursor);
    site = next_site(tables, &cursor);
    site.name = name;
  }
  return site;
}

frit_mlir_site_t frit_bytecode_site(tables_t *tables, uint64_t index) {
  frit_bytecode_entry_t *entry = attribute_entry(tables, index);
  if (!entry->has_site && tables->depth < FRIT_MLIR_MAX_SITE_DEPTH) {
    entry->has_site = true;
    tables->depth++;
    entry->site = decode_site(tables, entry);
    tables->depth--;
  }
  return entry->site;
}
