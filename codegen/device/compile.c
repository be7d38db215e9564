/* Has Clang compile each unit, and links the results with the library. */
#include "base/process.h"
#include "device/ir.h"

#include <inttypes.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <unistd.h>

/* The bitcode of library/. */
_Alignas(8) static const unsigned char library[] = {
#include "library.inc"
};

static const char triple[] = "nvptx64-nvidia-cuda";

/* Whether it says how exact the code must be, as -ffast-math and -fwrapv do. */
static bool is_arithmetic_flag(const char *flag) {
    static const char names[] =
        " fast-math unsafe-math-optimizations finite-math-only signed-zeros "
        "associative-math reciprocal-math strict-aliasing wrapv "
        "strict-overflow ";
    return starts_with(flag, "-ffp-contract=") ||
           (starts_with(flag, "-f") &&
            is_listed(flag + strlen(starts_with(flag, "-fno-") ? "-fno-" : "-f"), names));
}

/* The code is optimised in any build. So that it then does what the host's does, it gets no more
 * licence from the language than the host's compiler takes. */
static string_list meaning_flags(string_list code_flags) {
    const char *level = "-O0";
    string_list own = {0}, flags = {0};
    for (size_t k = 0; k < code_flags.count; k++) {
        const char *flag = code_flags.at[k];
        if (starts_with(flag, "-O")) level = flag;
        if (is_arithmetic_flag(flag)) LIST_ADD(own, flag);
        if (equal(flag, "-fsingle-precision-constant"))
            LIST_ADD_ALL(own, STRINGS("-Xclang", "-cl-single-precision-constant"));
    }
    LIST_ADD_ALL(flags, STRINGS("-O2", "-U__OPTIMIZE__", "-ffp-contract=off"));
    if (equal(level, "-Ofast")) LIST_ADD(flags, "-ffast-math");
    if (!strchr("23456789szf", level[2] ? level[2] : '1'))
        LIST_ADD_ALL(flags, STRINGS("-fno-strict-aliasing", "-fwrapv"));
    LIST_ADD_ALL(flags, own);
    if (has_openmp(code_flags)) LIST_ADD_ALL(flags, STRINGS("-fopenmp", "-U_OPENMP"));
    return flags;
}

static string_list command_for(const unit *compiled) {
    string_list command = {0};
    LIST_ADD(command, UMGEN_CLANG);
    LIST_ADD_ALL(command, meaning_flags(compiled->code_flags));
    LIST_ADD_ALL(command, compiled->flags);
    LIST_ADD_ALL(command, STRINGS("-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
                                  "-gline-directives-only", "-fdebug-compilation-dir=/",
                                  "-fno-math-errno", "-fno-stack-protector"));
    return command;
}

static file run_clang(string_list command, const unit *compiled) {
    const char *input = compiled->path, *output = scratch_path("unit.bc");
    file_list copies = {0};
    for (size_t k = 0; k < compiled->overrides.count; k++) {
        const file next = compiled->overrides.at[k];
        const char *copy = scratch_path(format("%zu/%s", k, path_base(next.path)));
        LIST_ADD(copies, (file){copy, next.text, 0});
        if (equal(next.path, input) && access(input, F_OK) != 0) /* umgen's own unit */
            input = copy;
        else
            LIST_ADD_ALL(command, STRINGS("-Xclang", "-remap-file", "-Xclang",
                                          format("%s;%s", next.path, copy)));
    }
    LIST_ADD_ALL(command, STRINGS(format("-fdebug-prefix-map=%s=/umgen/", scratch_path("")), "-o",
                                  output, input));
    if (!files_write(copies)) return (file){0};
    const outcome result = process_run(command);
    if (result.has_succeeded) return file_load(output);
    report_error(NOWHERE, "Clang cannot compile %s for the GPU:\n%s", compiled->path,
                 result.output);
    return (file){0};
}

