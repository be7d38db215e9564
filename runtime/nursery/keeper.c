#include "nursery/keeper.h"

#include <pthread.h>

#include "base/error.h"
#include "nursery/sweep.h"

static const size_t usual_room = (size_t)64 << 20, most_room = (size_t)64 << 30;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static unsigned lock_depth;
static keeper *with_news;
static bool is_settling; /* so the thread with the lock may be in a hook */

static void lock_keepers(void) {
    pthread_mutex_lock(&lock);
    lock_depth++;
}

static void unlock_keepers(void) {
    lock_depth--;
    pthread_mutex_unlock(&lock);
}

/* Taking the lock before a fork could mean waiting for a kernel. */
static void forget_other_threads(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    lock_depth = 0;
    is_settling = false;
}

void keepers_visit_if_idle(void (*visit)(void)) {
    if (pthread_mutex_trylock(&lock) != 0) return;
    if (lock_depth++ == 0) visit();
    unlock_keepers();
}

/* ---- News ---- */

static void set_has_news(keeper *of, bool has_news) {
    if (of->has_news == has_news) return;
    keeper **link = &with_news;
    while (*link && *link != of) link = &(*link)->next_with_news;
    *link = has_news ? of : of->next_with_news;
    of->next_with_news = NULL;
    of->has_news = has_news;
    backend_has_news = with_news;
}

void keeper_complain(const keeper *of, const kernel_site *by, um_status status) {
    text cause = {0};
    site_describe(by, &cause);
    text_add(&cause, " could not delete: %s", fail_cause());
    fail_retract();
    complaints_add(status, &cause, &of->launchers);
}

static um_status read_newest(keeper *of, int64_t timeout_ms) {
    nursery *from = of->newest;
    for (size_t i = 0; i < UM_LANES_; i++)
        if (from->lanes[i].queue) TRY(backend_wait_launch(from->lanes[i], timeout_ms));
    um_trouble trouble;
    const kernel_site *site = NULL;
    TRY(nursery_read(from, &of->deletions, &trouble, &site));
    if (!trouble.kind) return UM_OK;
    text cause = {0};
    const um_status status =
        trouble_describe(&trouble, site, of->room, of->calls->is_mirror, &cause);
    complaints_add(status, &cause, &of->launchers);
    return UM_OK;
}

static bool is_lost(const keeper *asked) {
    return asked->newest && asked->newest->epoch != backend_epoch(asked->device);
}

typedef enum choice { CHOOSE_DEFAULT_SPACE, CHOOSE_FINISHED, CHOOSE_ALL } choice;

static um_status settle_chosen(choice which, int64_t timeout_ms);

static um_status search_outsiders(keeper *of) {
    if (of->outsiders.count == 0) return UM_OK;
    TRY(backend_begin_host_access(WAIT_FOR_HOST_WRITERS));
    api_call attempt;
    call_begin(&attempt, current_call->name, current_call->site);
    const um_status status = outsiders_refuse(&of->outsiders, of->newest, true);
    backend_end_host_access();
    if (status != UM_ERROR_DANGLING) {
        call_forward(&attempt, attempt.outer);
        return status;
    }
    text cause = {0};
    text_add(&cause, "%s", fail_cause());
    call_discard(&attempt);
    complaints_add(status, &cause, &of->launchers);
    return UM_OK;
}

static um_status settle(keeper *of, int64_t timeout_ms) {
    if (is_settling || (!of->has_news && of->deletions.count == 0)) return UM_OK;
    if (!is_lost(of) && !backend_is_gone()) {
        if (of->newest) TRY(read_newest(of, timeout_ms));
        /* A launch with a mirror may have used what another has just made elsewhere. */
        if (of->calls->is_mirror && of->deletions.count + of->outsiders.count > 0)
            TRY(settle_chosen(CHOOSE_DEFAULT_SPACE, timeout_ms));
        is_settling = true;
        um_status status = of->calls->take_news(of);
        if (status == UM_OK) status = search_outsiders(of);
        is_settling = false;
        TRY(status);
    }
    of->launchers.count = of->deletions.count = 0;
    set_has_news(of, false);
    return UM_OK;
}

