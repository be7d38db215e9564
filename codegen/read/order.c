/* C leaves open the order of a call's arguments and of most operands. This finds where that shows,
 * since a call in one changes what another uses.
 *
 * A path names a place by the way to it: "list *[0].n " is list->n. Its steps are a variable, "*"
 * to follow a pointer, "[0]" for an element and ".n " for a field. "[?]" is any element. In a
 * function's summary, the variable is the number of a parameter. A way that cannot be told is NULL.
 */
#include "base/strings.h"
#include "read/gcc_traps.h"

#include <stdlib.h>

enum { MOST_STEPS = 32, MOST_BYTES = 300, MOST_ACCESSES = 512, MOST_CALLS = 200, MOST_WAYS = 64 };

typedef enum deed { READS, WRITES, TALLIES } deed;

typedef struct access {
    const char *path;
    deed does;
    CXCursor call; /* that does it; or null */
} access;

/* Where a pointer may be one of several, each is taken in turn. The digits of `way` say which. */
typedef struct choices {
    size_t way;
    size_t span; /* the product of the counts of those that are being followed */
    size_t ways; /* the largest span so far */
} choices;

/* Of one function. A summary has only what its callers can see. */
typedef struct effects {
    const program *in;
    CXCursor function;
    int depth; /* among calls; 0 for the function that is checked, which is no summary */
    LIST(access) all;
    string_list results; /* where the pointer that it returns may lead */
    table *seen;
    choices *taken;
    size_t work; /* the accesses that it has been given, with those that it had */
    bool is_whole;
    cursor_list awaited; /* for a pointer, the functions that it does not stand for yet */
} effects;

static void visit(effects *of, CXCursor at, bool is_statement);

/* For a _Generic, as in um_atomic_add, the last choice stands for all. */
static const char *callee_of(CXCursor call) {
    const CXCursor callee = cursor_as_written(cursor_children(call).at[0]);
    if (callee.kind != CXCursor_GenericSelectionExpr) return cursor_name(call);
    const cursor_list choices = cursor_children(callee);
    return cursor_name(choices.at[choices.count - 1]);
}

static const effects *summary_of(const effects *caller, CXCursor named) {
    if (caller->depth > MOST_CALLS) return NULL;
    CXCursor function = clang_getCursorDefinition(named);
    if (clang_Cursor_isNull(function)) {
        const symbol *elsewhere = program_function(caller->in, cursor_name(named));
        if (!elsewhere) return NULL;
        function = elsewhere->cursor;
    }
    const char *key =
        format("%p %s", (void *)clang_Cursor_getTranslationUnit(function), cursor_name(function));
    effects *found = table_get(caller->in->effects, key);
    if (found) return found;
    found = COPY(&((effects){caller->in, function, caller->depth + 1, .seen = table_new(),
                             .taken = NEW(choices)}));
    table_add(caller->in->effects, key, found);
    visit(found, function, false);
    found->is_whole = true;
    return found;
}

static CXCursor value_of(const effects *in, CXCursor variable);

/* What is called, without what only passes it on: *f, &f, um_call's comma, a local variable. */
static CXCursor called_in(const effects *in, CXCursor call) {
    CXCursor at = cursor_as_written(cursor_children(call).at[0]);
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        const CXCursor named = clang_getCursorReferenced(at);
        const cursor_list parts = cursor_children(at);
        CXCursor next = clang_getNullCursor();
        if (is_listed(cursor_operator(at), " * & , ")) next = parts.at[parts.count - 1];
        if (!in->depth && at.kind == CXCursor_DeclRefExpr &&
            clang_Cursor_hasVarDeclGlobalStorage(named) == 0)
            next = value_of(in, named);
        if (clang_Cursor_isNull(next)) break;
        at = cursor_as_written(next);
    }
    return at;
}

static bool is_by_pointer(CXCursor called) {
    return called.kind != CXCursor_GenericSelectionExpr &&
           (called.kind != CXCursor_DeclRefExpr ||
            clang_getCursorReferenced(called).kind != CXCursor_FunctionDecl);
}

static void add_result(effects *to, const char *path) {
    if (path && to->results.count < MOST_WAYS && table_add(to->seen, format("result %s", path), to))
        LIST_ADD(to->results, path);
}

