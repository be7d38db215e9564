/* What kernels make and delete. kernels.c is both C and C++, to serve as SOURCES and as KERNELS. */
#ifndef UM_BIRTHS_WORLD_H
#define UM_BIRTHS_WORLD_H

#include <um/um.h>

typedef struct Cell {
    int id;
    float mass UM_DEFAULT(2.5f);
    long cookie UM_HOST UM_DEFAULT(77);
} Cell;

typedef struct Row {
    int n;
    float *values UM_LEN(n);
} Row;

typedef struct Link {
    int value;
    struct Link *next UM_ONE;
    struct Link *back UM_VIEW;
    Cell *cell UM_ONE;
} Link;

/* Its UM_INIT attaches the scratch, and fails with `fails` unless that is 0. */
typedef struct Stamp {
    int fails, serial;
    int *scratch UM_LEN(2);
} Stamp;
UM_FUNCTION int stamp_begin(Stamp *stamp);
void stamp_end(Stamp *stamp);
UM_TYPE(Stamp, UM_INIT(stamp_begin) UM_FINI(stamp_end));

typedef struct Blob {
    int n UM_DEFAULT(2);
    Cell items[] UM_LEN(n);
} Blob;

typedef struct Layer {
    float *heights UM_LEN(UM_UP(struct Grid)->nx) UM_ALLOC;
} Layer;

/* Every way in which a construction goes on. */
typedef struct Grid {
    enum { FLAT, DEEP } kind;
    int nx, ny, spare UM_DEFAULT(1), n_layers UM_DEFAULT(2), n_more UM_DEFAULT(1);
    Cell *cells UM_LEN(nx *ny) UM_CAP(nx *ny + spare) UM_ALLOC;
    int **ragged UM_LEN(ny) UM_ALLOC UM_EACH(UM_LEN(UM_I + 1) UM_ALLOC);
    double *ghosts UM_FIRST(-1) UM_LEN(nx + 2) UM_ALLOC;
    Cell (*pairs)[2] UM_LEN(12 / ny) UM_ALLOC;
    Layer layers[3] UM_LEN(n_layers);
    Layer *more UM_LEN(n_more) UM_CAP(2) UM_ALLOC;
    union {
        long depth;
        Blob *blob UM_IF(kind == DEEP, UM_ONE UM_ALLOC);
    };
    Stamp first;
    Stamp *stamps UM_LEN(2) UM_ALLOC;
    Row *given UM_ONE UM_ALLOC;
    Stamp last;
} Grid;

typedef struct Chain {
    int goes_on UM_DEFAULT(1);
    struct Chain *next UM_LEN(goes_on) UM_ALLOC;
} Chain;

/* Each kind has a length that a kernel cannot work out. */
typedef struct Odd {
    long kind, sizes[2];
    int *product UM_IF(kind == 0, UM_LEN(sizes[0] * sizes[0]) UM_ALLOC);
    int *picked UM_IF(kind == 1, UM_LEN(sizes[kind + 1]) UM_ALLOC);
    int *given UM_IF(kind == 2, UM_LEN(UM_CONTEXT(Row)->n) UM_ALLOC);
    int *inherited UM_IF(kind == 3, UM_LEN(UM_UP(Grid)->nx) UM_ALLOC);
    Row *row UM_ONE;
    int *like_row UM_IF(kind == 4, UM_LEN(row->n) UM_ALLOC);
} Odd;
UM_TYPE(Odd);

typedef struct Wide {
    char byte __attribute__((aligned(256)));
} Wide;

typedef struct Parcel {
    long n;
    Cell *cell UM_ONE;
    size_t words[] UM_LEN(n);
} Parcel;

typedef struct Slot {
    Row row;
    Link *list UM_ONE;
    Grid *grid UM_ONE;
    Blob *blob UM_ONE;
    Wide *wide UM_ONE;
    int n_stamps, spare_stamps, n_links;
    Stamp *stamps UM_LEN(n_stamps) UM_CAP(n_stamps + spare_stamps);
    Link **links UM_LEN(n_links) UM_EACH(UM_ONE);
    Cell *borrowed UM_ONE UM_BORROWED;
    float *nothing UM_LEN(0) UM_BORROWED;
    size_t stash; /* an address that is no part of the graph */
    Cell *scratch UM_DEVICE;
    Cell **views UM_LEN(1) UM_EACH(UM_VIEW);
    Row **rows UM_LEN(1) UM_EACH(UM_ONE);
    Row **peers UM_LEN(1) UM_EACH(UM_ONE UM_BORROWED);
    Parcel *parcel UM_ONE;
    struct World *inner UM_ONE;
    int outcome;
} Slot;

