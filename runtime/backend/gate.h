/* Where managed memory is exclusive, the host's accesses and um's launches take turns. */
#ifndef UM_BACKEND_GATE_H
#define UM_BACKEND_GATE_H

#include "backend/backend.h"

um_status gate_begin_launch(void);

/* Gives `launched` back, unless a wait that the launch made necessary fails. */
um_status gate_end_launch(um_status launched);

#endif
