// An entry is a module, named by a hash of all that it depends on. Modules hold native code, so a
// folder is used only if it belongs to this user and nobody else can write to it.
#include "compiler/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/format.h"
#include "runtime/machine.h"

static const char suffix[] = ".frit";

static bool holds_this_code(const struct dl_phdr_info *object) {
  for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
       part++)
    if (part->p_type == PT_LOAD &&
        (uintptr_t)suffix - (object->dlpi_addr + part->p_vaddr) < part->p_memsz)
      return true;
  return false;
}

// Finds the hash that the linker took of the program or library that holds this code.
static int find_build_id(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size;
  if (!holds_this_code(object)) return 0;
  for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
       part++) {
    const char *notes = (const char *)(object->dlpi_addr + part->p_vaddr);
    for (size_t at = 0; part->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) < part->p_memsz;) {
      const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
      at += sizeof *note + frit_round_up(note->n_namesz, 4);
      if (note->n_type == NT_GNU_BUILD_ID)
        *(frit_blob_t *)context = (frit_blob_t){notes + at, note->n_descsz};
      at += frit_round_up(note->n_descsz, 4);
    }
  }
  return 1;
}

uint64_t frit_compiler_fingerprint(void) {
  frit_blob_t build = {FRIT_VERSION, sizeof FRIT_VERSION};
  dl_iterate_phdr(find_build_id, &build);
  return XXH3_64bits_withSeed(build.bytes, build.length, frit_machine_features());
}

// Each field ends with a NUL, so that two lists of fields never give the same bytes.
static void add_field(frit_job_t *job, frit_text_t *key, const char *field) {
  frit_text_append(job, key, field, strlen(field) + 1);
}

const char *frit_cache_entry(frit_job_t *job, const frit_source_t *source,
                             const frit_compile_options_t *options,
                             const frit_destinations_t *destinations) {
  if (!options->cache || (options->embeds_parameters && options->parameter_count)) return NULL;
  frit_blob_t build = {0};
  dl_iterate_phdr(find_build_id, &build);
  if (!build.bytes || !frit_file_prepare_folder(options->cache)) return NULL;

  frit_text_t key = {0};
  XXH128_hash_t hash = XXH3_128bits(source->bytes, source->length);
  frit_text_append(job, &key, &hash, sizeof hash);
  frit_text_append(job, &key, build.bytes, build.length);
  add_field(
      job, &key,
      frit_format(job, "%d %d %d %d %d %d %d %d %s", options->picks_entry, options->is_unoptimized,
                  options->target == FRIT_TARGET_QUICK, options->keeps_tokens, options->strips,
                  options->platform_index, destinations->count, options->function != NULL,
                  options->function ? options->function : ""));
  add_field(job, &key, options->host_targets ? options->host_targets : "");
  add_field(job, &key, options->sizes ? options->sizes : "");
  add_field(job, &key, options->triple ? options->triple : "");
  const char *nvrtc = getenv("FRIT_NVRTC");
  add_field(job, &key, nvrtc ? nvrtc : "");
  // These have all that matters of the device.
  for (int i = 0; i < destinations->count; i++) {
    const frit_processor_t *processor = &destinations->items[i].processor;
    add_field(job, &key,
              frit_format(job, "%s %s %s %d %d %d %d %" PRId64 " %" PRId64 " %" PRId64,
                          destinations->items[i].architecture, processor->name, processor->features,
                          processor->threads, processor->shared_bytes, processor->has_tensor_cores,
                          processor->cores, processor->l1_bytes, processor->l2_bytes,
                          processor->l3_bytes));
  }
  for (int i = 0; i < options->parameter_count; i++) {
    add_field(job, &key, options->parameters[i].name);
    add_field(job, &key, frit_tensor_type(&options->parameters[i].tensor).text);
  }
  hash = XXH3_128bits(key.bytes, key.length);
  return frit_format(job, "%s/%016" PRIx64 "%016" PRIx64 "%s", options->cache, hash.high64,
                     hash.low64, suffix);
}

frit_module_t *frit_cache_load(const char *entry) {
  frit_module_t *module;
  if (frit_module_open(entry, &module, NULL) == FRIT_OK) utimensat(AT_FDCWD, entry, NULL, 0);
  return module;
}

void frit_cache_store(const char *folder, const char *entry, const frit_module_t *module,
                      frit_cache_limits_t limits) {
  size_t length;
  const char *bytes = frit_module_bytes(module, &length);
  frit_file_store(folder, entry, bytes, length, limits);
}
