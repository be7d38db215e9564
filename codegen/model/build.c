/* From the rules and kernels to all that they reach. */
#include "base/strings.h"
#include "model/describe.h"

/* A type goes by the name that its UM_TYPE uses. */
static void name_type(const source *from, const rule *naming) {
    if (type_category(naming->type) != CATEGORY_RECORD) return;
    record_notes *notes = source_notes(from, naming->type);
    if (notes->types.at[0] != naming) return;
    notes->name = naming->head->text;
    notes->align = clang_Type_getAlignOf(naming->type);
}

static void add_type(model *into, const rule *described) {
    const word *head = described->head;
    CXType type = clang_getCanonicalType(described->type);
    category what = type_category(type);
    const char *refusal = NULL;
    if (!type_is_complete(type))
        refusal = "is not defined; include the header that defines it";
    else if (what == CATEGORY_ARRAY || what == CATEGORY_FUNCTION)
        refusal = "is an array or a function; describe its element, or a pointer to it";
    else if (what != CATEGORY_RECORD && described->words.count > 0)
        refusal = "is not a struct or union, so it takes no words";
    if (refusal) {
        report_error(head->where, "UM_TYPE: %s %s", head->written, refusal);
        return;
    }
    /* Like a parameter, a root that is a pointer needs no word. */
    site at = {into,
               head->text,
               head->where,
               format("(*(__typeof__(%s) *)0)", head->text),
               head->text,
               .is_parameter = true,
               .is_behind_pointer = true};
    describe_value(at, type, (word_list){0});
}

model *model_build(const source *from) {
    model *built = COPY(&((model){.source = from,
                                  .roots = table_new(),
                                  .leaves = table_new(),
                                  .visits = table_new(),
                                  .signatures = table_new()}));
    for (size_t k = 0; k < from->fields.count; k++) rule_check_path(from->fields.at[k]);
    for (size_t k = 0; k < from->types.count; k++) name_type(from, from->types.at[k]);
    for (size_t k = 0; k < from->types.count; k++) add_type(built, from->types.at[k]);
    describe_kernels(built);

    /* The list grows meanwhile, so a long chain of pointers needs no deep recursion. */
    for (size_t k = 0; k < built->records.count; k++) {
        record *next = built->records.at[k];
        if (!next->is_built) record_build(built, next, (path_rules){0}, 0);
    }
    model_settle_macros(built);
    expressions_translate(built);
    model_mark_unread(built);
    model_settle(built);
    model_connect(built);
    if (report_has_errors()) unit_report_unread_types(from->whole);
    return built;
}
