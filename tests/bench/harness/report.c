#include "harness/report.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "device/device.h"
#include "harness/cores.h"
#include "harness/harness.h"
#include "harness/process.h"

enum { PHRASE_SIZE = 96 };

typedef struct phrase {
    char text[PHRASE_SIZE];
} phrase;

typedef struct outcome {
    table home;
    const char *title;
    double value, target;
    const char *unit;
} outcome;

static const char *const table_names[] = {"cores",   "gpu", "cold",  "cpu",
                                          "scaling", "mpi", "memory"};

static FILE *json;
static const char *case_name;
static bool has_heading;

bool report_open(const char *json_path) {
    if (json_path) json = fopen(json_path, "ae");
    return json || !json_path;
}

void report_case(const char *name) {
    case_name = name;
}

void report_skipped(const char *reason) {
    printf("== %s: skipped: %s\n", case_name, reason);
}

/* ---- Words ---- */

/* Three digits, and never an exponent. */
static phrase number(double value, const char *unit) {
    const double size = value < 0 ? -value : value;
    phrase made;
    if (size >= 100 || size < 0.0001)
        snprintf(made.text, PHRASE_SIZE, "%.0f%s", value, unit);
    else
        snprintf(made.text, PHRASE_SIZE, "%.3g%s", value, unit);
    return made;
}

static phrase median_of(const series *timed) {
    const double seconds = series_median(timed);
    if (seconds < 1e-6) return number(seconds * 1e9, " ns");
    if (seconds < 1e-3) return number(seconds * 1e6, " us");
    return number(seconds * 1e3, " ms");
}

/* With more digits where three would make a near miss look like the target. */
static phrase result_of(const outcome *got) {
    phrase made = number(got->value, got->unit);
    if (strtod(made.text, NULL) == got->target)
        snprintf(made.text, PHRASE_SIZE, "%.5g%s", got->value, got->unit);
    return made;
}

static const char *verdict_on(const outcome *got) {
    if (got->target < 0) return "";
    if (bench_is_tiny() || (got->home <= TABLE_COLD && !bench_has_gpu())) return "not judged";
    return got->value <= got->target ? "met" : "MISSED";
}

/* ---- For people ---- */

static void print_title(const char *title) {
    if (!has_heading)
        printf("== %s: %s; %zu CPUs of %s\n", case_name, device_name(), process_cpus(),
               process_cpu_name());
    has_heading = true;
    printf("%s\n", title);
}

static void print_series(const series *timed) {
    printf("    %-54s %10s +-%.1f%% of %zu\n", timed->name, median_of(timed).text,
           100 * series_spread(timed), timed->count);
}

static void print_outcome(const outcome *got) {
    printf("    %s", result_of(got).text);
    if (got->target >= 0) printf("; target at most %.3g: %s", got->target, verdict_on(got));
    putchar('\n');
    fflush(stdout);
}

/* ---- For programs ---- */

static void write_text(const char *key, const char *text) {
    fprintf(json, "\"%s\":\"", key);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(json, *c < ' ' || strchr("\"\\", *c) ? "\\u%04x" : "%c", *c);
    fputs("\",", json);
}

static void write_series(const char *key, const series *timed) {
    fprintf(json, "\"%s\":{", key);
    write_text("name", timed->name);
    write_text("median", median_of(timed).text);
    fprintf(json, "\"seconds\":%.4g,\"spread\":%.3f,\"samples\":%zu},", series_median(timed),
            series_spread(timed), timed->count);
}

static void write_setting(void) {
    const time_t now = time(NULL);
    phrase date;
    strftime(date.text, PHRASE_SIZE, "%F", gmtime(&now));
    write_text("date", date.text);
    write_text("device", device_name());
    write_text("cpu", process_cpu_name());
    write_text("build", BENCH_BUILD);
    if (cores_held() > 0) fprintf(json, "\"cores\":%zu,", cores_held());
    fprintf(json, "\"cpus\":%zu,\"tiny\":%s}\n", cores_of_machine(),
            bench_is_tiny() ? "true" : "false");
}

static void write_line(const outcome *got, const series *subject, const series *baseline) {
    if (!json) return;
    fputc('{', json);
    write_text("table", table_names[got->home]);
    write_text("case", case_name);
    write_text("title", got->title);
    if (subject) {
        write_series("subject", subject);
        write_series("baseline", baseline);
    }
    write_text("result", result_of(got).text);
    write_text("verdict", verdict_on(got));
    if (got->target >= 0) fprintf(json, "\"at_most\":%.3g,", got->target);
    write_text("backend", um_backend());
    write_setting();
    REQUIRE(fflush(json) == 0);
}

/* ---- Figures ---- */

void report_ratio(table home, const char *title, const series *subject, const series *baseline,
                  double target) {
    const double ratio = series_median(subject) / series_median(baseline);
    const outcome got = {home, title, ratio, target, " times as long"};
    print_title(title);
    print_series(subject);
    print_series(baseline);
    print_outcome(&got);
    write_line(&got, subject, baseline);
}

void report_amount(const char *title, double amount, const char *unit, double target) {
    phrase spaced;
    snprintf(spaced.text, PHRASE_SIZE, " %s", unit);
    const outcome got = {TABLE_MEMORY, title, amount, target, spaced.text};
    print_title(title);
    print_outcome(&got);
    write_line(&got, NULL, NULL);
}
