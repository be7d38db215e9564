#include "device/origins.h"

enum {
    MOST_TERMS = 200000, /* beyond which a call's activation serves all ways to that call */
    MOST_PLACES = 4,     /* in one object that a value tells apart */
    MOST_CELLS = 512     /* that copying gives an object */
};

typedef struct analysis {
    device_build *build;
    term_list terms;
    table *objects, *activations;
    object *outside;
    bool has_changed;
} analysis;

static const char *key_of(LLVMValueRef value) {
    return format("%p", (void *)value);
}

static int64_t size_of(const analysis *all, LLVMValueRef value) {
    return (int64_t)LLVMStoreSizeOfType(all->build->layout, LLVMTypeOf(value));
}

/* ---- Sets of origins ---- */

static origin start_of(object *in) {
    return (origin){in, SPAN_START, 0};
}

static void add(analysis *all, origin_list *to, origin next) {
    if (next.in->home != HOME_THREAD && next.in->cells.count == 0) next.at = SPAN_START;
    origin *last = NULL;
    size_t places = 0;
    for (size_t k = 0; k < to->count; k++) {
        if (to->at[k].in != next.in || to->at[k].member != next.member) continue;
        last = &to->at[k];
        places++;
        if (spans_equal(span_join(last->at, next.at), last->at)) return;
    }
    all->has_changed = true;
    if (places < MOST_PLACES)
        LIST_ADD(*to, next);
    else
        last->at = span_join(last->at, next.at);
}

static void add_all(analysis *all, origin_list *to, origin_list more) {
    for (size_t k = 0; k < more.count; k++) add(all, to, more.at[k]);
}

static void add_outside(analysis *all, origin_list *to) {
    add(all, to, start_of(all->outside));
}

static bool may_be_outside(const term *value) {
    for (size_t k = 0; k < value->origins.count; k++)
        if (value->origins.at[k].in->home == HOME_OUTSIDE) return true;
    return false;
}

/* ---- Memory ---- */

static void expose(analysis *all, origin_list pointers) {
    for (size_t k = 0; k < pointers.count; k++) {
        object *in = pointers.at[k].in;
        if (in->home != HOME_THREAD || in->is_exposed) continue;
        in->is_exposed = all->has_changed = true;
    }
}

static void put(analysis *all, term *by, object *in, span bytes, origin_list values) {
    if (in->is_exposed) {
        add_all(all, &by->exposed, values);
        expose(all, values);
    }
    if (in->home != HOME_THREAD) return;
    size_t k = 0;
    while (k < in->cells.count && !spans_equal(in->cells.at[k].bytes, bytes)) k++;
    if (k == in->cells.count) LIST_ADD(in->cells, (cell){bytes, {0}});
    for (size_t v = 0; v < values.count; v++)
        add(all, &in->cells.at[k].held, (origin){values.at[v].in, values.at[v].at, 0});
}

static void store(analysis *all, term *by, const term *pointer, const term *value, int64_t size) {
    for (size_t k = 0; k < pointer->origins.count && value->origins.count > 0; k++) {
        const origin to = pointer->origins.at[k];
        put(all, by, to.in, span_access(to.at, size), value->origins);
    }
}

static void load(analysis *all, term *into, const term *pointer, int64_t size) {
    const bool is_integer = kind_of(into->value) == LLVMIntegerTypeKind;
    for (size_t k = 0; k < pointer->origins.count; k++) {
        const origin from = pointer->origins.at[k];
        const span bytes = span_access(from.at, size);
        if (is_integer || from.in->is_exposed || from.in->is_hidden)
            add_outside(all, &into->origins);
        for (size_t c = 0; c < from.in->cells.count && !(is_integer && from.in->is_varargs); c++)
            if (spans_overlap(from.in->cells.at[c].bytes, bytes))
                add_all(all, &into->origins, from.in->cells.at[c].held);
    }
}

static void copy_one(analysis *all, term *by, origin to, origin from, int64_t size) {
    origin outside = start_of(all->outside);
    if (from.in->is_exposed || from.in->is_hidden)
        put(all, by, to.in, span_access(to.at, size), (origin_list){&outside, 1});
    /* A move within an object may be repeated. */
    if (to.in == from.in) to.at = from.at = span_join(to.at, from.at);
    for (size_t c = 0, count = from.in->cells.count; c < count; c++) {
        const cell next = from.in->cells.at[c];
        if (!spans_overlap(next.bytes, span_access(from.at, size))) continue;
        put(all, by, to.in,
            to.in->cells.count < MOST_CELLS ? span_copy(next.bytes, to.at, from.at, size)
                                            : span_access(to.at, size),
            next.held);
    }
}

