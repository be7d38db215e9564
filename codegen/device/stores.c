/* Follows a global's address, to see whether anything is stored through it.
 *
 * The address may be kept in a local variable, such as a struct of parameters. What points to such
 * a place is a holder, and is followed too. If it is kept anywhere else, it has escaped. */
#include "device/ir.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct trail {
    bool is_holder;
    bool is_anywhere; /* the address is at no one offset from the holder */
    int64_t offset;
} trail;

static const trail direct = {false, false, 0}, anywhere = {true, true, 0};

enum { RETURNS_ADDRESS = 1, RETURNS_HOLDER = 2 };

typedef struct hunt {
    device_build *build;
    bool is_only_copy;
    table *summaries; /* what a function returns of one parameter */
    misuse found;
} hunt;

typedef struct frame frame;

typedef struct caller {
    frame *in;
    LLVMValueRef call;
} caller;

/* One call of one function; or, with no caller, any call. */
struct frame {
    hunt *hunt;
    table *seen;
    bool has_caller;
    unsigned returns;
    location where;
    LIST(caller) callers; /* a recursive one comes before all returns are known */
};

static void follow(frame *in, LLVMValueRef value, trail way);

/* Whether the module has all the code that can name the variable. */
static bool is_in_full_view(const device_build *build, LLVMValueRef variable) {
    const LLVMLinkage linkage = LLVMGetLinkage(variable);
    if (linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage) return false;
    const symbol *named = symbol_for(build, variable);
    if (!named) return true;
    const unit *home = &build->program->units.at[named->unit];
    for (size_t k = 0; k < home->without_values.count; k++) {
        CXType type = clang_getCursorType(home->without_values.at[k]);
        while (type_category(type) == CATEGORY_ARRAY) type = type_inner(type);
        if (type_category(type) == CATEGORY_POINTER ||
            clang_getCanonicalType(type).kind == CXType_Record)
            return false;
    }
    return home->unreadable.count == 0;
}

static void blame(frame *in, LLVMValueRef at, bool is_store) {
    misuse *found = &in->hunt->found;
    if (!found->is_store && (is_store || !found->is_escape)) found->where = place_of(at, in->where);
    *(is_store ? &found->is_store : &found->is_escape) = true;
}

/* Moves the trail from an element's address back to its base, or with sign -1 the other way. */
static trail stepped(const device_build *build, LLVMValueRef step, trail way, int sign) {
    if (!way.is_holder || way.is_anywhere) return way;
    const stride_list strides = strides_of(build->layout, step);
    for (size_t k = 0; k < strides.count; k++) {
        LLVMValueRef index = strides.at[k].index;
        if (index && !LLVMIsAConstantInt(index)) return anywhere;
        way.offset +=
            sign * (int64_t)strides.at[k].bytes * (index ? LLVMConstIntGetSExtValue(index) : 1);
    }
    return way;
}

static bool is_new(frame *in, LLVMValueRef value, trail way, char mark) {
    return table_add(in->seen,
                     format("%c%p %d %d %" PRId64, mark, (void *)value, way.is_holder,
                            way.is_anywhere, way.offset),
                     in);
}

static value_list calls_of(frame *in, LLVMValueRef function, LLVMValueRef at) {
    const value_list users = users_of(function);
    value_list calls = {0};
    for (size_t k = 0; k < users.count; k++) {
        if (callee_of(users.at[k]) == function)
            LIST_ADD(calls, users.at[k]);
        else
            blame(in, at, false);
    }
    if (in->hunt->is_only_copy && LLVMGetLinkage(function) != LLVMInternalLinkage)
        blame(in, at, false);
    return calls;
}

/* A function that calls itself may move a holder without end. */
static trail bounded(frame *in, LLVMValueRef parameter, trail way) {
    const bool is_first =
        table_add(in->hunt->summaries, format("%p %d", (void *)parameter, way.is_holder), in);
    return way.is_holder && !is_first && llabs(way.offset) > 4096 ? anywhere : way;
}

static void hold_in_callers(frame *in, LLVMValueRef at, LLVMValueRef place, trail way);

