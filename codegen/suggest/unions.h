/* Tells from a tag's constants when a union's member is the live one. */
#ifndef UMGEN_SUGGEST_UNIONS_H
#define UMGEN_SUGGEST_UNIONS_H

#include "model/guess.h"

/* For the member with this number, of a union that lies in whole. The words are a bare condition.
 * outer is what was guessed for a union around this one, or NULL. */
guess guess_condition(CXType whole, CXType either, size_t number, const guess *outer);

#endif
