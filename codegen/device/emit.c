/* Makes the kernels' entries, optimises, and has the PTX assembled. */
#include "base/process.h"
#include "device/ir.h"

#include <llvm-c/Analysis.h>

/* CUDA's 4,096 bytes, less the three parameters that follow. */
enum { MOST_ARGUMENT_BYTES = 4096 - 3 * sizeof(uint64_t) };

static LLVMValueRef rewritten(const device_build *build, const char *name) {
    return LLVMGetNamedFunction(build->module, format("%s$", name));
}

/* Makes a kernel of a function's body. Its context is left to the caller. */
static LLVMValueRef make_kernel(device_build *build, LLVMValueRef body, LLVMTypeRef first) {
    const unsigned count = LLVMCountParams(body) - 1;
    LIST(LLVMTypeRef) types = {0};
    for (unsigned k = 0; k < count; k++)
        LIST_ADD(types, k ? LLVMTypeOf(LLVMGetParam(body, k)) : first);
    LLVMValueRef made = LLVMAddFunction(
        build->module, "um_entry",
        LLVMFunctionType(LLVMVoidTypeInContext(build->context), types.at, count, false));
    LLVMSetFunctionCallConv(made, LLVMPTXKernelCallConv);
    move_body(body, made);
    build_at_start(build, made);
    for (unsigned k = 0; k < count; k++)
        LLVMReplaceAllUsesWith(LLVMGetParam(body, k),
                               LLVMBuildBitCast(build->builder, LLVMGetParam(made, k),
                                                LLVMTypeOf(LLVMGetParam(body, k)), ""));
    return made;
}

static LLVMValueRef build_address(device_build *build, LLVMValueRef arguments,
                                  const hidden_argument *of) {
    LLVMBuilderRef builder = build->builder;
    LLVMValueRef in_place =
        of->is_apart ? NULL : build_offset(build, arguments, of->value, build->byte);
    if (of->slot == UM_NOWHERE_) return in_place;
    LLVMValueRef slot = LLVMBuildLoad2(
        builder, build->pointer, build_offset(build, arguments, of->slot, build->pointer), "");
    LLVMValueRef own = LLVMGetNamedGlobal(build->module, of->global->key);
    bool has_own = false;
    for (size_t k = 0; k < build->reached.count; k++) has_own |= build->reached.at[k] == own;
    if (!has_own) return in_place ? in_place : slot;
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, slot, ""),
                           LLVMConstPointerCast(own, build->pointer), in_place ? in_place : slot,
                           "");
}

static LLVMValueRef add_entry(device_build *build, const kernel *of) {
    if (of->device_bytes > MOST_ARGUMENT_BYTES)
        report_error(cursor_location(of->declaration.cursor),
                     "the arguments of %s, with the globals that it reads, take %zu bytes, and a "
                     "GPU has room for %d; pass pointers",
                     of->declaration.name, of->device_bytes, MOST_ARGUMENT_BYTES);
    LLVMValueRef loop = rewritten(build, format(LOOP_PREFIX "%s", of->declaration.name));
    LLVMTypeRef block = LLVMArrayType(build->byte, (unsigned)of->device_bytes);
    LLVMValueRef made = make_kernel(build, loop, LLVMPointerType(block, 0));
    LLVMValueRef arguments = LLVMGetParam(made, 0);
    LLVMAddAttributeAtIndex(made, 1,
                            LLVMCreateTypeAttribute(build->context,
                                                    LLVMGetEnumAttributeKindForName("byval", 5),
                                                    block));
    LLVMSetParamAlignment(arguments, of->device_align < 16 ? 16 : (unsigned)of->device_align);

    LLVMTypeRef type = LLVMArrayType(build->pointer, (unsigned)build->program->globals.count + 1);
    LLVMValueRef context = LLVMBuildAlloca(build->builder, type, "");
    for (size_t k = 0; k < of->hidden.count; k++) {
        const hidden_argument *next = &of->hidden.at[k];
        const size_t offset = (next->global->number - 1) * sizeof(uint64_t);
        LLVMBuildStore(build->builder, build_address(build, arguments, next),
                       build_offset(build, context, offset, build->pointer));
    }
    LLVMReplaceAllUsesWith(LLVMGetParam(loop, LLVMCountParams(loop) - 1),
                           build_offset(build, context, 0, build->byte));
    return made;
}

