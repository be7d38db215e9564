/* libyaml: tagged unions, and stacks with three pointers. */
#include <string.h>

#include "document.um.h"
#include "libraries/copies.h"

#define DIRECTIVES "%YAML 1.1\n%TAG !u! tag:example.org,2020:\n---\n"

static const char before[] = DIRECTIVES "{name: !u!id \"nul\\0inside\", none: [], empty: {},\n"
                                        " cells: [&first {x: one}, [two, three]], again: *first}\n";
static const char after[] =
    DIRECTIVES "{!u!id \"NUL\\0INSIDE\": NAME, []: NONE, {}: EMPTY,\n"
               " [&first {ONE: X}, [&two TWO, THREE, *two], *first]: CELLS, *first : AGAIN}\n";

static yaml_document_t parse(const char *text) {
    yaml_parser_t parser;
    yaml_document_t document;
    cr_assert(yaml_parser_initialize(&parser));
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    cr_assert(yaml_parser_load(&parser, &document), "%s", parser.problem);
    yaml_parser_delete(&parser);
    return document;
}

static void assert_same_node(yaml_document_t *got, int got_id, yaml_document_t *want, int want_id) {
    const yaml_node_t *a = ASSERT_MADE(yaml_document_get_node(got, got_id));
    const yaml_node_t *b = ASSERT_MADE(yaml_document_get_node(want, want_id));
    cr_assert_eq(a->type, b->type);
    cr_assert_str_eq((const char *)a->tag, (const char *)b->tag);
    if (a->type == YAML_SCALAR_NODE) {
        cr_assert_eq(a->data.scalar.length, b->data.scalar.length);
        cr_assert_arr_eq(a->data.scalar.value, b->data.scalar.value, b->data.scalar.length + 1);
    } else if (a->type == YAML_SEQUENCE_NODE) {
        const yaml_node_item_t *item = a->data.sequence.items.start;
        for (const yaml_node_item_t *other = b->data.sequence.items.start;
             other < b->data.sequence.items.top; item++, other++)
            assert_same_node(got, *item, want, *other);
        cr_assert_eq(item, a->data.sequence.items.top);
    } else {
        const yaml_node_pair_t *pair = a->data.mapping.pairs.start;
        for (const yaml_node_pair_t *other = b->data.mapping.pairs.start;
             other < b->data.mapping.pairs.top; pair++, other++) {
            assert_same_node(got, pair->key, want, other->key);
            assert_same_node(got, pair->value, want, other->value);
        }
        cr_assert_eq(pair, a->data.mapping.pairs.top);
    }
}

CopyTest(yaml, an_edit_of_every_kind_of_node_equals_the_parsed_result) {
    yaml_document_t document = parse(before), expected = parse(after);
    yaml_document_t *copy = COPY(kind, &document);
    RUN(document_edit, (size_t)(document.nodes.top - document.nodes.start), copy);
    yaml_document_t *edited = EDITED(kind, copy, &document);
    if (kind != MIRROR) yaml_document_delete(&document);

    assert_same_node(edited, 1, &expected, 1);
    cr_assert_eq(edited->version_directive->minor, 1);
    cr_assert_str_eq((const char *)edited->tag_directives.end[-1].prefix, "tag:example.org,2020:");
    DELETE(copy);
    if (kind == MIRROR) yaml_document_delete(&document);
    yaml_document_delete(&expected);
}
