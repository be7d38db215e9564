#include "device/origins.h"

enum {
    MOST_PLACES = 4,  /* in one object that a value tells apart */
    MOST_CELLS = 512, /* that copying gives an object */
    MOST_LOCALS = 128 /* that one value may lead to, before more calls are merged */
};

typedef struct analysis {
    term_graph graph;
    size_t settled; /* of its constants */
    object *outside;
    bool has_changed, is_crowded;
} analysis;

static int64_t size_of(const analysis *all, LLVMValueRef value) {
    return (int64_t)LLVMStoreSizeOfType(all->graph.build->layout, LLVMTypeOf(value));
}

/* ---- Sets of origins ---- */

static origin start_of(object *in) {
    return (origin){in, SPAN_START, 0};
}

static void add(analysis *all, origin_list *to, origin next) {
    if (next.in->home != HOME_THREAD && next.in->cells.count == 0) next.at = SPAN_START;
    origin *last = NULL;
    size_t places = 0, locals = 0;
    for (size_t k = 0; k < to->count; k++) {
        locals += to->at[k].in->home == HOME_THREAD;
        if (to->at[k].in != next.in || to->at[k].member != next.member) continue;
        last = &to->at[k];
        places++;
        if (spans_equal(span_join(last->at, next.at), last->at)) return;
    }
    all->has_changed = true;
    all->is_crowded |= locals > MOST_LOCALS && all->graph.most_of_call > SMALL_CALL;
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

static bool is_real(LLVMValueRef value) {
    return kind_of(value) >= LLVMHalfTypeKind && kind_of(value) <= LLVMPPC_FP128TypeKind;
}

/* Variable arguments all lie in one cell, and only a word can be an address among them. An index
 * from a real member, as in (&v->x)[k], is taken to stay among its like. */
static bool may_read_address(const term *into, origin from, int64_t size) {
    if (from.in->is_varargs) return !is_real(into->value) && size >= (int64_t)sizeof(void *);
    if (!is_real(into->value) || from.at.width || from.at.period != size) return true;
    LLVMValueRef step = without_casts(LLVMGetOperand(into->value, 0));
    return opcode_of(step) == LLVMGetElementPtr &&
           LLVMGetGEPSourceElementType(step) != LLVMTypeOf(into->value);
}

static void load(analysis *all, term *into, const term *pointer, int64_t size) {
    const bool is_number = kind_of(into->value) == LLVMIntegerTypeKind || is_real(into->value);
    for (size_t k = 0; k < pointer->origins.count; k++) {
        const origin from = pointer->origins.at[k];
        const span bytes = span_access(from.at, size);
        if (is_number || from.in->is_exposed || from.in->is_hidden)
            add_outside(all, &into->origins);
        if (!may_read_address(into, from, size)) continue;
        for (size_t c = 0; c < from.in->cells.count; c++)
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

/* The one number that it is in this call; or UINT64_MAX. */
static uint64_t small_number(const term *value) {
    const LLVMOpcode opcode = opcode_of(value->value);
    if (kind_of(value->value) != LLVMIntegerTypeKind ||
        LLVMGetIntTypeWidth(LLVMTypeOf(value->value)) > 64)
        return UINT64_MAX;
    if (LLVMIsAConstantInt(value->value)) return (uint64_t)LLVMConstIntGetSExtValue(value->value);
    if (opcode == LLVMSub && small_number(value->operands.at[1]) == 1) {
        const uint64_t above = small_number(value->operands.at[0]);
        return above == UINT64_MAX ? above : above - 1;
    }
    const bool is_same = opcode == LLVMZExt || opcode == LLVMSExt || LLVMIsAArgument(value->value);
    return is_same && value->sources.count == 1 ? small_number(value->sources.at[0]) : UINT64_MAX;
}

uint64_t low_bits_taken(const term *by) {
    const LLVMOpcode opcode = opcode_of(by->value);
    if (opcode != LLVMAnd && opcode != LLVMURem && opcode != LLVMSRem) return 0;
    const uint64_t number = small_number(by->operands.at[1]);
    if (number > 4096) return 0;
    return opcode == LLVMAnd ? number : number & (number - 1) ? 0 : number - 1;
}

bool is_distance(LLVMValueRef value) {
    return opcode_of(value) == LLVMSub && opcode_of(LLVMGetOperand(value, 1)) == LLVMPtrToInt;
}

/* Whether it clears or flips low bits, for a tag or an alignment. */
static bool is_nudge(LLVMValueRef value) {
    const LLVMOpcode opcode = opcode_of(value);
    if (opcode != LLVMAnd && opcode != LLVMXor) return false;
    LLVMValueRef second = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
    if (!second || LLVMGetIntTypeWidth(LLVMTypeOf(second)) != 64) return false;
    const uint64_t number = LLVMConstIntGetZExtValue(second);
    return (opcode == LLVMAnd ? ~number : number) < 4096;
}

bool is_scrambled(const term *by, size_t operand) {
    if (kind_of(by->operands.at[operand]->value) != LLVMIntegerTypeKind) return false;
    switch (opcode_of(by->value)) {
    case LLVMCall:
        for (size_t k = 0; k < by->callees.count; k++)
            if (operand >= by->callees.at[k]->parameters.count) return true;
        return by->callees.count == 0 && !by->pointer && !calls(by->value, "llvm.expect") &&
               !is_atomic(by->value);
    case LLVMSub:
        return operand == 1 && !is_distance(by->value);
    case LLVMGetElementPtr:
    case LLVMSwitch:
    case LLVMUIToFP:
    case LLVMSIToFP:
    case LLVMInsertElement:
        return true;
    case LLVMAdd:
    case LLVMOr:
        return false;
    default:
        return opcode_of(by->value) >= LLVMAdd && opcode_of(by->value) <= LLVMXor &&
               !is_nudge(by->value) && !low_bits_taken(by);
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

static bool may_lead_to(const term *pointer, LLVMValueRef function) {
    for (size_t k = 0; k < pointer->origins.count; k++) {
        const object *in = pointer->origins.at[k].in;
        if (in->home == HOME_OUTSIDE && (!in->variable || in->variable == function)) return true;
    }
    return false;
}

static void find_callees(analysis *all, term *call) {
    const value_list targets = targets_of(all->graph.build, call->value);
    for (size_t k = 0; k < targets.count; k++)
        if (may_lead_to(call->pointer, targets.at[k]))
            all->has_changed |= graph_add_callee(&all->graph, call, targets.at[k]);
}

static void update_call(analysis *all, term *call) {
    term **given = call->operands.at;
    if (call->pointer) find_callees(all, call);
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
    } else if (call->callees.count == 0 && call->sources.count == 0 && !call->own &&
               !call->pointer) {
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
    case LLVMOr:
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

static void update(analysis *all, term *at) {
    if (at->own) add(all, &at->origins, start_of(at->own));
    for (size_t k = 0; k < at->sources.count; k++) {
        const origin_list from = at->sources.at[k]->origins;
        if (at->own) {
            LLVMTypeRef type = LLVMGetTypeAttributeValue(passed_by_value(at));
            copy(all, at, at->origins, from,
                 (int64_t)LLVMABISizeOfType(all->graph.build->layout, type));
            continue;
        }
        for (size_t o = 0; o < from.count; o++) {
            origin next = from.at[o];
            if (opcode_of(at->value) == LLVMGetElementPtr && next.in != all->outside)
                next.at = span_step(all->graph.build->layout, next.at, at->value);
            add(all, &at->origins, next);
        }
    }
    if (opcode_of(at->value))
        update_operation(all, at);
    else if (LLVMIsAArgument(at->value)
                 ? !at->in->call
                 : kind_of(at->value) == LLVMIntegerTypeKind || is_real(at->value))
        add_outside(all, &at->origins);
}

static void settle_constants(analysis *all) {
    for (; all->settled < all->graph.constants.count; all->settled++) {
        term *next = all->graph.constants.at[all->settled];
        update(all, next);
        if (next->fills) next->fills->held = next->origins;
    }
}

/* Gives up, with no terms, once the copies of local variables make it slow. */
static term_list solve(term_graph graph) {
    analysis all = {graph, .outside = COPY(&((object){HOME_OUTSIDE, .is_exposed = true}))};
    do {
        all.has_changed = false;
        for (size_t k = 0; k < all.graph.terms.count; k++) {
            settle_constants(&all);
            update(&all, all.graph.terms.at[k]);
            if (all.is_crowded) return (term_list){0};
        }
    } while (all.has_changed);
    return all.graph.terms;
}

term_list find_origins(device_build *build) {
    term_list terms = solve(graph_of_kernels(build, MOST_TERMS));
    if (!terms.count) terms = solve(graph_of_kernels(build, LARGE_CALL));
    return terms.count ? terms : solve(graph_of_kernels(build, SMALL_CALL));
}