static void copy(analysis *all, term *by, origin_list to, origin_list from, int64_t size) {
    for (size_t t = 0; t < to.count; t++)
        for (size_t f = 0; f < from.count; f++) copy_one(all, by, to.at[t], from.at[f], size);
}

/* ---- Integers that may be addresses ---- */

uint64_t low_bits_taken(LLVMValueRef value) {
    const LLVMOpcode opcode = opcode_of(value);
    if (opcode != LLVMAnd && opcode != LLVMURem && opcode != LLVMSRem) return 0;
    LLVMValueRef second = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
    if (!second || LLVMGetIntTypeWidth(LLVMTypeOf(second)) > 64) return 0;
    const uint64_t number = (uint64_t)LLVMConstIntGetSExtValue(second);
    if (number > 4096) return 0;
    return opcode == LLVMAnd ? number : number & (number - 1) ? 0 : number - 1;
}

bool is_distance(LLVMValueRef value) {
    return opcode_of(value) == LLVMSub && opcode_of(LLVMGetOperand(value, 1)) == LLVMPtrToInt;
}

/* Whether it sets or clears low bits, for a tag or an alignment. */
static bool is_nudge(LLVMValueRef value) {
    const LLVMOpcode opcode = opcode_of(value);
    if (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor) return false;
    LLVMValueRef second = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
    if (!second || LLVMGetIntTypeWidth(LLVMTypeOf(second)) != 64) return false;
    const uint64_t number = LLVMConstIntGetZExtValue(second);
    return (opcode == LLVMAnd ? ~number : number) < 4096;
}

static bool calls(LLVMValueRef call, const char *prefix) {
    return callee_of(call) && starts_with(name_of(callee_of(call)), prefix);
}

bool is_exchange(LLVMValueRef value) {
    return calls(value, "um_device_exchange");
}

static bool is_atomic(LLVMValueRef value) {
    return is_exchange(value) || calls(value, "um_device_update");
}

bool is_scrambled(const term *by, size_t operand) {
    if (kind_of(by->operands.at[operand]->value) != LLVMIntegerTypeKind) return false;
    switch (opcode_of(by->value)) {
    case LLVMCall:
        for (size_t k = 0; k < by->callees.count; k++)
            if (operand >= by->callees.at[k]->parameters.count) return true;
        return by->callees.count == 0 && !calls(by->value, "llvm.expect") && !is_atomic(by->value);
    case LLVMSub:
        return operand == 1 && !is_distance(by->value);
    case LLVMGetElementPtr:
    case LLVMSwitch:
    case LLVMUIToFP:
    case LLVMSIToFP:
    case LLVMInsertElement:
        return true;
    case LLVMAdd:
        return false;
    default:
        return opcode_of(by->value) >= LLVMAdd && opcode_of(by->value) <= LLVMXor &&
               !is_nudge(by->value) && !low_bits_taken(by->value);
    }
}

/* The result is somewhere in what the first `count` operands lead to; or, if all are plain numbers,
 * is one too. */
static void offset_by_number(analysis *all, term *sum, size_t count) {
    bool is_number = true;
    for (size_t k = 0; k < count; k++) {
        const origin_list from = sum->operands.at[k]->origins;
        is_number &= may_be_outside(sum->operands.at[k]);
        for (size_t o = 0; o < from.count; o++)
            if (from.at[o].in != all->outside)
                add(all, &sum->origins, (origin){from.at[o].in, SPAN_ANYWHERE, 0});
    }
    if (is_number) add_outside(all, &sum->origins);
}

/* ---- What each operation gives ---- */

static void pass_varargs(analysis *all, term *call, object *room, unsigned first) {
    origin anywhere = {room, SPAN_ANYWHERE, 0};
    for (unsigned k = first; k < call->operands.count; k++) {
        const origin_list given = call->operands.at[k]->origins;
        if (attribute_at(call->value, k + 1, "byval"))
            copy(all, call, (origin_list){&anywhere, 1}, given, UNBOUNDED);
        else
            put(all, call, room, span_access(anywhere.at, 1), given);
    }
}

