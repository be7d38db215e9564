/* Turns trailing designators into assignments. Not for use by hand. */
#ifndef UM_DETAIL_DESIGNATORS_H
#define UM_DETAIL_DESIGNATORS_H

#define UM_JOIN_(a, b) UM_JOIN_NOW_(a, b)
#define UM_JOIN_NOW_(a, b) a##b

/* A name of its own for each expansion, so that nested calls shadow nothing. */
#define UM_FRESH_ UM_JOIN_(um_local_, __COUNTER__)

/* ISO C wants an argument for "...", so a call's last fixed argument travels with its designators.
 */
#define UM_FIRST_(...) UM_FIRST_OF_(__VA_ARGS__, ~)
#define UM_FIRST_OF_(first, ...) first

/* These tell whether a macro is defined, if its value would have a comma. */
#define UM_SECOND_(...) UM_SECOND_OF_(__VA_ARGS__)
#define UM_SECOND_OF_(first, second, ...) second
#define UM_THIRD_(...) UM_THIRD_OF_(__VA_ARGS__)
#define UM_THIRD_OF_(first, second, third, ...) third

/* SOME_ if anything follows the first argument, and otherwise NONE_. */
#define UM_ANY_(...) UM_SECOND_(UM_JOIN_(UM_ARGUMENTS_, UM_ARITY_(__VA_ARGS__)), SOME_, ~)
#define UM_ARGUMENTS_0 ~, NONE_

/* UM_ASSIGN_(x, ignored, .a = 1, .b = 2) gives (x).a = 1; (x).b = 2; */
#define UM_ASSIGN_(x, ...) UM_JOIN_(UM_ASSIGN_, UM_ARITY_(__VA_ARGS__))(x, __VA_ARGS__)

/* An empty designator, as in um_sync() or after a trailing comma, leaves only a cast to void. */
#define UM_SET_(x, d) (void)((x)d); /* NOLINT(bugprone-macro-parentheses) */

/* clang-format off */
#define UM_ARITY_(...) UM_ARITY_OF_(__VA_ARGS__, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, \
    20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define UM_ARITY_OF_(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, \
    a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, n, ...) n
#define UM_ASSIGN_0(x, ignored)
#define UM_ASSIGN_1(x, ignored, d) UM_SET_(x, d)
#define UM_ASSIGN_2(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_1(x, ~, __VA_ARGS__)
#define UM_ASSIGN_3(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_2(x, ~, __VA_ARGS__)
#define UM_ASSIGN_4(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_3(x, ~, __VA_ARGS__)
#define UM_ASSIGN_5(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_4(x, ~, __VA_ARGS__)
#define UM_ASSIGN_6(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_5(x, ~, __VA_ARGS__)
#define UM_ASSIGN_7(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_6(x, ~, __VA_ARGS__)
#define UM_ASSIGN_8(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_7(x, ~, __VA_ARGS__)
#define UM_ASSIGN_9(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_8(x, ~, __VA_ARGS__)
#define UM_ASSIGN_10(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_9(x, ~, __VA_ARGS__)
#define UM_ASSIGN_11(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_10(x, ~, __VA_ARGS__)
#define UM_ASSIGN_12(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_11(x, ~, __VA_ARGS__)
#define UM_ASSIGN_13(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_12(x, ~, __VA_ARGS__)
#define UM_ASSIGN_14(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_13(x, ~, __VA_ARGS__)
#define UM_ASSIGN_15(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_14(x, ~, __VA_ARGS__)
#define UM_ASSIGN_16(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_15(x, ~, __VA_ARGS__)
#define UM_ASSIGN_17(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_16(x, ~, __VA_ARGS__)
#define UM_ASSIGN_18(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_17(x, ~, __VA_ARGS__)
#define UM_ASSIGN_19(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_18(x, ~, __VA_ARGS__)
#define UM_ASSIGN_20(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_19(x, ~, __VA_ARGS__)
#define UM_ASSIGN_21(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_20(x, ~, __VA_ARGS__)
#define UM_ASSIGN_22(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_21(x, ~, __VA_ARGS__)
#define UM_ASSIGN_23(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_22(x, ~, __VA_ARGS__)
#define UM_ASSIGN_24(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_23(x, ~, __VA_ARGS__)
#define UM_ASSIGN_25(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_24(x, ~, __VA_ARGS__)
#define UM_ASSIGN_26(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_25(x, ~, __VA_ARGS__)
#define UM_ASSIGN_27(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_26(x, ~, __VA_ARGS__)
#define UM_ASSIGN_28(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_27(x, ~, __VA_ARGS__)
#define UM_ASSIGN_29(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_28(x, ~, __VA_ARGS__)
#define UM_ASSIGN_30(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_29(x, ~, __VA_ARGS__)
#define UM_ASSIGN_31(x, ignored, d, ...) UM_SET_(x, d) UM_ASSIGN_30(x, ~, __VA_ARGS__)
/* clang-format on */

#endif
