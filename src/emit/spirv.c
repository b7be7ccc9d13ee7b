#include "emit/emit.h"
#include "loop/program.h"

void frit_emit_spirv(const frit_loop_t *loop, frit_image_t *image, frit_text_t *listing) {
  (void)image, (void)listing;
  frit_fail(frit_loop_program(loop)->job, FRIT_UNSUPPORTED, "there is no SPIR-V emitter yet");
}
