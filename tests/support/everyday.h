/* The everyday shapes. A test has a type of its own only for what these cannot show. */
#ifndef UM_SUPPORT_EVERYDAY_H
#define UM_SUPPORT_EVERYDAY_H

#include <um/um.h>

typedef struct Row {
    int n;
    int *v UM_LEN(n);
} Row;

typedef struct Table {
    int n;
    int step;
    Row *rows UM_LEN(n);
} Table;

typedef struct Node {
    int value;
    struct Node *next UM_ONE;
} Node;

typedef struct Stack {
    long n, room;
    int *v UM_LEN(n) UM_CAP(room);
} Stack;

typedef struct Packet {
    int n;
    int v[] UM_LEN(n);
} Packet;

UM_TYPE(Table);
UM_TYPE(Node);
UM_TYPE(Stack);
UM_TYPE(Packet);

#endif
