// The sections of MLIR bytecode, versions 0 to 6, and the ops and regions in them.
#include "mlir/bytecode.h"

#include <string.h>

enum { STRINGS, DIALECTS, ENTRIES, ENTRY_SIZES, IR, PROPERTIES = 8, SECTION_COUNT };

// The version of the format that brought each feature.
enum {
  SINCE_DIALECT_VERSIONS = 1,
  SINCE_REGION_SECTIONS = 2,
  SINCE_USE_ORDERS = 3,
  SINCE_OPTIONAL_LOCATIONS = 4,
  SINCE_PROPERTIES = 5,
  NEWEST_VERSION = 6,
};

// The parts that an op has.
enum {
  HAS_ATTRIBUTES = 1,
  HAS_RESULTS = 2,
  HAS_OPERANDS = 4,
  HAS_SUCCESSORS = 8,
  HAS_REGIONS = 16,
  HAS_USE_ORDERS = 32,
  HAS_PROPERTIES = 64,
};

// Ops share their dictionaries in the file, but each gets a copy.
enum { MAX_ATTRIBUTES = 256 };

typedef struct reader {
  frit_job_t *job;
  const uint8_t *start;
  uint64_t version;
  frit_bytecode_tables_t tables;
  FRIT_LIST(const char *) dialects;
  FRIT_LIST(frit_vhlo_op_t) op_kinds;
  FRIT_LIST(frit_cursor_t) properties;
  int depth, op_count;
} reader_t;

// A region's values are numbered after all those of the regions around it, up to an isolated one.
typedef struct scope {
  const struct scope *outer;
  uint64_t first, reserved;
  frit_mlir_values_t defined;
} scope_t;

bool frit_mlir_is_bytecode(const char *bytes, size_t length) {
  return length >= 4 && !memcmp(bytes, "ML\xEFR", 4);
}

static frit_cursor_t read_section(const reader_t *r, frit_cursor_t *cursor, int *out_id) {
  uint8_t header = frit_cursor_byte(cursor);
  uint64_t length = frit_cursor_varint(cursor);
  if (header & 0x80) {
    uint64_t alignment = frit_cursor_varint(cursor);
    frit_cursor_take(cursor, -(uint64_t)(cursor->at - r->start) & (alignment - 1));
  }
  *out_id = frit_cursor_index(r->job, header & 0x7F, SECTION_COUNT);
  return frit_cursor_take(cursor, length);
}

// The lengths come first and last to first; then the strings, each ended by a NUL.
static void read_strings(reader_t *r, frit_cursor_t cursor) {
  int count = r->tables.string_count = frit_cursor_count(&cursor);
  frit_mlir_attribute_t *strings = r->tables.strings =
      FRIT_NEW(r->job, frit_mlir_attribute_t, count);
  for (int i = count - 1; i >= 0; i--) strings[i].length = frit_cursor_varint(&cursor) - 1;
  for (int i = 0; i < count; i++) {
    strings[i].kind = FRIT_MLIR_STRING;
    strings[i].text = (const char *)frit_cursor_take(&cursor, strings[i].length).at;
    if (frit_cursor_byte(&cursor)) frit_cursor_fail(r->job, "a string has no end");
  }
}

static const char *next_dialect(reader_t *r, frit_cursor_t *cursor) {
  return r->dialects
      .items[frit_cursor_index(r->job, frit_cursor_varint(cursor), r->dialects.count)];
}

static const char *next_name(reader_t *r, frit_cursor_t *cursor, bool has_flag, bool *out_flag) {
  enum { LONGEST_NAME = 200 };
  *out_flag = false;
  uint64_t index = has_flag ? frit_cursor_flagged(cursor, out_flag) : frit_cursor_varint(cursor);
  frit_mlir_attribute_t name = frit_bytecode_string(&r->tables, index);
  if (name.length > LONGEST_NAME) frit_cursor_fail(r->job, "the name of an op is too long");
  return name.text;
}

