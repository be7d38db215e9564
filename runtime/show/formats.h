/* The two ways to write a summary out. */
#ifndef UM_SHOW_FORMATS_H
#define UM_SHOW_FORMATS_H

#include "show/summary.h"

typedef void format_fn(const summary *of, text *out);

/* A line for each item. */
format_fn format_dump;

/* A Graphviz file. It holds no addresses, so two of one graph are alike. */
format_fn format_drawing;

#endif
