#include "device/terms.h"

#include "model/components.h"

/* Functions that call each other, or one alone. */
struct circle {
    size_t terms; /* that a call from outside makes, as far as MOST_TERMS */
};

static const char *key_of(LLVMValueRef value) {
    return format("%p", (void *)value);
}

bool calls(LLVMValueRef call, const char *prefix) {
    return callee_of(call) && starts_with(name_of(callee_of(call)), prefix);
}

bool is_exchange(LLVMValueRef value) {
    return calls(value, "um_device_exchange");
}

bool is_atomic(LLVMValueRef value) {
    return is_exchange(value) || calls(value, "um_device_update");
}

LLVMAttributeRef passed_by_value(const term *parameter) {
    unsigned k = 0;
    while (LLVMGetParam(parameter->in->function, k) != parameter->value) k++;
    return attribute_at(parameter->in->function, k + 1, "byval");
}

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

static object *object_for_function(term_graph *all, LLVMValueRef function) {
    if (!table_get(all->objects, key_of(function)))
        table_add(all->objects, key_of(function),
                  COPY(&((object){HOME_OUTSIDE, function, .is_exposed = true})));
    return table_get(all->objects, key_of(function));
}

static object *object_for(term_graph *all, LLVMValueRef variable);

/* A constant with no activation is in an initial value. */
static term *constant_term(term_graph *all, LLVMValueRef value, const term *user) {
    term *made = new_term(value, user->instruction, user->in);
    if (LLVMIsAGlobalVariable(value)) {
        made->own = object_for(all, value);
    } else if (LLVMIsAFunction(value)) {
        made->own = object_for_function(all, value);
    } else if (LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value) &&
               !LLVMIsABlockAddress(value)) {
        const value_list parts = operands_of(value);
        for (size_t k = 0; k < parts.count; k++)
            LIST_ADD(made->operands, constant_term(all, parts.at[k], user));
        link_sources(made);
    }
    LIST_ADD(all->constants, made);
    if (user->in && LLVMIsAConstantExpr(value)) LIST_ADD(all->terms, made);
    return made;
}

typedef struct initial_address {
    LLVMValueRef value;
    int64_t offset;
} initial_address;
typedef LIST(initial_address) initial_address_list;

static void find_addresses(const term_graph *all, initial_address_list *found, LLVMValueRef value,
                           int64_t offset) {
    if (LLVMIsAGlobalValue(value) || LLVMIsAConstantExpr(value))
        LIST_ADD(*found, (initial_address){value, offset});
    if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value)) return;
    for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(value); k++)
        find_addresses(all, found, LLVMGetOperand(value, k),
                       offset + (int64_t)offset_of_part(all->build->host_layout, value, k));
}

static object *object_for(term_graph *all, LLVMValueRef variable) {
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

    for (size_t k = 0; k < addresses.count; k++) {
        span at = SPAN_START;
        at.offset = addresses.at[k].offset;
        const int64_t size =
            (int64_t)LLVMStoreSizeOfType(all->build->layout, LLVMTypeOf(addresses.at[k].value));
        LIST_ADD(found->cells, (cell){span_access(at, size), {0}});
    }
    for (size_t k = 0; k < addresses.count; k++)
        constant_term(all, addresses.at[k].value, &(term){0})->fills = &found->cells.at[k];
    return found;
}

static activation *activate(term_graph *all, LLVMValueRef function, const term *call);

bool graph_add_callee(term_graph *all, term *call, LLVMValueRef function) {
    for (size_t k = 0; k < call->callees.count; k++)
        if (call->callees.at[k]->function == function) return false;
    if (LLVMIsDeclaration(function) || !call_fits(call->value, function)) return false;
    activation *callee = activate(all, function, call);
    LIST_ADD(call->callees, callee);
    for (size_t k = 0; k < callee->parameters.count; k++)
        LIST_ADD(callee->parameters.at[k]->sources, call->operands.at[k]);
    LIST_ADD_ALL(call->sources, callee->results);
    return true;
}

static term *term_for(term_graph *all, LLVMValueRef value, const term *user, const table *values) {
    term *known = LLVMIsAConstant(value) ? NULL : table_get(values, key_of(value));
    return known ? known : constant_term(all, value, user);
}

/* An address that is printed differs from run to run anyway, and um keeps only texts. */
static bool ignores_addresses(const device_build *build, LLVMValueRef callee) {
    return is_in_library(build, callee) &&
           (strstr(name_of(callee), "printf") || starts_with(name_of(callee), "um_impl_nursery_"));
}