typedef struct World {
    int n;
    Slot *slots UM_LEN(n) UM_ALLOC;
} World;
UM_TYPE(World);
UM_TYPE(Chain);

typedef enum Action {
    MAKE_ALL,
    MAKE_GRID,   /* with nx */
    GROW_ROW,    /* by so many */
    REPLACE_ROW, /* by one of that length */
    PUSH_LINK,
    POP_LINK,
    POP_LINK_AND_CELL,
    DELETE_ALL,
    STASH_CELL,
    MAKE_SCRATCH,
    RENEW_WIDE, /* and a row of as many bytes */
    LIST_BY_VIEW,
    DELETE_VIEWS,
    LIST_PEER,     /* with room for so many more */
    DELETE_PEERS,  /* cleared first, unless the amount is 0 */
    WRAP_CELL,     /* its address, in a parcel with so many spare words */
    RESIZE_PARCEL, /* to so many, in place */
    DELETE_PARCEL,
    DELETE_LINKS,
    RESIZE_ROW, /* to so many, in place */
    RENEW_IN_ONE_LINE,
    USE_SPARES, /* of the stamps, and of the grid's layers and more, but for those in the amount */
    ADOPT_NEXT_LIST, /* of the next slot, behind its own first link */
    LINK_STASH,
    RENEW_CELL,
    BORROW_CELL,
    FAIL_LATE,
    FAIL_STAMPS,
    OVERFLOW,
    DIVIDE,
    NEST,
    ODD_LENGTH, /* of that kind */
    TAILS_IN_ARRAY,
    INDEX_BY_VARIABLE,
    DELETE_ROW_TWICE,
    DELETE_LIST_TWICE,
    DELETE_LIST_THEN_NEXT,
    DELETE_INSIDE_ROW,
    DELETE_ADDRESS,
    DELETE_WORLD,
    LEAVE_ROW_DANGLING,
    LEAVE_LIST_DANGLING,
    FORGET_ROW
} Action;

enum { BUT_STAMPS = 1, BUT_LAYERS = 2, BUT_MORE = 4 };

/* Acts on the slot first + i. */
UM_KERNEL void act(size_t i, World *world, int first, Action action, long amount);

UM_KERNEL void scale(size_t i, World *world, float by);

/* Fills an array that is no part of the world. */
UM_KERNEL void enlist(size_t i, World *world, Cell **cells);

/* Gives a row to a slot of the second. */
UM_KERNEL void cross(size_t i, World *first, World *second, long n);

/* Hides all after the head behind a new link, whose address it keeps in the stash; or links that.
 */
UM_KERNEL void hide_tail(size_t i, Link *head, size_t *stash);

/* Makes a cell for each of its pointers that is out of use; the first is the live one's too. */
typedef struct Shelf {
    int n;
    Cell *live UM_ONE;
    Cell *cells[2] UM_LEN(n) UM_EACH(UM_ONE UM_BORROWED);
} Shelf;
UM_KERNEL void stock(size_t i, Shelf *shelves);

typedef struct Token {
    int id;
} Token;
void token_end(Token *token);
UM_TYPE(Token, UM_FINI(token_end));

/* Its UM_FINI frees the rows, and the block that starts at `head`. */
typedef struct Sheet {
    int n;
    Row *rows UM_LEN(n);
    Token *before UM_ONE;
    Token *head UM_ONE;
    Token *after UM_ONE;
} Sheet;
void sheet_end(Sheet *sheet);
UM_TYPE(Sheet, UM_FINI(sheet_end));

typedef struct Queue {
    int head, n;
    Token *tokens UM_FIRST(head) UM_LEN(n);
} Queue;

typedef struct Depot {
    Sheet *sheet UM_ONE;
    Row row;
    Queue queues[2];
    Shelf shelf;
} Depot;

/* Deletes the sheet and the tokens of one queue, unlinks those of all up to that, and empties the
 * shelf. */
UM_KERNEL void clear_depot(size_t i, Depot *depot, int queue);
UM_KERNEL void fill_queue(size_t i, Depot *depot, int queue, int n);

/* Its padding has room for a token. */
typedef struct Bag {
    long weight;
    int n;
    Token tokens[] UM_LEN(n);
} Bag;

typedef struct Strip {
    int n;
    float *values UM_FIRST(-1) UM_LEN(n) UM_ALLOC;
} Strip;

