/* What the steps of the compilation share. */
#ifndef UMGEN_DEVICE_IR_H
#define UMGEN_DEVICE_IR_H

#include "base/strings.h"
#include "device/device.h"
#include "read/gcc_traps.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

typedef LIST(LLVMValueRef) value_list;

struct device_build {
    const options *options;
    program *program;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTargetMachineRef machine;
    LLVMTargetDataRef layout, host_layout;
    LLVMTypeRef byte, word, pointer; /* i8, i64 and i8 * */
    table *library;                  /* the names that it defines */
    value_list reached;              /* the functions and variables that the GPU gets */
    table
        *array_chains; /* for each place_key with an array of variable length, how it is reached */
    bool has_warned_of_fusing;
};

/* ---- The steps ---- */

/* Each tells whether it has succeeded. */
bool compile_and_link(device_build *build, const char *stem, file_list *cache);
bool link_libdevice(device_build *build);
bool run_passes(device_build *build, const char *passes);

void keep_host_layout(device_build *build);
void lower_operations(device_build *build);

/* Gives the errors in a function's definition. It reports warnings itself. */
flaw_list find_traps(device_build *build, CXCursor function, bool should_warn);

typedef struct misuse {
    bool is_store, is_escape;
    location where;
} misuse;

/* What may come of one instruction's use of a variable's address. */
misuse find_stores(device_build *build, LLVMValueRef user, LLVMValueRef address);

/* The same for all uses, the host's too. An address that may leave the module has escaped. */
misuse find_all_stores(device_build *build, LLVMValueRef variable);

/* A function, and a place in it. */
typedef struct waypoint {
    const char *function;
    location where;
} waypoint;
typedef LIST(waypoint) waypoint_list;

typedef struct address_misuse {
    const char *message;
    waypoint_list way; /* from there back to a kernel */
    symbol *guess;     /* a function on that way which no kernel need ever call; or NULL */
} address_misuse;
typedef LIST(address_misuse) address_misuse_list;

address_misuse_list find_address_misuses(device_build *build);

void add_dispatchers(device_build *build);
/* Adds the kernel that runs first, which fills in what a variable cannot start with. */
void add_first_kernel(device_build *build);
LLVMValueRef build_host_address(device_build *build, LLVMValueRef function);

/* Replaces each reached function by one with the context as its last parameter. The context holds a
 * pointer to each of the program's globals. */
void pass_context(device_build *build);

/* ---- ir.c ---- */

const char *name_of(LLVMValueRef value);
symbol *symbol_for(const device_build *build, LLVMValueRef global);
const char *shown_name(const device_build *build, LLVMValueRef global); /* as in the source */
bool is_in_library(const device_build *build, LLVMValueRef global);

/* Whether the value is a hidden argument. */
bool is_hidden_global(const device_build *build, LLVMValueRef value);

value_list functions_of(LLVMModuleRef module);
value_list variables_of(LLVMModuleRef module);
value_list instructions_of(LLVMValueRef function);
value_list operands_of(LLVMValueRef user);
value_list arguments_of(LLVMValueRef call);
value_list users_of(LLVMValueRef value);

/* Of an instruction or a constant expression; otherwise 0. */
LLVMOpcode opcode_of(LLVMValueRef value);
LLVMValueRef without_casts(LLVMValueRef value);

/* NULL for a call through a pointer, and for what is no call. */
LLVMValueRef callee_of(LLVMValueRef instruction);
LLVMValueRef function_around(LLVMValueRef instruction);
LLVMTypeKind kind_of(LLVMValueRef value);

/* A term of an element's offset: bytes times the index, or with no index, a member's offset. */
typedef struct stride {
    size_t bytes;
    LLVMValueRef index;
} stride;
typedef LIST(stride) stride_list;
stride_list strides_of(LLVMTargetDataRef layout, LLVMValueRef step);

/* Of a part of a constant struct or array. */
size_t offset_of_part(LLVMTargetDataRef layout, LLVMValueRef whole, unsigned k);

/* `otherwise` if the instruction has none. */
location place_of(LLVMValueRef instruction, location otherwise);
const char *place_key(location where);

/* Whether the call passes what the function takes, and can use what that returns. */
bool call_fits(LLVMValueRef call, LLVMValueRef function);

/* The functions that a call through a pointer may lead to. */
value_list targets_of(const device_build *build, LLVMValueRef call);

LLVMAttributeRef attribute_at(LLVMValueRef function, unsigned index, const char *name);
void add_attribute(device_build *build, LLVMValueRef function, const char *name);
void force_inlining(device_build *build, LLVMValueRef function);
void rename_to(LLVMValueRef global, const char *name);

/* These set the builder's place, and its line. */
void build_before(device_build *build, LLVMValueRef instruction);
void build_at_start(device_build *build, LLVMValueRef function);
void build_at_end(device_build *build, LLVMBasicBlockRef block);

LLVMValueRef word_of(const device_build *build, uint64_t number);
LLVMValueRef build_offset(device_build *build, LLVMValueRef base, size_t offset,
                          LLVMTypeRef target);

/* Between pointers, between integers, or between structs of those. */
LLVMValueRef build_conversion(device_build *build, LLVMValueRef value, LLVMTypeRef type);

/* Converts the arguments, and drops those that the function has no use for. */
LLVMValueRef build_call(device_build *build, LLVMValueRef function, value_list arguments);
#define VALUES(...)                                                                                \
    ((value_list){(LLVMValueRef[]){__VA_ARGS__},                                                   \
                  sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)})
#define CALL(build, name, ...)                                                                     \
    build_call(build, LLVMGetNamedFunction((build)->module, name), VALUES(__VA_ARGS__))

/* Deletes the instruction. Its users get `by`, which may be NULL if it has none. */
void replace_instruction(device_build *build, LLVMValueRef instruction, LLVMValueRef by);

/* Moves the body and its lines. Parameters are left to the caller. */
void move_body(LLVMValueRef from, LLVMValueRef to);

#endif