/* A cache file is a line with a hash of all that Clang was given, and then the bitcode. */
static file bitcode_of(const unit *compiled, const char *path, file_list *cache) {
    const string_list command = command_for(compiled);
    const char *all = format("%s %s %s", joined(command, "", 0), compiled->path,
                             take_string(clang_getClangVersion()));
    const char *key =
        format("%015" PRIx64 "\n", hash_more(compiled->content, all, strlen(all)) >> 4);
    const size_t head = strlen(key);
    const file kept = file_load(path);
    if (kept.text && starts_with(kept.text, key))
        return (file){path, kept.text + head, kept.size - head};
    const file made = run_clang(command, compiled);
    if (!made.text) return made;
    char *bytes = arena_take(head + made.size);
    memcpy(mempcpy(bytes, key, head), made.text, made.size);
    LIST_ADD(*cache, (file){path, bytes, head + made.size});
    return made;
}

static LLVMModuleRef load(device_build *build, file bitcode) {
    LLVMModuleRef module = NULL;
    if (!bitcode.text) return NULL;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bitcode.text, bitcode.size, bitcode.path, false);
    if (LLVMGetBitcodeModuleInContext2(build->context, buffer, &module)) return NULL;
    if (!build->host_layout)
        build->host_layout = LLVMCreateTargetData(LLVMGetDataLayoutStr(module));
    LLVMSetTarget(module, triple);
    LLVMSetModuleDataLayout(module, build->layout);
    return module;
}

static value_list globals_of(LLVMModuleRef module) {
    value_list all = functions_of(module);
    LIST_ADD_ALL(all, variables_of(module));
    return all;
}

static bool link_unit(device_build *build, file bitcode, size_t number) {
    LLVMModuleRef module = load(build, bitcode);
    if (!module) return false;
    const value_list all = globals_of(module);
    for (size_t k = 0; k < all.count; k++) {
        const LLVMLinkage linkage = LLVMGetLinkage(all.at[k]);
        const char *key = static_key(name_of(all.at[k]), number);
        if (linkage == LLVMInternalLinkage && table_get(build->program->by_key, key))
            rename_to(all.at[k], key);
        /* C's inline definitions serve unless another file has the external one. */
        if (linkage == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(all.at[k], LLVMWeakODRLinkage);
    }
    return !LLVMLinkModules2(build->module, module);
}

/* What the SOURCES define wins, as it does over the host's C library. */
static bool link_library(device_build *build) {
    LLVMModuleRef module = load(build, (file){"library", (const char *)library, sizeof library});
    if (!module) return false;
    const value_list all = globals_of(module);
    for (size_t k = 0; k < all.count; k++) {
        if (LLVMIsDeclaration(all.at[k])) continue;
        if (LLVMGetLinkage(all.at[k]) == LLVMExternalLinkage)
            LLVMSetLinkage(all.at[k], LLVMWeakODRLinkage);
        else
            rename_to(all.at[k], format("um_device$%s", name_of(all.at[k])));
        const char *name = format("%s", name_of(all.at[k]));
        LLVMValueRef rival = LLVMGetNamedFunction(build->module, name);
        if (!rival || LLVMIsDeclaration(rival)) table_add(build->library, name, name);
    }
    return !LLVMLinkModules2(build->module, module);
}

/* By its other name, the host may write a static that seems never to change. */
static void resolve_aliases(const device_build *build) {
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(build->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        symbol *target = symbol_for(build, without_casts(LLVMAliasGetAliasee(alias)));
        if (target && !target->is_function) target->is_written = true;
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
    }
}

/* Constructors and assembly outside functions are the host's. */
static void drop_host_parts(LLVMModuleRef module) {
    LLVMSetModuleInlineAsm2(module, "", 0);
    const value_list all = globals_of(module);
    for (size_t k = 0; k < all.count; k++) {
        LLVMSetSection(all.at[k], "");
        LLVMSetComdat(all.at[k], NULL);
        if (LLVMGetLinkage(all.at[k]) == LLVMAppendingLinkage) LLVMDeleteGlobal(all.at[k]);
    }
}

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *unused) {
    (void)unused;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        report_error(NOWHERE, "LLVM cannot compile the SOURCES for the GPU: %s", text);
    LLVMDisposeMessage(text);
}

static void on_fatal_error(const char *reason) {
    report_error(NOWHERE, "LLVM cannot compile the SOURCES for the GPU: %s", reason);
    report_flush(stderr);
    exit(EXIT_FAILURE);
}