typedef struct Spool {
    float *thread UM_LEN(2) UM_ALLOC;
} Spool;

typedef struct Reel {
    int n;
    Spool spools[] UM_LEN(n);
} Reel;

typedef struct Crate {
    int n_rows, n_tokens, n_strips, room;
    Row *rows UM_LEN(n_rows);
    Token *tokens UM_LEN(n_tokens) UM_CAP(room);
    Stamp *stamps UM_LEN(n_tokens) UM_CAP(room);
    Strip *strips UM_LEN(n_strips) UM_CAP(room);
    Bag *bag UM_ONE;
    Reel *reel UM_ONE;
} Crate;

/* Its UM_FINI counts the ids as those of tokens. */
typedef struct Ledger {
    int n, room;
    int *ids UM_LEN(n) UM_CAP(room);
} Ledger;
void ledger_end(Ledger *ledger);
UM_TYPE(Ledger, UM_FINI(ledger_end));

/* Sets the length and the room, and each id, to n. */
UM_KERNEL void resize_ledger(size_t i, Ledger *ledger, int n);

typedef struct Yard {
    Crate *crate UM_ONE;
    Row row;
    Token *stash UM_VIEW;
    Token token;
    Ledger *ledger UM_ONE;
    int has_bag;
    Bag *bag UM_IF(has_bag, UM_ONE);
} Yard;

typedef struct Errand {
    Token token;
    Row row;
} Errand;
UM_TYPE(Errand);

typedef struct Trunk {
    int n_rows, spare_rows;
    Row *rows UM_LEN(n_rows) UM_CAP(n_rows + spare_rows);
    Reel *reel UM_ONE;
} Trunk;

/* It leads to no UM_FIRST, for which a pull would keep all rooms. */
typedef struct Attic {
    int n;
    Trunk *trunks[2] UM_LEN(n) UM_EACH(UM_ONE);
    Row row;
} Attic;

typedef enum Rummage {
    SET_TRUNKS,
    STORE_ROW,   /* the attic's, as the last of n in the first trunk */
    STORE_EMPTY, /* a new row with no values likewise */
    STORE_REEL,  /* of n spools, one of them live */
    UNWIND_REEL, /* to n */
    DROP_ROWS,   /* the first trunk's */
    DROP_VALUES, /* of its row n, or with -1 of the attic's */
    MAKE_EMPTY,  /* values for the attic's row */
    PASS_ROWS,   /* from the second trunk, which it deletes, to the first */
    EMPTY_ATTIC
} Rummage;
UM_KERNEL void rummage(size_t i, Attic *attic, Rummage what, int n);

typedef enum Chore {
    MAKE_ROWS,   /* of two floats, of none, and so on in turn */
    MAKE_TOKENS, /* whose ids are 1, 2, 4 and so on */
    MAKE_STRIPS, /* which own nothing */
    MAKE_BAG,
    SET_TOKENS, /* their length, to n */
    SET_STRIPS,
    SET_BAG,
    MAKE_REEL,
    SET_REEL,
    REPACK,     /* into a new crate, whose tokens have the length and the room n */
    FILL_STRIP, /* that one */
    EMPTY_ROW,
    CLEAR_ROW,
    DELETE_ROW,
    DELETE_ROWS,
    SPEND_TOKENS, /* by way of a new array, which with n a Row owns; and gives the yard a row */
    RUN_ERRAND,   /* with the yard's token and row */
    SWAP_TOKENS,  /* the yard's and the crate's first */
    DELETE_TOKENS,
    ADD_TOKEN,    /* with the id n, in the crate's spare room */
    ADD_STAMP,    /* likewise */
    ADD_TO_BAG,   /* likewise, the crate's */
    WIPE_TOKENS,  /* all that there is room for */
    CLOSE_LEDGER, /* once it has added the ids n and 0 */
    SET_LEDGER,
    DELETE_LEDGER,
    SHELVE_BAG,   /* the yard's, by putting it out of use */
    SPEND_BAG,    /* once its first token has been swapped with the yard's */
    REHOUSE_ROWS, /* the first two, in a new array that it deletes */
    STASH_TOKENS,
    DELETE_STASH,
    DELETE_BAG,
    DELETE_CRATE
} Chore;
UM_KERNEL void tend(size_t i, Yard *yard, Chore chore, int n);

