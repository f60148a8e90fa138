/* tracer/engine/jump/call_log.h: system calls whose probes fire later, and in the tracer. */
#pragma once

#include "base/vector.h"

struct engines;
struct form;
struct jump_engine;
struct logged_call;
struct occurrence;
struct plan_capture;
struct thread;
struct thread_buffer;

/* One for the tracer. It starts zeroed. */
struct call_log {
	VECTOR(struct log_entry {
		struct thread *thread;
		const struct logged_call *call;
		size_t position;
	}) queue;
	VECTOR(void *) copies; /* of the rings, into which the queue points */
	bool is_playing;
};

void call_log_deinit(struct call_log *log);

/* While the code arenas are open: how the agent is to capture a call of that form. */
const struct plan_capture *call_log_publish(struct jump_engine *engine, const struct form *form);

/* Empties the rings into the queue, and fires nothing. */
void call_log_take(struct engines *engines);

/* The same, and then fires the probes of all that is queued. */
void call_log_play(struct engines *engines);

/* The same, ahead of something that has happened to a thread. */
void call_log_play_before(const struct occurrence *occurrence);

/* The thread has been found in the call whose entry it logged last, if any. */
void call_log_confirm_entry(struct thread_buffer *buffer);

/* It has been stopped just before that call. False if the entry has fired all the same. */
bool call_log_retract_entry(struct thread_buffer *buffer);
