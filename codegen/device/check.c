/* Finds what the kernels reach, and refuses what the GPU cannot do or would do otherwise. */
#include "device/ir.h"

typedef struct part part;

typedef struct need {
    part *needed;
    location where;
} need;

/* A function or a variable. */
struct part {
    LLVMValueRef value;
    const char *name;
    symbol *symbol; /* or NULL */
    LIST(need) needs;
    flaw_list flaws;
    LIST(location) arrays; /* of variable length, which optimisation may yet size */
    bool is_examined, calls_pointers;
    need from; /* the way to it from a kernel, backwards */
};
typedef LIST(part *) part_list;

typedef struct checker {
    device_build *build;
    table *parts;
    bool is_final; /* it is given only what the GPU gets */
} checker;

static part *part_for(checker *by, LLVMValueRef value) {
    const char *key = format("%p", (void *)value);
    part *found = table_get(by->parts, key);
    if (found) return found;
    found = COPY(
        &((part){value, shown_name(by->build, value), .symbol = symbol_for(by->build, value)}));
    table_add(by->parts, key, found);
    return found;
}

#define REFUSE(in, where, ...) LIST_ADD((in)->flaws, (flaw){where, format(__VA_ARGS__)})
#define IS_WEAK "%s is weak, so the host may get another; remove the attribute"

/* ---- Functions ---- */

/* NULL if it has it. */
static const char *why_lacking(const char *name) {
    static const char *const known[][2] = {
        {" malloc calloc realloc aligned_alloc posix_memalign free strdup strndup ",
         "use um_new_array and um_delete"},
        {" rand srand random srandom rand_r drand48 lrand48 erand48 ",
         "keep a generator's state for each index in your own struct"},
        {" fprintf vfprintf fputs fputc putc fwrite fflush perror ", "print with printf"},
        {" exit _exit _Exit quick_exit ", "use assert or abort, or store a status for the host"},
        {" __errno_location ", "errno is the host's, so test the result itself"},
        {" strcoll strxfrm ", "the locale is the host's, so use strcmp"},
        {" strtok ", "use strtok_r"}};
    if (starts_with(name, "__nv_") || starts_with(name, "um_gpu_")) return NULL;
    if (equal(name, "um_impl_needs_host"))
        return "a kernel cannot construct or destruct a type with UM_ALLOC, UM_INIT or UM_FINI in "
               "place; use um_new and um_delete";
    if (equal(name, "um_impl_refuse_options")) return "um_delete takes no options in a kernel";
    if (starts_with(name, "um_impl_make_"))
        return "a kernel makes only the types of its own um_generate; add this one's header to "
               "HEADERS";
    if (starts_with(name, "um_")) return "this call of um's works only on the host; make it there";
    if (starts_with(name, "__kmpc_") || starts_with(name, "omp_"))
        return "of OpenMP, the GPU has only atomic and simd; a kernel is the body of a parallel "
               "loop already, so take this out of it";
    if (starts_with(name, "__atomic_"))
        return "the GPU has no atomics of more than 64 bits, or off their alignment; update each "
               "part by itself";
    for (size_t k = 0; k < sizeof known / sizeof *known; k++)
        if (is_listed(name, known[k][0])) return format("the GPU lacks %s; %s", name, known[k][1]);
    return format(
        "the GPU lacks %s; list the file that defines it in SOURCES, or call it on the host", name);
}

static const char *why_no_intrinsic(const char *name) {
    static const char *const refused[] = {"x86.",
                                          "aarch64.",
                                          "ppc.",
                                          "returnaddress",
                                          "frameaddress",
                                          "eh.",
                                          "experimental.constrained",
                                          "readcyclecounter",
                                          "flt.rounds",
                                          "get.rounding",
                                          "clear_cache",
                                          "smul.with.overflow.i128"};
    for (size_t k = 0; k < sizeof refused / sizeof *refused; k++)
        if (starts_with(name, refused[k]))
            return format("this built-in (%s) is for the host's processor; write it in plain C",
                          name);
    return NULL;
}

static void need_function(checker *by, part *in, LLVMValueRef function, location where) {
    const char *name = name_of(function), *refusal = NULL;
    part *needed = part_for(by, function);
    if (starts_with(name, "llvm."))
        refusal = why_no_intrinsic(name + strlen("llvm."));
    else if (LLVMIsDeclaration(function))
        refusal = why_lacking(needed->name);
    else if (LLVMGetLinkage(function) == LLVMWeakAnyLinkage)
        refusal = format(IS_WEAK, name);
    else
        LIST_ADD(in->needs, (need){needed, where});
    if (refusal) REFUSE(in, where, "%s", refusal);
}

/* ---- Variables ---- */