typedef struct Twin {
    struct Twin *next UM_ONE;
    struct Twin *back UM_ONE UM_BORROWED;
} Twin;
UM_KERNEL void drop_twins(size_t i, Twin *head);

/* Its UM_FINI counts the trailing ids as those of tokens. */
typedef struct Roll {
    int room;
    Row *shape UM_ONE;
    Ledger halves[2];
    int ids[] UM_LEN(shape->n) UM_CAP(room);
} Roll;
void roll_end(Roll *roll);
UM_TYPE(Roll, UM_FINI(roll_end));

typedef struct Clerk {
    Roll *roll UM_ONE;
} Clerk;

/* Adds the ids 0 and 8 to the roll and to its second half, and deletes it. */
UM_KERNEL void close_roll(size_t i, Clerk *clerk);

typedef struct Hit {
    int id;
} Hit;

typedef struct Lane {
    int *ids UM_LEN(UM_UP(struct Track)->n) UM_CAP(4);
} Lane;

typedef struct Track {
    int n;
    Lane *lane UM_ONE;
    Hit **hits UM_LEN(n) UM_CAP(4) UM_EACH(UM_ONE);
    int ids[] UM_LEN(n) UM_CAP(4);
} Track;

struct Sprint;
int lane_count(const struct Sprint *of);

typedef struct Lap {
    const struct Sprint *sprint UM_VIEW;
    int n;
    int times[] UM_LEN(lane_count(sprint) * n) UM_CAP(2);
} Lap;

/* No length of its arrays can be read from them alone. */
typedef struct Heat {
    const struct Sprint *sprint UM_VIEW;
    int n;
    int *called UM_LEN(lane_count(sprint) * n) UM_CAP(4);
    int *shared UM_LEN(sprint->width);
    Lap *lap UM_ONE;
} Heat;

typedef struct Marker {
    int *at UM_FIRST(UM_UP(struct Sprint)->width) UM_LEN(1) UM_BORROWED;
} Marker;

typedef struct Post {
    int n;
    Marker *markers UM_LEN(n) UM_CAP(2);
} Post;

typedef struct Sprint {
    int lanes, width, n_ledgers;
    Heat *heat UM_ONE;
    Post *post UM_ONE;
    Ledger ledgers[1] UM_LEN(n_ledgers);
} Sprint;

/* Sets the width. With one, it also adds to the heat, the post and the ledger, and drops them.
 * With 1, it clears the heat's link. */
UM_KERNEL void run_sprint(size_t i, Sprint *sprint, int width);

int score_count(int n);

/* Its UM_FINI counts the ids as those of tokens. */
typedef struct Scorer {
    int n;
    int *ids UM_LEN(score_count(n)) UM_CAP(4);
} Scorer;
void scorer_end(Scorer *scorer);
UM_TYPE(Scorer, UM_FINI(scorer_end));

typedef struct Rack {
    int n;
    Token *rows[2] UM_EACH(UM_LEN(n) UM_CAP(2));
} Rack;

typedef struct Course {
    Track *track UM_ONE;
    Rack *rack UM_ONE;
    Ledger **ledgers UM_LEN(1) UM_EACH(UM_ONE);
    Scorer *scorer UM_ONE;
} Course;

/* Adds the ids 8 and 0, and deletes it. */
UM_KERNEL void close_scorer(size_t i, Course *course);

/* Adds the ids 0 and 8 to each array of the track, adds `slip` to its length, and unlinks it. */
UM_KERNEL void finish_track(size_t i, Course *course, int slip);

/* Moves the ids to a new ledger, adds 0 and 8, and deletes the array of pointers. */
UM_KERNEL void close_ledgers(size_t i, Course *course);

/* Adds a token to each row, with the ids 8 and 16, and deletes it. */
UM_KERNEL void close_rack(size_t i, Course *course);

/* A pull learns of a new width only once it has written it. */
typedef struct Gauge {
    int width : 8;
    float *values UM_LEN(the_gauge.width);
    Link *link UM_ONE;
} Gauge;
extern Gauge the_gauge;

/* Replaces the link; or with a width, sets that and deletes the link. */
UM_KERNEL void adjust(size_t i, Gauge *gauge, int width);

/* Deletes the row when a variable's scope ends. */
UM_KERNEL void drop_row(size_t i, World *world);

/* By way of a pointer to a function that makes blocks. */
typedef void slot_fn(Slot *slot, long amount);
UM_FUNCTION void replace_row(Slot *slot, long n);
UM_KERNEL void apply(size_t i, World *world, slot_fn *function, long amount);

#endif
