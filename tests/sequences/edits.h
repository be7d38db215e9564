/* Random changes that a correct program may make: on the HOST, or by a kernel on the DEVICE. */
#ifndef SEQUENCES_EDITS_H
#define SEQUENCES_EDITS_H

#include "survey.h"

/* Picks the graph's size and habits, and builds it under the mirror's root. */
void edits_begin(void);

/* Each changes something that the scope leads to. */
void edit_data(side of, range scope);
void edit_shape(side of, range scope);

#endif