static bool is_kernel(LLVMValueRef global) {
    return LLVMIsAFunction(global) && LLVMGetFunctionCallConv(global) == LLVMPTXKernelCallConv;
}

/* Nothing else is seen from outside, and PTX takes only ASCII in a name. */
static void hide_all_but_kernels(device_build *build) {
    value_list all = functions_of(build->module);
    LIST_ADD_ALL(all, variables_of(build->module));
    for (size_t k = 0; k < all.count; k++) {
        LLVMValueRef next = all.at[k];
        if (LLVMIsDeclaration(next) || is_kernel(next) || equal(name_of(next), UM_HOST_FUNCTIONS_))
            continue;
        LLVMSetLinkage(next, LLVMInternalLinkage);
        rename_to(next, as_identifier(format("%s_", name_of(next))));
    }
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(build->module); alias;
         alias = LLVMGetNextGlobalAlias(alias))
        LLVMSetLinkage(alias, LLVMInternalLinkage);
}

/* By now inlining may have given an array of variable length a constant one. */
static void fix_arrays(device_build *build, LLVMValueRef function) {
    const value_list all = instructions_of(function);
    for (size_t k = 0; k < all.count; k++) {
        LLVMValueRef at = all.at[k], callee = callee_of(at);
        if (callee && starts_with(name_of(callee), "llvm.stack")) {
            replace_instruction(build, at, LLVMConstNull(build->pointer));
        } else if (LLVMIsAAllocaInst(at) && LLVMIsAConstant(LLVMGetOperand(at, 0))) {
            if (LLVMGetInstructionParent(at) == LLVMGetEntryBasicBlock(function)) continue;
            LLVMInstructionRemoveFromParent(at);
            build_at_start(build, function);
            LLVMInsertIntoBuilder(build->builder, at);
        } else if (LLVMIsAAllocaInst(at)) {
            const location where = place_of(at, NOWHERE);
            const char *chain = table_get(build->array_chains, place_key(where));
            report_error(where,
                         "the GPU cannot size this array, whose length is not known until it runs; "
                         "give it a fixed size, or pass room for it (reached by %s)",
                         chain ? chain : name_of(function));
        }
    }
}

typedef struct frames {
    size_t bytes; /* of the variables along the deepest chain of calls that repeats no function */
    bool recurses;
} frames;

/* known holds those of each function that has been entered. */
static frames frames_of(const device_build *build, LLVMValueRef function, table *known) {
    frames *found = table_get(known, name_of(function));
    if (found) return *found;
    table_add(known, name_of(function), found = COPY(&((frames){0, true})));
    frames below = {0, false};
    size_t own = 0;
    const value_list all = instructions_of(function);
    for (size_t k = 0; k < all.count; k++) {
        if (LLVMIsAAllocaInst(all.at[k]))
            own += LLVMABISizeOfType(build->layout, LLVMGetAllocatedType(all.at[k])) *
                   LLVMConstIntGetZExtValue(LLVMGetOperand(all.at[k], 0));
        if (!callee_of(all.at[k])) continue;
        const frames next = frames_of(build, callee_of(all.at[k]), known);
        below.recurses |= next.recurses;
        if (next.bytes > below.bytes) below.bytes = next.bytes;
    }
    return *found = (frames){own + below.bytes, below.recurses};
}

/* Where calls recurse, the driver reserves only what it is asked for. */
static size_t stack_bytes_of(const device_build *build, value_list entries) {
    table *known = table_new();
    size_t most = 0;
    for (size_t k = 0; k < entries.count; k++) {
        const frames found = frames_of(build, entries.at[k], known);
        if (found.recurses && found.bytes + UM_RECURSION_BYTES_ > most)
            most = found.bytes + UM_RECURSION_BYTES_;
    }
    return most;
}

static bool is_valid(device_build *build) {
    char *complaint = NULL;
    if (LLVMVerifyModule(build->module, LLVMReturnStatusAction, &complaint))
        report_error(NOWHERE, "umgen has made code that LLVM rejects, which is a bug in um:\n%s",
                     complaint);
    LLVMDisposeMessage(complaint);
    return !report_has_errors();
}

