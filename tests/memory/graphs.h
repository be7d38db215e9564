#ifndef UM_MEMORY_GRAPHS_H
#define UM_MEMORY_GRAPHS_H

#include "support/table.h"

typedef struct Desk {
    char *name UM_STR;
    Row *lent UM_ONE UM_BORROWED;
    Table table;
} Desk;
UM_TYPE(Desk);

typedef struct Index {
    int n;
    Node **links UM_LEN(n) UM_EACH(UM_ONE UM_BORROWED) UM_ALLOC;
} Index;
UM_TYPE(Index);

typedef struct Dial {
    int id;
    int level UM_DEFAULT(7);
} Dial;
UM_TYPE(Dial);

typedef struct Line {
    _Alignas(128) char bytes[128];
} Line;
UM_TYPE(Line);

__extension__ typedef struct Token {
} Token;
void token_fini(Token *token);
UM_TYPE(Token, UM_FINI(token_fini));

#endif
