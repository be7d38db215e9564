#include "harness/graphs.h"

#include <stdlib.h>
#include <string.h>

static Visit host_visit;
static Visit *device_visit;

int *fill(int *values, long count) {
    static int next = 1;
    for (long k = 0; k < count; k++) values[k] = next++;
    return values;
}

int *ints(long count) {
    return fill(TAKE(int, count), count);
}

char *text_of(const char *text) {
    const size_t size = strlen(text) + 1;
    return memcpy(TAKE(char, size), text, size);
}

Row row_of(int n) {
    return (Row){.n = n, .v = ints(n)};
}

Row *rows_of(int count) {
    Row *rows = TAKE(Row, count);
    for (int k = 0; k < count; k++) {
        rows[k].n = 2 + k % 7;
        rows[k].v = ints(rows[k].n);
    }
    return rows;
}

Table *table_of(int rows) {
    Table *table = TAKE(Table, 1);
    table->n = rows;
    table->rows = rows_of(rows);
    return table;
}

Node *list_of(int length) {
    Node *head = NULL;
    Node **link = &head;
    for (int k = 0; k < length; k++) {
        *link = TAKE(Node, 1);
        (*link)->value = k;
        link = &(*link)->next;
    }
    return head;
}

Tree *tree_of(int levels) {
    const size_t count = ((size_t)1 << levels) - 1;
    Tree **nodes = ASSERT_MADE(calloc(count, sizeof(Tree *)));
    for (size_t k = 0; k < count; k++) {
        Tree *node = nodes[k] = TAKE(Tree, 1);
        fill(&node->key, 1);
        if (k == 0) continue;
        node->parent = nodes[(k - 1) / 2];
        *(k % 2 ? &node->parent->left : &node->parent->right) = node;
    }
    Tree *root = nodes[0];
    free(nodes);
    return root;
}

Stack *stack_of(long n, long room) {
    Stack *stack = TAKE(Stack, 1);
    *stack = (Stack){.n = n, .room = room, .v = ints(room)};
    return stack;
}

Visit *host_visit_begin(int add) {
    host_visit = (Visit){.add = add};
    return &host_visit;
}

uint64_t host_visit_end(void) {
    return host_visit.hash;
}

Visit *device_visit_begin(int add) {
    device_visit = ASSERT_MADE(um_new(Visit, .add = add));
    return device_visit;
}

uint64_t device_visit_end(void) {
    const uint64_t hash = device_visit->hash;
    ASSERT_OK(um_delete(device_visit));
    return hash;
}

bool is_aligned(const void *address, size_t align) {
    return (uintptr_t)address % align == 0;
}
