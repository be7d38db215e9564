/* Sums an inventory up by type and site, and prints it. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "leaks/inventory.h"

/* The blocks that are alike, under roots that are alike. */
typedef struct line {
    const leak *root, *block;
    size_t count, bytes;
    size_t family_bytes; /* of those roots and all that they own */
} line;

static int order(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static const char *noun_of(const leak *block) {
    if (block->role == ROLE_CLONE) return "clone";
    return block->role == ROLE_MIRROR ? "mirror" : "block";
}

static int compare_kinds(const leak *a, const leak *b) {
    int difference = strcmp(a->site.file, b->site.file);
    if (!difference) difference = order((size_t)a->site.line, (size_t)b->site.line);
    if (!difference) difference = strcmp(a->type->name, b->type->name);
    return difference ? difference : strcmp(noun_of(a), noun_of(b));
}

static bool is_of_roots(const line *asked) {
    return asked->block == asked->root;
}

static int compare_families(const line *a, const line *b) {
    const int difference = compare_kinds(a->root, b->root);
    return difference ? difference : is_of_roots(b) - is_of_roots(a);
}

static int alike_together(const void *left, const void *right) {
    const line *a = left, *b = right;
    const int difference = compare_families(a, b);
    return difference ? difference : compare_kinds(a->block, b->block);
}

static int largest_first(const void *left, const void *right) {
    const line *a = left, *b = right;
    int difference = order(b->family_bytes, a->family_bytes);
    if (!difference) difference = compare_families(a, b);
    if (!difference) difference = order(b->bytes, a->bytes);
    return difference ? difference : compare_kinds(a->block, b->block);
}

/* Returns how many lines are left. */
static size_t merge_alike(line *lines, size_t count) {
    qsort(lines, count, sizeof *lines, alike_together);
    line *last = lines;
    for (const line *next = lines + 1; next < lines + count; next++) {
        if (alike_together(last, next) != 0) {
            *++last = *next;
        } else {
            last->count++;
            last->bytes += next->bytes;
        }
    }
    return (size_t)(last - lines) + 1;
}

/* Each family's lines lie together, with that of its roots first. Returns the sum of all. */
static size_t sum_families(line *lines, size_t count) {
    size_t total = 0;
    for (size_t first = 0, end; first < count; first = end) {
        size_t bytes = lines[first].bytes;
        for (end = first + 1; end < count && !is_of_roots(&lines[end]); end++)
            bytes += lines[end].bytes;
        for (size_t i = first; i < end; i++) lines[i].family_bytes = bytes;
        total += bytes;
    }
    return total;
}

static void add_line(const line *shown, text *out) {
    const leak *block = shown->block;
    text_add(out, "%s%zu %s%s of %s from %s:%d: ", is_of_roots(shown) ? "  " : "    ", shown->count,
             noun_of(block), shown->count == 1 ? "" : "s", block->type->name, block->site.file,
             block->site.line);
    text_add_size(out, shown->bytes);
    if (is_of_roots(shown) && shown->family_bytes > shown->bytes) {
        text_add(out, ", and ");
        text_add_size(out, shown->family_bytes - shown->bytes);
        text_add(out, " owned");
    }
    text_add(out, "\n");
}

um_status inventory_print(inventory *all, FILE *stream) {
    if (all->count == 0) return UM_OK;
    line *lines = calloc(all->count, sizeof *lines);
    if (!lines) return fail_no_memory();
    for (size_t i = 0; i < all->count; i++) {
        leak *block = &all->at[i];
        lines[i] =
            (line){.root = leak_root(block), .block = block, .count = 1, .bytes = block->size};
    }
    const size_t count = merge_alike(lines, all->count);
    const size_t total = sum_families(lines, count);
    qsort(lines, count, sizeof *lines, largest_first);

    text out = {0};
    text_add(&out, "um: %zu live block%s, ", all->count, all->count == 1 ? "" : "s");
    text_add_size(&out, total);
    text_add(&out, "\n");
    for (size_t i = 0; i < count; i++) add_line(&lines[i], &out);
    (void)fputs(text_chars(&out), stream);
    const bool is_cut = out.is_cut;
    text_release(&out);
    free(lines);
    return is_cut ? fail_no_memory() : UM_OK;
}
