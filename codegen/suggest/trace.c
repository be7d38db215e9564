/* Each statement runs once, in order. What the arms of a branch disagree on, and what a loop
 * changes, becomes unknown. Calls that give a pointer are run in place. */
#include "suggest/trace.h"

#include "base/strings.h"
#include "suggest/allocators.h"

/* Calls in calls, and the steps that one function may spend in them. */
enum { MOST_CALLS = 4, MOST_STEPS = 20000 };

typedef struct change {
    place *at;
    term *value;
} change;
typedef LIST(change) change_list;

typedef struct frame {
    const function *function;
    size_t number, depth;
    term *result;
    size_t arms; /* that the statement in hand lies in */
    bool has_ended;
} frame;

typedef struct tracer {
    const library *library;
    evidence evidence;
    terms *terms;
    frame frame;
    place *subject;      /* of the initialiser in hand */
    change_list undoing; /* the old values */
    open_stores open;
    place_list *rehearsal; /* gathers what a loop changes; meanwhile nothing is evidence */
    size_t frames, steps;
    bool has_left; /* the last statement was a jump or a return */
} tracer;

static term *run(tracer *in, const code *next);

static term *unknown(tracer *in) {
    return term_unknown(in->terms, NULL);
}

static bool is_observing(const tracer *in) {
    return !in->rehearsal && in->frame.depth == 0;
}

static void set(tracer *in, place *at, term *value) {
    LIST_ADD(in->undoing, (change){at, place_read(in->terms, at)});
    if (in->rehearsal) LIST_ADD(*in->rehearsal, at);
    place_set(at, value);
}

static void forget(tracer *in, place *at, bool only_numbers) {
    if (at->held && (!only_numbers || at->held->kind == TERM_NUMBER))
        set(in, at, term_unknown(in->terms, at));
    for (size_t k = 0; k < at->members.count; k++) forget(in, at->members.at[k], only_numbers);
}

static void settle_from(tracer *in, size_t first) {
    for (size_t k = first; is_observing(in) && k < in->open.count; k++)
        store_settle(in->terms, &in->open.at[k]);
}

static place *locate(tracer *in, const code *lvalue) {
    place *found;
    if (lvalue->kind == CODE_SUBJECT) return in->subject;
    if (lvalue->kind == CODE_VARIABLE) {
        found = place_variable(in->terms, lvalue->name,
                               lvalue->number ? format("%zu %lld", in->frame.number, lvalue->number)
                                              : "all");
    } else if (lvalue->kind == CODE_MEMBER) {
        place *whole = locate(in, lvalue->parts.at[0]);
        if (!whole->record) whole->record = lvalue->record;
        found = place_member(in->terms, whole, lvalue->name);
    } else if (lvalue->kind == CODE_ELEMENT && lvalue->parts.count == 2) {
        term *pointer = run(in, lvalue->parts.at[0]), *index = run(in, lvalue->parts.at[1]);
        if (is_observing(in)) evidence_note_index(in->evidence, pointer, index);
        found = place_element(in->terms, pointer, index);
    } else {
        if (lvalue->kind != CODE_ELEMENT) run(in, lvalue);
        return NEW(place);
    }
    /* A field keeps its own type when it is written through a void **. */
    if (found->type == CATEGORY_VOID) {
        found->type = lvalue->type;
        found->target = lvalue->target;
    }
    return found;
}

static void store(tracer *in, place *to, term *value, location where, bool is_evidence) {
    const size_t first = in->open.count;
    if (is_evidence) evidence_note_store(in->evidence, &in->open, to, value, where);
    if (!in->rehearsal && to->pointer && to->type == CATEGORY_POINTER &&
        to->pointer->kind == TERM_BLOCK)
        LIST_ADD(to->pointer->rows, (row){to->index, value, to->target, where});
    set(in, to, value);
    settle_from(in, first);
}

