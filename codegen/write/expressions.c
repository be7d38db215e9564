/* The function that evaluates an annotation's argument, or calls its hook. */
#include "base/strings.h"
#include "write/write.h"

void write_expression(FILE *out, const expression *of, const char *lead, const char *name,
                      side reader) {
    word_kind kind = of->word->kind;
    const char *self = of->word->scope->self;
    if (kind == WORD_INIT || kind == WORD_FINI) {
        fprintf(out, "%s %s %s(void *um_object) {\n", lead, kind == WORD_INIT ? "int" : "void",
                name);
        write_line_of(out, of->word);
        fprintf(out, "    %s(%s)((%s *)um_object);\n}\n\n",
                kind == WORD_INIT ? "return " : "(void)", of->code, self);
        return;
    }
    const char *result = kind == WORD_IF || kind == WORD_UNTIL ? "_Bool " : "int64_t ";
    fprintf(out, "%s %s%s(um_scope *um_in) {\n", lead,
            kind == WORD_VIEW_OF ? "const void *" : result, name);
    if (reader == FOR_NVCC && of->constants.count > 0)
        fprintf(out, "    enum { %s };\n", joined(of->constants, "", 2));
    if (of->uses_self)
        fprintf(out, "    %s *const um_self = UM_SELF_(%s, %zu);\n", self, self, of->word->shift);
    if (of->uses_item)
        fprintf(out, "    __typeof__(%s) *const um_item = UM_POINT_(void, um_impl_item(um_in));\n",
                of->value);
    if (!of->uses_self && !of->uses_item) fputs("    (void)um_in;\n", out);
    write_line_of(out, of->word);
    fprintf(out,
            kind == WORD_VIEW_OF ? "    return UM_POINT_(void, %s);\n}\n\n"
                                 : "    return %s;\n}\n\n",
            of->code);
}
