// What a module holds, and its form as bytes. docs/module-format.md describes that form.
#ifndef FRIT_RUNTIME_FORMAT_H
#define FRIT_RUNTIME_FORMAT_H

#include "base/job.h"
#include "runtime/memory.h"

enum { FRIT_FORMAT_VERSION = 1 };

// Bytes that the file holds at a multiple of 64. If `bytes` is NULL it holds none.
typedef struct frit_blob {
  const void *bytes;
  size_t length;
} frit_blob_t;

// What a function is on every processor.
typedef struct frit_module_function {
  frit_signature_t signature;
  int message_count;
  const char **messages;  // of its requirements
  int host_call_count;
  frit_host_call_t *host_calls;  // with types, in which dimensions may be FRIT_DYNAMIC, for tensors
} frit_module_function_t;

typedef struct frit_module_constant {
  int weight;  // its place among the signature's weights, or -1 if `elements` has it
  frit_blob_t elements;
} frit_module_constant_t;

// One function on one processor.
typedef struct frit_module_build {
  frit_build_info_t info;
  uint64_t initialize, measure, run;  // offsets in the section's code
  int64_t load_workspace_bytes, load_scratch_bytes;
  int constant_count;
  frit_module_constant_t *constants;
} frit_module_build_t;

// A GPU's kernel. Several may have one blob.
typedef struct frit_gpu_kernel {
  int threads, shared_bytes;
  int argument_count;    // its parameters after the first two
  frit_blob_t code;      // SPIR-V, or a cubin in which it is called "k" and its number
  frit_blob_t portable;  // PTX, for a GPU that the cubin does not suit
} frit_gpu_kernel_t;

// The code for one processor. For a GPU, `code` is the VM's, and has only the entries.
typedef struct frit_section {
  const char *processor;
  const char *architecture;  // such as "x86-64", "vm", "vulkan" or "cuda"
  const char *features;      // that the code needs, with commas between
  frit_blob_t code;
  frit_module_build_t *builds;  // by function
  int kernel_count;
  frit_gpu_kernel_t *kernels;
} frit_section_t;

typedef struct frit_contents {
  frit_blob_t source;
  int parameter_count, function_count, section_count;
  frit_parameter_t *parameters;
  frit_module_function_t *functions;
  frit_section_t *sections;
  bool lacks_data;  // the parameters are only names and types, for a rebuild
  // The compile options that decide what the functions are, rather than how they run.
  const char *host_targets, *function, *sizes;
  int platform_index;
  bool keeps_tokens;
} frit_contents_t;

// Lays the contents out in `out_file`, and returns their length.
size_t frit_format_write(frit_job_t *job, frit_contents_t *contents, frit_memory_t *out_file);
// Checks the length and the checksum. If the file is mapped, its pages are dropped on the way.
void frit_format_verify(frit_job_t *job, frit_blob_t file, bool is_mapped);
// The result points into the file, which is aligned to 64 bytes and has passed that check. With
// `only_origin` it may be of any version, and gives no functions or sections.
frit_contents_t frit_format_read(frit_job_t *job, frit_blob_t file, bool only_origin);

#endif  // FRIT_RUNTIME_FORMAT_H
