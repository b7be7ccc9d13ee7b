// The module frit._native: Frit's C API for Python, on the stable ABI. _native.pyi declares it.
//
// Each object of the API is a capsule, whose context holds the arguments that it was made from, so
// that they outlive it. NumPy is the caller's business: here an array is a dense buffer, or
// the capsule of a resident tensor.
#include <Python.h>

#include "frit/compiler.h"

static PyObject *raise_error(const frit_error_t *error) {
  PyObject *const types[] = {[FRIT_INVALID] = PyExc_ValueError,
                             [FRIT_UNSUPPORTED] = PyExc_NotImplementedError,
                             [FRIT_NO_MEMORY] = PyExc_MemoryError,
                             [FRIT_IO] = PyExc_OSError,
                             [FRIT_INTERNAL] = PyExc_RuntimeError};
  // Formatting replaces the bytes of a quoted source line that are not UTF-8.
  return PyErr_Format(types[error->code], "%s", error->message);
}

// Lets other Python threads run during a call of the API.
#define UNLOCKED(statement)                      \
  do {                                           \
    PyThreadState *thread = PyEval_SaveThread(); \
    statement;                                   \
    PyEval_RestoreThread(thread);                \
  } while (0)

// Defines wrap_KIND, which makes a capsule, and unwrap_KIND, a converter for PyArg_ParseTuple.
#define CAPSULE(kind)                                                     \
  static void release_##kind(PyObject *capsule) {                         \
    frit_##kind##_release(PyCapsule_GetPointer(capsule, #kind));          \
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));                \
  }                                                                       \
  static PyObject *wrap_##kind(frit_##kind##_t *object, PyObject *makers, \
                               const frit_error_t *error) {               \
    if (!object) return raise_error(error);                               \
    PyObject *capsule = PyCapsule_New(object, #kind, release_##kind);     \
    if (capsule) PyCapsule_SetContext(capsule, Py_XNewRef(makers));       \
    if (!capsule) frit_##kind##_release(object);                          \
    return capsule;                                                       \
  }                                                                       \
  static int unwrap_##kind(PyObject *capsule, frit_##kind##_t **out) {    \
    return (*out = PyCapsule_GetPointer(capsule, #kind)) != NULL;         \
  }

// A tensor in a GPU's memory.
typedef struct frit_resident {
  frit_device_t *device;
  frit_tensor_t tensor;
} frit_resident_t;

static void frit_resident_release(frit_resident_t *resident) {
  UNLOCKED(frit_device_free(resident->device, &resident->tensor));
  PyMem_Free(resident);
}

CAPSULE(resident)
CAPSULE(module)
CAPSULE(device)
CAPSULE(instance)
CAPSULE(context)

// Tensors.

static bool set_rank(frit_tensor_t *tensor, int rank) {
  tensor->rank = rank;
  return rank <= FRIT_MAX_RANK ||
         PyErr_Format(PyExc_ValueError, "an array has rank %d, but the limit is %d", rank,
                      FRIT_MAX_RANK);
}

// Points a tensor at an array, whose memory stays in place while there is a reference to it.
static bool view(PyObject *array, frit_dtype_t dtype, int flags, frit_tensor_t *tensor) {
  if (PyCapsule_CheckExact(array)) {
    frit_resident_t *resident;
    if (!unwrap_resident(array, &resident)) return false;
    *tensor = resident->tensor;
    return true;
  }
  Py_buffer buffer;
  // Asking for no format lets through the types of ml_dtypes, which have none.
  if (PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS | flags)) return false;
  bool fits = set_rank(tensor, buffer.ndim);
  tensor->dtype = dtype;
  tensor->data = buffer.buf;
  tensor->bytes = buffer.len;
  for (int axis = 0; fits && axis < buffer.ndim; axis++) tensor->dims[axis] = buffer.shape[axis];
  PyBuffer_Release(&buffer);
  return fits;
}

// Puts a new item in a new tuple. If there is no item, it clears the tuple.
static void fill(PyObject **tuple, int position, PyObject *item) {
  if (!item || PyTuple_SetItem(*tuple, position, item)) Py_CLEAR(*tuple);
}

static PyObject *shape_of(const frit_tensor_t *tensor) {
  PyObject *shape = PyTuple_New(tensor->rank);
  for (int axis = 0; shape && axis < tensor->rank; axis++)
    fill(&shape, axis, PyLong_FromLongLong(tensor->dims[axis]));
  return shape;
}

// From a tuple of (name, type, array). The caller frees the result with PyMem_Free.
static frit_parameter_t *view_parameters(PyObject *entries, int *out_count) {
  *out_count = (int)PyTuple_Size(entries);
  frit_parameter_t *parameters = PyMem_Calloc(*out_count, sizeof *parameters);
  if (!parameters) return (void *)PyErr_NoMemory();
  for (int i = 0; i < *out_count; i++) {
    PyObject *array;
    int dtype;
    if (PyArg_ParseTuple(PyTuple_GetItem(entries, i), "siO", &parameters[i].name, &dtype, &array) &&
        view(array, dtype, 0, &parameters[i].tensor))
      continue;
    PyMem_Free(parameters);
    return NULL;
  }
  return parameters;
}

static PyObject *address(PyObject *Py_UNUSED(self), PyObject *array) {
  frit_tensor_t tensor = {0};
  return view(array, FRIT_U8, 0, &tensor) ? PyLong_FromVoidPtr(tensor.data) : NULL;
}

// Modules.

static PyObject *is_module(PyObject *Py_UNUSED(self), PyObject *arguments) {
  const char *bytes;
  Py_ssize_t length;
  if (!PyArg_ParseTuple(arguments, "y#", &bytes, &length)) return NULL;
  return PyBool_FromLong(frit_is_module(bytes, length));
}

static PyObject *open_module(PyObject *Py_UNUSED(self), PyObject *arguments) {
  const char *path;
  if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
  frit_module_t *module;
  frit_error_t error;
  UNLOCKED(frit_module_open(path, &module, &error));
  return wrap_module(module, NULL, &error);
}

static PyObject *compile(PyObject *Py_UNUSED(self), PyObject *arguments) {
  frit_source_t source;
  frit_compile_options_t options = {0};
  Py_ssize_t length;
  PyObject *entries, *gpu;
  int target, embeds, strips;
  if (!PyArg_ParseTuple(arguments, "yy#O!iOzpp", &source.name, &source.bytes, &length,
                        &PyTuple_Type, &entries, &target, &gpu, &options.processors, &embeds,
                        &strips))
    return NULL;
  frit_device_t *device = NULL;
  if (gpu != Py_None && !unwrap_device(gpu, &device)) return NULL;
  options.device = device ? frit_device_info(device) : NULL;
  options.target = target;
  frit_parameter_t *parameters = view_parameters(entries, &options.parameter_count);
  if (!parameters) return NULL;
  source.length = length;
  options.parameters = parameters;
  options.embeds_parameters = embeds;
  options.strips = strips;
  frit_module_t *module;
  frit_error_t error;
  UNLOCKED(frit_compile(&source, &options, &module, &error));
  PyMem_Free(parameters);
  return wrap_module(module, NULL, &error);
}

static PyObject *module_bytes(PyObject *Py_UNUSED(self), PyObject *capsule) {
  frit_module_t *module;
  if (!unwrap_module(capsule, &module)) return NULL;
  size_t length;
  const void *bytes = frit_module_bytes(module, &length);
  return PyMemoryView_FromMemory((char *)bytes, (Py_ssize_t)length, PyBUF_READ);
}

static PyObject *describe_ports(const frit_port_info_t *ports, int count) {
  PyObject *all = PyTuple_New(count);
  for (int i = 0; all && i < count; i++)
    fill(&all, i,
         Py_BuildValue("zsiN", ports[i].name, ports[i].type_text, ports[i].type.dtype,
                       shape_of(&ports[i].type)));
  return all;
}

static PyObject *signatures(PyObject *Py_UNUSED(self), PyObject *capsule) {
  frit_module_t *module;
  if (!unwrap_module(capsule, &module)) return NULL;
  int count = 0;
  while (frit_module_signature(module, count)) count++;
  PyObject *all = PyTuple_New(count);
  for (int i = 0; all && i < count; i++) {
    const frit_signature_t *one = frit_module_signature(module, i);
    PyObject *inputs = describe_ports(one->inputs, one->input_count);
    PyObject *results = inputs ? describe_ports(one->results, one->result_count) : NULL;
    fill(&all, i, Py_BuildValue("sNN", one->name, inputs, results));
  }
  return all;
}

static PyObject *processors(PyObject *Py_UNUSED(self), PyObject *capsule) {
  frit_module_t *module;
  if (!unwrap_module(capsule, &module)) return NULL;
  int count = 0;
  while (frit_module_build(module, 0, count)) count++;
  PyObject *all = PyTuple_New(count);
  for (int i = 0; all && i < count; i++)
    fill(&all, i, PyUnicode_FromString(frit_module_build(module, 0, i)->processor));
  return all;
}

// Devices.

static PyObject *describe(PyObject *Py_UNUSED(self), PyObject *arguments) {
  int kind, number;
  if (!PyArg_ParseTuple(arguments, "ii", &kind, &number)) return NULL;
  frit_device_info_t info;
  frit_error_t error;
  if (frit_device_describe(kind, number, &info, &error)) return raise_error(&error);
  return Py_BuildValue("sLN", info.name, (long long)info.memory_bytes,
                       PyBool_FromLong(info.is_software));
}

static PyObject *create_device(PyObject *Py_UNUSED(self), PyObject *arguments) {
  frit_device_options_t options = {0};
  int kind;
  if (!PyArg_ParseTuple(arguments, "iii", &kind, &options.number, &options.threads)) return NULL;
  options.kind = kind;
  frit_device_t *device;
  frit_error_t error;
  frit_device_create(&options, &device, &error);
  return wrap_device(device, NULL, &error);
}

static PyObject *allocate_resident(PyObject *Py_UNUSED(self), PyObject *arguments) {
  frit_resident_t made = {0};
  int dtype;
  PyObject *shape;
  if (!PyArg_ParseTuple(arguments, "O&iO!", unwrap_device, &made.device, &dtype, &PyTuple_Type,
                        &shape))
    return NULL;
  made.tensor.dtype = dtype;
  if (!set_rank(&made.tensor, (int)PyTuple_Size(shape))) return NULL;
  for (int axis = 0; axis < made.tensor.rank; axis++)
    made.tensor.dims[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
  frit_resident_t *resident = PyMem_Malloc(sizeof *resident);
  if (!resident) return PyErr_NoMemory();
  frit_error_t error;
  frit_code_t code;
  UNLOCKED(code = frit_device_allocate(made.device, &made.tensor, &error));
  *resident = made;
  if (code) PyMem_Free(resident);
  return wrap_resident(code ? NULL : resident, arguments, &error);
}

static PyObject *copy(PyObject *Py_UNUSED(self), PyObject *arguments) {
  frit_device_t *device;
  PyObject *target, *source;
  int dtype;
  frit_tensor_t to = {0}, from = {0};
  if (!PyArg_ParseTuple(arguments, "O&OOi", unwrap_device, &device, &target, &source, &dtype) ||
      !view(target, dtype, PyBUF_WRITABLE, &to) || !view(source, dtype, 0, &from))
    return NULL;
  frit_error_t error;
  frit_code_t code;
  UNLOCKED(code = frit_device_copy(device, &to, &from, &error));
  return code ? raise_error(&error) : Py_NewRef(Py_None);
}

// Calls.

static PyObject *create_instance(PyObject *Py_UNUSED(self), PyObject *arguments) {
  frit_device_t *device;
  frit_module_t *module;
  PyObject *entries;
  frit_instance_options_t options = {0};
  if (!PyArg_ParseTuple(arguments, "O&O&O!z", unwrap_device, &device, unwrap_module, &module,
                        &PyTuple_Type, &entries, &options.processor))
    return NULL;
  frit_parameter_t *parameters = view_parameters(entries, &options.parameter_count);
  if (!parameters) return NULL;
  options.parameters = parameters;
  frit_instance_t *instance;
  frit_error_t error;
  UNLOCKED(frit_instance_create(device, module, &options, &instance, &error));
  PyMem_Free(parameters);
  return wrap_instance(instance, arguments, &error);
}

static PyObject *create_context(PyObject *Py_UNUSED(self), PyObject *arguments) {
  frit_instance_t *instance;
  const char *function;
  if (!PyArg_ParseTuple(arguments, "O&s", unwrap_instance, &instance, &function)) return NULL;
  frit_context_t *context;
  frit_error_t error;
  frit_context_create(instance, function, &context, &error);
  return wrap_context(context, arguments, &error);
}

static PyObject *overwritten_input(PyObject *Py_UNUSED(self), PyObject *arguments) {
  frit_context_t *context;
  int result;
  if (!PyArg_ParseTuple(arguments, "O&i", unwrap_context, &context, &result)) return NULL;
  return PyLong_FromLong(frit_context_build(context)->overwritten_inputs[result]);
}

// `tensors` has room for the inputs and then the results.
static PyObject *call_with(frit_context_t *context, PyObject *inputs, PyObject *allocate,
                           frit_tensor_t *tensors) {
  const frit_signature_t *signature = frit_context_signature(context);
  int input_count = signature->input_count, result_count = signature->result_count;
  for (int i = 0; i < input_count; i++) {
    PyObject *input = PyTuple_GetItem(inputs, i);
    if (!input || !view(input, signature->inputs[i].type.dtype, 0, &tensors[i])) return NULL;
  }
  frit_tensor_t *results = tensors + input_count;
  frit_error_t error;
  if (frit_context_measure(context, tensors, input_count, results, result_count, &error))
    return raise_error(&error);

  PyObject *arrays = PyTuple_New(result_count);
  for (int i = 0; arrays && i < result_count; i++) {
    PyObject *array = PyObject_CallFunction(allocate, "iNn", i, shape_of(&results[i]),
                                            (Py_ssize_t)frit_tensor_size(&results[i]));
    if (array && !view(array, results[i].dtype, PyBUF_WRITABLE, &results[i])) Py_CLEAR(array);
    fill(&arrays, i, array);
  }
  if (!arrays) return NULL;
  frit_code_t code;
  UNLOCKED(code = frit_context_call(context, tensors, input_count, results, result_count, &error));
  if (!code) return arrays;
  Py_DECREF(arrays);
  return raise_error(&error);
}

static PyObject *call(PyObject *Py_UNUSED(self), PyObject *arguments) {
  frit_context_t *context;
  PyObject *inputs, *allocate;
  if (!PyArg_ParseTuple(arguments, "O&O!O", unwrap_context, &context, &PyTuple_Type, &inputs,
                        &allocate))
    return NULL;
  const frit_signature_t *signature = frit_context_signature(context);
  frit_tensor_t *tensors =
      PyMem_Calloc(signature->input_count + signature->result_count, sizeof *tensors);
  if (!tensors) return PyErr_NoMemory();
  PyObject *results = call_with(context, inputs, allocate, tensors);
  PyMem_Free(tensors);
  return results;
}

static PyObject *version(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none)) {
  return PyUnicode_FromString(frit_version());
}

PyMODINIT_FUNC PyInit__native(void) {
  // Python's API takes neither as const.
  static PyMethodDef functions[] = {{"address", address, METH_O},
                                    {"is_module", is_module, METH_VARARGS},
                                    {"open_module", open_module, METH_VARARGS},
                                    {"compile", compile, METH_VARARGS},
                                    {"module_bytes", module_bytes, METH_O},
                                    {"signatures", signatures, METH_O},
                                    {"processors", processors, METH_O},
                                    {"describe", describe, METH_VARARGS},
                                    {"allocate", allocate_resident, METH_VARARGS},
                                    {"copy", copy, METH_VARARGS},
                                    {"overwritten_input", overwritten_input, METH_VARARGS},
                                    {"create_device", create_device, METH_VARARGS},
                                    {"create_instance", create_instance, METH_VARARGS},
                                    {"create_context", create_context, METH_VARARGS},
                                    {"call", call, METH_VARARGS},
                                    {"version", version, METH_NOARGS},
                                    {0}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "frit._native", .m_methods = functions};
  return PyModuleDef_Init(&module);
}