static void update_call(analysis *all, term *call) {
    term **given = call->operands.at;
    for (size_t k = 0; k < call->callees.count; k++)
        pass_varargs(all, call, call->callees.at[k]->varargs,
                     (unsigned)call->callees.at[k]->parameters.count);
    if (calls(call->value, "llvm.memcpy") || calls(call->value, "llvm.memmove")) {
        LLVMValueRef size = LLVMIsAConstantInt(given[2]->value);
        copy(all, call, given[0]->origins, given[1]->origins,
             size && LLVMConstIntGetZExtValue(size) < UNBOUNDED ? LLVMConstIntGetSExtValue(size)
                                                                : UNBOUNDED);
    } else if (is_atomic(call->value)) {
        const int64_t size = LLVMConstIntGetSExtValue(given[3]->value) / 8;
        store(all, call, given[0], given[is_exchange(call->value) ? 2 : 1], size);
        load(all, call, given[0], size);
    } else if (call->callees.count == 0 && call->sources.count == 0 && !call->own) {
        add_outside(all, &call->origins);
    }
}

static void update_member(analysis *all, term *at) {
    const bool is_insertion = opcode_of(at->value) == LLVMInsertValue;
    const unsigned member = LLVMGetIndices(at->value)[0] + 1;
    const origin_list from = at->operands.at[is_insertion]->origins;
    if (is_insertion) add_all(all, &at->origins, at->operands.at[0]->origins);
    for (size_t k = 0; k < from.count; k++)
        if (is_insertion || from.at[k].member == 0 || from.at[k].member == member)
            add(all, &at->origins, (origin){from.at[k].in, from.at[k].at, is_insertion * member});
}

static void update_operation(analysis *all, term *at) {
    term **given = at->operands.at;
    switch (opcode_of(at->value)) {
    case LLVMLoad:
        load(all, at, given[0], size_of(all, at->value));
        break;
    case LLVMStore:
        store(all, at, given[1], given[0], size_of(all, given[0]->value));
        break;
    case LLVMCall:
        update_call(all, at);
        break;
    case LLVMInsertValue:
    case LLVMExtractValue:
        update_member(all, at);
        break;
    case LLVMAdd:
        offset_by_number(all, at, 2);
        break;
    default:
        if (is_nudge(at->value) || (opcode_of(at->value) == LLVMSub && !is_distance(at->value)))
            offset_by_number(all, at, 1);
        else if (at->sources.count == 0 && !at->own)
            add_outside(all, &at->origins);
    }
    for (size_t k = 0; k < at->operands.count; k++)
        if (is_scrambled(at, k)) expose(all, given[k]->origins);
}

static LLVMAttributeRef passed_by_value(const term *parameter) {
    unsigned k = 0;
    while (LLVMGetParam(parameter->in->function, k) != parameter->value) k++;
    return attribute_at(parameter->in->function, k + 1, "byval");
}

static void update(analysis *all, term *at) {
    const LLVMTypeKind kind = kind_of(at->value);
    if (kind >= LLVMHalfTypeKind && kind <= LLVMPPC_FP128TypeKind && !LLVMIsACallInst(at->value)) {
        add_outside(all, &at->origins);
        return;
    }
    if (at->own) add(all, &at->origins, start_of(at->own));
    for (size_t k = 0; k < at->sources.count; k++) {
        const origin_list from = at->sources.at[k]->origins;
        if (at->own) {
            LLVMTypeRef type = LLVMGetTypeAttributeValue(passed_by_value(at));
            copy(all, at, at->origins, from, (int64_t)LLVMABISizeOfType(all->build->layout, type));
            continue;
        }
        for (size_t o = 0; o < from.count; o++) {
            origin next = from.at[o];
            if (opcode_of(at->value) == LLVMGetElementPtr && next.in != all->outside)
                next.at = span_step(all->build->layout, next.at, at->value);
            add(all, &at->origins, next);
        }
    }
    const bool is_number =
        kind == LLVMIntegerTypeKind && !opcode_of(at->value) && !LLVMIsAArgument(at->value);
    if (opcode_of(at->value))
        update_operation(all, at);
    else if (is_number || LLVMIsAFunction(at->value))
        add_outside(all, &at->origins);
}

