/* Fuzzes the words and their expressions. umgen must not crash, must either refuse or write, and
 * what it writes must compile.
 *
 * Random text would almost never get past libclang to umgen's own code, so the input's bytes choose
 * the steps of a grammar, which now and then lets raw bytes through. */
#include "base/report.h"
#include "base/strings.h"
#include "generate.h"

#include <clang-c/Index.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char opening[] =
    "#include <um/um.h>\n"
    "extern int global, *globals; int measure(const void *);\n"
    "typedef struct In { int n, a[3]; unsigned bits : 2; struct In *next UM_ONE; } In;\n"
    "typedef struct T { int n; size_t size; double real; int a[4]; In in, *link UM_HOST;\n"
    "int *p UM_HOST;\n";

/* $w is words, $e a number, $p an int *, $s an In *, and $r raw bytes. The first choice ends. */
static const char *const endings[] = {
    "int *x $w; } T;",
    "In **x $w; } T;",
    "char *x[2][3] $w; } T;",
    "void *x $w; } T;",
    "In *x[] $w; } T;",
    "int (*x)(int) $w; long y $w; } T;",
    "union { struct { int *x $w; } s $w; int i; } u; } T;",
    "struct { float *x; } y; } T; UM_FIELD(T, y.x, $w); UM_FIELD(T, in.next, $w);",
    "In *x; } T; UM_FIELD(T, *, $w); UM_FIELD(T, $r, $w);",
    "} T; UM_KERNEL void k(size_t i, int n, size_t size, In in, In *link, int *p, In **x $w);"};
static const char *const words[] = {
    "UM_ONE",      "UM_LEN($e)",     "UM_LEN($e) $w",  "UM_STR",    "UM_UNTIL($e)",
    "UM_VIEW",     "UM_VIEW_OF($p)", "UM_HOST",        "UM_DEVICE", "UM_CAP($e) $w",
    "UM_EACH($w)", "UM_BORROWED $w", "UM_AS(In) $w",   "UM_AS($r)", "UM_IF($e, $w)",
    "UM_IF($e)",   "UM_ALLOC $w",    "UM_DEFAULT($e)", "$w $w",     "UM_LEN($e) UM_EACH($w)",
    "UM_INIT($r)", "UM_LEN($r)",     "UM_DEFAULT($r)", ""};
static const char *const numbers[] = {"n",
                                      "size",
                                      "2",
                                      "global",
                                      "UM_I",
                                      "UM_N",
                                      "!UM_IT",
                                      "(int)real",
                                      "in.bits",
                                      "a[$e]",
                                      "($p)[$e]",
                                      "*($p)",
                                      "($s)->n",
                                      "($s)->bits",
                                      "($s)->a[$e]",
                                      "(*$s).n",
                                      "$e + $e",
                                      "$e - $e",
                                      "$e * $e",
                                      "$e / $e",
                                      "$e % $e",
                                      "($e << $e)",
                                      "($e >> $e)",
                                      "($e & $e)",
                                      "$e < $e",
                                      "$e && $e",
                                      "- $e",
                                      "~$e",
                                      "($e)",
                                      "($e ? $e : $e)",
                                      "($e ?: $e)",
                                      "((void)0, $e)",
                                      "sizeof($e)",
                                      "(unsigned)$e",
                                      "measure($p)",
                                      "($p - $p)",
                                      "(n = $e)",
                                      "($e)[a]",
                                      "({ $e; })",
                                      "(int){$e}",
                                      "_Generic($e, default: $e)",
                                      "$r"};
static const char *const pointers[] = {"p",         "a",         "globals",        "&n",
                                       "($p + $e)", "&($p)[$e]", "(int *)$s",      "($e ? $p : $p)",
                                       "($s)->a",   "&($s)->n",  "UM_CONTEXT(int)"};
static const char *const structs[] = {"link",      "(&in)",          "($s)->next",   "(In *)$p",
                                      "UM_UP(In)", "UM_CONTEXT(In)", "UM_SELF->link"};

typedef struct input {
    const uint8_t *next, *end;
} input;

static size_t take(input *in) {
    return in->next < in->end ? *in->next++ : 0;
}

/* No line end, so the bytes cannot be a directive that names a file. */
static void write_raw(FILE *out, input *in) {
    for (size_t count = take(in) % 12; count > 0; count--) {
        size_t byte = take(in);
        fputc(byte < ' ' ? 'n' : (int)byte, out);
    }
}

static void expand(FILE *out, input *in, const char *pattern) {
    for (; *pattern; pattern++) {
        if (*pattern != '$')
            fputc(*pattern, out);
        else if (*++pattern == 'r')
            write_raw(out, in);
        else if (*pattern == 'w')
            expand(out, in, words[take(in) % COUNT(words)]);
        else if (*pattern == 'e')
            expand(out, in, numbers[take(in) % COUNT(numbers)]);
        else if (*pattern == 'p')
            expand(out, in, pointers[take(in) % COUNT(pointers)]);
        else
            expand(out, in, structs[take(in) % COUNT(structs)]);
    }
}

static char folder[] = "/tmp/fuzz_words.XXXXXX";

static void remove_folder(void) {
    unlink(format("%s/x.h", folder));
    rmdir(folder);
}

static void require(bool holds, const char *what, const char *header) {
    if (holds) return;
    fprintf(stderr, "%s, for this header:\n%s\n", what, header);
    abort();
}

static bool compiles(file_list files) {
    struct CXUnsavedFile unsaved[2];
    for (int k = 0; k < 2; k++)
        unsaved[k] =
            (struct CXUnsavedFile){files.at[k].path, files.at[k].text, strlen(files.at[k].text)};
    CXIndex index = clang_createIndex(0, 1);
    const char *flags[] = {"-std=c11", "-w", "-I", UM_INCLUDE_DIR};
    CXTranslationUnit unit =
        clang_parseTranslationUnit(index, files.at[0].path, flags, COUNT(flags), unsaved, 2, 0);
    bool is_sound = clang_getNumDiagnostics(unit) == 0;
    clang_disposeTranslationUnit(unit);
    clang_disposeIndex(index);
    return is_sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (ends_with(folder, "XXXXXX"))
        require(mkdtemp(folder) && !atexit(remove_folder), "no folder", "");
    input in = {data, data + size};
    draft *text = draft_begin();
    fputs(opening, text->stream);
    expand(text->stream, &in, endings[take(&in) % COUNT(endings)]);
    fputs("\nUM_TYPE(T);\n", text->stream);
    file header = {format("%s/x.h", folder), draft_finish(text), 0};
    require(files_write((file_list){&header, 1}), "cannot write", header.text);

    const char *arguments[] = {"-I", UM_INCLUDE_DIR, "-o", folder, header.path};
    const options given = options_read((string_list){arguments, COUNT(arguments)});
    file_list files = generate(&given);
    draft *errors = draft_begin();
    size_t error_count = report_flush(errors->stream);
    draft_finish(errors);
    require((files.count == 0) == (error_count > 0), "neither refused nor written", header.text);
    require(files.count == 0 || compiles(files), "the output does not compile", header.text);
    arena_release();
    return 0;
}
