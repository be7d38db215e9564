"""umgen --suggest, from headers alone."""

import re
import unittest

from scratch import UM, Drafts

NAMED = """
#include <stdio.h>
typedef struct { int id; const char *title; } Item;
typedef struct { unsigned mNumVertices; float (*mVertices)[3]; } aiMesh;
typedef struct Node {
    struct Node *next, **children;
    unsigned n_children, mNumMeshes, weight_count, weights_capacity, numberOfEntries;
    aiMesh **mMeshes;
    float *weights;
    Item *entry;
    size_t key_len, blob_size, nnames;
    unsigned char *key;
    void *blob;
    char *file_name, **names, *labels[2][2];
    FILE *log;
    struct { double *stor_begin, *stor_end, *end; } vector;
    struct { Item *start, *end, *top; } stack;
    struct { int *begin, *end; } range;
    struct { int n; float *values; } row;
    enum { VALUE_NONE, VALUE_NUMBER, VALUE_TEXT, VALUE_CALL } kind;
    union { int number; char *text; void (*call)(void); };
    long double precise;
    int plain[4], n_marks, marks[];
} Node;
"""

# Each pointer has a neighbour that looks like its length, or a name that looks like a word.
MISLEADING = """
typedef struct Link { struct Link *next; } Link;
typedef struct { int n; float *values; } FloatVector;
typedef struct { int id; } Cell;
struct Opaque;
struct Sparse { int n_rows, n_cols, nnz, *rows, *cols; };
struct Flat { int n_points, n_triangles; double *points; int *triangles; };
struct Bytes { size_t samples_size; float *samples; int n_items; void *items; };
struct Text { char *name; int name_len; };
struct Slice { const char *str; size_t len; };
struct Listed { int n_links, n_weights; Link *links; FloatVector *weights; };
struct Grid { int nx, ny, n_cells; Cell **cells; double *x; };
struct Edge { Cell *start, *end, *cell; struct Edge *prev, *parent; };
struct Twice { int n_ids, id_count, *ids; };
struct Square { int n; double *a; };
struct Block { size_t size; double *data; };
struct Handles { struct Opaque *handle; void *user; };
struct Carved { void *arena; int n_ids, *ids; };
struct Socket { unsigned addrlen; Cell *addr; size_t worksize; void *work; char *string; };
struct Old { int n; short items[1]; };
struct Shared { enum { STRING, SYMBOL, INTEGER } kind; union { char *string; int integer; }; };
struct Untagged { union Either { int i; struct Named { char *name; } named; } either; };
"""