static void merge(effects *into, const effects *more) {
    for (size_t k = 0; k < more->results.count; k++) add_result(into, more->results.at[k]);
    for (size_t k = 0; k < more->all.count && into->all.count < MOST_ACCESSES; k++)
        if (table_add(into->seen, format("%d %s", more->all.at[k].does, more->all.at[k].path),
                      into))
            LIST_ADD(into->all, more->all.at[k]);
}

/* One for all the functions of the type whose address a kernel can come by. */
static const effects *summary_of_pointer(const effects *caller, CXType type) {
    const char *wanted = type_name(clang_getCanonicalType(type));
    effects *any = table_get(caller->in->effects, wanted);
    if (!any) {
        any = COPY(&((effects){.seen = table_new()}));
        table_add(caller->in->effects, wanted, any);
        for (size_t k = 0; k < caller->in->callable_count; k++) {
            const CXCursor next = caller->in->functions.at[k]->cursor;
            if (equal(type_name(clang_getCanonicalType(clang_getCursorType(next))), wanted))
                LIST_ADD(any->awaited, next);
        }
    }
    cursor_list unfinished = {0};
    while (any->awaited.count > 0) {
        const CXCursor function = any->awaited.at[--any->awaited.count];
        const effects *next = summary_of(caller, function);
        if (next && next->is_whole)
            merge(any, next);
        else
            LIST_ADD(unfinished, function);
    }
    any->awaited = unfinished;
    return any;
}

/* NULL if nothing is known of the function. */
static const effects *summary_for(const effects *caller, CXCursor call) {
    const CXCursor called = called_in(caller, call);
    if (called.kind == CXCursor_GenericSelectionExpr) return NULL;
    if (!is_by_pointer(called)) return summary_of(caller, clang_getCursorReferenced(called));
    const CXType type = clang_getCursorType(cursor_children(call).at[0]);
    return summary_of_pointer(
        caller, type_category(type) == CATEGORY_FUNCTION_POINTER ? type_inner(type) : type);
}

/* ---- Paths ---- */

static const char *then(const char *path, const char *steps) {
    return path && strlen(path) < MOST_BYTES ? format("%s%s", path, steps) : NULL;
}

/* Moves along the array that the path ends in. */
static const char *moved(const char *path, const char *index) {
    if (!path || !ends_with(path, "]") || equal(index, "0")) return path;
    return format("%.*s[%s]", (int)(strrchr(path, '[') - path), path,
                  ends_with(path, "[0]") ? index : "?");
}

/* The same wherever the expression is written again. */
static uint64_t hash_of_expression(CXCursor at) {
    const cursor_list parts = cursor_children(at);
    uint64_t hash = hash_of(format("%s %s %lld", cursor_name(at), cursor_operator(at),
                                   parts.count ? 0 : cursor_constant(at, 0)));
    for (size_t k = 0; k < parts.count; k++) hash = 31 * hash + hash_of_expression(parts.at[k]);
    return hash;
}

/* Within one function, indices that are written differently are taken to differ. */
static const char *index_of(const effects *in, CXCursor index) {
    const long long known = cursor_constant(index, -1);
    if (known >= 0) return format("%lld", known);
    return in->depth ? "?" : format("x%llx", (unsigned long long)hash_of_expression(index));
}

static bool is_array(CXCursor at) {
    return type_category(clang_getCursorType(at)) == CATEGORY_ARRAY &&
           clang_getCursorReferenced(at).kind != CXCursor_ParmDecl;
}

static bool is_address(CXCursor at) {
    const category what = type_category(clang_getCursorType(at));
    return what == CATEGORY_POINTER || what == CATEGORY_ARRAY;
}

static const char *target_of(const effects *in, CXCursor pointer, int steps);

