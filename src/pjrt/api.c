// The table of functions that JAX finds the plugin by, and those of them that take one line.
#include <string.h>

#include "pjrt/buffer.h"
#include "pjrt/executable.h"

// Defines a function that answers a query by setting one field.
#define ANSWER(name, field, ...)                   \
  static pjrt_error_t *name(pjrt_query_t *query) { \
    query->field = __VA_ARGS__;                    \
    return NULL;                                   \
  }

// Defines a function that does something to a query's object, unless that is NULL.
#define ACT(name, action)                          \
  static pjrt_error_t *name(pjrt_query_t *query) { \
    if (query->object) action(query->object);      \
    return NULL;                                   \
  }

#define CLIENT ((pjrt_client_t *)query->object)
#define BUFFER ((pjrt_buffer_t *)query->object)
#define EXECUTABLE ((pjrt_executable_t *)query->object)

static pjrt_list_t text(const char *string) { return (pjrt_list_t){string, strlen(string)}; }

ANSWER(answer_true, flag, true)
ANSWER(answer_zero, number, 0)
ANSWER(answer_one, size, 1)
ANSWER(answer_nothing, list, (pjrt_list_t){0})  // whichever of pointer and count comes first
ANSWER(answer_ready, pointer, PJRT_READY_EVENT)
ANSWER(answer_client, pointer, query->object)
ANSWER(answer_client_list, list, (pjrt_list_t){&CLIENT->self, 1})
ANSWER(answer_frit, list, text("frit"))
ANSWER(answer_device_address, list, text("frit:0"))
ANSWER(answer_device_text, list, text("FritDevice(id=0)"))
ANSWER(answer_memory_kind, list, text(PJRT_MEMORY_KIND))

ANSWER(client_version, list, text(CLIENT->version))
ANSWER(client_device_kind, list, text(CLIENT->gpu ? CLIENT->gpu->name : "frit"))
ACT(client_destroy, pjrt_client_release)

ANSWER(executable_share, pointer, pjrt_executable_retain(EXECUTABLE))
ANSWER(executable_devices, list, (pjrt_list_t){&EXECUTABLE->client->self, 1})
ANSWER(executable_result_count, size, EXECUTABLE->signature->result_count)
ACT(executable_destroy, pjrt_executable_release)

ANSWER(buffer_type, number, pjrt_buffer_type(BUFFER))
ANSWER(buffer_dims, list, (pjrt_list_t){BUFFER->tensor.dims, BUFFER->tensor.rank})
ANSWER(buffer_size, size, BUFFER->tensor.bytes)
ANSWER(buffer_client, pointer, BUFFER->client)
ANSWER(buffer_is_on_cpu, flag, !BUFFER->client->gpu)
ANSWER(buffer_is_deleted, flag, pjrt_buffer_is_deleted(BUFFER))
ACT(buffer_delete, pjrt_buffer_mark_deleted)
ACT(buffer_destroy, pjrt_buffer_release)
ACT(buffer_end_view, pjrt_buffer_unpin)

static pjrt_error_t *buffer_begin_view(pjrt_query_t *query) { return pjrt_buffer_pin(BUFFER); }

static pjrt_error_t *succeed(void *request) {
  (void)request;
  return NULL;
}

static pjrt_error_t *refuse(void *request) {
  (void)request;
  return pjrt_error(PJRT_UNIMPLEMENTED, "Frit does not have this part of PJRT");
}

static pjrt_error_t *call_now(pjrt_on_ready_t *request) {
  request->callback(NULL, request->context);
  return NULL;
}

// Asks for programs in the newest version of StableHLO that Frit reads.
static pjrt_error_t *plugin_attributes(pjrt_plugin_attributes_t *request) {
  static const char name[] = "stablehlo_current_version";
  static const int64_t version[] = {1, 17, 0};
  static const pjrt_named_value_t attribute = {
      {sizeof attribute}, {name, sizeof name - 1}, PJRT_INTEGERS, .items = version, .count = 3};
  request->out_attributes = (pjrt_list_t){&attribute, 1};
  return NULL;
}