static bool is_never_written(checker *by, LLVMValueRef variable) {
    const misuse found = find_all_stores(by->build, variable);
    return !found.is_store && !found.is_escape;
}

static void check_hidden(checker *by, part *in, part *global, LLVMValueRef user,
                         LLVMValueRef address, location where) {
    const char *name = global->name, *refusal = symbol_why_not_hidden(global->symbol);
    if (!refusal && LLVMIsThreadLocal(global->value))
        refusal = "is threadprivate, which the GPU lacks; pass it as an argument";
    if (refusal) {
        REFUSE(in, where, "%s %s", name, refusal);
        return;
    }
    if (!user) {
        REFUSE(in, where,
               "%s starts with the address of %s, which the host may change; make that const, or "
               "name it directly",
               in->name, name);
        return;
    }
    if (!global->symbol->number)
        REFUSE(in, where, "umgen cannot see how a kernel comes to %s; pass it as an argument",
               name);
    if (symbol_keeps_start(global->symbol)) LIST_ADD(in->needs, (need){global, where});
    const misuse found = find_stores(by->build, user, address);
    if (found.where.file) where = found.where;
    if (found.is_store)
        REFUSE(
            in, where,
            "a kernel cannot store to the global %s, of which the GPU has only a copy; put it in "
            "a struct that the kernel is given",
            name);
    else if (found.is_escape)
        REFUSE(in, where,
               "the address of the global %s is kept where umgen cannot follow it, and the GPU has "
               "only a copy for one launch; make it const, or copy its value",
               name);
}

static void need_variable(checker *by, part *in, LLVMValueRef variable, location where) {
    part *needed = part_for(by, variable);
    if (LLVMIsDeclaration(variable))
        REFUSE(in, where, "%s", why_lacking(needed->name));
    else if (needed->symbol || is_in_library(by->build, variable) ||
             LLVMIsGlobalConstant(variable) || is_never_written(by, variable))
        LIST_ADD(in->needs, (need){needed, where});
    else if (starts_with(name_of(variable), ".compoundliteral"))
        REFUSE(in, where, "%s points to a compound literal that may change; make that const",
               in->name);
    else if (!starts_with(name_of(variable), ".gomp"))
        REFUSE(
            in, where,
            "the static %s may be written, and a kernel cannot store to a global; make it const, "
            "or put it in a struct that the kernel is given",
            needed->name);
}

/* user is the instruction that has `whole` as an operand; NULL in an initial value. */
static void check_constant(checker *by, part *in, LLVMValueRef value, LLVMValueRef user,
                           LLVMValueRef whole, location where) {
    if (LLVMIsAFunction(value)) {
        const symbol *named = symbol_for(by->build, value);
        if (named && named->is_called) need_function(by, in, value, where);
    } else if (is_hidden_global(by->build, value)) {
        check_hidden(by, in, part_for(by, value), user, whole, where);
    } else if (LLVMIsAGlobalVariable(value)) {
        need_variable(by, in, value, where);
    } else if (LLVMIsABlockAddress(value) || LLVMIsAGlobalIFunc(value)) {
        REFUSE(in, where,
               "the GPU has no addresses of labels, or indirect functions; use a switch");
    } else if (LLVMIsAConstant(value)) {
        const value_list parts = operands_of(value);
        for (size_t k = 0; k < parts.count; k++)
            check_constant(by, in, parts.at[k], user, whole, where);
    }
}

/* ---- Instructions ---- */

static bool is_long_double(LLVMTypeRef type) {
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind >= LLVMX86_FP80TypeKind && kind <= LLVMPPC_FP128TypeKind;
}

static bool holds_long_double(LLVMValueRef constant) {
    if (LLVMIsNull(constant) && !LLVMIsAConstantFP(constant)) return false;
    const bool is_whole = LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant);
    for (int k = 0; is_whole && k < LLVMGetNumOperands(constant); k++)
        if (holds_long_double(LLVMGetOperand(constant, (unsigned)k))) return true;
    return is_long_double(LLVMTypeOf(constant));
}

static bool is_wide(LLVMValueRef value) {
    return kind_of(value) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64;
}

static const char *flaw_of_instruction(LLVMValueRef at) {
    const value_list operands = operands_of(at);
    bool has_long_double = is_long_double(LLVMTypeOf(at)), has_wide = is_wide(at);
    for (size_t k = 0; k < operands.count; k++) {
        if (LLVMIsAInlineAsm(operands.at[k]))
            return "inline assembly is for the host's processor; write it in plain C";
        has_long_double |= is_long_double(LLVMTypeOf(operands.at[k]));
        has_wide |= is_wide(operands.at[k]);
    }
    const LLVMOpcode opcode = opcode_of(at);
    if (has_long_double) return "the GPU has no long double; use double";
    if (has_wide && opcode >= LLVMFPToUI && opcode <= LLVMSIToFP)
        return "the GPU cannot convert between __int128 and floating point; convert each half";
    const bool is_access = opcode == LLVMLoad || opcode == LLVMStore;
    if (has_wide && (opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ||
                     (is_access && LLVMGetOrdering(at) != LLVMAtomicOrderingNotAtomic)))
        return why_lacking("__atomic_");
    if (opcode == LLVMInvoke) return "the GPU has no exceptions; compile without -fexceptions";
    return NULL;
}