static term *operate(tracer *in, const char *sign, const code *first, term *left, term *right) {
    const bool is_pointer = first->type == CATEGORY_POINTER || first->type == CATEGORY_ARRAY;
    if (is_observing(in) && strchr("<>=!", *sign) && !strstr("<< >>", sign[1] ? sign : "="))
        evidence_note_comparison(in->evidence, left, right);
    if (!is_pointer || (!equal(sign, "+") && !equal(sign, "-")))
        return term_operation(in->terms, sign, left, right);
    term *offset = term_operation(in->terms, sign, term_number(in->terms, 0), right);
    if (is_observing(in)) evidence_note_index(in->evidence, left, offset);
    return term_inside(in->terms, left, offset);
}

static void initialise(tracer *in, place *object, const code *values) {
    place *outer = in->subject;
    in->subject = object;
    for (size_t k = 0; k < values->parts.count; k++) run(in, values->parts.at[k]);
    in->subject = outer;
}

static term *with_step(term *pointer, const code *made_by) {
    pointer->step = made_by->target.size;
    return pointer;
}

static term *run_assignment(tracer *in, const code *next) {
    const code *left = next->parts.at[0], *right = next->parts.at[1];
    term *value = right->kind == CODE_OBJECT ? unknown(in) : run(in, right);
    place *to = locate(in, left);
    if (left->type == CATEGORY_RECORD) {
        forget(in, to, false);
        if (right->kind == CODE_OBJECT) initialise(in, to, right);
        return value;
    }
    term *old = place_read(in->terms, to);
    if (*next->name) value = with_step(operate(in, next->name, left, old, value), left);

    /* A callee's stores count when it is run by itself, unless they fill a caller's field. */
    const bool is_output = !in->rehearsal && left->kind == CODE_ELEMENT && to->whole;
    store(in, to, value, next->where, is_observing(in) || is_output);
    if (value->kind == TERM_UNKNOWN && !value->origin && !to->whole) value->origin = to;
    return next->number ? old : value;
}

static bool is_tested(const term *test, const term *value) {
    return test && (test == value || (test->kind == TERM_OPERATION &&
                                      (test->parts.at[0] == value || test->parts.at[1] == value)));
}

/* The value after a branch. A pointer or NULL counts as the pointer, and n > 0 ? n : 1 as n. */
static term *either(tracer *in, term *one, term *other, const term *test, place *at) {
    if (one == other) return one;
    for (int turn = 0; turn < 2; turn++) {
        term *kept = turn ? one : other, *dropped = turn ? other : one;
        if (term_is(dropped, 0) && kept->kind > TERM_ADDRESS) return kept;
        if ((term_is(dropped, 0) || term_is(dropped, 1)) && kept->kind != TERM_NUMBER &&
            is_tested(test, kept))
            return kept;
    }
    if (one->kind == TERM_BLOCK && other->kind == TERM_BLOCK &&
        one->parts.at[0] == other->parts.at[0])
        return one;
    return term_unknown(in->terms, at);
}

typedef struct arm {
    term *value;
    change_list changes; /* the new values */
    bool has_left;
} arm;

/* Runs it, if there is one, and takes its changes back. */
static arm run_arm(tracer *in, const code *body) {
    const size_t undoing = in->undoing.count, open = in->open.count;
    in->has_left = false;
    in->frame.arms++;
    arm ran = {.value = body ? run(in, body) : unknown(in)};
    in->frame.arms--;
    ran.has_left = in->has_left;
    if (body) settle_from(in, ran.has_left ? open : 0);
    if (ran.has_left) in->open.count = open;
    for (size_t k = open; k < in->open.count; k++)
        in->open.at[k].is_final = in->open.at[k].finding->lengths.count > 0;
    for (size_t k = undoing; k < in->undoing.count; k++)
        LIST_ADD(ran.changes, (change){in->undoing.at[k].at, in->undoing.at[k].at->held});
    while (in->undoing.count > undoing) {
        const change last = in->undoing.at[--in->undoing.count];
        last.at->held = last.value;
    }
    in->has_left = false;
    return ran;
}

