#include "world.um.h"

UM_FUNCTION int stamp_begin(Stamp *stamp) {
    stamp->serial = 7;
    um_delete(um_new(Cell));
    stamp->scratch = um_new_array(int, 2);
    if (!stamp->scratch) return -1;
    stamp->scratch[1] = 41;
    return stamp->fails;
}

static UM_FUNCTION void grow_row(Slot *slot, long more) {
    Row *row = &slot->row;
    float *larger = um_new_array(float, row->n + more);
    if (!larger) return;
    for (int k = 0; k < row->n + more; k++) larger[k] = k < row->n ? row->values[k] : (float)k;
    slot->outcome = um_delete(row->values);
    row->values = larger;
    row->n += (int)more;
}

UM_FUNCTION void replace_row(Slot *slot, long n) {
    um_delete(slot->row.values);
    slot->row.values = NULL;
    slot->row.n = 0;
    grow_row(slot, n);
}

static UM_FUNCTION void push_link(Slot *slot, int value) {
    Link *link =
        um_new(Link, .value = value, .next = slot->list, .cell = um_new(Cell, .id = value));
    if (!link) return;
    if (link->next) link->next->back = link;
    slot->list = link;
}

/* The deleted link is left with its cell, alive or not. */
static UM_FUNCTION void pop_link(Slot *slot, int deletes_cell) {
    Link *link = slot->list;
    slot->list = link->next;
    if (slot->list) slot->list->back = NULL;
    link->next = NULL;
    if (deletes_cell) um_delete(link->cell);
    um_delete(link);
}

/* Its commas and brackets must not pass for a designator's. */
static UM_FUNCTION int first_of(int first, const Slot *second) {
    return second ? first : 0;
}

static UM_FUNCTION void make_all(Slot *slot, int number) {
    grow_row(slot, number % 5);
    for (int k = 0; k < 3; k++) push_link(slot, 10 * number + k);
    slot->blob =
        um_new(Blob, .items[3].id = number, .n = first_of(')' - 36, &slot[number - number]));
    slot->wide = um_new(Wide, .byte = 'w');
    slot->stamps = um_new_array(Stamp, 3);
    slot->n_stamps = 2;
    slot->links = um_new_array(Link *, 2);
    slot->links[1] = um_new(Link, .value = -number);
    slot->n_links = 2;
}

static UM_FUNCTION void delete_all(Slot *slot) {
    um_delete(slot->row.values);
    um_delete(slot->list);
    um_delete(slot->grid);
    um_delete(slot->blob);
    um_delete(slot->wide);
    um_delete(slot->stamps);
    um_delete(slot->links);
    for (size_t k = 0; k < sizeof *slot; k++) ((char *)slot)[k] = 0;
}

#define RENEW(p) ((void)um_delete(p), (p) = um_new(float))

static UM_FUNCTION void rearrange(Slot *slot, Action action, long amount) {
    Row *row = &slot->row;
    if (action == LIST_BY_VIEW && (slot->views = um_new(Cell *))) *slot->views = slot->list->cell;
    if (action == DELETE_VIEWS && um_delete(slot->views) == UM_OK) slot->views = NULL;
    if (action == LIST_PEER && (slot->peers = um_new_array(Row *, 1 + amount)))
        *slot->peers = slot->grid->given;
    if (action == DELETE_PEERS) {
        if (slot->peers) slot->stash = (size_t)slot->peers;
        Row **peers = (Row **)slot->stash; /* NOLINT(performance-no-int-to-ptr) */
        if (amount) *peers = NULL;
        um_delete(peers);
        slot->peers = NULL;
    }
    if (action == WRAP_CELL && (slot->parcel = um_new(Parcel, .n = amount))) {
        slot->parcel->words[1] = (size_t)slot->list->cell;
        slot->parcel->n = 0;
    }
    for (long k = 0; action == RESIZE_PARCEL && k < amount; k++) slot->parcel->words[k] = 7;
    if (action == RESIZE_PARCEL) slot->parcel->n = amount;
    if (action == DELETE_PARCEL && um_delete(slot->parcel) == UM_OK) slot->parcel = NULL;
    if (action == DELETE_LINKS && um_delete(slot->links) == UM_OK)
        slot->links = NULL, slot->n_links = 0;
    for (long k = row->n; action == RESIZE_ROW && k < amount; k++) row->values[k] = (float)k;
    /* A negative amount sets the length alone, where ASan would stop a store to an element. */
    if (action == RESIZE_ROW) row->n = (int)(amount < 0 ? -amount : amount);
    if (action == RENEW_IN_ONE_LINE) RENEW(row->values);
    if (action == USE_SPARES && slot->stamps) slot->n_stamps = 3 - !!(amount & BUT_STAMPS);
    if (action == USE_SPARES && slot->grid) {
        slot->grid->n_layers = 3 - !!(amount & BUT_LAYERS);
        slot->grid->n_more = 2 - !!(amount & BUT_MORE);
    }
    if (action == ADOPT_NEXT_LIST) {
        slot->list->next = slot[1].list;
        slot[1].list = NULL;
    }
}