static void check_call(checker *by, part *in, LLVMValueRef call, location where) {
    LLVMValueRef callee = callee_of(call);
    if (!callee) {
        in->calls_pointers = true;
        return;
    }
    const char *name = shown_name(by->build, callee);
    need_function(by, in, callee, where);
    if (!call_fits(call, callee))
        REFUSE(in, where,
               "%s is defined with other types than this call has; include its prototype", name);
    if (LLVMGetFirstUse(call) && is_in_library(by->build, callee) && strstr(name, "printf") &&
        !is_in_library(by->build, in->value))
        REFUSE(in, where, "on the GPU, %s cannot tell how much it has printed; ignore its result",
               name);
}

static bool saves_stack(value_list instructions) {
    for (size_t k = 0; k < instructions.count; k++)
        if (callee_of(instructions.at[k]) &&
            starts_with(name_of(callee_of(instructions.at[k])), "llvm.stacksave"))
            return true;
    return false;
}

static void examine_function(checker *by, part *in, location where) {
    const value_list all = instructions_of(in->value);
    for (size_t k = 0; k < all.count; k++) {
        LLVMValueRef at = all.at[k];
        where = place_of(at, where);
        const char *refusal = flaw_of_instruction(at);
        if (refusal)
            REFUSE(in, where, "%s", refusal);
        else if (LLVMIsACallInst(at))
            check_call(by, in, at, where);
        if (LLVMIsAAllocaInst(at) &&
            (!LLVMIsAConstant(LLVMGetOperand(at, 0)) ||
             LLVMGetInstructionParent(at) != LLVMGetEntryBasicBlock(in->value))) {
            if (saves_stack(all))
                LIST_ADD(in->arrays, where);
            else
                REFUSE(in, where, "the GPU has no alloca; use an array of a fixed size");
        }
        const value_list operands = callee_of(at) ? arguments_of(at) : operands_of(at);
        for (size_t o = 0; o < operands.count; o++)
            check_constant(by, in, operands.at[o], at, operands.at[o], where);
    }
}

static void examine(checker *by, part *in) {
    if (in->is_examined) return;
    in->is_examined = true;
    const location where = in->symbol ? cursor_location(in->symbol->cursor) : NOWHERE;
    if (in->symbol && in->symbol->flaw.message)
        REFUSE(in, in->symbol->flaw.where, "%s", in->symbol->flaw.message);
    if (LLVMIsAFunction(in->value)) {
        examine_function(by, in, where);
        if (in->symbol && in->symbol->is_defined)
            LIST_ADD_ALL(in->flaws, find_traps(by->build, in->symbol->cursor, by->is_final));
        return;
    }
    /* What the headers define is weak only so that each file may have it. */
    const LLVMLinkage linkage = LLVMGetLinkage(in->value);
    if ((linkage == LLVMWeakAnyLinkage || linkage == LLVMWeakODRLinkage) && in->symbol &&
        in->symbol->unit > 0)
        REFUSE(in, where, IS_WEAK, in->name);
    if (holds_long_double(LLVMGetInitializer(in->value)))
        REFUSE(in, where, "%s holds a long double, which the GPU lacks; use double", in->name);
    check_constant(by, in, LLVMGetInitializer(in->value), NULL, NULL, where);
}

/* ---- Reach ---- */

/* Adds the root and all that it needs, breadth first, but for what has been seen. */
static void gather(checker *by, part_list *found, table *seen, part *root, need from) {
    size_t next = found->count;
    if (!table_add(seen, format("%p", (void *)root), root)) return;
    root->from = from;
    LIST_ADD(*found, root);
    for (; next < found->count; next++) {
        part *in = found->at[next];
        examine(by, in);
        for (size_t k = 0; k < in->needs.count; k++) {
            const need edge = in->needs.at[k];
            if (!table_add(seen, format("%p", (void *)edge.needed), edge.needed)) continue;
            edge.needed->from = (need){in, edge.where};
            LIST_ADD(*found, edge.needed);
        }
    }
}

static part *function_part(checker *by, const char *name) {
    LLVMValueRef function = LLVMGetNamedFunction(by->build->module, name);
    return function && !LLVMIsDeclaration(function) ? part_for(by, function) : NULL;
}