static term *value_after(const arm *ran, const place *at) {
    for (size_t k = 0; k < ran->changes.count; k++)
        if (ran->changes.at[k].at == at) return ran->changes.at[k].value;
    return at->held;
}

static term *join(tracer *in, arm one, arm other, const term *test) {
    in->has_left = one.has_left && other.has_left;
    if (one.has_left) one = other;
    if (other.has_left) other = one;
    change_list joined = {0};
    LIST_ADD_ALL(joined, one.changes);
    LIST_ADD_ALL(joined, other.changes);
    for (size_t k = 0; k < joined.count; k++) {
        place *at = joined.at[k].at;
        joined.at[k].value = either(in, value_after(&one, at), value_after(&other, at), test, at);
    }
    table *done = table_new();
    for (size_t k = 0; k < joined.count; k++)
        if (table_add(done, format("%p", (void *)joined.at[k].at), done))
            set(in, joined.at[k].at, joined.at[k].value);
    return either(in, one.value, other.value, test, NULL);
}

static term *run_branch(tracer *in, const code *next) {
    const term *test = run(in, next->parts.at[0]);
    const arm taken = run_arm(in, next->parts.at[1]);
    return join(in, taken, run_arm(in, next->parts.count > 2 ? next->parts.at[2] : NULL), test);
}

static void run_perhaps(tracer *in, const code *body) {
    const arm ran = run_arm(in, body);
    join(in, ran, run_arm(in, NULL), NULL);
}

static void run_loop(tracer *in, const code *loop) {
    const code all = {.parts = loop->parts};
    if (in->rehearsal) {
        run_perhaps(in, &all);
        return;
    }
    place_list changed = {0};
    in->rehearsal = &changed;
    run_arm(in, &all);
    in->rehearsal = NULL;
    for (size_t k = 0; k + 1 < loop->parts.count; k++) run(in, loop->parts.at[k]);
    for (size_t k = 0; k < changed.count; k++)
        set(in, changed.at[k], term_unknown(in->terms, changed.at[k]));
    run_perhaps(in, loop->parts.at[loop->parts.count - 1]);
}

/* A function's last return is followed only by what it does on an error. */
static void run_return(tracer *in, const code *next) {
    term *value = next->parts.count ? run(in, next->parts.at[0]) : unknown(in);
    const size_t first = in->frame.arms ? in->open.count : 0;
    value->is_returned |= is_observing(in);
    settle_from(in, first);
    in->open.count = is_observing(in) ? first : in->open.count;
    in->frame.result = in->frame.result ? either(in, in->frame.result, value, NULL, NULL) : value;
    in->frame.has_ended = in->frame.arms == 0 && in->frame.depth > 0;
    in->has_left = true;
}

static term *run_function(tracer *in, const function *called, term_list arguments) {
    const frame outer = in->frame;
    in->frame = (frame){called, ++in->frames, outer.depth + 1, NULL, 0, false};
    for (size_t k = 0; k < called->parameters.count && k < arguments.count; k++)
        set(in, locate(in, called->parameters.at[k]), arguments.at[k]);
    run(in, called->body);
    term *result = in->frame.result;
    in->frame = outer;
    in->has_left = false;
    return result ? result : unknown(in);
}

static bool is_pointer_output(const term *argument) {
    return argument->kind == TERM_ADDRESS && argument->origin->type == CATEGORY_POINTER;
}

/* What a function that is not run may do with its argument. */
static void give_away(tracer *in, const code *call, term *argument) {
    if (is_pointer_output(argument) && !strstr(call->name, "free"))
        store(in, argument->origin, unknown(in), call->where, is_observing(in));
    else
        forget(in, place_element(in->terms, argument, term_number(in->terms, 0)),
               argument->kind != TERM_ADDRESS || argument->origin->type == CATEGORY_RECORD);
}