static UM_FUNCTION void make_wrongly(Slot *slot, Action action, long amount) {
    Row *given = action == FAIL_LATE ? um_new(Row) : NULL;
    const void *made = NULL;
    if (action == FAIL_LATE)
        made = um_new(Grid, .nx = 1, .ny = 1, .given = given, .last.fails = (int)amount);
    if (action == FAIL_STAMPS) made = um_new(Stamp, .fails = (int)amount);
    if (action == OVERFLOW) made = um_new_array(double, amount);
    if (action == DIVIDE) made = um_new(Grid, .nx = (int)amount, .ny = amount < 0);
    if (action == NEST) made = um_new(Chain);
    if (action == ODD_LENGTH) made = um_new(Odd, .kind = amount, .sizes[0] = 1L << 40);
    if (action == TAILS_IN_ARRAY) made = um_new_array(Blob, 2);
    if (action == INDEX_BY_VARIABLE) made = um_new(Blob, .n = 9, .items[amount].id = 1);
    slot->outcome = !made && um_delete(given) == UM_OK;
}

static UM_FUNCTION void delete_wrongly(World *world, Slot *slot, Action action, long amount) {
    float *values = slot->row.values;
    Link *list = slot->list;
    if (action == DELETE_ROW_TWICE) {
        replace_row(slot, 1);
        um_delete(values);
    }
    if (action == DELETE_LIST_TWICE || action == DELETE_LIST_THEN_NEXT) {
        slot->list = NULL;
        um_delete(list);
        um_delete(action == DELETE_LIST_TWICE ? list : list->next);
    }
    if (action == DELETE_INSIDE_ROW) um_delete(values + amount);
    if (action == DELETE_ADDRESS) um_delete((char *)amount); /* NOLINT(performance-no-int-to-ptr) */
    if (action == DELETE_WORLD) um_delete(world);
    if (action == LEAVE_ROW_DANGLING) slot->outcome = um_delete(values);
    if (action == LEAVE_LIST_DANGLING) {
        slot->list = list->next;
        slot->list->back = NULL;
        um_delete(list);
    }
}

UM_KERNEL void act(size_t i, World *world, int first, Action action, long amount) {
    const int number = first + (int)i;
    Slot *slot = &world->slots[number];
    if (action == MAKE_ALL) make_all(slot, number);
    if (action == MAKE_GRID)
        slot->grid = um_new(Grid, .kind = (__typeof__(slot->grid->kind))(number % 2),
                            .nx = (int)amount, .ny = 3, .given = um_new(Row));
    if (action == GROW_ROW) grow_row(slot, amount);
    if (action == REPLACE_ROW) replace_row(slot, amount + number % 7);
    if (action == PUSH_LINK) push_link(slot, (int)amount);
    if (action == POP_LINK || action == POP_LINK_AND_CELL) pop_link(slot, action != POP_LINK);
    if (action == DELETE_ALL) delete_all(slot);
    if (action == MAKE_SCRATCH) slot->scratch = um_new(Cell);
    if (action == RENEW_WIDE) {
        um_delete(slot->wide);
        replace_row(slot, sizeof(Wide) / sizeof(float));
        slot->wide = um_new(Wide);
    }
    if (action >= LIST_BY_VIEW && action <= ADOPT_NEXT_LIST) rearrange(slot, action, amount);
    if (action == STASH_CELL) slot->stash = (size_t)um_new(Cell, .id = (int)amount);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    if (action == LINK_STASH) slot->list = um_new(Link, .cell = (Cell *)slot->stash);
    if (action == RENEW_CELL) um_delete(slot->list->cell);
    if (action == RENEW_CELL) slot->list->cell = um_new(Cell);
    if (action == BORROW_CELL) slot->borrowed = amount ? slot->list->cell : NULL;
    if (action == FORGET_ROW) slot->row.values = NULL;
    if (action >= FAIL_LATE && action <= INDEX_BY_VARIABLE) make_wrongly(slot, action, amount);
    if (action >= DELETE_ROW_TWICE) delete_wrongly(world, slot, action, amount);
}

