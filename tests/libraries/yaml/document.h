/* The sidecar for libyaml's documents. */
#ifndef LIBRARIES_DOCUMENT_H
#define LIBRARIES_DOCUMENT_H

#include <um/um.h>
#include <yaml.h>

/* A stack is live from start to top, and has room up to end. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `stack` is a path. */
#define DOCUMENT_STACK(T, stack, condition)                                                        \
    UM_FIELD(T, stack.start,                                                                       \
             UM_IF(condition, UM_LEN(stack.top - stack.start) UM_CAP(stack.end - stack.start)));   \
    UM_FIELD(T, stack.top, UM_IF(condition, UM_VIEW_OF(stack.start)));                             \
    UM_FIELD(T, stack.end, UM_IF(condition, UM_VIEW_OF(stack.start)))
/* NOLINTEND(bugprone-macro-parentheses) */

UM_TYPE(yaml_document_t);
DOCUMENT_STACK(yaml_document_t, nodes, 1);
UM_FIELD(yaml_document_t, version_directive, UM_ONE);
UM_FIELD(yaml_document_t, tag_directives.start, UM_LEN(tag_directives.end - tag_directives.start));
UM_FIELD(yaml_document_t, tag_directives.end, UM_VIEW_OF(tag_directives.start));
UM_FIELD(yaml_tag_directive_t, *, UM_STR);

UM_FIELD(yaml_node_t, tag, UM_STR);
UM_FIELD(yaml_node_t, data.scalar.value,
         UM_IF(type == YAML_SCALAR_NODE, UM_LEN(data.scalar.length + 1)));
DOCUMENT_STACK(yaml_node_t, data.sequence.items, type == YAML_SEQUENCE_NODE);
DOCUMENT_STACK(yaml_node_t, data.mapping.pairs, type == YAML_MAPPING_NODE);

/* Capitalises node i if it is a scalar. A sequence gets its first item again at its end, and a
 * mapping has its keys and values exchanged. */
UM_KERNEL void document_edit(size_t i, yaml_document_t *document);

#endif
