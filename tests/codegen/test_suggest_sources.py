"""umgen --suggest, given the library's C files."""

import re
import unittest

from scratch import INCLUDE, UMGEN, Drafts

PRELUDE = """#include "x.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define NEW(T, n) ((T *)malloc((n) * sizeof(T)))
"""


class FromSources(Drafts):
    def rules_of(self, header: str, source: str, *more: str) -> dict[str, str]:
        self.write("x.h", "#pragma once\n#include <stddef.h>\n" + header)
        self.write("x.c", PRELUDE + source)
        return self.draft("x.h", *re.findall(r"^struct (\w+) {", header, re.M), "x.c", *more)

    def assert_committed(self, header: str, source: str, words: dict[str, str], *more: str) -> None:
        self.assertEqual(self.rules_of(header, source, *more), words)
        self.generate("draft.h")

    def assert_open(self, header: str, source: str) -> dict[str, str]:
        rules = self.rules_of(header, source)
        self.assertEqual([rule for rule in rules.items() if "UM_TODO" not in rule[1]], [])
        self.assertEqual(len(rules), len(re.findall(r"\*+\w", header)))
        return rules

    def test_lengths_follow_the_allocations(self) -> None:
        self.assert_committed("""
struct Grid { int nx, ny, k, total, n_faces, bytes; double *u, *edges, *pairs, *all, *faces, *g;
              void *raw; float *inner, *rest; };
struct Copy { long a, b; short *p, *q; };
""", """
struct Grid *grid_new(int w, int h, int k, int faces, int bytes) {
    struct Grid *g = calloc(1, sizeof *g);
    if (!g) return NULL;
    size_t size = sizeof(double) * h * w;
    g->u = aligned_alloc(64, size);
    if (!g->u) { g->nx = 0; goto fail; }
    g->edges = NEW(double, w + 1);
    g->pairs = calloc(k * (k - 1) / 2, sizeof *g->pairs);
    g->total = k + h;
    if (posix_memalign((void **)&g->all, 64, (h + k) * sizeof(double))) abort();
    g->faces = malloc(3 * faces * sizeof(double));
    g->g = k ? NEW(double, 3) : NULL;
    g->raw = malloc(bytes > 0 ? bytes : 1);
    g->inner = malloc((w << 1) * sizeof(float) + h * sizeof(float));
    g->rest = &g->inner[2 * w];
    g->nx = w, g->ny = h, g->k = k, g->n_faces = faces, g->bytes = bytes;
    return g;
fail:
    g->ny = 0;
    return NULL;
}
struct Copy make(long a, long b) { return (struct Copy){a, b, NEW(short, a), NEW(short, b - a)}; }
void remake(struct Copy *c, long b) { *c = (struct Copy){.p = NEW(short, b), .a = b}; }
void copy(struct Copy *to, struct Copy *from) { *to = *from; to->p = NEW(short, from->a); }
void share(struct Copy *to, struct Copy *from) { to->q = from->q; }
""", {
            "Grid.u": "UM_LEN(ny * nx)", "Grid.edges": "UM_LEN(nx + 1)",
            "Grid.pairs": "UM_LEN(k * (k - 1) / 2)", "Grid.all": "UM_LEN(total)",
            "Grid.faces": "UM_LEN(3 * n_faces)", "Grid.g": "UM_LEN(3)", "Grid.raw": "UM_LEN(bytes)",
            "Grid.inner": "UM_LEN(ny + 2 * nx)", "Grid.rest": "UM_VIEW_OF(inner)",
            "Copy.p": "UM_LEN(a)", "Copy.q": "UM_LEN(b - a)"})

    def test_allocations_in_other_functions(self) -> None:
        self.write("y.c", PRELUDE + """
static double *helper(int n) { return NEW(double, n + 2); }
double *vector(int n) { double *v = helper(n); if (!v) exit(1); return v; }
struct Part *part_new(void) { return calloc(1, sizeof(struct Part)); }
void take(void **out, size_t bytes) { *out = malloc(bytes); }
""")
        self.assert_committed("""
struct Part { int id; };
struct Whole { int n, m; double *a, *b, *c, *d, *e, *gpu; struct Part *part; char *s, *t, *kind; };
""", """
double *vector(int n);
struct Part *part_new(void);
void take(void **out, size_t bytes), *pool_alloc(void *pool, size_t n, size_t size);
void *checked_malloc(size_t bytes, const char *file, int line);
int cudaMalloc(void **, size_t);
static double *helper(int n) { return NEW(double, 4 * n); }
void init(struct Whole *w, const char *text) {
    w->a = vector(w->n);
    w->b = helper(w->m);
    take((void **)&w->c, w->m * sizeof(double));
    w->d = pool_alloc(NULL, w->n, sizeof(double));
    do { w->e = checked_malloc(w->n * sizeof(double), __FILE__, __LINE__); } while (0);
    cudaMalloc((void **)&w->gpu, 8);
    w->part = part_new();
    w->s = text ? strdup(text) : NULL;
    w->t = malloc(strlen(text) + 1);
    switch (w->n) { case 0: w->kind = "empty"; break; default: w->kind = "full"; }
}
""", {"Whole.a": "UM_LEN(n + 2)", "Whole.b": "UM_LEN(4 * m)", "Whole.c": "UM_LEN(m)",
            "Whole.d": "UM_LEN(n)", "Whole.e": "UM_LEN(n)", "Whole.gpu": "UM_DEVICE",
            "Whole.part": "UM_ONE", "Whole.s": "UM_STR", "Whole.t": "UM_STR",
            "Whole.kind": "UM_STR UM_BORROWED"}, "-s", "y.c")

    def test_rows_and_lengths_in_other_structs(self) -> None:
        self.assert_committed("""
typedef struct { int id; float *w; } Layer;
typedef struct { int cells; } Mesh;
struct Net { int depth, width, *sizes; Layer *layers; float **jagged, **even, **packed, ***cube;
             Mesh *mesh; double *field; };
""", """
static float **matrix(int rows, int columns) {
    float **m = NEW(float *, rows);
    for (int r = 0; r < rows; r++) m[r] = NEW(float, columns);
    return m;
}
void init(struct Net *net, int cells) {
    net->layers = NEW(Layer, net->depth);
    net->sizes = NEW(int, net->depth);
    net->jagged = NEW(float *, net->depth);
    net->cube = NEW(float **, net->width);
    for (int i = 0; i < net->depth; i++) {
        Layer *layer = &net->layers[i];
        layer->w = NEW(float, net->width);
        net->sizes[i] = rand();
        net->jagged[i] = NEW(float, net->sizes[i]);
    }
    net->even = matrix(net->depth, net->width);
    net->packed = NEW(float *, net->depth);
    net->packed[0] = NEW(float, net->depth * net->width);
    int i = 1;
    while (i < net->depth) { net->packed[i] = net->packed[0] + i * net->width; i++; }
    for (i = 0; i < net->width; i++) net->cube[i] = matrix(net->depth, 3);
    net->mesh = NEW(Mesh, 1);
    net->mesh->cells = cells;
    net->field = NEW(double, cells);
}
""", {"Net.sizes": "UM_LEN(depth)", "Net.layers": "UM_LEN(depth)",
            "Net.jagged": "UM_LEN(depth) UM_EACH(UM_LEN(sizes[UM_I]))",
            "Net.even": "UM_LEN(depth) UM_EACH(UM_LEN(width))",
            "Net.packed": "UM_LEN(depth) UM_EACH(UM_LEN(width))",
            "Net.cube": "UM_LEN(width) UM_EACH(UM_LEN(depth) UM_EACH(UM_LEN(3)))",
            "Net.mesh": "UM_ONE", "Net.field": "UM_LEN(mesh->cells)",
            "Layer.w": "UM_LEN(UM_UP(struct Net)->width)"})

    def test_a_simulations_habits(self) -> None:
        self.assert_committed("""
struct Wave { int nx, n_all, bins, mats_total; double *old, *now, *next, *hashed, *mats; };
""", """
void init(struct Wave *w, int n, int is_hashed) {
    w->old = NEW(double, w->nx + 2), w->now = NEW(double, w->nx + 2);
    w->next = NEW(double, w->nx + 2);
    if (is_hashed) { w->bins = n; w->hashed = NEW(double, n); } else w->bins = 0;
    w->mats_total = w->n_all = n;
    w->mats = NEW(double, n);
}
void step(struct Wave *w) { double *t = w->old; w->old = w->now; w->now = w->next; w->next = t; }
""", {"Wave.old": "UM_LEN(nx + 2)", "Wave.now": "UM_LEN(nx + 2)", "Wave.next": "UM_LEN(nx + 2)",
            "Wave.hashed": "UM_LEN(bins)", "Wave.mats": "UM_LEN(mats_total)"})

    def test_other_ways_to_write_it(self) -> None:
        self.assert_committed("""
struct Set { int n_ids, ids[]; };
struct Many { int k, m, n_steps, n_marks; struct { int count; float *at; } part;
              struct { double *bare; }; struct Set *set; char *a, *b, *name; void *library;
              long *p, *q, *r, *s, *t, *u, *v, *steps, *marks, *filled; };
struct Nested { struct { int k; float *at; } in; int spare[2]; };
""", """
enum { EXTRA = 2 };
int unrelated;
void *grow_alloc(void *old, size_t from, size_t to), *dlopen(const char *, int);
void *alloc_aligned(size_t, size_t), *reallocarray(void *, size_t, size_t), release_free(long **);
int asprintf(char **, const char *, ...), cudaMallocHost(void **, size_t);
void *arena_malloc(size_t bytes) { static char all[99]; return all + unrelated++ * bytes; }
static long *deep(int n) { return n > 9 ? deep(n) : NULL; }
void init(struct Many *w, int k, char *given) {
    long *p;
    static const int table[] = {1, 2};
    if (k == 0) k = 1;
    if (k < 0) return; else w->k = k;
    w->part.at = NEW(float, w->part.count);
    w->bare = NEW(double, w->m + EXTRA);
    w->set = malloc(sizeof(struct Set) + k * sizeof(int));
    asprintf(&w->a, "%d", table[k]);
    w->b = strndup(given, 3);
    w->name = malloc(80);
    w->library = dlopen(given, 0);
    if (given) p = realloc(w->p, k * sizeof *p); else p = NEW(long, k);
    w->p = p;
    w->q = grow_alloc(w->q, 4 * sizeof(long), w->m * sizeof(long));
    w->r = alloc_aligned(64, w->m * sizeof(long));
    w->s = reallocarray(w->s, k ? k : 1, sizeof(long));
    cudaMallocHost((void **)&w->t, (w->m - 1) * sizeof(long));
    w->u = NEW(long, w->m >> 1);
    w->v = NEW(long, -k + w->m);
    w->steps = NEW(long, 16), w->steps = NEW(long, w->n_steps);
    w->marks = NEW(long, w->n_marks + 1);
    do p = deep(k--); while (k > 0 && !p);
    release_free(&w->q);
}
void fill(struct Many *w) { w->m = 0; scanf("%d", &w->m); w->filled = NEW(long, w->m); }
void nest(int k) { struct Nested n = {.in.k = k, .in.at = NEW(float, k), .spare[0] = 1}; }
""", {"Set.ids": "UM_LEN(n_ids)", "Many.part.at": "UM_LEN(part.count)",
            "Many.bare": "UM_LEN(m + 2)", "Many.set": "UM_ONE", "Many.a": "UM_STR",
            "Many.b": "UM_STR", "Many.name": "UM_STR", "Many.library": "UM_HOST",
            "Many.p": "UM_LEN(k)", "Many.q": "UM_LEN(m)", "Many.r": "UM_LEN(m)",
            "Many.s": "UM_LEN(k)", "Many.t": "UM_LEN(m - 1)", "Many.u": "UM_LEN(m >> 1)",
            "Many.v": "UM_LEN(m - k)", "Many.steps": "UM_LEN(n_steps)",
            "Many.marks": "UM_LEN(n_marks + 1)", "Many.filled": "UM_LEN(m)",
            "Nested.in.at": "UM_LEN(in.k)"}, "-std=gnu11", "--", "-O2")

    def test_room_is_told_from_length(self) -> None:
        self.assert_committed("""
struct Stack { int used, size; double *at; };
struct Exact { int k, other; int *at; };
struct Named { int n_ids, max_ids; int *ids; };
""", """
void start(struct Stack *s) { s->used = 0; s->size = 8; s->at = NEW(double, 8); }
void push(struct Stack *s, double x) {
    if (s->used == s->size) s->at = realloc(s->at, (s->size *= 2) * sizeof x);
    s->at[s->used++] = x;
}
void add(struct Exact *e) { e->at = realloc(e->at, (e->k + 1) * sizeof(int)); e->at[e->k++] = 0; }
void make(struct Named *n, int most) { n->ids = NEW(int, n->max_ids = most); }
""", {"Stack.at": "UM_LEN(used) UM_CAP(size)", "Exact.at": "UM_LEN(k)",
            "Named.ids": "UM_LEN(n_ids) UM_CAP(max_ids)"})

    def test_allocations_that_mislead_are_left_open(self) -> None:
        rules = self.assert_open("""
struct Hash { int count, size; long *slots; };
struct Ring { int head, size; long *slots; };
struct Chunked { int k, k_max; long *at, *pairs; };
struct Varied { int a, b; long *two, *given, *shifted, *tied, *foreign, *spare, *mistyped,
                *moved, *fetched; };
struct Swapped { int a, b; long *p, *q; };
struct Bytes { int n; void *state, *typed; char *line; };
struct Node { int refs; struct Node *up, *newest, *kid; };
""", """
void hash(struct Hash *h, int n) { h->slots = NEW(long, h->size = n); }
void insert(struct Hash *h, int key) { if (++h->count > h->size) abort(); h->slots[key] = 1; }
void ring(struct Ring *r, int n) { r->slots = NEW(long, r->size = n); }
void put(struct Ring *r) { r->slots[r->head++] = 1; }
void grow(struct Chunked *c) {
    if (c->k % 8 == 0) c->at = realloc(c->at, (c->k + 8) * sizeof(long));
}
void reserve(struct Chunked *c) { c->pairs = NEW(long, 2 * c->k_max); }
void append(struct Chunked *c) { grow(c); c->k++; }
void first(struct Varied *v, struct Hash *other) {
    v->two = NEW(long, v->a);
    v->given = NEW(long, v->a);
    v->shifted = NEW(long, v->a) - 1;
    v->foreign = NEW(long, other->size - 2);
    v->spare = NEW(long, 1000);
    v->mistyped = malloc(v->a * sizeof(int));
    v->moved = NEW(long, v->a);
    v->fetched = NEW(long, v->a);
}
void second(struct Varied *v, long *given, int n, long *fetch(void)) {
    v->two = NEW(long, v->b);
    v->given = given;
    v->moved++;
    v->fetched = fetch();
    v->tied = NEW(long, v->a = v->b = n);
}
void unequal(struct Swapped *s) { s->p = NEW(long, s->a); s->q = NEW(long, s->b); }
void swap(struct Swapped *s) { long *p = s->p; s->p = s->q; s->q = p; }
void bytes(struct Bytes *b, void *(*alloc)(int)) {
    b->state = alloc(b->n);
    b->typed = NEW(double, b->n);
    b->line = malloc(8);
}
struct Node *above(struct Node *child) { return child->up = NEW(struct Node, 1); }
void below(struct Node *node) { node->newest = node->kid = NEW(struct Node, 1); }
""")
        self.assertRegex(rules["Varied.two"], r'^UM_TODO\("UM_LEN\(a\) or UM_LEN\(b\)')
        self.assertRegex(rules["Hash.slots"], r"UM_LEN\(count\) UM_CAP\(size\) or UM_LEN\(size\)")
        self.assertRegex(self.read("draft.h"), r"allocated for other->size - 2 at x.c:\d+ ")

    def test_stores_that_contradict_are_left_open(self) -> None:
        self.assert_open("""
struct Triplets { int nz, nzmax; long *at; };
struct Odd { int a, b, n_ids, odd_x, odd_y; long *ids, *odd, *flagged, *indexed, *out, *one, *view,
             *cursor, *hidden, *ghost; void *either, *opaque; char *mixed, *byte; };
struct Inner { long *at; };
""", """
struct Outer { int n; struct Inner inner; };
void *flags_alloc(size_t size, int flags), produce(long **);
int cudaMalloc(void **, size_t);
void make(struct Triplets *t, int is_packed) {
    t->at = NEW(long, t->nzmax);
    if (is_packed) t->nz = -1;
}
void enter(struct Triplets *t) { t->at[t->nz++] = 1; }
void first(struct Odd *o, int n, long *given) {
    o->ids = NEW(long, o->a);
    o->odd = NEW(long, o->odd_x = o->odd_y = n);
    o->flagged = flags_alloc(sizeof(long), 4);
    o->indexed = NEW(long, 1);
    o->out = NEW(long, o->b);
    o->view = o->one + 1;
    o->cursor = o->ids + n;
    o->hidden = NEW(long, ((struct Outer *)o->opaque)->n);
    o->ghost = NEW(long, o->b + 2);
    o->ghost += 1;
    o->either = strdup("");
    o->mixed = strdup("");
    o->byte = malloc(1);
}
void second(struct Odd *o, long *given) {
    o->indexed[o->a] = 0;
    produce(&o->out);
    o->cursor = given;
    cudaMalloc(&o->either, 8);
    o->mixed = malloc(o->a);
}
void outer(struct Outer *o) { o->inner.at = NEW(long, o->n); }
""")
        self.assertRegex(self.read("draft.h"), "ghost, .* moved within its block at x.c:")

    def test_what_may_not_stay_true_is_left_open(self) -> None:
        self.assert_open("""
struct Later { int a, b, n_marks; double h; long *less, *more, *marks, *real; };
struct Keys { char *name, *title; };
""", """
void init(struct Later *l, int n, struct Keys *k, char *given) {
    l->less = NEW(long, l->a = n), l->a = rand();
    l->more = NEW(long, l->b), l->b *= 2;
    l->marks = NEW(long, l->n_marks + 1), l->n_marks = rand();
    l->real = NEW(long, (size_t)l->h);
    k->name = strdup(given), k->name = given;
    k->title = strdup(given), k->title = "none";
}
""")

    def test_a_cursor_over_two_arrays_is_no_length(self) -> None:
        self.assert_committed("struct Code { int count, k, m; long *check; };\n", """
void init(struct Code *c) { c->check = NEW(long, c->m); }
long next(struct Code *c) { long at = c->check[c->count - c->k]; c->count++; return at; }
""", {"Code.check": "UM_LEN(m)"})

    def test_a_shifted_pointer_is_offered_its_first_index(self) -> None:
        rules = self.assert_open("""
struct Shifted { int n, g, low, n_ids; double *one, *ghosts, *later, *from, *ids, *bytes; };
""", """
void init(struct Shifted *s, int pad) {
    s->one = NEW(double, s->n) - 1;
    s->ghosts = NEW(double, s->n + 2 * s->g) + s->g;
    s->later = NEW(double, s->n + 2), s->later++;
    s->from = NEW(double, s->n) - s->low;
    s->ids = NEW(double, s->n_ids + 2 * pad) + pad;
    s->bytes = (double *)((char *)NEW(double, s->n) + 8);
}
""")
        self.assertEqual({field: words.split('"')[1].split(" or ")[0]
                          for field, words in rules.items() if "UM_FIRST" in words}, {
            "Shifted.one": "UM_FIRST(1) UM_LEN(n)",
            "Shifted.ghosts": "UM_FIRST(-g) UM_LEN(n + 2 * g)",
            "Shifted.later": "UM_FIRST(-1) UM_LEN(n + 2)",
            "Shifted.from": "UM_FIRST(low) UM_LEN(n)"})

    def test_files_that_cannot_be_read(self) -> None:
        self.write("x.h", "struct T { int a, b; float *p; };\n")
        self.write("lacks.c", '#include "config.h"\n')
        self.write("odd.c", PRELUDE + "void f(struct T *t) { t->p = NEW(float, t->b); }\n"
                   "void g(void) { unknown = 1; }\n")
        result = self.execute(UMGEN, INCLUDE, "--suggest", "x.h", "T", "lacks.c", "odd.c")
        self.assertRegex(result.stderr, "warning: the draft does without lacks.c, .*config.h")
        self.assertRegex(result.stderr, "odd.c:7:.* may miss allocations in this file: .*unknown")
        self.assertIn("UM_FIELD(struct T, p, UM_LEN(b)); /* allocated at odd.c:6 */", result.stdout)
        self.assertIn("cannot read absent.c", self.refuse("--suggest", "x.h", "T", "absent.c"))


if __name__ == "__main__":
    unittest.main()
