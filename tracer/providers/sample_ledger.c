#include "tracer/providers/sample_ledger.h"

#include "tracer/os/task_stat.h"

enum { BRIEF_PERIODS = 16, MOST_PERIODS_AHEAD = 4, MOST_PERIODS_AT_ONCE = 8 };

/* Most brief threads end before their first sample, so those that get one stand for them all. */
static bool is_brief(const struct sample_ledger *ledger, const struct sample_account *account)
{
	return account->is_newborn && (int64_t)account->cpu_ns / BRIEF_PERIODS < ledger->period_ns;
}

struct sample_account ledger_open_account(pid_t tid)
{
	return (struct sample_account){
		.cpu_ns = task_cpu_time_ns(tid),
		.system_ns = ticks_to_ns(task_stat(tid, STAT_SYSTEM_TICKS)),
	};
}

uint64_t ledger_charge(struct sample_account *account, uint64_t cpu_ns)
{
	uint64_t new_ns = GREATER(cpu_ns, account->cpu_ns) - account->cpu_ns;

	account->cpu_ns += new_ns;
	account->charged_ns += new_ns;
	account->owed_ns += (int64_t)new_ns;
	return new_ns;
}

void ledger_charge_unseen(struct sample_account *account, uint64_t call_ns)
{
	account->owed_ns += (int64_t)call_ns;
	account->unseen_ns += call_ns;
}

int64_t ledger_owed_ns(const struct sample_ledger *ledger, const struct sample_account *account)
{
	return account->owed_ns + (is_brief(ledger, account) ? ledger->pooled_ns : 0);
}

/* An attach makes a sleeping thread run for a moment, to go back into its call. */
static bool has_only_stirred(const struct sample_ledger *ledger,
			     const struct sample_account *account)
{
	return !account->is_newborn && !account->has_paid && account->owed_ns < ledger->period_ns;
}

/* A long gap is paid off by several samples, lest one chance pc stand for it all. */
static uint64_t pay(struct sample_ledger *ledger, struct sample_account *account, uint64_t limit)
{
	int64_t owed = ledger_owed_ns(ledger, account) / ledger->period_ns;
	int64_t most = MOST_PERIODS_AT_ONCE * GREATER(ledger->threads, 1) + owed / 4;
	uint64_t worth = owed <= -MOST_PERIODS_AHEAD ? 0 : GREATER(LESSER(owed, most), 1);
	uint64_t periods = has_only_stirred(ledger, account) ? 0 : LESSER(worth, limit);
	int64_t paid_ns = (int64_t)periods * ledger->period_ns;

	if (is_brief(ledger, account)) {
		int64_t from_pool_ns = LESSER(paid_ns, GREATER(ledger->pooled_ns, 0));

		ledger->pooled_ns -= from_pool_ns;
		paid_ns -= from_pool_ns;
	}
	account->owed_ns -= paid_ns;
	account->has_paid |= periods > 0;
	return periods;
}

uint64_t ledger_pay(struct sample_ledger *ledger, struct sample_account *account)
{
	return pay(ledger, account, UINT64_MAX);
}

uint64_t ledger_pay_in_call(struct sample_ledger *ledger, struct sample_account *account,
			    uint64_t system_ns)
{
	uint64_t period_ns = (uint64_t)ledger->period_ns;
	uint64_t paid_ns = GREATER(account->system_ns, account->unseen_ns) - account->unseen_ns;
	uint64_t left_ns = GREATER(system_ns, paid_ns) - paid_ns;
	uint64_t periods = pay(ledger, account, left_ns / period_ns);

	account->system_ns += periods * period_ns;
	return periods;
}

uint64_t ledger_pay_for_stretch(const struct sample_ledger *ledger, struct sample_account *account,
				uint64_t stretch_ns)
{
	int64_t periods = (int64_t)stretch_ns / ledger->period_ns;

	account->owed_ns -= periods * ledger->period_ns;
	account->system_ns += (uint64_t)(periods * ledger->period_ns);
	return (uint64_t)periods;
}

uint64_t ledger_pay_for_call(struct sample_ledger *ledger, struct sample_account *account,
			     uint64_t call_ns)
{
	ledger->calls_ns += (int64_t)call_ns;

	int64_t periods = ledger->calls_ns / ledger->period_ns;
	ledger->calls_ns %= ledger->period_ns;
	account->owed_ns -= (int64_t)call_ns;
	account->system_ns += call_ns;
	return (uint64_t)periods;
}

void ledger_close_account(struct sample_ledger *ledger, const struct sample_account *account)
{
	ledger->unseen_ns += account->unseen_ns;
	*(is_brief(ledger, account) ? &ledger->pooled_ns : &ledger->missed_ns) += account->owed_ns;
}
