/*
 * tracer/probe/go_calls.h: argN at the entry and the exits of a Go function.
 *
 * At the entry it is the Nth word of the call. At an exit, arg1 and those after it are the words of
 * the results, so a string takes two and a slice three.
 */
#pragma once

#include "arch/usdt.h"

struct module;
struct probes;
struct site;

bool module_is_go(const struct module *module);

/* A program can have C functions beside those of Go. `site` may be NULL. */
bool site_is_in_go(const struct site *site);

struct usdt_operand go_argument_operand(const struct site *site, unsigned index);
struct usdt_operand go_result_operand(struct probes *probes, const struct site *site,
				      unsigned index);
