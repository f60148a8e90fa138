/* tracer/control/transfer.h: no read or write comes out short just because its thread is traced. */
#pragma once

#include "base/common.h"

struct thread;

/* At a call's exit stop. True if it may yet go on, so that its end is not to be told now. */
bool transfer_is_cut_short(struct thread *thread, int64_t result);

/* Last thing at a quiet stop: sets the thread to move more of the data, if it should. */
void transfer_continue(struct thread *thread);

/* First thing at every stop. True if the stop belonged to that extra call, and needs no more. */
bool transfer_take_stop(struct thread *thread);