class Suggest(Drafts):
    def test_names_that_match_are_committed_to_and_generate(self) -> None:
        self.write("x.h", NAMED)
        self.assertEqual(self.draft("x.h", "Node"), {
            "Node.next": "UM_ONE",
            "Node.children": "UM_LEN(n_children) UM_EACH(UM_ONE)",
            "Node.mMeshes": "UM_LEN(mNumMeshes) UM_EACH(UM_ONE)",
            "Node.weights": "UM_LEN(weight_count) UM_CAP(weights_capacity)",
            "Node.entry": "UM_LEN(numberOfEntries)",
            "Node.key": "UM_LEN(key_len)",
            "Node.blob": "UM_LEN(blob_size)",
            "Node.file_name": "UM_STR",
            "Node.names": "UM_LEN(nnames) UM_EACH(UM_STR)",
            "Node.labels": "UM_EACH(UM_EACH(UM_STR))",
            "Node.log": "UM_HOST",
            "Node.vector.stor_begin": "UM_LEN(vector.end - vector.stor_begin) "
                                      "UM_CAP(vector.stor_end - vector.stor_begin)",
            "Node.vector.stor_end": "UM_VIEW_OF(vector.stor_begin)",
            "Node.vector.end": "UM_VIEW_OF(vector.stor_begin)",
            "Node.stack.start": "UM_LEN(stack.top - stack.start) UM_CAP(stack.end - stack.start)",
            "Node.stack.end": "UM_VIEW_OF(stack.start)",
            "Node.stack.top": "UM_VIEW_OF(stack.start)",
            "Node.range.begin": "UM_LEN(range.end - range.begin)",
            "Node.range.end": "UM_VIEW_OF(range.begin)",
            "Node.row.values": "UM_LEN(row.n)",
            "Node.text": "UM_IF(kind == VALUE_TEXT, UM_STR)",
            "Node.call": "UM_IF(kind == VALUE_CALL,)",
            "Node.precise": "UM_HOST",
            "Node.marks": "UM_LEN(n_marks)",
            "aiMesh.mVertices": "UM_LEN(mNumVertices)",
            "Item.title": "UM_STR UM_BORROWED",
        })
        self.generate("draft.h")
        self.assert_compiles("draft.um.c")

    def test_names_that_mislead_are_left_open(self) -> None:
        self.write("x.h", MISLEADING)
        rules = self.draft("x.h", *re.findall(r"^struct (\w+) {", MISLEADING, re.M))
        self.assertEqual({field for field in rules if not rules[field].startswith("UM_TODO(")},
                         {"Link.next", "FloatVector.values"})
        self.assertEqual(len(rules), 32)
        errors = self.refuse("draft.h")
        self.assertEqual(errors.count(" is not settled; "), 30)

    def test_a_placeholder_fails_the_build_with_its_candidates(self) -> None:
        self.write("x.h", "struct T { int flags, n, n_body; float *body_mass; };\n")
        self.draft("x.h", "T")
        self.assertRegex(self.refuse("draft.h"), (
            r"^draft.h:9:\d+: error: struct T.body_mass is not settled; put its words in place of "
            r'UM_TODO: "UM_LEN\(n_body\) or UM_LEN\(n\) or UM_ONE"\n'))
        self.write("draft.h", re.sub(r'UM_TODO\(".*"\)', "UM_LEN(n_body)", self.read("draft.h")))
        self.generate("draft.h")

    def test_an_error_suggests_a_word_only_where_a_draft_would(self) -> None:
        self.write("x.h", UM + "struct T { int n, n_ids, *ids, *other; };\nUM_TYPE(struct T);\n")
        self.assertEqual(re.findall(r"error: .*, (\w+), words\)(.*)", self.refuse("x.h")),
                         [("ids", "; perhaps UM_LEN(n_ids)"), ("other", "")])

    def test_fields_that_have_words_are_left_out(self) -> None:
        self.write("lib/x.h", UM + "struct B { char *name; }; struct C { int *c; };\n"
                   "struct A { struct B *said UM_ONE; struct C *host UM_HOST, *device UM_DEVICE;\n"
                   "char *ruled, *path UM_DEFAULT(0); };\nUM_FIELD(struct A, ruled, UM_ONE);\n")
        draft = self.generate("-Ilib", "--suggest", "x.h", "A", "struct B")
        self.assertEqual(draft.split("#pragma once\n\n")[1], (
            "#include <x.h>\n#include <um/um.h>\n\nUM_TYPE(struct A);\nUM_TYPE(struct B);\n\n"
            "UM_FIELD(struct A, path, UM_STR);\n\nUM_FIELD(struct B, name, UM_STR);\n"))

    def test_a_system_header_is_included_as_one(self) -> None:
        draft = self.generate("--suggest", "/usr/include/pwd.h", "struct passwd")
        self.assertIn("#include <pwd.h>", draft)
        self.assertIn("UM_FIELD(struct passwd, pw_name, UM_STR);", draft)

    def test_what_is_not_there(self) -> None:
        self.write("x.h", NAMED + "struct Declared;\n")
        errors = self.refuse("--suggest", "x.h", "Ndoe", "Declared")
        self.assertIn("defines no struct or union called 'Ndoe'; did you mean 'Node'?", errors)
        self.assertIn("called 'Declared'", errors)
        self.assertIn("'absent.h' file not found", self.refuse("--suggest", "absent.h", "T"))


if __name__ == "__main__":
    unittest.main()