static void read_dialects(reader_t *r, frit_cursor_t cursor) {
  for (int count = frit_cursor_count(&cursor), id; count > 0; count--) {
    bool has_version;
    const char *name = next_name(r, &cursor, r->version >= SINCE_DIALECT_VERSIONS, &has_version);
    if (has_version) read_section(r, &cursor, &id);
    if (!strcmp(name, "torch")) frit_mlir_refuse_foreign(r->job, "dialect", name);
    FRIT_PUSH(r->job, r->dialects, name);
  }
  if (r->version >= SINCE_OPTIONAL_LOCATIONS) frit_cursor_varint(&cursor);  // the number of ops
  while (cursor.at < cursor.end) {
    const char *dialect = next_dialect(r, &cursor);
    for (int count = frit_cursor_count(&cursor); count > 0; count--) {
      bool is_registered;
      const char *name = next_name(r, &cursor, r->version >= SINCE_PROPERTIES, &is_registered);
      FRIT_PUSH(r->job, r->op_kinds, frit_vhlo_describe(r->job, dialect, name));
    }
  }
}

// The attributes and then the types, in groups by dialect.
static void read_entries(reader_t *r, frit_cursor_t sizes, frit_cursor_t bytes) {
  frit_bytecode_tables_t *tables = &r->tables;
  tables->attribute_count = frit_cursor_count(&sizes);
  tables->type_count = frit_cursor_count(&sizes);
  int total = tables->attribute_count + tables->type_count;
  tables->attributes = FRIT_NEW(r->job, frit_bytecode_entry_t, total);
  tables->types = tables->attributes + tables->attribute_count;
  for (int done = 0; done < total;) {
    const char *dialect = next_dialect(r, &sizes);
    for (int count = frit_cursor_count(&sizes); count > 0; count--) {
      bool is_encoded;
      frit_cursor_t entry = frit_cursor_take(&bytes, frit_cursor_flagged(&sizes, &is_encoded));
      tables->attributes[frit_cursor_index(r->job, (uint64_t)done++, total)] =
          (frit_bytecode_entry_t){.dialect = dialect, .bytes = entry, .is_text = !is_encoded};
    }
  }
}

static void read_property_table(reader_t *r, frit_cursor_t cursor) {
  for (int count = cursor.at < cursor.end ? frit_cursor_count(&cursor) : 0; count > 0; count--)
    FRIT_PUSH(r->job, r->properties, frit_cursor_take(&cursor, frit_cursor_varint(&cursor)));
}

static void read_dictionary(reader_t *r, frit_cursor_t *cursor, frit_mlir_attributes_t *items) {
  frit_mlir_attribute_t dictionary =
      frit_bytecode_attribute(&r->tables, frit_cursor_varint(cursor));
  if (dictionary.kind != FRIT_MLIR_DICTIONARY)
    frit_cursor_fail(r->job, "the attributes of an op are not a dictionary");
  if (dictionary.count > MAX_ATTRIBUTES)
    frit_fail(r->job, FRIT_UNSUPPORTED, "an op has more attributes than the limit of %d",
              MAX_ATTRIBUTES);
  for (int i = 0; i < dictionary.count; i++) FRIT_PUSH(r->job, *items, dictionary.items[i]);
}

static void read_properties(reader_t *r, frit_cursor_t *cursor, const frit_vhlo_op_t *kind,
                            frit_mlir_attributes_t *items) {
  int position = frit_cursor_index(r->job, frit_cursor_varint(cursor), r->properties.count);
  frit_cursor_t entry = r->properties.items[position];
  for (int i = 0; i < kind->properties.count; i++) {
    frit_vhlo_property_t property = kind->properties.items[i];
    bool is_present = true;
    uint64_t index = property.is_optional ? frit_cursor_flagged(&entry, &is_present)
                                          : frit_cursor_varint(&entry);
    if (is_present)
      frit_mlir_add(r->job, items, property.name, frit_bytecode_attribute(&r->tables, index));
  }
}