static bool optimise(device_build *build) {
    hide_all_but_kernels(build);
    if (!run_passes(build, "globaldce") || !is_valid(build) || !link_libdevice(build)) return false;
    hide_all_but_kernels(build);
    static const char *const given_by_cuda[] = {"vprintf", "__assertfail"};
    for (size_t k = 0; k < sizeof given_by_cuda / sizeof *given_by_cuda; k++) {
        LLVMValueRef declared =
            LLVMGetNamedFunction(build->module, format("um_gpu_%s", given_by_cuda[k]));
        if (declared) rename_to(declared, given_by_cuda[k]);
    }
    return run_passes(build, "default<O3>");
}

/* LLVM marks where scopes end, for a debugger, even in the middle of a call. */
static const char *without_scope_labels(char *ptx) {
    draft *kept = draft_begin();
    const string_list lines = split_lines(ptx);
    for (size_t k = 0; k < lines.count; k++)
        if (!starts_with(lines.at[k], "Ltmp") && !starts_with(lines.at[k], "$L__tmp"))
            fprintf(kept->stream, "%s\n", lines.at[k]);
    return draft_finish(kept);
}

static const char *ptx_of(device_build *build) {
    char *complaint = NULL;
    LLVMMemoryBufferRef text = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(build->machine, build->module, LLVMAssemblyFile,
                                            &complaint, &text)) {
        report_error(NOWHERE, "LLVM cannot write PTX: %s", complaint);
        LLVMDisposeMessage(complaint);
        return NULL;
    }
    char *ptx = substring(LLVMGetBufferStart(text), LLVMGetBufferSize(text));
    LLVMDisposeMemoryBuffer(text);
    return without_scope_labels(ptx);
}

static file assemble(const options *given, const char *ptx) {
    file input = {scratch_path("sources.ptx"), ptx, 0};
    const char *output = scratch_path("sources.fatbin");
    if (!files_write((file_list){&input, 1})) return (file){0};
    string_list command = {0};
    LIST_ADD_ALL(command, STRINGS("env", "-C", scratch_path(""),
                                  strchr(given->nvcc, '/') ? path_locate(given->nvcc) : given->nvcc,
                                  "-fatbin", "-lineinfo", "-o", output, path_base(input.path)));
    LIST_ADD_ALL(command, given->nvcc_flags);
    if (given->nvcc_flags.count == 0) LIST_ADD(command, "-arch=sm_75");
    const outcome result = process_run(command);
    if (result.has_succeeded) return file_load(output);
    report_error(NOWHERE, "nvcc cannot assemble the SOURCES:\n%s", result.output);
    return (file){0};
}

const device_code *device_compile(device_build *build, const model *described) {
    add_dispatchers(build);
    add_first_kernel(build);
    pass_context(build);
    value_list entries = {0};
    for (size_t k = 0; k < described->kernels.count; k++)
        if (described->kernels.at[k].entry)
            LIST_ADD(entries, add_entry(build, &described->kernels.at[k]));
    LLVMValueRef first = rewritten(build, "um_device_first_kernel");
    rename_to(make_kernel(build, first, build->pointer), UM_FIRST_KERNEL_);
    LLVMReplaceAllUsesWith(LLVMGetParam(first, 1), LLVMConstNull(build->pointer));
    if (!optimise(build)) return NULL;

    device_code *made = NEW(device_code);
    for (size_t k = 0; k < entries.count; k++) {
        rename_to(entries.at[k], as_identifier(build->program->entries.at[k].name));
        LIST_ADD(made->entries, format("%s", name_of(entries.at[k])));
    }
    const value_list functions = functions_of(build->module);
    for (size_t k = 0; k < functions.count; k++)
        if (!LLVMIsDeclaration(functions.at[k])) fix_arrays(build, functions.at[k]);
    if (report_has_errors()) return NULL;
    made->stack_bytes = stack_bytes_of(build, entries);
    made->ptx = ptx_of(build);
    if (!report_has_errors()) made->binary = assemble(build->options, made->ptx);
    return report_has_errors() ? NULL : made;
}