static void link_call(term_graph *all, term *call, const table *values) {
    LLVMValueRef callee = callee_of(call->value);
    if (!callee) {
        call->pointer = term_for(all, LLVMGetCalledValue(call->value), call, values);
    } else if (equal(name_of(callee), "um_gpu_varargs")) {
        call->own = call->in->varargs;
    } else if (ignores_addresses(all->build, callee)) {
        call->operands.count = 0;
    } else if (!is_atomic(call->value)) {
        graph_add_callee(all, call, callee);
    }
}

static void link_operands(term_graph *all, term *at, const table *values) {
    const value_list operands =
        LLVMIsACallInst(at->value) ? arguments_of(at->value) : operands_of(at->value);
    for (size_t k = 0; k < operands.count; k++)
        LIST_ADD(at->operands, term_for(all, operands.at[k], at, values));
    link_sources(at);
}

static activation *activate(term_graph *all, LLVMValueRef function, const term *call) {
    const circle *own = table_get(all->circles, key_of(function));
    const bool is_inner = call && call->in->circle == own;
    const bool is_merged = call && own->terms > all->most_of_call;
    const char *key = format("%p %p", (void *)function,
                             is_inner    ? (const void *)call->in->entry
                             : is_merged ? (const void *)call->value
                                         : (const void *)call);
    activation *made = table_get(all->activations, key);
    if (made) return made;
    made = COPY(&((activation){function, call, call ? call->in->depth + 1 : 0, .circle = own,
                               .varargs = new_local()}));
    made->entry = is_inner ? call->in->entry : made;
    made->varargs->is_varargs = true;
    table_add(all->activations, key, made);
    table_add(all->activations, format("%p %p", (void *)function, (const void *)made->entry), made);

    table *values = table_new();
    for (unsigned k = 0; k < LLVMCountParams(function); k++) {
        term *next = new_term(LLVMGetParam(function, k), NULL, made);
        if (passed_by_value(next)) next->own = new_local();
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
        if (LLVMIsACallInst(body.at[k]->value)) link_call(all, body.at[k], values);
        LIST_ADD(all->terms, body.at[k]);
    }
    return made;
}

static value_list callees_of(const device_build *build, LLVMValueRef instruction) {
    LLVMValueRef callee = callee_of(instruction);
    value_list found = {0};
    if (!callee && LLVMIsACallInst(instruction)) return targets_of(build, instruction);
    if (callee && !ignores_addresses(build, callee) && !is_atomic(instruction))
        LIST_ADD(found, callee);
    return found;
}

/* The circle of each function. */
static table *find_circles(const device_build *build) {
    const value_list functions = functions_of(build->module);
    vertex_list *edges = arena_take(functions.count * sizeof *edges);
    table *places = table_new(), *found = table_new();
    for (size_t f = 0; f < functions.count; f++)
        table_add(places, key_of(functions.at[f]), &functions.at[f]);
    for (size_t f = 0; f < functions.count; f++) {
        const value_list body = instructions_of(functions.at[f]);
        for (size_t k = 0; k < body.count; k++) {
            const value_list callees = callees_of(build, body.at[k]);
            for (size_t c = 0; c < callees.count; c++) {
                const LLVMValueRef *place = table_get(places, key_of(callees.at[c]));
                LIST_ADD(edges[f], (size_t)(place - functions.at));
            }
        }
    }
    const components parts = components_find(edges, functions.count);
    circle *circles = arena_take(parts.members.count * sizeof *circles);
    for (size_t c = 0; c < parts.members.count; c++) {
        size_t terms = 0;
        for (size_t m = 0; m < parts.members.at[c].count; m++) {
            const size_t f = parts.members.at[c].at[m];
            table_add(found, key_of(functions.at[f]), &circles[c]);
            terms += instructions_of(functions.at[f]).count;
            for (size_t k = 0; k < edges[f].count; k++)
                terms += circles[parts.of[edges[f].at[k]]].terms;
        }
        circles[c].terms = terms < MOST_TERMS ? terms : MOST_TERMS;
    }
    return found;
}

term_graph graph_of_kernels(device_build *build, size_t most_of_call) {
    term_graph all = {build, .most_of_call = most_of_call, .objects = table_new(),
                      .activations = table_new(), .circles = find_circles(build)};
    value_list loops = {0};
    size_t terms = 0;
    for (size_t k = 0; k < build->program->entries.count; k++) {
        const char *name = format(LOOP_PREFIX "%s", build->program->entries.at[k].name);
        LIST_ADD(loops, LLVMGetNamedFunction(build->module, name));
        terms += ((const circle *)table_get(all.circles, key_of(loops.at[k])))->terms;
    }
    if (terms >= MOST_TERMS && most_of_call > LARGE_CALL) all.most_of_call = LARGE_CALL;
    for (size_t k = 0; k < loops.count; k++) activate(&all, loops.at[k], NULL);
    return all;
}
