/* The GPU has its own copy of each constant and hidden argument. This finds the code that could
 * tell that from the host's, by its address. */
#include "device/origins.h"

static const object *first_from(origin_list origins, home wanted) {
    for (size_t k = 0; k < origins.count; k++)
        if (origins.at[k].in->home == wanted) return origins.at[k].in;
    return NULL;
}

/* ---- Two pointers into one object, wherever that is ---- */

/* The pointers in a hidden argument are all the GPU's or all the host's. */
static const object *hidden_argument_read_by(const term *value) {
    if (!LLVMIsALoadInst(value->value)) return NULL;
    const origin_list from = value->operands.at[0]->origins;
    for (size_t k = 0; k < from.count; k++)
        if (from.at[k].in != from.at[0].in || !from.at[k].in->is_hidden) return NULL;
    return from.count > 0 ? from.at[0].in : NULL;
}

static bool is_first_visit(table *seen, const term *value) {
    return table_add(seen, format("%p", (const void *)value), value);
}

/* A variable that starts as NULL may hold the base of an earlier turn of a loop. */
static bool derives_from(const term *value, const term *base, table *seen) {
    if (value == base || !is_first_visit(seen, value)) return true;
    if (hidden_argument_read_by(value))
        return hidden_argument_read_by(value) == hidden_argument_read_by(base);
    const bool is_base_fixed =
        value->in->depth > base->in->depth || (value->in == base->in && !base->instruction);
    for (size_t k = 0; k < value->sources.count; k++) {
        const term *source = value->sources.at[k];
        const bool is_null = LLVMIsAConstantPointerNull(source->value);
        if (is_null ? !is_base_fixed : !derives_from(source, base, seen)) return false;
    }
    return value->sources.count > 0;
}

static bool have_one_base(const term *a, const term *b) {
    term_list bases = {0};
    table *seen = table_new();
    LIST_ADD(bases, (term *)a);
    for (size_t k = 0; k < bases.count; k++) {
        const term *base = bases.at[k];
        if (!is_first_visit(seen, base)) continue;
        if (derives_from(b, base, table_new()) && derives_from(a, base, table_new())) return true;
        LIST_ADD_ALL(bases, base->sources);
    }
    return false;
}

/* ---- The rules. Each gives the copy that is misused, or NULL. ---- */

static bool is_equality(LLVMValueRef value) {
    return is_exchange(value) ||
           (opcode_of(value) == LLVMICmp && LLVMGetICmpPredicate(value) <= LLVMIntNE);
}

/* Such as NULL, or (void *)-1. */
static bool is_literal(LLVMValueRef value) {
    if (opcode_of(value) == LLVMIntToPtr) value = LLVMGetOperand(value, 0);
    return LLVMIsAConstantInt(value);
}

static bool may_be_in(const term *value, const object *in) {
    for (size_t k = 0; k < value->origins.count; k++)
        if (value->origins.at[k].in == in) return true;
    return false;
}

/* Whether no pointer from elsewhere can lead to the host's variable. String literals are shared. */
static bool is_private(device_build *build, object *copy) {
    if (copy->privacy == PRIVACY_UNKNOWN)
        copy->privacy = LLVMGetLinkage(copy->variable) == LLVMInternalLinkage &&
                                !find_all_stores(build, copy->variable).is_escape
                            ? PRIVACY_KEPT
                            : PRIVACY_LOST;
    return copy->privacy == PRIVACY_KEPT;
}

/* A copy that the one may lead to, and the other too by the host's address. */
static const object *ambiguous(device_build *build, const term *at, const term *one,
                               const term *other) {
    if (!first_from(other->origins, HOME_OUTSIDE) ||
        (is_literal(other->value) && (is_equality(at->value) || LLVMIsNull(other->value))))
        return NULL;
    const bool are_pointers = kind_of(one->value) == LLVMPointerTypeKind;
    for (size_t k = 0; k < one->origins.count; k++) {
        object *in = one->origins.at[k].in;
        if (in->home == HOME_COPY &&
            !((are_pointers || may_be_in(other, in)) && is_private(build, in)))
            return in;
    }
    return NULL;
}

/* A copy that the one may lead to, if the other is sure to be in something else. */
static const object *apart_from(const term *one, const term *other) {
    for (size_t k = 0; k < one->origins.count; k++)
        if (may_be_in(other, one->origins.at[k].in)) return NULL;
    return other->origins.count > 0 ? first_from(one->origins, HOME_COPY) : NULL;
}

static const object *compared(device_build *build, const term *at) {
    if (opcode_of(at->value) != LLVMICmp && !is_distance(at->value) && !is_exchange(at->value))
        return NULL;
    const term *sides[] = {is_exchange(at->value) ? at : at->operands.at[0], at->operands.at[1]};
    for (size_t k = 0; k < 2; k++) {
        const object *copy = ambiguous(build, at, sides[k], sides[!k]);
        if (!copy && is_distance(at->value)) copy = apart_from(sides[k], sides[!k]);
        if (copy && !have_one_base(sides[k], sides[!k])) return copy;
    }
    return NULL;
}

