// The ways in which a module comes to be: from a file, from memory or from the compiler.
#include "runtime/module.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/report.h"

const char *frit_version(void) { return FRIT_VERSION; }

typedef struct opening {
  frit_module_t *module;
  frit_module_options_t options;
  frit_contents_t *contents;
  bool only_origin;
} opening_t;

static void read_index(const opening_t *opening) {
  frit_module_t *module = opening->module;
  module->contents = frit_format_read(&module->job, module->file, opening->only_origin);
  for (int i = 0; i < module->contents.parameter_count; i++)
    module->contents.parameters[i].is_mapped = module->is_mapped;
}

static void from_file(void *context) {
  const opening_t *opening = context;
  frit_module_t *module = opening->module;
  int file = open(opening->options.path, O_RDONLY | O_CLOEXEC);
  if (file < 0) frit_fail(&module->job, FRIT_IO, "cannot open the module: %s", strerror(errno));
  struct stat status;
  bool is_regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
  size_t length = is_regular ? (size_t)status.st_size : 0;
  void *bytes = length ? mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
  int failure = errno;
  close(file);
  if (!is_regular)
    frit_fail(&module->job, FRIT_IO, "cannot map the module: it is not a regular file");
  if (bytes == MAP_FAILED)
    frit_fail(&module->job, FRIT_IO, "cannot map the module: %s", strerror(failure));
  module->file = (frit_blob_t){bytes, length};
  module->is_mapped = length > 0;
  frit_format_verify(&module->job, module->file, true);
  read_index(opening);
}

static void from_memory(void *context) {
  const opening_t *opening = context;
  frit_module_t *module = opening->module;
  module->file = (frit_blob_t){opening->options.bytes, opening->options.length};
  if ((uintptr_t)module->file.bytes % FRIT_ALIGNMENT) {
    if (!frit_memory_reserve(&module->job.allocator, &module->owned, module->file.length))
      frit_fail(&module->job, FRIT_NO_MEMORY, "out of memory: cannot copy the module");
    module->file.bytes = memcpy(module->owned.bytes, module->file.bytes, module->file.length);
  }
  frit_format_verify(&module->job, module->file, false);
  read_index(opening);
}

static void from_contents(void *context) {
  const opening_t *opening = context;
  frit_module_t *module = opening->module;
  module->file.length = frit_format_write(&module->job, opening->contents, &module->owned);
  module->file.bytes = module->owned.bytes;
  read_index(opening);
}

static frit_code_t create(void (*fill)(void *), opening_t opening, frit_module_t **out_module,
                          frit_error_t *error) {
  *out_module = NULL;
  opening.module = frit_take(&opening.options.allocator, sizeof(frit_module_t));
  if (!opening.module) return FRIT_OUT_OF_MEMORY(error);
  opening.module->job.allocator = opening.options.allocator;
  frit_code_t code = frit_report_job(error, &opening.module->job, fill, &opening);
  if (code) {
    frit_module_release(opening.module);
  } else {
    *out_module = opening.module;
  }
  return code;
}

frit_code_t frit_module_load(const frit_module_options_t *options, frit_module_t **out_module,
                             frit_error_t *error) {
  static const frit_module_options_t defaults;
  if (!options) options = &defaults;
  return create(options->path ? from_file : from_memory, (opening_t){.options = *options},
                out_module, error);
}

frit_code_t frit_module_open(const char *path, frit_module_t **out_module, frit_error_t *error) {
  return frit_module_load(&(frit_module_options_t){.path = path}, out_module, error);
}

frit_code_t frit_module_create(const void *bytes, size_t length, frit_module_t **out_module,
                               frit_error_t *error) {
  return frit_module_load(&(frit_module_options_t){.bytes = bytes, .length = length}, out_module,
                          error);
}

frit_code_t frit_module_assemble(frit_contents_t *contents, frit_module_t **out_module,
                                 frit_error_t *error) {
  return create(from_contents, (opening_t){.contents = contents}, out_module, error);
}

frit_code_t frit_module_unwrap(frit_blob_t file, frit_module_t **out_module, frit_error_t *error) {
  opening_t opening = {.options = {.bytes = file.bytes, .length = file.length},
                       .only_origin = true};
  return create(from_memory, opening, out_module, error);
}

void frit_module_release(frit_module_t *module) {
  if (!module) return;
  if (module->is_mapped) munmap((void *)module->file.bytes, module->file.length);
  frit_memory_release(&module->job.allocator, &module->owned);
  frit_job_release(&module->job);
  frit_give_back(&module->job.allocator, module, sizeof *module);
}

const void *frit_module_bytes(const frit_module_t *module, size_t *out_length) {
  *out_length = module->file.length;
  return module->file.bytes;
}

const frit_signature_t *frit_module_signature(const frit_module_t *module, int function) {
  if (function < 0 || function >= module->contents.function_count) return NULL;
  return &module->contents.functions[function].signature;
}

const frit_build_info_t *frit_module_build(const frit_module_t *module, int function,
                                           int processor) {
  const frit_contents_t *contents = &module->contents;
  if (!frit_module_signature(module, function)) return NULL;
  if (processor < 0 || processor >= contents->section_count) return NULL;
  return &contents->sections[processor].builds[function].info;
}
