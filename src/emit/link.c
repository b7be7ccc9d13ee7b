// Lays the objects' code and constants end to end, and fills in their relative references.
#include "emit/link.h"

#include <elf.h>
#include <string.h>

#include "base/table.h"

enum { IMAGE_ALIGNMENT = 64, PAGE_BITS = 12 };

typedef struct input {
  const char *bytes;
  const Elf64_Shdr *sections;
  int section_count;
  uint64_t *places;  // of each section in the image
  const Elf64_Sym *symbols;
  const char *names;
} input_t;

typedef struct linker {
  frit_job_t *job;
  frit_text_t image;
  frit_table_t globals;       // to their places in the image
  frit_table_t upper_halves;  // from the place of an AUIPC to the distance that it spans
} linker_t;

static uint64_t place_of_global(const linker_t *linker, const char *name) {
  const uint64_t *place = frit_table_find(&linker->globals, name, strlen(name));
  if (!place)
    frit_fail(linker->job, FRIT_INTERNAL, "internal fault: generated code needs the symbol %s",
              name);
  return *place;
}

static uint64_t place_of(const linker_t *linker, const input_t *input, const Elf64_Sym *symbol) {
  if (symbol->st_shndx == SHN_UNDEF) return place_of_global(linker, input->names + symbol->st_name);
  FRIT_ASSERT(linker->job, symbol->st_shndx < input->section_count);
  return input->places[symbol->st_shndx] + symbol->st_value;
}

static void add_symbols(linker_t *linker, input_t *input, const Elf64_Shdr *table) {
  input->symbols = (const Elf64_Sym *)(input->bytes + table->sh_offset);
  input->names = input->bytes + input->sections[table->sh_link].sh_offset;
  // The local symbols come first, and sh_info counts them.
  for (size_t i = table->sh_info; i < table->sh_size / sizeof(Elf64_Sym); i++) {
    const Elf64_Sym *symbol = &input->symbols[i];
    if (symbol->st_shndx == SHN_UNDEF) continue;
    const char *name = input->names + symbol->st_name;
    uint64_t place = place_of(linker, input, symbol);
    *frit_table_place(linker->job, &linker->globals, name, strlen(name)) =
        FRIT_COPY(linker->job, uint64_t, &place, 1);
  }
}

static input_t add_object(linker_t *linker, frit_object_t object) {
  frit_job_t *job = linker->job;
  // Copied, for its alignment.
  input_t input = {.bytes = FRIT_COPY(job, char, object.bytes, object.length)};
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)input.bytes;
  input.sections = (const Elf64_Shdr *)(input.bytes + header->e_shoff);
  input.section_count = header->e_shnum;
  input.places = FRIT_NEW(job, uint64_t, input.section_count);
  for (int i = 0; i < input.section_count; i++) {
    const Elf64_Shdr *section = &input.sections[i];
    if (!(section->sh_flags & SHF_ALLOC)) continue;
    FRIT_ASSERT(job, section->sh_type == SHT_PROGBITS && !(section->sh_flags & SHF_WRITE));
    static const char zeros[IMAGE_ALIGNMENT];
    frit_text_append(job, &linker->image, zeros, -linker->image.length % IMAGE_ALIGNMENT);
    input.places[i] = linker->image.length;
    frit_text_append(job, &linker->image, input.bytes + section->sh_offset, section->sh_size);
  }
  for (int i = 0; i < input.section_count; i++)
    if (input.sections[i].sh_type == SHT_SYMTAB) add_symbols(linker, &input, &input.sections[i]);
  return input;
}

// Puts `width` bits of a value, from bit `from` on, in the word at `place`, from bit `to` on.
static void patch(linker_t *linker, uint64_t place, uint64_t value, int from, int width, int to) {
  uint32_t word, mask = UINT32_MAX >> (32 - width) << to;
  memcpy(&word, linker->image.bytes + place, sizeof word);
  word = (word & ~mask) | ((uint32_t)(value >> from << to) & mask);
  memcpy(linker->image.bytes + place, &word, sizeof word);
}

static bool fits(uint64_t distance, int bits) {
  return (distance + (UINT64_C(1) << (bits - 1))) >> bits == 0;
}

static void patch_adrp(linker_t *linker, uint64_t place, uint64_t target) {
  uint64_t distance = (target >> PAGE_BITS) - (place >> PAGE_BITS);
  // A Cortex-A53 may misread an ADRP in a page's last two words (erratum 843419), but not an ADR.
  uint64_t bytes = (target >> PAGE_BITS << PAGE_BITS) - place;
  if ((place + 8) >> PAGE_BITS != place >> PAGE_BITS && fits(bytes, 21)) {
    patch(linker, place, 0, 0, 1, 31);
    distance = bytes;
  }
  patch(linker, place, distance, 0, 2, 29);
  patch(linker, place, distance, 2, 19, 5);
}