UM_KERNEL void scale(size_t i, World *world, float by) {
    Row *row = &world->slots[i].row;
    for (int k = 0; k < row->n; k++) row->values[k] *= by;
}

UM_KERNEL void enlist(size_t i, World *world, Cell **cells) {
    (void)world;
    cells[i] = um_new(Cell);
}

UM_KERNEL void cross(size_t i, World *first, World *second, long n) {
    (void)first;
    replace_row(&second->slots[i], n);
}

UM_KERNEL void hide_tail(size_t i, Link *head, size_t *stash) {
    Link *hidden = (Link *)stash[i]; /* NOLINT(performance-no-int-to-ptr) */
    stash[i] = hidden ? 0 : (size_t)um_new(Link, .next = head->next);
    head->next = hidden;
}

UM_KERNEL void stock(size_t i, Shelf *shelves) {
    shelves[i].live = shelves[i].cells[0] = um_new(Cell, .id = 1);
    shelves[i].cells[1] = um_new(Cell, .id = 2);
}

UM_KERNEL void clear_depot(size_t i, Depot *depot, int queue) {
    um_delete(depot[i].sheet);
    um_delete(depot[i].queues[queue].tokens);
    depot[i].sheet = NULL;
    depot[i].shelf.n = 0;
    for (int k = 0; k <= queue; k++) depot[i].queues[k].tokens = NULL;
}

UM_KERNEL void fill_queue(size_t i, Depot *depot, int queue, int n) {
    depot[i].queues[queue].tokens = um_new_array(Token, n);
    depot[i].queues[queue].n = n;
}

static UM_FUNCTION void fill_crate(Crate *crate, Chore chore, int n) {
    if (chore == MAKE_ROWS) crate->rows = um_new_array(Row, crate->n_rows = n);
    if (chore == MAKE_TOKENS) crate->tokens = um_new_array(Token, crate->n_tokens = n);
    if (chore == MAKE_STRIPS) crate->strips = um_new_array(Strip, crate->n_strips = n);
    if (chore == MAKE_BAG) crate->bag = um_new(Bag, .n = n);
    crate->room = n;
    for (int k = 0; k < n; k++) {
        if (chore == MAKE_ROWS) crate->rows[k].n = k % 2 ? 0 : 2;
        if (chore == MAKE_ROWS) crate->rows[k].values = um_new_array(float, crate->rows[k].n);
        if (chore == MAKE_TOKENS) crate->tokens[k].id = 1 << k;
        if (chore == MAKE_BAG) crate->bag->tokens[k].id = 1 << k;
    }
}

static UM_FUNCTION Crate *repack(Crate *old, int n) {
    Crate *crate = um_new(Crate, .n_tokens = n, .room = n, .tokens = old->tokens);
    old->tokens = NULL;
    um_delete(old);
    return crate;
}

static UM_FUNCTION void spend_tokens(Yard *yard, bool is_hidden) {
    Crate *crate = yard->crate;
    Token *spent = um_new_array(Token, crate->n_tokens);
    for (int k = 0; k < crate->n_tokens; k++) spent[k] = crate->tokens[k], crate->tokens[k].id = 0;
    if (is_hidden)
        um_delete(um_new(Row, .n = 1, .values = (float *)spent));
    else
        um_delete(spent);
    yard->row.values = um_new_array(float, yard->row.n = 2);
}

static UM_FUNCTION void run_errand(Yard *yard) {
    um_delete(um_new(Errand, .token = yard->token, .row = yard->row));
    yard->token.id = yard->row.n = 0;
    yard->row.values = NULL;
}

static UM_FUNCTION void swap_tokens(Token *first, Token *second) {
    const Token kept = *first;
    *first = *second;
    *second = kept;
}

