#include "document.um.h"

UM_KERNEL void document_edit(size_t i, yaml_document_t *document) {
    yaml_node_t *node = &document->nodes.start[i];
    if (node->type == YAML_SCALAR_NODE) {
        yaml_char_t *text = node->data.scalar.value;
        for (size_t k = 0; k < node->data.scalar.length; k++)
            if (text[k] >= 'a' && text[k] <= 'z') text[k] = (yaml_char_t)(text[k] - 'a' + 'A');
    } else if (node->type == YAML_SEQUENCE_NODE) {
        const yaml_node_item_t *first = node->data.sequence.items.start;
        if (node->data.sequence.items.top > first &&
            node->data.sequence.items.top < node->data.sequence.items.end)
            *node->data.sequence.items.top++ = *first;
    } else {
        for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top; pair++) {
            const yaml_node_pair_t exchanged = {pair->value, pair->key};
            *pair = exchanged;
        }
    }
}