/* ---- The graph ---- */

static object *new_local(void) {
    return COPY(&((object){.home = HOME_THREAD}));
}

static term *new_term(LLVMValueRef value, LLVMValueRef instruction, const activation *in) {
    return COPY(&((term){.value = value, .instruction = instruction, .in = in}));
}

static void link_sources(term *at) {
    const LLVMOpcode opcode = opcode_of(at->value);
    const bool is_cast = (opcode >= LLVMTrunc && opcode <= LLVMSExt) ||
                         (opcode >= LLVMPtrToInt && opcode <= LLVMBitCast) ||
                         opcode == LLVMAddrSpaceCast || opcode == LLVMFreeze;
    const bool is_hint = calls(at->value, "llvm.expect") ||
                         (calls(at->value, "llvm.") && kind_of(at->value) == LLVMPointerTypeKind);
    if (opcode == LLVMPHI || LLVMIsAConstantStruct(at->value) || LLVMIsAConstantArray(at->value))
        LIST_ADD_ALL(at->sources, at->operands);
    else if (opcode == LLVMSelect)
        LIST_ADD_ALL(at->sources, (term_list){at->operands.at + 1, 2});
    else if (at->operands.count > 0 && (is_cast || is_hint || opcode == LLVMGetElementPtr))
        LIST_ADD(at->sources, at->operands.at[0]);
}

static object *object_for(analysis *all, LLVMValueRef variable);

/* A constant with no activation is in an initial value. */
static term *constant_term(analysis *all, LLVMValueRef value, const term *user) {
    term *made = new_term(value, user->instruction, user->in);
    if (LLVMIsAGlobalVariable(value)) {
        made->own = object_for(all, value);
    } else if (LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value) &&
               !LLVMIsABlockAddress(value)) {
        const value_list parts = operands_of(value);
        for (size_t k = 0; k < parts.count; k++)
            LIST_ADD(made->operands, constant_term(all, parts.at[k], user));
        link_sources(made);
    }
    update(all, made);
    if (user->in && LLVMIsAConstantExpr(value)) LIST_ADD(all->terms, made);
    return made;
}

typedef struct initial_address {
    LLVMValueRef value;
    int64_t offset;
} initial_address;
typedef LIST(initial_address) initial_address_list;

static void find_addresses(const analysis *all, initial_address_list *found, LLVMValueRef value,
                           int64_t offset) {
    if (LLVMIsAGlobalValue(value) || LLVMIsAConstantExpr(value))
        LIST_ADD(*found, (initial_address){value, offset});
    if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value)) return;
    for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(value); k++)
        find_addresses(all, found, LLVMGetOperand(value, k),
                       offset + (int64_t)offset_of_part(all->build->host_layout, value, k));
}

static object *object_for(analysis *all, LLVMValueRef variable) {
    object *found = table_get(all->objects, key_of(variable));
    if (found) return found;
    const bool is_hidden = is_hidden_global(all->build, variable);
    initial_address_list addresses = {0};
    if (!LLVMIsDeclaration(variable) &&
        (!is_hidden || symbol_keeps_start(symbol_for(all->build, variable))))
        find_addresses(all, &addresses, LLVMGetInitializer(variable), 0);

    /* One object stands for all string literals, of which a table may have thousands. */
    const char *key = starts_with(name_of(variable), ".str") ? "literal" : key_of(variable);
    if ((found = table_get(all->objects, key))) return found;
    const bool is_state = is_in_library(all->build, variable) && !LLVMIsGlobalConstant(variable);
    found = COPY(&((object){is_state ? HOME_THREAD : HOME_COPY, variable, .is_hidden = is_hidden}));
    table_add(all->objects, key, found);

    /* The values may lead back here, and must then find that it has cells. */
    for (size_t k = 0; k < addresses.count; k++) {
        span at = SPAN_START;
        at.offset = addresses.at[k].offset;
        LIST_ADD(found->cells, (cell){span_access(at, size_of(all, addresses.at[k].value)), {0}});
    }
    for (size_t k = 0; k < addresses.count; k++)
        found->cells.at[k].held = constant_term(all, addresses.at[k].value, &(term){0})->origins;
    return found;
}