static UM_FUNCTION void use_spare_room(Crate *crate, Chore chore, int id) {
    if (chore == ADD_TOKEN) crate->tokens[crate->n_tokens++].id = id;
    if (chore == ADD_TO_BAG) crate->bag->tokens[crate->bag->n++].id = id;
    for (int k = 0; chore == WIPE_TOKENS && k < crate->room; k++) crate->tokens[k].id = 0;
    if (chore != ADD_STAMP) return;
    Stamp *added = &crate->stamps[crate->n_tokens++];
    added->serial = 7;
    added->scratch = um_new_array(int, 2);
    added->scratch[1] = 41;
}

static UM_FUNCTION void close_ledger(Ledger *ledger, int id) {
    ledger->ids[ledger->n++] = id;
    ledger->ids[ledger->n++] = 0;
    um_delete(ledger);
}

static UM_FUNCTION void rehouse_rows(Row *rows) {
    Row *both = um_new_array(Row, 2);
    for (int k = 0; k < 2; k++) both[k] = rows[k], rows[k].n = 0, rows[k].values = NULL;
    um_delete(both);
}

UM_KERNEL void tend(size_t i, Yard *yard, Chore chore, int n) {
    Crate *crate = yard[i].crate;
    if (chore <= MAKE_BAG) fill_crate(crate, chore, n);
    if (chore == SET_TOKENS) crate->n_tokens = n;
    if (chore == SET_STRIPS) crate->n_strips = n;
    if (chore == SET_BAG) crate->bag->n = n;
    if (chore == MAKE_REEL) crate->reel = um_new(Reel, .n = n);
    if (chore == SET_REEL) crate->reel->n = n;
    if (chore == REPACK) yard[i].crate = repack(crate, n);
    if (chore == DELETE_ROWS) um_delete(crate->rows), crate->rows = NULL;
    if (chore == FILL_STRIP) crate->strips[n].values = um_new_array(float, 2) + 1;
    if (chore == FILL_STRIP) crate->strips[n].n = 2;
    if (chore == EMPTY_ROW) crate->rows[n].n = 0;
    if (chore == DELETE_ROW) um_delete(crate->rows[n].values);
    if (chore == DELETE_ROW || chore == CLEAR_ROW) crate->rows[n].values = NULL;
    if (chore == SPEND_TOKENS) spend_tokens(&yard[i], n);
    if (chore == RUN_ERRAND) run_errand(&yard[i]);
    if (chore == SWAP_TOKENS) swap_tokens(&yard[i].token, crate->tokens);
    if (chore == DELETE_TOKENS) um_delete(crate->tokens), crate->tokens = NULL;
    if (chore >= ADD_TOKEN && chore <= WIPE_TOKENS) use_spare_room(crate, chore, n);
    if (chore == CLOSE_LEDGER) close_ledger(yard[i].ledger, n), yard[i].ledger = NULL;
    if (chore == SET_LEDGER) yard[i].ledger->n = n;
    if (chore == DELETE_LEDGER) um_delete(yard[i].ledger), yard[i].ledger = NULL;
    if (chore == SHELVE_BAG) yard[i].has_bag = 0;
    if (chore == SPEND_BAG) swap_tokens(&yard[i].token, yard[i].bag->tokens);
    if (chore == SPEND_BAG) um_delete(yard[i].bag), yard[i].bag = NULL;
    if (chore == REHOUSE_ROWS) rehouse_rows(crate->rows);
    if (chore == STASH_TOKENS) yard[i].stash = crate->tokens, crate->tokens = NULL;
    if (chore == DELETE_STASH) um_delete(yard[i].stash), yard[i].stash = NULL;
    if (chore == DELETE_BAG) um_delete(crate->bag), crate->bag = NULL;
    if (chore == DELETE_CRATE) um_delete(crate), yard[i].crate = NULL;
}

UM_KERNEL void rummage(size_t i, Attic *attic, Rummage what, int n) {
    Trunk **trunks = attic[i].trunks, *first = trunks[0];
    if (what == SET_TRUNKS) attic[i].n = n;
    if (what == STORE_ROW || what == STORE_EMPTY) first->n_rows = n, first->spare_rows = 0;
    if (what == STORE_ROW) first->rows[n - 1] = attic[i].row, attic[i].row.values = NULL;
    if (what == STORE_EMPTY) first->rows[n - 1].values = um_new_array(float, 0);
    if (what == STORE_REEL) first->reel = um_new(Reel, .n = n), first->reel->n = 1;
    if (what == UNWIND_REEL) first->reel->n = n;
    if (what == DROP_ROWS) um_delete(first->rows), first->rows = NULL;
    if (what == DROP_VALUES) {
        Row *row = n < 0 ? &attic[i].row : &first->rows[n];
        um_delete(row->values), row->values = NULL;
    }
    if (what == MAKE_EMPTY) attic[i].row.values = um_new_array(float, 0);
    if (what == PASS_ROWS) {
        first->n_rows = trunks[1]->n_rows, first->rows = trunks[1]->rows;
        trunks[1]->rows = NULL;
        um_delete(trunks[1]), trunks[1] = NULL;
    }
    for (int k = 0; what == EMPTY_ATTIC && k < 2; k++) um_delete(trunks[k]), trunks[k] = NULL;
}