static bool is_chosen(const keeper *asked, choice which) {
    if (which != CHOOSE_FINISHED) return which == CHOOSE_ALL || !asked->calls->is_mirror;
    bool has_lanes = false;
    for (size_t i = 0; i < UM_LANES_; i++) {
        const launch_mark lane = asked->newest->lanes[i];
        if (lane.queue && backend_has_finished(lane)) return true;
        has_lanes |= lane.queue != NULL;
    }
    return !has_lanes;
}

/* A hook may change the list. */
static um_status settle_chosen(choice which, int64_t timeout_ms) {
    um_status status = UM_OK;
    lock_keepers();
    for (keeper *each = with_news; each && status == UM_OK && !is_settling;) {
        const bool is_due = is_chosen(each, which);
        if (is_due) status = settle(each, timeout_ms);
        each = is_due ? with_news : each->next_with_news;
    }
    unlock_keepers();
    return status;
}

static um_status settle_for_host(host_wait wait) {
    return settle_chosen(wait == WAIT_FOR_LAUNCHES ? CHOOSE_ALL : CHOOSE_DEFAULT_SPACE,
                         UM_NO_NUMBER_);
}

static um_status begin_work(void) {
    TRY(backend_begin_host_access(WAIT_FOR_NOTHING));
    lock_keepers();
    return UM_OK;
}

static um_status end_work(um_status status) {
    unlock_keepers();
    backend_end_host_access();
    return status;
}

static um_status refuse_hook(void) {
    return fail(UM_ERROR_UNSUPPORTED, "this is in the UM_FINI of an object that a kernel has "
                                      "deleted, where kernels' blocks are out of reach");
}

static um_status settle_own(keeper *of) {
    return is_settling ? refuse_hook() : settle(of, UM_NO_NUMBER_);
}

um_status keeper_settle(keeper *of) {
    if (!(of->is_used || of->has_guests) || backend_in_kernel()) return UM_OK;
    TRY(begin_work());
    um_status status = of->has_guests ? settle_chosen(CHOOSE_ALL, UM_NO_NUMBER_) : UM_OK;
    if (status == UM_OK) status = settle_own(of);
    if (status == UM_OK) of->has_guests = false;
    return end_work(status);
}

um_status keeper_pass_deletion(keeper *to, deletion passed) {
    passed.position = to->newest ? (uint32_t)to->newest->head.logged : 0;
    VECTOR_PUSH(to->deletions, passed);
    to->is_used = true;
    return UM_OK;
}

um_status keepers_report(void) {
    if (!has_complaints || backend_in_kernel()) return UM_OK;
    lock_keepers();
    const um_status status = is_settling ? UM_OK : complaints_report();
    unlock_keepers();
    return status;
}

um_status keepers_begin_reading(void) {
    TRY(backend_begin_host_access(WAIT_FOR_LAUNCHES));
    const um_status status = keepers_report();
    if (status != UM_OK) backend_end_host_access();
    return status;
}

um_status keepers_end_wait(bool is_all, int64_t timeout_ms) {
    if (backend_has_news && !backend_in_kernel()) {
        TRY(begin_work());
        TRY(end_work(settle_chosen(is_all ? CHOOSE_ALL : CHOOSE_FINISHED, timeout_ms)));
    }
    return keepers_report();
}

static void forget_module(const um_module *module) {
    if (backend_has_news && backend_begin_host_access(WAIT_FOR_LAUNCHES) == UM_OK)
        backend_end_host_access();
    lock_keepers();
    sites_forget_module(module);
    unlock_keepers();
}

__attribute__((constructor(101))) static void prepare_keepers(void) {
    static const backend_settler settler = {settle_for_host, forget_module};
    backend_news_taker = &settler;
    pthread_atfork(NULL, NULL, forget_other_threads);
}

/* ---- Nurseries ---- */

/* It has been settled. */
static um_status replace_nursery(keeper *of, size_t room) {
    nursery *older = of->newest, *made = NULL;
    if (older && !is_lost(of)) TRY(nursery_read_records(older));
    TRY(nursery_create(of->device, nursery_size_for(room), older, &made));
    const um_status status = of->calls->provide(of, made->size, &made->start);
    if (status != UM_OK) {
        nursery_destroy(made);
        return status;
    }
    if (older) nursery_close(older);
    made->older = older;
    of->newest = made;
    of->room = room;
    of->is_used = true;
    of->calls->tidy(of);
    return UM_OK;
}

