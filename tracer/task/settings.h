/*
 * tracer/task/settings.h: the entries of the undo log that belong to one thread or process.
 *
 * A setting is a change to what the kernel keeps for a task, such as a register or a signal action.
 * It stays with its owner if that moves to another VM. An exec ends all but the mask.
 */
#pragma once

#include "tracer/task/undo.h"

struct process;
struct thread;
struct vm;

/* The value is 0 if the thread has no such setting. */
uint64_t thread_setting(const struct thread *thread, enum change_kind kind);
void thread_record_setting(struct thread *thread, enum change_kind kind, uint64_t value);

/* Likewise for CHANGE_ACTIONS, which virtual_signals_end() replays. */
uint64_t process_setting(const struct process *process, enum change_kind kind);
void process_record_setting(struct process *process, enum change_kind kind, uint64_t value);

/* Undoes the thread's setting of one kind, or all, and forgets them. It must be stopped. */
void settings_replay(struct thread *thread, enum change_kind kind);
void settings_replay_all(struct thread *thread);

/* For a thread that has died or is about to change its ID. */
void settings_forget(struct thread *thread);

/* Gives a newborn thread, and its process if that is new, what clone() has copied. */
void settings_inherit(struct thread *child, const struct thread *parent);

/* Takes those of a process and its threads from the log of its VM into that of another. */
void settings_move(struct process *process, struct vm *vm);
