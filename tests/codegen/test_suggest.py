"""umgen --suggest."""

import re
import unittest

from scratch import UM, Scratch

LIBRARY = """
#include <stdio.h>
typedef struct { int id; char *label; } Item;
struct Vector { double *stor_begin, *stor_end, *end; };
struct Hidden { int *p; };
union Either { int i; Item item; };
typedef struct Shop {
    enum { OPEN } state;
    int nItems, n, weight_count, nbody, nbuffer;
    Item *items, *favourite, *data;
    float *weights, *body_mass, *old_weight, *other, (*xyz)[3];
    void *buffer, *user;
    char *name, **names, *pair[2][2];
    FILE *log, **logs;
    struct Shop *next, *parent;
    struct Hidden *owner;
    struct { Item **start, **top; } stack;
    struct Vector vector;
    union { int number; char *text; void (*call)(void); };
    union Either either;
    long double precise;
    int plain[4], tail[];
} Shop;
extern Shop the_shop;
"""


class Suggest(Scratch):
    def test_a_draft_has_likely_words_and_generates(self) -> None:
        self.write("shop.h", LIBRARY)
        draft = self.generate("--suggest", "shop.h", "Shop")
        self.assertEqual(dict(re.findall(r"^UM_FIELD\((.*?, .*?), (.*)\);", draft, re.M)), {
            "Shop, items": "UM_LEN(nItems)",
            "Shop, favourite": "UM_ONE",
            "Shop, data": "UM_LEN(n)",
            "Shop, weights": "UM_LEN(weight_count)",
            "Shop, body_mass": "UM_LEN(nbody)",
            "Shop, old_weight": "UM_LEN(weight_count)",
            "Shop, other": "UM_LEN(n)",
            "Shop, xyz": "UM_LEN(n)",
            "Shop, buffer": "UM_LEN(nbuffer)",
            "Shop, user": "UM_HOST",
            "Shop, name": "UM_STR",
            "Shop, names": "UM_LEN(n) UM_EACH(UM_STR)",
            "Shop, pair": "UM_EACH(UM_EACH(UM_STR))",
            "Shop, log": "UM_HOST",
            "Shop, logs": "UM_LEN(n) UM_EACH(UM_HOST)",
            "Shop, next": "UM_ONE",
            "Shop, parent": "UM_VIEW",
            "Shop, owner": "UM_VIEW",
            "Shop, stack.start": "UM_LEN(stack.top - stack.start) UM_EACH(UM_ONE)",
            "Shop, stack.top": "UM_VIEW",
            "Shop, text": "UM_IF(0, UM_STR)",
            "Shop, call": "UM_IF(0, )",
            "Shop, either.item.label": "UM_IF(0, UM_STR)",
            "Shop, precise": "UM_HOST",
            "Shop, tail": "UM_LEN(n)",
            "Item, label": "UM_STR",
            "struct Vector, stor_begin": "UM_LEN(end - stor_begin)",
            "struct Vector, stor_end": "UM_VIEW",
            "struct Vector, end": "UM_VIEW",
        })
        self.assertIn("other, UM_LEN(n)); /* or number, nItems, weight_count, nbody,", draft)
        self.write("words.h", draft)
        self.generate("words.h")
        self.assert_compiles("words.um.c")

    def test_fields_that_have_words_are_left_out(self) -> None:
        self.write("lib/x.h", UM + "struct B { int *b; }; struct C { int *c; };\n"
                   "struct A { struct B *said UM_ONE; struct C *host UM_HOST, *device UM_DEVICE;\n"
                   "int *ruled, *left UM_DEFAULT(0); };\nUM_FIELD(struct A, ruled, UM_ONE);\n")
        draft = self.generate("-Ilib", "--suggest", "x.h", "A", "struct B")
        self.assertEqual(draft.split("#pragma once\n\n")[1], (
            "#include <x.h>\n#include <um/um.h>\n\nUM_TYPE(struct A);\nUM_TYPE(struct B);\n\n"
            "UM_FIELD(struct A, left, UM_ONE);\n\nUM_FIELD(struct B, b, UM_ONE);\n"))

    def test_a_system_header_is_included_as_one(self) -> None:
        draft = self.generate("--suggest", "/usr/include/pwd.h", "struct passwd")
        self.assertIn("#include <pwd.h>", draft)
        self.assertIn("UM_FIELD(struct passwd, pw_name, UM_STR);", draft)

    def test_what_is_not_there(self) -> None:
        self.write("shop.h", LIBRARY + "struct Declared;\n")
        errors = self.refuse("--suggest", "shop.h", "Shpo", "Declared")
        self.assertIn("defines no struct or union called 'Shpo'; did you mean 'Shop'?", errors)
        self.assertIn("called 'Declared'", errors)
        self.assertIn("'absent.h' file not found", self.refuse("--suggest", "absent.h", "T"))


if __name__ == "__main__":
    unittest.main()