/* What find_stores cannot follow, such as an address in an array of integers. */
static const object *written(const term *at) {
    const bool is_store = opcode_of(at->value) == LLVMStore;
    if (!is_store && !is_atomic(at->value) && !calls(at->value, "llvm.mem") &&
        !calls(at->value, "__nv_"))
        return NULL;
    for (size_t o = is_store; o < (calls(at->value, "__nv_") ? at->operands.count : 1U + is_store);
         o++) {
        const term *to = at->operands.at[o];
        for (size_t k = 0; kind_of(to->value) == LLVMPointerTypeKind && k < to->origins.count;
             k++) {
            const object *in = to->origins.at[k].in;
            if (in->home == HOME_COPY && !LLVMIsGlobalConstant(in->variable)) return in;
        }
    }
    return NULL;
}

static bool is_only_tested(LLVMValueRef bits) {
    const value_list users = users_of(bits);
    for (size_t k = 0; k < users.count; k++)
        if (opcode_of(users.at[k]) != LLVMICmp || !LLVMIsNull(LLVMGetOperand(users.at[k], 1)))
            return false;
    return true;
}

/* Code may ask whether the copy is aligned, and has the bits that its type's alignment settles. */
static const object *taken_as_number(const device_build *build, const term *at) {
    for (size_t k = 0; k < at->operands.count; k++) {
        const object *copy = first_from(at->operands.at[k]->origins, HOME_COPY);
        if (copy && is_scrambled(at, k)) return copy;
    }
    const uint64_t mask = low_bits_taken(at);
    if (!mask) return NULL;
    const origin_list from = at->operands.at[0]->origins;
    for (size_t k = 0; k < from.count; k++) {
        const object *in = from.at[k].in;
        if (in->home == HOME_COPY && !is_only_tested(at->value) &&
            mask >= LLVMABIAlignmentOfType(build->layout, LLVMGlobalGetValueType(in->variable)))
            return in;
    }
    return NULL;
}

/* ---- Errors ---- */

static const char *described(const device_build *build, const object *copy) {
    const char *name = name_of(copy->variable);
    if (starts_with(name, ".str")) return "a string literal";
    if (strchr("._", *name) && !symbol_for(build, copy->variable)) return "a constant";
    return format("the %s %s",
                  copy->is_hidden || !LLVMIsGlobalConstant(copy->variable) ? "global" : "constant",
                  shown_name(build, copy->variable));
}

static const char *misuse_by(device_build *build, const term *at) {
    if (written(at))
        return format("this may store to %s, of which the GPU has only a copy; put it in a struct "
                      "that the kernel is given",
                      described(build, written(at)));
    const object *copy = first_from(at->exposed, HOME_COPY);
    const char *deed = "stores", *cure = "store an index, or copy the value";
    if (!copy && (copy = compared(build, at))) {
        deed = is_distance(at->value) ? "subtracts a pointer from elsewhere and"
                                      : "compares a pointer from elsewhere with";
        cure = starts_with(name_of(copy->variable), ".str")
                   ? "keep an index in place of that pointer"
                   : "keep an index in place of that pointer, or make the variable static and keep "
                     "its address within its file";
    }
    if (!copy && (copy = taken_as_number(build, at))) {
        deed = "makes a number of";
        cure = "use an index";
    }
    return copy ? format("this %s what may be the address of %s, of which the GPU has its own copy "
                         "at another address; %s",
                         deed, described(build, copy), cure)
                : NULL;
}

/* The user's own call, if it lies in a function of um's. */
static const term *blamed_for(const device_build *build, const term *at) {
    while (at->in->depth > 1 && (is_in_library(build, at->in->function) ||
                                 starts_with(name_of(at->in->function), "um_impl_")))
        at = at->in->call;
    return at;
}

/* The innermost function on the way that only a pointer may lead to; or NULL. */
static symbol *guess_behind(const device_build *build, const term *at) {
    for (; at->in->call; at = at->in->call) {
        symbol *named = symbol_for(build, at->in->function);
        if (!callee_of(at->in->call->value) && !named->is_certain) return named;
    }
    return NULL;
}

static location place_of_term(const device_build *build, const term *at) {
    const symbol *named = symbol_for(build, at->in->function);
    const location start = named ? cursor_location(named->cursor) : NOWHERE;
    return at->instruction ? place_of(at->instruction, start) : start;
}

address_misuse_list find_address_misuses(device_build *build) {
    const term_list terms = find_origins(build);
    address_misuse_list found = {0};
    for (size_t k = 0; k < terms.count; k++) {
        address_misuse next = {misuse_by(build, terms.at[k]), {0}, NULL};
        if (!next.message) continue;
        next.guess = guess_behind(build, terms.at[k]);
        for (const term *at = blamed_for(build, terms.at[k]); at->in->call; at = at->in->call)
            LIST_ADD(next.way,
                     (waypoint){shown_name(build, at->in->function), place_of_term(build, at)});
        if (next.way.count > 0) LIST_ADD(found, next);
    }
    return found;
}