/* The address has been put where `place` points. */
static void hold(frame *in, LLVMValueRef at, LLVMValueRef place, trail way) {
    for (place = without_casts(place); opcode_of(place) == LLVMGetElementPtr;
         place = without_casts(LLVMGetOperand(place, 0)))
        way = stepped(in->hunt->build, place, way, 1);
    if (LLVMIsAArgument(place)) way = bounded(in, place, way);
    if (LLVMIsAConstantPointerNull(place) || !is_new(in, place, way, 'h')) return;
    if (!LLVMIsAAllocaInst(place) && !LLVMIsAArgument(place)) {
        blame(in, at, false);
        return;
    }
    if (LLVMIsAArgument(place)) hold_in_callers(in, at, place, way);
    follow(in, place, way);
}

static void hold_in_callers(frame *in, LLVMValueRef at, LLVMValueRef place, trail way) {
    LLVMValueRef function = LLVMGetParamParent(place);
    unsigned number = 0;
    while (LLVMGetParam(function, number) != place) number++;
    const value_list calls = calls_of(in, function, at);
    const bool had_caller = in->has_caller;
    in->has_caller = false;
    for (size_t k = 0; k < calls.count; k++) hold(in, at, LLVMGetOperand(calls.at[k], number), way);
    in->has_caller = had_caller;
}

static void return_to(caller to, unsigned returns) {
    if (returns & RETURNS_ADDRESS) follow(to.in, to.call, direct);
    if (returns & RETURNS_HOLDER) follow(to.in, to.call, anywhere);
}

static void follow_return(frame *in, LLVMValueRef at, trail way) {
    in->returns |= way.is_holder ? RETURNS_HOLDER : RETURNS_ADDRESS;
    for (size_t k = 0; k < in->callers.count; k++) return_to(in->callers.at[k], in->returns);
    if (in->has_caller) return;
    const value_list calls = calls_of(in, function_around(at), at);
    for (size_t k = 0; k < calls.count; k++)
        follow(in, calls.at[k], way.is_holder ? anywhere : way);
}

static void enter(frame *in, LLVMValueRef call, LLVMValueRef parameter, trail way) {
    way = bounded(in, parameter, way);
    const char *key =
        format("%p %d %d %" PRId64, (void *)parameter, way.is_holder, way.is_anywhere, way.offset);
    frame *inner = table_get(in->hunt->summaries, key);
    if (!inner) {
        inner = COPY(&((frame){in->hunt, table_new(), true, .where = place_of(call, in->where)}));
        table_add(in->hunt->summaries, key, inner);
        follow(inner, parameter, way);
    }
    LIST_ADD(inner->callers, (caller){in, call});
    return_to((caller){in, call}, inner->returns);
}

static void follow_into(frame *in, LLVMValueRef call, LLVMValueRef callee, unsigned number,
                        trail way) {
    const char *name = name_of(callee);
    if (starts_with(name, "llvm.mem")) {
        if (number == 0 && !way.is_holder) blame(in, call, true);
        if (number == 1 && way.is_holder) hold(in, call, LLVMGetOperand(call, 0), way);
    } else if (starts_with(name, "__nv_")) {
        if (!way.is_holder) blame(in, call, true);
    } else if (starts_with(name, "llvm.")) {
        if (kind_of(call) == LLVMPointerTypeKind) follow(in, call, way);
    } else if (starts_with(name, "um_gpu_") ||
               (is_in_library(in->hunt->build, callee) && strstr(name, "printf")) ||
               equal(name, "puts")) {
        return;
    } else if (LLVMIsDeclaration(callee) || number >= LLVMCountParams(callee)) {
        blame(in, call, false);
    } else if (!attribute_at(callee, number + 1, "byval") || way.is_holder) {
        enter(in, call, LLVMGetParam(callee, number), way);
    }
}

static void follow_call(frame *in, LLVMValueRef call, LLVMValueRef value, trail way) {
    const device_build *build = in->hunt->build;
    value_list callees = {0};
    if (callee_of(call))
        LIST_ADD(callees, callee_of(call));
    else if (in->hunt->is_only_copy) /* the host's pointer may lead anywhere */
        blame(in, call, false);
    for (size_t k = 0; !callee_of(call) && k < build->program->callable_count; k++) {
        const symbol *named = build->program->functions.at[k];
        LLVMValueRef next = LLVMGetNamedFunction(build->module, named->key);
        if (next && call_fits(call, next) &&
            (named->is_certain || (named->is_called && !LLVMIsDeclaration(next))))
            LIST_ADD(callees, next);
    }
    const value_list arguments = arguments_of(call);
    for (unsigned a = 0; a < arguments.count; a++)
        for (size_t k = 0; arguments.at[a] == value && k < callees.count; k++)
            follow_into(in, call, callees.at[k], a, way);
}

