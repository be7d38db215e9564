/* The words as umgen sees them. Not for use by hand.
 *
 * Each is an annotate attribute of four lines: "um", its name, its argument as written, and its
 * argument with macros expanded. Words that hold others are closed by an END. */
#ifndef UM_DETAIL_ATTRIBUTES_H
#define UM_DETAIL_ATTRIBUTES_H

#define UM_TEXT_(...) #__VA_ARGS__
#define UM_WORD_(name, written, ...)                                                               \
    __attribute__((annotate("um\n" name "\n" written "\n" UM_TEXT_(__VA_ARGS__))))
#define UM_BARE_(name) UM_WORD_(name, "", )

#define UM_KERNEL UM_BARE_("UM_KERNEL")
#define UM_GLOBAL UM_BARE_("UM_GLOBAL")
#define UM_FUNCTION UM_BARE_("UM_FUNCTION")
#define UM_CONSTANT UM_BARE_("UM_CONSTANT")

/* The other words take most of a parse's time, so passes that need none go without. */
#ifdef UM_READING_WORDS_
#define UM_RULE_(T, number) UM_RULE_AS_(T, number)
#define UM_RULE_AS_(T, number) extern __typeof__(T) *um_impl_rule_##number
#define UM_TYPE(T, ...) UM_RULE_(T, __COUNTER__) UM_WORD_("UM_TYPE", #T, T) __VA_ARGS__
#define UM_FIELD(T, path, ...)                                                                     \
    UM_RULE_(T, __COUNTER__) UM_WORD_("UM_FIELD", #path, path) __VA_ARGS__

#define UM_ONE UM_BARE_("UM_ONE")
#define UM_LEN(...) UM_WORD_("UM_LEN", #__VA_ARGS__, __VA_ARGS__)
#define UM_STR UM_BARE_("UM_STR")
#define UM_UNTIL(...) UM_WORD_("UM_UNTIL", #__VA_ARGS__, __VA_ARGS__)
#define UM_VIEW UM_BARE_("UM_VIEW")
#define UM_VIEW_OF(...) UM_WORD_("UM_VIEW_OF", #__VA_ARGS__, __VA_ARGS__)
#define UM_HOST UM_BARE_("UM_HOST")
#define UM_DEVICE UM_BARE_("UM_DEVICE")
#define UM_TODO(...) UM_WORD_("UM_TODO", #__VA_ARGS__, __VA_ARGS__)

#define UM_CAP(...) UM_WORD_("UM_CAP", #__VA_ARGS__, __VA_ARGS__)
#define UM_FIRST(...) UM_WORD_("UM_FIRST", #__VA_ARGS__, __VA_ARGS__)
#define UM_EACH(...) UM_BARE_("UM_EACH") __VA_ARGS__ UM_BARE_("END")
#define UM_BORROWED UM_BARE_("UM_BORROWED")
#define UM_AS(...) UM_WORD_("UM_AS", #__VA_ARGS__, __VA_ARGS__)
#define UM_IF(c, ...) UM_WORD_("UM_IF", #c, c) __VA_ARGS__ UM_BARE_("END")
#define UM_ALLOC UM_BARE_("UM_ALLOC")
#define UM_DEFAULT(...) UM_WORD_("UM_DEFAULT", #__VA_ARGS__, __VA_ARGS__)
#define UM_INIT(...) UM_WORD_("UM_INIT", #__VA_ARGS__, __VA_ARGS__)
#define UM_FINI(...) UM_WORD_("UM_FINI", #__VA_ARGS__, __VA_ARGS__)

/* umgen finds these casts in an expression's syntax tree. Their text goes into fingerprints, so it
 * never changes. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define UM_UP(T) ((T *)um_impl_found_above)
#define UM_CONTEXT(T) ((T *)um_impl_found_in_call)
/* NOLINTEND(bugprone-macro-parentheses) */
#endif

#endif
