/* Tarjan's algorithm. */
#include "model/components.h"

typedef struct vertex {
    size_t order, lowest; /* from 1; 0 until it is visited */
    size_t next_edge, parent;
    bool is_placed;
} vertex;

typedef struct search {
    const vertex_list *edges;
    vertex *vertices;
    size_t *waiting, waiting_count, visited_count;
    components found;
} search;

static void enter(search *in, size_t v, size_t parent) {
    in->visited_count++;
    in->vertices[v] = (vertex){in->visited_count, in->visited_count, .parent = parent};
    in->waiting[in->waiting_count++] = v;
}

static void place_component(search *in, size_t root) {
    vertex_list members = {0};
    size_t v;
    do {
        v = in->waiting[--in->waiting_count];
        in->vertices[v].is_placed = true;
        in->found.of[v] = in->found.members.count;
        LIST_ADD(members, v);
    } while (v != root);
    LIST_ADD(in->found.members, members);
}

static void search_from(search *in, size_t start) {
    enter(in, start, start);
    for (size_t v = start; !in->vertices[start].is_placed;) {
        vertex *here = &in->vertices[v];
        if (here->next_edge == in->edges[v].count) {
            if (here->lowest == here->order) place_component(in, v);
            v = here->parent;
            continue;
        }
        size_t w = in->edges[v].at[here->next_edge];
        const vertex *there = &in->vertices[w];
        if (there->order == 0) {
            enter(in, w, v); /* the edge is taken again on the way back */
            v = w;
            continue;
        }
        if (!there->is_placed && there->lowest < here->lowest) here->lowest = there->lowest;
        here->next_edge++;
    }
}

components components_find(const vertex_list *edges, size_t count) {
    search in = {edges, arena_take(count * sizeof(vertex)), arena_take(count * sizeof(size_t)),
                 .found.of = arena_take(count * sizeof(size_t))};
    for (size_t v = 0; v < count; v++)
        if (in.vertices[v].order == 0) search_from(&in, v);
    return in.found;
}