static void follow_load(frame *in, LLVMValueRef load, trail way) {
    const int64_t size = (int64_t)LLVMABISizeOfType(in->hunt->build->layout, LLVMTypeOf(load));
    /* For the GPU's code, find_origins tells more exactly which bytes and words are addresses. */
    const bool may_be_pointer = kind_of(load) >= LLVMStructTypeKind ||
                                (in->hunt->is_only_copy && kind_of(load) == LLVMIntegerTypeKind &&
                                 (size == 1 || size == 8));
    if (way.is_anywhere ? may_be_pointer : way.offset >= 0 && way.offset + 8 <= size)
        follow(in, load, direct);
}

/* The address is in another variable's initial value. */
static void follow_initial(frame *in, LLVMValueRef user, trail way) {
    if (!way.is_holder && !LLVMIsAGlobalValue(user) && LLVMGetFirstUse(user))
        follow(in, user, way);
    else if (!way.is_holder && LLVMIsAGlobalVariable(user) &&
             is_in_full_view(in->hunt->build, user))
        follow(in, user, anywhere);
    else
        blame(in, user, false);
}

static void follow_use(frame *in, LLVMValueRef user, LLVMValueRef value, trail way) {
    const bool is_first = LLVMGetOperand(user, 0) == value;
    switch (opcode_of(user)) {
    case LLVMGetElementPtr:
        if (is_first) follow(in, user, stepped(in->hunt->build, user, way, -1));
        break;
    case LLVMPHI:
        follow(in, user, way.is_holder ? anywhere : way);
        break;
    case LLVMSub: /* the distance between two addresses is none */
        if (is_first && opcode_of(LLVMGetOperand(user, 1)) != LLVMPtrToInt) follow(in, user, way);
        break;
    case LLVMExtractValue:
        if (kind_of(user) >= LLVMStructTypeKind) follow(in, user, way);
        break;
    case LLVMAnd: /* nor are its lowest bits */
        if (!LLVMIsAConstantInt(LLVMGetOperand(user, 1)) ||
            LLVMConstIntGetSExtValue(LLVMGetOperand(user, 1)) < 0)
            follow(in, user, way);
        break;
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMSelect:
    case LLVMInsertValue:
    case LLVMAdd:
    case LLVMOr:
    case LLVMXor:
    case LLVMUDiv: /* with these, it may be rounded to an alignment */
    case LLVMMul:
    case LLVMLShr:
    case LLVMShl:
        follow(in, user, way);
        break;
    case LLVMLoad:
        if (way.is_holder) follow_load(in, user, way);
        break;
    case LLVMStore:
        if (is_first && way.is_holder) blame(in, user, false);
        if (is_first && !way.is_holder)
            hold(in, user, LLVMGetOperand(user, 1), (trail){true, false, 0});
        if (LLVMGetOperand(user, 1) == value && !way.is_holder) blame(in, user, true);
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        if (!way.is_holder) blame(in, user, is_first);
        break;
    case LLVMCall:
        follow_call(in, user, value, way);
        break;
    case LLVMInvoke:
        blame(in, user, false);
        break;
    case LLVMRet:
        follow_return(in, user, way);
        break;
    default:
        if (LLVMIsAConstant(user) && !LLVMIsAConstantExpr(user)) follow_initial(in, user, way);
    }
}

static void follow(frame *in, LLVMValueRef value, trail way) {
    if (!is_new(in, value, way, 'f')) return;
    const value_list users = users_of(value);
    for (size_t k = 0; k < users.count; k++) follow_use(in, users.at[k], value, way);
}

misuse find_stores(device_build *build, LLVMValueRef user, LLVMValueRef address) {
    hunt all = {.build = build, .summaries = table_new()};
    follow_use(&(frame){&all, table_new(), .where = place_of(user, NOWHERE)}, user, address,
               direct);
    return all.found;
}

misuse find_all_stores(device_build *build, LLVMValueRef variable) {
    hunt all = {build, true, table_new(), {.is_escape = !is_in_full_view(build, variable)}};
    follow(&(frame){&all, table_new(), .where = NOWHERE}, variable, direct);
    return all.found;
}
