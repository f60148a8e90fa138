/*
 * tracer/providers/sample_ledger.h: how many periods a sample that the tracer takes is worth.
 *
 * The tracer catches one thread in a period at best, and none while it is busy. So each thread has
 * an account of the CPU time that no sample stands for yet, and its next samples pay that off.
 */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/* Of one thread. */
struct sample_account {
	uint64_t cpu_ns;     /* when it was last charged */
	int64_t owed_ns;     /* negative if chance has put the samples ahead */
	uint64_t system_ns;  /* time in the kernel that samples stand for, or that preceded them */
	uint64_t charged_ns; /* the sum of ledger_charge() */
	uint64_t unseen_ns;  /* the sum of ledger_charge_unseen() */
	bool is_newborn;     /* the thread began under tracing */
	bool has_paid;
};

/* Of all threads. */
struct sample_ledger {
	int64_t period_ns;
	int64_t threads;    /* that take turns at being sampled */
	int64_t pooled_ns;  /* left by brief threads, for the next such to pay */
	int64_t missed_ns;  /* left by the others */
	uint64_t unseen_ns; /* of the accounts that are closed */
	int64_t calls_ns;   /* of timed calls, since the last sample in one */
};

struct sample_account ledger_open_account(pid_t tid);

/* Takes the thread's CPU time so far, and returns how much of that is new. */
uint64_t ledger_charge(struct sample_account *account, uint64_t cpu_ns);

/* Adds time in a system call that the kernel has not counted as the thread's. */
void ledger_charge_unseen(struct sample_account *account, uint64_t call_ns);

/* What a sample of the thread could pay for. */
int64_t ledger_owed_ns(const struct sample_ledger *ledger, const struct sample_account *account);

/* Books a sample, and returns its periods. */
uint64_t ledger_pay(struct sample_ledger *ledger, struct sample_account *account);

/* The same for one in a system call. Such samples are kept within this much system time. */
uint64_t ledger_pay_in_call(struct sample_ledger *ledger, struct sample_account *account,
			    uint64_t system_ns);

/* Books every whole period of a stretch in the kernel, with no limit, and returns their number. */
uint64_t ledger_pay_for_stretch(const struct sample_ledger *ledger, struct sample_account *account,
				uint64_t stretch_ns);

/* Books a call whose CPU time is known. Returns how many periods of all such time end in it. */
uint64_t ledger_pay_for_call(struct sample_ledger *ledger, struct sample_account *account,
			     uint64_t call_ns);

void ledger_close_account(struct sample_ledger *ledger, const struct sample_account *account);