static activation *activate(analysis *all, LLVMValueRef function, const term *call);

static void link_callee(analysis *all, term *call, LLVMValueRef function) {
    if (LLVMIsDeclaration(function) || !call_fits(call->value, function)) return;
    activation *callee = activate(all, function, call);
    LIST_ADD(call->callees, callee);
    for (size_t k = 0; k < callee->parameters.count; k++)
        LIST_ADD(callee->parameters.at[k]->sources, call->operands.at[k]);
    LIST_ADD_ALL(call->sources, callee->results);
}

static void link_call(analysis *all, term *call) {
    LLVMValueRef callee = callee_of(call->value);
    if (!callee) {
        const value_list targets = targets_of(all->build, call->value);
        for (size_t k = 0; k < targets.count; k++) link_callee(all, call, targets.at[k]);
    } else if (equal(name_of(callee), "um_gpu_varargs")) {
        call->own = call->in->varargs;
    } else if (is_in_library(all->build, callee) && strstr(name_of(callee), "printf")) {
        call->operands.count = 0; /* an address that is printed differs from run to run anyway */
    } else if (!is_atomic(call->value)) {
        link_callee(all, call, callee);
    }
}

static void link_operands(analysis *all, term *at, const table *values) {
    const value_list operands =
        LLVMIsACallInst(at->value) ? arguments_of(at->value) : operands_of(at->value);
    for (size_t k = 0; k < operands.count; k++) {
        term *known =
            LLVMIsAConstant(operands.at[k]) ? NULL : table_get(values, key_of(operands.at[k]));
        LIST_ADD(at->operands, known ? known : constant_term(all, operands.at[k], at));
    }
    link_sources(at);
}

/* Recursion goes back to the activation that is under way. */
static activation *activate(analysis *all, LLVMValueRef function, const term *call) {
    for (const term *outer = call; outer; outer = outer->in->call)
        if (outer->in->function == function) return (activation *)outer->in;
    const char *key = format("%p %p", (void *)function, call ? (void *)call->value : NULL);
    activation *made = table_get(all->activations, key);
    if (made) return made;
    made = COPY(
        &((activation){function, call, call ? call->in->depth + 1 : 0, .varargs = new_local()}));
    made->varargs->is_varargs = true;
    if (all->terms.count > MOST_TERMS) table_add(all->activations, key, made);

    table *values = table_new();
    for (unsigned k = 0; k < LLVMCountParams(function); k++) {
        term *next = new_term(LLVMGetParam(function, k), NULL, made);
        if (passed_by_value(next)) next->own = new_local();
        if (!call) add_outside(all, &next->origins);
        table_add(values, key_of(next->value), next);
        LIST_ADD(made->parameters, next);
        LIST_ADD(all->terms, next);
    }
    const value_list instructions = instructions_of(function);
    term_list body = {0};
    for (size_t k = 0; k < instructions.count; k++) {
        LIST_ADD(body, new_term(instructions.at[k], instructions.at[k], made));
        table_add(values, key_of(instructions.at[k]), body.at[k]);
    }
    for (size_t k = 0; k < body.count; k++) {
        link_operands(all, body.at[k], values);
        if (LLVMIsAAllocaInst(body.at[k]->value)) body.at[k]->own = new_local();
        if (LLVMIsAReturnInst(body.at[k]->value)) LIST_ADD_ALL(made->results, body.at[k]->operands);
    }
    for (size_t k = 0; k < body.count; k++) {
        if (LLVMIsACallInst(body.at[k]->value)) link_call(all, body.at[k]);
        LIST_ADD(all->terms, body.at[k]);
    }
    return made;
}

term_list find_origins(device_build *build) {
    analysis all = {build, .objects = table_new(), .activations = table_new(),
                    .outside = COPY(&((object){HOME_OUTSIDE, .is_exposed = true}))};
    for (size_t k = 0; k < build->program->entries.count; k++)
        activate(&all,
                 LLVMGetNamedFunction(build->module,
                                      format(LOOP_PREFIX "%s", build->program->entries.at[k].name)),
                 NULL);
    do {
        all.has_changed = false;
        for (size_t k = 0; k < all.terms.count; k++) update(&all, all.terms.at[k]);
    } while (all.has_changed);
    return all.terms;
}