// Each slot that is served, by number, and its name in PJRT. The rest refuse.
#define SERVE(number, function) [number] = (pjrt_slot_t *)(function)
#pragma GCC diagnostic ignored "-Woverride-init"
static const pjrt_api_t api = {
    .header = {sizeof api},
    .version_header = {sizeof(pjrt_header_t) + 2 * sizeof(int)},
    .major = PJRT_MAJOR_VERSION,
    .minor = PJRT_MINOR_VERSION,
    .slots = {
        SERVE(0 ... PJRT_SLOT_COUNT - 1, refuse),
        SERVE(0, pjrt_error_destroy),             // Error_Destroy
        SERVE(1, pjrt_error_message),             // Error_Message
        SERVE(2, pjrt_error_code),                // Error_GetCode
        SERVE(3, succeed),                        // Plugin_Initialize
        SERVE(4, plugin_attributes),              // Plugin_Attributes
        SERVE(5, succeed),                        // Event_Destroy
        SERVE(6, answer_true),                    // Event_IsReady
        SERVE(7, succeed),                        // Event_Error
        SERVE(8, succeed),                        // Event_Await
        SERVE(9, call_now),                       // Event_OnReady
        SERVE(10, pjrt_client_create),            // Client_Create
        SERVE(11, client_destroy),                // Client_Destroy
        SERVE(12, answer_frit),                   // Client_PlatformName
        SERVE(13, answer_zero),                   // Client_ProcessIndex
        SERVE(14, client_version),                // Client_PlatformVersion
        SERVE(15, answer_client_list),            // Client_Devices
        SERVE(16, answer_client_list),            // Client_AddressableDevices
        SERVE(17, pjrt_client_lookup_device),     // Client_LookupDevice
        SERVE(18, pjrt_client_lookup_device),     // Client_LookupAddressableDevice
        SERVE(19, answer_client_list),            // Client_AddressableMemories
        SERVE(20, pjrt_executable_compile),       // Client_Compile
        SERVE(22, pjrt_buffer_upload),            // Client_BufferFromHostBuffer
        SERVE(23, answer_zero),                   // DeviceDescription_Id
        SERVE(24, answer_zero),                   // DeviceDescription_ProcessIndex
        SERVE(25, answer_nothing),                // DeviceDescription_Attributes
        SERVE(26, client_device_kind),            // DeviceDescription_Kind
        SERVE(27, answer_device_address),         // DeviceDescription_DebugString
        SERVE(28, answer_device_text),            // DeviceDescription_ToString
        SERVE(29, answer_client),                 // Device_GetDescription
        SERVE(30, answer_true),                   // Device_IsAddressable
        SERVE(31, answer_zero),                   // Device_LocalHardwareId
        SERVE(32, answer_client_list),            // Device_AddressableMemories
        SERVE(33, answer_client),                 // Device_DefaultMemory
        SERVE(35, answer_zero),                   // Memory_Id
        SERVE(36, answer_memory_kind),            // Memory_Kind
        SERVE(37, answer_memory_kind),            // Memory_DebugString
        SERVE(38, answer_memory_kind),            // Memory_ToString
        SERVE(39, answer_client_list),            // Memory_AddressableByDevices
        SERVE(40, executable_destroy),            // Executable_Destroy
        SERVE(41, answer_frit),                   // Executable_Name
        SERVE(42, answer_one),                    // Executable_NumReplicas
        SERVE(43, answer_one),                    // Executable_NumPartitions
        SERVE(44, executable_result_count),       // Executable_NumOutputs
        SERVE(45, pjrt_executable_code_size),     // Executable_SizeOfGeneratedCodeInBytes
        SERVE(46, pjrt_executable_costs),         // Executable_GetCostAnalysis
        SERVE(47, pjrt_executable_memory_kinds),  // Executable_OutputMemoryKinds
        SERVE(49, pjrt_executable_serialize),     // Executable_Serialize
        SERVE(50, executable_destroy),            // LoadedExecutable_Destroy
        SERVE(51, executable_share),              // LoadedExecutable_GetExecutable
        SERVE(52, executable_devices),            // LoadedExecutable_AddressableDevices
        SERVE(55, pjrt_executable_execute),       // LoadedExecutable_Execute
        SERVE(56, pjrt_executable_deserialize),   // Executable_DeserializeAndLoad
        SERVE(58, buffer_destroy),                // Buffer_Destroy
        SERVE(59, buffer_type),                   // Buffer_ElementType
        SERVE(60, buffer_dims),                   // Buffer_Dimensions
        SERVE(61, buffer_dims),                   // Buffer_UnpaddedDimensions
        SERVE(62, answer_nothing),                // Buffer_DynamicDimensionIndices
        SERVE(64, buffer_size),                   // Buffer_OnDeviceSizeInBytes
        SERVE(65, buffer_client),                 // Buffer_Device
        SERVE(66, buffer_client),                 // Buffer_Memory
        SERVE(67, buffer_delete),                 // Buffer_Delete
        SERVE(68, buffer_is_deleted),             // Buffer_IsDeleted
        SERVE(69, pjrt_buffer_copy),              // Buffer_CopyToDevice
        SERVE(70, pjrt_buffer_download),          // Buffer_ToHostBuffer
        SERVE(71, buffer_is_on_cpu),              // Buffer_IsOnCpu
        SERVE(72, answer_ready),                  // Buffer_ReadyEvent
        SERVE(73, pjrt_buffer_data),              // Buffer_UnsafePointer
        SERVE(74, buffer_begin_view),             // Buffer_IncreaseExternalReferenceCount
        SERVE(75, buffer_end_view),               // Buffer_DecreaseExternalReferenceCount
        SERVE(76, pjrt_buffer_data),              // Buffer_OpaqueDeviceMemoryDataPointer
        SERVE(92, pjrt_buffer_copy),              // Buffer_CopyToMemory
        SERVE(97, answer_zero),                   // Memory_Kind_Id
    }};

const pjrt_api_t *GetPjrtApi(void) { return &api; }