UM_KERNEL void resize_ledger(size_t i, Ledger *ledger, int n) {
    ledger[i].n = ledger[i].room = n;
    for (int k = 0; k < n; k++) ledger[i].ids[k] = n;
}

UM_KERNEL void drop_twins(size_t i, Twin *head) {
    um_delete(head[i].next);
    head[i].next = NULL;
}

UM_KERNEL void close_roll(size_t i, Clerk *clerk) {
    Roll *roll = clerk[i].roll;
    for (int id = 0; id <= 8; id += 8) {
        roll->ids[roll->shape->n++] = id;
        roll->halves[1].ids[roll->halves[1].n++] = id;
    }
    um_delete(roll);
    clerk[i].roll = NULL;
}

UM_KERNEL void finish_track(size_t i, Course *course, int slip) {
    Track *track = course[i].track;
    for (int id = 0; id <= 8; id += 8, track->n++) {
        track->ids[track->n] = track->lane->ids[track->n] = id;
        track->hits[track->n] = um_new(Hit, .id = id);
    }
    track->n += slip;
    course[i].track = NULL;
}

UM_KERNEL void run_sprint(size_t i, Sprint *sprint, int width) {
    Heat *heat = sprint[i].heat;
    Post *post = sprint[i].post;
    Ledger *ledger = sprint[i].ledgers;
    sprint[i].width = width;
    if (width == 0) return;
    if (heat) heat->called[heat->n++] = 8, heat->sprint = width > 1 ? heat->sprint : NULL;
    if (heat) heat->lap->times[heat->lap->n++] = 8;
    if (post) post->markers[post->n++].at = ledger->ids - width;
    ledger->ids[ledger->n++] = 8;
    sprint[i].heat = NULL, sprint[i].post = NULL, sprint[i].n_ledgers = 0;
}

UM_KERNEL void close_ledgers(size_t i, Course *course) {
    Ledger **ledgers = course[i].ledgers, *old = *ledgers;
    *ledgers = um_new(Ledger, .n = 2, .room = old->room, .ids = old->ids);
    old->ids[0] = 0, old->ids[1] = 8, old->ids = NULL;
    um_delete(old);
    um_delete(ledgers);
    course[i].ledgers = NULL;
}

UM_KERNEL void close_scorer(size_t i, Course *course) {
    Scorer *scorer = course[i].scorer;
    for (int id = 8; id >= 0; id -= 8) scorer->ids[scorer->n++] = id;
    um_delete(scorer);
    course[i].scorer = NULL;
}

UM_KERNEL void close_rack(size_t i, Course *course) {
    Rack *rack = course[i].rack;
    for (int k = 0; k < 2; k++) rack->rows[k][rack->n].id = 8 << k;
    rack->n++;
    um_delete(rack);
    course[i].rack = NULL;
}

UM_KERNEL void adjust(size_t i, Gauge *gauge, int width) {
    um_delete(gauge[i].link);
    gauge[i].link = width ? NULL : um_new(Link);
    if (width) gauge[i].width = width;
}

static UM_FUNCTION void delete_values(Row *row) {
    um_delete(row->values);
}

UM_KERNEL void drop_row(size_t i, World *world) {
#ifdef __CUDA_ARCH__ /* where nvcc ignores the attribute */
    delete_values(&world->slots[i].row);
#else
    __attribute__((cleanup(delete_values), unused)) Row old = world->slots[i].row;
#endif
    world->slots[i].row.values = NULL;
}

UM_KERNEL void apply(size_t i, World *world, slot_fn *function, long amount) {
    um_call(function, &world->slots[i], amount);
}

/* In SOURCES, a function that makes blocks can be called through a pointer if they take its
 * address.
 */
#ifndef __CUDACC__
slot_fn *const row_replacer = replace_row;
#endif