um_status keeper_reserve(keeper *of, size_t room) {
    if (room > most_room)
        return fail(UM_ERROR_LENGTH, "a room of %td bytes is negative, or past the limit of 64 GiB",
                    (ptrdiff_t)room);
    TRY(begin_work());
    um_status status = settle_own(of);
    if (status == UM_OK && (!of->newest || room != of->room || is_lost(of)))
        status = replace_nursery(of, room);
    return end_work(status);
}

void keeper_end(keeper *done) {
    if (!done->is_used) return;
    api_call quiet;
    call_begin(&quiet, current_call->name, current_call->site);
    keeper_settle(done);
    call_discard(&quiet);
    lock_keepers();
    set_has_news(done, false);
    for (nursery *each; (each = done->newest);) {
        done->newest = each->older;
        nursery_destroy(each);
    }
    VECTOR_RELEASE(done->deletions);
    VECTOR_RELEASE(done->outsiders);
    VECTOR_RELEASE(done->launchers);
    unlock_keepers();
}

/* ---- Launches ---- */

/* UM_LANES_ if all are taken by other streams. */
static size_t find_lane(const nursery *in, const struct stream_log *queue) {
    size_t lane = 0;
    while (lane < UM_LANES_ && in->lanes[lane].queue && in->lanes[lane].queue != queue) lane++;
    return lane;
}

static um_status end_hosts_turn(keeper *of) {
    TRY(nursery_drop_unloaded(of->newest));
    if (nursery_wants_sweep(of->newest, of->calls->count_freed(of))) {
        range_list kept = {0};
        of->newest->needs_sweep = true;
        um_status status = of->calls->list_kept(of, &kept);
        if (status == UM_OK) status = nursery_sweep(of->newest, &kept);
        VECTOR_RELEASE(kept);
        TRY(status);
    }
    return nursery_send(of->newest);
}

static um_status note_launcher(keeper *of) {
    for (size_t i = 0; i < of->launchers.count; i++)
        if (of->launchers.at[i] == complaints_thread()) return UM_OK;
    VECTOR_PUSH(of->launchers, complaints_thread());
    return UM_OK;
}

static um_status prepare_launch(keeper *of, const launch_request *request,
                                const struct stream_log *queue, um_guest *guest) {
    if (is_settling) return refuse_hook();
    if (of->newest &&
        (!of->newest->is_sent || find_lane(of->newest, queue) == UM_LANES_ || is_lost(of)))
        TRY(settle_own(of));
    if (!of->newest || is_lost(of)) TRY(replace_nursery(of, of->room));
    TRY(note_launcher(of));
    if (of->calls->is_mirror && request->touches_host)
        TRY(outsiders_note(&of->outsiders, request->kernel->arguments, request->arguments));
    nursery *in = of->newest;
    if (!in->is_sent) TRY(end_hosts_turn(of));
    set_has_news(of, true);
    in->launches = in->launches % (UINT32_MAX / UM_LANES_) + 1;
    guest->nursery = (um_nursery *)in->books.start;
    guest->tag = in->launches * UM_LANES_ + (uint32_t)find_lane(in, queue);
    return UM_OK;
}

static um_status before_launch(launch_escort *self, const struct stream_log *queue,
                               um_guest *guest) {
    const keeper_escort *own = (keeper_escort *)self;
    lock_keepers();
    const um_status status = prepare_launch(own->to, own->request, queue, guest);
    if (status != UM_OK) unlock_keepers();
    return status;
}

static void after_launch(launch_escort *self, um_guest guest, launch_mark mark) {
    if (mark.queue) ((keeper_escort *)self)->to->newest->lanes[guest.tag % UM_LANES_] = mark;
    unlock_keepers();
}

void keeper_begin(keeper *made, const keeper_calls *calls, int device) {
    *made = (keeper){.calls = calls, .device = device, .room = usual_room};
}

void keeper_escort_begin(keeper_escort *made, keeper *to, launch_request *request) {
    *made = (keeper_escort){{before_launch, after_launch}, to, request};
    request->escort = &made->escort;
}
