/* What the kernels reach. It errs towards too much; the compiled code has the last word. */
#include "base/strings.h"
#include "read/program.h"

bool symbol_is_const(const symbol *variable) {
    return type_is_const(clang_getCursorType(variable->cursor));
}

bool symbol_is_constant(const symbol *variable) {
    return variable->is_defined && !variable->lacks_value &&
           (symbol_is_const(variable) || (variable->is_static && !variable->is_written));
}

/* Its initial value may give it more elements than its type has room for. */
static bool has_trailing_array(CXType type) {
    if (type_category(type) != CATEGORY_RECORD) return !type_is_complete(type);
    const cursor_list fields = type_fields(type);
    return fields.count > 0 && has_trailing_array(clang_getCursorType(fields.at[fields.count - 1]));
}

const char *symbol_why_not_hidden(const symbol *variable) {
    if (!variable->is_defined &&
        clang_Location_isInSystemHeader(clang_getCursorLocation(variable->cursor)) &&
        starts_with(variable->name, "std"))
        return "is a stream of the host's; print with printf";
    if (equal(variable->key, "signgam")) return "is not set on the GPU; take the sign from tgamma";
    if (clang_getCursorTLSKind(variable->cursor) != CXTLS_None)
        return "is thread-local, which the GPU lacks; pass it as an argument";
    if (!type_is_complete(clang_getCursorType(variable->cursor)))
        return "has no known size; declare it with one, or list its file in SOURCES";
    if (has_trailing_array(clang_getCursorType(variable->cursor)))
        return "ends in an array of no stated size; give that one, or make the variable const";
    return NULL;
}

bool symbol_keeps_start(const symbol *variable) {
    for (size_t k = 0; k < variable->uses.count; k++)
        if (!symbol_is_constant(variable->uses.at[k])) return false;
    return clang_isCursorDefinition(variable->cursor) && !variable->has_literal &&
           !variable->lacks_value && type_holds_pointers(clang_getCursorType(variable->cursor));
}

char *chain_to(const symbol *last) {
    char *text = format("%s", last->name);
    while ((last = last->reached_from)) text = format("%s -> %s", last->name, text);
    return text;
}

/* One kernel's reach, breadth first. */
typedef struct search {
    program *in;
    symbol_list found;
    table *seen, *signatures;
    size_t done;
} search;

static void reach(search *by, symbol *next, const symbol *from, bool is_certain) {
    if (!table_add(by->seen, next->key, next)) return;
    LIST_ADD(by->found, next);
    if (!next->is_reached || (is_certain && !next->is_certain)) next->reached_from = from;
    next->is_reached = true;
    next->is_certain |= is_certain;
}

static bool is_hidden(const symbol *variable) {
    return !variable->is_function && !symbol_is_constant(variable) &&
           !symbol_why_not_hidden(variable);
}

/* Whether the GPU has its body or its initial value. */
static bool is_compiled(const symbol *of) {
    return !is_hidden(of) || symbol_keeps_start(of);
}

static const char *signature(const symbol *function) {
    return signature_of(clang_getCursorType(function->cursor));
}

/* Whether a pointer may lead to it: other files can take the address of what is not static. But a
 * constructor that merely has the type of some callback must not make a kernel pay for a nursery.
 */
static bool is_candidate(const symbol *of) {
    if (!of->is_function || of->is_unfit || of->flaw.message) return false;
    return of->is_written ||
           (of->is_defined && !of->is_static && !of->is_maker &&
            !clang_Cursor_isFunctionInlined(of->cursor) && !starts_with(of->name, "um_impl_"));
}

static void follow_uses(search *by, bool is_certain) {
    for (; by->done < by->found.count; by->done++) {
        const symbol *next = by->found.at[by->done];
        if (!is_compiled(next)) continue;
        for (size_t k = 0; k < next->uses.count; k++) reach(by, next->uses.at[k], next, is_certain);
        for (size_t k = 0; k < next->calls.count; k++)
            table_add(by->signatures, next->calls.at[k], next);
    }
}

static void reach_if_called(search *by, symbol *function, bool is_certain) {
    const symbol *caller = table_get(by->signatures, signature(function));
    if (!caller) return;
    function->is_called = true;
    reach(by, function, caller, is_certain);
}

static symbol_list reach_of(program *in, symbol *kernel) {
    search by = {in, {0}, table_new(), table_new(), 0};
    reach(&by, kernel, NULL, true);
    for (int is_certain = 1; is_certain >= 0; is_certain--) {
        do {
            follow_uses(&by, is_certain);
            for (size_t k = 0; k < by.done; k++)
                for (size_t a = 0;
                     is_compiled(by.found.at[k]) && a < by.found.at[k]->addresses.count; a++)
                    reach_if_called(&by, by.found.at[k]->addresses.at[a], is_certain);
            for (size_t k = 0; !is_certain && k < in->symbols.count; k++)
                if (is_candidate(in->symbols.at[k])) reach_if_called(&by, in->symbols.at[k], false);
        } while (by.done < by.found.count);
    }
    return by.found;
}

static void add_numbered(symbol_list *to, symbol *next) {
    if (next->number) return;
    LIST_ADD(*to, next);
    next->number = to->count;
}

static void number_functions(program *of) {
    of->functions = (symbol_list){0};
    for (size_t k = 0; k < of->symbols.count; k++) {
        symbol *next = of->symbols.at[k];
        next->is_callable = is_candidate(next) &&
                            (next->is_called || table_get(of->given_signatures, signature(next)));
        if (next->is_callable) add_numbered(&of->functions, next);
    }
    of->callable_count = of->functions.count;
    for (size_t k = 0; k < of->symbols.count; k++) {
        const symbol *next = of->symbols.at[k];
        for (size_t a = 0; next->is_reached && is_compiled(next) && a < next->addresses.count; a++)
            add_numbered(&of->functions, next->addresses.at[a]);
    }
}

static void mark_makers(const program *of) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t k = 0; k < of->symbols.count; k++) {
            symbol *next = of->symbols.at[k];
            if (next->is_maker) continue;
            next->is_maker = starts_with(next->name, "um_impl_nursery_") ||
                             starts_with(next->name, "um_impl_make_");
            for (size_t u = 0; u < next->uses.count; u++)
                next->is_maker |= next->uses.at[u]->is_maker;
            has_changed |= next->is_maker;
        }
    }
}

void program_settle(program *of) {
    mark_makers(of);
    for (size_t k = 0; k < of->symbols.count; k++) {
        symbol *next = of->symbols.at[k];
        next->is_reached = next->is_certain = next->is_called = false;
        next->number = 0;
    }
    of->globals = (symbol_list){0};
    for (size_t e = 0; e < of->entries.count; e++) {
        entry *next = &of->entries.at[e];
        const symbol_list reached = reach_of(of, next->kernel);
        next->globals = (symbol_list){0};
        for (size_t k = 0; k < reached.count; k++) {
            symbol *used = reached.at[k];
            if (used->flaw.message && used->is_certain)
                report_error(used->flaw.where, "%s (reached by %s)", used->flaw.message,
                             chain_to(used));
            next->is_maker |= used->is_maker;
            if (!is_hidden(used)) continue;
            LIST_ADD(next->globals, used);
            add_numbered(&of->globals, used);
        }
    }
    number_functions(of);
}