static void dispose(void *resource) {
    device_build *build = resource;
    LLVMDisposeBuilder(build->builder);
    LLVMDisposeModule(build->module);
    LLVMContextDispose(build->context);
    LLVMDisposeTargetData(build->layout);
    LLVMDisposeTargetData(build->host_layout);
    LLVMDisposeTargetMachine(build->machine);
}

/* Compute 7.0 is the first whose threads can wait for each other, as C's may. The large model
 * keeps LLVM from making tables of relative addresses, which PTX cannot express. */
static void begin(device_build *build) {
    LLVMInstallFatalErrorHandler(on_fatal_error);
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    build->machine =
        LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx64"), triple, "sm_70", "+ptx64",
                                LLVMCodeGenLevelAggressive, LLVMRelocDefault, LLVMCodeModelLarge);
    build->layout = LLVMCreateTargetDataLayout(build->machine);
    build->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(build->context, on_diagnostic, NULL);
    build->builder = LLVMCreateBuilderInContext(build->context);
    build->module = LLVMModuleCreateWithNameInContext("sources", build->context);
    LLVMSetTarget(build->module, triple);
    LLVMSetModuleDataLayout(build->module, build->layout);
    build->byte = LLVMInt8TypeInContext(build->context);
    build->word = LLVMInt64TypeInContext(build->context);
    build->pointer = LLVMPointerType(build->byte, 0);
    arena_defer(dispose, build);
}

bool compile_and_link(device_build *build, const char *stem, file_list *cache) {
    begin(build);
    bool is_whole = true;
    for (size_t k = 0; k < build->program->units.count; k++) {
        const file bitcode =
            bitcode_of(&build->program->units.at[k], format("%s%zu.cache", stem, k), cache);
        is_whole &= link_unit(build, bitcode, k);
    }
    if (!is_whole || !link_library(build)) return false;
    resolve_aliases(build);
    drop_host_parts(build->module);
    return true;
}

/* nvcc tells where it keeps it. */
static file read_libdevice(const options *given) {
    static const char lead[] = "NVVMIR_LIBRARY_DIR=";
    const outcome told = process_run(STRINGS(given->nvcc, "--dryrun", "-cubin", "x.ptx"));
    const char *folder = strstr(told.output, lead);
    file found = {0};
    if (folder) {
        folder += strlen(lead);
        found = file_load(format("%.*s/libdevice.10.bc", (int)strcspn(folder, "\n"), folder));
    }
    if (!found.text)
        report_error(NOWHERE, "cannot find the toolkit's libdevice; name its nvcc with --nvcc (%s)",
                     split_lines(told.output).at[0]);
    return found;
}

/* libdevice asks how it is being compiled, by the names of nvcc's options. */
static void answer_libdevice(device_build *build) {
    LLVMValueRef question = LLVMGetNamedFunction(build->module, "__nvvm_reflect");
    const value_list calls = question ? users_of(question) : (value_list){0};
    for (size_t k = 0; k < calls.count; k++) {
        LLVMValueRef text = LLVMGetOperand(calls.at[k], 0);
        while (!LLVMIsAGlobalVariable(text)) text = LLVMGetOperand(text, 0);
        size_t length = 0;
        const char *name = LLVMGetAsString(LLVMGetInitializer(text), &length);
        const unsigned answer = equal(name, "__CUDA_ARCH") ? 700 : starts_with(name, "__CUDA_PREC");
        replace_instruction(build, calls.at[k], LLVMConstInt(LLVMTypeOf(calls.at[k]), answer, 0));
    }
}

bool link_libdevice(device_build *build) {
    LLVMModuleRef module = load(build, read_libdevice(build->options));
    if (!module) return false;
    const value_list all = functions_of(module);
    for (size_t k = 0; k < all.count; k++)
        if (!LLVMIsDeclaration(all.at[k]) && LLVMGetLinkage(all.at[k]) == LLVMExternalLinkage)
            LLVMSetLinkage(all.at[k], LLVMLinkOnceODRLinkage);
    if (LLVMLinkModules2(build->module, module)) return false;
    answer_libdevice(build);
    return true;
}

bool run_passes(device_build *build, const char *passes) {
    LLVMPassBuilderOptionsRef manner = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(build->module, passes, build->machine, manner);
    LLVMDisposePassBuilderOptions(manner);
    if (error) on_fatal_error(LLVMGetErrorMessage(error));
    return !report_has_errors();
}