// The lower half of a RISC-V address refers to the instruction that has the upper half.
static uint64_t *upper_half_at(linker_t *linker, uint64_t place) {
  void **entry = frit_table_place(linker->job, &linker->upper_halves, &place, sizeof place);
  if (!*entry) *entry = FRIT_NEW(linker->job, uint64_t, 1);
  return *entry;
}

#define KIND(machine, type) (EM_##machine << 16 | R_##machine##_##type)

// Returns false for a kind that it does not know.
static bool apply(linker_t *linker, uint64_t kind, uint64_t place, uint64_t target) {
  uint64_t distance = target - place, rounded = distance + 0x800;
  int scale = 0;
  switch (kind) {
    case KIND(X86_64, PC32):
    case KIND(X86_64, PLT32):
    case KIND(AARCH64, PREL32):
      patch(linker, place, distance, 0, 32, 0);
      return true;
    case KIND(AARCH64, CALL26):
    case KIND(AARCH64, JUMP26):
      if (!fits(distance, 28))
        frit_fail(linker->job, FRIT_UNSUPPORTED, "the program's native code would exceed 128 MiB");
      patch(linker, place, distance, 2, 26, 0);
      return true;
    case KIND(AARCH64, ADR_PREL_PG_HI21):
      patch_adrp(linker, place, target);
      return true;
    case KIND(AARCH64, LDST128_ABS_LO12_NC):
      scale++;  // fall through
    case KIND(AARCH64, LDST64_ABS_LO12_NC):
      scale++;  // fall through
    case KIND(AARCH64, LDST32_ABS_LO12_NC):
      scale++;  // fall through
    case KIND(AARCH64, LDST16_ABS_LO12_NC):
      scale++;  // fall through
    case KIND(AARCH64, LDST8_ABS_LO12_NC):
    case KIND(AARCH64, ADD_ABS_LO12_NC):
      patch(linker, place, target, scale, PAGE_BITS - scale, 10);
      return true;
    case KIND(RISCV, CALL_PLT):
      patch(linker, place + 4, distance, 0, 12, 20);  // fall through
    case KIND(RISCV, PCREL_HI20):
      patch(linker, place, rounded, 12, 20, 12);
      *upper_half_at(linker, place) = distance;
      return true;
    case KIND(RISCV, PCREL_LO12_I):
      patch(linker, place, *upper_half_at(linker, target), 0, 12, 20);
      return true;
  }
  return false;
}

// In two rounds, since a lower half may be laid before its upper one.
static void relocate(linker_t *linker, const input_t *input, const Elf64_Shdr *table) {
  FRIT_ASSERT(linker->job, input->symbols);
  const Elf64_Rela *relocations = (const Elf64_Rela *)(input->bytes + table->sh_offset);
  uint64_t machine = ((const Elf64_Ehdr *)input->bytes)->e_machine;
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Rela); i++) {
      const Elf64_Rela *relocation = &relocations[i];
      uint64_t kind = machine << 16 | ELF64_R_TYPE(relocation->r_info);
      if ((kind == KIND(RISCV, PCREL_LO12_I)) != round) continue;
      uint64_t target = place_of(linker, input, &input->symbols[ELF64_R_SYM(relocation->r_info)]);
      if (!apply(linker, kind, input->places[table->sh_info] + relocation->r_offset,
                 target + (uint64_t)relocation->r_addend))
        frit_fail(linker->job, FRIT_INTERNAL, "internal fault: generated code needs relocation %d",
                  (int)ELF64_R_TYPE(relocation->r_info));
    }
  }
}

frit_image_t frit_link(frit_job_t *job, const frit_object_t *objects, int object_count,
                       const char *const *symbols, int symbol_count) {
  linker_t linker = {job};
  input_t *inputs = FRIT_NEW(job, input_t, object_count);
  for (int i = 0; i < object_count; i++) inputs[i] = add_object(&linker, objects[i]);
  if (linker.image.length > INT32_MAX)
    frit_fail(job, FRIT_UNSUPPORTED, "the program's native code would exceed 2 GiB");
  for (int i = 0; i < object_count; i++) {
    for (int s = 0; s < inputs[i].section_count; s++) {
      const Elf64_Shdr *section = &inputs[i].sections[s];
      if (section->sh_type == SHT_RELA && inputs[i].sections[section->sh_info].sh_flags & SHF_ALLOC)
        relocate(&linker, &inputs[i], section);
    }
  }
  uint64_t *offsets = FRIT_NEW(job, uint64_t, symbol_count);
  for (int i = 0; i < symbol_count; i++) offsets[i] = place_of_global(&linker, symbols[i]);
  return (frit_image_t){linker.image.bytes, linker.image.length, offsets};
}