// The order of each value's uses matters only to MLIR itself.
static void skip_use_orders(frit_cursor_t *cursor, int value_count) {
  for (int values = value_count > 1 ? frit_cursor_count(cursor) : 1; values > 0; values--) {
    if (value_count > 1) frit_cursor_varint(cursor);
    bool are_pairs;
    int count = frit_cursor_bound(cursor, frit_cursor_flagged(cursor, &are_pairs));
    while (count-- > 0) frit_cursor_varint(cursor);
  }
}

static frit_mlir_value_t *read_operand(frit_cursor_t *cursor, const scope_t *scope) {
  uint64_t number = frit_cursor_varint(cursor);
  while (number < scope->first && scope->outer) scope = scope->outer;
  if (number - scope->first >= (uint64_t)scope->defined.count)
    frit_cursor_fail(cursor->job, "a value is used before it is defined");
  return scope->defined.items[number - scope->first];
}

static frit_mlir_region_t read_block(reader_t *r, frit_cursor_t *cursor, scope_t *scope);

static void read_regions(reader_t *r, frit_cursor_t *cursor, const scope_t *scope,
                         frit_mlir_op_t *op) {
  bool is_isolated;
  op->region_count = frit_cursor_bound(cursor, frit_cursor_flagged(cursor, &is_isolated));
  op->regions = FRIT_NEW(r->job, frit_mlir_region_t, op->region_count);
  frit_cursor_t section;
  if (op->region_count && is_isolated && r->version >= SINCE_REGION_SECTIONS) {
    int id;
    section = read_section(r, cursor, &id);
    cursor = &section;
  }
  frit_mlir_check_depth(r->job, ++r->depth);
  for (int i = 0; i < op->region_count; i++) {
    uint64_t block_count = frit_cursor_varint(cursor);
    if (block_count > 1) frit_mlir_refuse_blocks(r->job);
    if (!block_count) continue;
    scope_t inner = {.outer = is_isolated ? NULL : scope,
                     .first = is_isolated ? 0 : scope->first + scope->reserved,
                     .reserved = (uint64_t)frit_cursor_count(cursor)};
    op->regions[i] = read_block(r, cursor, &inner);
  }
  r->depth--;
}

// Between VHLO's types and the builtin ones that Shardy's ops take, which are the same types here.
static bool is_idle_cast(const frit_mlir_op_t *op) {
  return !strcmp(op->name, "builtin.unrealized_conversion_cast") && op->operand_count == 1 &&
         op->result_count == 1 &&
         frit_mlir_type_equals(op->operands[0]->type, op->results[0]->type);
}

static frit_mlir_op_t *read_op(reader_t *r, frit_cursor_t *cursor, const scope_t *scope) {
  frit_job_t *job = r->job;
  const frit_vhlo_op_t *kind =
      &r->op_kinds.items[frit_cursor_index(job, frit_cursor_varint(cursor), r->op_kinds.count)];
  uint8_t parts = frit_cursor_byte(cursor);
  frit_mlir_op_t *op = FRIT_NEW(job, frit_mlir_op_t, 1);
  op->name = kind->name;
  op->location.origin = frit_bytecode_site(&r->tables, frit_cursor_varint(cursor)).origin;
  op->is_unread = !kind->is_known && (parts & HAS_PROPERTIES);
  job->place = op->location;
  frit_mlir_attributes_t attributes = {0};
  if (parts & HAS_ATTRIBUTES) read_dictionary(r, cursor, &attributes);
  if (parts & HAS_PROPERTIES) read_properties(r, cursor, kind, &attributes);
  op->attributes = frit_vhlo_regroup(job, kind, attributes);
  op->result_count = parts & HAS_RESULTS ? frit_cursor_count(cursor) : 0;
  op->results = FRIT_NEW(job, frit_mlir_value_t *, op->result_count);
  for (int i = 0; i < op->result_count; i++)
    op->results[i] =
        frit_mlir_value(job, frit_bytecode_type(&r->tables, frit_cursor_varint(cursor)));
  op->operand_count = parts & HAS_OPERANDS ? frit_cursor_count(cursor) : 0;
  op->operands = FRIT_NEW(job, frit_mlir_value_t *, op->operand_count);
  for (int i = 0; i < op->operand_count; i++) op->operands[i] = read_operand(cursor, scope);
  if (parts & HAS_SUCCESSORS) frit_mlir_refuse_blocks(job);
  if (parts & HAS_USE_ORDERS) skip_use_orders(cursor, op->result_count);
  if (parts & HAS_REGIONS) read_regions(r, cursor, scope, op);
  return op;
}

