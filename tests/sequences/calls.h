/* Makes um's calls on the whole graph. A call must succeed, must be refused, or may be either.
 * Whichever it does is then held to the model byte for byte, and a refusal must change nothing. */
#ifndef SEQUENCES_CALLS_H
#define SEQUENCES_CALLS_H

#include "survey.h"

void make_mirror(void);
void delete_mirror(void);
void push_whole(void);
/* With UM_FIRST, two blocks may have one pointer on the device. It then pushes, as it is told to.
 */
bool is_unclear_deletion(um_status status);

void pull_whole(void);
void ask_for_address(void);

/* ---- For the other calls ---- */

typedef enum outlook { MUST_SUCCEED, MAY_BE_REFUSED, MUST_BE_REFUSED } outlook;

/* Each side's whole graph, as last surveyed. */
extern survey whole[DEVICE + 1];

/* It surveys all sides. */
bool is_host_reshaped(void);

void survey_sides(survey *each, range start);

bool has_same_width(void);

void verify_unchanged(void);

/* Returns whether the call succeeded. */
bool judge(um_status status, outlook expected, const char *why);

/* Makes a pull; and makes it again, if .allocate was made to fail. */
struct part;
um_status try_pull(um_status (*call)(const struct part *), const struct part *p);

/* Holds the agreed graph, and of the other ranges those that it points into, but are not measured
 * anew. Returns whether the place of each is known. */
bool update_held(const ranges *pushed, const ranges *replaced);

void copy_to_device(const ranges *pushed);

/* The host can free a block and put the same shape there with less room, which um cannot see. */
bool host_has_room_for(const survey *pulled);

#endif