/* A function that a pointer only may lead to is no error. A launch refuses such a pointer. */
static void mark_unfit(checker *by, symbol *candidate) {
    part *root = function_part(by, candidate->key);
    part_list needed = {0};
    if (root) gather(by, &needed, table_new(), root, (need){0});
    candidate->is_unfit = !root;
    for (size_t k = 0; k < needed.count; k++)
        candidate->is_unfit |= needed.at[k]->flaws.count > 0 ||
                               (needed.at[k]->arrays.count > 0 && !candidate->is_certain);
}

/* Back to the kernel, and not to umgen's loop around it. */
static waypoint_list way_to(const part *last, location where) {
    waypoint_list way = {0};
    do {
        LIST_ADD(way, (waypoint){last->name, where});
        where = last->from.where;
    } while ((last = last->from.needed) && last->from.needed);
    return way;
}

static char *chain_of(waypoint_list way) {
    char *text = format("%s", way.at[0].function);
    for (size_t k = 1; k < way.count; k++) text = format("%s -> %s", way.at[k].function, text);
    return text;
}

/* Of umgen's functions, only those of the words have lines in a file of the user's. */
static bool has_users_line(waypoint at) {
    return at.where.file &&
           (!starts_with(at.function, "um_") || starts_with(at.function, "um_word_") ||
            starts_with(at.function, "um_defaults_"));
}

static void report_with_way(const char *message, waypoint_list way) {
    report_error(way.at[0].where, "%s (reached by %s)", message, chain_of(way));
    for (size_t k = 1; k < way.count; k++)
        if (has_users_line(way.at[k]))
            report_note(way.at[k].where, "%s is reached from here", way.at[k - 1].function);
}

static void report_flaws(device_build *build, const part *in) {
    table *said = table_new();
    for (size_t k = 0; k < in->flaws.count; k++) {
        const flaw next = in->flaws.at[k];
        if (table_add(said, format("%s %s", place_key(next.where), next.message), said))
            report_with_way(next.message, way_to(in, next.where));
    }
    for (size_t k = 0; k < in->arrays.count; k++)
        table_add(build->array_chains, place_key(in->arrays.at[k]), chain_of(way_to(in, NOWHERE)));
    if (in->arrays.count > 0) force_inlining(build, in->value);
}

static void gather_reached(checker *by) {
    const program *all = by->build->program;
    part_list found = {0};
    table *seen = table_new();
    for (size_t k = 0; k < all->entries.count; k++)
        gather(by, &found, seen,
               function_part(by, format(LOOP_PREFIX "%s", all->entries.at[k].name)), (need){0});
    part *caller = NULL;
    for (size_t k = found.count; k-- > 0;)
        if (found.at[k]->calls_pointers) caller = found.at[k];
    for (size_t k = 0; caller && k < all->callable_count; k++)
        if (all->functions.at[k]->is_called)
            gather(by, &found, seen, function_part(by, all->functions.at[k]->key),
                   (need){caller, NOWHERE});
    gather(by, &found, seen, function_part(by, "um_device_on_load"), (need){0});
    gather(by, &found, seen, function_part(by, "um_device_bad_call"), (need){0});
    for (size_t k = 0; k < found.count; k++) {
        report_flaws(by->build, found.at[k]);
        LIST_ADD(by->build->reached, found.at[k]->value);
    }
}

/* Settles the program without the functions that only a pointer may lead to and that misuse an
 * address. Gives the misuses that are left. */
static address_misuse_list settle(device_build *build) {
    for (;;) {
        program_settle(build->program);
        const address_misuse_list found = find_address_misuses(build);
        bool has_dropped = false;
        for (size_t k = 0; k < found.count; k++)
            if (found.at[k].guess && !found.at[k].guess->is_unfit)
                found.at[k].guess->is_unfit = has_dropped = true;
        if (!has_dropped) return found;
    }
}

device_build *device_check(program *checked, const options *given, const char *stem,
                           file_list *cache) {
    device_build *build = COPY(
        &((device_build){given, checked, .library = table_new(), .array_chains = table_new()}));
    if (!compile_and_link(build, stem, cache)) return NULL;
    keep_host_layout(build);
    if (!run_passes(build, "function(sroa,simplifycfg)")) return NULL;
    lower_operations(build);
    checker by = {build, table_new(), false};
    for (size_t k = 0; k < checked->callable_count; k++) mark_unfit(&by, checked->functions.at[k]);
    const address_misuse_list misuses = settle(build);
    gather_reached(&(checker){build, table_new(), true});
    if (report_has_errors()) return build; /* which may be about the same addresses */
    table *said = table_new();
    for (size_t k = 0; k < misuses.count; k++)
        if (table_add(said, place_key(misuses.at[k].way.at[0].where), said))
            report_with_way(misuses.at[k].message, misuses.at[k].way);
    return build;
}
