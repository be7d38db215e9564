/* Idioms of C and calls of its library, each a kernel that turns a trial's inputs into results. */
#ifndef UM_SOURCES_IDIOMS_H
#define UM_SOURCES_IDIOMS_H

#include <um/um.h>

typedef struct Trial {
    int n;       /* 0 to 63 */
    double x, y; /* in (-4, 4), and neither is 0 */
    char text[64];
    double real[24];
    int64_t whole[12];
    char written[64];
} Trial;

/* clang-format off */
#define LANGUAGE(X) \
    X(four_operations_are_not_fused) X(float_operations) X(subnormal_numbers) X(conversions) \
    X(integer_division) X(wide_integers) X(bit_builtins) X(overflow_builtins) \
    X(character_constants_are_ints) X(enums_are_ints) X(void_pointers_convert) X(cxx_keywords) \
    X(designators) X(compound_literals) X(goto_past_initialisers) X(switch_falls_through) \
    X(recursion) X(mutual_recursion) X(variable_length_parameters) X(array_sized_by_inlining) \
    X(static_array_parameters) X(generic_selection) X(type_punning) X(bit_fields) \
    X(long_runs_of_bit_fields) \
    X(packed_structs) X(anonymous_members) X(flexible_array_members) X(structs_by_value) \
    X(small_structs_by_value) X(variable_arguments) X(old_style_definitions) \
    X(statement_expressions) X(alignment) X(bool_conversion) X(vector_types) \
    X(conversions_that_wrap) X(small_structs_in_recursion) X(large_frame_with_recursion) \
    X(complex_products) X(complex_quotients) X(complex_floats) X(complex_infinities)
#define PROGRAMS(X) \
    X(constant_tables) X(unwritten_tables) X(tables_of_strings) X(local_static_tables) \
    X(constants_that_gcc_computes) \
    X(linked_constants) X(addresses_of_constants) X(cyclic_constants) X(packed_constants) \
    X(unwritten_thread_locals) X(static_written_by_an_alias) X(calls_across_files) \
    X(statics_of_one_name) X(default_tables) X(callbacks_with_contexts) \
    X(inline_definitions) X(structs_through_pointers) X(variable_arguments_through_pointers) \
    X(callbacks) X(tables_of_functions) X(library_functions_by_pointer) X(constructed_objects) \
    X(atomics_on_locals) X(narrow_atomics)
#define EXACT_CALLS(X) \
    X(square_roots) X(squares_by_pow) X(rounding) X(remainders) X(exponents) X(classification) \
    X(absolute_values) \
    X(memory_functions) X(string_copies) X(string_comparisons) X(string_searches) X(string_tokens) \
    X(character_classes) X(integer_parsing) X(complex_parts)
#define INEXACT_CALLS(X) \
    X(trigonometry) X(exponentials) X(special_functions) X(type_generic_mathematics) \
    X(complex_functions) X(complex_inverses)
#define FLOAT_CALLS(X) X(float_mathematics)
#ifdef HAS_OTHERS_CODE
#define OTHERS_CODE(X) X(xxh64) X(stb_perlin) X(jsmn)
#else
#define OTHERS_CODE(X)
#endif

#define DECLARE(name) UM_KERNEL void name(size_t i, Trial *trials UM_LEN(UM_N));
LANGUAGE(DECLARE) PROGRAMS(DECLARE) EXACT_CALLS(DECLARE) INEXACT_CALLS(DECLARE) FLOAT_CALLS(DECLARE)
OTHERS_CODE(DECLARE)
/* clang-format on */

#define IDIOM(name)                                                                                \
    static void name##_on(Trial *t);                                                               \
    void name(size_t i, Trial *trials) {                                                           \
        name##_on(trials + i);                                                                     \
    }                                                                                              \
    static void name##_on(Trial *t)

/* These set the results from the first on. */
#define REALS(...) SET_RESULTS(double, t->real, __VA_ARGS__)
#define WHOLES(...) SET_RESULTS(int64_t, t->whole, __VA_ARGS__)
#define SET_RESULTS(T, results, ...)                                                               \
    do {                                                                                           \
        const T given[] = {__VA_ARGS__};                                                           \
        _Static_assert(sizeof given <= sizeof(results), "too many results");                       \
        for (size_t k = 0; k < sizeof given / sizeof *given; k++) (results)[k] = given[k];         \
    } while (0)

    /* What language.c defines for programs.c. */
    double mix_elsewhere(double x);
extern const short primes_elsewhere[6];
inline int inline_square(int n) {
    return n * n;
}

int default_rule(int n);
typedef struct Part {
    float weight UM_DEFAULT(2.5F);
    int (*rule)(int) UM_DEFAULT(default_rule);
} Part;
typedef struct Whole {
    int id, count UM_DEFAULT(7);
    Part parts[2];
} Whole;
UM_TYPE(Whole);

#endif