static const char *place_of(const effects *in, CXCursor lvalue, int steps) {
    const CXCursor at = cursor_as_written(lvalue), named = clang_getCursorReferenced(at);
    if (at.kind == CXCursor_DeclRefExpr) {
        if (!in->depth) return format("%s ", cursor_key(named));
        const cursor_list parameters = cursor_arguments(in->function);
        for (size_t k = 0; k < parameters.count; k++)
            if (clang_equalCursors(parameters.at[k], named)) return format("%zu ", k);
        return NULL;
    }
    const cursor_list parts = cursor_children(at);
    if (parts.count == 0 || !cursor_is_lvalue(at) || at.kind == CXCursor_CompoundLiteralExpr)
        return NULL;
    const char *base = (is_address(parts.at[0]) ? target_of : place_of)(in, parts.at[0], steps);
    if (at.kind == CXCursor_ArraySubscriptExpr) return moved(base, index_of(in, parts.at[1]));
    return at.kind == CXCursor_MemberRefExpr ? then(base, format(".%s ", cursor_name(at))) : base;
}

/* A path of the callee's, as the caller would write it. `known` keeps where each argument leads. */
static const char *for_caller(const effects *in, CXCursor call, const char *path, int steps,
                              table *known) {
    char *rest;
    const CXCursor given = clang_Cursor_getArgument(call, (unsigned)strtoul(path, &rest, 10));
    if (!starts_with(rest, " *[")) return then(place_of(in, given, steps), rest + 1);
    const char *number = substring(path, (size_t)(rest - path));
    const char **target = table_get(known, number);
    if (!target) {
        target = NEW(const char *);
        *target = target_of(in, given, steps);
        table_add(known, number, (const void *)target);
    }
    const size_t length = strcspn(rest += 3, "]");
    return then(moved(*target, substring(rest, length)), rest + length + 1);
}

/* What a local pointer stands for; or null. In a summary, any value that it gets will do. */
static CXCursor value_of(const effects *in, CXCursor variable) {
    const char *key = format("value %s", cursor_key(variable));
    CXCursor *value = table_get(in->seen, key);
    if (value) return *value;
    value = NEW(CXCursor);
    *value = clang_Cursor_getVarDeclInitializer(variable);
    const cursor_list changes = cursor_changes(variable, in->function, in->seen);
    if (changes.count > 0 && !in->depth) *value = clang_getNullCursor();
    if (changes.count > 0 && in->depth && clang_Cursor_isNull(*value) &&
        cursor_is_assignment(changes.at[0]))
        *value = cursor_children(changes.at[0]).at[1];
    table_add(in->seen, key, value);
    return *value;
}

/* Of a ?: or a call. */
static const char *target_of_choice(const effects *in, CXCursor at, int steps) {
    const bool is_call = at.kind == CXCursor_CallExpr;
    const effects *callee = is_call ? summary_for(in, at) : NULL;
    const string_list results = callee ? callee->results : (string_list){0};
    const size_t count = is_call ? results.count : 2;
    if (count == 0) return NULL;
    choices *taken = in->taken;
    const choices before = *taken;
    taken->way /= count;
    if (taken->span < MOST_WAYS) taken->span *= count;
    if (taken->ways < taken->span) taken->ways = taken->span;
    const size_t pick = before.way % count;
    const char *path = is_call ? for_caller(in, at, results.at[pick], steps, table_new())
                               : target_of(in, cursor_children(at).at[1 + pick], steps);
    *taken = (choices){before.way, before.span, taken->ways};
    return path;
}

static const char *target_of(const effects *in, CXCursor pointer, int steps) {
    const CXCursor at = cursor_as_written(pointer), named = clang_getCursorReferenced(at);
    if (++steps > MOST_STEPS || !is_address(at)) return NULL;
    if (is_array(at)) return then(place_of(in, at, steps), "[0]");
    if (at.kind == CXCursor_DeclRefExpr && named.kind == CXCursor_VarDecl) {
        const char *same = target_of(in, value_of(in, named), steps);
        if (same) return same;
    }
    if (cursor_is_lvalue(at)) return then(place_of(in, at, steps), "*[0]");
    if (at.kind == CXCursor_CallExpr || at.kind == CXCursor_ConditionalOperator)
        return target_of_choice(in, at, steps);
    const cursor_list parts = cursor_children(at);
    const char *sign = cursor_operator(at);
    if (equal(sign, "&")) return place_of(in, parts.at[0], steps);
    if (equal(sign, "+") && !is_address(parts.at[0]))
        return moved(target_of(in, parts.at[1], steps), index_of(in, parts.at[0]));
    if (is_listed(sign, " + - ++ -- "))
        return moved(target_of(in, parts.at[0], steps),
                     equal(sign, "+") ? index_of(in, parts.at[1]) : "?");
    return at.kind == CXCursor_CStyleCastExpr ? target_of(in, parts.at[parts.count - 1], steps)
                                              : NULL;
}

