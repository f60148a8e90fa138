/* tracer/os/helper_thread.h: starts a further thread of the tracer's own. */
#pragma once

#include <pthread.h>

#include "base/common.h"

/*
 * It blocks every signal, since those are meant to interrupt the main thread's waits. `run` begins
 * with death_signal_prepare_thread(). False if the system has no thread to spare.
 */
bool helper_thread_start(pthread_t *thread, void *(*run)(void *), void *context);
