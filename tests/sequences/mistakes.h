/* What a faulty program does. */
#ifndef SEQUENCES_MISTAKES_H
#define SEQUENCES_MISTAKES_H

/* Spoils one side, sees that calls are refused and change nothing, and mends it. */
void make_mistake(void);

#endif