/* Whether one may be the other, or a part of it. */
static bool overlap(const char *a, const char *b) {
    for (; *a && *b; a++, b++) {
        if (starts_with(a, "[?") ? *b == '[' : *a == '[' && starts_with(b, "[?"))
            a = strchr(a, ']'), b = strchr(b, ']');
        if (*a != *b) return false;
    }
    return !strchr(*a ? a : b, '*');
}

/* ---- Accesses ---- */

/* What a function reads after it has written it is its scratch space, and not its input. */
static void add(effects *to, const char *path, deed does, CXCursor call) {
    to->work++;
    if (!path) return;
    if (to->depth && (!strchr(path, '*') || to->all.count >= MOST_ACCESSES ||
                      table_get(to->seen, format("%d %s", WRITES, path)) ||
                      !table_add(to->seen, format("%d %s", does, path), to)))
        return;
    LIST_ADD(to->all, (access){path, does, call});
}

/* A change whose value nothing uses, such as a count of calls, tells the function nothing. */
static void add_update(effects *to, const char *path, bool is_tally, CXCursor call) {
    if (!is_tally) add(to, path, READS, call);
    add(to, path, is_tally ? TALLIES : WRITES, call);
}

static void add_call(effects *to, CXCursor call, bool is_statement) {
    const char *name = callee_of(call);
    /* These only say why a word has no value, and any one cause will do. */
    if (is_listed(name, " um_impl_fail um_impl_find_above ")) return;
    const cursor_list given = cursor_arguments(call);
    if (given.count > 0 && (starts_with(name, "__sync_") || starts_with(name, "um_impl_atomic_"))) {
        add_update(to, target_of(to, given.at[0], 0), is_statement, call);
        return;
    }
    const effects *callee = summary_for(to, call);
    table *known = table_new();
    for (size_t k = 0, count = callee ? callee->all.count : 0; k < count; k++)
        add(to, for_caller(to, call, callee->all.at[k].path, 0, known), callee->all.at[k].does,
            call);
    if (!is_listed(name, " memcpy memmove memset strcpy strncpy strcat strlen strcmp memcmp "))
        return;
    for (size_t k = given.count; k-- > 0;)
        add(to, moved(target_of(to, given.at[k], 0), "?"),
            type_is_const(type_inner(clang_getCursorType(given.at[k]))) ? READS : WRITES, call);
}

static void add_own(effects *to, CXCursor at, cursor_list parts, bool is_statement) {
    const CXCursor none = clang_getNullCursor();
    const char *sign = cursor_operator(at);
    if (at.kind == CXCursor_CallExpr) {
        add_call(to, at, is_statement);
    } else if (at.kind == CXCursor_ReturnStmt && to->depth) {
        add_result(to, target_of(to, parts.at[0], 0));
    } else if (equal(sign, "=")) {
        add(to, place_of(to, parts.at[0], 0), WRITES, none);
    } else if (is_listed(sign, " ++ -- ") || at.kind == CXCursor_CompoundAssignOperator) {
        add_update(to, place_of(to, parts.at[0], 0), is_statement, none);
    } else if (at.kind == CXCursor_UnexposedExpr && parts.count > 2 && !is_address(at)) {
        add_update(to, target_of(to, parts.at[0], 0), is_statement, none); /* an atomic one */
    } else if (at.kind == CXCursor_UnexposedExpr && cursor_is_lvalue(parts.at[0]) &&
               !is_array(cursor_as_written(parts.at[0]))) {
        add(to, place_of(to, parts.at[0], 0), READS, none);
    }
}

/* ---- Conflicts ---- */