static void read_arguments(reader_t *r, frit_cursor_t *cursor, scope_t *scope) {
  for (int count = frit_cursor_count(cursor); count > 0; count--) {
    bool has_location = true;
    uint64_t type = r->version >= SINCE_OPTIONAL_LOCATIONS
                        ? frit_cursor_flagged(cursor, &has_location)
                        : frit_cursor_varint(cursor);
    frit_mlir_value_t *value = frit_mlir_value(r->job, frit_bytecode_type(&r->tables, type));
    if (has_location) value->name = frit_bytecode_site(&r->tables, frit_cursor_varint(cursor)).name;
    FRIT_PUSH(r->job, scope->defined, value);
  }
  if (r->version >= SINCE_USE_ORDERS && frit_cursor_byte(cursor))
    skip_use_orders(cursor, scope->defined.count);
}

static frit_mlir_region_t read_block(reader_t *r, frit_cursor_t *cursor, scope_t *scope) {
  bool has_arguments;
  int op_count = frit_cursor_bound(cursor, frit_cursor_flagged(cursor, &has_arguments));
  frit_mlir_check_ops(r->job, (int64_t)r->op_count + op_count);
  r->op_count += op_count;
  if (has_arguments) read_arguments(r, cursor, scope);
  int argument_count = scope->defined.count;
  frit_mlir_ops_t ops = {0};
  for (int i = 0; i < op_count; i++) {
    frit_mlir_op_t *op = read_op(r, cursor, scope);
    bool is_kept = !is_idle_cast(op);
    if (is_kept) FRIT_PUSH(r->job, ops, op);
    for (int j = 0; j < op->result_count; j++)
      FRIT_PUSH(r->job, scope->defined, is_kept ? op->results[j] : op->operands[j]);
  }
  if ((uint64_t)scope->defined.count != scope->reserved)
    frit_cursor_fail(r->job, "a region miscounts its values");
  return (frit_mlir_region_t){argument_count, ops.count, scope->defined.items, ops.items};
}

frit_mlir_region_t frit_mlir_read_bytecode(frit_job_t *job, const char *bytes, size_t length) {
  reader_t r = {.job = job, .start = (const uint8_t *)bytes, .tables.job = job};
  frit_cursor_t file = {job, r.start, r.start + length}, sections[SECTION_COUNT];
  if (!frit_mlir_is_bytecode(bytes, length)) frit_cursor_fail(job, "it holds no MLIR bytecode");
  frit_cursor_take(&file, 4);
  r.version = frit_cursor_varint(&file);
  if (r.version > NEWEST_VERSION)
    frit_fail(job, FRIT_UNSUPPORTED, "MLIR bytecode of version %llu is newer than version %d",
              (unsigned long long)r.version, NEWEST_VERSION);
  while (frit_cursor_byte(&file)) continue;  // the producer's name
  for (int i = 0; i < SECTION_COUNT; i++) sections[i] = frit_cursor_take(&file, 0);
  while (file.at < file.end) {
    int id;
    frit_cursor_t section = read_section(&r, &file, &id);
    sections[id] = section;
  }
  read_strings(&r, sections[STRINGS]);
  read_dialects(&r, sections[DIALECTS]);
  read_entries(&r, sections[ENTRY_SIZES], sections[ENTRIES]);
  read_property_table(&r, sections[PROPERTIES]);
  return read_block(&r, &sections[IR], &(scope_t){0});
}
