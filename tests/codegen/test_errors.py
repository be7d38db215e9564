"""What umgen refuses in a header, and in what words. Each test is one run."""

import unittest

from scratch import INCLUDE, UM, UMGEN, Scratch


class Errors(Scratch):
    def test_an_error_reads_like_a_compilers(self) -> None:
        self.write("x.h", UM + "typedef struct {\n\tint n;\n\t/* é */ float *data;\n} Cell;\n"
                   "UM_TYPE(Cell);\n")
        self.assertEqual(self.refuse("x.h"), (
            "x.h:4:18: error: Cell.data is a pointer with no word; add UM_ONE, UM_LEN(n), UM_STR, "
            "UM_UNTIL(c), UM_VIEW, UM_HOST or UM_DEVICE after it, or in UM_FIELD(Cell, data, words)"
            "; perhaps UM_LEN(n)\n"
            "    4 | \t/* é */ float *data;\n"
            "      | \t               ^\n"))

    def test_errors_come_in_the_order_of_the_lines(self) -> None:
        self.write("x.h", UM + "struct B { int *b UM_LEN(z); };\n"
                   "struct A { int *a; struct B *next UM_ONE; };\nUM_TYPE(struct A);\n")
        self.assertRegex(self.refuse("x.h"), r"(?s)x.h:2:19: .*x.h:3:17: .*umgen: 2 errors")

    def test_a_missing_word(self) -> None:
        self.assert_errors("""
struct Unreached { int *a; long double b; char *c UM_LEN(nothing) UM_AS(Nothing); };
struct Viewed { int *a; };
struct Reached { char *name; }; //! struct Reached.name is a pointer with no word
typedef struct {
    int n_rows;
    float **rows; //! perhaps UM_LEN(n_rows)
    float **inner UM_LEN(n_rows); //! T.inner[]: these elements are pointers with no word
    char *fixed[3]; //! T.fixed[]: these elements
    int *only_default UM_DEFAULT(0); //! T.only_default is a pointer with no word
    int *only_if UM_IF(n_rows); //! T.only_if is a pointer with no word
    struct Viewed *view UM_VIEW, *host UM_HOST;
    struct Reached *reached UM_ONE;
    struct { struct _IO_FILE *handle; } part; //! UM_FIELD(T, part.handle, words); perhaps UM_HOST
    char tail[]; //! T.tail is a trailing array with no word; give its length with UM_LEN
} T;
UM_TYPE(T);
""")

    def test_words_that_contradict(self) -> None:
        self.assert_errors("""
typedef struct {
    int n;
    int *a UM_ONE UM_LEN(n); //! T.a: UM_ONE and UM_LEN(n) contradict each other
    int *b UM_LEN(1) UM_LEN(2); //! UM_LEN(1) and UM_LEN(2) contradict
    int *c UM_ONE UM_CAP(n); //! UM_CAP does not go with UM_ONE
    int *d UM_VIEW UM_ALLOC; //! UM_ALLOC does not go with UM_VIEW
    int *e UM_HOST UM_BORROWED; //! UM_BORROWED does not go with UM_HOST
    int *f UM_ONE UM_BORROWED UM_ALLOC; //! UM_BORROWED and UM_ALLOC contradict
    int *from_one UM_FIRST(1) UM_LEN(n);
    int *one UM_FIRST(1) UM_ONE; //! UM_FIRST does not go with a pointer that has no UM_LEN
    int in_place[2] UM_FIRST(1); //! that starts at 0
    char *g UM_STR UM_ALLOC; //! add UM_CAP(n)
    char *h UM_UNTIL(!UM_IT) UM_ALLOC; //! cannot tell the room of UM_UNTIL
    char *fine UM_STR UM_ALLOC UM_CAP(n);
    void *shapeless UM_IF(n, UM_UNTIL(n)); //! UM_UNTIL leads to void
    int *i UM_HOST UM_IF(n, UM_ONE); //! or give each a UM_IF of its own
    int j UM_DEFAULT(1) UM_DEFAULT(2); //! UM_DEFAULT is given twice
    int *k UM_LEN(n) UM_CAP(1) UM_CAP(2); //! UM_CAP(1) and UM_CAP(2) contradict
    char *l UM_ONE; //! T.l: UM_STR and UM_ONE contradict
    int *repeated UM_ONE;
} T;
UM_TYPE(T);
UM_FIELD(T, l, UM_STR);
UM_FIELD(T, repeated, UM_ONE);
UM_FIELD(T, repeated, UM_ONE);
""")

    def test_words_that_do_not_suit_the_type(self) -> None:
        self.assert_errors("""
struct Tailed { int n; char bytes[1] UM_LEN(n); };
typedef struct {
    int n UM_LEN(2); //! UM_LEN does not go with int, which is no pointer or array
    char *names[2] UM_STR; //! write UM_EACH(words) //! these elements
    int fixed[4] UM_LEN(n) UM_CAP(4); //! its size is its room
    void (*f)(void) UM_ONE; //! does not go with a function pointer
    int *wide UM_STR; //! UM_STR leads to int, which is no char
    float *real UM_STR; //! which is no char
    void *one UM_ONE; //! say what it is with UM_AS(T)
    struct Opaque *opaque UM_ONE; //! struct Opaque, which is not defined here
    void *as UM_ONE UM_AS(Missing); //! UM_AS(Missing) names no type
    void *value UM_ONE UM_AS(3); //! UM_AS(3) names no type
    void *broken UM_ONE UM_AS(int; int); //! names no type
    int bits : 3 UM_HOST; //! a bit-field takes only
    long double x; //! T.x is a long double, which device code lacks
    long double *xs UM_LEN(n); //! T.xs[] is a long double
    _Complex long double z; //! which device code lacks
    int (*open)[] UM_ONE; //! which is not defined here
    struct Tailed middle; //! must be the last field
    struct Tailed several[2]; //! cannot lie in an array
    int *a UM_IF(n, UM_ONE UM_DEFAULT(0)); //! it cannot stand in UM_IF
    int b UM_INIT(f); //! give it in UM_TYPE
    int c UM_KERNEL; //! it starts a declaration
    struct { int d; } UM_HOST; //! an anonymous struct or union takes only
    char rest[] UM_HOST; //! has no size
} T;
UM_TYPE(T);
struct Buried { struct { int n; char bytes[] UM_LEN(n); }; int after; }; //! of no fixed size
UM_TYPE(struct Buried);
""")

    def test_words_in_the_wrong_place(self) -> None:
        self.assert_errors("""
typedef char *text UM_STR; //! UM_STR cannot stand on a typedef
extern int *global UM_ONE; //! on a variable
int *make(void) UM_ONE; //! on a function
struct S { int n; } UM_INIT(make); //! on a struct or union
struct Other { int n __attribute__((annotate("um"), annotate("a\\nb\\nc\\nd"), aligned(8))); };
UM_TYPE(struct Other);
""")

    def test_a_union_needs_conditions(self) -> None:
        self.assert_errors("""
struct Text { char *bytes UM_STR; };
union Named { int i; char *s UM_STR; }; //! union Named.s is in a union
union Ruled { int i; char *s; };
typedef struct {
    int kind;
    union {
        int number, numbers[2];
        char *title; //! perhaps UM_IF(condition, UM_STR)
        char *worded UM_STR; //! T.u.worded is in a union
        void (*function)(void); //! put its words in UM_IF
        struct Text text; //! T.u.text is in a union
        struct Text fine UM_IF(kind == 1);
        struct { union { int *again UM_ONE; }; } arm UM_IF(kind == 2); //! is in a union
    } u;
    union { char *any; } hidden UM_HOST;
    union Named named;
    union Ruled ruled;
} T;
UM_TYPE(T);
UM_FIELD(T, ruled.s, UM_IF(kind == 3, UM_STR));
""")

    def test_rules_for_what_is_not_there(self) -> None:
        self.assert_errors("""
typedef struct { int count, list[2]; struct { int x; } in, *out UM_HOST; } T;
UM_FIELD(T, cuont, UM_DEFAULT(1)); //! T has no field 'cuont'; did you mean 'count'?
UM_FIELD(T, in.unheard_of, UM_DEFAULT(1)); //! T.in has no field 'unheard_of'
UM_FIELD(T, out.x, UM_DEFAULT(1)); //! T.out is a pointer, which a path cannot follow
UM_FIELD(T, count.x, UM_DEFAULT(1)); //! T.count is not a struct or union
UM_FIELD(T, list[0], UM_DEFAULT(1)); //! a path is names joined by dots
UM_FIELD(T, *.x, UM_HOST); //! has no field '*'
UM_FIELD(T, count); //! no words are given for T.count
UM_FIELD(struct Absent, x, UM_ONE); //! struct Absent is not defined
UM_FIELD(int, x, UM_ONE); //! int is not a struct or union
UM_TYPE(struct Absent); //! struct Absent is not defined
UM_TYPE(T[2]); //! is an array or a function
UM_TYPE(void(void)); //! is an array or a function
UM_TYPE(int, UM_INIT(f)); //! takes no words
UM_TYPE(T, UM_ONE); //! UM_TYPE takes only UM_INIT and UM_FINI
""")

    def test_unknown_names(self) -> None:
        self.assert_errors("""
typedef struct {
    int count;
    int *a UM_LEN(cont); //! T.a: unknown name 'cont' in UM_LEN(cont); did you mean 'count'?
    int *b UM_LEN(elsewhere); //! reach other structs with UM_UP(T)
    int *c UM_LEN(measure(count)); //! unknown name 'measure'
    int *d UM_LEN(UM_IT); //! only UM_UNTIL has it
    int **e UM_LEN(UM_I) UM_EACH(UM_LEN(UM_I + UM_J)); //! in a UM_EACH //! in a second UM_EACH
    int *f UM_LEN(UM_N); //! only a kernel's parameters
    int g UM_DEFAULT(count); //! a default sees no fields
    int h UM_DEFAULT(elsewhere); //! declare it in a header
    int i UM_DEFAULT(UM_CONTEXT(T)->count); //! a default sees no other struct
    struct { int *j UM_LEN(counts); } in; //! did you mean 'count'?
    int *k UM_LEN(UM_SELF->missing); //! no member named 'missing'
} T;
UM_TYPE(T, UM_INIT(absent)); //! declare the function in a header
""")

    def test_expressions_of_the_wrong_kind(self) -> None:
        self.assert_errors("""
struct P { int x; };
static int own, owns[2];
extern _Thread_local int mine;
static const int fixed[2][2] = {{1}};
typedef struct {
    int n;
    float real;
    struct P p;
    int *a UM_LEN(real); //! UM_LEN(real) gives float, and must give an integer
    int *from_half UM_FIRST(0.5) UM_LEN(n); //! must give an integer
    int *last UM_VIEW_OF(from_half); //! write UM_VIEW_OF(&from_half[first])
    int *b UM_LEN(n) UM_CAP(a + 1); //! must give an integer
    int *c UM_VIEW_OF(n); //! must give a pointer
    int *d UM_IF(p, UM_ONE); //! must give a condition
    int *e UM_IF((void)0, UM_ONE); //! must give a condition
    int *f UM_IF(n = 1, UM_ONE); //! changes a field
    int *g UM_LEN(n++); //! changes a field
    int *h UM_LEN(p.x += 2); //! changes a field
    int *v UM_LEN(own); //! reads a static variable
    int *tls UM_LEN(mine); //! reads a thread-local variable
    int *w UM_LEN(fixed[0][0] + sizeof owns);
    int *i UM_LEN(); //! the argument of UM_LEN is empty
    int *j UM_LEN(n +); //! expected expression
    int *k UM_LEN(n, n); //! must be a single expression
    int l UM_DEFAULT(1; int injected); //! must be a single expression
    int *m UM_LEN(a[n); //! brackets that do not match
    int *o UM_LEN(n }); //! brackets that do not match
    int *q UM_LEN(n %> 1); //! digraph
    int *r UM_LEN(*UM_UP(int)); //! asks for int, which is not a struct or union
    int *s UM_LEN(**UM_CONTEXT(int *)); //! nor a number
    int *t UM_DEFAULT(5) UM_HOST; //! incompatible integer to pointer conversion
    int u[2] UM_DEFAULT({1, 2, 3}); //! excess elements
} T;
UM_TYPE(T);
""")

    def test_hooks(self) -> None:
        self.assert_errors("""
struct A { int n; }; struct B { int n; }; struct C { int n; }; struct D { int n; };
int start_a(struct A *), other_a(const struct A *); bool start_c(struct C *); void stop(void *);
UM_TYPE(struct A, UM_INIT(start_a));
UM_TYPE(struct A, UM_INIT(start_a) UM_FINI(stop));
UM_TYPE(struct A, UM_INIT(other_a)); //! struct A has two different descriptions
UM_TYPE(struct B, UM_INIT(start_a)); //! incompatible pointer types
UM_TYPE(struct C, UM_INIT(start_c)); //! must give int, with 0 for success
UM_TYPE(struct D, UM_INIT(stop)); //! gives void
""")

    def test_a_default_that_points_to_a_compound_literal(self) -> None:
        self.assert_errors("""
struct P { const int *p UM_HOST; };
const int *keep(const int *values);
struct T {
    const int *a UM_HOST UM_DEFAULT((int[]){1, 2}); //! struct T.a: a compound literal does not last
    struct P *b UM_HOST UM_DEFAULT(&((struct P){0})); //! struct T.b: a compound literal
    struct P c UM_DEFAULT({.p = (int[]){1, 2} + 1}); //! struct T.c: a compound literal
    struct P whole UM_DEFAULT((struct P){0}), copied UM_DEFAULT({keep((int[]){1})});
    const char *picked UM_HOST UM_DEFAULT((const char *[]){"a", "b"}[1]);
    struct { int n; int *p UM_HOST; } number UM_DEFAULT({*(int[]){1} + sizeof((int[]){1})});
    int array[1] UM_DEFAULT((int[]){1});
};
UM_TYPE(struct T);
""")

    def test_a_default_that_names_a_static_variable_draws_a_warning(self) -> None:
        self.write("x.h", UM + """static int seed;
static const int table[1] = {1};
struct T {
    int a UM_DEFAULT(seed); //! struct T.a: the default names the static variable seed
    int b UM_DEFAULT(table[0]);
};
UM_TYPE(struct T);
""")
        result = self.execute(UMGEN, INCLUDE, "x.h")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_said("x.h", "warning", result.stderr)

    def test_allocation_that_never_ends(self) -> None:
        self.assert_errors("""
struct A { struct A *next UM_ONE UM_ALLOC; }; //! struct A.next: UM_ALLOC never ends
struct B { struct C *pair UM_LEN(2) UM_ALLOC; }; //! struct B.pair: UM_ALLOC never ends
struct C { struct B inside[2]; };
struct D { struct D *two[2] UM_EACH(UM_ONE UM_ALLOC); }; //! struct D.two[]: UM_ALLOC never ends
UM_TYPE(struct D);
struct Fine {
    int n;
    struct Fine *live[2] UM_LEN(n) UM_EACH(UM_ONE UM_ALLOC);
    struct Fine **spare UM_LEN(n) UM_CAP(2) UM_ALLOC UM_EACH(UM_ONE UM_ALLOC);
    struct Fine *some UM_LEN(n) UM_ALLOC, *none UM_LEN(0) UM_ALLOC, *plain UM_ONE;
    struct Fine *maybe UM_IF(n, UM_ONE UM_ALLOC), **row UM_LEN(2) UM_ALLOC UM_EACH(UM_ONE);
};
UM_TYPE(struct A); UM_TYPE(struct B); UM_TYPE(struct Fine);
""")

    def test_kernels(self) -> None:
        self.assert_errors("""
struct Bare { int *p; }; //! struct Bare.p is a pointer with no word
struct Tailed { int n; char bytes[] UM_LEN(n); };
struct Shape { int n, sides[3]; };
size_t length_of(const void *);
UM_KERNEL int gives(size_t i); //! the kernel gives must return void
UM_KERNEL void narrow(int i); //! must take its index first
UM_KERNEL void none(void); //! must take its index first
UM_KERNEL void many(size_t i, ...); //! needs a fixed list
UM_GLOBAL void old(); //! needs a fixed list
UM_GLOBAL void matrix(int n, float m[n][n]); //! matrix(m): CUDA has no arrays of variable size
UM_KERNEL void k(size_t i, struct Bare bare, struct Shape shape, int *counts, void **anything,
    float *a UM_LEN(i), //! k(a): unknown name 'i'
    float *b UM_LEN(*counts), //! reads what a parameter points to
    float *c UM_LEN(length_of(counts + 1)), //! reads what a parameter points to
    float *fine UM_LEN(shape.n + *(shape.sides + 1) + length_of(&shape) + length_of("")),
    float *d UM_LEN(UM_UP(struct Shape)->n), //! has nothing above a parameter
    float *e UM_LEN(UM_SELF), //! only the expressions of a struct's fields
    float *f UM_LEN(unheard_of), //! use another parameter, UM_N or a global
    float *g UM_ONE UM_ALLOC, //! nothing constructs a parameter
    float *h UM_CAP(2), //! a parameter that has no UM_LEN
    int j UM_DEFAULT(1), //! or on a parameter
    long double l, //! device code lacks
    struct Absent m, //! must be defined
    struct { int x; } *o, //! and have a name
    struct Tailed q); //! which a copy loses
""")

    def test_errors_of_c_stop_the_run(self) -> None:
        self.assert_errors("""
struct S { unknown_t x; }; //! unknown type name 'unknown_t'
struct Twice { int x; }; struct Twice { int x; }; //! give it an include guard
int f(int x, wrong_t y) { return x; } //! unknown type name 'wrong_t'
#error on purpose //! on purpose
#include "absent.h" //! give its directory with -I
""")

    def test_a_kernel_file_that_lacks_a_header(self) -> None:
        self.write("x.h", UM)
        self.write("k.c", '#include "x.um.h"\nint left_to_the_compiler = ;\n#include <absent.h>\n')
        errors = self.refuse("x.h", "-k", "k.c")
        self.assertIn("k.c:3:10: error: 'absent.h' file not found", errors)
        self.assertNotIn("expected", errors)

    def test_a_header_that_leans_on_another(self) -> None:
        self.write("a.h", "typedef int number;\n")
        self.write("b.h", "struct B { number n; };\n")
        self.assertIn("b.h must compile by itself", self.refuse("a.h", "b.h"))


if __name__ == "__main__":
    unittest.main()