/* The function, if the expression is only calls of it with this operator between them; or NULL. */
static const char *only_callee(CXCursor expression, const char *sign) {
    const CXCursor at = cursor_as_written(expression);
    if (at.kind == CXCursor_CallExpr) {
        const CXCursor called = cursor_as_written(cursor_children(at).at[0]);
        return is_by_pointer(called)
                   ? format("%llx", (unsigned long long)hash_of_expression(called))
                   : callee_of(at);
    }
    if (at.kind != CXCursor_BinaryOperator || !equal(cursor_operator(at), sign)) return NULL;
    const cursor_list parts = cursor_children(at);
    const char *right = only_callee(parts.at[1], sign);
    const char *left = right ? only_callee(parts.at[0], sign) : NULL;
    return left && equal(left, right) ? left : NULL;
}

/* Whether `change`, which is no read, makes the order of the two matter. */
static bool conflict(CXCursor at, access change, access other) {
    if (clang_Cursor_isNull(change.call) && clang_Cursor_isNull(other.call)) return false;
    const bool both_write = at.kind == CXCursor_CallExpr && change.does == WRITES;
    return (other.does == READS || both_write) && overlap(change.path, other.path);
}

/* The accesses of the latest operand begin at `middle`, and those of the earlier at `start`. */
static bool warn_of_conflict(const effects *of, CXCursor at, size_t start, size_t middle) {
    for (size_t a = start; a < of->all.count; a++) {
        const access change = of->all.at[a];
        const size_t end = change.does == READS ? 0 : a < middle ? of->all.count : middle;
        for (size_t b = a < middle ? middle : start; b < end; b++) {
            if (!conflict(at, change, of->all.at[b])) continue;
            const bool is_by_call = !clang_Cursor_isNull(change.call);
            const char *name = callee_of(is_by_call ? change.call : of->all.at[b].call);
            if (!*name) name = "a call through a pointer";
            report_warning(cursor_location(at),
                           "%s may %s what another %s %s, in an order that C leaves open, so the "
                           "GPU's result may not be the host's; call it in a statement of its own",
                           starts_with(name, "um_impl_atomic_") ? "an atomic call" : name,
                           is_by_call ? "change" : "use",
                           at.kind == CXCursor_CallExpr ? "argument" : "operand",
                           is_by_call ? "uses" : "changes");
            return true;
        }
    }
    return false;
}

/* draw(s) + draw(s) is the same in either order. */
static bool has_open_order(CXCursor at) {
    const char *sign = cursor_operator(at);
    if (at.kind == CXCursor_BinaryOperator)
        return !is_listed(sign, " && || , ") &&
               !(is_listed(sign, " + * & | ^ == != ") && only_callee(at, sign));
    return at.kind == CXCursor_CallExpr || at.kind == CXCursor_ArraySubscriptExpr ||
           at.kind == CXCursor_CompoundAssignOperator;
}

/* Skips the parts that only give a type: what a _Generic chooses by, and a cast's __typeof__. */
static size_t first_evaluated(CXCursor at, cursor_list parts) {
    if (at.kind == CXCursor_CStyleCastExpr || at.kind == CXCursor_CompoundLiteralExpr)
        return parts.count - 1;
    return at.kind == CXCursor_GenericSelectionExpr ? 1 : 0;
}

static void visit(effects *of, CXCursor at, bool is_statement) {
    if (at.kind == CXCursor_UnaryExpr) return;
    const cursor_list parts = cursor_children(at);
    const size_t start = of->all.count;
    bool should_warn = !of->depth && has_open_order(at);
    for (size_t k = first_evaluated(at, parts); k < parts.count; k++) {
        const size_t middle = of->all.count;
        visit(of, parts.at[k],
              at.kind == CXCursor_CompoundStmt || (k > 0 && clang_isStatement(at.kind)));
        if (should_warn && middle > start) should_warn = !warn_of_conflict(of, at, start, middle);
    }
    const size_t most_work = of->work + MOST_ACCESSES;
    for (size_t way = 0, ways = parts.count > 0;
         way < ways && way < MOST_WAYS && of->work < most_work; way++) {
        *of->taken = (choices){way, 1, ways};
        add_own(of, at, parts, is_statement);
        ways = of->taken->ways;
    }
}

void check_order_of_calls(const program *in, CXCursor function) {
    visit(&(effects){in, function, .seen = table_new(), .taken = NEW(choices)}, function, false);
}
