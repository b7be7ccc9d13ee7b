// Applies the sizes that the user has fixed or bounded to the symbols of a function.
#ifndef FRIT_IMPORT_GIVEN_H
#define FRIT_IMPORT_GIVEN_H

#include "import/step.h"

// The dimension variable with this name has the value of `size`.
void frit_given_variable(frit_importer_t *importer, const char *name, frit_index_t size);
// For those that are named by the input and the axis.
void frit_given_dimensions(frit_importer_t *importer);
// Once nothing more will be learnt: requires the bounds, and works out those of the symbols.
void frit_given_finish(frit_importer_t *importer);

#endif  // FRIT_IMPORT_GIVEN_H
