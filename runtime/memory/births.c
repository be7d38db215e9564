#include "memory/births.h"

_Thread_local birth_list *current_births;