static term *run_call(tracer *in, const code *call) {
    term_list arguments = {0};
    bool gives_pointer = call->type == CATEGORY_POINTER;
    for (size_t k = 0; k < call->parts.count; k++) {
        LIST_ADD(arguments, run(in, call->parts.at[k]));
        gives_pointer |= is_pointer_output(arguments.at[k]);
    }
    const function *called = library_function(in->library, in->frame.function->file, call->name);
    const bool is_run = called && gives_pointer && called != in->frame.function &&
                        in->frame.depth < MOST_CALLS && in->steps < MOST_STEPS;
    term *result = allocator_result(in->terms, call, arguments, is_run);
    if (result) return result;
    term *output = arguments.count > 1 ? allocator_output(in->terms, call, arguments) : NULL;
    if (output) {
        place *to = place_element(in->terms, arguments.at[0], term_number(in->terms, 0));
        store(in, to, output, call->where, is_observing(in));
    } else if (is_run) {
        result = run_function(in, called, arguments);
        term *named =
            result->kind == TERM_BLOCK ? NULL : allocator_result(in->terms, call, arguments, false);
        return named ? named : result;
    }
    for (size_t k = 0; k < arguments.count && !output; k++)
        if (call->parts.at[k]->type == CATEGORY_POINTER) give_away(in, call, arguments.at[k]);
    return unknown(in);
}

static term *run_operation(tracer *in, const code *next) {
    const code *first = next->parts.at[0], *second = next->parts.at[1];
    term *left = run(in, first), *right = run(in, second);
    if (next->type == CATEGORY_DATA || (first->type == CATEGORY_POINTER && equal(next->name, "-") &&
                                        next->type != CATEGORY_POINTER))
        return unknown(in);
    return with_step(operate(in, next->name, first, left, right), next);
}

static void run_statement(tracer *in, const code *next) {
    if (next->kind == CODE_OBJECT) {
        initialise(in, NEW(place), next);
    } else if (next->kind == CODE_LOOP) {
        run_loop(in, next);
    } else if (next->kind == CODE_RETURN) {
        run_return(in, next);
    } else {
        for (size_t k = 0; k < next->parts.count && !in->frame.has_ended; k++) {
            in->has_left = false;
            if (next->kind == CODE_SWITCH && k > 0)
                run_perhaps(in, next->parts.at[k]);
            else
                run(in, next->parts.at[k]);
        }
        in->has_left |= next->kind == CODE_JUMP;
    }
}

static term *run(tracer *in, const code *next) {
    in->steps += in->frame.depth > 0;
    switch (next->kind) {
    case CODE_NUMBER:
        return term_number(in->terms, next->number);
    case CODE_SIZEOF:
        return term_of(in->terms, (term){.kind = TERM_SIZEOF, .number = next->number});
    case CODE_STRING:
        return term_of(in->terms, (term){.kind = TERM_WORDS, .name = "UM_STR UM_BORROWED"});
    case CODE_VARIABLE:
    case CODE_MEMBER:
    case CODE_ELEMENT:
        return place_read(in->terms, locate(in, next));
    case CODE_ADDRESS:
        return with_step(term_address(in->terms, locate(in, next->parts.at[0])), next);
    case CODE_OPERATION:
        return run_operation(in, next);
    case CODE_ASSIGN:
        return run_assignment(in, next);
    case CODE_CALL:
        return run_call(in, next);
    case CODE_BRANCH:
        return run_branch(in, next);
    default:
        run_statement(in, next);
        return unknown(in);
    }
}

evidence trace_library(const library *all) {
    evidence found = {table_new(), NULL};
    for (size_t k = 0; k < all->functions.count; k++) {
        terms own = {table_new(), 0};
        found.terms = &own;
        tracer in = {all, found, &own, .frame = {.function = all->functions.at[k]}};
        run(&in, in.frame.function->body);
        settle_from(&in, 0);
    }
    return (evidence){found.fields, NULL};
}
