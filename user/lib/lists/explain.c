// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/hooks.h"
#include "lists/explain.h"
#include "lists/verdicts.h"

/* Whether some list in @rule drops or, if not @blocked, the first one allows. */
static bool has_effect(const struct chains *chains, u32 rule, bool blocked)
{
	struct table_link head = chain_head(chains, rule);

	if (!blocked)
		return head.rule % RULE_COUNTERS >=
			       RULE_PASS(SLOT_FIRST_LIST) &&
		       !(head.rule & RULE_DROP);
	while (!(head.rule & RULE_DROP) && head.next)
		head = chain_head(chains, head.next);
	return head.rule & RULE_DROP;
}

/* Finds an address in @range that a list blocks, or else allows. Returns 1 if so. */
static int find_address(const struct view *view, const struct range *range,
			bool blocked, struct range *address)
{
	struct verdicts verdicts __verdicts = {};
	int err = verdicts_decide(view, range, &verdicts);

	err = err ?: verdicts_flatten(&verdicts);
	vec_for_each(step, &verdicts.steps) {
		if (err || step->value == STEP_CLEAR ||
		    !has_effect(&verdicts.chains, step->value, blocked))
			continue;
		*address = range_prefix(range->family, step->first,
					family_bits(range->family));
		return 1;
	}
	return err;
}

void explain_edit(const struct view *view, const struct bloomctl_hooks *hooks,
		  const struct range *entry, bool blocked)
{
	char named[RANGE_TEXT_MAX], other[RANGE_TEXT_MAX];
	struct claims claims __claims = {};
	const struct claim *claim;
	struct range address;

	if (find_address(view, entry, blocked, &address) <= 0 ||
	    claims_on_address(view, NULL, &address, &claims))
		return;
	claim = blocked ? claims_blocker(view, &claims) : claims.ranges.at;
	if (claim)
		notice(hooks, "%s%s is still %s by %s in list '%s'",
		       range_is_host(entry) ? "" : "at least part of ",
		       range_format(entry, named),
		       blocked ? "blocked" : "allowed",
		       range_format(&claim->range, other),
		       rank_list(view, claim->rank)->name);
}
